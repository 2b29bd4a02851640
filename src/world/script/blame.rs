//! Finds what changes one property. Only a copy of a world that is replayed for this purpose is watched. Watching only
//! reads, so that copy runs as the first did.

use std::cell::RefCell;

use super::Runtime;
use crate::diagnostic::Span;
use crate::value::{Text, Value};
use crate::world::core::NodeId;
use crate::world::stage::Stage;
use crate::world::state::State;

/// What may change a property.
#[derive(Clone, Debug)]
pub enum Writer {
    /// A line of Rhai, an elementary action, or else the handler around them.
    Script(Span),
    Stage(Stage),
    /// The first frame's initialization, or a reload.
    Load,
}

pub struct Watch {
    node: NodeId,
    name: Text,
    /// `None` while there is no such node or property.
    value: Option<Value>,
    /// It is blamed for a change that nothing else owns up to.
    running: Writer,
    /// The frame of the latest change, and what made it.
    last_change: Option<(u64, Writer)>,
}

impl Watch {
    fn check(&mut self, state: &State, writer: impl FnOnce() -> Writer) {
        let value = state.inspected_value(self.node, &self.name);
        if value != self.value {
            (self.value, self.last_change) = (value, Some((state.frame(), writer())));
        }
    }
}

impl Runtime {
    /// Call this before the world's next frame, so that Rhai is set up to tell its lines.
    pub fn watch(&self, node: NodeId, name: Text) {
        let value = self.state().inspected_value(node, &name);
        _ = self.watch.set(RefCell::new(Watch { node, name, value, running: Writer::Load, last_change: None }));
    }

    pub fn last_change(&self) -> Option<(u64, Writer)> {
        self.watch.get()?.borrow().last_change.clone()
    }

    /// Blames a script for a change that it has just made.
    #[inline]
    pub(super) fn blame(&self, place: impl FnOnce() -> Span) {
        if let Some(watch) = self.watch.get() {
            watch.borrow_mut().check(&self.state(), || Writer::Script(place()));
        }
    }

    /// Blames `writer` for the changes from now on. If the world is watched, this returns the writer before it.
    #[inline]
    pub fn blame_from_now(&self, writer: impl FnOnce() -> Writer) -> Option<Writer> {
        let mut watch = self.watch.get()?.borrow_mut();
        let before = std::mem::replace(&mut watch.running, writer());
        watch.check(&self.state(), || before.clone());
        Some(before)
    }
}
