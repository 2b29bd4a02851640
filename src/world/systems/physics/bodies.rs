//! Keeps a body for each node that has shapes, and moves physical nodes to their bodies.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Simulation;
use super::colliders::{Piece, add_colliders, pieces};
use super::obstacles::WholeBody;
use super::pushers::Pusher;
use crate::mesh::rigid_part;
use crate::scene::BodyRule;
use crate::world::core::{Core, NodeId};
use crate::world::systems::shapes::Shapes;

/// Every body is swept against what stands still. Above this speed, it is also swept against what moves.
const SWEPT_SPEED: f32 = 3.0;
/// Past this distance, single precision is too coarse to collide anything.
pub const FURTHEST: f32 = 1e6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Body {
    pub handle: RigidBodyHandle,
    /// The node's attributes when the two last agreed. What differs from this has been set by a script.
    pub rule: BodyRule,
    pub pieces: Vec<Piece>,
    /// It is worked out when a fluid first needs it.
    pub whole: Option<WholeBody>,
    /// The nearest physical node at or above this one. What rides on a body does not collide with it.
    pub carrier: Option<NodeId>,
    /// Where the node stood when it was last put somewhere by other means than physics.
    pub placed_at: Vec3,
    pub pusher: Pusher,
    /// It has been turned or hinged, so that things may ride round on it.
    pub is_turntable: bool,
    /// The scale, shear and mirror of the node's world transform, which a body cannot have.
    stretch: Affine3A,
}

fn affine(pose: &Pose) -> Affine3A {
    Affine3A::from_rotation_translation(pose.rotation, pose.translation)
}

impl Simulation {
    /// Brings the bodies of the `outdated` nodes up to date, and empties that list.
    pub(super) fn follow_nodes(&mut self, core: &mut Core, shapes: &Shapes, outdated: &mut Vec<NodeId>) {
        outdated.sort_by_key(|node| (core.nodes().get(*node).map(|node| node.order), *node));
        outdated.dedup();
        let newcomers: Vec<_> = outdated.iter().copied().filter(|node| !self.bodies.contains_key(node)).collect();
        for node in outdated.drain(..) {
            self.follow_node(core, shapes, node, false);
        }
        self.remove_discarded();
        self.park_excess(core, &newcomers);
    }

    /// Makes, updates or removes a node's body. A node with nothing to collide has one only if it is
    /// physical or `is_jointed`.
    pub(super) fn follow_node(
        &mut self,
        core: &mut Core,
        shapes: &Shapes,
        id: NodeId,
        is_jointed: bool,
    ) -> Option<RigidBodyHandle> {
        let world = core.nodes().is_on(id).then(|| *core.world(id));
        let Some(world) = world.filter(|world| world.to_cols_array().iter().all(|number| number.abs() < FURTHEST))
        else {
            self.remove_body(id);
            if !core.nodes().exists(id) {
                self.homes.remove(&id);
            }
            return None;
        };
        let (mut rule, pose, is_remote) = (core[id].attributes.body(), rigid_part(&world), core[id].is_remote);
        rule.physical &= !is_remote;
        let to_body = affine(&pose.inverse());
        let pieces = pieces(core, shapes, id, &to_body);
        let is_new = !self.bodies.contains_key(&id);
        if is_new && pieces.is_empty() && !rule.physical && !is_jointed {
            return None;
        }
        self.joints_are_stale |= is_new || !self.homes.contains_key(&id);
        self.homes.entry(id).or_insert(world);
        let body = self.bodies.entry(id).or_insert_with(|| {
            let handle = self.rapier.insert_body(RigidBodyBuilder::fixed().pose(pose).can_sleep(!self.keeps_awake));
            self.owners.insert(handle, id);
            let (rule, pieces, whole, carrier) = Default::default();
            let (placed_at, pusher) = (pose.translation, Pusher::at(pose));
            Body {
                handle,
                rule,
                pieces,
                whole,
                carrier,
                placed_at,
                pusher,
                is_turntable: false,
                stretch: Affine3A::IDENTITY,
            }
        });
        let rigid = &mut self.rapier.bodies[body.handle];
        let (type_before, was_parked, is_placed) = (rigid.body_type(), !rigid.is_enabled(), !core.is_simulated(id));
        if is_placed {
            body.placed_at = pose.translation;
        }
        if rule.physical {
            drive(rigid, &rule, &body.rule, is_placed.then_some(pose));
            core.start_simulating(id);
        } else {
            if body.pusher.aim(rigid, pose, core.clock.frame) {
                self.pushing.push(id);
            }
            if body.rule.physical && !is_remote {
                (rule.velocity, rule.spin) = (DVec3::ZERO, DVec3::ZERO);
                core.store_body(id, rule);
            }
        }
        self.joints_are_stale |= was_parked && rigid.is_enabled();
        let carrier = core.nodes().ancestors(id).find(|above| core[*above].attributes.body().physical);
        // The parts of one model overlap at every joint.
        let shows_model =
            |node: &NodeId| core[*node].part_data().any(|it| it.shape().is_some_and(|it| it.is_shown_by_children));
        let carrier = carrier.or_else(|| core.nodes().ancestors(id).find(shows_model));
        let at_rest = |rule: BodyRule| BodyRule { velocity: DVec3::ZERO, spin: DVec3::ZERO, damping: 0.0, ..rule };
        let tolerance = 1e-4 + 1e-6 * pose.translation.length();
        // A reload makes new meshes, which mostly equal the old.
        let is_same = |(a, b): (&Piece, &Piece)| {
            a.pose.abs_diff_eq(b.pose, tolerance) && (Arc::ptr_eq(&a.mesh, &b.mesh) || a.mesh == b.mesh)
        };
        let keeps_colliders = !is_new
            && (type_before, carrier, at_rest(rule), pieces.len())
                == (rigid.body_type(), body.carrier, at_rest(body.rule), body.pieces.len())
            && pieces.iter().zip(&body.pieces).all(is_same);
        (body.rule, body.carrier) = (rule, carrier);
        // Working this out again from a simulated pose would add rounding error.
        if is_placed {
            body.stretch = to_body * world;
        }
        if keeps_colliders {
            body.pieces.iter_mut().zip(pieces).for_each(|(kept, new)| kept.mesh = new.mesh);
        } else {
            self.has_detectors |= rule.detects;
            if !rule.physical {
                self.seams.look_again();
            }
            (body.pieces, body.whole) = (pieces, None);
            self.discarded_colliders.extend(rigid.colliders());
            add_colliders(&mut self.rapier, id, body);
        }
        if !self.rapier.bodies[body.handle].is_fixed() {
            self.followed.push(body.handle);
        }
        Some(body.handle)
    }

