//! What a caller tells a fluid: its layout once, and its surroundings on every step. Lengths are
//! metres and times are seconds, in the frame of the box, whose centre is the origin.

use glam::{Mat3, UVec3, Vec3};
use parry3d::math::Pose;
use parry3d::shape::SharedShape;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Smoke,
    Fire,
    Water,
}

/// The settings that are fixed for the life of a fluid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub kind: Kind,
    pub size: Vec3,
    /// Cells along the longest side.
    pub resolution: u32,
}

impl Layout {
    /// The size, clamped so that no side is too short or too long for single precision.
    pub(super) fn sanitized_size(&self) -> Vec3 {
        let size = sanitize(self.size, 1e6).max(Vec3::splat(1e-4));
        size.max(Vec3::splat(size.max_element() / self.resolution.max(1) as f32 * 1e-3))
    }

    /// The number of cells along each side. Cells fill the box exactly, and are as near to cubes as that allows.
    pub fn cells(&self) -> UVec3 {
        let size = self.sanitized_size().as_dvec3();
        (size / size.max_element() * f64::from(self.resolution)).round().as_uvec3().max(UVec3::ONE)
    }

    /// An upper bound on the memory of the fluid's grids. It saturates at `u64::MAX`.
    pub fn bytes(&self) -> u64 {
        const BYTES_PER_CELL: u64 = 256;
        let padded = self.cells().as_u64vec3() + glam::U64Vec3::new(5, 2, 4);
        padded.to_array().into_iter().fold(BYTES_PER_CELL, u64::saturating_mul)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The lift on gas at temperature 1, as a share of gravity.
    pub buoyancy: f32,
    /// How strongly the eddies in smoke and flame are kept spinning, per second.
    pub swirl: f32,
    /// The share of smoke that vanishes, per second.
    pub fade: f32,
    /// The share of heat that is lost, per second.
    pub cooling: f32,
    /// The fraction of speed that is lost per second. For a gas, the speed is relative to the wind.
    pub damping: f32,
    /// Whether a box of gas has walls. A box of water always has.
    pub is_closed: bool,
}

impl Tuning {
    pub fn usual(kind: Kind) -> Self {
        let smoke = Self { buoyancy: 0.35, swirl: 1.2, fade: 0.15, cooling: 0.3, damping: 0.1, is_closed: false };
        match kind {
            Kind::Smoke => smoke,
            Kind::Fire => Self { buoyancy: 0.6, swirl: 4.0, fade: 0.5, cooling: 3.0, ..smoke },
            Kind::Water => Self { damping: 0.2, ..smoke },
        }
    }

    pub(super) fn sanitized(&self) -> Self {
        let rate = |rate: f32| sanitize_number(rate, 1e3).max(0.0);
        Self {
            buoyancy: sanitize_number(self.buoyancy, 1e3),
            swirl: rate(self.swirl),
            fade: rate(self.fade),
            cooling: rate(self.cooling),
            damping: rate(self.damping),
            is_closed: self.is_closed,
        }
    }
}

/// A ball that feeds a fluid. It does not reach through a wall, unless its centre is in the wall.
#[derive(Clone, Copy, Debug)]
pub struct Emitter {
    pub position: Vec3,
    pub radius: f32,
    /// The emission rate. For a gas, 1 gives a dense plume or a steady flame. For water it is in m³/s, and drains if
    /// negative.
    pub rate: f32,
    /// The velocity that the emitter drives the fluid in its ball towards. Zero leaves the fluid's velocity alone.
    pub velocity: Vec3,
    /// The temperature relative to the air, so negative gas sinks. In a fire it scales the heat that the fuel starts
    /// with.
    pub temperature: f32,
    /// The smoke's colour, in linear light from 0 to 1.
    pub color: Vec3,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Obstacle {
    /// Identifies the obstacle. It must be unique, and the same from step to step.
    pub id: u64,
    /// A triangle mesh counts as a hollow wall.
    #[serde(deserialize_with = "crate::mesh::deserialize_shape")]
    pub shape: SharedShape,
    /// It must change when the shape does. Until then, what was worked out from the shape is kept.
    pub shape_id: u64,
    pub pose: Pose,
    /// The point that the obstacle turns about. For a rigid body this is the centre of mass.
    pub centre: Vec3,
    pub velocity: Vec3,
    /// The angular velocity, in radians a second.
    pub spin: Vec3,
    /// `Some` if water can move the obstacle. Otherwise the obstacle is a wall.
    pub mass: Option<Mass>,
}

/// A body's own mass, without the water that it carries along.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mass {
    pub kilograms: f32,
    /// The inertia tensor about the centre of mass, along the axes of the box.
    pub inertia: Mat3,
}

impl Obstacle {
    pub(super) fn velocity_at(&self, point: Vec3) -> Vec3 {
        sanitize(self.velocity + self.spin.cross(point - self.centre), 1e4)
    }

    pub(super) fn has_valid_pose(&self) -> bool {
        self.pose.translation.abs().cmplt(Vec3::splat(1e9)).all() && self.pose.rotation.is_finite()
    }
}

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub gravity: Vec3,
    /// The speed of the air outside an open box of gas.
    pub wind: Vec3,
    pub tuning: Tuning,
    pub emitters: &'a [Emitter],
    pub obstacles: &'a [Obstacle],
}

/// Clamps `number` to within `limit` of zero. NaN becomes zero.
pub(super) fn sanitize_number(number: f32, limit: f32) -> f32 {
    if number.is_nan() { 0.0 } else { number.clamp(-limit, limit) }
}

pub(super) fn sanitize(vector: Vec3, limit: f32) -> Vec3 {
    vector.map(|number| sanitize_number(number, limit))
}
