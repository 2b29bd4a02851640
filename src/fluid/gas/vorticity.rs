//! Vorticity confinement: a force around the core of each eddy that restores the spin that a coarse grid loses. It acts
//! only where there is smoke or heat, so clear air comes to rest.

use serde::{Deserialize, Serialize};

use crate::fluid::grid::{Faces, Field, Grid};
use crate::fluid::sweep::{Span, fast_clamp};

/// The force is at full strength where smoke and heat together exceed this.
const FULL_PRESENCE: f32 = 0.1;

#[derive(Clone, Serialize, Deserialize)]
pub struct VorticityConfinement {
    grid: Grid,
    /// A buffer that first holds the cell-centred velocity, and then the cell-centred force.
    centred: Faces,
    curl: Faces,
    curl_magnitude: Field,
    /// The factor that normalises the gradient of `curl_magnitude`. It fades to zero in clear air.
    scale: Field,
}

impl VorticityConfinement {
    pub fn new(grid: Grid) -> Self {
        Self { grid, centred: grid.faces(), curl: grid.faces(), curl_magnitude: grid.field(), scale: grid.field() }
    }

    /// Computes the confinement force at the centres of cells, in cells a second.
    pub fn force(&mut self, velocity: &Faces, smoke: &[f32], heat: &[f32]) -> &Faces {
        self.find_curl(velocity);
        let Self { grid, centred, curl, curl_magnitude, scale } = self;
        grid.update(curl_magnitude, |span| {
            let [x, y, z] = [span.of(&curl[0]), span.of(&curl[1]), span.of(&curl[2])];
            move |at, _| (x[at] * x[at] + y[at] * y[at] + z[at] * z[at]).sqrt()
        });
        grid.update(scale, |span| {
            let [left, right, down, up, back, front] = span.around(grid, curl_magnitude);
            let (smoke, heat) = (span.of(smoke), span.of(heat));
            move |at, _| {
                let (x, y, z) = (right[at] - left[at], up[at] - down[at], front[at] - back[at]);
                let presence = fast_clamp((smoke[at] + heat[at].abs()) * (1.0 / FULL_PRESENCE), 0.0, 1.0);
                presence / (x * x + y * y + z * z + 1e-6).sqrt()
            }
        });
        for (axis, force) in centred.iter_mut().enumerate() {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            grid.update(force, |span| {
                let (slope_next, slope_last) = (
                    central_difference(span, grid, curl_magnitude, next),
                    central_difference(span, grid, curl_magnitude, last),
                );
                let (curl_next, curl_last, scale) = (span.of(&curl[next]), span.of(&curl[last]), span.of(scale));
                move |at, _| scale[at] * (slope_next(at) * curl_last[at] - slope_last(at) * curl_next[at])
            });
        }
        centred
    }

    fn find_curl(&mut self, velocity: &Faces) {
        let Self { grid, centred, curl, .. } = self;
        for (axis, (centred, speeds)) in centred.iter_mut().zip(velocity).enumerate() {
            let [stride, next, last] = [0, 1, 2].map(|turn| grid.strides[(axis + turn) % 3]);
            centred[..grid.swept().start].copy_from_slice(&speeds[..grid.swept().start]);
            grid.update(centred, |span| {
                // Use the mean of a cell's four neighbours in its place. Otherwise eddies a cell or two wide grow into
                // streaks.
                let beside = |speeds| {
                    [
                        span.below(speeds, next),
                        span.above(speeds, next),
                        span.below(speeds, last),
                        span.above(speeds, last),
                    ]
                };
                let (lower, upper) = (beside(speeds), beside(&speeds[stride..]));
                move |at, _| {
                    let sum = |faces: &[&[f32]; 4]| (faces[0][at] + faces[1][at]) + (faces[2][at] + faces[3][at]);
                    0.125 * (sum(&lower) + sum(&upper))
                }
            });
        }
        for (axis, curl) in curl.iter_mut().enumerate() {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            grid.update(curl, |span| {
                let (with, against) = (
                    central_difference(span, grid, &centred[last], next),
                    central_difference(span, grid, &centred[next], last),
                );
                move |at, _| 0.5 * (with(at) - against(at))
            });
        }
    }
}

/// The difference between a cell's two neighbours along an axis.
#[inline(always)]
fn central_difference<'a>(span: Span, grid: &Grid, field: &'a [f32], axis: usize) -> impl Fn(usize) -> f32 + use<'a> {
    let (lower, upper) = (span.below(field, grid.strides[axis]), span.above(field, grid.strides[axis]));
    move |at| upper[at] - lower[at]
}
