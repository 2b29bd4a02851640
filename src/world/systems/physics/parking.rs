//! Takes bodies out of the simulation until their position is set: those that have left the scene for good, and those
//! of a crowd on one spot.

use std::cell::LazyCell;

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::Simulation;
use super::bodies::FURTHEST;
use crate::diagnostic::{Limit, Problem, quoted};
use crate::world::core::{Core, NodeId};

/// A body is lost once it has fallen this far, and is this far below all that could catch it.
const DEEPEST_FALL: f32 = 1000.0;
/// The memory of one contact, with its two messages.
const BYTES_PER_CONTACT: u64 = 6000;

impl Simulation {
    fn park(&mut self, node: NodeId) {
        let rigid = &mut self.rapier.bodies[self.bodies[&node].handle];
        rigid.set_linvel(Vec3::ZERO, false);
        rigid.set_angvel(Vec3::ZERO, false);
        rigid.set_enabled(false);
        // Rapier panics on a joint to a disabled body, so those are taken off.
        self.joints_are_stale = true;
    }

    pub(super) fn park_lost(&mut self, core: &mut Core) {
        let down = self.rapier.gravity.normalize_or_zero();
        let floor = LazyCell::new(|| self.depth_of_floor(down));
        let is_lost = |node: &NodeId| {
            let body = &self.bodies[node];
            let place = self.rapier.bodies[body.handle].translation();
            let has_fallen =
                (place - body.placed_at).dot(down) > DEEPEST_FALL && place.dot(down) > *floor + DEEPEST_FALL;
            has_fallen || !place.is_finite() || place.length() >= FURTHEST / 2.0
        };
        for node in self.awake.iter().copied().filter(is_lost).collect::<Vec<_>>() {
            self.park(node);
            let problem =
                Problem::new(format!("{} has left the scene for good, and is parked", quoted(core.label(node))));
            core.fault_at_node(
                problem.hint("add a `<ground/>`, or remove the node; setting its `position` brings it back"),
                node,
            );
        }
    }

    /// How far the ground and the solids that are not physical reach in the direction `down`.
    fn depth_of_floor(&self, down: Vec3) -> f32 {
        let depth = |(_, collider): (_, &rapier3d::prelude::Collider)| match collider.parent() {
            None => collider.translation().dot(down),
            Some(body) if self.rapier.bodies[body].is_dynamic() => f32::MIN,
            Some(_) => {
                let bounds = collider.compute_aabb();
                bounds.center().dot(down) + bounds.half_extents().dot(down.abs())
            }
        };
        self.rapier.colliders.iter().map(depth).fold(f32::MIN, f32::max)
    }

    /// Bodies that start on one spot all touch each other, so their contacts grow with the square of their number.
    /// Past a limit the rest are parked, before rapier runs out of memory.
    pub(super) fn park_excess(&mut self, core: &mut Core, newcomers: &[NodeId]) {
        let (mut crowds, mut contacts) = (FxHashMap::<(i32, IVec3), u64>::default(), 0);
        for id in newcomers {
            let Some(handle) =
                self.bodies.get(id).filter(|body| body.rule.physical && !body.rule.phantom).map(|body| body.handle)
            else {
                continue;
            };
            let Some(collider) = self.rapier.bodies[handle].colliders().first() else { continue };
            let bounds = self.rapier.colliders[*collider].compute_aabb();
            // Cells are no wider than the body, so bodies of one size that share a cell do overlap.
            let scale = libm::ilogbf(bounds.extents().min_element().max(f32::MIN_POSITIVE));
            let crowd =
                crowds.entry((scale, (bounds.center() / libm::ldexpf(1.0, scale)).floor().as_ivec3())).or_default();
            let (wanted, limits) = (contacts + *crowd, &core.scene.limits);
            // Each contact makes two messages.
            match limits.check(Limit::Pending, 2 * wanted).and(limits.check(Limit::Memory, wanted * BYTES_PER_CONTACT))
            {
                Ok(()) => (contacts, *crowd) = (wanted, *crowd + 1),
                Err(problem) => {
                    self.park(*id);
                    let problem = problem.about("so many bodies start on one spot that the rest are parked");
                    core.fault_at_node(problem.hint("give each its own `position`"), *id);
                }
            }
        }
    }
}
