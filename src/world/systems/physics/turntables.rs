//! Keeps what rides on a turning body in its place. Left to itself, rapier drives it outward in two ways.

use glam::Vec3;
use rapier3d::prelude::*;

use super::Simulation;
use super::colliders::add_hooks;
use super::simulation::STEP;

impl Simulation {
    /// Rapier reuses the contacts of two bodies that move as one, with lever arms that do not turn with them. It never
    /// reuses those of a collider that has a hook.
    pub(super) fn make_turntable(&mut self, body: RigidBodyHandle) {
        if let Some(body) = self.owners.get(&body).and_then(|node| self.bodies.get_mut(node)) {
            body.is_turntable = true;
        }
        let PhysicsWorld { bodies, colliders, .. } = &mut *self.rapier;
        bodies[body]
            .colliders()
            .iter()
            .for_each(|collider| add_hooks(colliders, *collider, ActiveHooks::MODIFY_SOLVER_CONTACTS));
    }
}

/// Friction carries a rider along the tangent for a whole step, which ends outside its circle. This aims it along the chord.
pub fn bend_friction(context: &mut ContactModificationContext) {
    let bodies = [context.rigid_body1, context.rigid_body2].map(|body| body.map(|body| &context.bodies[body]));
    let Some(manifold) = context.rigid_mut() else { return };
    for contact in manifold.solver_contacts.iter_mut() {
        let inward =
            |body: &RigidBody| body.angvel().cross(body.angvel().cross(contact.anchor1 - body.center_of_mass()));
        let [first, second] = bodies.map(|body| body.map_or(Vec3::ZERO, inward));
        contact.tangent_velocity = ((first - second) * STEP / 2.0).reject_from_normalized(*manifold.normal);
    }
}
