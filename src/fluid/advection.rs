//! Carries fields along the flow by MacCormack's method: a step back along the flow, corrected by
//! half the error of stepping forward again, and kept within the values that it was read from.

use glam::{USizeVec3, Vec3};
use rayon::prelude::*;
use wide::f32x4;

use super::grid::{Blend, Faces, Field, Grid, LANES, block};
use super::paths::{Direction, Paths};
use super::solids::{REACH, Solids};

pub struct Advection {
    paths: Paths,
    /// The most cells away that a cell reads from, along each axis.
    reach: USizeVec3,
    /// The cells that are so near to a solid that their path must be checked, and what they read.
    guarded: Vec<(usize, Blend)>,
    flow: Faces,
    rough: Field,
    least: Field,
    most: Field,
}

/// The first and last of a block of cells. The first is at the start of a vector.
type Region = [USizeVec3; 2];

impl Advection {
    pub fn new(grid: Grid) -> Self {
        Self {
            paths: Paths::new(grid),
            reach: USizeVec3::ZERO,
            guarded: Vec::new(),
            flow: grid.faces(),
            rough: grid.field(),
            least: grid.field(),
            most: grid.field(),
        }
    }

    /// Readies `carry_velocity`.
    pub fn set_flow(&mut self, velocity: &Faces) {
        self.flow.iter_mut().zip(velocity).for_each(|(flow, speeds)| flow.copy_from_slice(speeds));
    }

    /// An open box reads the outside from its ghosts.
    pub fn carry_velocity(&mut self, velocity: &mut Faces, dt: f32, is_closed: bool) {
        let everywhere = [USizeVec3::ONE, self.paths.grid.counts];
        for (axis, component) in velocity.iter_mut().enumerate() {
            self.paths.trace(&self.flow, Some(axis), dt, is_closed);
            self.step_back(component, everywhere);
            self.correct(component, everywhere);
        }
    }

    /// Readies `carry`.
    pub fn trace_cells(&mut self, velocity: &Faces, solids: &Solids, dt: f32, is_closed: bool) {
        self.paths.trace(velocity, None, dt, is_closed);
        self.guarded.clear();
        let Paths { grid, travel, .. } = &self.paths;
        self.reach = travel.each_ref().map(|travel| grid.largest(travel) as usize + 1).into();
        for start in block(USizeVec3::ONE, grid.counts.with_x(1)).filter(|_| solids.has_any) {
            let row = grid.index(start);
            for (x, &clearance) in solids.clearance[row..][..grid.counts.x].iter().enumerate() {
                if clearance == 0 || clearance > REACH + 1 {
                    continue;
                }
                let travel = Vec3::new(travel[0][row + x], travel[1][row + x], travel[2][row + x]);
                if travel.abs().max_element() >= f32::from(clearance) - 1.001 {
                    let cell = start.with_x(x + 1);
                    self.guarded.push((row + x, solids.blend_within_walls(cell, self.paths.source_of(cell, travel))));
                }
            }
        }
    }

    /// Carries a field of cells, never across a solid. Where there is nothing, that costs next to nothing.
    pub fn carry(&mut self, field: &mut [f32]) {
        let Some(region) = self.region_reached_by(field) else { return };
        self.step_back(field, region);
        for (index, blend) in &self.guarded {
            let value = blend.read(&self.paths.grid, field);
            (self.rough[*index], self.least[*index], self.most[*index]) = (value, value, value);
        }
        self.correct(field, region);
    }

    fn region_reached_by(&self, field: &[f32]) -> Option<Region> {
        let grid = &self.paths.grid;
        let (mut first, mut last) = (USizeVec3::MAX, USizeVec3::ZERO);
        for start in block(USizeVec3::ONE, grid.counts.with_x(1)) {
            let row = &field[grid.index(start)..][..grid.counts.x];
            if row.iter().fold(0, |bits, value| bits | value.to_bits()) != 0 {
                let has_some = |value: &f32| *value != 0.0;
                first = first.min(start.with_x(row.iter().position(has_some).unwrap_or(0) + 1));
                last = last.max(start.with_x(row.iter().rposition(has_some).unwrap_or(0) + 1));
            }
        }
        let first = first.saturating_sub(self.reach).max(USizeVec3::ONE);
        let first = first.with_x(first.x - (first.x - 1) % LANES);
        (last != USizeVec3::ZERO).then(|| [first, (last + self.reach).min(grid.counts)])
    }

    fn step_back(&mut self, field: &[f32], [first, last]: Region) {
        let (paths, grid) = (&self.paths, &self.paths.grid);
        let (plane, count) = (grid.strides[2], (last.x + 1 - first.x).div_ceil(LANES));
        let last_ghosts = (grid.counts.z + 1) * plane;
        self.rough[last_ghosts..][..plane].copy_from_slice(&field[last_ghosts..][..plane]);
        let planes = grid.planes(&mut self.rough).zip(grid.planes(&mut self.least)).zip(grid.planes(&mut self.most));
        planes.for_each(|(((z, rough), (_, least)), (_, most))| {
            let own = &field[z * plane..][..plane];
            rough.copy_from_slice(own);
            for y in (first.y..last.y + 1).filter(|_| (first.z..=last.z).contains(&z)) {
                let (start, ghost) = (y * grid.strides[1] + first.x, y * grid.strides[1] + grid.counts.x + 1);
                let [values, least, most] =
                    [&mut *rough, least, most].map(|plane| &mut plane[start..].as_chunks_mut().0[..count]);
                let row = (USizeVec3::new(first.x, y, z), count);
                paths.read_row(field, row, Direction::Upstream, |vector, value, corners| {
                    values[vector] = value.to_array();
                    least[vector] = fold_corners(corners, f32x4::fast_min);
                    most[vector] = fold_corners(corners, f32x4::fast_max);
                });
                // The last vector of a row may run over its ghost.
                rough[ghost] = own[ghost];
            }
        });
    }

    fn correct(&self, field: &mut [f32], [first, last]: Region) {
        let (grid, count) = (&self.paths.grid, (last.x + 1 - first.x).div_ceil(LANES));
        grid.planes(field).for_each(|(z, own)| {
            for y in (first.y..last.y + 1).filter(|_| (first.z..=last.z).contains(&z)) {
                let (start, ghost) = (USizeVec3::new(first.x, y, z), y * grid.strides[1] + grid.counts.x + 1);
                let [rough, least, most] = [&self.rough, &self.least, &self.most]
                    .map(|field| &field[grid.index(start)..].as_chunks().0[..count]);
                let outside = own[ghost];
                let values = &mut own[y * grid.strides[1] + first.x..].as_chunks_mut().0[..count];
                self.paths.read_row(&self.rough, (start, count), Direction::Downstream, |vector, returned, _| {
                    let lanes = f32x4::from_array;
                    let value = lanes(rough[vector]) + (lanes(values[vector]) - returned) * 0.5;
                    values[vector] = value.fast_max(lanes(least[vector])).fast_min(lanes(most[vector])).to_array();
                });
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
