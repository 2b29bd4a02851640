//! One body that water can move, as a cloud of small blocks. Each is buoyed by the water it displaces
//! and gripped by the water it overlaps. The response is implicit, so it is stable at any density.

use glam::{DMat3, DVec3, USizeVec3, Vec3};
use parry3d::math::Pose;
use parry3d::shape::{Shape, SharedShape};

use crate::fluid::grid::{Faces, Grid, block};
use crate::fluid::inputs::{Mass, Obstacle};

/// Of water, in kg/m³.
const DENSITY: f64 = 1000.0;
/// How fast a body and the water that it overlaps come to one speed, per second.
const GRIP: f32 = 90.0;
/// The share of the displaced water that counts as part of the body.
const CARRIED: f64 = 0.25;
/// The surface is blurred by this many metres each way, about a frame's fall. The lightest bodies
/// draw less than that, and would hop on a sharp one.
const BLUR: f32 = 0.003;
/// The share of each surprise in a body's motion that is put down to a lasting load.
const LEARNING: f64 = 0.5;
/// Blocks along each side of a part.
const FEWEST_BLOCKS: f32 = 4.0;
const MOST_BLOCKS: f32 = 24.0;

/// What water does to one body throughout the next step of physics.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Push {
    pub id: u64,
    /// At the centre of mass. It includes what holds up the carried water.
    pub force: Vec3,
    pub torque: Vec3,
    /// The kilograms of water that move with the body. They must be added to its mass for the step, with
    /// its inertia growing in proportion. That is what lets a light raft bear a heavy load.
    pub carried: f32,
}

/// In the body's own space.
struct Block {
    centre: Vec3,
    size: Vec3,
    volume: f32,
}

/// A block that is at least partly under water.
pub struct Contact {
    pub place: Vec3,
    /// From the centre of mass.
    pub arm: Vec3,
    /// In cubic metres.
    pub displaced: f32,
    /// Where the surface cuts it, in square metres.
    pub waterplane: f32,
    /// The water's velocity.
    pub flow: Vec3,
}

/// What a body should do in a step, if its load stays as it was.
struct Forecast {
    velocity: DVec3,
    spin: DVec3,
    /// The impulses that it gets in a step from all but gravity and water: contacts, joints, dragging.
    load: DVec3,
    turning_load: DVec3,
    mass: f64,
    inertia: DMat3,
    displaced: f64,
}

pub struct Body {
    pub shape: SharedShape,
    blocks: Vec<Block>,
    pub contacts: Vec<Contact>,
    forecast: Option<Forecast>,
}

/// The share of the difference in speed that is taken away in a step.
pub fn grip(dt: f32) -> f32 {
    GRIP * dt / (1.0 + GRIP * dt)
}

impl Body {
    pub fn new(grid: &Grid, shape: &SharedShape) -> Self {
        let mut blocks = Vec::new();
        cut_into_blocks(&**shape, &Pose::IDENTITY, grid.cell.max_element(), &mut blocks);
        Self { shape: shape.clone(), blocks, contacts: Vec::new(), forecast: None }
    }

