//! A node's pose as it travels through the hub, and the smoothing between poses that arrive.

use glam::{DQuat, DVec3, EulerRot};
use serde::{Deserialize, Serialize};

use crate::scene::NodeAttribute::{self, Position, Rotation, Scale, Spin, Velocity};
use crate::scene::angles_near;
use crate::value::Value;
use crate::value::hub::Values;
use crate::world::core::{Core, NodeId};

pub const POSE: &str = "@pose";
/// A pose that keeps changing is sent 20 times a second.
pub const FRAMES_BETWEEN_POSES: u64 = 3;
/// Smoothing takes one frame more than that, so that a pose which comes a frame late causes no halt.
const SMOOTHING_FRAMES: u32 = 4;
const ATTRIBUTES: [NodeAttribute; 5] = [Position, Rotation, Scale, Velocity, Spin];

/// The values of [`ATTRIBUTES`]. Only a physical node sends the last two.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pose([DVec3; 5]);

impl Pose {
    pub fn of(core: &mut Core, node: NodeId) -> Self {
        let own = core.fresh_attributes(node);
        let body = own.body();
        let [velocity, spin] = if body.physical { [body.velocity, body.spin] } else { [DVec3::ZERO; 2] };
        Self([own.position, own.rotation, own.scale, velocity, spin])
    }

    pub fn apply(self, core: &mut Core, node: NodeId) {
        if Self::of(core, node) != self {
            let count = if core[node].attributes.body().physical { 5 } else { 3 };
            for (attribute, vector) in ATTRIBUTES.into_iter().zip(self.0).take(count) {
                // Each vector was checked when it arrived.
                let _ = core.set_attribute(node, attribute, Some(&Value::Vector(vector)));
            }
        }
    }

    pub fn to_values(self) -> Values {
        let count = if self.0[3..] == [DVec3::ZERO; 2] { 3 } else { 5 };
        self.0[..count].iter().flat_map(|vector| vector.to_array()).map(Value::Number).collect()
    }

    /// What is left out at the end has its default. Returns `None` unless a node could take the pose.
    pub fn from_values(values: &[Value]) -> Option<Self> {
        let mut pose = [DVec3::ZERO, DVec3::ZERO, DVec3::ONE, DVec3::ZERO, DVec3::ZERO];
        for ((vector, part), numbers) in pose.iter_mut().zip(ATTRIBUTES).zip(values.chunks(3)) {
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
            between.0[1] = angles_near(turn(self).slerp(turn(target), share).as_quat(), DVec3::ZERO);
        }
        between
    }
}

/// Leads a node to where another copy has it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PoseSmoother {
    pub shown: Pose,
    pub target: Pose,
    frames_left: u32,
}

impl PoseSmoother {
    pub fn resting_at(pose: Pose) -> Self {
        Self { shown: pose, target: pose, frames_left: 0 }
    }

    pub fn aim(&mut self, target: Pose) {
        (self.target, self.frames_left) = (target, SMOOTHING_FRAMES);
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
