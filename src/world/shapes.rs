//! Every live shape with its bounding box, and the questions that sensors ask of them.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::BoundingVolume;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bvh::{Hierarchy, INTERACTABLE, Receptivity, TESTABLE};
use super::cuts::Cut;
use super::graph::{Activity, Node, Placement};
use super::sharing::Presence;
use super::{NodeId, State};
use crate::mesh::{Aabb, Mesh, Ray, ball_touches_box};
use crate::scene::{Fog, Light, PartData, Pick, Shape};
use crate::value::Color;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeId(pub u32);

#[derive(Clone, Copy)]
pub struct Slot {
    pub node: NodeId,
    /// The node that sensors select for it: its own, or a compound above.
    pub owner: NodeId,
    pub bounds: Aabb,
    pub order: u64,
    pub receptivity: Receptivity,
    part: u32,
    is_shown: bool,
    /// Met at its surface, and not at its box.
    is_exact: bool,
    /// Of the box, as it was before rounding at its place.
    half_size: Vec3,
}

#[derive(Default)]
pub struct Shapes {
    slots: Vec<Slot>,
    vacant: Vec<ShapeId>,
    hierarchy: Hierarchy,
    /// The hierarchy has not caught up with these.
    unfiled: Marked,
    redrawn: Marked,
    cuts: FxHashMap<ShapeId, Arc<Cut>>,
}

/// Shapes in the order that they were marked, each once.
#[derive(Default)]
struct Marked {
    listed: Vec<u32>,
    is_listed: Vec<bool>,
}

impl Marked {
    #[inline]
    fn add(&mut self, ShapeId(id): ShapeId) {
        if !std::mem::replace(&mut self.is_listed[id as usize], true) {
            self.listed.push(id);
        }
    }

    fn clear(&mut self) {
        self.listed.drain(..).for_each(|id| self.is_listed[id as usize] = false);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub node: NodeId,
    pub shape: ShapeId,
    pub point: Vec3,
}

/// A shape as it is to be drawn.
pub struct Drawn<'a> {
    pub node: NodeId,
    pub shape: &'a Shape,
    /// The shape's own, or what cutting has left of it.
    pub mesh: &'a Arc<Mesh>,
    pub pose: Affine3A,
    /// `None` if neither it nor any node above has one.
    pub color: Option<Color>,
    pub bounds: Aabb,
}

impl Shapes {
    pub fn reserve(&mut self, count: usize) {
        self.slots.reserve(count);
        [&mut self.unfiled, &mut self.redrawn].into_iter().for_each(|marked| marked.listed.reserve(count));
    }

    pub fn add(&mut self, node: NodeId) -> ShapeId {
        let id = self.vacant.pop().unwrap_or(ShapeId(self.slots.len() as u32));
        match self.slots.get_mut(id.0 as usize) {
            Some(slot) => (slot.node, slot.owner) = (node, node),
            None => {
                [&mut self.unfiled, &mut self.redrawn].into_iter().for_each(|marked| marked.is_listed.push(false));
                let bounds = Aabb::new_invalid();
                self.slots.push(Slot {
                    node,
                    owner: node,
                    bounds,
                    order: 0,
                    receptivity: 0,
                    part: 0,
                    is_shown: false,
                    is_exact: false,
                    half_size: Vec3::ZERO,
                });
            }
        }
        id
    }

    pub fn remove(&mut self, id: ShapeId) {
        let slot = &mut self.slots[id.0 as usize];
        (slot.is_shown, slot.receptivity) = (false, 0);
        self.mark(id, true);
        self.vacant.push(id);
        self.set_cut(id, None);
    }

    pub fn cut(&self, id: ShapeId) -> Option<&Arc<Cut>> {
        self.cuts.get(&id)
    }

    pub fn set_cut(&mut self, id: ShapeId, cut: Option<Arc<Cut>>) {
        match cut {
            Some(cut) => self.cuts.insert(id, cut),
            None => self.cuts.remove(&id),
        };
    }

    pub fn mesh<'a>(&'a self, id: ShapeId, shape: &'a Shape) -> &'a Arc<Mesh> {
        self.cut(id).map_or(&shape.mesh, |cut| &cut.mesh)
    }

    pub fn slot(&self, id: ShapeId) -> &Slot {
        &self.slots[id.0 as usize]
    }

    pub fn shown(&self) -> impl Iterator<Item = (ShapeId, &Slot)> {
        (0..).map(ShapeId).zip(&self.slots).filter(|(_, slot)| slot.is_shown)
    }

