//! Generates the normals that a file lacks. Faces are smoothed only across shallow angles, so a cube stays sharp and a
//! scanned ball looks smooth.

use glam::{DVec3, Vec3};

use super::assembly::Triangle;

/// The cosine of 40°: faces that differ by more meet in a crease.
const CREASE: f32 = 0.766;
/// The cosine of 80°, for faces that the author asked to have smoothed.
const CREASE_IN_GROUP: f32 = 0.174;
/// A face with a higher aspect ratio has a normal that is mostly rounding error, so it takes its neighbours' normal.
const NEEDLE: f64 = 1e6;
/// Where more faces than this share a vertex, only a sample of them is used, to keep the work linear.
const MAX_NEIGHBOURS: usize = 64;

pub fn fill_missing(triangles: &mut [Triangle]) {
    let is_missing = |normal: Vec3| normal.try_normalize().is_none();
    if !triangles.iter().flat_map(|triangle| &triangle.corners).any(|vertex| is_missing(vertex.normal)) {
        return;
    }
    let (face_normals, angles): (Vec<_>, Vec<_>) = triangles.iter().map(normal_and_angles).unzip();
    let places = triangles.iter().flat_map(|triangle| &triangle.corners).map(|vertex| vertex.position + 0.0);
    let mut corners: Vec<_> = places.map(|place| place.to_array().map(f32::to_bits)).zip(0_u32..).collect();
    corners.sort_unstable();
    for coincident in corners.chunk_by(|a, b| a.0 == b.0) {
        let coincident = coincident.iter().map(|(_, corner)| (*corner as usize / 3, *corner as usize % 3));
        let neighbours = coincident.clone().step_by(coincident.len().div_ceil(MAX_NEIGHBOURS));
        for (face, corner) in coincident {
            if !is_missing(triangles[face].corners[corner].normal) {
                continue;
            }
            let blends = |other: usize| match (triangles[face].groups, triangles[other].groups) {
                _ if face_normals[face] == Vec3::ZERO => true,
                (Some(own), Some(its)) => {
                    own & its != 0 && face_normals[face].dot(face_normals[other]) > CREASE_IN_GROUP
                }
                _ => face_normals[face].dot(face_normals[other]) > CREASE,
            };
            let blended = neighbours.clone().filter(|(other, _)| blends(*other));
            let sum: Vec3 = blended.map(|(other, corner)| face_normals[other] * angles[other][corner]).sum();
            triangles[face].corners[corner].normal = sum.normalize_or(face_normals[face]);
        }
    }
}

/// A face's normal and the angles at its corners. Weighting by angle makes a vertex normal independent of how polygons
/// were split.
fn normal_and_angles(triangle: &Triangle) -> (Vec3, [f32; 3]) {
    let [a, b, c] = triangle.corners.map(|vertex| vertex.position.as_dvec3());
    let across = (b - a).cross(c - a);
    let angle = |first: DVec3, second: DVec3| libm::atan2(across.length(), first.dot(second)) as f32;
    let is_needle = across.length() * NEEDLE <= a.distance_squared(b).max(a.distance_squared(c));
    let face_normal = if is_needle { DVec3::ZERO } else { across.normalize() };
    (face_normal.as_vec3(), [angle(b - a, c - a), angle(c - b, a - b), angle(a - c, b - c)])
}
