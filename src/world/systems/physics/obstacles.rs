//! Solids as a fluid meets them, and what water does to the physical ones.

use glam::{Mat3, Quat, Vec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Simulation;
use super::colliders::{GROUND, SOLID, groups};
use crate::fluid::{Mass, Obstacle, Push};
use crate::world::core::NodeId;

/// An obstacle's id has this bit set if it stands for a whole body, and not for one collider.
const OF_A_BODY: u64 = 1 << 63;

fn number((index, generation): (u32, u32)) -> u64 {
    u64::from(generation) << 32 | u64::from(index)
}

impl Simulation {
    /// The solids within `bounds`, as seen from a box at `pose` that moves at `drift`. Each comes with its
    /// node, unless it is the ground.
    pub fn solids_within(&mut self, bounds: &Aabb, pose: &Pose, drift: Vec3) -> Vec<(Option<NodeId>, Obstacle)> {
        let filter = QueryFilter::default().exclude_sensors().groups(groups(Group::ALL, SOLID | GROUND));
        let (to_box, mut found) = (pose.inverse(), Vec::new());
        for (handle, collider) in self.rapier.intersect_aabb_conservative(*bounds, filter) {
            let owner = collider.parent().and_then(|body| self.owners.get(&body).copied());
            let rigid = collider.parent().map(|body| &self.rapier.bodies[body]);
            // A collider's shape never changes, and a body's colliders are only ever replaced together.
            let first = rigid.filter(|rigid| rigid.is_dynamic()).map_or(handle, |rigid| rigid.colliders()[0]);
            let mut solid = Obstacle {
                id: number(handle.into_raw_parts()),
                shape_id: number(first.into_raw_parts()),
                shape: collider.shared_shape().clone(),
                pose: to_box * *collider.position(),
                centre: to_box * rigid.map_or(collider.translation(), RigidBody::center_of_mass),
                velocity: to_box.rotation * (rigid.map_or(Vec3::ZERO, RigidBody::linvel) - drift),
                spin: to_box.rotation * rigid.map_or(Vec3::ZERO, RigidBody::angvel),
                mass: None,
            };
            let body = owner.and_then(|owner| self.bodies.get_mut(&owner));
            if let Some((rigid, body)) = rigid.filter(|rigid| rigid.is_dynamic()).zip(body) {
                let WholeBody { shape, place, mass: own } =
                    body.whole.get_or_insert_with(|| whole(rigid, &self.rapier.colliders));
                let pose = to_box * *rigid.position();
                let turn = Mat3::from_quat(pose.rotation);
                let mass =
                    Mass { kilograms: own.mass(), inertia: turn * own.reconstruct_inertia_matrix() * turn.transpose() };
                let id = number(body.handle.into_raw_parts()) | OF_A_BODY;
                solid = Obstacle { id, shape: shape.clone(), pose: pose * *place, mass: Some(mass), ..solid };
            }
            found.push((owner, solid));
        }
        found.sort_by_key(|(_, solid)| solid.id);
        found.dedup_by_key(|(_, solid)| solid.id);
        found
    }

    /// The pushes act throughout the next step. `turn` is the rotation from the box's frame to the world.
    pub fn take_pushes(&mut self, pushes: &[Push], turn: Quat) {
        for push in pushes.iter().filter(|push| push.force != Vec3::ZERO) {
            let handle = RigidBodyHandle::from_raw_parts(push.id as u32, ((push.id & !OF_A_BODY) >> 32) as u32);
            let rigid = &mut self.rapier.bodies[handle];
            rigid.set_additional_mass(push.carried, false);
            rigid.add_force(turn * push.force, true);
            rigid.add_torque(turn * push.torque, true);
            self.pushed.push(handle);
        }
    }

    pub fn forget_pushes(&mut self) {
        for handle in self.pushed.drain(..) {
            let Some(rigid) = self.rapier.bodies.get_mut(handle) else { continue };
            rigid.set_additional_mass(0.0, false);
            rigid.reset_forces(false);
            rigid.reset_torques(false);
        }
    }
}

/// All of a body as one shape, with its place on the body and its own mass.
#[derive(Clone, Serialize, Deserialize)]
pub struct WholeBody {
    #[serde(deserialize_with = "crate::mesh::deserialize_shape")]
    shape: SharedShape,
    place: Pose,
    mass: MassProperties,
}

fn whole(rigid: &RigidBody, colliders: &ColliderSet) -> WholeBody {
    let solid = rigid.colliders().iter().map(|handle| &colliders[*handle]).filter(|collider| !collider.is_sensor());
    let place = |collider: &Collider| collider.position_wrt_parent().copied().unwrap_or(Pose::IDENTITY);
    let mass = solid.clone().map(|collider| collider.mass_properties().transform_by(&place(collider))).sum();
    // A compound cannot hold another.
    let parts = |collider: &Collider| match collider.shape().as_compound() {
        Some(inner) => inner.shapes().iter().map(|(pose, shape)| (place(collider) * *pose, shape.clone())).collect(),
        None => vec![(place(collider), collider.shared_shape().clone())],
    };
    match <[_; 1]>::try_from(solid.flat_map(parts).collect::<Vec<_>>()) {
        Ok([(place, shape)]) => WholeBody { shape, place, mass },
        Err(parts) => WholeBody { shape: SharedShape::compound(parts), place: Pose::IDENTITY, mass },
    }
}
