//! What a caller tells a fluid: its layout once, and its surroundings on every step. Lengths are
//! metres and times are seconds, in the frame of the box, whose centre is the origin.

use glam::{Mat3, UVec3, Vec3};
use parry3d::math::Pose;
use parry3d::shape::SharedShape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Smoke,
    Fire,
    Water,
}

/// All that cannot change while a fluid lives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub kind: Kind,
    pub size: Vec3,
    /// Cells along the longest side.
    pub resolution: u32,
}

impl Layout {
    /// The size, with no side so short or long that single precision would fail on it.
    pub(super) fn usable_size(&self) -> Vec3 {
        let size = bounded(self.size, 1e6).max(Vec3::splat(1e-4));
        size.max(Vec3::splat(size.max_element() / self.resolution.max(1) as f32 * 1e-3))
    }

    /// Cells along each side. They are as near to cubes as fills the box exactly.
    pub fn cells(&self) -> UVec3 {
        let size = self.usable_size().as_dvec3();
        (size / size.max_element() * f64::from(self.resolution)).round().as_uvec3().max(UVec3::ONE)
    }

    /// The most memory that the fluid's grids take, or `u64::MAX`.
    pub fn bytes(&self) -> u64 {
        const BYTES_PER_CELL: u64 = 256;
        let padded = self.cells().as_u64vec3() + glam::U64Vec3::new(5, 2, 4);
        padded.to_array().into_iter().fold(BYTES_PER_CELL, u64::saturating_mul)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// The lift on gas at temperature 1, as a share of gravity.
    pub buoyancy: f32,
    /// How strongly the eddies in smoke and flame are kept spinning, per second.
    pub swirl: f32,
    /// The share of smoke that vanishes, per second.
    pub fade: f32,
    /// The share of heat that is lost, per second.
    pub cooling: f32,
    /// The share of its speed that water loses, or gas of its speed through the wind, per second.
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

    pub(super) fn usable(&self) -> Self {
        let rate = |rate: f32| bounded_number(rate, 1e3).max(0.0);
        Self {
            buoyancy: bounded_number(self.buoyancy, 1e3),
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
    /// For a gas, 1 gives a dense plume or a steady flame. For water it is m³/s, and drains if negative.
    pub rate: f32,
    /// What the fluid in the ball is brought to. Zero leaves the fluid to move as it will.
    pub velocity: Vec3,
    /// 0 is that of the air, and less sinks. In a fire it scales the heat that the fuel starts with.
    pub temperature: f32,
    /// Of the smoke, in linear light from 0 to 1.
    pub color: Vec3,
}

#[derive(Clone)]
pub struct Obstacle {
    /// The same from step to step, and no other obstacle's.
    pub id: u64,
    /// A triangle mesh is a wall with nothing inside. Work is saved while this stays the same `Arc`.
    pub shape: SharedShape,
    pub pose: Pose,
    /// What it turns about; for a physical one, the centre of mass.
    pub centre: Vec3,
    pub velocity: Vec3,
    /// In radians a second.
    pub spin: Vec3,
    /// Given for one that water can move.
    pub mass: Option<Mass>,
}

/// A body's own mass, without the water that it carries along.
#[derive(Clone, Copy, Debug)]
pub struct Mass {
    pub kilograms: f32,
    /// About the centre of mass, along the axes of the box.
    pub inertia: Mat3,
}

impl Obstacle {
    pub(super) fn velocity_at(&self, point: Vec3) -> Vec3 {
        bounded(self.velocity + self.spin.cross(point - self.centre), 1e4)
    }

    pub(super) fn is_placed(&self) -> bool {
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

/// Within `limit` of zero, and zero for what is not a number.
pub(super) fn bounded_number(number: f32, limit: f32) -> f32 {
    if number.is_nan() { 0.0 } else { number.clamp(-limit, limit) }
}

pub(super) fn bounded(vector: Vec3, limit: f32) -> Vec3 {
    vector.map(|number| bounded_number(number, limit))
}
