//! Smoke and fire: air that carries smoke, heat and fuel. An empty box is not simulated. Its air restarts at the wind's
//! velocity when an emitter next feeds it.

mod contents;
#[cfg(test)]
mod tests;
mod vorticity;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::advection::Advection;
use super::emitter::GridEmitter;
use super::grid::{Faces, Grid};
use super::inputs::{Surroundings, Tuning, sanitize};
use super::pressure::Pressure;
use super::solids::{MAX_TRAVEL, Solids};
use super::sweep::fast_clamp;
use contents::Contents;
use vorticity::VorticityConfinement;

pub use contents::GasCell;

/// The share of its volume that a cell may gain or lose in a step.
const TOLERANCE: f32 = 1e-3;
/// The strength of the sideways draught at an emitter, as a fraction of the buoyancy there.
const SWAY: f32 = 0.3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Gas {
    grid: Grid,
    velocity: Faces,
    /// The wind that `velocity` already includes, in cells a second.
    wind: Vec3,
    contents: Contents,
    is_empty: bool,
    /// The seconds that have been simulated.
    age: f64,
    solids: Solids,
    advection: Advection,
    swirl: VorticityConfinement,
    pressure: Pressure,
}

impl Gas {
    pub fn new(grid: Grid, burns: bool) -> Self {
        Self {
            grid,
            velocity: grid.faces(),
            wind: Vec3::ZERO,
            contents: Contents::new(grid, burns),
            is_empty: true,
            age: 0.0,
            solids: Solids::new(grid),
            advection: Advection::new(grid),
            swirl: VorticityConfinement::new(grid),
            pressure: Pressure::new(grid),
        }
    }

    pub fn is_idle(&self, surroundings: &Surroundings) -> bool {
        self.is_empty && grid_emitters(self.grid, surroundings).next().is_none()
    }

    /// Advances the gas by `dt` seconds. Returns the remaining divergence.
    pub fn step(&mut self, dt: f32, surroundings: &Surroundings) -> f32 {
        let (tuning, speed_limit) = (&surroundings.tuning, f32::from(MAX_TRAVEL) / dt);
        if self.solids.follow(surroundings.obstacles.iter(), tuning.is_closed, speed_limit) {
            self.pressure.is_fluid.copy_from_slice(&self.solids.open);
            self.pressure.prepare(&self.solids.passable, |_, _| 0.5);
        }
        self.advect_velocity(dt, tuning.is_closed);
        let wind = if tuning.is_closed { Vec3::ZERO } else { surroundings.wind };
        self.accelerate(dt, surroundings.gravity, sanitize(wind / self.grid.cell, speed_limit), tuning);
        for source in grid_emitters(self.grid, surroundings) {
            self.contents.feed(dt, self.age, &source, &self.solids, self.is_empty);
            self.sway(dt, &source, surroundings.gravity * tuning.buoyancy);
            source.drive_velocity(&self.grid, &self.solids, &mut self.velocity, speed_limit);
            self.is_empty = false;
        }
        self.contents.burn(dt);
        self.apply_open_boundary();
        self.solids.enforce_wall_velocity(&mut self.velocity);
        let divergence = self.pressure.project(&mut self.velocity, &self.contents.expansion, TOLERANCE / dt);
        self.advection.trace_cells(&self.velocity, &self.solids, dt, tuning.is_closed);
        self.contents.advect(&mut self.advection);
        self.contents.decay(dt, tuning, &self.solids.open);
        self.age += f64::from(dt);
        self.is_empty = self.contents.is_empty();
        if self.is_empty {
            self.velocity.iter_mut().zip(self.wind.to_array()).for_each(|(speeds, wind)| speeds.fill(wind));
            self.pressure.rescale(0.0);
        }
        divergence * dt
    }

    /// Advects the velocity, with half of the last pressure applied first. If all the pressure came afterwards, it
    /// would slow each eddy instead of turning it.
    fn advect_velocity(&mut self, dt: f32, is_closed: bool) {
        self.advection.set_flow(&self.velocity);
        self.pressure.apply(&mut self.velocity, 0.5);
        self.advection.advect_velocity(&mut self.velocity, dt, is_closed);
        // Undo that half, because the projection applies the whole of the last pressure.
        self.pressure.apply(&mut self.velocity, -0.5);
    }