    /// Moves a node's shapes to where it has just been placed.
    pub fn follow(&mut self, id: NodeId, node: &Node, placement: &Placement) {
        for (index, live) in node.parts.iter().enumerate() {
            let (Activity::Shape(shape_id), PartData::Shape(shape)) = (&live.activity, &live.part.data) else {
                continue;
            };
            let mesh = self.mesh(*shape_id, shape);
            let pose = placement.world * shape.fit;
            let (bounds, half_size) = (mesh.bounds_at(&pose), mesh.half_size_at(&pose));
            let is_shown = placement.is_shown
                && placement.operand_of.is_none()
                && !mesh.triangles.is_empty()
                && bounds.extents().is_finite();
            let slot = &mut self.slots[shape_id.0 as usize];
            let receptivity = u8::from(is_shown && placement.presence != Presence::Drone)
                * (u8::from(placement.testable) * TESTABLE + u8::from(placement.interactable) * INTERACTABLE);
            let has_moved = (bounds, receptivity) != (slot.bounds, slot.receptivity);
            *slot = Slot {
                owner: placement.compound.unwrap_or(id),
                bounds,
                order: live.order,
                receptivity,
                part: index as u32,
                is_shown,
                half_size,
                is_exact: placement.pick == Pick::Shape,
                ..*slot
            };
            self.mark(*shape_id, has_moved);
        }
    }

    #[inline]
    pub fn centre_at(&mut self, id: ShapeId, centre: Vec3) {
        let slot = &mut self.slots[id.0 as usize];
        slot.bounds = Aabb::from_half_extents(centre, slot.half_size);
        self.mark(id, true);
    }

    #[inline]
    fn mark(&mut self, id: ShapeId, has_moved: bool) {
        self.redrawn.add(id);
        if has_moved {
            self.unfiled.add(id);
        }
    }

    pub fn update_hierarchy(&mut self) {
        let leaves = |leaf: u32| (self.slots[leaf as usize].receptivity, self.slots[leaf as usize].bounds);
        self.hierarchy.update(&self.unfiled.listed, &leaves);
        self.unfiled.clear();
    }

    pub fn take_redrawn(&mut self) -> Vec<ShapeId> {
        let redrawn = self.redrawn.listed.iter().copied().map(ShapeId).collect();
        self.redrawn.clear();
        redrawn
    }
}

impl State {
    /// Every [`ShapeId`] is below this.
    pub fn shape_slots(&self) -> usize {
        self.shapes.slots.len()
    }

