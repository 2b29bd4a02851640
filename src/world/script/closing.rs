//! What scripts do at the end of a frame: answer closing messages and changes, and update live texts.

use std::rc::Rc;

use super::{Runtime, bindings, ties};
use crate::scene::Trigger;
use crate::value::{Text, Value};
use crate::world::core::{NodeId, Role};
use crate::world::state::State;

impl Runtime {
    /// An answer may close or change something more, so this goes on until there is nothing left to tell.
    pub fn deliver_closing_messages(self: &Rc<Self>) {
        loop {
            settle(&mut self.state_mut());
            self.run_systems(|systems, core| systems.release_closed_nodes(core));
            notice_changes(&mut self.state_mut());
            if self.state().core.mailbox.is_empty() {
                return;
            }
            self.deliver_messages();
        }
    }

    pub fn update_live_texts(self: &Rc<Self>) {
        let nodes = self.state().core.roles().list(&Role::LiveText);
        for node in nodes {
            if let Some(logic) = self.logic_if_enabled(node) {
                self.perform_each(node, &logic.live_texts);
            }
        }
    }
}

/// Settles controls and bindings, each of which may read the other.
pub fn settle(state: &mut State) {
    ties::follow_ties(state);
    bindings::settle(state);
    if ties::follow_ties(state) {
        bindings::settle(state);
    }
}

/// Has a node watch the properties that its `<on change>` handlers name.
pub fn start_watching(state: &mut State, node: NodeId) {
    let (prototype, mut values) = (state.core[node].prototype.clone(), Vec::<(Text, Value)>::new());
    for handler in prototype.handlers() {
        let Trigger::Change(name) = &handler.trigger else { continue };
        match state.get_named(node, name) {
            _ if values.iter().any(|(known, _)| known == name) => {}
            Ok(value) => values.push((name.clone(), value)),
            Err(problem) => state.core.fault(problem, &handler.span),
        }
    }
    state.systems.watches.watch(node, values);
}

fn notice_changes(state: &mut State) {
    for node in state.core.roles().list(&Role::Watch) {
        if state.core[node].is_off {
            continue;
        }
        for (index, name) in state.systems.watches.unfired(node, state.frame()) {
            if let Ok(value) = state.get_named(node, &name) {
                state.systems.watches.observe(&mut state.core, node, index, value);
            }
        }
    }
}
