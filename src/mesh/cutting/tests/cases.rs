//! Cuts whose results are known.

use glam::{Vec2, Vec3, Vec4};

use super::*;
use crate::diagnostic::Problem;
use crate::mesh::{frustum, sphere, square, torus};

const ORIGIN: [f64; 3] = [0.0; 3];

#[test]
fn planes_through_edges_and_along_faces_give_the_right_volume() {
    let clipped = |normal: [f64; 3], offset| block(2.0, ORIGIN).clip(normal.into(), offset, &mut free).unwrap();
    assert_holds(&clipped([1.0, 1.0, 0.0], 0.0), 4.0);
    assert_holds(&clipped([1e-7, 1.0, 0.0], 1.0), 8.0);
    assert_holds(&clipped([0.0, 5.0, 0.0], 0.5), 6.0);
    assert_holds(&clipped([0.0; 3], 0.0), 8.0);
    assert!(clipped([0.0, 1.0, 0.0], -1.0).into_pieces().is_empty());
}

#[test]
fn coplanar_faces_leave_no_wall_and_no_skin() {
    let big = block(2.0, ORIGIN);
    let turned = DAffine3::from_rotation_y(1e-5_f64.to_radians()) * DAffine3::from_scale(DVec3::splat(2.0));
    let turned = Solid::new(&cube(), &turned, 0);
    for (result, held, surface) in [
        (big.difference(&block(1.0, [0.5; 3]), &mut free), 7.0, 24.0),
        (big.difference(&block(1.0, [0.499_999_9; 3]), &mut free), 7.0, 24.0),
        (big.union(&block(2.0, [2.0, 0.0, 0.0]), &mut free), 16.0, 40.0),
        (big.intersection(&turned, &mut free), 8.0, 24.0),
        (big.difference(&turned, &mut free), 0.0, 0.0),
        (big.intersection(&block(2.0, [2.0, 0.0, 0.0]), &mut free), 0.0, 0.0),
        (big.difference(&block(1.0, ORIGIN), &mut free), 7.0, 30.0),
        (big.union(&Solid::default(), &mut free), 8.0, 24.0),
    ] {
        let result = result.unwrap();
        assert_holds(&result, held);
        assert!((area(&result) - surface).abs() < 1e-4, "its area is {}, not {surface}", area(&result));
    }
}

#[test]
fn a_skin_that_lies_on_a_face_goes_as_one() {
    let outline = [Vec3::ZERO, Vec3::X * 0.5, Vec3::Y * 0.5].map(|corner| corner + Vec3::Z);
    let skin = placed(&Mesh::faceted([outline, [outline[0], outline[2], outline[1]]]), 1.0, ORIGIN, 0);
    for joined in [skin.union(&block(2.0, ORIGIN), &mut free), block(2.0, ORIGIN).union(&skin, &mut free)] {
        assert_eq!(area(&joined.unwrap()), 24.0);
    }
}

#[test]
fn a_mirrored_or_inside_out_shape_cuts_as_a_solid() {
    let inside_out =
        Mesh::faceted(triangles(&block(1.0, ORIGIN)).iter().map(|[a, b, c]| [a, c, b].map(|it| it.as_vec3())));
    for tool in [placed(&cube(), -1.0, [1.0; 3], 0), placed(&inside_out, 1.0, [1.0; 3], 0)] {
        assert_holds(&block(2.0, ORIGIN).difference(&tool, &mut free).unwrap(), 7.875);
    }
}

#[test]
fn the_cap_of_a_torus_keeps_its_hole() {
    let ring = placed(&torus(2.0, 0.5), 1.0, ORIGIN, 0);
    for (normal, cap) in [(DVec3::Y, 4.0 * std::f64::consts::PI), (DVec3::X, 0.5 * std::f64::consts::PI)] {
        let half = ring.clip(normal, 0.0, &mut free).unwrap();
        assert_holds(&half, volume(&ring) / 2.0);
        assert!(((area(&half) - area(&ring) / 2.0) / cap - 1.0).abs() < 0.02);
    }
}

#[test]
fn a_cavity_is_a_hole_in_the_cap_and_overlapping_parts_each_get_one() {
    let hollow = block(2.0, ORIGIN).difference(&block(1.0, ORIGIN), &mut free).unwrap();
    let (cube, shifted) = (cube(), DAffine3::from_translation(DVec3::new(0.5, 0.0, 0.25)));
    let overlapping = Solid::from_parts([(&*cube, DAffine3::IDENTITY, 0), (&*cube, shifted, 1)]);
    for (solid, held, surface) in [(hollow, 3.5, 18.0), (overlapping, 1.0, 8.0)] {
        let half = solid.clip(DVec3::Y, 0.0, &mut free).unwrap();
        assert_holds(&half, held);
        assert_eq!(area(&half), surface);
    }
}