    fn remove_body(&mut self, node: NodeId) {
        if let Some(body) = self.bodies.remove(&node) {
            self.owners.remove(&body.handle);
            self.discarded_bodies.push(body.handle);
            self.joints_are_stale = true;
        }
    }

    /// Gives each node whose body is awake that body's pose and speeds.
    pub(super) fn move_nodes(&mut self, core: &mut Core) {
        let active = self.rapier.active_bodies().filter(|(_, body)| body.is_dynamic());
        let awake = active.map(|(handle, _)| self.owners[&handle]).collect();
        // A body that has just fallen asleep is visited once more, so that its node learns that it is still.
        let mut moved = std::mem::replace(&mut self.awake, awake);
        if moved != self.awake {
            let is_asleep = |body: &Body| body.rule.physical && self.rapier.bodies[body.handle].is_sleeping();
            moved.retain(|node| self.bodies.get(node).is_some_and(is_asleep));
            moved.extend(&self.awake);
        }
        self.park_lost(core);
        for id in moved {
            let Some(body) = self.bodies.get_mut(&id) else { continue };
            // Rapier looks over every body that was borrowed mutably, so that is done only to change one.
            let (bodies, handle) = (&mut self.rapier.bodies, body.handle);
            core.move_simulated(id, affine(bodies[handle].position()) * body.stretch);
            let rigid = &bodies[handle];
            (body.rule.velocity, body.rule.spin) =
                (rigid.linvel().as_dvec3(), rigid.angvel().as_dvec3().map(f64::to_degrees));
            core.store_body(id, body.rule);
            let is_fast = rigid.linvel().length() > SWEPT_SPEED;
            if is_fast != rigid.is_ccd_enabled() {
                bodies[handle].enable_ccd(is_fast);
            }
        }
    }
}

/// Gives a physical body whatever scripts have set since `before`, and any pose that they have `placed` it at.
fn drive(rigid: &mut RigidBody, rule: &BodyRule, before: &BodyRule, placed: Option<Pose>) {
    let is_kicked = !rigid.is_dynamic() || (rule.velocity, rule.spin) != (before.velocity, before.spin);
    if !rigid.is_dynamic() {
        rigid.set_body_type(RigidBodyType::Dynamic, true);
    }
    if let Some(pose) = placed {
        rigid.set_enabled(true);
        rigid.set_position(pose, true);
    }
    if is_kicked {
        rigid.set_linvel(rule.velocity.as_vec3(), true);
        rigid.set_angvel(rule.spin.map(f64::to_radians).as_vec3(), true);
        rigid.enable_ccd(rigid.linvel().length() > SWEPT_SPEED);
    }
    rigid.set_linear_damping(rule.damping as f32);
    rigid.set_angular_damping(rule.damping as f32);
}
