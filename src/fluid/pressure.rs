//! Finds the pressure that stops cells from gaining or losing volume, and applies it. The method is
//! conjugate gradients with a multigrid cycle as preconditioner, starting from the last pressure.

use super::grid::{Faces, Field, Grid};
use super::multigrid::Multigrid;
use super::pockets::Pockets;

/// Far more than any sane scene needs. It bounds the time that an insane one takes.
const MOST_ITERATIONS: usize = 40;

pub struct Pressure {
    grid: Grid,
    /// 1 for the cells whose pressure is sought, and 0 for those where it is zero.
    pub is_fluid: Field,
    /// How much a difference in pressure speeds up each face.
    weights: Faces,
    multigrid: Multigrid,
    pockets: Pockets,
    pressure: Field,
    residual: Field,
    estimate: Field,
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
            estimate: grid.field(),
            direction: grid.field(),
            scratch: grid.field(),
        }
    }

    /// Sets up the equation for `is_fluid`. Given a fluid cell and a neighbour that is not, `edge` says
    /// what share of the way between them the fluid reaches.
    pub fn prepare(&mut self, passable: &Faces, edge: impl Fn(usize, usize) -> f32 + Sync) {
        let Self { grid, is_fluid, weights, multigrid, .. } = self;
        let (is_fluid, equation) = (&*is_fluid, &mut multigrid.finest);
        equation.anchors.fill(0.0);
        for (axis, stride) in grid.strides.into_iter().enumerate() {
            let flatness = grid.cell.max_element() / grid.cell[axis];
            let (weight, passable) = (flatness * flatness, &passable[axis]);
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

    /// Scales the first guess, for when the next step is longer or shorter than the last.
    pub fn rescale(&mut self, factor: f32) {
        self.grid.update(&mut self.pressure, |_| move |_, pressure| pressure * factor);
    }

    /// Makes each cell grow by its `expansion`, to within `tolerance`, and returns the largest error
    /// that the velocities then show. All three are shares of a cell's volume, per second.
    pub fn project(&mut self, velocity: &mut Faces, expansion: &[f32], tolerance: f32) -> f32 {
        self.project_within(MOST_ITERATIONS, velocity, expansion, tolerance)
    }

    /// As `project`, but giving up after so many iterations.
    pub fn project_within(
        &mut self,
        iterations: usize,
        velocity: &mut Faces,
        expansion: &[f32],
        tolerance: f32,
    ) -> f32 {
        self.find_demand(velocity, expansion);
        self.pockets.balance(&mut self.pressure);
        self.multigrid.finest.find_residual(&self.pressure, &self.scratch, &mut self.residual);
        self.solve(iterations, tolerance);
        self.apply(velocity, 1.0);
        self.find_demand(velocity, expansion);
        self.grid.largest(&self.scratch)
    }

    /// Gives the velocity a share of the push of the last pressure.
    pub fn apply(&self, velocity: &mut Faces, share: f32) {
        for ((velocity, weights), stride) in velocity.iter_mut().zip(&self.weights).zip(self.grid.strides) {
            self.grid.update(velocity, |span| {
                let (lower, upper) = (span.below(&self.pressure, stride), span.of(&self.pressure));
                let weights = span.of(weights);
                move |at, speed| speed - share * weights[at] * (upper[at] - lower[at])
            });
        }
    }

    /// Leaves in `scratch` how much faster each cell should grow than it does.
    fn find_demand(&mut self, [x, y, z]: &Faces, expansion: &[f32]) {
        let [_, row, plane] = self.grid.strides;
        self.grid.update(&mut self.scratch, |span| {
            let [left, down, back] = [span.of(x), span.of(y), span.of(z)];
            let [right, up, front] = [span.above(x, 1), span.above(y, row), span.above(z, plane)];
            let (expansion, is_fluid) = (span.of(expansion), span.of(&self.is_fluid));
            move |at, _| {
                is_fluid[at] * (expansion[at] - (right[at] - left[at]) - (up[at] - down[at]) - (front[at] - back[at]))
            }
        });
        self.pockets.balance(&mut self.scratch);
    }

    fn solve(&mut self, iterations: usize, tolerance: f32) {
        let Self { grid, multigrid, pressure, residual, estimate, direction, scratch, .. } = self;
        let mut last_agreement = f64::INFINITY;
        for iteration in 0..iterations {
            // A guess that barely passes is still improved once, or a calm fluid would tremble at the tolerance.
            if grid.largest(residual) <= if iteration == 0 { tolerance * 0.01 } else { tolerance } {
                break;
            }
            self.pockets.balance(residual);
            multigrid.estimate(residual, estimate, scratch);
            let agreement = grid.dot(residual, estimate);
            let kept = (agreement / std::mem::replace(&mut last_agreement, agreement)) as f32;
            grid.update(direction, |span| {
                let estimate = span.of(estimate);
                move |at, direction| estimate[at] + kept * direction
            });
            multigrid.finest.apply(direction, scratch);
            let stride = (agreement / grid.dot(direction, scratch)) as f32;
            // Rounding has taken over.
            if !(stride > 0.0 && stride < 1e3) {
                direction.fill(0.0);
                break;
            }
            add_scaled(grid, pressure, direction, stride);
            add_scaled(grid, residual, scratch, -stride);
        }
    }
}

fn add_scaled(grid: &Grid, field: &mut [f32], other: &[f32], scale: f32) {
    grid.update(field, |span| {
        let other = span.of(other);
        move |at, value| value + scale * other[at]
    });
}
