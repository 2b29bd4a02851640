//! Random and nearly coplanar solids, from a millimetre to a kilometre.

use std::sync::Arc;

use glam::{EulerRot, Vec3};
use proptest::prelude::*;

use super::*;
use crate::mesh::{frustum, sphere, subdivide, torus, upright_cone};

/// The tolerance relative to the size cubed for volumes, or squared for areas. The planes' thickness is about a
/// millionth of the size.
const TOLERANCE: f64 = 1e-4;

#[derive(Clone, Debug)]
struct Shape {
    kind: usize,
    pose: DAffine3,
}

impl Shape {
    fn solid(&self, world: DAffine3) -> Solid {
        let mesh = match self.kind {
            0 => sphere(),
            1 => torus(0.5, 0.25),
            2 => frustum(1.0, 1.0),
            3 => upright_cone(),
            4..8 => {
                let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|corner| corner * 2.0 - 0.5);
                let faces = vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
                let (positions, triangles) = subdivide(corners.into(), faces, self.kind as u32 % 3);
                Arc::new(Mesh::smooth(positions, triangles))
            }
            _ => cube(),
        };
        Solid::new(&mesh, &(world * self.pose), 0)
    }
}

fn vector(part: impl Strategy<Value = f64> + Clone) -> impl Strategy<Value = DVec3> {
    [part.clone(), part.clone(), part].prop_map(DVec3::from)
}

fn pose(scale: DVec3, turn: DVec3, position: DVec3) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(scale, DQuat::from_euler(EulerRot::XYZ, turn.x, turn.y, turn.z), position)
}

/// An offset that is zero, or anywhere from far below the planes' thickness to far above it.
fn tiny_offset() -> impl Strategy<Value = f64> + Clone {
    prop_oneof![Just(0.0), (-9.0..-3.0, -1.0..1.0).prop_map(|(power, part): (f64, f64)| libm::exp10(power) * part)]
}

fn nudge() -> impl Strategy<Value = DAffine3> {
    (vector(tiny_offset()), vector(tiny_offset())).prop_map(|(turn, position)| pose(DVec3::ONE, turn, position))
}

fn shape() -> impl Strategy<Value = Shape> {
    let steps = |range: std::ops::Range<i32>, step: f64| vector(range.prop_map(move |count| f64::from(count) * step));
    let anyhow = (vector(0.3..1.5), vector(-3.2..3.2), vector(-0.5..0.5));
    let on_a_grid = (steps(1..3, 0.5), steps(0..4, std::f64::consts::FRAC_PI_2), steps(-2..3, 0.25));
    let poses =
        prop_oneof![1 => anyhow, 3 => on_a_grid].prop_map(|(scale, turn, position)| pose(scale, turn, position));
    (0..16_usize, poses, nudge()).prop_map(|(kind, pose, nudge)| Shape { kind, pose: nudge * pose })
}

fn pair() -> impl Strategy<Value = (Shape, Shape)> {
    let twins = (shape(), nudge()).prop_map(|(it, nudge)| (it.clone(), Shape { pose: nudge * it.pose, ..it }));
    prop_oneof![4 => (shape(), shape()), 1 => twins]
}

/// A size, and a pose that gives it.
fn world() -> impl Strategy<Value = (f64, DAffine3)> {
    let turn = prop_oneof![Just(DVec3::ZERO), vector(-3.2..3.2)];
    ((-3.0..3.0).prop_map(libm::exp10), turn, vector(-1.0..1.0))
        .prop_map(|(size, turn, position)| (size, pose(DVec3::splat(size), turn, position * size)))
}

fn check_parts(a: &Solid, b: &Solid, size: f64) -> Result<Solid, TestCaseError> {
    let results = [a.difference(b, &mut free)?, a.intersection(b, &mut free)?, a.union(b, &mut free)?];
    prop_assert!(results.iter().all(is_closed));
    let [a_held, b_held, outside, within, either] =
        [a, b, &results[0], &results[1], &results[2]].map(|solid| volume(solid) / (size * size * size));
    prop_assert!((outside + within - a_held).abs() < TOLERANCE, "{outside} + {within} is not {a_held}");
    prop_assert!((outside + b_held - either).abs() < TOLERANCE, "{outside} + {b_held} is not {either}");
    prop_assert!(outside > -TOLERANCE && within > -TOLERANCE && within < b_held + TOLERANCE);
    // A large hole that was sealed, or a fold, would keep the volumes and add area.
    let added = (area(&results[1]) + area(&results[2]) - area(a) - area(b)) / (size * size);
    prop_assert!(added < 10.0 * TOLERANCE, "the area grew by {added}");
    let [difference, ..] = results;
    Ok(difference)
}

proptest! {
    #![proptest_config(crate::seeded(32))]

    #[test]
    fn the_parts_outside_and_within_are_closed_and_add_up((a, b) in pair(), c in shape(), (size, world) in world()) {
        let cut = check_parts(&a.solid(world), &b.solid(world), size)?;
        check_parts(&cut, &c.solid(world), size)?;
    }

    #[test]
    fn both_sides_of_a_plane_are_closed_and_add_up((a, b) in pair(), knife in shape(), (size, world) in world()) {
        let solid = a.solid(world).difference(&b.solid(world), &mut free)?;
        let plane = world * knife.pose;
        let normal = plane.matrix3.y_axis.normalize();
        let offset = normal.dot(plane.translation);
        let halves = [solid.clip(normal, offset, &mut free)?, solid.clip(-normal, -offset, &mut free)?];
        prop_assert!(halves.iter().all(is_closed));
        let [below, above, all] = [&halves[0], &halves[1], &solid].map(|solid| volume(solid) / (size * size * size));
        prop_assert!((below + above - all).abs() < TOLERANCE, "{below} + {above} is not {all}");
        prop_assert!(triangles(&halves[0]).iter().flatten().all(|it| normal.dot(*it) < offset + size * TOLERANCE));
    }
}
