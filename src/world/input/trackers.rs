//! Hands messages to trackers, and makes and removes their nodes.

use std::rc::Rc;

use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::Tracker;
use crate::scene::vocabulary::Kind;
use crate::value::{Message, Text, Value};
use crate::world::core::NodeId;
use crate::world::edit;
use crate::world::script::Runtime;
use crate::world::systems::trackers::{self, Bundle, Report};

/// The trackers that listen at this address. With no address, they are those that take TUIO.
fn listening(runtime: &Runtime, address: Option<&Text>) -> Vec<(NodeId, Tracker)> {
    let state = runtime.state();
    let found = trackers::all(&state.core).filter(|(_, tracker)| tracker.address.as_ref() == address);
    found.map(|(node, tracker)| (node, tracker.clone())).collect()
}

/// Returns whether the message is for a tracker.
pub fn offer(runtime: &Rc<Runtime>, address: &Text, message: &Message) -> bool {
    let profile = address.strip_prefix("/tuio/").filter(|_| !listening(runtime, None).is_empty());
    let trackers = listening(runtime, profile.is_none().then_some(address));
    let bundle = match profile {
        _ if trackers.is_empty() => return false,
        Some(profile) => runtime.state_mut().systems.trackers.tuio.take(profile, message),
        None => Report::of_blob(message).map(|report| Some(Bundle { reports: vec![report], ..Bundle::default() })),
    };
    if let Err(problem) = bundle.and_then(|bundle| apply(runtime, &trackers, bundle)) {
        runtime.state_mut().core.warn_of_input(|_| problem.about(quoted(address)));
    }
    true
}

/// Ends a frame's inputs: tracked nodes move, and those that have fallen silent go.
pub fn settle(runtime: &Rc<Runtime>) {
    let unfinished = runtime.state_mut().systems.trackers.tuio.flush();
    if let Err(problem) = apply(runtime, &listening(runtime, None), unfinished) {
        runtime.state_mut().core.warn_of_input(|_| problem.about("TUIO"));
    }
    let silent = runtime.run_systems(|systems, core| systems.trackers.step(core));
    remove(runtime, silent);
}

fn apply(runtime: &Rc<Runtime>, trackers: &[(NodeId, Tracker)], bundle: Option<Bundle>) -> Result<()> {
    let Some(Bundle { sender, alive, reports }) = bundle else { return Ok(()) };
    let mut outcome = Ok(());
    for (holder, tracker) in trackers {
        if !runtime.state().exists(*holder) || runtime.state().core[*holder].is_off {
            continue;
        }
        for report in &reports {
            outcome = outcome.and(follow(runtime, *holder, tracker, &sender, report));
        }
        if let Some(alive) = &alive {
            let gone = runtime.run_systems(|systems, core| systems.trackers.keep_only(core, *holder, &sender, alive));
            remove(runtime, gone);
        }
    }
    outcome
}

fn follow(runtime: &Rc<Runtime>, holder: NodeId, tracker: &Tracker, sender: &Text, report: &Report) -> Result<()> {
    let (key, place) = ((sender.clone(), report.id.clone()), tracker.place(report.point));
    let position = Kind::Vector.convert(&Value::Vector(place))?;
    let rotation = report.angle.map(|angle| ("rotation", Value::Vector(tracker.rotation(angle))));
    let mut guard = runtime.state_mut();
    let state = &mut *guard;
    if tracker.is_far_outside(report.point) {
        let problem = || Problem::new("a tracker with a `size` is given numbers far outside 0 to 1");
        state.core.warn_of_input(|_| {
            problem().hint("send shares of its picture; for pixels, leave `size` out and scale the node")
        });
    }
    if let Some(node) = state.systems.trackers.aim(&state.core, holder, &key, place)? {
        let rotation = rotation.filter(|_| state.exists(node));
        return rotation.map_or(Ok(()), |(name, value)| state.set_named(node, name, &value));
    }
    let id = Some(format!("track_{}", report.id).into());
    let node = edit::create(state, &tracker.template, holder, id, &state.core.event())?;
    state.systems.trackers.add(&state.core, holder, key, node, place);
    let variables = [("track", Some(Value::from_word(&report.id))), ("marker", report.marker.clone())];
    let is_declared = |name: &str| state.core[node].prototype.variable_index(name).is_some();
    let variables =
        variables.into_iter().filter_map(|(name, value)| Some((name, value.filter(|_| is_declared(name))?)));
    let settings: Vec<_> = [("position", position)].into_iter().chain(rotation).chain(variables).collect();
    drop(guard);
    runtime.set_up_with(node, &settings)
}

fn remove(runtime: &Runtime, nodes: Vec<NodeId>) {
    let state = &mut *runtime.state_mut();
    nodes.into_iter().for_each(|node| edit::remove_if_present(state, node));
}
