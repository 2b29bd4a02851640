//! What hinges and sliders do in each step: their motors, how far they have moved, and breaking.

use std::f32::consts::{PI, TAU};

use glam::{DMat3, DVec3};
use rapier3d::prelude::*;

use super::Simulation;
use super::simulation::STEP;
use crate::scene::{Joint, JointKind, PartData};
use crate::value::{Message, Value};
use crate::world::core::{Channel, Core, Event, NodeId};

/// A motor with a target closes this share of the distance to it in a second, once it is near.
const SERVO_GAIN: f32 = 15.0;
/// How hard a motor holds its speed. Only its `motor_force` should make it give way.
const MOTOR_DAMPING: f32 = 1e5;

/// A joint's free axis, and what one of our units is there. Rapier measures `b` from `a` in radians, and we measure `a`
/// from `b` in degrees.
fn free_axis(joint: &Joint) -> Option<(JointAxis, f32)> {
    match joint.kind {
        JointKind::Hinge => Some((JointAxis::AngX, -PI / 180.0)),
        JointKind::Slider => Some((JointAxis::LinX, -1.0)),
        _ => None,
    }
}

pub fn set_limits(generic: &mut GenericJoint, joint: &Joint) {
    if let Some((axis, unit)) = free_axis(joint).filter(|_| joint.min.or(joint.max).is_some()) {
        let widest = if axis == JointAxis::AngX { 179.9 } else { 1e9 };
        let [min, max] =
            [joint.min.unwrap_or(-widest), joint.max.unwrap_or(widest)].map(|it| it.clamp(-widest, widest));
        generic.set_limits(axis, [max * unit, min * unit]);
    }
}

/// Rapier's motor turns each body about its own centre, and the hinge then takes most of that back. A small bob on a
/// long arm would take seconds to reach the `wanted` speed. So the motor is asked to close the gap many times over,
/// which still leaves `motor_force` as its limit.
fn speed_to_ask(hinge: &GenericJoint, [a, b]: [&RigidBody; 2], wanted: f32, passes: usize) -> f32 {
    let frame = a.position() * hinge.local_frame1;
    let axis = frame.rotation * glam::Vec3::X;
    // How readily the bodies turn with no hinge, how that moves the anchor, and how readily the anchor moves.
    let (mut turning, mut coupling, mut moving) = (0.0, DVec3::ZERO, DMat3::ZERO);
    for mass in [a, b].map(RigidBody::mass_properties) {
        let arm = (frame.translation - mass.world_com).as_dvec3();
        let spin = |torque: DVec3| mass.effective_world_inv_inertia.mul_vec(torque.as_vec3()).as_dvec3();
        let [x, y, z] = DVec3::AXES.map(|push| spin(arm.cross(push)).cross(arm));
        turning += spin(axis.as_dvec3()).dot(axis.as_dvec3());
        coupling += spin(axis.as_dvec3()).cross(arm);
        moving += DMat3::from_cols(x, y, z) + DMat3::from_diagonal(mass.effective_inv_mass.as_dvec3());
    }
    let taken_back = coupling.dot(moving.inverse() * coupling) / turning;
    let closed_in_a_step = if taken_back.is_finite() { 1.0 - libm::pow(taken_back, passes as f64) } else { 1.0 };
    let speed = (b.angvel() - a.angvel()).dot(axis);
    speed + (wanted - speed) / closed_in_a_step.clamp(1e-4, 1.0) as f32
}

fn joint_at(core: &Core, (holder, index): (NodeId, usize)) -> Option<&Joint> {
    if let PartData::Joint(joint) = &core.nodes().get(holder)?.parts.get(index)?.part.data { Some(joint) } else { None }
}

impl Simulation {
    /// In degrees or metres.
    pub fn joint_value(&self, holder: NodeId, index: usize) -> f64 {
        self.joints.get(&(holder, index)).map_or(0.0, |live| live.value)
    }

    pub(super) fn drive_motors(&mut self, core: &Core) {
        for (place, live) in &self.joints {
            let Some((joint, (axis, unit))) = joint_at(core, *place).and_then(|it| Some((it, free_axis(it)?))) else {
                continue;
            };
            let speed = joint.motor_target.map(|target| {
                let fastest = joint.motor_speed.map_or(f32::MAX, f32::abs);
                ((target - live.value as f32) * SERVO_GAIN).clamp(-fastest, fastest)
            });
            let speed = speed.or(joint.motor_speed);
            let is_driven =
                self.rapier.impulse_joints.get(live.handle).is_some_and(|it| !it.data.motor_axes.is_empty());
            if speed.is_none() && !is_driven {
                continue;
            }
            let wakes = speed.is_none_or(|speed| (speed * unit).abs() > 1e-4);
            let passes = 2 * self.rapier.integration_parameters.num_solver_iterations;
            let Some(held) = self.rapier.impulse_joints.get(live.handle) else { continue };
            let bodies = live.bodies.map(|body| &self.rapier.bodies[body]);
            let speed = speed.map(|speed| match axis {
                JointAxis::AngX => speed_to_ask(&held.data, bodies, speed * unit, passes),
                _ => speed * unit,
            });
            let Some(held) = self.rapier.impulse_joints.get_mut(live.handle, wakes) else { continue };
            match speed {
                Some(speed) => {
                    _ = held
                        .data
                        .set_motor_velocity(axis, speed, MOTOR_DAMPING)
                        .set_motor_max_force(axis, joint.motor_force)
                }
                None => held.data.motor_axes = JointAxesMask::empty(),
            }
        }
    }

    /// Measures each hinge and slider after a step, and breaks the joints that had to hold too much.
    pub(super) fn watch_joints(&mut self, core: &mut Core) {
        let substep = STEP / self.rapier.integration_parameters.num_solver_iterations as f32;
        let mut broken = Vec::new();
        for (place, live) in &mut self.joints {
            let (Some(joint), Some(held)) = (joint_at(core, *place), self.rapier.impulse_joints.get(live.handle))
            else {
                continue;
            };
            let [a, b] = live.bodies.map(|body| *self.rapier.bodies[body].position());
            let shift = (b * held.data.local_frame2).inverse() * (a * held.data.local_frame1);
            match joint.kind {
                JointKind::Slider => live.value = shift.translation.x.into(),
                JointKind::Hinge => {
                    // Whole turns are kept, so that a wheel's value goes on growing.
                    let angle = f64::from(2.0 * libm::atan2f(shift.rotation.x, shift.rotation.w) * 360.0 / TAU);
                    live.value = angle + ((live.value - angle) / 360.0).round() * 360.0;
                }
                _ => {}
            }
            let pull =
                |axis: usize| held.impulses[axis] + held.data.limits[axis].impulse + held.data.motors[axis].impulse;
            if joint.break_force.is_some_and(|most| glam::Vec3::from([0, 1, 2].map(pull)).length() / substep > most) {
                broken.push(*place);
            }
        }
        for (holder, index) in broken {
            let live = &core[holder].parts[index];
            self.broken_joints.insert(live.id);
            self.joints
                .remove(&(holder, index))
                .into_iter()
                .for_each(|live| _ = self.rapier.remove_impulse_joint(live.handle));
            let id = Some(live.part.settings.id.clone()).filter(|id| !id.is_empty()).map(Value::Text);
            core.mailbox.push(
                holder,
                Channel::Message,
                Event { message: Message::new("joint_broke", id), ..core.event() },
            );
        }
    }
}
