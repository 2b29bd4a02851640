//! Joints, and the spring by which the mouse drags a body.

use glam::{Quat, Vec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::diagnostic::{Problem, Result};
use crate::mesh::rigid_part;
use crate::scene::{Forces, Joint, JointKind, PartData, PartKind};
use crate::world::core::{Core, NodeId, Role};
use crate::world::systems::sensors::{Pull, Sensors};
use crate::world::systems::shapes::Shapes;

/// A body that hangs from one point would otherwise circle it for a long time.
const SPIN_DAMPING_WHILE_HELD: f32 = 5.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct LiveJoint {
    handle: ImpulseJointHandle,
    bodies: [RigidBodyHandle; 2],
    joint: GenericJoint,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MouseSpring {
    node: NodeId,
    body: RigidBodyHandle,
    /// The fixed body at the spring's other end.
    cursor: RigidBodyHandle,
    target: Vec3,
}

impl Simulation {
    /// The point that the mouse pulls a body towards.
    pub fn mouse_target(&self) -> Option<Vec3> {
        self.mouse_spring.as_ref().map(|spring| spring.target)
    }

    pub(super) fn reconsider_joints(&mut self) {
        self.joints_are_stale = true;
    }

    /// Makes the joints that the scene now asks for. One that is unchanged stays as it is.
    pub(super) fn follow_joints(&mut self, core: &mut Core, shapes: &Shapes) {
        if !self.joints_are_stale {
            return;
        }
        let mut earlier = std::mem::take(&mut self.joints);
        for holder in core.roles().list(&Role::Part(PartKind::Joint)) {
            for index in 0..core[holder].parts.len() {
                let PartData::Joint(joint) = core[holder].parts[index].part.data.clone() else { continue };
                let planned = self.plan_joint(core, shapes, &joint, holder).unwrap_or_else(|problem| {
                    core.fault_at_node(problem.about("a joint"), holder);
                    None
                });
                let Some((bodies, joint)) = planned else { continue };
                let kept =
                    earlier.get(&(holder, index)).is_some_and(|held| held.bodies == bodies && held.joint == joint);
                let held = kept.then(|| earlier.remove(&(holder, index))).flatten();
                let held = held.unwrap_or_else(|| LiveJoint {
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

    /// Returns `None` while the joint's node or one of its ends is disabled or gone.
    fn plan_joint(
        &mut self,
        core: &mut Core,
        shapes: &Shapes,
        joint: &Joint,
        holder: NodeId,
    ) -> Result<Option<([RigidBodyHandle; 2], GenericJoint)>> {
        let mut ends = Vec::new();
        for (name, unnamed) in joint.ends.iter().zip([Some(holder), None]) {
            let node = match core.find(name, holder) {
                _ if name.is_empty() => unnamed,
                // A node that was there at the start has been removed, which ends the joint and is no fault.
                None if core.clock.frame > 0 => return Ok(None),
                found => Some(found.ok_or_else(|| core.lacks_node(name))?),
            };
            let owner = node.map(|node| core.inherited(node).compound.unwrap_or(node));
            ends.push(match owner.map(|owner| (owner, self.follow_node(core, shapes, owner, true))) {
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
        Ok(core.nodes().is_on(holder).then_some(([a, b], generic)))
    }

    pub(super) fn follow_mouse(&mut self, core: &mut Core, sensors: &mut Sensors, forces: &Forces) {
        let body_of = |node| self.bodies.get(&node).filter(|body| body.rule.physical).map(|body| body.handle);
        let pull = sensors.take_pull().and_then(|pull| Some((pull, body_of(pull.node)?)));
        if let Some(spring) = self.mouse_spring.take_if(|spring| pull.is_none_or(|(_, body)| body != spring.body)) {
            self.rapier.remove_body(spring.cursor);
            match self.bodies.get(&spring.node).filter(|body| body.rule.physical) {
                Some(body) => self.rapier.bodies[body.handle].set_angular_damping(body.rule.damping as f32),
                None => sensors.release(core, spring.node),
            }
        }
        let Some((Pull { node, point, target }, body)) = pull else { return };
        let spring = self.mouse_spring.get_or_insert_with(|| {
            let cursor = self.rapier.insert_body(RigidBodyBuilder::fixed());
            let mut joint = GenericJoint::new(JointAxesMask::empty());
            joint.set_local_anchor2(self.rapier.bodies[body].position().inverse() * point);
            // Each axis has a motor, since one spring along the line would not damp circling.
            for axis in [JointAxis::LinX, JointAxis::LinY, JointAxis::LinZ] {
                joint.set_motor_model(axis, MotorModel::AccelerationBased).set_motor_position(
                    axis,
                    0.0,
                    forces.drag_stiffness,
                    forces.drag_damping,
                );
            }
            self.rapier.insert_impulse_joint(cursor, body, joint);
            MouseSpring { node, body, cursor, target }
        });
        spring.target = target;
        self.rapier.bodies[spring.cursor].set_translation(target, true);
        let held = &mut self.rapier.bodies[body];
        held.set_angular_damping(held.linear_damping().max(SPIN_DAMPING_WHILE_HELD));
        held.wake_up(true);
    }
}
