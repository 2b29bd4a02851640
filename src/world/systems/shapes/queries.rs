//! What sensors and scripts ask of shapes: what a ray meets, what a ball touches, and how large a node is.

use std::ops::Range;

use glam::Vec3;
use parry3d::bounding_volume::BoundingVolume;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Drawn, SensorMask, Shapes, Slot, TESTABLE};
use crate::mesh::{Aabb, Ray, ball_touches_box, rigid_part};
use crate::scene::Shape;
use crate::world::core::{AvatarRole, Core, NodeId, PartId};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub node: NodeId,
    pub shape: PartId,
    pub point: Vec3,
}

/// A sensor does not meet the node that it rides on, nor the compound or first-person avatar around that node.
#[inline]
fn is_riders_own(core: &Core, slot: &Slot, rider: Option<NodeId>) -> bool {
    let is_first_person = |node| core.inherited(node).avatar_role == AvatarRole::FirstPerson;
    rider.is_some_and(|rider| {
        slot.node == rider
            || Some(slot.owner) == core.inherited(rider).compound
            || is_first_person(rider) && is_first_person(slot.node)
    })
}

/// The box around a node's fluid, in the world.
pub fn fluid_bounds(core: &Core, node: NodeId) -> Option<Aabb> {
    let size = core[node].fluid()?.layout.size;
    Some(Aabb::from_half_extents(Vec3::ZERO, size / 2.0).transform_by(&rigid_part(core.world(node))))
}

impl Shapes {
    /// Returns the shape if sensors meet it at its surface, and `None` if they meet its box.
    #[inline]
    fn exact<'a>(&'a self, core: &'a Core, id: PartId) -> Option<Drawn<'a>> {
        self.slot(id).is_exact.then(|| self.drawn(core, id))?
    }

    #[inline]
    pub fn distance_to(&self, core: &Core, id: PartId, ray: &Ray) -> Option<f32> {
        let to_box = ray.meets_box(&self.slot(id).bounds)?;
        self.exact(core, id).map_or(Some(to_box), |drawn| drawn.mesh.meets_ray(&drawn.pose, ray))
    }

    /// The closest shape on a ray that is open to the sensor. On a tie, the later in the file wins.
    pub fn pick(
        &self,
        core: &Core,
        ray: &Ray,
        reach: Range<f32>,
        sensor: SensorMask,
        rider: Option<NodeId>,
    ) -> Option<Hit> {
        let distance_to = |leaf| {
            let id = Some(PartId(leaf)).filter(|id| !is_riders_own(core, self.slot(*id), rider))?;
            match self.distance_to(core, id, ray)? {
                distance if distance >= reach.start => Some(distance),
                // A shape that starts too near may still go on beyond that.
                _ => Some(reach.start + self.distance_to(core, id, &Ray { origin: ray.at(reach.start), ..*ray })?),
            }
        };
        let tied = self.bvh.closest(ray, reach.end, sensor, distance_to);
        let (leaf, distance) = tied.into_iter().max_by_key(|(leaf, _)| self.slot(PartId(*leaf)).order)?;
        Some(Hit { node: self.slot(PartId(leaf)).owner, shape: PartId(leaf), point: ray.at(distance) })
    }

    /// The first testable surface on a ray, apart from the caster's own: its node, its distance and its normal.
    pub fn cast(&self, core: &Core, ray: &Ray, caster: NodeId) -> Option<(NodeId, f32, Vec3)> {
        let drawn = |leaf| {
            self.drawn(core, PartId(leaf)).filter(|_| !is_riders_own(core, self.slot(PartId(leaf)), Some(caster)))
        };
        let tied = self
            .bvh
            .closest(ray, f32::MAX, TESTABLE, |leaf| drawn(leaf).and_then(|it| it.mesh.meets_ray(&it.pose, ray)));
        let (leaf, distance) = tied.into_iter().max_by_key(|(leaf, _)| self.slot(PartId(*leaf)).order)?;
        let normal = drawn(leaf).and_then(|it| it.mesh.normal_on_ray(&it.pose, ray));
        Some((self.slot(PartId(leaf)).owner, distance, normal.unwrap_or(-ray.direction)))
    }

    /// The testable shapes that a ball touches, in file order.
    pub fn touched(&self, core: &Core, centre: Vec3, radius: f32, rider: Option<NodeId>) -> SmallVec<[&Slot; 4]> {
        let around = Aabb::new(centre - radius, centre + radius);
        let touches = |id: &PartId| {
            let slot = self.slot(*id);
            !is_riders_own(core, slot, rider)
                && ball_touches_box(centre, radius, &slot.bounds)
                && self.exact(core, *id).is_none_or(|drawn| drawn.mesh.touches_ball(&drawn.pose, centre, radius))
        };
        let near = self.bvh.near(&around, TESTABLE).into_iter().map(PartId);
        let mut touched: SmallVec<[_; 4]> = near.filter(touches).map(|id| self.slot(id)).collect();
        touched.sort_unstable_by_key(|slot| slot.order);
        touched
    }

    /// A node's own shapes. If it has none or is a compound, they are all the shapes below it.
    fn shapes_of<'a>(&self, core: &'a Core, top: NodeId) -> Vec<(NodeId, PartId, &'a Shape)> {
        let own = |node: NodeId| {
            let shapes = core[node].shapes().map(move |(_, live, shape)| (node, live.id, shape));
            shapes.filter(|(_, id, _)| self.slot(*id).bounds.extents().is_finite())
        };
        let inherited = core.inherited(top);
        if inherited.compound != Some(top) && own(top).next().is_some() {
            return own(top).collect();
        }
        let is_in_same_csg = |node: &NodeId| core.inherited(*node).operand_of == inherited.operand_of;
        core.nodes().subtree(top).into_iter().filter(is_in_same_csg).flat_map(own).collect()
    }

    pub fn bounds(&self, core: &Core, node: NodeId) -> Option<Aabb> {
        let boxes = self.shapes_of(core, node).into_iter().map(|(_, id, _)| self.slot(id).bounds);
        boxes.chain(fluid_bounds(core, node)).reduce(|all, one| all.merged(&one))
    }

    /// Shapes that overlap each count in full.
    pub fn volume(&self, core: &Core, node: NodeId) -> f64 {
        let volume = |(node, id, shape): (NodeId, PartId, &Shape)| {
            let stretch = (*core.world(node) * shape.fit).as_daffine3().matrix3.determinant().abs();
            self.mesh(id, shape).volume() * stretch
        };
        self.shapes_of(core, node).into_iter().map(volume).fold(0.0, |sum, one| sum + one)
    }
}
