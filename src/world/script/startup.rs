//! The first and last things that a node's scripts do.

use std::rc::Rc;
use std::sync::Arc;

use super::closing::start_watching;
use super::expressions::evaluate;
use super::setters::assign;
use super::{Call, Runtime, closing, ties};
use crate::diagnostic::Problem;
use crate::diagnostic::Result;
use crate::scene::{Action, Logic, Trigger};
use crate::value::Value;
use crate::world::core::{Event, NodeId, Role};
use crate::world::edit;
use crate::world::state::State;
use crate::world::systems::Systems;
use crate::world::systems::clocks::follow_hours;

/// The longest chain of starting values in which each reads one that is written later.
const MOST_SETTLING_PASSES: usize = 64;

impl Runtime {
    /// Starts the scene, in frame 0.
    pub fn initialize(self: &Rc<Self>) {
        self.load_libraries();
        let nodes = self.state().all_nodes();
        self.set_up(&nodes);
        self.initialize_subtree(NodeId::ROOT, 0);
        self.deliver_messages();
        closing::settle(&mut self.state_mut());
        self.run_systems(Systems::update_bounds);
    }

    pub fn terminate(self: &Rc<Self>) {
        self.run_role(&Role::Termination, &Trigger::Termination);
        self.deliver_messages();
        self.run_systems(Systems::update_bounds);
    }

    /// Gives each user of a shared scene the avatar that the scene now asks for.
    pub fn update_avatars(self: &Rc<Self>) {
        let made = edit::update_avatars(&mut self.state_mut());
        self.set_up(&made);
    }

    /// Sets up a new copy of a template. The settings go in first so that the template's expressions see them, and again
    /// last so that they win.
    pub fn set_up_with(self: &Rc<Self>, top: NodeId, settings: &[(&str, Value)]) -> Result<()> {
        let apply = || settings.iter().try_for_each(|(name, value)| self.state_mut().set_named(top, name, value));
        let first = apply();
        let nodes = self.state().subtree(top);
        self.set_up(&nodes);
        first.and_then(|()| apply())
    }

    /// Gives new nodes their stored values, and the starting values that read variables.
    pub(super) fn set_up(self: &Rc<Self>, nodes: &[NodeId]) {
        let logic_of = |node: &NodeId| Some((*node, self.state().core[*node].logic.clone()?));
        let scripted: Vec<_> = nodes.iter().filter_map(logic_of).collect();
        let restore = || self.run_systems(|systems, core| systems.persistence.restore(core, nodes, |_, _| true));
        self.run_systems(|_, core| follow_hours(core));
        // Stored values go in first so that other values can read them, and again last so that they win.
        restore();
        settle(&mut self.state_mut(), &scripted);
        scripted.iter().for_each(|(node, logic)| self.perform_each(*node, &logic.setup));
        restore();
        scripted.iter().for_each(|(node, logic)| self.perform_each(*node, &logic.live_texts));
        if nodes.iter().any(|node| self.state().core[*node].widget().is_some()) {
            ties::follow_ties(&mut self.state_mut());
        }
    }

    /// Runs the initialization of the nodes from `top` down that have not had it, and starts their
    /// timers. A node that is disabled waits until it is enabled.
    pub(super) fn initialize_subtree(self: &Rc<Self>, top: NodeId, chain: u32) {
        let mut state = self.state_mut();
        let mut nodes = state.core.nodes().subtree(top);
        nodes.retain(|node| state.core.take_initialization(*node) && state.core[*node].logic.is_some());
        nodes.iter().for_each(|node| start_watching(&mut state, *node));
        let event = &Event { chain, ..state.core.event() };
        drop(state);
        nodes.iter().for_each(|&node| self.run_triggered(&Trigger::Initialization, Call { node, event }));
        nodes.iter().for_each(|&node| self.start_timers(Call { node, event }));
    }
}

/// Works starting values out over and over until they hold still, so that one may read another
/// wherever that is written. Faults are left for the real run that follows.
fn settle(state: &mut State, nodes: &[(NodeId, Arc<Logic>)]) {
    let mut jobs: Vec<(NodeId, &Action, Option<Vec<Value>>)> =
        nodes.iter().flat_map(|(node, logic)| logic.setup.iter().map(|action| (*node, action, None))).collect();
    let (random, event) = (state.core.random.clone(), state.core.event());
    let mut unsettled = None;
    for _ in 0..MOST_SETTLING_PASSES {
        unsettled = None;
        for (node, action, last) in &mut jobs {
            let call = Call { node: *node, event: &event };
            let values = action.operands.iter().map(|operand| evaluate(state, operand, call).ok()).collect();
            if values != *last {
                (*last, unsettled) = (values, Some(&action.span));
                last.as_ref().inspect(|values| _ = assign(state, *node, &action.verb, values));
            }
        }
        // Every pass draws the same random numbers.
        state.core.random = random.clone();
        if unsettled.is_none() {
            return;
        }
    }
    if let Some(span) = unsettled {
        let problem = Problem::new("this starting value depends on itself");
        state.core.fault(problem.hint("work it out in an `<on at=\"0\">` instead"), span);
    }
}
