//! Conserves the water's volume. Emitters change the target volume. Errors from rounding, moving walls and floating
//! bodies are then corrected over the whole surface.

use super::{Down, Water};
use crate::fluid::emitter::GridEmitter;
use crate::fluid::sweep::fast_clamp;

/// Spray thinner than this is returned to the surface.
const MIST: f32 = 0.01;
/// How fast trapped air is squeezed out and froth sinks, per second.
const SETTLING: f32 = 6.0;
/// The most that a cell is made to swell or shrink in a step, as a share of its volume.
const MAX_EXPANSION: f32 = 1.0;

impl Water {
    /// Returns the cells' worth of water that the emitter adds.
    pub(super) fn pour(&mut self, dt: f32, source: &GridEmitter) -> f64 {
        let Self { grid, fill, solids, expansion, .. } = self;
        let is_drain = source.emitter.rate < 0.0;
        // A drain draws only on the water that it touches.
        let weight = |cover: f32, fill: f32| if is_drain { cover * fill } else { cover };
        let total: f32 = source.cells(grid, solids).map(|(_, index, cover)| weight(cover, fill[index])).sum();
        if total < 1e-6 {
            return 0.0;
        }
        let (dose, mut added) = (source.emitter.rate * dt / grid.cell_volume() / total, 0.0);
        for (_, index, cover) in source.cells(grid, solids) {
            let share = (dose * weight(cover, fill[index])).max(-fill[index]);
            added += f64::from(share);
            if fill[index] >= 0.5 {
                expansion[index] = fast_clamp(expansion[index] * dt + share, -MAX_EXPANSION, MAX_EXPANSION) / dt;
            } else {
                fill[index] = (fill[index] + share).min(1.0);
            }
        }
        added
    }

    /// Copies the fill of neighbouring cells into solids, so that the surface stays level where it meets them.
    pub(super) fn extrapolate_fill(&mut self, down: Down) {
        let Self { grid, fill, solids, .. } = self;
        for row in grid.rows().filter(|_| solids.has_solid_cells) {
            for index in (row..row + grid.counts.x).filter(|index| solids.is_solid(*index)) {
                let (mut sum, mut total) = (0.0, f32::MIN_POSITIVE);
                for (side, neighbour) in grid.neighbours(index).into_iter().enumerate() {
                    let weight = solids.open[neighbour] * if side / 2 == down.axis { 1e-3 } else { 1.0 };
                    sum += fill[neighbour] * weight;
                    total += weight;
                }
                fill[index] = sum / total;
            }
        }
        grid.extend_to_ghosts(fill);
    }

    /// Removes what is too fine for the grid to move: mist, small bubbles, and froth on the surface.
    pub(super) fn remove_fine_detail(&mut self, dt: f32, down: Down) {
        let Self { grid, fill, solids, .. } = self;
        let settled = (SETTLING * dt).min(1.0);
        for start in grid.rows() {
            for index in start..start + grid.counts.x {
                let own = fill[index];
                if own == 0.0 || own == 1.0 || solids.open[index] == 0.0 {
                    continue;
                }
                let (around, below) = (grid.neighbours(index), down.below(index));
                let is_liquid = |cell: &usize| fill[*cell] >= 0.5;
                if own >= 0.5 && around.iter().all(is_liquid) && solids.open[down.above(index)] > 0.0 {
                    fill[index] = (own + 0.2 * settled).min(1.0);
                } else if own < MIST && around.iter().all(|cell| fill[*cell] < 0.5 || solids.open[*cell] == 0.0) {
                    fill[index] = 0.0;
                } else if own < 0.5 && is_liquid(&below) && solids.open[below] > 0.0 {
                    let sunk = own.min(1.0 - fill[below]).min(0.2 * settled);
                    fill[index] -= sunk;
                    fill[below] += sunk;
                }
            }
        }
    }

    /// Raises or lowers the surface until the water's volume is `target_volume`, in cells.
    pub(super) fn restore_volume(&mut self, target_volume: f64, down: Down) {
        // Cells that fill up or run dry leave some of the error for another round.
        for _ in 0..3 {
            let missing =
                (target_volume + self.bodies.displaced_cells - self.grid.dot(&self.fill, &self.solids.open)) as f32;
            if f64::from(missing.abs()) <= target_volume * 1e-5 {
                return;
            }
            let Self { grid, fill, solids, scratch: [weights, ..], .. } = self;
            // The surface rises into cells beside full ones, and sinks in cells beside empty ones.
            let beside = f32::from(missing > 0.0);
            grid.update(weights, |span| {
                let (around, own, open) = (span.around(grid, fill), span.of(fill), span.of(&solids.open));
                move |at, _| {
                    let touches = around.iter().fold(false, |touches, side| touches | (side[at] == beside));
                    open[at] * (f32::from(touches & (own[at] != beside)) + own[at] * (1.0 - own[at]))
                }
            });
            let mut surface = grid.dot(weights, &solids.open) as f32;
            if surface < missing.abs().min(0.1) {
                // There is no surface to move, so add water on floors, or remove it under ceilings.
                for index in grid.rows().flat_map(|start| start..start + grid.counts.x) {
                    let (wall, water) =
                        if missing > 0.0 { (down.below(index), 1.0) } else { (down.above(index), fill[index]) };
                    weights[index] = solids.open[index] * water * (1.0 - solids.open[wall]);
                }
                surface = grid.dot(weights, &solids.open) as f32;
            }
            let rise = fast_clamp(missing / surface.max(1e-6), -1.0, 1.0);
            grid.update(fill, |span| {
                let weights = span.of(weights);
                move |at, fill| fast_clamp(fill + rise * weights[at], 0.0, 1.0)
            });
        }
    }
}
