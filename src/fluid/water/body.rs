//! One body that water can move, sampled as a cloud of small blocks. Each block gets buoyancy from the water that it
//! displaces, and drag from the water that it overlaps. The step is implicit, so it is stable at any density.

use glam::{DMat3, DVec3, USizeVec3, Vec3};
use parry3d::math::Pose;
use parry3d::shape::Shape;
use serde::{Deserialize, Serialize};

use crate::fluid::grid::{Faces, Grid, block};
use crate::fluid::inputs::{Mass, Obstacle};

/// The density of water, in kg/m³.
const DENSITY: f64 = 1000.0;
/// How fast a body and the water that it overlaps come to one speed, per second.
const DRAG_RATE: f32 = 90.0;
/// The added-mass coefficient: the fraction of the displaced water that counts as part of the body.
const ADDED_MASS: f64 = 0.25;
/// The surface is blurred by this many metres each way, which is about one frame's fall. The lightest bodies float
/// shallower than that, and would hop on a sharp surface.
const BLUR: f32 = 0.003;
/// The fraction of each error in a body's predicted motion that is attributed to a lasting load.
const LOAD_GAIN: f64 = 0.5;
/// The range of the number of blocks along each side of a part.
const MIN_BLOCKS: f32 = 4.0;
const MAX_BLOCKS: f32 = 24.0;

/// What water does to one body throughout the next step of physics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Push {
    pub id: u64,
    /// The force at the centre of mass. It includes the buoyancy that holds up the carried water.
    pub force: Vec3,
    pub torque: Vec3,
    /// The added mass: the kilograms of water that move with the body. The caller must add it to the body's mass for
    /// the step, and scale the inertia in proportion. This lets a light raft bear a heavy load.
    pub carried: f32,
}

/// One sample of a body's volume, in the body's local space.
#[derive(Clone, Serialize, Deserialize)]
struct Block {
    centre: Vec3,
    size: Vec3,
    volume: f32,
}

/// A block that is at least partly under water.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contact {
    pub place: Vec3,
    /// The block's offset from the centre of mass.
    pub arm: Vec3,
    /// The displaced volume, in cubic metres.
    pub displaced: f32,
    /// The area in which the surface cuts the block, in square metres.
    pub waterplane: f32,
    /// The water's velocity.
    pub flow: Vec3,
}

/// A body's predicted motion after a step, assuming that its load stays the same.
#[derive(Clone, Serialize, Deserialize)]
struct Prediction {
    velocity: DVec3,
    spin: DVec3,
    /// The impulses per step from everything but gravity and water, such as contacts, joints and dragging.
    load: DVec3,
    angular_load: DVec3,
    mass: f64,
    inertia: DMat3,
    displaced: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Body {
    pub shape_id: u64,
    blocks: Vec<Block>,
    pub contacts: Vec<Contact>,
    prediction: Option<Prediction>,
}

/// The fraction of the relative velocity that drag removes in a step.
pub fn drag(dt: f32) -> f32 {
    DRAG_RATE * dt / (1.0 + DRAG_RATE * dt)
}

impl Body {
    pub fn new(grid: &Grid, obstacle: &Obstacle) -> Self {
        let mut blocks = Vec::new();
        cut_into_blocks(&*obstacle.shape, &Pose::IDENTITY, grid.cell.max_element(), &mut blocks);
        Self { shape_id: obstacle.shape_id, blocks, contacts: Vec::new(), prediction: None }
    }

    pub fn find_contacts(&mut self, obstacle: &Obstacle, up: Vec3, grid: &Grid, fill: &[f32], velocity: &Faces) {
        self.contacts.clear();
        let (own_up, cell_height) = (obstacle.pose.rotation.inverse() * up, (up / grid.cell).length().recip());
        let blur = BLUR.min(0.5 * cell_height);
        // The wet length of an endless column whose foot is at `depth`, and the derivative of that length.
        let wetted = |depth: f32| {
            let rate = (0.5 + 0.5 * depth / blur).clamp(0.0, 1.0);
            (if rate < 1.0 { blur * rate * rate } else { depth }, rate)
        };
        for block in &self.blocks {
            let point = obstacle.pose.transform_point(block.centre);
            let place = grid.place_of(point);
            if !grid.contains(place) {
                continue;
            }
            // Summing the fill along a short vertical line gives the height of the surface on that line.
            let height = (block.size * own_up).length();
            let spacing = cell_height.max(0.5 * height);
            let fill_at =
                |steps: f32| grid.trilinear(place + up / grid.cell * (steps * spacing), None).read(grid, fill);
            let (under, over) = (fill_at(-0.5), fill_at(0.5));
            if under + over == 0.0 {
                continue;
            }
            let depth = spacing * (fill_at(-1.5) + under + over + fill_at(1.5) - 2.0);
            let (foot, top) = (wetted(depth + 0.5 * height), wetted(depth - 0.5 * height));
            let wet = if top.1 == 1.0 { 1.0 } else { (foot.0 - top.0) / height };
            if wet > 0.0 {
                let speed = |axis: usize| grid.trilinear(place, Some(axis)).read(grid, &velocity[axis]);
                self.contacts.push(Contact {
                    place,
                    arm: point - obstacle.centre,
                    displaced: block.volume * wet,
                    waterplane: block.volume * (foot.1 - top.1) / height,
                    flow: Vec3::new(speed(0), speed(1), speed(2)) * grid.cell,
                });
            }
        }
    }

