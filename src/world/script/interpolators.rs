//! Runs VC's interpolators: evaluates their keys, sets what they drive, and runs their schedules' scripts.

use std::rc::Rc;

use super::expressions::evaluate;
use super::{Call, Outcome, Runtime, report};
use crate::diagnostic::Result;
use crate::scene::parts::curves::Curve;
use crate::scene::vocabulary::transformation;
use crate::scene::{Interpolator, PartData, Schedule, Track, TrackTarget};
use crate::value::{Ease, Value};
use crate::world::core::{Core, NodeId, Property};
use crate::world::state::State;
use crate::world::systems::animations::{Key, blend, blend_weighted, key_for};
use crate::world::systems::schedules::{Mix, Phase, timing};

impl Runtime {
    pub fn run_interpolators(self: &Rc<Self>) {
        let awake = self.state().systems.schedules.awake().list();
        for node in awake {
            // The node is put to sleep first, so that a script which starts a schedule again wakes it.
            self.run_systems(|systems, core| systems.schedules.set_awake(core, node, false));
            let logic = self.logic_if_enabled(node);
            let mut goes_on = false;
            for interpolator in logic.iter().flat_map(|logic| &logic.interpolators) {
                goes_on |= self.run_interpolator(node, interpolator);
            }
            if goes_on {
                self.run_systems(|systems, core| systems.schedules.set_awake(core, node, true));
            }
        }
    }

    /// Returns whether any of its schedules has more to do.
    fn run_interpolator(self: &Rc<Self>, node: NodeId, interpolator: &Interpolator) -> bool {
        let begin = |schedule| timing(&self.state().core, node, schedule).map_or(0.0, |(_, timing)| timing.begin);
        let mut schedules: Vec<_> = interpolator.schedules.iter().map(|schedule| (begin(schedule), schedule)).collect();
        // Schedules run in order of beginning, so that the one which began last has the last word.
        schedules.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut goes_on = false;
        for (rank, (_, schedule)) in schedules.into_iter().enumerate() {
            let phase = advance(&mut self.state_mut(), node, interpolator, schedule, rank == 0);
            let updates = schedule.on_update.iter().filter(|_| matches!(phase, Phase::Moving | Phase::Completed));
            let completions = schedule.on_completion.iter().filter(|_| phase == Phase::Completed);
            let event = self.state().core.event();
            updates.chain(completions).for_each(|handler| self.run(handler, Call { node, event: &event }));
            goes_on |= matches!(phase, Phase::Waiting | Phase::Moving);
        }
        goes_on
    }
}

fn advance(state: &mut State, node: NodeId, interpolator: &Interpolator, schedule: &Schedule, is_first: bool) -> Phase {
    let (phase, mix) = state.systems.schedules.advance(&mut state.core, node, interpolator, schedule, is_first);
    state.read_log();
    for (track, mix) in interpolator.tracks.iter().filter_map(|track| Some((track, mix.as_ref()?))) {
        let moved = move_track(state, node, track, mix, schedule);
        report(&mut state.core, moved);
    }
    phase
}

fn move_track(state: &mut State, owner: NodeId, track: &Track, mix: &Mix, schedule: &Schedule) -> Outcome<()> {
    let core = &state.core;
    let child = |parent: NodeId, rank: &usize| {
        core[parent].children.iter().copied().find(|child| core[*child].rank == Some(*rank as u32))
    };
    let Some(node) = track.path.iter().try_fold(owner, child) else { return Ok(()) };
    let placed = |problem| (problem, track.keys[0].span.clone());
    let property = match &track.target {
        TrackTarget::Variable(name) => core.property(node, name).map_err(placed)?,
        TrackTarget::Attribute(attribute) => (*attribute).into(),
        TrackTarget::Part(index, attribute) => Property::Part(*index, attribute),
        TrackTarget::Along { transformation, curve } => {
            let share = mixed(&[0.0, 1.0].map(|share| Key::from_slice(&[share])), mix).as_number().map_err(placed)?;
            let seconds = timing(core, node, schedule).map_or(0.0, |(_, timing)| timing.duration);
            return state.change(|core| ride(core, node, [*transformation, *curve], share, seconds)).map_err(placed);
        }
    };
    let (current, event) = (state.get(node, property), state.core.event());
    let mut keys = Vec::with_capacity(track.keys.len());
    for key in &track.keys {
        keys.push(key_for(&current, &evaluate(state, key, Call { node: owner, event: &event })?).map_err(placed)?);
    }
    state.set(node, property, &mixed(&keys, mix)).map_err(placed)
}

fn mixed(keys: &[Key], mix: &Mix) -> Value {
    match mix {
        Mix::At { position, is_smooth } => blend(keys, *position, Ease::smooth_if(*is_smooth)),
        Mix::Weighted(weights) => blend_weighted(keys, weights),
    }
}

/// Puts a transformation at a share of its curve. `seconds` is the time for the whole curve, and sets how far it leans.
fn ride(core: &mut Core, node: NodeId, [rider, curve]: [usize; 2], share: f64, seconds: f64) -> Result<()> {
    use transformation::{PITCH, ROLL, WITH_ROLL, X, Y, YAW, Z};
    let [own, of_curve] = [rider, curve].map(|index| &core[node].parts[index].part.settings);
    let (place, angles) = Curve::of(of_curve)?.ride(share, Some(seconds).filter(|_| own.get(WITH_ROLL)));
    let numbers = place.to_array().into_iter().chain(angles).map(|number| Some(Value::Number(number)));
    let changes: Vec<_> = [X.spec, Y.spec, Z.spec, YAW.spec, PITCH.spec, ROLL.spec].into_iter().zip(numbers).collect();
    core.set_part(node, rider, &changes)?;
    // The curve is a shape of the node that rides on it, and must not be carried along.
    if let PartData::Transformation(pose) = core[node].parts[rider].part.data {
        core.set_fit(node, curve, pose.inverse());
    }
    Ok(())
}