    /// As [`drawn`](Self::drawn), but `None` too if the camera is inside it.
    pub fn seen(&self, id: ShapeId) -> Option<Drawn<'_>> {
        self.drawn(id).filter(|drawn| self.graph.placement(drawn.node).presence != Presence::Eye)
    }

    /// `None` if it is hidden or gone.
    pub fn drawn(&self, id: ShapeId) -> Option<Drawn<'_>> {
        let slot = self.shapes.slots.get(id.0 as usize).filter(|slot| slot.is_shown)?;
        let PartData::Shape(shape) = &self.graph[slot.node].parts[slot.part as usize].part.data else { return None };
        let placement = self.graph.placement(slot.node);
        Some(Drawn {
            node: slot.node,
            shape,
            mesh: self.shapes.mesh(id, shape),
            pose: placement.world * shape.fit,
            color: shape.look.color.or(placement.color),
            bounds: slot.bounds,
        })
    }

    /// Each light that is on, with its node and the space that it stands in.
    pub fn lights(&self) -> impl Iterator<Item = (NodeId, Light, Affine3A)> {
        let shown =
            self.rosters.members(&super::rosters::Role::Light).filter(|node| self.graph.placement(*node).is_shown);
        shown.flat_map(move |node| {
            self.graph[node].part_data().filter_map(move |data| match *data {
                PartData::Light(light) => Some((node, light, self.graph.placement(node).world)),
                _ => None,
            })
        })
    }

    pub fn fog(&self) -> Option<Fog> {
        let shown =
            self.rosters.members(&super::rosters::Role::Fog).filter(|node| self.graph.placement(*node).is_shown);
        shown
            .flat_map(|node| self.graph[node].part_data())
            .find_map(|data| if let PartData::Fog(fog) = data { Some(*fog) } else { None })
    }

    pub fn has_lights(&self) -> bool {
        self.rosters.members(&super::rosters::Role::Light).any(|node| self.graph.is_on(node))
    }

    /// The shape, if it is to be met at its surface and not at its box.
    #[inline]
    fn exact(&self, id: ShapeId) -> Option<Drawn<'_>> {
        self.shapes.slot(id).is_exact.then(|| self.drawn(id))?
    }

    /// A sensor is blind to the node that it rides on, and to the compound or the camera's avatar that this is part of.
    #[inline]
    fn is_own(&self, slot: &Slot, rider: Option<NodeId>) -> bool {
        let is_eye = |node| self.graph.placement(node).presence == Presence::Eye;
        rider.is_some_and(|rider| {
            slot.node == rider
                || Some(slot.owner) == self.graph.placement(rider).compound
                || is_eye(rider) && is_eye(slot.node)
        })
    }

    #[inline]
    pub(super) fn distance_to(&self, id: ShapeId, ray: &Ray) -> Option<f32> {
        let to_box = ray.meets_box(&self.shapes.slot(id).bounds)?;
        self.exact(id).map_or(Some(to_box), |drawn| drawn.mesh.meets_ray(&drawn.pose, ray))
    }

    /// The closest receptive shape on a ray. On a tie, the later in the file.
    pub(super) fn pick(&self, ray: &Ray, reach: f32, needs: Receptivity, rider: Option<NodeId>) -> Option<Hit> {
        let distance_to = |leaf| {
            (!self.is_own(self.shapes.slot(ShapeId(leaf)), rider)).then(|| self.distance_to(ShapeId(leaf), ray))?
        };
        let tied = self.shapes.hierarchy.closest(ray, reach, needs, distance_to);
        let (leaf, distance) = tied.into_iter().max_by_key(|(leaf, _)| self.shapes.slot(ShapeId(*leaf)).order)?;
        Some(Hit { node: self.shapes.slot(ShapeId(leaf)).owner, shape: ShapeId(leaf), point: ray.at(distance) })
    }

    /// The testable shapes that a ball touches, in file order.
    pub(super) fn touched(&self, centre: Vec3, radius: f32, rider: Option<NodeId>) -> SmallVec<[&Slot; 4]> {
        let around = Aabb::new(centre - radius, centre + radius);
        let touches = |id: &ShapeId| {
            let slot = self.shapes.slot(*id);
            !self.is_own(slot, rider)
                && ball_touches_box(centre, radius, &slot.bounds)
                && self.exact(*id).is_none_or(|drawn| drawn.mesh.touches_ball(&drawn.pose, centre, radius))
        };
        let near = self.shapes.hierarchy.near(&around, TESTABLE).into_iter().map(ShapeId);
        let mut touched: SmallVec<[_; 4]> = near.filter(touches).map(|id| self.shapes.slot(id)).collect();
        touched.sort_unstable_by_key(|slot| slot.order);
        touched
    }

    /// A node's own shapes or, if it has none or is a compound, all below it.
    fn shapes_of(&self, top: NodeId) -> Vec<(NodeId, ShapeId, &Shape)> {
        let own = |node: NodeId| {
            self.graph[node].parts.iter().filter_map(move |live| match live.activity {
                Activity::Shape(id) if self.shapes.slot(id).bounds.extents().is_finite() => {
                    Some((node, id, live.part.data.shape()?))
                }
                _ => None,
            })
        };
        let placement = self.graph.placement(top);
        if placement.compound != Some(top) && own(top).next().is_some() {
            return own(top).collect();
        }
        let is_alike = |node: &NodeId| self.graph.placement(*node).operand_of == placement.operand_of;
        self.graph.subtree(top).into_iter().filter(is_alike).flat_map(own).collect()
    }

    pub(super) fn bounds(&self, node: NodeId) -> Option<Aabb> {
        self.shapes_of(node)
            .into_iter()
            .map(|(_, id, _)| self.shapes.slot(id).bounds)
            .chain(self.fluid_bounds(node))
            .reduce(|all, one| all.merged(&one))
    }

    /// Shapes that overlap each count in full.
    pub(super) fn volume(&self, node: NodeId) -> f64 {
        let volume = |(node, id, shape): (NodeId, ShapeId, &Shape)| {
            let stretch = (self.graph.placement(node).world * shape.fit).as_daffine3().matrix3.determinant().abs();
            self.shapes.mesh(id, shape).volume() * stretch
        };
        self.shapes_of(node).into_iter().map(volume).fold(0.0, |sum, one| sum + one)
    }
}
