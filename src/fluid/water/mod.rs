//! Water with a free surface, stored as the fraction of each cell that it fills (volume of fluid). Cells that are at
//! least half full are liquid, and have a pressure. Thinner water flies as spray, or moves with the liquid that it
//! touches.

mod bodies;
mod body;
#[cfg(test)]
mod floating_tests;
mod motion;
mod surface;
#[cfg(test)]
mod tests;
mod transport;
mod volume;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::advection::Advection;
use super::emitter::GridEmitter;
use super::grid::{Faces, Field, Grid};
use super::inputs::{Surroundings, sanitize};
use super::pressure::Pressure;
use super::solids::Solids;
use bodies::Bodies;

pub use body::Push;
pub use surface::Surface;

/// The share of its volume that a cell may gain or lose in a substep.
const TOLERANCE: f32 = 1e-4;
/// The most cells that water crosses in a substep.
const MAX_CFL: f32 = 0.9;
const MAX_SUBSTEPS: f32 = 4.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Water {
    grid: Grid,
    velocity: Faces,
    /// The filled fraction of each cell. It continues through floating bodies, and one cell into solids and ghost
    /// cells.
    fill: Field,
    /// The volume of water that there should be, in cells. `None` until the first step has placed the solids.
    target_volume: Option<f64>,
    /// How fast emitters swell each cell, per second.
    expansion: Field,
    scratch: [Field; 3],
    last_substep: f32,
    solids: Solids,
    bodies: Bodies,
    advection: Advection,
    pressure: Pressure,
}

/// The side of a cell that gravity points through most.
#[derive(Clone, Copy)]
struct Down {
    axis: usize,
    offset: isize,
}

impl Down {
    fn new(grid: &Grid, gravity: Vec3) -> Self {
        let gravity = gravity.normalize_or(Vec3::NEG_Y);
        let axis = gravity.abs().max_position();
        Self { axis, offset: grid.strides[axis] as isize * gravity[axis].signum() as isize }
    }

    fn below(self, index: usize) -> usize {
        index.wrapping_add_signed(self.offset)
    }

    fn above(self, index: usize) -> usize {
        index.wrapping_add_signed(-self.offset)
    }
}

impl Water {
    pub fn new(grid: Grid, level: f32) -> Self {
        let mut fill = grid.field();
        for layer in 1..=grid.counts.y {
            let share = (level * grid.counts.y as f32 - (layer - 1) as f32).clamp(0.0, 1.0);
            grid.for_layer(1, layer, |index| fill[index] = share);
        }
        grid.extend_to_ghosts(&mut fill);
        Self {
            grid,
            velocity: grid.faces(),
            fill,
            target_volume: None,
            expansion: grid.field(),
            scratch: grid.faces(),
            last_substep: 1.0,
            solids: Solids::new(grid),
            bodies: Bodies::default(),
            advection: Advection::new(grid),
            pressure: Pressure::new(grid),
        }
    }

