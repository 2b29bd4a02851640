//! The obstacles as the grid sees them: which cells are solid, which faces are shut, and how fast
//! those move. Nothing is worked out again until an obstacle in the box changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{USizeVec3, Vec3};

use super::footprint::rasterise;
use super::grid::{Blend, Faces, Field, Grid};
use super::inputs::{Obstacle, bounded_number};

/// The most cells that anything travels along an axis in one step.
pub const REACH: u8 = 6;

struct Footprint {
    obstacle: Obstacle,
    cells: Vec<usize>,
    is_present: bool,
}

pub struct Solids {
    grid: Grid,
    footprints: BTreeMap<u64, Footprint>,
    /// Unknown until the first step.
    is_closed: Option<bool>,
    /// 1 for a cell that fluid can be in; 0 for solid cells and ghosts.
    pub open: Field,
    /// 1 for a face that fluid can cross.
    pub passable: Faces,
    /// Zero on passable faces.
    wall_velocity: Faces,
    /// How many steps, diagonal ones too, a cell is from a solid one. It stops counting beyond `REACH`.
    pub clearance: Vec<u8>,
    scratch: Vec<u8>,
    pub has_any: bool,
    /// Of any solid face, in cells a second.
    pub top_speed: f32,
}

impl Solids {
    pub fn new(grid: Grid) -> Self {
        let mut solids = Self {
            grid,
            footprints: BTreeMap::new(),
            is_closed: None,
            open: grid.field(),
            passable: grid.faces(),
            wall_velocity: grid.faces(),
            clearance: grid.filled(0),
            scratch: grid.filled(0),
            has_any: false,
            top_speed: 0.0,
        };
        solids.lay_out(0.0);
        solids
    }

