//! Local and world transforms, in flat arrays with parents before their children. A change marks a
//! row dirty, and one sweep in rising order then updates the dirty rows and all that hangs on them.

use std::borrow::Cow;

use glam::{Affine3, Affine3A, DVec3, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::dirty_set::DirtySet;
use super::nodes::STALE_ID;
use super::{Change, ChangeLog, Core, Inherited, LOOK_AHEAD, Node, NodeId, Nodes, Placed, prefetch};
use crate::mesh::{compose, inverse};
use crate::scene::{Attributes, PartKind};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Transforms {
    /// The row of the node in each slot of the arena.
    row_of_slot: Vec<u32>,
    rows: Vec<Row>,
    /// Each node's pose in its parent's space. For a simulated node, it is the world transform that physics gave.
    locals: Vec<Affine3>,
    /// The transform from the space of each node's shapes and children to the world.
    worlds: Vec<Affine3A>,
    inherited: Vec<Inherited>,
    /// The `rotation` that each simulated node had when physics took it over. What it reads back stays near that.
    given_rotations: FxHashMap<NodeId, DVec3>,
    dirty: DirtySet,
    /// How many rows belong to freed nodes.
    vacant: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Row {
    /// `None` once the node is freed.
    node: Option<NodeId>,
    /// The parent's row, or [`NO_PARENT`].
    parent: u32,
    /// The last frame that placed the node. It is only ever compared for equality, so it may wrap.
    placed_in: u32,
    /// Where the node stood before that frame.
    came_from: Vec3,
    /// No frame has placed the node yet.
    is_new: bool,
    has_children: bool,
    has_transformations: bool,
    /// Physics gives the node's world transform, and its `position` and `rotation` follow from that.
    is_simulated: bool,
    /// Physics has moved the node since its `position` and `rotation` were stored. Working out angles
    /// is slow, so that waits until something asks for them.
    has_unstored_pose: bool,
    /// More than the pose has changed, so the sweep must read the node again.
    is_stale: bool,
}

const NO_PARENT: u32 = u32::MAX;

impl Transforms {
    pub fn with_capacity(count: usize) -> Self {
        Self {
            row_of_slot: Vec::with_capacity(count),
            rows: Vec::with_capacity(count),
            locals: Vec::with_capacity(count),
            worlds: Vec::with_capacity(count),
            inherited: Vec::with_capacity(count),
            ..Self::default()
        }
    }

    #[inline(always)]
    fn row(&self, id: NodeId) -> usize {
        let row = self.row_of_slot[id.slot()] as usize;
        assert!(self.rows.get(row).is_some_and(|row| row.node == Some(id)), "{STALE_ID}");
        row
    }

    /// Gives a new node the last row, which is after its parent's.
    pub fn add(&mut self, id: NodeId, parent: Option<NodeId>) {
        self.row_of_slot.resize(self.row_of_slot.len().max(id.slot() + 1), 0);
        self.row_of_slot[id.slot()] = self.rows.len() as u32;
        let parent = self.link_to(parent);
        self.rows.push(Row {
            node: Some(id),
            parent,
            placed_in: 0,
            came_from: Vec3::ZERO,
            is_new: true,
            has_children: false,
            has_transformations: false,
            is_simulated: false,
            has_unstored_pose: false,
            is_stale: true,
        });
        self.locals.push(Affine3::IDENTITY);
        self.worlds.push(Affine3A::IDENTITY);
        self.inherited.push(Inherited::DEFAULT);
        self.dirty.grow(self.rows.len());
    }

    fn link_to(&mut self, parent: Option<NodeId>) -> u32 {
        let Some(row) = parent.map(|parent| self.row(parent)) else { return NO_PARENT };
        self.rows[row].has_children = true;
        row as u32
    }

    /// Drops the rows of nodes that have been freed. The gaps are closed once they are half of all rows.
    pub fn free(&mut self, freed: &[NodeId], nodes: &Nodes) {
        for id in freed {
            let row = self.row(*id);
            self.rows[row].node = None;
            self.given_rotations.remove(id);
        }
        self.vacant += freed.len();
        if self.vacant > self.rows.len() / 2 {
            self.rearrange(self.rows.iter().filter_map(|row| row.node).collect(), nodes);
        }
    }

    /// Takes up the parents that a reload has given the nodes.
    pub fn follow_new_parents(&mut self, nodes: &Nodes) {
        self.relink(nodes);
        if (0..).zip(&self.rows).any(|(index, row)| row.node.is_some() && row.parent != NO_PARENT && row.parent > index)
        {
            let removed = self.rows.iter().filter_map(|row| row.node).filter(|id| nodes[*id].is_removed);
            self.rearrange(nodes.subtree(NodeId::ROOT).into_iter().chain(removed).collect(), nodes);
        }
    }

    /// Lays the rows out again in this order, which must have parents first.
    fn rearrange(&mut self, order: Vec<NodeId>, nodes: &Nodes) {
        fn gather<T: Copy>(column: &mut Vec<T>, rows: &[usize]) {
            *column = rows.iter().map(|row| column[*row]).collect();
        }
        let old_rows: Vec<_> = order.iter().map(|id| self.row(*id)).collect();
        gather(&mut self.rows, &old_rows);
        gather(&mut self.locals, &old_rows);
        gather(&mut self.worlds, &old_rows);
        gather(&mut self.inherited, &old_rows);
        let was_dirty = std::mem::take(&mut self.dirty);
        self.dirty.grow(order.len());
        for (row, (id, old_row)) in order.into_iter().zip(old_rows).enumerate() {
            self.row_of_slot[id.slot()] = row as u32;
            if was_dirty.contains(old_row) {
                self.dirty.insert(row);
            }
        }
        self.vacant = 0;
        self.relink(nodes);
    }

    fn relink(&mut self, nodes: &Nodes) {
        for row in 0..self.rows.len() {
            if let Some(id) = self.rows[row].node {
                self.rows[row].parent = self.link_to(nodes[id].parent);
            }
        }
    }

    /// Has the next sweep read the node and its descendants again.
    #[inline]
    pub fn mark_stale(&mut self, id: NodeId) {
        let row = self.row(id);
        self.rows[row].is_stale = true;
        self.dirty.insert(row);
    }

    /// Changes the pose of a node that is not simulated.
    #[inline(always)]
    pub fn change_local(&mut self, id: NodeId, change: impl FnOnce(&mut Affine3)) {
        let row = self.row(id);
        change(&mut self.locals[row]);
        self.dirty.insert(row);
    }

    #[inline]
    fn sweep(&mut self, nodes: &mut Nodes, log: &mut ChangeLog, frame: u32) {
        let mut row = 0;
        while let Some(next) = self.dirty.pop_first(row) {
            row = next;
            if self.dirty.contains(row + LOOK_AHEAD) {
                prefetch(self.rows.get(row + LOOK_AHEAD));
                prefetch(self.locals.get(row + LOOK_AHEAD));
                prefetch(self.worlds.get(row + LOOK_AHEAD));
            }
            let Row { node: Some(id), is_stale, has_children, .. } = self.rows[row] else { continue };
            if is_stale {
                self.reread(row, id, nodes, log);
            }
            if has_children {
                self.mark_children(id, nodes, is_stale);
            }
            self.place(row, id, nodes, frame);
            log.placed.push(Placed { node: id, has_only_moved: !is_stale });
        }
    }

    /// Call this before the parent moves.
    fn mark_children(&mut self, parent: NodeId, nodes: &mut Nodes, is_stale: bool) {
        // A child's row is not in the cache yet, so it is left alone unless something in it may matter.
        let (mut unstored, needs_rows) = (Vec::new(), is_stale || !self.given_rotations.is_empty());
        for &child in nodes[parent].children.iter() {
            let row = self.row_of_slot[child.slot()] as usize;
            self.dirty.insert(row);
            if !needs_rows {
                continue;
            }
            self.rows[row].is_stale |= is_stale;
            if self.rows[row].has_unstored_pose {
                unstored.push(child);
            }
        }
        // The parent may be about to flatten, and then no pose can be worked out in its space.
        unstored.into_iter().for_each(|child| self.store_pose(child, nodes));
    }

    /// Works out a row's local transform and inherited attributes from its node.
    fn reread(&mut self, row: usize, id: NodeId, nodes: &Nodes, log: &mut ChangeLog) {
        let (own, node) = (&mut self.rows[row], &nodes[id]);
        (own.is_stale, own.has_transformations) = (false, node.has(PartKind::Transformation));
        if !own.is_simulated {
            self.locals[row] = node.attributes.pose().into();
        }
        let above = self.inherited.get(own.parent as usize).unwrap_or(&Inherited::DEFAULT);
        let now = Inherited::of(id, node, nodes.fade(id), above);
        let before = std::mem::replace(&mut self.inherited[row], now);
        if let Some(left) = before.compound.filter(|_| before.compound != now.compound) {
            log.changes.push(Change::Reshaped(left));
        }
    }

    #[inline(always)]
    fn place(&mut self, row: usize, id: NodeId, nodes: &Nodes, frame: u32) {
        let (own, local) = (&mut self.rows[row], &Affine3A::from(self.locals[row]));
        let above = self.worlds.get(own.parent as usize).unwrap_or(&Affine3A::IDENTITY);
        let world = if own.is_simulated {
            own.has_unstored_pose = true;
            *local
        } else if own.has_transformations {
            compose(above, &nodes[id].apply_transformations(*local))
        } else {
            compose(above, local)
        };
        let before = std::mem::replace(&mut self.worlds[row], world).translation;
        if own.is_new || own.placed_in != frame {
            own.came_from = if own.is_new { world.translation } else { before }.into();
            (own.is_new, own.placed_in) = (false, frame);
        }
    }

    /// The pose in its parent's space that puts a node where physics has. In a flattened space there
    /// is none, so the node keeps the last that it had.
    fn unstored_pose(&self, id: NodeId, node: &Node) -> Option<Affine3A> {
        let row = self.row(id);
        let own = Some(&self.rows[row]).filter(|own| own.has_unstored_pose)?;
        let to_parent = inverse(self.worlds.get(own.parent as usize).unwrap_or(&Affine3A::IDENTITY))?;
        Some(to_parent * self.worlds[row] * inverse(&node.apply_transformations(Affine3A::IDENTITY))?)
    }

    fn store_pose(&mut self, id: NodeId, nodes: &mut Nodes) {
        if let Some(pose) = self.unstored_pose(id, &nodes[id]) {
            nodes[id].attributes.take_pose(&pose, self.given_rotations[&id]);
        }
        let row = self.row(id);
        self.rows[row].has_unstored_pose = false;
    }
}

/// What these read is as of the last [`refresh`](Self::refresh).
impl Core {
    /// Brings transforms and inherited attributes up to date, and logs each node that it places.
    #[inline]
    pub fn refresh(&mut self) {
        if !self.transforms.dirty.is_empty() {
            self.transforms.sweep(&mut self.nodes, &mut self.log, self.clock.frame as u32);
        }
    }

    /// Says that the node's pose will soon be set.
    #[inline(always)]
    pub fn prefetch_for_writing(&self, id: NodeId) {
        let row = self.transforms.row_of_slot[id.slot()] as usize;
        self.nodes.prefetch(id);
        prefetch(self.transforms.rows.get(row));
        prefetch(self.transforms.locals.get(row));
    }

    /// Says that the node's world transform will soon be read.
    #[inline(always)]
    pub fn prefetch_world(&self, id: NodeId) {
        let row = self.transforms.row_of_slot[id.slot()] as usize;
        prefetch(self.transforms.rows.get(row));
        prefetch(self.transforms.worlds.get(row));
    }

    /// Has the next refresh place the node and its descendants again.
    pub fn mark_stale(&mut self, id: NodeId) {
        self.transforms.mark_stale(id);
    }

    /// The transform from the space of a node's shapes and children to the world.
    #[inline]
    pub fn world(&self, id: NodeId) -> &Affine3A {
        &self.transforms.worlds[self.transforms.row(id)]
    }

    pub fn parent_world(&self, id: NodeId) -> &Affine3A {
        self[id].parent.map_or(&Affine3A::IDENTITY, |parent| self.world(parent))
    }

    #[inline]
    pub fn inherited(&self, id: NodeId) -> &Inherited {
        &self.transforms.inherited[self.transforms.row(id)]
    }

    /// How far the node has moved in this frame.
    pub fn displacement(&self, id: NodeId) -> Vec3 {
        let row = &self.transforms.rows[self.transforms.row(id)];
        let was_placed = !row.is_new && row.placed_in == self.clock.frame as u32;
        if was_placed { Vec3::from(self.world(id).translation) - row.came_from } else { Vec3::ZERO }
    }

    #[inline]
    pub fn is_simulated(&self, id: NodeId) -> bool {
        self.transforms.rows[self.transforms.row(id)].is_simulated
    }

    /// A node's attributes, with the position and rotation that physics has given it.
    pub fn attributes(&self, id: NodeId) -> Cow<'_, Attributes> {
        let mut attributes = Cow::Borrowed(&self[id].attributes);
        if let Some(pose) = self.transforms.unstored_pose(id, &self[id]) {
            attributes.to_mut().take_pose(&pose, self.transforms.given_rotations[&id]);
        }
        attributes
    }

    /// The transform from the space of a node's shapes and children to its parent's space.
    pub fn inner_pose(&self, id: NodeId) -> Affine3A {
        self[id].apply_transformations(self.attributes(id).pose())
    }

    /// Stores the position and rotation that physics has given a node. Call it before changing what they depend on.
    pub fn store_pose(&mut self, id: NodeId) {
        self.transforms.store_pose(id, &mut self.nodes);
    }

    /// Hands a node over to physics where it stands. It stays there until its pose is set.
    pub fn start_simulating(&mut self, id: NodeId) {
        let row = self.transforms.row(id);
        if !std::mem::replace(&mut self.transforms.rows[row].is_simulated, true) {
            self.transforms.given_rotations.insert(id, self.nodes[id].attributes.rotation);
        }
        self.transforms.locals[row] = self.transforms.worlds[row].into();
    }

    /// Takes a node back from physics, so that its attributes say where it is.
    #[inline]
    pub fn stop_simulating(&mut self, id: NodeId) {
        let row = self.transforms.row(id);
        if std::mem::take(&mut self.transforms.rows[row].is_simulated) {
            self.store_pose(id);
            self.transforms.mark_stale(id);
        }
    }

    /// Moves a simulated node to its body. A transform that is not finite leaves it where it is.
    pub fn move_simulated(&mut self, id: NodeId, world: Affine3A) {
        let row = self.transforms.row(id);
        if self.transforms.rows[row].is_simulated && world.is_finite() {
            self.transforms.locals[row] = world.into();
        }
        self.transforms.dirty.insert(row);
    }
}
