//! `<on change>`. Values are compared at the end of each frame, so it does not matter what changed them.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::value::{Message, Text, Value};
use crate::world::core::{Change, Channel, Core, Cursor, Event, NodeId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watches {
    changes: Cursor,
    by_node: FxHashMap<NodeId, Vec<Watch>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Watch {
    name: Text,
    last: Value,
    fired_in: Option<u64>,
}

impl Watches {
    pub fn read_log(&mut self, core: &Core) {
        for change in core.log.changes.read(&mut self.changes) {
            if let Change::Freed(node) = change {
                self.by_node.remove(node);
            }
        }
    }

    /// Has a node watch just these names, from these values on. A name that it watches already keeps
    /// its last value, so that a reload can set it off.
    pub fn watch(&mut self, node: NodeId, values: Vec<(Text, Value)>) {
        let mut earlier = self.by_node.remove(&node).unwrap_or_default();
        let watch = |(name, last): (Text, Value)| match earlier.iter().position(|watch| watch.name == name) {
            Some(kept) => earlier.swap_remove(kept),
            None => Watch { name, last, fired_in: None },
        };
        if !values.is_empty() {
            self.by_node.insert(node, values.into_iter().map(watch).collect());
        }
    }

    /// The node's watches that may still fire in this frame, each as its index and its name.
    pub fn unfired(&self, node: NodeId, frame: u64) -> SmallVec<[(usize, Text); 2]> {
        let watches = self.by_node.get(&node).into_iter().flatten().enumerate();
        watches.filter(|(_, it)| it.fired_in != Some(frame)).map(|(index, it)| (index, it.name.clone())).collect()
    }

    /// Tells the node if `value` differs from the last that its watch at `index` saw.
    pub fn observe(&mut self, core: &mut Core, node: NodeId, index: usize, value: Value) {
        let watch = self.by_node.get_mut(&node).and_then(|watches| watches.get_mut(index));
        if let Some(watch) = watch.filter(|watch| watch.last != value) {
            let message = Message::new(watch.name.clone(), [value.clone()]);
            (watch.last, watch.fired_in) = (value, Some(core.clock.frame));
            core.mailbox.push(node, Channel::Change, Event { message, ..core.event() });
        }
    }
}
