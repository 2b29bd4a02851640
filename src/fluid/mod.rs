//! Smoke, fire and water on a staggered grid. It knows no nodes, files or clocks, gives the same
//! bits on any number of threads, and stays finite whatever it is given.

mod advection;
mod backtrace;
mod emitter;
mod gas;
mod grid;
mod inputs;
mod multigrid;
mod pockets;
mod pressure;
mod solids;
mod sweep;
#[cfg(test)]
mod tests;
mod voxelize;
mod water;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use gas::Gas;
use grid::Grid;
use inputs::{sanitize, sanitize_number};
use water::Water;

pub use gas::GasCell;
pub use inputs::{Emitter, Kind, Layout, Mass, Obstacle, Surroundings, Tuning};
pub use water::{Push, Surface};

#[derive(Clone, Serialize, Deserialize)]
enum Contents {
    Gas(Box<Gas>),
    Water(Box<Water>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fluid {
    layout: Layout,
    contents: Contents,
    divergence: f32,
}

impl Fluid {
    /// `level` is the fraction of the box's height that water starts at. Check `layout.bytes()` first, as this
    /// allocates the grids.
    pub fn new(layout: Layout, level: f32) -> Self {
        let grid = Grid::new(layout.cells().as_usizevec3(), layout.sanitized_size());
        let contents = match layout.kind {
            Kind::Water => Contents::Water(Box::new(Water::new(grid, sanitize_number(level, 1.0)))),
            kind => Contents::Gas(Box::new(Gas::new(grid, kind == Kind::Fire))),
        };
        Self { layout, contents, divergence: 0.0 }
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn step(&mut self, dt: f32, surroundings: &Surroundings) {
        let dt = sanitize_number(dt, 1.0).max(1e-6);
        let surroundings = Surroundings {
            gravity: sanitize(surroundings.gravity, 1e4),
            wind: sanitize(surroundings.wind, 1e4),
            tuning: surroundings.tuning.sanitized(),
            ..*surroundings
        };
        self.divergence = match &mut self.contents {
            Contents::Gas(gas) if gas.is_idle(&surroundings) => 0.0,
            // Entering the thread pool once saves waking it for each of the many short passes.
            Contents::Gas(gas) => rayon::scope(|_| gas.step(dt, &surroundings)),
            Contents::Water(water) => rayon::scope(|_| water.step(dt, &surroundings)),
        };
    }

    /// Cubic metres of water, or of smoke at density 1.
    pub fn amount(&self) -> f32 {
        match &self.contents {
            Contents::Gas(gas) => gas.amount(),
            Contents::Water(water) => water.amount(),
        }
    }

    /// The mean position of the water or smoke; the middle of the box if there is none.
    pub fn centre(&self) -> Vec3 {
        let centre = match &self.contents {
            Contents::Gas(gas) => gas.centre(),
            Contents::Water(water) => water.centre(),
        };
        centre.unwrap_or_default()
    }

    /// The largest fraction of its volume that a cell gained or lost in the last step. This leaves out expansion by
    /// emitters and burning, and the uniform compression of a sealed space.
    pub fn divergence(&self) -> f32 {
        self.divergence
    }

    /// The force of the water on each obstacle that had a mass in the last step, in the order of the obstacles.
    pub fn pushes(&self) -> &[Push] {
        match &self.contents {
            Contents::Gas(_) => &[],
            Contents::Water(water) => water.pushes(),
        }
    }

    /// Replaces `cells` with those of a gas, x changing fastest and then y. Water and empty air give none.
    pub fn write_gas(&self, cells: &mut Vec<GasCell>) {
        cells.clear();
        if let Contents::Gas(gas) = &self.contents {
            gas.write(cells);
        }
    }

    /// Replaces `surface` with that of the water. A gas gives no triangles.
    pub fn write_surface(&self, surface: &mut Surface) {
        surface.clear();
        if let Contents::Water(water) = &self.contents {
            water.write(surface);
        }
    }
}