    /// Returns whether any cell or face has been shut or opened. Walls move at `speed_limit` at most.
    pub fn follow<'a>(
        &mut self,
        obstacles: impl Iterator<Item = &'a Obstacle>,
        is_closed: bool,
        speed_limit: f32,
    ) -> bool {
        let mut is_reshaped = self.is_closed.replace(is_closed) != Some(is_closed);
        let mut has_new_speeds = false;
        for obstacle in obstacles.filter(|obstacle| obstacle.is_placed()) {
            let mut is_new = false;
            let known = self.footprints.entry(obstacle.id).or_insert_with(|| {
                is_new = true;
                Footprint { obstacle: obstacle.clone(), cells: Vec::new(), is_present: true }
            });
            if is_new
                || known.obstacle.pose != obstacle.pose
                || !Arc::ptr_eq(&known.obstacle.shape.0, &obstacle.shape.0)
            {
                let old_count = known.cells.len();
                rasterise(&self.grid, &*obstacle.shape, &obstacle.pose, &mut known.cells);
                is_reshaped |= known.cells[..old_count] != known.cells[old_count..];
                known.cells.drain(..old_count);
            }
            let motion = |obstacle: &Obstacle| (obstacle.velocity_at(Vec3::ZERO), obstacle.spin);
            has_new_speeds |= !known.cells.is_empty() && motion(&known.obstacle) != motion(obstacle);
            (known.obstacle, known.is_present) = (obstacle.clone(), true);
        }
        self.footprints.retain(|_, known| {
            is_reshaped |= !known.is_present && !known.cells.is_empty();
            std::mem::take(&mut known.is_present)
        });
        if is_reshaped {
            self.lay_out(speed_limit);
        } else if has_new_speeds {
            self.move_walls(speed_limit);
        }
        is_reshaped
    }

    fn lay_out(&mut self, speed_limit: f32) {
        let grid = self.grid;
        grid.rows().for_each(|row| self.open[row..][..grid.counts.x].fill(1.0));
        self.passable.iter_mut().for_each(|passable| passable.fill(1.0));
        self.clearance.fill(REACH + 2);
        self.has_any = false;
        for cell in self.footprints.values().flat_map(|known| known.cells.iter().copied()) {
            (self.open[cell], self.clearance[cell], self.has_any) = (0.0, 0, true);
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
        if self.has_any {
            self.measure_clearance();
        }
        self.move_walls(speed_limit);
    }

    fn measure_clearance(&mut self) {
        for _ in 0..=REACH {
            self.scratch.iter_mut().zip(&self.clearance).for_each(|(further, own)| *further = own + 1);
            for stride in self.grid.strides {
                // Each value takes the least of three in a line, which starts at it.
                for _ in 0..2 {
                    lower_to_next(&mut self.scratch, stride);
                }
            }
            let centre: usize = self.grid.strides.iter().sum();
            let pairs = self.clearance[centre..].iter_mut().zip(&self.scratch);
            pairs.for_each(|(own, further)| *own = (*own).min(*further));
        }
    }

    fn move_walls(&mut self, speed_limit: f32) {
        let grid = self.grid;
        self.wall_velocity.iter_mut().for_each(|velocity| velocity.fill(0.0));
        self.top_speed = 0.0;
        let is_moving = |known: &&Footprint| (known.obstacle.velocity, known.obstacle.spin) != (Vec3::ZERO, Vec3::ZERO);
        for known in self.footprints.values().filter(is_moving) {
            for &index in &known.cells {
                let cell = grid.cell_at(index);
                // A rigid motion along an axis does not vary along it, so both faces get the centre's.
                let velocity = known.obstacle.velocity_at(grid.point_at(cell.as_vec3())) / grid.cell;
                for (axis, wall) in self.wall_velocity.iter_mut().enumerate() {
                    let speed = bounded_number(velocity[axis], speed_limit);
                    self.top_speed = self.top_speed.max(speed.abs());
                    for (face, layer) in [(index, cell[axis]), (index + grid.strides[axis], cell[axis] + 1)] {
                        let is_box_wall = self.is_closed == Some(true) && (layer <= 1 || layer > grid.counts[axis]);
                        wall[face] = if is_box_wall { 0.0 } else { speed };
                    }
                }
            }
        }
    }

    /// Makes each shut face move with its wall.
    pub fn impose(&self, velocity: &mut Faces) {
        if !self.has_any && self.is_closed != Some(true) {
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

    /// Follows a straight line from the centre of `cell` to a place on the grid, from face to face.
    /// Returns the last cell reached, and the share of the line that is free.
    pub fn walk(&self, mut cell: USizeVec3, to: Vec3) -> (USizeVec3, f32) {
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

    /// The weights for reading at `to` on behalf of `cell`, which neither pass nor see through a wall.
    pub fn blend_within_walls(&self, cell: USizeVec3, to: Vec3) -> Blend {
        let (reached, share) = self.walk(cell, to);
        let mut blend = Blend::new(&self.grid, cell.as_vec3().lerp(to, share));
        let corners = self.grid.corners().map(|corner| blend.first + corner);
        let mut is_seen = corners.map(|corner| corner == self.grid.index(reached));
        let is_free = corners.map(|corner| !self.is_solid(corner));
        for _ in 0..3 {
            for corner in 0..8 {
                is_seen[corner] |= is_free[corner] & (is_seen[corner ^ 1] | is_seen[corner ^ 2] | is_seen[corner ^ 4]);
            }
        }
        blend.weights.iter_mut().zip(is_seen).for_each(|(weight, is_seen)| *weight *= f32::from(is_seen));
        let total = blend.weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        blend.weights.iter_mut().for_each(|weight| *weight /= total);
        blend
    }
}

/// Lowers each value to the one `stride` after it, as that was before.
fn lower_to_next(values: &mut [u8], stride: usize) {
    const BATCH: usize = 256;
    let (count, mut later) = (values.len() - stride, [0; BATCH]);
    for start in (0..count).step_by(BATCH) {
        let length = BATCH.min(count - start);
        later[..length].copy_from_slice(&values[start + stride..][..length]);
        values[start..][..length].iter_mut().zip(&later).for_each(|(own, later)| *own = (*own).min(*later));
    }
}
