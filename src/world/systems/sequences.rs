//! Where each `<sequence>` stands. `script/sequences.rs` moves them on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::world::core::{Change, Core, Cursor, NodeId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sequences {
    changes: Cursor,
    pub by_node: BTreeMap<NodeId, Progress>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// `None` once the sequence has ended.
    pub step: Option<NodeId>,
    /// Where that step stood among the steps when it was entered.
    pub index: usize,
    /// How many passes through the steps came before this one.
    pub pass: u64,
    /// The rows of this repeat, in the order in which they come.
    pub order: Vec<u32>,
    /// Which repeat `order` is for.
    pub repeat: u64,
    pub fade: Option<Fade>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Fade {
    /// The step that is fading out, and its opacity when that began.
    pub from: Option<(NodeId, f32)>,
    /// On the clock of the step that is fading in.
    pub duration: f64,
}

impl Sequences {
    pub fn read_log(&mut self, core: &Core) {
        for change in core.log.changes.read(&mut self.changes) {
            if let Change::Freed(node) = change {
                self.by_node.remove(node);
            }
        }
    }
}
