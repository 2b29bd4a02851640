//! Works out where a dragged node goes, so that the grabbed point stays under the pointer as far as
//! the node's rules allow.

use glam::{DVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::mesh::inverse;
use crate::world::core::{Core, NodeId};
use crate::world::systems::camera::View;
use crate::world::systems::shapes::Hit;

/// A move shorter than this share of the distance from the eye is only rounding.
const STILL: f32 = 2e-6;
/// A node goes at most this many times as far as the pointer seems to. Without that, a few pixels would fling it along
/// an axis or a plane that is seen nearly edge-on.
const MOST_GAIN: f32 = 20.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Grab {
    /// The grabbed point in the world. Free dragging keeps to the plane through it.
    start: Vec3,
    /// The same point in the node's inner space. A scale of 0 leaves it none.
    local: Option<Vec3>,
    /// The same point as an offset from the node's position, in its parent's space.
    offset: Vec3,
    /// The node's position when it was grabbed.
    position: DVec3,
}

/// Asks physics to pull a point of a body towards a target. Both are in the world.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pull {
    pub node: NodeId,
    pub point: Vec3,
    pub target: Vec3,
}

pub enum Drag {
    Pull(Pull),
    /// The node takes this position, which puts the grabbed point at `point` in the world.
    Move {
        position: DVec3,
        point: Vec3,
    },
}

impl Grab {
    pub fn new(core: &Core, hit: &Hit) -> Self {
        let to_local = |space| inverse(space).map(|inverse| inverse.transform_point3(hit.point));
        let in_parent = to_local(core.parent_world(hit.node)).unwrap_or_default();
        let position = core.attributes(hit.node).position;
        Self {
            start: hit.point,
            local: to_local(core.world(hit.node)),
            offset: in_parent - position.as_vec3(),
            position,
        }
    }

    /// Returns `None` if the node stays where it is.
    pub fn drag_to(&self, core: &Core, id: NodeId, view: &View, pixel: Vec2) -> Option<Drag> {
        let (node, parent) = (&core[id], core.parent_world(id));
        let (ray, to_parent) = (view.ray(pixel), inverse(parent)?);
        // A body lags and swings, so its target is worked out from where the drag began.
        let is_pulled = node.attributes.body().physical;
        let position = if is_pulled { self.position } else { core.attributes(id).position };
        let inside = self.local.filter(|_| !is_pulled).map(|local| core.inner_pose(id).transform_point3(local));
        let held = inside.unwrap_or(position.as_vec3() + self.offset);
        let held_in_world = parent.transform_point3(held);
        let rule = node.attributes.drag.as_deref().cloned().unwrap_or_default();
        let along = |axis: usize| parent.transform_vector3(Vec3::AXES[axis % 3]);
        let (axis, across) = (rule.axis.map(|axis| axis as usize), rule.across.map(|plane| plane as usize));
        let (through, normal, freedom) = match (axis, across) {
            (Some(axis), _) => {
                // Of the planes that hold the axis, take the one that faces the camera best.
                let facing = view.forward().reject_from(along(axis));
                let normal = if facing.length_squared() > 1e-3 {
                    facing
                } else {
                    (held_in_world - ray.origin).reject_from(along(axis))
                };
                (held_in_world, normal, DVec3::AXES[axis])
            }
            (None, Some(across)) => {
                (held_in_world, along(across + 1).cross(along(across + 2)), DVec3::ONE - DVec3::AXES[across])
            }
            (None, None) => (self.start, view.forward(), DVec3::ONE),
        };
        let target = ray.at(ray.meets_plane(through, normal).filter(|depth| *depth <= view.lens.far)?);
        let shift = (to_parent.transform_point3(target) - held).as_dvec3() * freedom;
        let is_still =
            parent.transform_vector3(shift.as_vec3()).length() <= STILL * (target.length() + ray.origin.length());
        let moved = if is_still { position } else { position + shift };
        let start = parent.transform_point3(held - ((position - self.position) * freedom).as_vec3());
        let allowed = MOST_GAIN * (start - ray.origin).reject_from(ray.direction).length();
        let travel = (moved - self.position) * freedom;
        let distance = parent.transform_vector3(travel.as_vec3()).length();
        let moved =
            if !is_still && distance > allowed { moved - travel * f64::from(1.0 - allowed / distance) } else { moved };
        let clamped = moved.max(rule.min.unwrap_or(DVec3::MIN)).min(rule.max.unwrap_or(DVec3::MAX));
        let moved = DVec3::select(freedom.cmpgt(DVec3::ZERO), clamped, position);
        let target = parent.transform_point3(held + (moved - position).as_vec3());
        if is_pulled {
            let point = core.world(id).transform_point3(self.local.unwrap_or_default());
            return Some(Drag::Pull(Pull { node: id, point, target }));
        }
        (moved != position).then_some(Drag::Move { position: moved, point: target })
    }
}