    /// Applies buoyancy, vorticity confinement and damping. A change in the wind reaches the whole box at once.
    fn accelerate(&mut self, dt: f32, gravity: Vec3, wind: Vec3, tuning: &Tuning) {
        let Self { grid, contents, .. } = self;
        let swirl = self.swirl.force(&self.velocity, &contents.smoke, &contents.heat);
        let (lift, old_wind) = (-gravity / grid.cell * tuning.buoyancy * dt, std::mem::replace(&mut self.wind, wind));
        let (spin, kept, limit) = (tuning.swirl * dt, libm::expf(-tuning.damping * dt), f32::from(MAX_TRAVEL) / dt);
        for (axis, speeds) in self.velocity.iter_mut().enumerate() {
            let (stride, lift, wind, old_wind) = (grid.strides[axis], lift[axis], wind[axis], old_wind[axis]);
            grid.update(speeds, |span| {
                let (heat, heat_below) = (span.of(&contents.heat), span.below(&contents.heat, stride));
                let (swirl, swirl_below) = (span.of(&swirl[axis]), span.below(&swirl[axis], stride));
                move |at, speed| {
                    let gain = lift * (heat[at] + heat_below[at]) + spin * (swirl[at] + swirl_below[at]);
                    fast_clamp(wind + (speed - old_wind) * kept + 0.5 * gain, -limit, limit)
                }
            });
        }
    }

    /// Adds a veering draught at an emitter, since real air is never still. The draught bends the plume, and the bends
    /// roll up.
    fn sway(&mut self, dt: f32, source: &GridEmitter, lift: Vec3) {
        let (first, second) = lift.normalize_or(Vec3::Y).any_orthonormal_pair();
        let veer = first * libm::sinf(phase(self.age, 5.3)) + second * libm::sinf(phase(self.age, 4.1));
        let strength = SWAY * lift.length() * source.emitter.temperature.abs().min(1.0) * source.emitter.rate.min(1.0);
        let gain = sanitize(veer * strength * dt / self.grid.cell, f32::from(MAX_TRAVEL) / dt);
        for (_, index, cover) in source.cells(&self.grid, &self.solids) {
            (0..3).for_each(|axis| self.velocity[axis][index] += gain[axis] * cover);
        }
    }

    /// Sets the boundary of an open box. Outflow keeps its velocity, and inflow has the wind's.
    fn apply_open_boundary(&mut self) {
        let grid = self.grid;
        for (axis, speeds) in self.velocity.iter_mut().enumerate() {
            let (wind, stride) = (self.wind[axis], grid.strides[axis]);
            if grid.counts[axis] > 1 {
                let choose = |inner: f32, outwards: f32| if inner * outwards > 0.0 { inner } else { wind };
                grid.for_layer(axis, 1, |face| speeds[face] = choose(speeds[face + stride], -1.0));
                grid.for_layer(axis, grid.counts[axis] + 1, |face| speeds[face] = choose(speeds[face - stride], 1.0));
            }
            for side in 0..3 {
                grid.for_layer(side, 0, |ghost| speeds[ghost] = wind);
                if side != axis {
                    grid.for_layer(side, grid.counts[side] + 1, |ghost| speeds[ghost] = wind);
                }
            }
        }
    }

    pub fn amount(&self) -> f32 {
        self.grid.dot(&self.contents.smoke, &self.solids.open) as f32 * self.grid.cell_volume()
    }

    pub fn centre(&self) -> Option<Vec3> {
        self.grid.centre_of(|index| self.contents.smoke[index])
    }

    pub fn write(&self, cells: &mut Vec<GasCell>) {
        if !self.is_empty {
            self.contents.write(cells);
        }
    }
}

/// The phase of a wave whose `speed` is in radians a second. Wrapping in f64 keeps it precise however long a scene
/// runs.
fn phase(age: f64, speed: f64) -> f32 {
    (age * speed % std::f64::consts::TAU) as f32
}

/// The emitters that feed a gas. Negative rates are ignored, because gas cannot be drained.
fn grid_emitters(grid: Grid, surroundings: &Surroundings) -> impl Iterator<Item = GridEmitter> {
    let feeding = surroundings.emitters.iter().filter(|emitter| emitter.rate > 0.0);
    feeding.filter_map(move |emitter| GridEmitter::new(&grid, emitter))
}