#[test]
fn later_cuts_do_not_shatter_what_earlier_ones_left() {
    let mut plate = block(8.0, ORIGIN);
    for step in 0..4 {
        let pose = DAffine3::from_translation(DVec3::new(-3.0 + f64::from(step), 2.5, -5.0));
        let drill = Solid::new(&frustum(1.0, 1.0), &(pose * DAffine3::from_scale(DVec3::new(0.3, 0.3, 10.0))), 1);
        plate = plate.difference(&drill, &mut free).unwrap();
    }
    // Each of a drill's 256 wall triangles becomes two, and each end of its hole needs 258 more.
    assert_eq!(triangles(&plate).len(), 12 + 4 * (512 + 2 * 258));
}

#[test]
fn an_open_surface_is_cut_but_not_capped() {
    let walls = triangles(&block(2.0, ORIGIN)).into_iter().filter(|[a, b, c]| (a.y + b.y + c.y).abs() < 3.0);
    let tube = placed(&Mesh::faceted(walls.map(|face| face.map(|it| it.as_vec3()))), 1.0, ORIGIN, 0);
    assert!(tube.is_open);
    assert_eq!(area(&tube.clip(DVec3::Y, 0.0, &mut free).unwrap()), 8.0);
    let pierced = placed(&square(), 4.0, ORIGIN, 0).difference(&block(1.0, ORIGIN), &mut free).unwrap();
    assert!((area(&pierced) - 15.0).abs() < 1e-5);
}

#[test]
fn meshes_that_are_closed_only_together_get_one_cap() {
    let faces = triangles(&block(2.0, ORIGIN)).into_iter().map(|face| face.map(|it| it.as_vec3()));
    let (side, rest): (Vec<_>, Vec<_>) = faces.partition(|face| face.iter().all(|corner| corner.x == 1.0));
    let (side, rest) = (Mesh::faceted(side), Mesh::faceted(rest));
    let solid = Solid::from_parts([(&side, DAffine3::IDENTITY, 3), (&rest, DAffine3::IDENTITY, 5)]);
    let half = solid.clip(DVec3::Y, 0.0, &mut free).unwrap();
    assert_holds(&half, 4.0);
    let has_cap = half.into_pieces().into_iter().map(|(tag, mesh)| (tag, mesh.normals.contains(&Vec3::Y)));
    assert_eq!(has_cap.collect::<Vec<_>>(), [(3, false), (5, true)]);
}

#[test]
fn a_hollow_keeps_the_smooth_normals_coordinates_and_colours_of_its_tool() {
    let mut ball = Mesh::new(sphere().positions.clone(), sphere().normals.clone(), sphere().triangles.clone());
    ball.uvs = ball.positions.iter().map(|position| position.truncate()).collect();
    ball.colors = ball.positions.iter().map(|position| position.extend(1.0)).collect();
    let hollowed = block(1.5, ORIGIN).difference(&placed(&ball, 1.0, ORIGIN, 1), &mut free).unwrap();
    let hollowed = hollowed.clip(DVec3::ONE, 0.3, &mut free).unwrap();
    assert!(is_closed(&hollowed));
    let [(0, outside), (1, hollow)] = &hollowed.into_pieces()[..] else { panic!("each operand keeps a piece") };
    assert!(
        outside.normals.iter().all(|it| it.abs().max_element() == 1.0 || it.abs_diff_eq(Vec3::ONE.normalize(), 1e-6))
    );
    for (index, position) in hollow.positions.iter().enumerate() {
        if !hollow.normals[index].abs_diff_eq(Vec3::ONE.normalize(), 1e-6) {
            assert!(hollow.normals[index].abs_diff_eq(-position.normalize(), 1e-4));
            assert!(Vec2::abs_diff_eq(hollow.uvs[index], position.truncate(), 1e-5));
            assert!(Vec4::abs_diff_eq(hollow.colors[index], position.extend(1.0), 1e-5));
        }
    }
}

#[test]
fn a_cut_adds_points_only_where_the_solids_meet() {
    let drill = Solid::new(&frustum(1.0, 1.0), &DAffine3::from_scale(DVec3::new(1.0, 1.0, 9.0)), 1);
    let drilled = block(8.0, [0.5, 2.0, 4.5]).difference(&drill, &mut free).unwrap();
    assert!(is_closed(&drilled));
    for corner in triangles(&drilled).into_iter().flatten() {
        assert!(
            (corner.truncate().length() - 1.0).abs() < 1e-3
                || (corner - DVec3::new(0.5, 2.0, 4.5)).abs() == DVec3::splat(4.0)
        );
    }
}

#[test]
fn a_hopeless_cut_is_refused_by_its_budget() {
    let heap = Solid::from_parts(
        (0..300)
            .map(|turn| (cube(), turn))
            .collect::<Vec<_>>()
            .iter()
            .map(|(mesh, turn)| (&**mesh, DAffine3::from_axis_angle(DVec3::ONE.normalize(), f64::from(*turn)), 0)),
    );
    let (refusal, mut spent) = (Problem::new("too much"), 0);
    let mut charge = |bytes| {
        spent += bytes;
        if spent > 20 << 20 { Err(refusal.clone()) } else { Ok(()) }
    };
    assert_eq!(heap.union(&heap, &mut charge).err(), Some(refusal));
}
