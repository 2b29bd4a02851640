//! Physics, on rapier. It exists only once a scene asks for it, and then follows the nodes that
//! changed: scripts set attributes, and never meet a body.

mod bodies;
mod collisions;
mod crowds;
mod joints;
mod lines;
mod obstacles;
#[cfg(test)]
mod tests;
mod webs;

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use rapier3d::prelude::{ColliderHandle, PhysicsWorld, RigidBodyHandle};
use rustc_hash::FxHashMap;

use super::rosters::Role;
use super::{NodeId, State};
use crate::scene::{Forces, PartData};
use crate::value::Color;

pub use joints::Pull;
pub use webs::{ParticleField, Webs};

#[derive(Default)]
pub struct Physics {
    rapier: PhysicsWorld,
    /// Until the scene asks for physics, the solids are there for fluids alone.
    is_asked_for: bool,
    keeps_awake: bool,
    /// Bodies that water acts on.
    pushed: Vec<RigidBodyHandle>,
    bodies: FxHashMap<NodeId, bodies::Body>,
    discarded: bodies::Discarded,
    owners: FxHashMap<RigidBodyHandle, NodeId>,
    /// Where each node stood when physics first saw it, which is what joints hold to.
    homes: FxHashMap<NodeId, Affine3A>,
    ground: Option<(f32, ColliderHandle)>,
    /// What joints with one end hold to.
    world_body: Option<RigidBodyHandle>,
    /// Bodies that were awake after the last step.
    awake: Vec<NodeId>,
    collisions: collisions::Collisions,
    joints: BTreeMap<(NodeId, usize), joints::Held>,
    joints_are_stale: bool,
    spring: Option<joints::Spring>,
    /// What the mouse asks for in this frame.
    pull: Option<Pull>,
}

impl State {
    /// Turns physics on, for good.
    pub(super) fn start_physics(&mut self) {
        self.start_solids();
        self.physics.iter_mut().for_each(|physics| physics.is_asked_for = true);
    }

    pub(super) fn start_solids(&mut self) {
        if self.physics.is_none() {
            self.physics = Some(Box::default());
            self.graph.changed = Some(Vec::new());
            self.graph.mark_stale(NodeId::ROOT);
        }
    }

    fn physics_parts(&self) -> impl Iterator<Item = &PartData> {
        let holders = self.rosters.members(&Role::Physics).filter(|node| self.graph.is_on(*node));
        holders.flat_map(|node| self.graph[node].part_data())
    }

    pub(super) fn forces(&self) -> Forces {
        static USUAL: std::sync::LazyLock<Forces> = std::sync::LazyLock::new(Forces::default);
        self.physics_parts()
            .find_map(|data| if let PartData::Forces(forces) = data { Some(*forces) } else { None })
            .unwrap_or(*USUAL)
    }

    /// Its height and colour.
    pub fn ground(&self) -> Option<(f32, Color)> {
        self.physics_parts()
            .find_map(|data| if let PartData::Ground { y, color } = data { Some((*y, *color)) } else { None })
    }

    /// Where the spring that drags a body is pulling to.
    pub fn drag_cursor(&self) -> Option<Vec3> {
        self.physics.as_ref()?.spring.as_ref().map(|spring| spring.target)
    }

    pub(super) fn simulate(&mut self) {
        if let Some(mut physics) = self.physics.take() {
            self.refresh_placements();
            let forces = self.forces();
            physics.set_surroundings(forces.gravity, self.ground().map(|(y, _)| y));
            physics.follow_nodes(self);
            physics.allow_sleep(forces.lets_sleep);
            physics.follow_joints(self);
            physics.take_out_discarded();
            physics.follow_mouse(self, &forces);
            // Frame 0 shows the scene as it is written.
            if self.frame > 0 && !self.is_ending {
                physics.step();
                physics.move_nodes(self);
                physics.collisions.tell(physics.is_asked_for.then_some(&physics.bodies), self);
            }
            self.physics = Some(physics);
        }
        self.move_webs();
    }

    /// Ends the collisions of nodes that have just been disabled or removed, while they can still hear.
    pub(super) fn end_closed_collisions(&mut self) {
        if self.graph.has_closed_nodes
            && let Some(mut physics) = self.physics.take()
        {
            physics.collisions.end_closed(self);
            self.physics = Some(physics);
        }
        self.graph.has_closed_nodes = false;
    }

    /// The author has moved the node, so its joints now hold it there.
    pub(super) fn forget_home(&mut self, node: NodeId) {
        self.physics.iter_mut().for_each(|physics| _ = physics.homes.remove(&node));
    }

    pub(super) fn reconsider_collisions(&mut self, node: NodeId) {
        self.physics.iter_mut().for_each(|physics| physics.collisions.reconsider(node));
    }

    pub(super) fn reconsider_joints(&mut self) {
        self.physics.iter_mut().for_each(|physics| physics.joints_are_stale = true);
    }
}
