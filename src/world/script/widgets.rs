//! The messages that widgets answer by themselves: `focus` and `reset`.

use super::Call;
use crate::diagnostic::Result;
use crate::scene::parts::widgets::SCROLL_VARIABLE;
use crate::scene::parts::widgets::control_variable::VALUE;
use crate::world::core::{NodeId, Property};
use crate::world::state::State;

pub fn answer(state: &mut State, Call { node, event }: Call) -> Result<()> {
    if event.message.name == "focus" {
        let State { core, systems, .. } = state;
        systems.update_overlay(core);
        return systems.overlay.give_focus(core, node);
    }
    state.core.nodes().subtree(node).into_iter().try_for_each(|node| reset(state, node))
}

/// A control that is tied keeps its value, which belongs to its property.
fn reset(state: &mut State, node: NodeId) -> Result<()> {
    let index = match state.core[node].widget() {
        Some(widget) if widget.is_container() => SCROLL_VARIABLE,
        Some(widget) if widget.is_control() && widget.references.is_empty() => VALUE,
        _ => return Ok(()),
    };
    let initial = state.core[node].prototype.variables()[index].initial.clone();
    state.set(node, Property::Variable(index), &initial)
}