    pub fn find_contacts(&mut self, obstacle: &Obstacle, up: Vec3, grid: &Grid, fill: &[f32], velocity: &Faces) {
        self.contacts.clear();
        let (own_up, cell_height) = (obstacle.pose.rotation.inverse() * up, (up / grid.cell).length().recip());
        let blur = BLUR.min(0.5 * cell_height);
        // How much of an endless column is wet when its foot is at a depth, and how fast that grows.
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
            // The fill summed along a short upright line says how far up it the surface is.
            let height = (block.size * own_up).length();
            let spacing = cell_height.max(0.5 * height);
            let fill_at = |steps: f32| grid.blend(place + up / grid.cell * (steps * spacing), None).read(grid, fill);
            let (under, over) = (fill_at(-0.5), fill_at(0.5));
            if under + over == 0.0 {
                continue;
            }
            let depth = spacing * (fill_at(-1.5) + under + over + fill_at(1.5) - 2.0);
            let (foot, top) = (wetted(depth + 0.5 * height), wetted(depth - 0.5 * height));
            let wet = if top.1 == 1.0 { 1.0 } else { (foot.0 - top.0) / height };
            if wet > 0.0 {
                let speed = |axis: usize| grid.blend(place, Some(axis)).read(grid, &velocity[axis]);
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

    /// Takes one backward Euler step under gravity, load, buoyancy and grip, and returns the push that
    /// brings it about. There is none if the body is dry or absurd.
    pub fn respond(&mut self, dt: f32, gravity: Vec3, obstacle: &Obstacle, own: Mass) -> Option<Push> {
        let last = self.forecast.take();
        let displaced: f64 = self.contacts.iter().map(|contact| f64::from(contact.displaced)).sum();
        if !(displaced > 0.0 && own.kilograms > 0.0) {
            return None;
        }
        // Newly carried water has first to be brought up to the body's speed.
        let taken_up = (1.0 - last.as_ref().map_or(0.0, |last| last.displaced) / displaced).max(0.0);
        let grip = f64::from(grip(dt)) + CARRIED * taken_up;
        let (dt, gravity, own_mass) = (f64::from(dt), gravity.as_dvec3(), f64::from(own.kilograms));
        let mass = own_mass + CARRIED * DENSITY * displaced;
        let inertia = own.inertia.as_dmat3() * (mass / own_mass);
        let heaviest = (own_mass + DENSITY * displaced) * gravity.length() * dt;
        let (load, turning_load) = last.map(|last| self.loads(&last, obstacle, heaviest)).unwrap_or_default();

        let down = gravity.normalize_or_zero();
        let spring =
            DMat3::from_cols(down * down.x, down * down.y, down * down.z) * (DENSITY * gravity.length() * dt * dt);
        // The blocks of a symmetric 6 by 6 system, and its right-hand side.
        let (mut linear, mut mixed, mut angular) = (DMat3::IDENTITY * mass, DMat3::ZERO, inertia);
        let (mut impulse, mut twist) = (gravity * (own_mass * dt) + load, turning_load);
        for contact in &self.contacts {
            let (arm, water) = (contact.arm.as_dvec3(), DENSITY * f64::from(contact.displaced));
            let slip = (contact.flow - obstacle.velocity_at(obstacle.centre + contact.arm)).as_dvec3();
            let stiffness = DMat3::IDENTITY * (water * grip) + spring * f64::from(contact.waterplane);
            let lever = DMat3::from_cols(DVec3::X.cross(arm), DVec3::Y.cross(arm), DVec3::Z.cross(arm));
            let (blow, levered) = (stiffness * slip - gravity * (water * dt), stiffness * lever);
            linear += stiffness;
            mixed += levered;
            angular += lever.transpose() * levered;
            impulse += blow;
            twist += arm.cross(blow);
        }
        let yielding = linear.try_inverse()?;
        let passed_on = mixed.transpose() * yielding;
        let spinning =
            (angular - passed_on * mixed).try_inverse().unwrap_or(DMat3::ZERO) * (twist - passed_on * impulse);
        let speeding = yielding * (impulse - mixed * spinning);

        let push = Push {
            id: obstacle.id,
            force: ((speeding * mass - load) / dt - gravity * mass).as_vec3(),
            torque: ((inertia * spinning - turning_load) / dt).as_vec3(),
            carried: (mass - own_mass) as f32,
        };
        let (velocity, spin) = (obstacle.velocity.as_dvec3() + speeding, obstacle.spin.as_dvec3() + spinning);
        let is_sane = push.force.is_finite() && push.torque.is_finite() && push.carried.is_finite();
        self.forecast = is_sane.then_some(Forecast { velocity, spin, load, turning_load, mass, inertia, displaced });
        is_sane.then_some(push)
    }

    /// Learns the loads from how the body strayed from its forecast. Without them the step would count on
    /// a motion that they prevent, and give too little lift. More than `heaviest` is a knock, not a load.
    fn loads(&self, last: &Forecast, obstacle: &Obstacle, heaviest: f64) -> (DVec3, DVec3) {
        let longest_arm = self.contacts.iter().map(|contact| contact.arm.length()).fold(0.0, f32::max);
        let load = last.load + (obstacle.velocity.as_dvec3() - last.velocity) * (last.mass * LEARNING);
        let turning_load = last.turning_load + last.inertia * (obstacle.spin.as_dvec3() - last.spin) * LEARNING;
        (load.clamp_length_max(heaviest), turning_load.clamp_length_max(heaviest * f64::from(longest_arm)))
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
    let counts = (bounds.extents() / cell).ceil().clamp(Vec3::splat(FEWEST_BLOCKS), Vec3::splat(MOST_BLOCKS));
    let size = bounds.extents() / counts;
    let centres = || block(USizeVec3::ONE, counts.as_usizevec3()).map(|at| bounds.mins + (at.as_vec3() - 0.5) * size);
    // A shape that holds none of the centres, as a hollow mesh does, is spread over its bounds.
    let inside = centres().filter(|centre| shape.contains_local_point(*centre)).count();
    let volume = volume / if inside > 0 { inside as f32 } else { counts.element_product() };
    let kept = centres().filter(|centre| inside == 0 || shape.contains_local_point(*centre));
    let size = (pose.rotation * size).abs().max(Vec3::splat(size.min_element()));
    blocks.extend(kept.map(|centre| Block { centre: pose.transform_point(centre), size, volume }));
}
