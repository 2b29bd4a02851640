//! The tree of live nodes. What a frame reads of them all is in flat arrays, apart from the rest.

mod node;
mod placement;

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use glam::Vec3;

use super::State;
use crate::value::Text;

pub use node::{Activity, LivePart, Node};
pub use placement::Placement;

/// Stops naming anything once its node is freed, even if the slot is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    index: u32,
    generation: NonZeroU32,
}

impl NodeId {
    pub const ROOT: Self = Self { index: 0, generation: NonZeroU32::MIN };

    pub fn number(self) -> u64 {
        u64::from(self.generation.get()) << 32 | u64::from(self.index)
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Option<Node>>,
    generations: Vec<NonZeroU32>,
    placements: Vec<Placement>,
    vacant: Vec<u32>,
    stale: Vec<NodeId>,
    /// Nodes that are alone, with the positions that they have been given.
    moved: Vec<(NodeId, Vec3)>,
    unvisited: Vec<NodeId>,
    pub next_order: u64,
    /// Of all nodes and their variables, against the `memory` limit.
    pub weight: u64,
    pub cuts: super::cuts::Cuts,
    /// Once there is physics: the nodes whose bodies may be out of date.
    pub changed: Option<Vec<NodeId>>,
    /// Some have been disabled or removed since collisions were last ended.
    pub has_closed_nodes: bool,
    /// Removed in this frame, and kept until they have heard their closing messages.
    pub removed: Vec<NodeId>,
    /// The ids of written nodes that a reload must not bring back.
    pub removed_by_scripts: rustc_hash::FxHashSet<Text>,
}

impl Graph {
    /// Growing step by step would hold two copies at the last.
    pub fn reserve(&mut self, count: usize) {
        self.nodes.reserve(count);
        self.generations.reserve(count);
        self.placements.reserve(count);
    }

    pub fn insert(&mut self, node: Node) -> NodeId {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.nodes.push(None);
            self.generations.push(NonZeroU32::MIN);
            self.placements.push(Placement::OUTSIDE);
            self.nodes.len() as u32 - 1
        });
        self.weight += node.weight();
        self.nodes[index as usize] = Some(node);
        self.placements[index as usize] = Placement::OUTSIDE;
        NodeId { index, generation: self.generations[index as usize] }
    }

    pub fn free(&mut self, id: NodeId) {
        self.weight -= self.nodes[id.index as usize].take().map_or(0, |node| node.weight());
        self.generations[id.index as usize] = id.generation.checked_add(1).unwrap_or(NonZeroU32::MIN);
        self.vacant.push(id.index);
    }

    pub fn count(&self) -> usize {
        self.nodes.len() - self.vacant.len()
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id.index as usize)?.as_ref().filter(|_| self.generations[id.index as usize] == id.generation)
    }

    #[inline]
    pub fn is_on(&self, id: NodeId) -> bool {
        self.get(id).is_some_and(|node| !node.is_off)
    }

    /// Notes that a node's body may be out of date, and that of the compound which it is in.
    #[inline]
    pub fn tell_physics(&mut self, id: NodeId) {
        if let Some(changed) = &mut self.changed {
            changed.extend([id].into_iter().chain(self.placements[id.index as usize].compound));
        }
    }

    /// From the node itself up to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| self[*id].parent)
    }

    /// In file order.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut found, mut unvisited) = (Vec::new(), vec![top]);
        while let Some(id) = unvisited.pop() {
            found.push(id);
            unvisited.extend(self[id].children.iter().rev());
        }
        found
    }

    /// Works out `is_off` for a subtree. Unlike the rest of what is inherited, it cannot wait for a refresh.
    pub fn spread_off(&mut self, top: NodeId) -> Vec<NodeId> {
        self.has_closed_nodes = true;
        let subtree = self.subtree(top);
        for &id in &subtree {
            let is_parent_off = self[id].parent.is_some_and(|parent| self[parent].is_off);
            let node = &mut self[id];
            node.is_off = is_parent_off || node.attributes.disabled || node.is_removed;
        }
        subtree
    }

    pub fn await_cutting(&mut self, id: NodeId) {
        self.cuts.waiting.insert((self[id].order, id));
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.nodes[id.index as usize].as_ref().expect("ids are checked where they come in")
    }
}

impl IndexMut<NodeId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.nodes[id.index as usize].as_mut().expect("ids are checked where they come in")
    }
}

impl State {
    pub fn exists(&self, node: NodeId) -> bool {
        self.graph.get(node).is_some_and(|node| !node.is_removed)
    }

    pub fn node(&self, node: NodeId) -> &Node {
        &self.graph[node]
    }

    pub fn all_nodes(&self) -> Vec<NodeId> {
        self.graph.subtree(NodeId::ROOT)
    }

    pub fn node_count(&self) -> usize {
        self.graph.count()
    }
}
