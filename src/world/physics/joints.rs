//! Joints, and the spring by which the mouse drags a body.

use glam::{Quat, Vec3};
use rapier3d::prelude::*;

use super::Physics;
use crate::diagnostic::{Problem, Result};
use crate::mesh::rigid_part;
use crate::scene::{Forces, Joint, JointKind, PartData};
use crate::world::rosters::Role;
use crate::world::{NodeId, State};

/// A body that hangs from one point would otherwise circle it for a long time.
const SPIN_DAMPING_WHILE_HELD: f32 = 5.0;

pub struct Held {
    handle: ImpulseJointHandle,
    bodies: [RigidBodyHandle; 2],
    joint: GenericJoint,
}

#[derive(Clone, Copy)]
pub struct Pull {
    pub node: NodeId,
    /// The grabbed point and the cursor, in the world.
    pub point: Vec3,
    pub target: Vec3,
}

pub struct Spring {
    node: NodeId,
    body: RigidBodyHandle,
    cursor: RigidBodyHandle,
    pub target: Vec3,
}

impl State {
    pub(in crate::world) fn pull(&mut self, pull: Pull) {
        self.physics.iter_mut().for_each(|physics| physics.pull = Some(pull));
    }
}

impl Physics {
    pub(super) fn follow_joints(&mut self, state: &mut State) {
        if !self.joints_are_stale {
            return;
        }
        let mut earlier = std::mem::take(&mut self.joints);
        for holder in state.rosters.list(&Role::Joint) {
            for index in 0..state.graph[holder].parts.len() {
                let PartData::Joint(joint) = state.graph[holder].parts[index].part.data.clone() else { continue };
                let planned = self.plan_joint(&joint, holder, state).unwrap_or_else(|problem| {
                    let span = state.graph[holder].prototype.span.clone();
                    state.fault(problem.about("a joint"), &span);
                    None
                });
                let Some((bodies, joint)) = planned else { continue };
                let kept =
                    earlier.get(&(holder, index)).is_some_and(|held| held.bodies == bodies && held.joint == joint);
                let held = kept.then(|| earlier.remove(&(holder, index))).flatten();
                let held = held.unwrap_or_else(|| Held {
                    handle: self.rapier.insert_impulse_joint(bodies[0], bodies[1], joint),
                    bodies,
                    joint,
                });
                self.joints.insert((holder, index), held);
            }
        }
        earlier.into_values().for_each(|held| _ = self.rapier.remove_impulse_joint(held.handle));
        self.joints_are_stale = false;
    }

    /// `None` while its node or one of its ends is disabled or gone.
    fn plan_joint(
        &mut self,
        joint: &Joint,
        holder: NodeId,
        state: &mut State,
    ) -> Result<Option<([RigidBodyHandle; 2], GenericJoint)>> {
        let mut ends = Vec::new();
        for (name, unnamed) in joint.ends.iter().zip([Some(holder), None]) {
            let node = match state.find(name, holder) {
                _ if name.is_empty() => unnamed,
                // One that was there at the start has been removed, which only ends the joint.
                None if state.frame > 0 => return Ok(None),
                found => Some(found.ok_or_else(|| state.lacks_node(name))?),
            };
            let owner = node.map(|node| state.graph.placement(node).compound.unwrap_or(node));
            ends.push(match owner.map(|owner| (owner, self.follow_node(owner, state, true))) {
                Some((owner, Some(body))) => (body, rigid_part(&self.homes[&owner])),
                Some((_, None)) => return Ok(None),
                None => (
                    *self.world_body.get_or_insert_with(|| self.rapier.insert_body(RigidBodyBuilder::fixed())),
                    Pose::IDENTITY,
                ),
            });
        }
        let [(a, home_a), (b, home_b)] = ends[..] else { return Ok(None) };
        if a == b {
            return Err(Problem::new("both its ends are one body").hint("name two nodes that are not in one compound"));
        }
        let (far_end, locked) = (joint.anchor.unwrap_or(home_b.translation), GenericJoint::new);
        let length = joint.length.unwrap_or(far_end.distance(home_a.translation));
        let mut generic = match joint.kind {
            JointKind::Fixed => locked(JointAxesMask::LOCKED_FIXED_AXES),
            JointKind::Hinge => locked(JointAxesMask::LOCKED_REVOLUTE_AXES),
            JointKind::Ball => locked(JointAxesMask::LOCKED_SPHERICAL_AXES),
            JointKind::Slider => locked(JointAxesMask::LOCKED_PRISMATIC_AXES),
            JointKind::Spring { stiffness, damping } => SpringJoint::new(length, stiffness, damping).data,
            JointKind::Rope => RopeJoint::new(length).data,
        };
        let is_slack = matches!(joint.kind, JointKind::Spring { .. } | JointKind::Rope);
        let points =
            if is_slack { [home_a.translation, far_end] } else { [joint.anchor.unwrap_or(home_a.translation); 2] };
        let [frame_a, frame_b] =
            points.map(|point| Pose::from_parts(point, Quat::from_rotation_arc(Vec3::X, joint.axis)));
        generic
            .set_local_frame1(home_a.inverse() * frame_a)
            .set_local_frame2(home_b.inverse() * frame_b)
            .set_contacts_enabled(is_slack);
        Ok(state.graph.is_on(holder).then_some(([a, b], generic)))
    }

    pub(super) fn follow_mouse(&mut self, state: &mut State, forces: &Forces) {
        let body_of = |node| self.bodies.get(&node).filter(|body| body.rule.physical).map(|body| body.handle);
        let pull = self.pull.take().and_then(|pull| Some((pull, body_of(pull.node)?)));
        if let Some(spring) = self.spring.take_if(|spring| pull.is_none_or(|(_, body)| body != spring.body)) {
            self.rapier.remove_body(spring.cursor);
            match self.bodies.get(&spring.node).filter(|body| body.rule.physical) {
                Some(body) => self.rapier.bodies[body.handle].set_angular_damping(body.rule.damping as f32),
                None => state.release(spring.node),
            }
        }
        let Some((Pull { node, point, target }, body)) = pull else { return };
        let spring = self.spring.get_or_insert_with(|| {
            let cursor = self.rapier.insert_body(RigidBodyBuilder::fixed());
            let mut joint = GenericJoint::new(JointAxesMask::empty());
            joint.set_local_anchor2(self.rapier.bodies[body].position().inverse() * point);
            // One motor for each axis, since a spring along the line alone does not damp circling.
            for axis in [JointAxis::LinX, JointAxis::LinY, JointAxis::LinZ] {
                joint.set_motor_model(axis, MotorModel::AccelerationBased).set_motor_position(
                    axis,
                    0.0,
                    forces.drag_stiffness,
                    forces.drag_damping,
                );
            }
            self.rapier.insert_impulse_joint(cursor, body, joint);
            Spring { node, body, cursor, target }
        });
        spring.target = target;
        self.rapier.bodies[spring.cursor].set_translation(target, true);
        let held = &mut self.rapier.bodies[body];
        held.set_angular_damping(held.linear_damping().max(SPIN_DAMPING_WHILE_HELD));
        held.wake_up(true);
    }
}
