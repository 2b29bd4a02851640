//! Moves a dragged node so that the grabbed point stays under the pointer, as far as its rules let it.

use glam::{DVec3, Vec2, Vec3};

use crate::mesh::inverse;
use crate::scene::NodeAttribute;
use crate::value::Value;
use crate::world::shapes::Hit;
use crate::world::{NodeId, State};

#[derive(Clone, Copy)]
pub struct Grab {
    /// Where it was grabbed, in the world. Free dragging keeps to the plane through this.
    start: Vec3,
    /// The same point in the node's inner space, unless a scale of 0 leaves it none.
    local: Option<Vec3>,
    /// The same point from the node's position, in its parent's space.
    offset: Vec3,
    /// The node's position when it was grabbed.
    position: DVec3,
}

/// A move shorter than this share of the distance from the eye is only rounding.
const STILL: f32 = 2e-6;

impl State {
    pub(super) fn grab(&self, hit: &Hit) -> Grab {
        let to_local = |space| inverse(space).map(|inverse| inverse.transform_point3(hit.point));
        let in_parent = to_local(&self.graph.parent_placement(hit.node).world).unwrap_or_default();
        let position = self.graph.attributes_of(hit.node).position;
        let offset = in_parent - position.as_vec3();
        Grab { start: hit.point, local: to_local(&self.graph.placement(hit.node).world), offset, position }
    }

    /// Returns where the grabbed point is now, if it has moved.
    pub(super) fn drag(&mut self, id: NodeId, grab: &Grab, pixel: Vec2) -> Option<Vec3> {
        let (view, parent) = (self.view(), self.graph.parent_placement(id).world);
        let (ray, to_parent, node) = (view.ray(pixel), inverse(&parent)?, &self.graph[id]);
        // A body lags and swings, so its cursor is worked out from where the drag began.
        let is_pulled = node.attributes.body().physical;
        let position = if is_pulled { grab.position } else { node.attributes.position };
        let inside = grab.local.filter(|_| !is_pulled).map(|local| node.inner_pose().transform_point3(local));
        let held = inside.unwrap_or(position.as_vec3() + grab.offset);
        let held_in_world = parent.transform_point3(held);
        let rule = node.attributes.drag.as_deref().cloned().unwrap_or_default();
        let along = |axis: usize| parent.transform_vector3(Vec3::AXES[axis % 3]);
        let (through, normal, freedom) =
            match (rule.axis.map(|axis| axis as usize), rule.across.map(|plane| plane as usize)) {
                (Some(axis), _) => {
                    // The plane that holds the axis and faces the camera best.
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
                (None, None) => (grab.start, view.forward(), DVec3::ONE),
            };
        let target = ray.at(ray.meets_plane(through, normal).filter(|depth| *depth <= view.lens.far)?);
        let shift = (to_parent.transform_point3(target) - held).as_dvec3() * freedom;
        let is_still =
            parent.transform_vector3(shift.as_vec3()).length() <= STILL * (target.length() + ray.origin.length());
        let moved = if is_still { position } else { position + shift };
        let clamped = moved.max(rule.min.unwrap_or(DVec3::MIN)).min(rule.max.unwrap_or(DVec3::MAX));
        let moved = DVec3::select(freedom.cmpgt(DVec3::ZERO), clamped, position);
        let target = parent.transform_point3(held + (moved - position).as_vec3());
        if is_pulled {
            let point = self.graph.placement(id).world.transform_point3(grab.local.unwrap_or_default());
            self.pull(crate::world::physics::Pull { node: id, point, target });
            return Some(point);
        }
        self.set_attribute(id, NodeAttribute::Position, Some(&Value::Vector(moved))).ok()?;
        (moved != position).then_some(target)
    }
}
