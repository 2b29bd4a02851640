//! Bodies that start on one spot all touch each other, so their contacts grow with the square of
//! their number. Past a limit the rest are parked, before rapier runs out of memory.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::Simulation;
use crate::diagnostic::Limit;
use crate::world::core::{Core, NodeId};

/// The memory of one contact, with its two messages.
const BYTES_PER_CONTACT: u64 = 6000;

impl Simulation {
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
                    super::bodies::park(&mut self.rapier.bodies[handle]);
                    let problem = problem.about("so many bodies start on one spot that the rest are parked");
                    core.fault_at_node(problem.hint("give each its own `position`"), *id);
                }
            }
        }
    }
}
