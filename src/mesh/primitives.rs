//! The built-in shapes. Those that differ only in size share one unit mesh, so that any number of
//! them draw in one call.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec3};

use super::{Ideal, Mesh};

const AROUND: u32 = 48;
/// Floors and stages are made of these, and their few triangles leave room for a rounder edge.
const AROUND_TAPERED: u32 = 128;
const POLE_TO_POLE: u32 = 24;

/// From -0.5 to 0.5 on each axis.
pub fn cube() -> Arc<Mesh> {
    static CUBE: LazyLock<Arc<Mesh>> = LazyLock::new(|| {
        let sides = [Vec3::X, Vec3::Y, Vec3::Z].into_iter().flat_map(|axis| [axis, -axis]);
        let faces = sides.flat_map(|normal| side(normal / 2.0, Vec3::new(normal.z, normal.x, normal.y), normal));
        Arc::new(Mesh { ideal: Ideal::Box, ..Mesh::faceted(faces) })
    });
    CUBE.clone()
}

/// From -0.5 to 0.5 in x and y, facing z.
pub fn square() -> Arc<Mesh> {
    static SQUARE: LazyLock<Arc<Mesh>> =
        LazyLock::new(|| Arc::new(Mesh { ideal: Ideal::Box, ..Mesh::faceted(side(Vec3::ZERO, Vec3::X, Vec3::Z)) }));
    SQUARE.clone()
}

fn side(centre: Vec3, right: Vec3, normal: Vec3) -> [[Vec3; 3]; 2] {
    let [a, b, c, d] =
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)].map(|(x, y)| centre + right * x + normal.cross(right) * y);
    [[a, b, c], [a, c, d]]
}

/// Of radius 1.
pub fn sphere() -> Arc<Mesh> {
    static SPHERE: LazyLock<Arc<Mesh>> = LazyLock::new(|| {
        let outline: Vec<_> = arc(Vec2::ZERO, 1.0, -FRAC_PI_2, PI, POLE_TO_POLE).collect();
        Arc::new(Mesh { ideal: Ideal::UnitSphere, ..lathe(AROUND, &[&outline]) })
    });
    SPHERE.clone()
}

/// Along z from 0 to 1, with closed ends. The larger radius should be 1.
pub fn frustum(base: f32, top: f32) -> Arc<Mesh> {
    static CYLINDER: LazyLock<Arc<Mesh>> = LazyLock::new(|| along_z(1.0, 1.0));
    if base == 1.0 && top == 1.0 { CYLINDER.clone() } else { along_z(base, top) }
}

fn along_z(base: f32, top: f32) -> Arc<Mesh> {
    let upright = tapered(Vec2::new(base, 0.0), Vec2::new(top, 1.0));
    let turn = |vectors: Vec<Vec3>| vectors.into_iter().map(|v| Vec3::new(v.x, -v.z, v.y)).collect();
    Mesh::new(turn(upright.positions), turn(upright.normals), upright.triangles).convex()
}

/// Of radius 1, from -0.5 to its tip at 0.5 along y.
pub fn upright_cone() -> Arc<Mesh> {
    static CONE: LazyLock<Arc<Mesh>> = LazyLock::new(|| tapered(Vec2::new(1.0, -0.5), Vec2::new(0.0, 0.5)).convex());
    CONE.clone()
}

fn tapered(base: Vec2, top: Vec2) -> Mesh {
    let straight = |from: Vec2, to: Vec2| [from, to].map(|point| (point, -(to - from).perp().normalize_or(Vec2::Y)));
    lathe(AROUND_TAPERED, &[&straight(base.with_x(0.0), base), &straight(base, top), &straight(top, top.with_x(0.0))])
}

/// Along y. `height` runs from tip to tip.
pub fn capsule(radius: f32, height: f32) -> Arc<Mesh> {
    let centre = Vec2::Y * (height / 2.0 - radius).max(0.0);
    let cap = |centre, start| arc(centre, radius, start, FRAC_PI_2, POLE_TO_POLE / 2);
    lathe(AROUND, &[&cap(-centre, -FRAC_PI_2).chain(cap(centre, 0.0)).collect::<Vec<_>>()]).convex()
}

/// Lying flat, around y.
pub fn torus(radius: f32, tube: f32) -> Arc<Mesh> {
    Arc::new(lathe(AROUND, &[&arc(Vec2::X * radius, tube, 0.0, TAU, POLE_TO_POLE).collect::<Vec<_>>()]))
}

/// A square bar between each pair of points.
pub fn rods(ends: impl Iterator<Item = [Vec3; 2]>, radius: f32) -> Mesh {
    Mesh::faceted(ends.flat_map(|[from, to]| {
        let (u, v) = (to - from).normalize_or(Vec3::X).any_orthonormal_pair();
        let sides = [(u, v), (v, -u), (-u, -v), (-v, u)].map(|(a, b)| (a * radius, b * radius));
        sides.into_iter().flat_map(move |(a, b)| [[from + a, from + b, to + b], [from + a, to + b, to + a]])
    }))
}

/// Points and their normals.
fn arc(centre: Vec2, radius: f32, start: f32, sweep: f32, steps: u32) -> impl Iterator<Item = (Vec2, Vec2)> {
    let normals = (0..=steps).map(move |step| Vec2::from_angle(start + sweep * step as f32 / steps as f32));
    normals.map(move |normal| (centre + normal * radius, normal))
}

/// Turns outlines about y. Each is smooth along itself, and rises where it faces outward.
fn lathe(around: u32, outlines: &[&[(Vec2, Vec2)]]) -> Mesh {
    let (mut positions, mut normals, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
    for outline in outlines {
        for (index, (point, normal)) in outline.iter().enumerate() {
            let ring = positions.len() as u32;
            for step in 0..around {
                let turn = Vec2::from_angle(TAU * step as f32 / around as f32);
                let spin = |flat: &Vec2| Vec3::new(flat.x * turn.x, flat.y, -flat.x * turn.y);
                positions.push(spin(point));
                normals.push(spin(normal));
                if index > 0 {
                    let (here, next) = (ring + step, ring + (step + 1) % around);
                    triangles.extend([[here - around, next - around, next], [here - around, next, here]]);
                }
            }
        }
    }
    Mesh::new(positions, normals, triangles)
}

#[cfg(test)]
mod tests {
    use glam::Affine3A;

    use super::*;

    #[test]
    fn solids_face_outward_and_hold_their_volume() {
        for (name, mesh, expected) in [
            ("cube", cube(), 1.0),
            ("sphere", sphere(), 4.0 / 3.0 * PI),
            ("cylinder", frustum(1.0, 1.0), PI),
            ("funnel", frustum(0.5, 1.0), PI / 3.0 * 1.75),
            ("cone", upright_cone(), PI / 3.0),
            ("capsule", capsule(1.0, 4.0), 2.0 * PI + 4.0 / 3.0 * PI),
            ("torus", torus(2.0, 0.5), 2.0 * PI * PI * 2.0 * 0.25),
        ] {
            let volume: f32 = mesh.faces_at(&Affine3A::IDENTITY).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
            assert!((volume / expected - 1.0).abs() < 0.02, "{name} holds {volume}, not {expected}");
            for ([a, b, c], corners) in mesh.faces_at(&Affine3A::IDENTITY).zip(&mesh.triangles) {
                assert!(
                    (b - a).cross(c - a).dot(mesh.normals[corners[0] as usize]) > -1e-6,
                    "{name} has an inward normal"
                );
            }
        }
    }
}
