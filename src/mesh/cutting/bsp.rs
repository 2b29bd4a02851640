//! The 2D BSP tree of one face. It splits along the lines where other faces meet this one, so that no leaf is partly
//! inside the other solid. A corner within a plane's thickness goes to both sides.

use std::ops::{Add, Mul, Sub};

use glam::DVec2;
use smallvec::SmallVec;

use super::{Charge, STEP_BYTES};
use crate::diagnostic::Result;

pub type Polygon<P> = SmallVec<[P; 6]>;

/// A splitting plane, which is a line in the face's 2D coordinates.
#[derive(Clone, Copy)]
struct Plane {
    origin: DVec2,
    normal: DVec2,
    thickness: f64,
}

/// A segment to split along. It keeps its original plane as it is shortened, because a short segment gives an imprecise
/// direction.
#[derive(Clone, Copy)]
struct Cut {
    ends: [DVec2; 2],
    plane: Plane,
}

impl Plane {
    fn through([from, to]: [DVec2; 2], thickness: f64) -> Self {
        Self { origin: from, normal: (to - from).perp().normalize_or_zero(), thickness }
    }

    fn height(&self, point: DVec2) -> f64 {
        let height = self.normal.dot(point - self.origin);
        if height.abs() <= self.thickness { 0.0 } else { height }
    }

    /// Partitions cuts into those in front of the plane and those behind it. Cuts that lie in the plane are dropped.
    fn sort(&self, cuts: Vec<Cut>) -> [Vec<Cut>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for cut in cuts {
            let ([from, to], [start, end]) = (cut.ends, cut.ends.map(|point| self.height(point)));
            if start * end < 0.0 {
                let middle = from.lerp(to, start / (start - end));
                sides[usize::from(start < 0.0)].push(Cut { ends: [from, middle], ..cut });
                sides[usize::from(end < 0.0)].push(Cut { ends: [middle, to], ..cut });
            } else if start + end != 0.0 {
                sides[usize::from(start + end < 0.0)].push(cut);
            }
        }
        sides
    }
}

/// The convex leaves that `cuts` divide an anticlockwise triangle into.
pub fn leaves(
    triangle: [DVec2; 3],
    cuts: &[[DVec2; 2]],
    thickness: f64,
    charge: Charge,
) -> Result<Vec<Polygon<DVec2>>> {
    let cuts = cuts.iter().filter(|[from, to]| from.distance(*to) > thickness);
    let mut cuts: Vec<_> = cuts.map(|&ends| Cut { ends, plane: Plane::through(ends, thickness) }).collect();
    for side in 0..3 {
        [cuts, _] = Plane::through([triangle[side], triangle[(side + 1) % 3]], thickness).sort(cuts);
    }
    // Random splitters keep the tree small whatever order the cuts come in. The fixed seed keeps it deterministic.
    let mut random = fastrand::Rng::with_seed(1);
    let (mut leaves, mut waiting) = (Vec::new(), vec![(Polygon::from_slice(&triangle), cuts)]);
    while let Some((cell, mut cuts)) = waiting.pop() {
        charge((cell.len() + cuts.len()) as u64 * STEP_BYTES)?;
        if cuts.is_empty() {
            leaves.push(cell);
            continue;
        }
        let plane = cuts.swap_remove(random.u32(..cuts.len() as u32) as usize).plane;
        let [ahead, behind] = plane.sort(cuts);
        let reaches = |side: f64| cell.iter().any(|corner| plane.height(*corner) * side > 0.0);
        match (reaches(1.0), reaches(-1.0)) {
            (true, true) => waiting.extend([
                (in_front(&cell, |corner| plane.height(corner)), ahead),
                (in_front(&cell, |corner| -plane.height(corner)), behind),
            ]),
            (true, false) => waiting.push((cell, ahead)),
            (false, _) => waiting.push((cell, behind)),
        }
    }
    Ok(leaves)
}

/// The part of a convex polygon whose `height` is not negative.
pub fn in_front<P>(polygon: &[P], height: impl Fn(P) -> f64) -> Polygon<P>
where
    P: Copy + Add<Output = P> + Sub<Output = P> + Mul<f64, Output = P>,
{
    let mut kept = Polygon::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        if start >= 0.0 {
            kept.push(from);
        }
        if start * end < 0.0 {
            kept.push(from + (to - from) * (start / (start - end)));
        }
    }
    kept
}
