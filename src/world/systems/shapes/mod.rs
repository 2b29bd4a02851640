//! Every live shape with its bounding box in the world. It follows the nodes that the core places.

mod bvh;
mod cuts;
mod queries;
mod revision;

use std::sync::Arc;

use glam::Affine3A;
use serde::{Deserialize, Serialize};

use crate::mesh::{Aabb, Mesh};
use crate::scene::{Pick, Shape};
use crate::value::Color;
use crate::world::core::{AvatarRole, Change, Core, Cursor, NodeId, PartId};

#[cfg(test)]
pub use bvh::tie_margin;
pub use bvh::{INTERACTABLE, SensorMask, TESTABLE};
pub use queries::{Hit, fluid_bounds};
pub use revision::Revision;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Shapes {
    changes: Cursor,
    placed: Cursor,
    /// Indexed by [`PartId`]. The slot of a part that is no shape stays empty.
    slots: Vec<Slot>,
    bvh: bvh::Bvh,
    /// The shapes whose boxes the BVH has not taken up yet.
    moved: Vec<u32>,
    revisions: revision::Revisions,
    cuts: cuts::Cuts,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Slot {
    pub node: NodeId,
    /// The node that sensors select for this shape: its own, or the compound that it is part of.
    pub owner: NodeId,
    pub bounds: Aabb,
    pub order: u64,
    pub sensors: SensorMask,
    /// The shape's index among its node's parts.
    index: u32,
    is_shown: bool,
    /// Sensors meet the shape at its surface, and not at its box.
    is_exact: bool,
    /// The shape is listed in [`Shapes::moved`].
    has_moved: bool,
}

impl Slot {
    fn empty() -> Self {
        Self {
            node: NodeId::ROOT,
            owner: NodeId::ROOT,
            bounds: Aabb::new_invalid(),
            order: 0,
            sensors: 0,
            index: 0,
            is_shown: false,
            is_exact: false,
            has_moved: false,
        }
    }
}

/// A shape as it is to be drawn.
pub struct Drawn<'a> {
    pub node: NodeId,
    pub shape: &'a Shape,
    /// The shape's own mesh, or what cutting has left of it.
    pub mesh: &'a Arc<Mesh>,
    pub pose: Affine3A,
    /// `None` if neither the shape nor any node above it has a colour.
    pub color: Option<Color>,
    pub bounds: Aabb,
}

impl Shapes {
    pub fn read_log(&mut self, core: &mut Core) {
        self.slots.resize_with(core.nodes().part_slots(), Slot::empty);
        self.revisions.grow(self.slots.len());
        for change in core.log.changes.read(&mut self.changes) {
            if let Change::PartRemoved(_, id) = *change {
                self.store(id, Slot::empty());
                self.cuts.forget(id);
            }
        }
        for &node in core.log.placed.read(&mut self.placed) {
            if self.follow(core, node) {
                self.cuts.wait_for(core, node);
            }
        }
        while let Some(node) = self.cuts.cut_next(core) {
            self.follow(core, node);
            core.log.changes.push(Change::Reshaped(node));
        }
        // The entries that cutting has added are no news here.
        core.log.changes.read(&mut self.changes);
    }

    /// Brings transforms, bounding boxes and cut shapes up to date, in the middle of another system's step.
    pub fn refresh(&mut self, core: &mut Core) {
        core.refresh();
        self.read_log(core);
    }

    /// Moves a node's shapes to where it has been placed. Returns whether they may need cutting.
    #[inline]
    fn follow(&mut self, core: &Core, node: NodeId) -> bool {
        let (world, inherited) = (core.world(node), core.inherited(node));
        let mut needs_cutting = inherited.is_clipped || inherited.operand_of.is_some();
        let sensors = u8::from(inherited.testable) * TESTABLE + u8::from(inherited.interactable) * INTERACTABLE;
        for (index, live, shape) in core[node].shapes() {
            let cut = self.cuts.mesh(live.id);
            needs_cutting |= cut.is_some() || shape.operation.is_some();
            let mesh = cut.unwrap_or(&shape.mesh);
            let bounds = mesh.bounds_at(&(*world * shape.fit));
            let is_shown = inherited.is_shown
                && inherited.operand_of.is_none()
                && !mesh.triangles.is_empty()
                && bounds.extents().is_finite();
            let slot = Slot {
                node,
                owner: inherited.compound.unwrap_or(node),
                bounds,
                order: live.order,
                sensors: if is_shown && inherited.avatar_role != AvatarRole::Drone { sensors } else { 0 },
                index: index as u32,
                is_shown,
                is_exact: inherited.pick == Pick::Shape,
                has_moved: false,
            };
            self.store(live.id, slot);
        }
        needs_cutting
    }

    #[inline]
    fn store(&mut self, id: PartId, slot: Slot) {
        let old = &mut self.slots[id.0 as usize];
        let has_moved = old.has_moved || (slot.bounds, slot.sensors) != (old.bounds, old.sensors);
        if has_moved && !old.has_moved {
            self.moved.push(id.0);
        }
        *old = Slot { has_moved, ..slot };
        self.revisions.touch(id);
    }

    pub fn update_bvh(&mut self) {
        self.bvh
            .update(&self.moved, &|leaf: u32| (self.slots[leaf as usize].sensors, self.slots[leaf as usize].bounds));
        self.moved.drain(..).for_each(|id| self.slots[id as usize].has_moved = false);
    }

    pub fn mesh<'a>(&'a self, id: PartId, shape: &'a Shape) -> &'a Arc<Mesh> {
        self.cuts.mesh(id).unwrap_or(&shape.mesh)
    }

    pub fn slot(&self, id: PartId) -> &Slot {
        &self.slots[id.0 as usize]
    }

    pub fn shown(&self) -> impl Iterator<Item = (PartId, &Slot)> {
        (0..).map(PartId).zip(&self.slots).filter(|(_, slot)| slot.is_shown)
    }

    pub fn revision(&self) -> Revision {
        self.revisions.latest()
    }

    /// The shapes that came, went or may look different since `seen`. `None` if `seen` is of another world.
    pub fn changed_since(&self, seen: Revision) -> Option<Vec<PartId>> {
        self.revisions.since(seen)
    }

    /// Returns `None` if the shape is hidden or gone.
    pub fn drawn<'a>(&'a self, core: &'a Core, id: PartId) -> Option<Drawn<'a>> {
        let slot = self.slots.get(id.0 as usize).filter(|slot| slot.is_shown)?;
        let shape = core[slot.node].parts[slot.index as usize].part.data.shape()?;
        Some(Drawn {
            node: slot.node,
            shape,
            mesh: self.mesh(id, shape),
            pose: *core.world(slot.node) * shape.fit,
            color: shape.look.color.or(core.inherited(slot.node).color),
            bounds: slot.bounds,
        })
    }

    /// As [`drawn`](Self::drawn), but without the avatar that the camera is inside.
    pub fn seen<'a>(&'a self, core: &'a Core, id: PartId) -> Option<Drawn<'a>> {
        self.drawn(core, id).filter(|drawn| core.inherited(drawn.node).avatar_role != AvatarRole::FirstPerson)
    }
}
