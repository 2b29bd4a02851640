//! Updates the water's velocity, apart from pressure. This applies gravity and damping, and extrapolates the velocity
//! into the air. The surface is advected correctly only if faces in the air move with the water beside them.

use glam::Vec3;

use super::{Down, Water};
use crate::fluid::sweep::fast_clamp;

/// The velocity is extrapolated this many cells into the air.
const EXTRAPOLATED_CELLS: usize = 3;
/// The share of its speed that a film loses to the floor, per second.
const FILM_FRICTION: f32 = 1.0;

impl Water {
    pub(super) fn accelerate(&mut self, dt: f32, gravity: Vec3, damping: f32, down: Down) {
        let Self { grid, fill, solids, pressure, .. } = self;
        let (fall, kept) = (gravity / grid.cell * dt, libm::expf(-damping * dt));
        for (axis, speeds) in self.velocity.iter_mut().enumerate() {
            let (stride, fall) = (grid.strides[axis], fall[axis]);
            // A film on a floor has no pressure, so it runs downhill as shallow water does.
            let is_level = f32::from(axis != down.axis);
            let slide = gravity[down.axis].abs() * grid.cell[down.axis] / (grid.cell[axis] * grid.cell[axis]) * dt;
            grid.update(speeds, |span| {
                let (lower, upper) = (span.below(fill, stride), span.of(fill));
                let (lower_liquid, upper_liquid) =
                    (span.below(&pressure.is_fluid, stride), span.of(&pressure.is_fluid));
                let floors = &solids.passable[down.axis][down.offset.max(0) as usize..];
                let (lower_drop, upper_drop) = (span.below(floors, stride), span.of(floors));
                move |at, speed| {
                    let is_thin = (1.0 - lower_liquid[at]) * (1.0 - upper_liquid[at]);
                    let is_film = is_level * is_thin * (1.0 - lower_drop[at]) * (1.0 - upper_drop[at]);
                    let friction = fast_clamp(FILM_FRICTION * dt, 0.0, 1.0) * speed;
                    speed * kept + fall + is_film * (slide * (lower[at] - upper[at]) - friction)
                }
            });
        }
    }

    /// Keeps the velocity of liquid and of spray, and extrapolates it into the air around them.
    pub(super) fn extrapolate_velocity(&mut self, limit: f32) {
        let Self { grid, fill, solids, pressure, scratch: [spray, known, spread], .. } = self;
        let liquid = &pressure.is_fluid;
        grid.update(spray, |span| {
            let ([left, right, down, up, back, front], fill) = (span.around(grid, liquid), span.of(fill));
            move |at, _| {
                f32::from((fill[at] > 0.0) & (left[at] + right[at] + down[at] + up[at] + back[at] + front[at] == 0.0))
            }
        });
        // NaN marks an unknown speed until the last pass.
        known.fill(f32::NAN);
        spread.fill(f32::NAN);
        for (axis, speeds) in self.velocity.iter_mut().enumerate() {
            let stride = grid.strides[axis];
            grid.update(known, |span| {
                let (lower, upper) = (span.below(liquid, stride), span.of(liquid));
                let (lower_spray, upper_spray) = (span.below(spray, stride), span.of(spray));
                let (speeds, passable, open) =
                    (span.of(speeds), span.of(&solids.passable[axis]), span.of(&solids.open));
                move |at, _| {
                    let (from_lower, from_upper) = (lower_spray[at], upper_spray[at]);
                    let leaving_spray = if speeds[at] > 0.0 { from_lower } else { from_upper };
                    let water = (lower[at] + upper[at] + leaving_spray) * passable[at] * open[at];
                    if water > 0.0 { speeds[at] } else { f32::NAN }
                }
            });
            for _ in 0..EXTRAPOLATED_CELLS {
                grid.update(spread, |span| {
                    let (around, own) = (span.around(grid, known), span.of(known));
                    move |at, _| {
                        let (mut sum, mut count) = (0.0, 0.0);
                        for side in &around {
                            sum += if side[at].is_nan() { 0.0 } else { side[at] };
                            count += if side[at].is_nan() { 0.0 } else { 1.0 };
                        }
                        if own[at].is_nan() { sum / count } else { own[at] }
                    }
                });
                std::mem::swap(known, spread);
            }
            grid.update(speeds, |span| {
                let known = span.of(known);
                move |at, _| if known[at].abs() > 1e-12 { fast_clamp(known[at], -limit, limit) } else { 0.0 }
            });
        }
        solids.enforce_wall_velocity(&mut self.velocity);
    }
}
