//! Moves water from cell to cell through their faces, one axis at a time, by the conservative method
//! of Weymouth and Yue. Within a cell the surface is taken as flat, so it stays one cell thick.

use glam::Vec3;

use super::Water;
use crate::fluid::grid::Grid;
use crate::fluid::sweep::fast_clamp;

/// A fill this close to 0 or 1 is snapped to it.
const ROUNDING: f32 = 1e-5;

impl Water {
    /// Advects the fill. Set `is_reversed` on every other call, so that the bias from the order of the axes cancels.
    pub(super) fn transport(&mut self, dt: f32, is_reversed: bool) {
        let Self { grid, fill, solids, pressure, scratch: [flux, ..], .. } = self;
        for axis in if is_reversed { [2, 0, 1] } else { [1, 0, 2] } {
            let (stride, speeds, passable) = (grid.strides[axis], &self.velocity[axis], &solids.passable[axis]);
            grid.update_each(flux, |face, _| {
                let travel = fast_clamp(speeds[face] * dt, -1.0, 1.0) * passable[face] * solids.open[face];
                let donor = if travel > 0.0 { face - stride } else { face };
                if travel == 0.0 || fill[donor] == 0.0 || fill[donor] == 1.0 {
                    return travel * fill[donor];
                }
                let share =
                    share_leaving(fill[donor], gradient(grid, fill, donor) * travel.signum(), axis, travel.abs());
                // Thin water lets go of a wall behind it, or drops would hang from a ceiling for ever.
                let behind = if travel > 0.0 { donor } else { donor + stride };
                travel * if fill[donor] < 0.5 && passable[behind] == 0.0 { share.max(fill[donor]) } else { share }
            });
            grid.update(fill, |span| {
                let (entering, leaving) = (span.of(flux), span.above(flux, stride));
                let (lower, upper) = (span.of(speeds), span.above(speeds, stride));
                let (liquid, open) = (span.of(&pressure.is_fluid), span.of(&solids.open));
                move |at, fill| {
                    let (lower, upper) = (fast_clamp(lower[at] * dt, -1.0, 1.0), fast_clamp(upper[at] * dt, -1.0, 1.0));
                    // Liquid is stretched along one axis by as much as it is squeezed along the others.
                    // A moving wall counts as that much water, since its cell is covered all at once.
                    let stretch = liquid[at] * (upper - lower);
                    let next = fill + open[at] * (entering[at] - leaving[at] + stretch);
                    if next < ROUNDING {
                        0.0
                    } else if next > 1.0 - ROUNDING {
                        1.0
                    } else {
                        next
                    }
                }
            });
        }
    }
}

/// The gradient of the fill, from the 26 neighbouring cells with Youngs' weights.
fn gradient(grid: &Grid, fill: &[f32], index: usize) -> Vec3 {
    let [_, row, plane] = grid.strides;
    let line = |middle: usize| {
        let cells = &fill[middle - 1..][..3];
        (cells[2] - cells[0], cells[0] + 2.0 * cells[1] + cells[2])
    };
    let sheet = |middle: usize| {
        let (down, level, up) = (line(middle - row), line(middle), line(middle + row));
        Vec3::new(down.0 + 2.0 * level.0 + up.0, up.1 - down.1, down.1 + 2.0 * level.1 + up.1)
    };
    let (back, level, front) = (sheet(index - plane), sheet(index), sheet(index + plane));
    (back + 2.0 * level + front).with_z(front.z - back.z)
}

/// The filled fraction of the slab of thickness `travel` at the high end of a cell along `axis`. The other two axes are
/// merged into one, which reduces the problem to a line through a square.
fn share_leaving(fill: f32, gradient: Vec3, axis: usize, travel: f32) -> f32 {
    let (next, last) = (gradient[(axis + 1) % 3], gradient[(axis + 2) % 3]);
    let (along, across) = (gradient[axis].abs(), (next * next + last * last).sqrt());
    if along < 1e-4 {
        return fill;
    }
    let (along, across) = (along / (along + across), across / (along + across));
    let height = line_height(along, across, fill);
    let start = if gradient[axis] > 0.0 { 0.0 } else { 1.0 - travel };
    area_below(along * travel, across, height - along * start)
}

/// The share of the unit square where `first * x + second * y` is less than `height`.
fn area_below(first: f32, second: f32, height: f32) -> f32 {
    let (small, large) = (first.min(second), first.max(second));
    let rest = small + large - height;
    match () {
        () if height <= 0.0 => 0.0,
        () if rest <= 0.0 => 1.0,
        () if height < small => 0.5 * (height / small) * (height / large),
        () if rest < small => 1.0 - 0.5 * (rest / small) * (rest / large),
        () => ((height - 0.5 * small) / large).min(1.0),
    }
}

/// The inverse of `area_below`, for slopes that add up to 1.
fn line_height(first: f32, second: f32, area: f32) -> f32 {
    let (small, large, lesser) = (first.min(second), first.max(second), area.min(1.0 - area));
    let height =
        if 2.0 * large * lesser < small { (2.0 * small * large * lesser).sqrt() } else { lesser * large + 0.5 * small };
    if area <= 0.5 { height } else { 1.0 - height }
}
