//! The arena of live nodes, and walks over their tree.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::node::{Node, StepFade};

/// An id goes stale when its node is freed, even if another node takes the slot. Indexing with a
/// stale id is a bug, and panics. Whatever keeps an id across frames checks it with [`Nodes::get`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId {
    slot: u32,
    generation: NonZeroU32,
}

impl NodeId {
    pub const ROOT: Self = Self { slot: 0, generation: NonZeroU32::MIN };

    pub fn to_bits(self) -> u64 {
        u64::from(self.generation.get()) << 32 | u64::from(self.slot)
    }

    /// Slots are small numbers and are used again, so a system can index a list with them.
    #[inline]
    pub fn slot(self) -> usize {
        self.slot as usize
    }
}

/// Part ids are small and are used again, so a system can index a list with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PartId(pub u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Nodes {
    slots: Vec<Option<Node>>,
    generations: Vec<NonZeroU32>,
    vacant_slots: Vec<u32>,
    next_part: u32,
    vacant_parts: Vec<PartId>,
    next_order: u64,
    /// Nodes that were removed in this frame. They stay until they have heard their closing messages.
    pub(super) removed: Vec<NodeId>,
    /// The steps that are in a crossfade. They are too few to give every node a field.
    pub(super) fades: BTreeMap<NodeId, StepFade>,
}

pub(super) const STALE_ID: &str = "a node's id is not used after the node is freed";

impl Nodes {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self { slots: Vec::with_capacity(count), generations: Vec::with_capacity(count), ..Self::default() }
    }

    pub(super) fn insert(&mut self, node: Node) -> NodeId {
        let slot = self.vacant_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.generations.push(NonZeroU32::MIN);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = Some(node);
        NodeId { slot, generation: self.generations[slot as usize] }
    }

    pub(super) fn free(&mut self, id: NodeId) {
        self.slots[id.slot()] = None;
        self.generations[id.slot()] = id.generation.checked_add(1).unwrap_or(NonZeroU32::MIN);
        self.vacant_slots.push(id.slot);
        self.fades.remove(&id);
    }

    #[inline]
    pub fn fade(&self, id: NodeId) -> StepFade {
        self.fades.get(&id).copied().unwrap_or(StepFade::NONE)
    }

    pub(super) fn new_part_id(&mut self) -> PartId {
        self.vacant_parts.pop().unwrap_or_else(|| {
            self.next_part += 1;
            PartId(self.next_part - 1)
        })
    }

    pub(super) fn free_part_id(&mut self, id: PartId) {
        self.vacant_parts.push(id);
    }

    pub(super) fn new_order(&mut self) -> u64 {
        self.next_order += 1;
        self.next_order - 1
    }

    pub(super) fn latest_order(&self) -> u64 {
        self.next_order - 1
    }

    pub fn count(&self) -> usize {
        self.slots.len() - self.vacant_slots.len()
    }

    /// Every node's slot is below this.
    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// Every [`PartId`] is below this.
    pub fn part_slots(&self) -> usize {
        self.next_part as usize
    }

    /// Returns `None` if the id is stale.
    #[inline]
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.slots.get(id.slot())?.as_ref().filter(|_| self.generations[id.slot()] == id.generation)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, id: NodeId) {
        super::prefetch(self.slots.get(id.slot()));
    }

    /// Whether the node is in the tree.
    pub fn exists(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|node| !node.is_removed)
    }

    /// Whether the node is in the tree and enabled.
    #[inline]
    pub fn is_on(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|node| !node.is_off)
    }

    /// Whether the node was made from the scene's files, and not by a script.
    pub fn is_written(&self, id: NodeId) -> bool {
        self[id].order <= self[NodeId::ROOT].last_order
    }

    /// The nodes that are in the tree, in no useful order.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Node> {
        self.slots.iter().flatten().filter(|node| !node.is_removed)
    }

    /// The node itself, its parent, and so on up to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| self[*id].parent)
    }

    /// The node and its descendants, in file order.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut found, mut unvisited) = (Vec::new(), vec![top]);
        while let Some(id) = unvisited.pop() {
            found.push(id);
            unvisited.extend(self[id].children.iter().rev());
        }
        found
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.get(id).expect(STALE_ID)
    }
}

impl IndexMut<NodeId> for Nodes {
    #[inline(always)]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.slots[id.slot()].as_mut().filter(|_| self.generations[id.slot()] == id.generation).expect(STALE_ID)
    }
}
