//! An emitter as the grid sees it: the open cells in its ball, and how much of each it covers.

use glam::{USizeVec3, Vec3};

use super::grid::{Faces, Grid, block};
use super::inputs::{Emitter, sanitize, sanitize_number};
use super::solids::Solids;

pub struct GridEmitter {
    /// The emitter, with every number clamped to a range that is safe to compute with.
    pub emitter: Emitter,
    /// The emitter's radius, enlarged if necessary so that it covers a cell.
    radius: f32,
    first: USizeVec3,
    last: USizeVec3,
}

impl GridEmitter {
    /// Returns `None` for an emitter that is off, or outside the box.
    pub fn new(grid: &Grid, emitter: &Emitter) -> Option<Self> {
        let emitter = Emitter {
            position: emitter.position.is_finite().then(|| sanitize(emitter.position, 1e9))?,
            radius: sanitize_number(emitter.radius, 1e6).max(0.0),
            rate: sanitize_number(emitter.rate, 1e9),
            velocity: sanitize(emitter.velocity, 1e4),
            temperature: sanitize_number(emitter.temperature, 10.0),
            color: sanitize(emitter.color, 1.0).max(Vec3::ZERO),
        };
        let radius = emitter.radius.max(grid.cell.max_element() * 0.75);
        let reach = radius + grid.cell.max_element() * 0.5;
        let first = grid.place_of(emitter.position - reach).ceil().max(Vec3::ONE);
        let last = grid.place_of(emitter.position + reach).floor().min(grid.counts.as_vec3());
        let is_active = emitter.rate != 0.0 && first.cmple(last).all();
        is_active.then(|| Self { emitter, radius, first: first.as_usizevec3(), last: last.as_usizevec3() })
    }

    /// The emitter's true cross-section divided by its enlarged one, so that a tiny emitter emits less.
    pub fn area_fraction(&self) -> f32 {
        let share = self.emitter.radius / self.radius;
        share * share
    }

    /// Yields the coordinates, index and covered fraction of each cell that is fed. The fraction is above 0 and at most
    /// 1.
    pub fn cells(&self, grid: &Grid, solids: &Solids) -> impl Iterator<Item = (USizeVec3, usize, f32)> {
        let centre = grid.place_of(self.emitter.position);
        let centre_cell = centre.round().clamp(Vec3::ONE, grid.counts.as_vec3());
        let can_be_occluded = solids.has_solid_cells && !solids.is_solid(grid.index(centre_cell.as_usizevec3()));
        block(self.first, self.last).filter_map(move |cell| {
            let depth = self.radius - ((cell.as_vec3() - centre) * grid.cell).length();
            let (index, cover) = (grid.index(cell), (0.5 + depth / grid.cell.max_element()).min(1.0));
            let is_fed = cover > 0.0 && solids.open[index] > 0.0;
            (is_fed && !(can_be_occluded && solids.march(cell, centre_cell).1 < 1.0)).then_some((cell, index, cover))
        })
    }

    /// Brings the fluid in the ball to the emitter's velocity, if it has one.
    pub fn drive_velocity(&self, grid: &Grid, solids: &Solids, velocity: &mut Faces, speed_limit: f32) {
        if self.emitter.velocity == Vec3::ZERO {
            return;
        }
        let wanted = sanitize(self.emitter.velocity / grid.cell, speed_limit);
        for (_, index, cover) in self.cells(grid, solids) {
            for (axis, speeds) in velocity.iter_mut().enumerate() {
                for face in [index, index + grid.strides[axis]] {
                    speeds[face] += (wanted[axis] - speeds[face]) * cover * 0.5;
                }
            }
        }
    }
}
