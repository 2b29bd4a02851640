//! The steps by which nodes enter and leave the tree. `edit` builds creation, removal and reload from them.

use std::sync::Arc;

use super::{AvatarRole, Change, Core, LivePart, Node, NodeId};
use crate::scene::{Part, Prototype};

impl Core {
    /// Gives access that marks and logs nothing. Only `edit` may use it.
    pub fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id]
    }

    /// Makes one node, which has no children and is in no index yet.
    pub fn make_node(&mut self, prototype: &Arc<Prototype>, parent: Option<NodeId>, rank: Option<u32>) -> NodeId {
        let node = Node {
            id: prototype.id.clone(),
            attributes: prototype.attributes.clone(),
            variables: prototype.variables().iter().map(|variable| variable.initial.clone()).collect(),
            parts: prototype.parts.iter().map(|part| self.make_part(part.clone())).collect(),
            prototype: prototype.clone(),
            logic: prototype.logic.clone(),
            has_stream: prototype.has_stream(),
            is_off: prototype.attributes.disabled || parent.is_some_and(|parent| self[parent].is_off),
            is_removed: false,
            is_initialized: false,
            is_remote: false,
            avatar_role: AvatarRole::None,
            parent,
            children: Default::default(),
            rank,
            order: 0,
            last_order: 0,
            has_later_descendants: false,
        };
        self.memory.nodes += node.weight();
        let id = self.nodes.insert(node);
        self.transforms.add(id, parent);
        id
    }

    pub fn make_part(&mut self, part: Arc<Part>) -> LivePart {
        LivePart { part, id: self.nodes.new_part_id(), order: 0, is_overwritten: false, is_removed: false }
    }

    /// Makes a subtree its parent's last child, and indexes it.
    pub fn attach(&mut self, top: NodeId) {
        if let Some(parent) = self[top].parent {
            self.nodes[parent].children.push_back(top);
        }
        let mut above = self[top].parent;
        while let Some(ancestor) = above {
            self.nodes[ancestor].has_later_descendants = true;
            above = self[ancestor].parent;
        }
        self.index_subtree(top);
        self.transforms.mark_stale(top);
    }

    /// Numbers a subtree in file order and indexes it. What scripts created inside it is left out.
    fn index_subtree(&mut self, id: NodeId) {
        self.nodes[id].order = self.nodes.new_order();
        let node = &self.nodes[id];
        self.ids.add(&node.id, node.order, id);
        self.roles.add_node(id, node);
        self.log.changes.push(Change::Added(id));
        // Parts and children take their numbers in the order in which they are written.
        let (mut part, mut child) = (0, 0);
        loop {
            let node = &self[id];
            let next_child = node.children.get(child).and_then(|next| Some((*next, self[*next].rank?)));
            match (node.prototype.children_before.get(part), next_child) {
                (before, Some((next, rank))) if before.is_none_or(|before| rank < *before) => {
                    self.index_subtree(next);
                    child += 1;
                }
                (Some(_), _) => {
                    self.nodes[id].parts[part].order = self.nodes.new_order();
                    part += 1;
                }
                (None, _) => break,
            }
        }
        self.nodes[id].last_order = self.nodes.latest_order();
    }

    /// Takes a node out of its parent's children.
    pub fn detach(&mut self, id: NodeId, parent: NodeId) {
        if let Ok(index) = self[parent].children.binary_search_by_key(&self[id].order, |sibling| self[*sibling].order) {
            self.nodes[parent].children.remove(index);
        }
    }

    /// Takes one node out of every index and ends its parts. It is freed at the end of the frame.
    pub fn remove_node(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        (node.is_removed, node.is_off) = (true, true);
        self.ids.remove(&node.id, node.order);
        self.roles.remove_node(id, node);
        (0..node.parts.len()).for_each(|index| self.remove_part(id, index));
        self.nodes.removed.push(id);
        if let Some(holder) = self.inherited(id).operand_of.filter(|holder| self.nodes.exists(*holder)) {
            self.transforms.mark_stale(holder);
        }
        self.log.changes.push(Change::Removed(id));
    }

    pub fn remove_part(&mut self, node: NodeId, index: usize) {
        let live = &mut self.nodes[node].parts[index];
        if !std::mem::replace(&mut live.is_removed, true) {
            let part = live.id;
            self.nodes.free_part_id(part);
            self.log.changes.push(Change::PartRemoved(node, part));
        }
    }

    /// Frees the removed nodes. Every system must have read the log, since older entries may name them.
    pub fn free_removed(&mut self) {
        let removed = std::mem::take(&mut self.nodes.removed);
        for &id in &removed {
            self.memory.nodes -= self[id].weight();
            self.nodes.free(id);
            self.log.changes.push(Change::Freed(id));
        }
        self.transforms.free(&removed, &self.nodes);
    }

    /// Works out `is_off` for a subtree, and returns its nodes. Unlike the inherited attributes, this cannot
    /// wait for a refresh, since the next message depends on it.
    pub(super) fn spread_off(&mut self, top: NodeId) -> Vec<NodeId> {
        let subtree = self.nodes.subtree(top);
        for &id in &subtree {
            let is_parent_off = self[id].parent.is_some_and(|parent| self[parent].is_off);
            let node = &mut self.nodes[id];
            node.is_off = is_parent_off || node.attributes.disabled || node.is_removed;
        }
        subtree
    }

    /// Builds every index again after a reload has rearranged the tree. The `created` subtrees go last.
    pub fn reindex(&mut self, created: &[NodeId]) {
        self.ids.clear();
        self.roles = Default::default();
        self.warnings.forget_faults(&self.scene);
        self.log.changes.push(Change::Reloaded);
        self.index_subtree(NodeId::ROOT);
        created.iter().for_each(|top| self.attach(*top));
        self.spread_off(NodeId::ROOT);
        self.transforms.follow_new_parents(&self.nodes);
        self.transforms.mark_stale(NodeId::ROOT);
    }
}
