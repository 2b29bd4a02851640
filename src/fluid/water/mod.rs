//! Water with a free surface, kept as the share of each cell that it fills. Cells that are at least
//! half full have a pressure; thinner water flies as spray, or goes with the water that it touches.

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

use super::advection::Advection;
use super::grid::{Faces, Field, Grid};
use super::inputs::{Surroundings, bounded};
use super::nozzle::Nozzle;
use super::pressure::Pressure;
use super::solids::Solids;
use bodies::Bodies;

pub use body::Push;
pub use surface::Surface;

/// The share of its volume that a cell may gain or lose in a substep.
const TOLERANCE: f32 = 1e-4;
/// The most cells that water crosses in a substep.
const LONGEST_MOVE: f32 = 0.9;
const MOST_SUBSTEPS: f32 = 4.0;

pub struct Water {
    grid: Grid,
    velocity: Faces,
    /// From 0 to 1. It runs on through floating bodies, and one cell into solids and ghosts.
    fill: Field,
    /// The cells' worth of water that there should be. Unknown until the solids are.
    owed: Option<f64>,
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

    fn from(self, index: usize) -> usize {
        index.wrapping_add_signed(self.offset)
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
            owed: None,
            expansion: grid.field(),
            scratch: grid.faces(),
            last_substep: 1.0,
            solids: Solids::new(grid),
            bodies: Bodies::default(),
            advection: Advection::new(grid),
            pressure: Pressure::new(grid),
        }
    }

    /// Returns the divergence that is left.
    pub fn step(&mut self, dt: f32, surroundings: &Surroundings) -> f32 {
        let (grid, speed_limit) = (self.grid, LONGEST_MOVE * MOST_SUBSTEPS / dt);
        // Under more than this, ripples would be too quick for the shortest substep.
        let gravity =
            bounded(surroundings.gravity, 0.5 * grid.cell.max_element() * (MOST_SUBSTEPS / dt) * (MOST_SUBSTEPS / dt));
        let down = Down::new(&grid, gravity);
        let walls = surroundings.obstacles.iter().filter(|obstacle| obstacle.mass.is_none());
        self.solids.follow(walls, true, speed_limit);
        self.bodies.stir(dt, surroundings, &grid, &mut self.velocity);
        let mut owed = self.owed.unwrap_or_else(|| {
            // Bodies that start in the water take its place, as walls do.
            self.bodies.float(dt, surroundings, &grid, &self.fill, &self.velocity);
            self.cells_of_water()
        });
        self.expansion.fill(0.0);
        for nozzle in surroundings.emitters.iter().filter_map(|emitter| Nozzle::new(&grid, emitter)) {
            owed = (owed + self.pour(dt, &nozzle)).clamp(0.0, owed.max(self.room()));
            nozzle.blow(&grid, &self.solids, &mut self.velocity, speed_limit);
        }
        self.owed = Some(owed);
        let substeps = self.count_substeps(dt, gravity);
        let (substep, mut divergence) = (dt / substeps as f32, 0.0);
        self.pressure.rescale(substep / std::mem::replace(&mut self.last_substep, substep));
        for number in 0..substeps {
            self.advection.set_flow(&self.velocity);
            self.advection.carry_velocity(&mut self.velocity, substep, true);
            self.find_liquid();
            self.accelerate(substep, gravity, surroundings.tuning.damping, down);
            self.solids.impose(&mut self.velocity);
            divergence += substep * self.pressure.project(&mut self.velocity, &self.expansion, TOLERANCE / substep);
            self.extend_velocity(speed_limit);
            self.transport(substep, number % 2 == 1);
            self.extend_fill(down);
        }
        self.tidy(dt, down);
        self.bodies.float(dt, surroundings, &grid, &self.fill, &self.velocity);
        self.restore_volume(owed, down);
        self.extend_fill(down);
        divergence
    }

    fn count_substeps(&self, dt: f32, gravity: Vec3) -> usize {
        let fall = gravity.length() / self.grid.cell.max_element() * dt;
        let speed = self.velocity.iter().map(|speeds| self.grid.largest(speeds)).fold(self.solids.top_speed, f32::max);
        let (for_flow, for_ripples) = (speed * dt / LONGEST_MOVE, (2.0 * fall * dt).sqrt());
        for_flow.max(for_ripples).ceil().clamp(1.0, MOST_SUBSTEPS) as usize
    }

    fn find_liquid(&mut self) {
        let Self { grid, fill, solids, pressure, .. } = self;
        grid.update(&mut pressure.is_fluid, |span| {
            let (fill, open) = (span.of(fill), span.of(&solids.open));
            move |at, _| f32::from(fill[at] * open[at] >= 0.5)
        });
        // The floor keeps the equation well conditioned when the surface grazes a centre.
        pressure.prepare(&solids.passable, |wet, dry| surface_between(fill[wet], fill[dry]).max(0.02));
    }

    fn cells_of_water(&self) -> f64 {
        (self.grid.dot(&self.fill, &self.solids.open) - self.bodies.displaced_cells).max(0.0)
    }

    /// How many cells' worth of water the box can hold.
    fn room(&self) -> f64 {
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

/// The share of the way from a cell that is at least half full, to one that is not, at which the
/// surface lies. It is exact for a level surface.
fn surface_between(wet: f32, dry: f32) -> f32 {
    let (depth, height) = ((2.0 * wet - 1.0) * (0.5 + dry), (1.0 - 2.0 * dry) * (1.5 - wet));
    depth / (depth + height)
}
