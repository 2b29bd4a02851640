//! Rapier's world, made to survive being cloned or passed through bytes at any frame.

use std::ops::{Deref, DerefMut};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::mesh::restore_hulls;

#[derive(Default, Serialize, Deserialize)]
#[serde(from = "(PhysicsWorld, bool)")]
pub struct Rapier {
    world: PhysicsWorld,
    has_stepped: bool,
}

impl Rapier {
    pub fn step(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.has_stepped = true;
        self.world.step_with_events(hooks, events);
    }
}

/// Colliders and joints are only changed just before a step, except in frame 0, which takes none.
impl From<(PhysicsWorld, bool)> for Rapier {
    fn from((mut world, has_stepped): (PhysicsWorld, bool)) -> Self {
        let restored = |(handle, collider): (_, &Collider)| Some((handle, restore_hulls(collider.shared_shape())?));
        for (handle, shape) in world.colliders.iter().filter_map(restored).collect::<Vec<_>>() {
            world.colliders[handle].set_shape(shape);
        }
        if has_stepped {
            forget_changes(&mut world.colliders, world.bodies.clone());
        } else {
            // The bytes leave out which joints are new. Making them again in the same order gives the same handles.
            for (_, joint) in std::mem::take(&mut world.impulse_joints).iter() {
                world.insert_impulse_joint(joint.body1(), joint.body2(), joint.data);
            }
        }
        Self { world, has_stepped }
    }
}

/// A collider that is marked as changed wakes its body and loses its contacts. Only a step clears that mark, so this
/// takes one in which all but the colliders is thrown away.
fn forget_changes(colliders: &mut ColliderSet, mut bodies: RigidBodySet) {
    let (mut islands, mut broad_phase, mut narrow_phase) = Default::default();
    CollisionPipeline::new().step(
        0.0,
        &mut islands,
        &mut broad_phase,
        &mut narrow_phase,
        &mut bodies,
        colliders,
        &(),
        &(),
    );
}

/// The pipelines hold only scratch space and caches, so a clone starts with new ones.
impl Clone for Rapier {
    fn clone(&self) -> Self {
        let world = PhysicsWorld {
            gravity: self.gravity,
            integration_parameters: self.integration_parameters,
            islands: self.islands.clone(),
            broad_phase: self.broad_phase.clone(),
            narrow_phase: self.narrow_phase.clone(),
            bodies: self.bodies.clone(),
            colliders: self.colliders.clone(),
            impulse_joints: self.impulse_joints.clone(),
            multibody_joints: self.multibody_joints.clone(),
            soft_bodies: self.soft_bodies.clone(),
            physics_pipeline: PhysicsPipeline::new(),
            collision_pipeline: CollisionPipeline::new(),
            ccd_solver: CCDSolver::new(),
        };
        Self { world, has_stepped: self.has_stepped }
    }
}

impl Deref for Rapier {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.world
    }
}

impl DerefMut for Rapier {
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.world
    }
}