    /// Advances the water by `dt` seconds. Returns the remaining divergence.
    pub fn step(&mut self, dt: f32, surroundings: &Surroundings) -> f32 {
        let (grid, speed_limit) = (self.grid, MAX_CFL * MAX_SUBSTEPS / dt);
        // Gravity is clamped, because under more the ripples would be too fast for the shortest substep.
        let gravity =
            sanitize(surroundings.gravity, 0.5 * grid.cell.max_element() * (MAX_SUBSTEPS / dt) * (MAX_SUBSTEPS / dt));
        let down = Down::new(&grid, gravity);
        let walls = surroundings.obstacles.iter().filter(|obstacle| obstacle.mass.is_none());
        self.solids.follow(walls, true, speed_limit);
        self.bodies.apply_reaction(dt, surroundings, &grid, &mut self.velocity);
        let mut target_volume = self.target_volume.unwrap_or_else(|| {
            // Bodies that start in the water take its place, as walls do.
            self.bodies.update_buoyancy(dt, surroundings, &grid, &self.fill, &self.velocity);
            self.cells_of_water()
        });
        self.expansion.fill(0.0);
        for source in surroundings.emitters.iter().filter_map(|emitter| GridEmitter::new(&grid, emitter)) {
            target_volume = (target_volume + self.pour(dt, &source)).clamp(0.0, target_volume.max(self.capacity()));
            source.drive_velocity(&grid, &self.solids, &mut self.velocity, speed_limit);
        }
        self.target_volume = Some(target_volume);
        let substeps = self.count_substeps(dt, gravity);
        let (substep, mut divergence) = (dt / substeps as f32, 0.0);
        self.pressure.rescale(substep / std::mem::replace(&mut self.last_substep, substep));
        for number in 0..substeps {
            self.advection.set_flow(&self.velocity);
            self.advection.advect_velocity(&mut self.velocity, substep, true);
            self.find_liquid();
            self.accelerate(substep, gravity, surroundings.tuning.damping, down);
            self.solids.enforce_wall_velocity(&mut self.velocity);
            divergence += substep * self.pressure.project(&mut self.velocity, &self.expansion, TOLERANCE / substep);
            self.extrapolate_velocity(speed_limit);
            self.transport(substep, number % 2 == 1);
            self.extrapolate_fill(down);
        }
        self.remove_fine_detail(dt, down);
        self.bodies.update_buoyancy(dt, surroundings, &grid, &self.fill, &self.velocity);
        self.restore_volume(target_volume, down);
        self.extrapolate_fill(down);
        divergence
    }

    fn count_substeps(&self, dt: f32, gravity: Vec3) -> usize {
        let fall = gravity.length() / self.grid.cell.max_element() * dt;
        let speed = self.velocity.iter().map(|speeds| self.grid.max_abs(speeds)).fold(self.solids.top_speed, f32::max);
        let (for_flow, for_ripples) = (speed * dt / MAX_CFL, (2.0 * fall * dt).sqrt());
        for_flow.max(for_ripples).ceil().clamp(1.0, MAX_SUBSTEPS) as usize
    }

    fn find_liquid(&mut self) {
        let Self { grid, fill, solids, pressure, .. } = self;
        grid.update(&mut pressure.is_fluid, |span| {
            let (fill, open) = (span.of(fill), span.of(&solids.open));
            move |at, _| f32::from(fill[at] * open[at] >= 0.5)
        });
        // The lower bound keeps the equation well conditioned when the surface is very near a cell's centre.
        pressure.prepare(&solids.passable, |wet, dry| surface_between(fill[wet], fill[dry]).max(0.02));
    }

    fn cells_of_water(&self) -> f64 {
        (self.grid.dot(&self.fill, &self.solids.open) - self.bodies.displaced_cells).max(0.0)
    }

    /// How many cells' worth of water the box can hold.
    fn capacity(&self) -> f64 {
        self.grid.dot(&self.solids.open, &self.solids.open) - self.bodies.displaced_cells
    }

    pub fn amount(&self) -> f32 {
        self.cells_of_water() as f32 * self.grid.cell_volume()
    }

    pub fn centre(&self) -> Option<Vec3> {
        let filled = self.grid.centre_of(|index| self.fill[index] * self.solids.open[index])?;
        let (displaced, water) = (self.bodies.displaced_cells as f32, self.cells_of_water() as f32);
        let centre = filled + (filled * displaced - self.bodies.displaced_moment) / water.max(1.0);
        Some(centre.clamp(self.grid.size() * -0.5, self.grid.size() * 0.5))
    }

    pub fn pushes(&self) -> &[Push] {
        &self.bodies.pushes
    }

    pub fn write(&self, surface: &mut Surface) {
        surface.build(&self.grid, &self.fill);
    }
}

/// Locates the surface between a cell that is at least half full and one that is not, as a fraction of the way from the
/// first. It is exact for a level surface.
fn surface_between(wet: f32, dry: f32) -> f32 {
    let (depth, height) = ((2.0 * wet - 1.0) * (0.5 + dry), (1.0 - 2.0 * dry) * (1.5 - wet));
    depth / (depth + height)
}
