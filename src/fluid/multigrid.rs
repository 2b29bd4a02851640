//! The pressure equation on ever coarser grids, and a V-cycle that approximately solves it in linear time. Coarse links
//! are sums of fine links, so every level sees the walls and the water's surface.

use glam::USizeVec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::grid::{Faces, Field, Grid};
use super::sweep::Span;

/// Two Jacobi sweeps with these weights are the Chebyshev polynomial that best damps rough errors.
const SMOOTHING: [f32; 2] = [0.5695, 1.732];
/// A link between coarse cells is twice as long as the links that it sums.
const COARSENING: f32 = 0.5;

/// For each cell, `diagonal * own - sum(link * neighbour) = rhs`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Equation {
    pub grid: Grid,
    /// The coupling across each face whose two cells both have an unknown pressure.
    pub links: Faces,
    /// For each cell, the sum of its links to cells where the pressure is fixed at zero.
    pub anchors: Field,
    diagonal: Field,
    /// The reciprocal of `diagonal`, or zero for a cell that has no unknown.
    inverse_diagonal: Field,
}

impl Equation {
    fn new(grid: Grid) -> Self {
        Self {
            grid,
            links: grid.faces(),
            anchors: grid.field(),
            diagonal: grid.field(),
            inverse_diagonal: grid.field(),
        }
    }

    #[inline(always)]
    fn links_around(&self, span: Span) -> [&[f32]; 6] {
        let ([x, y, z], [_, row, plane]) = (&self.links, self.grid.strides);
        [span.of(x), span.above(x, 1), span.of(y), span.above(y, row), span.of(z), span.above(z, plane)]
    }

    #[inline(always)]
    fn neighbour_sum<'a>(&'a self, span: Span, values: &'a [f32]) -> impl Fn(usize) -> f32 + 'a {
        let (links, around) = (self.links_around(span), span.around(&self.grid, values));
        #[inline(always)]
        move |at| {
            (links[0][at] * around[0][at] + links[1][at] * around[1][at])
                + (links[2][at] * around[2][at] + links[3][at] * around[3][at])
                + (links[4][at] * around[4][at] + links[5][at] * around[5][at])
        }
    }

    fn find_diagonal(&mut self) {
        let mut diagonal = std::mem::take(&mut self.diagonal);
        self.grid.update(&mut diagonal, |span| {
            let ([left, right, down, up, back, front], anchors) = (self.links_around(span), span.of(&self.anchors));
            move |at, _| anchors[at] + left[at] + right[at] + down[at] + up[at] + back[at] + front[at]
        });
        self.grid.update(&mut self.inverse_diagonal, |span| {
            let diagonal = span.of(&diagonal);
            move |at, _| if diagonal[at] > 0.0 { 1.0 / diagonal[at] } else { 0.0 }
        });
        self.diagonal = diagonal;
    }

    pub fn apply(&self, values: &[f32], result: &mut [f32]) {
        self.grid.update(result, |span| {
            let (neighbours, own, diagonal) =
                (self.neighbour_sum(span, values), span.of(values), span.of(&self.diagonal));
            move |at, _| diagonal[at] * own[at] - neighbours(at)
        });
    }

    pub fn find_residual(&self, values: &[f32], rhs: &[f32], residual: &mut [f32]) {
        self.grid.update(residual, |span| {
            let (neighbours, own, diagonal) =
                (self.neighbour_sum(span, values), span.of(values), span.of(&self.diagonal));
            let rhs = span.of(rhs);
            move |at, _| rhs[at] + neighbours(at) - diagonal[at] * own[at]
        });
    }

    fn smooth(&self, values: &[f32], rhs: &[f32], weight: f32, result: &mut [f32]) {
        self.grid.update(result, |span| {
            let (neighbours, own) = (self.neighbour_sum(span, values), span.of(values));
            let (rhs, inverse) = (span.of(rhs), span.of(&self.inverse_diagonal));
            move |at, _| own[at] + weight * (inverse[at] * (rhs[at] + neighbours(at)) - own[at])
        });
    }

