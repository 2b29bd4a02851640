//! The obstacles as the grid sees them: which cells are solid, which faces are blocked, and how fast those faces move.
//! All of this is cached until an obstacle in the box changes.

use std::collections::BTreeMap;

use glam::{USizeVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::grid::{Faces, Field, Grid, Trilinear};
use super::inputs::{Obstacle, sanitize_number};
use super::voxelize::voxelize;

/// The most cells that anything travels along an axis in one step.
pub const MAX_TRAVEL: u8 = 6;

#[derive(Clone, Serialize, Deserialize)]
struct VoxelizedObstacle {
    obstacle: Obstacle,
    cells: Vec<usize>,
    is_present: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Solids {
    grid: Grid,
    obstacles_by_id: BTreeMap<u64, VoxelizedObstacle>,
    /// Whether the box has walls. `None` until the first step.
    is_closed: Option<bool>,
    /// 1 for a cell that fluid can be in; 0 for solid cells and ghosts.
    pub open: Field,
    /// 1 for a face that fluid can cross.
    pub passable: Faces,
    /// The velocity of each blocked face. It is zero on passable faces.
    wall_velocity: Faces,
    /// Each cell's Chebyshev distance from the nearest solid cell. It saturates just beyond `MAX_TRAVEL`.
    pub clearance: Vec<u8>,
    scratch: Vec<u8>,
    pub has_solid_cells: bool,
    /// The highest speed of any solid face, in cells a second.
    pub top_speed: f32,
}

impl Solids {
    pub fn new(grid: Grid) -> Self {
        let mut solids = Self {
            grid,
            obstacles_by_id: BTreeMap::new(),
            is_closed: None,
            open: grid.field(),
            passable: grid.faces(),
            wall_velocity: grid.faces(),
            clearance: grid.filled(0),
            scratch: grid.filled(0),
            has_solid_cells: false,
            top_speed: 0.0,
        };
        solids.rebuild(0.0);
        solids
    }

    /// Updates to the given obstacles, and returns whether any cell or face was blocked or opened. The speed of walls
    /// is clamped to `speed_limit`.
    pub fn follow<'a>(
        &mut self,
        obstacles: impl Iterator<Item = &'a Obstacle>,
        is_closed: bool,
        speed_limit: f32,
    ) -> bool {
        let mut is_reshaped = self.is_closed.replace(is_closed) != Some(is_closed);
        let mut has_new_speeds = false;
        for obstacle in obstacles.filter(|obstacle| obstacle.has_valid_pose()) {
            let mut is_new = false;
            let known = self.obstacles_by_id.entry(obstacle.id).or_insert_with(|| {
                is_new = true;
                VoxelizedObstacle { obstacle: obstacle.clone(), cells: Vec::new(), is_present: true }
            });
            if is_new || known.obstacle.pose != obstacle.pose || known.obstacle.shape_id != obstacle.shape_id {
                let old_count = known.cells.len();
                voxelize(&self.grid, &*obstacle.shape, &obstacle.pose, &mut known.cells);
                is_reshaped |= known.cells[..old_count] != known.cells[old_count..];
                known.cells.drain(..old_count);
            }
            let motion = |obstacle: &Obstacle| (obstacle.velocity_at(Vec3::ZERO), obstacle.spin);
            has_new_speeds |= !known.cells.is_empty() && motion(&known.obstacle) != motion(obstacle);
            (known.obstacle, known.is_present) = (obstacle.clone(), true);
        }
        self.obstacles_by_id.retain(|_, known| {
            is_reshaped |= !known.is_present && !known.cells.is_empty();
            std::mem::take(&mut known.is_present)
        });
        if is_reshaped {
            self.rebuild(speed_limit);
        } else if has_new_speeds {
            self.update_wall_velocities(speed_limit);
        }
        is_reshaped
    }

    fn rebuild(&mut self, speed_limit: f32) {
        let grid = self.grid;
        grid.rows().for_each(|row| self.open[row..][..grid.counts.x].fill(1.0));
        self.passable.iter_mut().for_each(|passable| passable.fill(1.0));
        self.clearance.fill(MAX_TRAVEL + 2);
        self.has_solid_cells = false;
        for cell in self.obstacles_by_id.values().flat_map(|known| known.cells.iter().copied()) {
            (self.open[cell], self.clearance[cell], self.has_solid_cells) = (0.0, 0, true);
            for (passable, stride) in self.passable.iter_mut().zip(grid.strides) {
                (passable[cell], passable[cell + stride]) = (0.0, 0.0);
            }
        }
        if self.is_closed == Some(true) {
            for (axis, passable) in self.passable.iter_mut().enumerate() {
                grid.for_layer(axis, 1, |face| passable[face] = 0.0);
                grid.for_layer(axis, grid.counts[axis] + 1, |face| passable[face] = 0.0);
            }
        }
        if self.has_solid_cells {
            self.measure_clearance();
        }
        self.update_wall_velocities(speed_limit);
    }

    fn measure_clearance(&mut self) {
        for _ in 0..=MAX_TRAVEL {
            self.scratch.iter_mut().zip(&self.clearance).for_each(|(further, own)| *further = own + 1);
            for stride in self.grid.strides {
                // After two passes, each value is the minimum of itself and the next two along this axis.
                for _ in 0..2 {
                    min_with_next(&mut self.scratch, stride);
                }
            }
            let centre: usize = self.grid.strides.iter().sum();
            let pairs = self.clearance[centre..].iter_mut().zip(&self.scratch);
            pairs.for_each(|(own, further)| *own = (*own).min(*further));
        }
    }

    fn update_wall_velocities(&mut self, speed_limit: f32) {
        let grid = self.grid;
        self.wall_velocity.iter_mut().for_each(|velocity| velocity.fill(0.0));
        self.top_speed = 0.0;
        let is_moving =
            |known: &&VoxelizedObstacle| (known.obstacle.velocity, known.obstacle.spin) != (Vec3::ZERO, Vec3::ZERO);
        for known in self.obstacles_by_id.values().filter(is_moving) {
            for &index in &known.cells {
                let cell = grid.cell_at(index);
                // A rigid body's velocity along an axis is constant along that axis, so both faces take the centre's.
                let velocity = known.obstacle.velocity_at(grid.point_at(cell.as_vec3())) / grid.cell;
                for (axis, wall) in self.wall_velocity.iter_mut().enumerate() {
                    let speed = sanitize_number(velocity[axis], speed_limit);
                    self.top_speed = self.top_speed.max(speed.abs());
                    for (face, layer) in [(index, cell[axis]), (index + grid.strides[axis], cell[axis] + 1)] {
                        let is_box_wall = self.is_closed == Some(true) && (layer <= 1 || layer > grid.counts[axis]);
                        wall[face] = if is_box_wall { 0.0 } else { speed };
                    }
                }
            }
        }
    }

    /// Sets the velocity of each blocked face to that of its wall.
    pub fn enforce_wall_velocity(&self, velocity: &mut Faces) {
        if !self.has_solid_cells && self.is_closed != Some(true) {
            return;
        }
        for ((velocity, passable), wall) in velocity.iter_mut().zip(&self.passable).zip(&self.wall_velocity) {
            self.grid.update(velocity, |span| {
                let (passable, wall) = (span.of(passable), span.of(wall));
                move |at, speed| speed * passable[at] + wall[at]
            });
        }
    }

    pub fn is_solid(&self, index: usize) -> bool {
        self.clearance[index] == 0
    }

    /// Marches from the centre of `cell` towards the place `to`, cell by cell, until a solid blocks the line. Returns
    /// the last cell reached, and the fraction of the line that is free.
    pub fn march(&self, mut cell: USizeVec3, to: Vec3) -> (USizeVec3, f32) {
        let line = to - cell.as_vec3();
        let per_cell = line.abs().recip();
        let mut crossings = per_cell * 0.5;
        loop {
            let axis = crossings.min_position();
            if crossings[axis] >= 1.0 {
                return (cell, 1.0);
            }
            let mut next = cell;
            next[axis] = if line[axis] > 0.0 { cell[axis] + 1 } else { cell[axis] - 1 };
            if self.is_solid(self.grid.index(next)) {
                return (cell, crossings[axis]);
            }
            cell = next;
            crossings[axis] += per_cell[axis];
        }
    }

    /// The weights with which `cell` samples at `to`. The sample stops at a wall, and takes nothing from cells behind
    /// one.
    pub fn trilinear_within_walls(&self, cell: USizeVec3, to: Vec3) -> Trilinear {
        let (reached, share) = self.march(cell, to);
        let mut trilinear = Trilinear::new(&self.grid, cell.as_vec3().lerp(to, share));
        let corners = self.grid.corners().map(|corner| trilinear.first + corner);
        let mut is_seen = corners.map(|corner| corner == self.grid.index(reached));
        let is_free = corners.map(|corner| !self.is_solid(corner));
        for _ in 0..3 {
            for corner in 0..8 {
                is_seen[corner] |= is_free[corner] & (is_seen[corner ^ 1] | is_seen[corner ^ 2] | is_seen[corner ^ 4]);
            }
        }
        trilinear.weights.iter_mut().zip(is_seen).for_each(|(weight, is_seen)| *weight *= f32::from(is_seen));
        let total = trilinear.weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        trilinear.weights.iter_mut().for_each(|weight| *weight /= total);
        trilinear
    }
}

/// Replaces each value with the minimum of itself and the original value `stride` places later.
fn min_with_next(values: &mut [u8], stride: usize) {
    const BATCH: usize = 256;
    let (count, mut later) = (values.len() - stride, [0; BATCH]);
    for start in (0..count).step_by(BATCH) {
        let length = BATCH.min(count - start);
        later[..length].copy_from_slice(&values[start + stride..][..length]);
        values[start..][..length].iter_mut().zip(&later).for_each(|(own, later)| *own = (*own).min(*later));
    }
}
