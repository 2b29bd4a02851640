//! Rapier's world, with what ties its bodies to nodes.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use rapier3d::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::bodies::Body;
use super::colliders::{GROUND, Hooks, groups};
use super::collisions::{Collisions, Events};
use super::joints::{JointEnd, LiveJoint};
use super::mouse_spring::MouseSpring;
use super::rapier::Rapier;
use super::seams::Seams;
use super::sweeps::Sweeps;
use crate::value::FRAMES_PER_SECOND;
use crate::world::core::{NodeId, PartId};

/// The seconds in one step.
pub const STEP: f32 = 1.0 / FRAMES_PER_SECOND as f32;
/// Soft contacts keep piles calm, but let a shot sink through a thin wall. They harden while a body is this fast.
const SHOT_SPEED: f32 = 20.0;
const SHOT_HARDNESS: f32 = 8.0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Simulation {
    pub(super) rapier: Rapier,
    pub(super) keeps_awake: bool,
    pub(super) bodies: FxHashMap<NodeId, Body>,
    pub(super) owners: FxHashMap<RigidBodyHandle, NodeId>,
    /// These leave rapier only after all that is new has come. Its broad phase keeps a removed collider's
    /// pairs for ever if another collider takes that slot within the same step.
    pub(super) discarded_bodies: Vec<RigidBodyHandle>,
    pub(super) discarded_colliders: Vec<ColliderHandle>,
    /// Where each node stood when physics first saw it, which is what joints hold to.
    pub(super) homes: FxHashMap<NodeId, Affine3A>,
    /// The nodes whose bodies were awake after the last step.
    pub(super) awake: Vec<NodeId>,
    /// The bodies that have been made or changed since the last step.
    pub(super) followed: Vec<RigidBodyHandle>,
    /// The bodies that water acts on.
    pub(super) pushed: Vec<RigidBodyHandle>,
    /// The nodes that are not physical, and whose bodies are on their way to them.
    pub(super) pushing: Vec<NodeId>,
    pub(super) collisions: Collisions,
    pub(super) seams: Seams,
    /// Some body is or has been a detector.
    pub(super) has_detectors: bool,
    /// Each joint, under its node and its index among that node's parts.
    pub(super) joints: BTreeMap<(NodeId, usize), LiveJoint>,
    pub(super) joint_ends: FxHashMap<PartId, [Option<JointEnd>; 2]>,
    pub(super) broken_joints: FxHashSet<PartId>,
    pub(super) joints_are_stale: bool,
    /// The fixed body that a joint with one end holds to.
    pub(super) world_body: Option<RigidBodyHandle>,
    pub(super) mouse_spring: Option<MouseSpring>,
    /// The ground's height and its collider.
    ground: Option<(f32, ColliderHandle)>,
}

impl Simulation {
    #[cfg(test)]
    pub fn colliders(&self) -> &ColliderSet {
        &self.rapier.colliders
    }

    pub(super) fn set_surroundings(&mut self, gravity: Vec3, ground: Option<f32>) {
        let has_changed =
            std::mem::replace(&mut self.rapier.gravity, gravity) != gravity || self.ground.map(|it| it.0) != ground;
        if !has_changed {
            return;
        }
        self.discarded_colliders.extend(self.ground.take().map(|(_, collider)| collider));
        self.ground = ground.map(|y| {
            let floor = ColliderBuilder::new(SharedShape::halfspace(Vec3::Y))
                .translation(Vec3::Y * y)
                .collision_groups(groups(GROUND, Group::ALL));
            (y, self.rapier.insert_collider(floor, None))
        });
        self.rapier.bodies.iter_mut().filter(|(_, body)| body.is_dynamic()).for_each(|(_, body)| body.wake_up(true));
    }

    pub(super) fn allow_sleep(&mut self, is_allowed: bool) {
        if std::mem::replace(&mut self.keeps_awake, !is_allowed) == is_allowed {
            self.rapier.bodies.iter_mut().for_each(|(_, body)| {
                body.wake_up(true);
                *body.activation_mut() =
                    if is_allowed { RigidBodyActivation::active() } else { RigidBodyActivation::cannot_sleep() };
            });
        }
    }

    pub(super) fn remove_discarded(&mut self) {
        let of_bodies = self.discarded_bodies.iter().flat_map(|body| self.rapier.bodies[*body].colliders());
        of_bodies.chain(&self.discarded_colliders).for_each(|collider| self.seams.forget(*collider));
        self.discarded_colliders.drain(..).for_each(|collider| _ = self.rapier.remove_collider(collider));
        self.discarded_bodies.drain(..).for_each(|body| _ = self.rapier.remove_body(body));
    }

    pub(super) fn step(&mut self) {
        // Rapier does not count a body as active until it has taken a step with it.
        let (mut moving, mut has_shot) = (std::mem::take(&mut self.followed), false);
        for (handle, body) in self.rapier.active_bodies() {
            has_shot |= body.linvel().length() > SHOT_SPEED;
            moving.push(handle);
        }
        let hardness = if has_shot { SHOT_HARDNESS } else { 1.0 };
        let mut parameters = IntegrationParameters::default();
        for softness in [&mut parameters.contact_softness, &mut parameters.static_contact_softness] {
            softness.natural_frequency *= hardness;
            softness.damping_ratio *= hardness;
        }
        self.rapier.integration_parameters = parameters;
        let (sweeps, mut events) = (Sweeps::before_step(&mut self.rapier, moving), Events::default());
        self.rapier.step(&Hooks(&self.seams), &events);
        self.seams.take_landings(&mut self.rapier, events.take_landings().collect());
        self.collisions.take(events, &self.owners);
        for (colliders, impact) in sweeps.after_step(&mut self.rapier, self.has_detectors) {
            let owner = |collider: ColliderHandle| self.owners.get(&self.rapier.colliders[collider].parent()?).copied();
            self.collisions.take_crossing(colliders.map(owner), impact);
        }
    }
}