    fn coarsen(&mut self, fine: &Self) {
        restrict(&self.grid, &mut self.anchors, &fine.grid, &fine.anchors, COARSENING);
        let corners = fine.grid.corners();
        for (axis, links) in self.links.iter_mut().enumerate() {
            let [first, second] = [[2, 4], [1, 4], [1, 2]][axis].map(|corner| corners[corner]);
            for cell in self.grid.row_starts() {
                let children = &fine.links[axis][fine.grid.index(cell * 2 - 1)..];
                for (x, link) in links[self.grid.index(cell)..][..self.grid.counts.x].iter_mut().enumerate() {
                    let child = |offset: usize| children[2 * x + offset];
                    *link = COARSENING * (child(0) + child(first) + child(second) + child(first + second));
                }
            }
        }
        self.find_diagonal();
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Level {
    equation: Equation,
    rhs: Field,
    solution: Field,
    scratch: Field,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Multigrid {
    pub finest: Equation,
    coarser: Vec<Level>,
}

impl Multigrid {
    pub fn new(grid: Grid) -> Self {
        let halve =
            |grid: &Grid| (grid.counts != USizeVec3::ONE).then(|| Grid::new((grid.counts + 1) / 2, grid.size()));
        let level = |grid: Grid| Level {
            equation: Equation::new(grid),
            rhs: grid.field(),
            solution: grid.field(),
            scratch: grid.field(),
        };
        Self { finest: Equation::new(grid), coarser: std::iter::successors(halve(&grid), halve).map(level).collect() }
    }

    /// Rebuilds the coarse levels. Call this after changing the links or anchors of the finest equation.
    pub fn refresh(&mut self) {
        self.finest.find_diagonal();
        let mut finer = &self.finest;
        for level in &mut self.coarser {
            level.equation.coarsen(finer);
            finer = &level.equation;
        }
    }

    /// Runs one V-cycle. As an operator on `rhs` it is symmetric, which conjugate gradients require.
    pub fn precondition(&mut self, rhs: &[f32], solution: &mut [f32], scratch: &mut [f32]) {
        cycle(&self.finest, &mut self.coarser, rhs, solution, scratch);
    }
}

fn cycle(equation: &Equation, coarser: &mut [Level], rhs: &[f32], solution: &mut [f32], scratch: &mut [f32]) {
    equation.grid.update(scratch, |span| {
        let (rhs, inverse) = (span.of(rhs), span.of(&equation.inverse_diagonal));
        move |at, _| SMOOTHING[0] * inverse[at] * rhs[at]
    });
    equation.smooth(scratch, rhs, SMOOTHING[1], solution);
    if let Some((next, rest)) = coarser.split_first_mut() {
        equation.find_residual(solution, rhs, scratch);
        restrict(&next.equation.grid, &mut next.rhs, &equation.grid, scratch, 1.0);
        cycle(&next.equation, rest, &next.rhs, &mut next.solution, &mut next.scratch);
        prolong(equation, solution, next);
    }
    equation.smooth(solution, rhs, SMOOTHING[1], scratch);
    equation.smooth(scratch, rhs, SMOOTHING[0], solution);
}

fn restrict(coarse: &Grid, sums: &mut [f32], fine: &Grid, values: &[f32], scale: f32) {
    let ([_, row, plane], count) = (fine.strides, coarse.counts.x);
    coarse.planes(sums).for_each(|(z, sums)| {
        for y in 1..=coarse.counts.y {
            let first = fine.index(USizeVec3::new(1, 2 * y - 1, 2 * z - 1));
            let pairs = |offset: usize| &values[first + offset..].as_chunks::<2>().0[..count];
            let rows = [pairs(0), pairs(row), pairs(plane), pairs(plane + row)];
            for (x, sum) in sums[y * coarse.strides[1] + 1..][..count].iter_mut().enumerate() {
                let side = |side: usize| (rows[0][x][side] + rows[1][x][side]) + (rows[2][x][side] + rows[3][x][side]);
                *sum = scale * (side(0) + side(1));
            }
        }
    });
}

fn prolong(fine: &Equation, values: &mut [f32], coarse: &Level) {
    let (grid, count) = (&fine.grid, coarse.equation.grid.counts.x);
    grid.planes(values).for_each(|(z, values)| {
        for y in 1..=grid.counts.y {
            let parents =
                &coarse.solution[coarse.equation.grid.index(USizeVec3::new(1, y.div_ceil(2), z.div_ceil(2)))..];
            let diagonals = fine.diagonal[grid.index(USizeVec3::new(1, y, z))..].as_chunks::<2>().0;
            let pairs = values[y * grid.strides[1] + 1..].as_chunks_mut::<2>().0;
            for ((pair, diagonals), parent) in pairs.iter_mut().zip(diagonals).zip(&parents[..count]) {
                pair[0] += if diagonals[0] > 0.0 { *parent } else { 0.0 };
                pair[1] += if diagonals[1] > 0.0 { *parent } else { 0.0 };
            }
        }
    });
}
