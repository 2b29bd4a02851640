//! Advects fields by MacCormack's method. A semi-Lagrangian step reads each value from upstream. Half the error of
//! stepping forward again corrects it. The result is clamped to the values that it was read from.

use glam::{USizeVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::backtrace::{Backtrace, Direction};
use super::grid::{Faces, Field, Grid, LANES, Trilinear};
use super::solids::{MAX_TRAVEL, Solids};

#[derive(Clone, Serialize, Deserialize)]
pub struct Advection {
    backtrace: Backtrace,
    /// The furthest that any cell reads from in this step, in cells along each axis.
    reach: USizeVec3,
    /// Cells whose path could cross a solid, each with read weights that stop at the solid.
    near_solids: Vec<(usize, Trilinear)>,
    flow: Faces,
    estimate: Field,
    lower_bound: Field,
    upper_bound: Field,
}

/// The first and last cell of a block. The first cell starts a SIMD vector.
type Region = [USizeVec3; 2];

impl Advection {
    pub fn new(grid: Grid) -> Self {
        Self {
            backtrace: Backtrace::new(grid),
            reach: USizeVec3::ZERO,
            near_solids: Vec::new(),
            flow: grid.faces(),
            estimate: grid.field(),
            lower_bound: grid.field(),
            upper_bound: grid.field(),
        }
    }

    /// Sets the flow that `advect_velocity` advects along.
    pub fn set_flow(&mut self, velocity: &Faces) {
        self.flow.iter_mut().zip(velocity).for_each(|(flow, speeds)| flow.copy_from_slice(speeds));
    }

    /// Advects the velocity. An open box reads the outside air from its ghost cells.
    pub fn advect_velocity(&mut self, velocity: &mut Faces, dt: f32, is_closed: bool) {
        let everywhere = [USizeVec3::ONE, self.backtrace.grid.counts];
        for (axis, component) in velocity.iter_mut().enumerate() {
            self.backtrace.trace(&self.flow, Some(axis), dt, is_closed);
            self.predict(component, everywhere);
            self.correct(component, everywhere);
        }
    }

    /// Traces each cell back along the flow. Call this before `advect`.
    pub fn trace_cells(&mut self, velocity: &Faces, solids: &Solids, dt: f32, is_closed: bool) {
        self.backtrace.trace(velocity, None, dt, is_closed);
        self.near_solids.clear();
        let Backtrace { grid, travel, .. } = &self.backtrace;
        self.reach = travel.each_ref().map(|travel| grid.max_abs(travel) as usize + 1).into();
        for start in grid.row_starts().filter(|_| solids.has_solid_cells) {
            let row = grid.index(start);
            for (x, &clearance) in solids.clearance[row..][..grid.counts.x].iter().enumerate() {
                if clearance == 0 || clearance > MAX_TRAVEL + 1 {
                    continue;
                }
                let travel = Vec3::new(travel[0][row + x], travel[1][row + x], travel[2][row + x]);
                if travel.abs().max_element() >= f32::from(clearance) - 1.001 {
                    let cell = start.with_x(x + 1);
                    self.near_solids
                        .push((row + x, solids.trilinear_within_walls(cell, self.backtrace.source_of(cell, travel))));
                }
            }
        }
    }

    /// Advects a cell-centred field, never across a solid. Only the region around non-zero values is computed.
    pub fn advect(&mut self, field: &mut [f32]) {
        let Some(region) = self.region_reached_by(field) else { return };
        self.predict(field, region);
        for (index, trilinear) in &self.near_solids {
            let value = trilinear.read(&self.backtrace.grid, field);
            (self.estimate[*index], self.lower_bound[*index], self.upper_bound[*index]) = (value, value, value);
        }
        self.correct(field, region);
    }

    fn region_reached_by(&self, field: &[f32]) -> Option<Region> {
        let grid = &self.backtrace.grid;
        let (mut first, mut last) = (USizeVec3::MAX, USizeVec3::ZERO);
        for start in grid.row_starts() {
            let row = &field[grid.index(start)..][..grid.counts.x];
            if row.iter().fold(0, |bits, value| bits | value.to_bits()) != 0 {
                let is_nonzero = |value: &f32| *value != 0.0;
                first = first.min(start.with_x(row.iter().position(is_nonzero).unwrap_or(0) + 1));
                last = last.max(start.with_x(row.iter().rposition(is_nonzero).unwrap_or(0) + 1));
            }
        }
        let first = first.saturating_sub(self.reach).max(USizeVec3::ONE);
        let first = first.with_x(first.x - (first.x - 1) % LANES);
        (last != USizeVec3::ZERO).then(|| [first, (last + self.reach).min(grid.counts)])
    }

    fn predict(&mut self, field: &[f32], [first, last]: Region) {
        let (backtrace, grid) = (&self.backtrace, &self.backtrace.grid);
        let (plane, count) = (grid.strides[2], (last.x + 1 - first.x).div_ceil(LANES));
        let last_ghosts = (grid.counts.z + 1) * plane;
        self.estimate[last_ghosts..][..plane].copy_from_slice(&field[last_ghosts..][..plane]);
        let planes = grid
            .planes(&mut self.estimate)
            .zip(grid.planes(&mut self.lower_bound))
            .zip(grid.planes(&mut self.upper_bound));
        planes.for_each(|(((z, estimate), (_, lower_bound)), (_, upper_bound))| {
            let own = &field[z * plane..][..plane];
            estimate.copy_from_slice(own);
            for y in (first.y..last.y + 1).filter(|_| (first.z..=last.z).contains(&z)) {
                let (start, ghost) = (y * grid.strides[1] + first.x, y * grid.strides[1] + grid.counts.x + 1);
                let [values, lower_bound, upper_bound] = [&mut *estimate, lower_bound, upper_bound]
                    .map(|plane| &mut plane[start..].as_chunks_mut().0[..count]);
                let row = (USizeVec3::new(first.x, y, z), count);
                backtrace.read_row(field, row, Direction::Upstream, |vector, value, corners| {
                    values[vector] = value.to_array();
                    lower_bound[vector] = fold_corners(corners, f32x4::fast_min);
                    upper_bound[vector] = fold_corners(corners, f32x4::fast_max);
                });
                // The last vector of a row may have overwritten the ghost cell, so restore it.
                estimate[ghost] = own[ghost];
            }
        });
    }

    fn correct(&self, field: &mut [f32], [first, last]: Region) {
        let (grid, count) = (&self.backtrace.grid, (last.x + 1 - first.x).div_ceil(LANES));
        grid.planes(field).for_each(|(z, own)| {
            for y in (first.y..last.y + 1).filter(|_| (first.z..=last.z).contains(&z)) {
                let (start, ghost) = (USizeVec3::new(first.x, y, z), y * grid.strides[1] + grid.counts.x + 1);
                let [estimate, lower_bound, upper_bound] = [&self.estimate, &self.lower_bound, &self.upper_bound]
                    .map(|field| &field[grid.index(start)..].as_chunks().0[..count]);
                let outside = own[ghost];
                let values = &mut own[y * grid.strides[1] + first.x..].as_chunks_mut().0[..count];
                self.backtrace.read_row(
                    &self.estimate,
                    (start, count),
                    Direction::Downstream,
                    |vector, returned, _| {
                        let lanes = f32x4::from_array;
                        let value = lanes(estimate[vector]) + (lanes(values[vector]) - returned) * 0.5;
                        values[vector] =
                            value.fast_max(lanes(lower_bound[vector])).fast_min(lanes(upper_bound[vector])).to_array();
                    },
                );
                own[ghost] = outside;
            }
        });
    }
}

#[inline(always)]
fn fold_corners(corners: [f32x4; 8], choose: impl Fn(f32x4, f32x4) -> f32x4) -> [f32; LANES] {
    let of_four = |first: usize| {
        choose(choose(corners[first], corners[first + 1]), choose(corners[first + 2], corners[first + 3]))
    };
    choose(of_four(0), of_four(4)).to_array()
}
