//! The pressure projection, which stops cells from gaining or losing volume. It uses conjugate gradients with a
//! multigrid preconditioner, warm-started from the last pressure.

use serde::{Deserialize, Serialize};

use super::grid::{Faces, Field, Grid};
use super::multigrid::Multigrid;
use super::pockets::Pockets;

/// Bounds the time that an extreme scene takes. Ordinary scenes need far fewer iterations.
const MAX_ITERATIONS: usize = 40;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pressure {
    grid: Grid,
    /// 1 for a cell whose pressure is unknown, and 0 for a cell whose pressure is fixed at zero.
    pub is_fluid: Field,
    /// How much a difference in pressure speeds up each face.
    weights: Faces,
    multigrid: Multigrid,
    pockets: Pockets,
    pressure: Field,
    residual: Field,
    preconditioned: Field,
    direction: Field,
    scratch: Field,
}

impl Pressure {
    pub fn new(grid: Grid) -> Self {
        Self {
            grid,
            is_fluid: grid.field(),
            weights: grid.faces(),
            multigrid: Multigrid::new(grid),
            pockets: Pockets::default(),
            pressure: grid.field(),
            residual: grid.field(),
            preconditioned: grid.field(),
            direction: grid.field(),
            scratch: grid.field(),
        }
    }

    /// Builds the equation from `is_fluid`. `edge` takes a fluid cell and a neighbour that is not fluid. It returns the
    /// fraction of the way between them at which the fluid ends.
    pub fn prepare(&mut self, passable: &Faces, edge: impl Fn(usize, usize) -> f32 + Sync) {
        let Self { grid, is_fluid, weights, multigrid, .. } = self;
        let (is_fluid, equation) = (&*is_fluid, &mut multigrid.finest);
        equation.anchors.fill(0.0);
        for (axis, stride) in grid.strides.into_iter().enumerate() {
            let aspect = grid.cell.max_element() / grid.cell[axis];
            let (weight, passable) = (aspect * aspect, &passable[axis]);
            grid.update(&mut equation.links[axis], |span| {
                let (passable, lower, upper) = (span.of(passable), span.below(is_fluid, stride), span.of(is_fluid));
                move |at, _| weight * passable[at] * lower[at] * upper[at]
            });
            weights[axis].copy_from_slice(&equation.links[axis]);
            let swept = grid.swept();
            let sides = is_fluid[swept.start - stride..].iter().zip(&is_fluid[swept.clone()]);
            for (face, (lower, upper)) in swept.zip(sides) {
                if lower != upper && passable[face] > 0.0 {
                    let (inside, outside) = if *upper > 0.0 { (face, face - stride) } else { (face - stride, face) };
                    weights[axis][face] = weight / edge(inside, outside);
                    equation.anchors[inside] += weights[axis][face];
                }
            }
        }
        self.pockets.find(grid, is_fluid, &equation.anchors);
        multigrid.refresh();
        grid.update(&mut self.pressure, |span| {
            let is_fluid = span.of(is_fluid);
            move |at, pressure| pressure * is_fluid[at]
        });
    }

    /// Scales the initial guess. Call this when the next step is longer or shorter than the last.
    pub fn rescale(&mut self, factor: f32) {
        self.grid.update(&mut self.pressure, |_| move |_, pressure| pressure * factor);
    }

    /// Corrects the velocity so that each cell grows by its `expansion`, to within `tolerance`. Returns the largest
    /// remaining error. All three are fractions of a cell's volume per second.
    pub fn project(&mut self, velocity: &mut Faces, expansion: &[f32], tolerance: f32) -> f32 {
        self.project_within(MAX_ITERATIONS, velocity, expansion, tolerance)
    }

    /// Like `project`, but stops after `iterations`.
    pub fn project_within(
        &mut self,
        iterations: usize,
        velocity: &mut Faces,
        expansion: &[f32],
        tolerance: f32,
    ) -> f32 {
        self.compute_rhs(velocity, expansion);
        self.pockets.remove_mean(&mut self.pressure);
        self.multigrid.finest.find_residual(&self.pressure, &self.scratch, &mut self.residual);
        self.solve(iterations, tolerance);
        self.apply(velocity, 1.0);
        self.compute_rhs(velocity, expansion);
        self.grid.max_abs(&self.scratch)
    }

    /// Subtracts the last pressure's gradient, scaled by `share`, from the velocity.
    pub fn apply(&self, velocity: &mut Faces, share: f32) {
        for ((velocity, weights), stride) in velocity.iter_mut().zip(&self.weights).zip(self.grid.strides) {
            self.grid.update(velocity, |span| {
                let (lower, upper) = (span.below(&self.pressure, stride), span.of(&self.pressure));
                let weights = span.of(weights);
                move |at, speed| speed - share * weights[at] * (upper[at] - lower[at])
            });
        }
    }

    /// Writes the equation's right-hand side to `scratch`: how much faster each cell should grow than it does.
    fn compute_rhs(&mut self, [x, y, z]: &Faces, expansion: &[f32]) {
        let [_, row, plane] = self.grid.strides;
        self.grid.update(&mut self.scratch, |span| {
            let [left, down, back] = [span.of(x), span.of(y), span.of(z)];
            let [right, up, front] = [span.above(x, 1), span.above(y, row), span.above(z, plane)];
            let (expansion, is_fluid) = (span.of(expansion), span.of(&self.is_fluid));
            move |at, _| {
                is_fluid[at] * (expansion[at] - (right[at] - left[at]) - (up[at] - down[at]) - (front[at] - back[at]))
            }
        });
        self.pockets.remove_mean(&mut self.scratch);
    }

    fn solve(&mut self, iterations: usize, tolerance: f32) {
        let Self { grid, multigrid, pressure, residual, preconditioned, direction, scratch, .. } = self;
        let mut last_rho = f64::INFINITY;
        for iteration in 0..iterations {
            // A guess that barely passes is still improved once, or a calm fluid would tremble at the tolerance.
            if grid.max_abs(residual) <= if iteration == 0 { tolerance * 0.01 } else { tolerance } {
                break;
            }
            self.pockets.remove_mean(residual);
            multigrid.precondition(residual, preconditioned, scratch);
            let rho = grid.dot(residual, preconditioned);
            let beta = (rho / std::mem::replace(&mut last_rho, rho)) as f32;
            grid.update(direction, |span| {
                let preconditioned = span.of(preconditioned);
                move |at, direction| preconditioned[at] + beta * direction
            });
            multigrid.finest.apply(direction, scratch);
            let alpha = (rho / grid.dot(direction, scratch)) as f32;
            // Rounding error dominates, so further iterations would do harm.
            if !(alpha > 0.0 && alpha < 1e3) {
                direction.fill(0.0);
                break;
            }
            add_scaled(grid, pressure, direction, alpha);
            add_scaled(grid, residual, scratch, -alpha);
        }
    }
}

fn add_scaled(grid: &Grid, field: &mut [f32], other: &[f32], scale: f32) {
    grid.update(field, |span| {
        let other = span.of(other);
        move |at, value| value + scale * other[at]
    });
}
