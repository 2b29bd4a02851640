//! Welds points: finds an earlier point that is too near to be told apart from a new one.

use glam::DVec3;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The width of a hash cell, in multiples of `reach`. At this width most searches stay within one cell.
const CELL_WIDTH: f64 = 8.0;

pub struct Welder {
    reach: f64,
    cells: FxHashMap<[i64; 3], SmallVec<[u32; 4]>>,
}

impl Welder {
    pub fn new(reach: f64) -> Self {
        Self { reach: reach.max(f64::MIN_POSITIVE), cells: FxHashMap::default() }
    }

    /// The nearest point within reach that was joined before, or else `point` itself.
    pub fn join(&mut self, point: u32, points: &[DVec3]) -> u32 {
        let place = points[point as usize];
        let cell = |place: DVec3| (place / (self.reach * CELL_WIDTH)).round().as_i64vec3();
        let (low, high) = (cell(place - self.reach), cell(place + self.reach));
        let columns = (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y)));
        let cells = columns.flat_map(|(x, y)| (low.z..=high.z).map(move |z| [x, y, z]));
        let near = cells.filter_map(|cell| self.cells.get(&cell)).flatten();
        let nearest = near.map(|it| (points[*it as usize].distance(place), *it)).min_by(|a, b| a.0.total_cmp(&b.0));
        match nearest {
            Some((distance, earlier)) if distance <= self.reach => earlier,
            _ => {
                self.cells.entry(cell(place).to_array()).or_default().push(point);
                point
            }
        }
    }
}
