//! The change log. The core appends to it, and each system reads on from its own [`Cursor`].
//! It is emptied once every system has read it, so it holds nothing between frames.

use glam::Affine3A;
use serde::{Deserialize, Serialize};

use super::{NodeId, PartId, ParticleField};
use crate::scene::{NodeAttribute, PartKind};
use crate::value::Value;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Change {
    /// The node has joined the tree. A reload adds every node again.
    Added(NodeId),
    /// The node has left the tree. It can be read until it is freed.
    Removed(NodeId),
    /// The node is gone, and its id is stale.
    Freed(NodeId),
    /// The node or one of its ancestors was enabled or disabled.
    Toggled(NodeId),
    /// An attribute has a new value. A new pose shows in [`ChangeLog::placed`] instead.
    AttributeSet(NodeId, NodeAttribute),
    /// A part has new values. It `restarts` if its `begin` was among them.
    PartSet { node: NodeId, kind: PartKind, restarts: bool, part: PartId },
    /// The part has ended. It can still be found among its node's parts.
    PartRemoved(NodeId, PartId),
    /// What the node is made of has changed: a shape was cut, or a member left its compound.
    Reshaped(NodeId),
    /// Another copy of the scene has taken the node over, or has given it back.
    OwnerChanged(NodeId),
    /// A reload found another pose written for the node.
    PoseEdited(NodeId),
    /// A reload found other attributes written for the part.
    PartEdited(PartId),
    /// A reload is about to number the nodes afresh.
    Reloaded,
    /// The last frame of the run has begun.
    Ending,
}

/// A node's world transform was worked out again.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Placed {
    pub node: NodeId,
    /// The node's shapes and inherited attributes are as they were.
    pub has_only_moved: bool,
}

/// A new value for a particle of a `<graph>`.
#[derive(Clone, Serialize, Deserialize)]
pub struct ParticleWrite {
    pub node: NodeId,
    pub index: usize,
    pub field: ParticleField,
    /// Already converted to the field's kind.
    pub value: Value,
    /// The node's world transform at the time, in which `value` is given.
    pub space: Affine3A,
}

/// There are several streams, so that a crowd that moves costs nothing to systems that do not care.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ChangeLog {
    pub changes: Stream<Change>,
    pub placed: Stream<Placed>,
    /// The nodes on which a variable was set. They are logged only in a scene with bindings or clocks.
    pub variables: Stream<NodeId>,
    pub particle_writes: Stream<ParticleWrite>,
}

impl ChangeLog {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.changes.entries.is_empty()
            && self.placed.entries.is_empty()
            && self.variables.entries.is_empty()
            && self.particle_writes.entries.is_empty()
    }

    /// Call this only when every system has read to the end.
    pub fn clear(&mut self) {
        self.changes.clear();
        // A load logs every node, and a frame seldom needs that much room again.
        self.changes.entries.shrink_to(4096);
        self.placed.clear();
        self.variables.clear();
        self.particle_writes.clear();
    }
}

/// How many entries of one stream a system has read since the world began.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cursor(u64);

#[derive(Clone, Serialize, Deserialize)]
pub struct Stream<T> {
    entries: Vec<T>,
    /// How many entries have been cleared away.
    cleared: u64,
}

impl<T> Default for Stream<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), cleared: 0 }
    }
}

impl<T: Clone> Stream<T> {
    #[inline]
    pub fn push(&mut self, entry: T) {
        self.entries.push(entry);
    }

    /// Returns the entries after `cursor`, and moves it past them.
    #[inline]
    pub fn read(&self, cursor: &mut Cursor) -> &[T] {
        let unread = self.unread(*cursor);
        cursor.0 += unread.len() as u64;
        unread
    }

    /// Returns a copy of the next entry, which leaves the reader free to change the core.
    #[inline]
    pub fn next(&self, cursor: &mut Cursor) -> Option<T> {
        self.unread(*cursor).first().cloned().inspect(|_| cursor.0 += 1)
    }

    #[inline]
    fn unread(&self, cursor: Cursor) -> &[T] {
        let read = cursor.0.checked_sub(self.cleared).expect("`Systems::read_log` lists every reader");
        &self.entries[read as usize..]
    }

    fn clear(&mut self) {
        self.cleared += self.entries.len() as u64;
        self.entries.clear();
    }
}
