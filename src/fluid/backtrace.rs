//! Traces each cell or face back along the flow for one step, and samples fields at the traced positions, four at a
//! time.

use std::ops::Range;

use glam::{USizeVec3, Vec3};
use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::grid::{Faces, Grid, LANES};
use super::solids::MAX_TRAVEL;
use super::sweep::fast_clamp;

/// This many vectors are located before any is read. A single loop for both would stall on its long dependency chain.
const BATCH: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Upstream,
    Downstream,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Backtrace {
    pub grid: Grid,
    /// How far the contents of each cell or face move in the step, in cells.
    pub travel: Faces,
    /// The first and last corner of the region that may be sampled, for each `Direction`.
    regions: [[Vec3; 2]; 2],
}

/// Four sample positions. Each is the offset of its first corner cell, and its fraction of the way to the last corner.
#[derive(Clone, Copy, Default)]
struct SamplePoints {
    offsets: [i32; LANES],
    fractions: [f32x4; 3],
}

impl Backtrace {
    pub fn new(grid: Grid) -> Self {
        Self { grid, travel: grid.faces(), regions: Default::default() }
    }

    /// Traces the faces across `face_axis`, or the cells if that is `None`.
    pub fn trace(&mut self, velocity: &Faces, face_axis: Option<usize>, dt: f32, is_closed: bool) {
        let (grid, reach) = (self.grid, f32::from(MAX_TRAVEL));
        let back = face_axis.map_or(0, |axis| grid.strides[axis]);
        for (axis, (travel, speeds)) in self.travel.iter_mut().zip(velocity).enumerate() {
            let (back, next) = if face_axis == Some(axis) { (0, 0) } else { (back, grid.strides[axis]) };
            grid.update(travel, |span| {
                let (lower, upper) = (span.of(speeds), span.above(speeds, next));
                let (lower_behind, upper_behind) = (span.below(speeds, back), span.below(&speeds[next..], back));
                move |at, _| {
                    let sum = (lower[at] + upper[at]) + (lower_behind[at] + upper_behind[at]);
                    fast_clamp(sum * (0.25 * dt), -reach, reach)
                }
            });
        }
        let counts = grid.counts.as_vec3();
        let inside = [Vec3::ONE, counts + face_axis.map_or(Vec3::ZERO, |axis| Vec3::AXES[axis] * 0.999)];
        // The ghost cells of an open box hold the inflow. They do not hold the outflow, so downstream reads stay
        // inside.
        self.regions = [if is_closed { inside } else { [Vec3::splat(0.001), counts + 0.999] }, inside];
    }

    /// The place upstream of a cell.
    pub fn source_of(&self, cell: USizeVec3, travel: Vec3) -> Vec3 {
        let [first, last] = self.regions[Direction::Upstream as usize];
        (cell.as_vec3() - travel).clamp(first, last)
    }

    /// Samples `field` for `count` vectors of cells, beginning at `start`. `take` receives each vector's number, its
    /// values, and the corners that they were interpolated from.
    #[inline(always)]
    pub fn read_row(
        &self,
        field: &[f32],
        (start, count): (USizeVec3, usize),
        direction: Direction,
        mut take: impl FnMut(usize, f32x4, [f32x4; 8]),
    ) {
        let [_, row, plane] = self.grid.strides;
        let line = |offset: usize| &field[offset..][..field.len() - plane - row];
        let (lines, index) = ([line(0), line(row), line(plane), line(plane + row)], self.grid.index(start));
        let mut batch = [SamplePoints::default(); BATCH];
        for first in (0..count).step_by(BATCH) {
            let vectors = first..count.min(first + BATCH);
            self.locate(start, vectors.clone(), direction, &mut batch);
            for (vector, SamplePoints { offsets, fractions: [x, y, z] }) in vectors.zip(&batch) {
                let corners = gather(lines, index + vector * LANES, *offsets);
                let mix = |low: f32x4, high: f32x4, part: &f32x4| low + (high - low) * *part;
                let along_x = |corner: usize| mix(corners[corner], corners[corner + 1], x);
                take(vector, mix(mix(along_x(0), along_x(2), y), mix(along_x(4), along_x(6), y), z), corners);
            }
        }
    }

    #[inline(always)]
    fn locate(&self, start: USizeVec3, vectors: Range<usize>, direction: Direction, batch: &mut [SamplePoints; BATCH]) {
        let start = start.with_x(start.x + vectors.start * LANES);
        let (index, [_, row, plane]) = (self.grid.index(start), self.grid.strides);
        let travel = |axis: usize| &self.travel[axis][index..].as_chunks::<LANES>().0[..vectors.len()];
        let (travel_x, travel_y, travel_z) = (travel(0), travel(1), travel(2));
        let [first, last] = self.regions[direction as usize].map(|corner| corner - start.as_vec3());
        let split = |travel: [f32; LANES], least: f32x4, most: f32x4| {
            let travel = f32x4::from_array(travel);
            let displacement =
                if direction == Direction::Upstream { -travel } else { travel }.fast_max(least).fast_min(most);
            // Baseline x86-64 has no SIMD floor. Truncation equals the floor once the number is positive.
            let whole = (displacement + 16.0).fast_trunc_int().round_float() - 16.0;
            (whole, displacement - whole)
        };
        let mut along = f32x4::from_array([0.0, 1.0, 2.0, 3.0]);
        for (vector, places) in batch[..vectors.len()].iter_mut().enumerate() {
            let (whole_x, part_x) = split(travel_x[vector], first.x - along, last.x - along);
            let (whole_y, part_y) = split(travel_y[vector], first.y.into(), last.y.into());
            let (whole_z, part_z) = split(travel_z[vector], first.z.into(), last.z.into());
            let offsets = (whole_x + whole_y * row as f32 + whole_z * plane as f32).fast_trunc_int().to_array();
            *places = SamplePoints { offsets, fractions: [part_x, part_y, part_z] };
            along += LANES as f32;
        }
    }
}

/// Loads the eight corners for each of four neighbouring cells, each at its own offset. `lines` are four slices of one
/// field, which start at the four rows that a cube touches.
#[inline(always)]
fn gather(lines: [&[f32]; 4], index: usize, offsets: [i32; LANES]) -> [f32x4; 8] {
    let first = |lane: usize| (index + lane).wrapping_add_signed(offsets[lane] as isize);
    let load = |line: &[f32], index: usize| f32x4::from_array(line[index..index + LANES].as_chunks().0[0]);
    let mut corners = [f32x4::ZERO; 8];
    // In a smooth flow the four offsets are mostly equal, and then one load serves all four lanes.
    if offsets == [offsets[0]; LANES] {
        for (pair, line) in corners.as_chunks_mut().0.iter_mut().zip(lines) {
            *pair = [load(line, first(0)), load(line, first(1))];
        }
    } else {
        for (pair, line) in corners.as_chunks_mut().0.iter_mut().zip(lines) {
            let lanes = [load(line, first(0)), load(line, first(1)), load(line, first(2)), load(line, first(3))];
            let [low, high, ..] = f32x4::transpose(lanes);
            *pair = [low, high];
        }
    }
    corners
}
