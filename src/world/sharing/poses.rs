//! A node's pose as it travels, and gliding from one that has come to the next.

use glam::{DQuat, DVec3, EulerRot};

use crate::scene::NodeAttribute::{self, Position, Rotation, Scale, Spin, Velocity};
use crate::value::Value;
use crate::value::hub::Values;
use crate::world::{NodeId, State};

pub const POSE: &str = "@pose";
/// A pose that keeps changing is sent 20 times a second.
pub const FRAMES_BETWEEN_POSES: u64 = 3;
/// One more than that, so that a pose which comes a frame late causes no halt.
const FRAMES_PER_GLIDE: u32 = 4;
const PARTS: [NodeAttribute; 5] = [Position, Rotation, Scale, Velocity, Spin];

/// In the order of [`PARTS`]. Only a physical node sends the last two.
#[derive(Clone, Copy, PartialEq)]
pub struct Pose([DVec3; 5]);

impl Pose {
    pub fn to_values(self) -> Values {
        let count = if self.0[3..] == [DVec3::ZERO; 2] { 3 } else { 5 };
        self.0[..count].iter().flat_map(|vector| vector.to_array()).map(Value::Number).collect()
    }

    /// What is left out at the end has its default. `None` unless a node could take it.
    pub fn from_values(values: &[Value]) -> Option<Self> {
        let mut pose = [DVec3::ZERO, DVec3::ZERO, DVec3::ONE, DVec3::ZERO, DVec3::ZERO];
        for ((vector, part), numbers) in pose.iter_mut().zip(PARTS).zip(values.chunks(3)) {
            *vector = part.spec().kind.convert(&Value::List(numbers.into())).and_then(|it| it.as_vector()).ok()?;
        }
        Some(Self(pose))
    }

    fn towards(self, target: Self, share: f64) -> Self {
        let turn = |pose: Self| {
            let DVec3 { x, y, z } = pose.0[1].map(f64::to_radians);
            DQuat::from_euler(EulerRot::XYZEx, x, y, z)
        };
        let mut between = Self(std::array::from_fn(|part| self.0[part].lerp(target.0[part], share)));
        if self.0[1] != target.0[1] {
            between.0[1] =
                DVec3::from(turn(self).slerp(turn(target), share).to_euler(EulerRot::XYZEx)).map(f64::to_degrees);
        }
        between
    }
}

/// Leads a node to where another copy has it.
#[derive(Clone, Copy)]
pub struct Glide {
    pub shown: Pose,
    pub target: Pose,
    frames_left: u32,
}

impl Glide {
    pub fn resting_at(pose: Pose) -> Self {
        Self { shown: pose, target: pose, frames_left: 0 }
    }

    pub fn aim(&mut self, target: Pose) {
        (self.target, self.frames_left) = (target, FRAMES_PER_GLIDE);
    }

    pub fn advance(&mut self) -> Pose {
        self.shown = match self.frames_left {
            0 | 1 => self.target,
            left => self.shown.towards(self.target, 1.0 / f64::from(left)),
        };
        self.frames_left = self.frames_left.saturating_sub(1);
        self.shown
    }
}

impl State {
    pub(super) fn pose(&mut self, node: NodeId) -> Pose {
        self.settle_pose(node);
        let (own, body) = (&self.graph[node].attributes, self.graph[node].attributes.body());
        let [velocity, spin] = if body.physical { [body.velocity, body.spin] } else { [DVec3::ZERO; 2] };
        Pose([own.position, own.rotation, own.scale, velocity, spin])
    }

    pub(super) fn take_pose(&mut self, node: NodeId, pose: Pose) {
        if self.pose(node) != pose {
            let count = if self.graph[node].attributes.body().physical { 5 } else { 3 };
            for (part, vector) in PARTS.into_iter().zip(pose.0).take(count) {
                // Each was checked when it came.
                let _ = self.set_attribute(node, part, Some(&Value::Vector(vector)));
            }
        }
    }

    /// Hands a node's body to another copy, or takes it back.
    pub(super) fn set_remote(&mut self, node: NodeId, is_remote: bool) {
        if self.graph[node].is_remote != is_remote {
            self.refresh_placements();
            self.graph.settle_pose(node);
            (self.graph[node].is_remote, self.graph[node].simulated) = (is_remote, None);
            self.graph.mark_stale(node);
            self.reconsider_collisions(node);
        }
    }
}
