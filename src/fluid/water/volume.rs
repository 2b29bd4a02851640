//! Keeps account of the water. Emitters add to what is owed; whatever rounding, moving walls and
//! floating bodies then add or take away is made good over the whole surface.

use super::{Down, Water};
use crate::fluid::nozzle::Nozzle;
use crate::fluid::sweep::between;

/// Spray thinner than this is returned to the surface.
const MIST: f32 = 0.01;
/// How fast trapped air is squeezed out and froth sinks, per second.
const SETTLING: f32 = 6.0;
/// The most that a cell is made to swell or shrink in a step, as a share of its volume.
const STRONGEST_SOURCE: f32 = 1.0;

impl Water {
    /// Returns the cells' worth of water that the emitter adds.
    pub(super) fn pour(&mut self, dt: f32, nozzle: &Nozzle) -> f64 {
        let Self { grid, fill, solids, expansion, .. } = self;
        let is_drain = nozzle.emitter.rate < 0.0;
        // A drain draws only on the water that it touches.
        let weight = |cover: f32, fill: f32| if is_drain { cover * fill } else { cover };
        let total: f32 = nozzle.cells(grid, solids).map(|(_, index, cover)| weight(cover, fill[index])).sum();
        if total < 1e-6 {
            return 0.0;
        }
        let (dose, mut added) = (nozzle.emitter.rate * dt / grid.cell_volume() / total, 0.0);
        for (_, index, cover) in nozzle.cells(grid, solids) {
            let share = (dose * weight(cover, fill[index])).max(-fill[index]);
            added += f64::from(share);
            if fill[index] >= 0.5 {
                expansion[index] = between(expansion[index] * dt + share, -STRONGEST_SOURCE, STRONGEST_SOURCE) / dt;
            } else {
                fill[index] = (fill[index] + share).min(1.0);
            }
        }
        added
    }

    /// Gives solids the fill of the cells beside them, so that the surface meets them level.
    pub(super) fn extend_fill(&mut self, down: Down) {
        let Self { grid, fill, solids, .. } = self;
        for row in grid.rows().filter(|_| solids.has_any) {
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

    /// Clears away what is too fine for the grid to move: mist, small bubbles, and froth on the surface.
    pub(super) fn tidy(&mut self, dt: f32, down: Down) {
        let Self { grid, fill, solids, .. } = self;
        let settled = (SETTLING * dt).min(1.0);
        for start in grid.rows() {
            for index in start..start + grid.counts.x {
                let own = fill[index];
                if own == 0.0 || own == 1.0 || solids.open[index] == 0.0 {
                    continue;
                }
                let (around, below) = (grid.neighbours(index), down.from(index));
                let is_liquid = |cell: &usize| fill[*cell] >= 0.5;
                if own >= 0.5 && around.iter().all(is_liquid) && solids.open[2 * index - below] > 0.0 {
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

    pub(super) fn restore_volume(&mut self, owed: f64, down: Down) {
        // Cells that fill up or run dry leave some of the error for another round.
        for _ in 0..3 {
            let missing = (owed + self.bodies.displaced_cells - self.grid.dot(&self.fill, &self.solids.open)) as f32;
            if f64::from(missing.abs()) <= owed * 1e-5 {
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
                // There is no surface to move, so it gathers on floors, or draws away from ceilings.
                for index in grid.rows().flat_map(|start| start..start + grid.counts.x) {
                    let below = down.from(index);
                    let (wall, water) = if missing > 0.0 { (below, 1.0) } else { (2 * index - below, fill[index]) };
                    weights[index] = solids.open[index] * water * (1.0 - solids.open[wall]);
                }
                surface = grid.dot(weights, &solids.open) as f32;
            }
            let rise = between(missing / surface.max(1e-6), -1.0, 1.0);
            grid.update(fill, |span| {
                let weights = span.of(weights);
                move |at, fill| between(fill + rise * weights[at], 0.0, 1.0)
            });
        }
    }
}
