//! The spring by which the mouse drags a body.

use glam::Vec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::scene::Forces;
use crate::world::core::{Core, NodeId};
use crate::world::systems::sensors::{Pull, Sensors};

/// A body that hangs from one point would otherwise circle it for a long time.
const SPIN_DAMPING_WHILE_HELD: f32 = 5.0;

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

    pub(super) fn follow_mouse(&mut self, core: &mut Core, sensors: &mut Sensors, forces: &Forces) {
        let body_of = |node| {
            let body = self.bodies.get(&node).filter(|body| body.rule.physical)?;
            self.rapier.bodies[body.handle].is_enabled().then_some(body.handle)
        };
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
