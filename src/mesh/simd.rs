//! The arithmetic that every moving shape needs on every frame, four lanes at a time. Deterministic physics turns off
//! glam's own SIMD. These add in the same order as glam does, so their results are the same to the bit.

use bytemuck::cast;
use glam::{Affine3A, Vec3, Vec3A};
use wide::f32x4;

use super::Aabb;

#[inline(always)]
fn weighted_sum([x, y, z]: [f32x4; 3], weights: Vec3) -> f32x4 {
    x * weights.x + y * weights.y + z * weights.z
}

/// `outer * inner`.
#[inline(always)]
pub fn compose(outer: &Affine3A, inner: &Affine3A) -> Affine3A {
    let [x, y, z, translation]: [f32x4; 4] = cast(*outer);
    let turned = |column: Vec3A| weighted_sum([x, y, z], column.into());
    cast([turned(inner.x_axis), turned(inner.y_axis), turned(inner.z_axis), turned(inner.translation) + translation])
}

/// The world-aligned box around a box with these half extents at `pose`.
#[inline(always)]
pub fn box_bounds(pose: &Affine3A, half_extents: Vec3) -> Aabb {
    let [x, y, z, centre]: [f32x4; 4] = cast(*pose);
    around(centre, weighted_sum([x.abs(), y.abs(), z.abs()], half_extents))
}

/// The world-aligned box around a sphere of radius 1 at `pose`.
#[inline(always)]
pub fn sphere_bounds(pose: &Affine3A) -> Aabb {
    let [x, y, z, centre]: [f32x4; 4] = cast(*pose);
    around(centre, (x * x + y * y + z * z).sqrt())
}

#[inline(always)]
fn around(centre: f32x4, half_extents: f32x4) -> Aabb {
    let corner = |lanes: f32x4| Vec3::from_slice(lanes.as_array());
    Aabb::new(corner(centre - half_extents), corner(centre + half_extents))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_those_of_glam_to_the_bit() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut number = || (random.f32() - 0.5) * 10_f32.powi(random.i32(-6..6));
        for _ in 0..1000 {
            let [a, b] = [(); 2].map(|()| Affine3A::from_cols_array(&[(); 12].map(|()| number())));
            assert_eq!(compose(&a, &b), a * b);
            let (centre, half, rows) = (a.translation.into(), Vec3::from(b.translation.abs()), a.matrix3.transpose());
            assert_eq!(box_bounds(&a, half), Aabb::from_half_extents(centre, a.matrix3.abs() * half));
            let reach = Vec3::new(rows.x_axis.length(), rows.y_axis.length(), rows.z_axis.length());
            assert_eq!(sphere_bounds(&a), Aabb::from_half_extents(centre, reach));
        }
    }
}
