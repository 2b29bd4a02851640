//! The first and last things that a node's scripts do.

use std::rc::Rc;
use std::sync::Arc;

use super::mailbox::Event;
use super::rosters::Role;
use super::script::Call;
use super::{NodeId, Runtime, State};
use crate::diagnostic::Problem;
use crate::scene::{Action, Logic, Trigger};
use crate::value::{Input, Value};

/// How long a chain of starting values may be, each reading one that is written later.
const MOST_SETTLING_PASSES: usize = 64;

impl Runtime {
    /// Frame 0. The clock and stored variables are in place before any script runs.
    pub(super) fn initialize(self: &Rc<Self>, inputs: &[Input]) {
        for input in
            inputs.iter().filter(|input| matches!(input, Input::Clock(_) | Input::Restore { .. } | Input::Resize(_)))
        {
            self.state.borrow_mut().take_input(input);
        }
        self.load_libraries();
        let nodes = self.state.borrow().all_nodes();
        self.set_up(&nodes);
        self.bring_to_life(NodeId::ROOT, 0);
        self.drain();
        self.state.borrow_mut().refresh();
    }

    /// Gives new nodes their stored values, and those that had to wait for other variables.
    pub(super) fn set_up(self: &Rc<Self>, nodes: &[NodeId]) {
        let logic_of = |node: &NodeId| Some((*node, self.state.borrow().graph[*node].logic.clone()?));
        let scripted: Vec<_> = nodes.iter().filter_map(logic_of).collect();
        let restore = || self.state.borrow_mut().restore(nodes, |_, _| true);
        // Before, so that other values can read them; and after, so that they win over a computed one.
        restore();
        self.state.borrow_mut().settle(&scripted);
        scripted.iter().for_each(|(node, logic)| self.perform_alone(*node, &logic.setup));
        restore();
        scripted.iter().for_each(|(node, logic)| self.perform_alone(*node, &logic.live_texts));
    }

    /// Runs the initialization of the nodes from `top` down that have not had it, and starts their
    /// timers. One that is disabled waits until it is enabled.
    pub(super) fn bring_to_life(self: &Rc<Self>, top: NodeId, chain: u32) {
        let mut state = self.state.borrow_mut();
        let mut nodes = state.graph.subtree(top);
        nodes.retain(|node| {
            state.graph.is_on(*node)
                && std::mem::take(&mut state.graph[*node].is_unborn)
                && state.graph[*node].logic.is_some()
        });
        nodes.iter().for_each(|node| state.start_watching(*node));
        let event = Event { chain, ..state.event() };
        drop(state);
        nodes.iter().for_each(|node| self.run_all(*node, &Trigger::Initialization, &event));
        nodes.iter().for_each(|node| self.start_timers(*node, &event));
    }

    pub(super) fn terminate(self: &Rc<Self>) {
        self.run_roster(&Role::Termination, &Trigger::Termination);
        self.drain();
        self.state.borrow_mut().refresh();
    }

    pub(super) fn update_captions(self: &Rc<Self>) {
        let captioned = self.state.borrow().rosters.list(&Role::Caption);
        for node in captioned {
            let state = self.state.borrow();
            let logic = state.graph.get(node).filter(|node| !node.is_off).and_then(|node| node.logic.clone());
            drop(state);
            logic.inspect(|logic| self.perform_alone(node, &logic.live_texts));
        }
    }
}

impl State {
    /// Works starting values out over and over until they hold still, so that one may read another
    /// wherever that is written. Faults are left for the real run that follows.
    fn settle(&mut self, nodes: &[(NodeId, Arc<Logic>)]) {
        let mut jobs: Vec<(NodeId, &Action, Option<Vec<Value>>)> =
            nodes.iter().flat_map(|(node, logic)| logic.setup.iter().map(|action| (*node, action, None))).collect();
        let (random, event) = (self.random.clone(), self.event());
        let mut unsettled = None;
        for _ in 0..MOST_SETTLING_PASSES {
            unsettled = None;
            for (node, action, last) in &mut jobs {
                let call = Call { node: *node, event: &event };
                let values = action.operands.iter().map(|operand| self.evaluate(operand, call).ok()).collect();
                if values != *last {
                    (*last, unsettled) = (values, Some(&action.span));
                    last.as_ref().inspect(|values| _ = self.assign(*node, &action.verb, values));
                }
            }
            // Every pass draws the same numbers.
            self.random = random.clone();
            if unsettled.is_none() {
                return;
            }
        }
        if let Some(span) = unsettled {
            self.fault(
                Problem::new("this starting value depends on itself").hint("work it out in an `<on at=\"0\">` instead"),
                span,
            );
        }
    }
}