    /// Takes one backward Euler step under gravity, load, buoyancy and drag, and returns the push that produces that
    /// step. Returns `None` if the body is dry or massless, or if the result is not finite.
    pub fn respond(&mut self, dt: f32, gravity: Vec3, obstacle: &Obstacle, own: Mass) -> Option<Push> {
        let last = self.prediction.take();
        let displaced: f64 = self.contacts.iter().map(|contact| f64::from(contact.displaced)).sum();
        if !(displaced > 0.0 && own.kilograms > 0.0) {
            return None;
        }
        // Water that has just joined the added mass must first be accelerated to the body's speed.
        let taken_up = (1.0 - last.as_ref().map_or(0.0, |last| last.displaced) / displaced).max(0.0);
        let drag = f64::from(drag(dt)) + ADDED_MASS * taken_up;
        let (dt, gravity, own_mass) = (f64::from(dt), gravity.as_dvec3(), f64::from(own.kilograms));
        let mass = own_mass + ADDED_MASS * DENSITY * displaced;
        let inertia = own.inertia.as_dmat3() * (mass / own_mass);
        let max_load = (own_mass + DENSITY * displaced) * gravity.length() * dt;
        let (load, angular_load) = last.map(|last| self.estimate_loads(&last, obstacle, max_load)).unwrap_or_default();

        let down = gravity.normalize_or_zero();
        let spring =
            DMat3::from_cols(down * down.x, down * down.y, down * down.z) * (DENSITY * gravity.length() * dt * dt);
        // The blocks of a symmetric 6 by 6 system, and its right-hand side.
        let (mut linear, mut mixed, mut angular) = (DMat3::IDENTITY * mass, DMat3::ZERO, inertia);
        let (mut impulse, mut angular_impulse) = (gravity * (own_mass * dt) + load, angular_load);
        for contact in &self.contacts {
            let (arm, water) = (contact.arm.as_dvec3(), DENSITY * f64::from(contact.displaced));
            let slip = (contact.flow - obstacle.velocity_at(obstacle.centre + contact.arm)).as_dvec3();
            let stiffness = DMat3::IDENTITY * (water * drag) + spring * f64::from(contact.waterplane);
            let lever = DMat3::from_cols(DVec3::X.cross(arm), DVec3::Y.cross(arm), DVec3::Z.cross(arm));
            let (contact_impulse, levered) = (stiffness * slip - gravity * (water * dt), stiffness * lever);
            linear += stiffness;
            mixed += levered;
            angular += lever.transpose() * levered;
            impulse += contact_impulse;
            angular_impulse += arm.cross(contact_impulse);
        }
        let linear_inverse = linear.try_inverse()?;
        let coupling = mixed.transpose() * linear_inverse;
        let spin_change =
            (angular - coupling * mixed).try_inverse().unwrap_or(DMat3::ZERO) * (angular_impulse - coupling * impulse);
        let velocity_change = linear_inverse * (impulse - mixed * spin_change);

        let push = Push {
            id: obstacle.id,
            force: ((velocity_change * mass - load) / dt - gravity * mass).as_vec3(),
            torque: ((inertia * spin_change - angular_load) / dt).as_vec3(),
            carried: (mass - own_mass) as f32,
        };
        let (velocity, spin) = (obstacle.velocity.as_dvec3() + velocity_change, obstacle.spin.as_dvec3() + spin_change);
        let is_valid = push.force.is_finite() && push.torque.is_finite() && push.carried.is_finite();
        self.prediction =
            is_valid.then_some(Prediction { velocity, spin, load, angular_load, mass, inertia, displaced });
        is_valid.then_some(push)
    }

    /// Estimates the external loads from how far the body strayed from its prediction. Without them, the step would
    /// expect a motion that the loads prevent, and give too little lift. An impulse above `max_load` is an impact and
    /// not a lasting load, so it is clamped.
    fn estimate_loads(&self, last: &Prediction, obstacle: &Obstacle, max_load: f64) -> (DVec3, DVec3) {
        let longest_arm = self.contacts.iter().map(|contact| contact.arm.length()).fold(0.0, f32::max);
        let load = last.load + (obstacle.velocity.as_dvec3() - last.velocity) * (last.mass * LOAD_GAIN);
        let angular_load = last.angular_load + last.inertia * (obstacle.spin.as_dvec3() - last.spin) * LOAD_GAIN;
        (load.clamp_length_max(max_load), angular_load.clamp_length_max(max_load * f64::from(longest_arm)))
    }
}

fn cut_into_blocks(shape: &dyn Shape, pose: &Pose, cell: f32, blocks: &mut Vec<Block>) {
    if let Some(compound) = shape.as_compound() {
        return compound
            .shapes()
            .iter()
            .for_each(|(place, part)| cut_into_blocks(&**part, &(*pose * *place), cell, blocks));
    }
    let (bounds, volume) = (shape.compute_local_aabb(), shape.mass_properties(1.0).mass());
    if !(volume > 0.0 && volume.is_finite()) {
        return;
    }
    let counts = (bounds.extents() / cell).ceil().clamp(Vec3::splat(MIN_BLOCKS), Vec3::splat(MAX_BLOCKS));
    let size = bounds.extents() / counts;
    let centres = || block(USizeVec3::ONE, counts.as_usizevec3()).map(|at| bounds.mins + (at.as_vec3() - 0.5) * size);
    // A shape that contains no block's centre, such as a hollow mesh, is spread over its whole bounds.
    let inside = centres().filter(|centre| shape.contains_local_point(*centre)).count();
    let volume = volume / if inside > 0 { inside as f32 } else { counts.element_product() };
    let kept = centres().filter(|centre| inside == 0 || shape.contains_local_point(*centre));
    let size = (pose.rotation * size).abs().max(Vec3::splat(size.min_element()));
    blocks.extend(kept.map(|centre| Block { centre: pose.transform_point(centre), size, volume }));
}
