//! The built-in shapes. Those that differ only in size share one unit mesh, so that any number of
//! them draw in one call.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec3};

use super::{Ideal, Mesh};

const AROUND: u32 = 48;
/// Floors and stages are made of these, and their few triangles leave room for a rounder edge.
const AROUND_TAPERED: u32 = 128;
const AROUND_SMALL: u32 = 12;
const POLE_TO_POLE: u32 = 24;

/// From -0.5 to 0.5 on each axis.
pub fn cube() -> Arc<Mesh> {
    static CUBE: LazyLock<Arc<Mesh>> = LazyLock::new(|| Arc::new(unit_cube()));
    CUBE.clone()
}

pub(super) fn unit_cube() -> Mesh {
    let sides = [Vec3::X, Vec3::Y, Vec3::Z].into_iter().flat_map(|axis| [axis, -axis]);
    flat_sided(sides.flat_map(|normal| side(normal / 2.0, Vec3::new(normal.z, normal.x, normal.y), normal)))
}

/// A texture stands upright on each side, as seen from outside, and on top as seen from the front.
fn flat_sided(faces: impl IntoIterator<Item = [Vec3; 3]>) -> Mesh {
    let mesh = Mesh::faceted(faces);
    let uv = |(position, normal): (&Vec3, &Vec3)| {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z * normal.y };
        Vec2::new(position.dot(up.cross(*normal)), -position.dot(up)) + 0.5
    };
    Mesh { ideal: Ideal::Box, uvs: mesh.positions.iter().zip(&mesh.normals).map(uv).collect(), ..mesh }
}

/// From -0.5 to 0.5 in x and y, facing z.
pub fn square() -> Arc<Mesh> {
    static SQUARE: LazyLock<Arc<Mesh>> = LazyLock::new(|| Arc::new(flat_sided(side(Vec3::ZERO, Vec3::X, Vec3::Z))));
    SQUARE.clone()
}

fn side(centre: Vec3, right: Vec3, normal: Vec3) -> [[Vec3; 3]; 2] {
    let [a, b, c, d] =
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)].map(|(x, y)| centre + right * x + normal.cross(right) * y);
    [[a, b, c], [a, c, d]]
}

/// A texture's bottom left corner is at the first, and its bottom right at the second.
pub fn quad(corners: [Vec3; 4]) -> Mesh {
    const UVS: [Vec2; 4] = [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
    let [a, b, c, d] = corners;
    // An arrowhead must be cut through its notch.
    let halves_agree = (b - a).cross(c - a).dot((c - a).cross(d - a)) >= 0.0;
    let faces = if halves_agree { [[0, 1, 2], [0, 2, 3]] } else { [[1, 2, 3], [1, 3, 0]] };
    let uvs = faces.as_flattened().iter().map(|corner| UVS[*corner]).collect();
    Mesh { uvs, ..Mesh::faceted(faces.map(|face| face.map(|corner| corners[corner]))) }
}

/// Each vertex after the second makes a triangle. A texture runs along it, with the first at its top left.
pub fn strip(positions: Vec<Vec3>) -> Mesh {
    let count = positions.len() as u32;
    let triangles = (2..count).map(|last| [last - 2 + last % 2, last - 1 - last % 2, last]).collect();
    let uvs = (0..count).map(|index| Vec2::new((index / 2) as f32 / ((count - 1) / 2) as f32, (index % 2) as f32));
    Mesh { uvs: uvs.collect(), ..Mesh::smooth(positions, triangles) }
}

/// Of radius 1.
pub fn sphere() -> Arc<Mesh> {
    static SPHERE: LazyLock<Arc<Mesh>> = LazyLock::new(|| ball(AROUND, POLE_TO_POLE));
    SPHERE.clone()
}

/// A sphere of few triangles, to be seen small and in crowds.
pub fn bead() -> Arc<Mesh> {
    static BEAD: LazyLock<Arc<Mesh>> = LazyLock::new(|| ball(AROUND_SMALL, AROUND_SMALL / 2));
    BEAD.clone()
}

fn ball(around: u32, pole_to_pole: u32) -> Arc<Mesh> {
    let outline: Vec<_> = arc(Vec2::ZERO, 1.0, -FRAC_PI_2, PI, pole_to_pole).collect();
    Arc::new(Mesh { ideal: Ideal::UnitSphere, ..lathe(around, &[&outline]) })
}

/// A cylinder of few triangles, to be seen thin and in crowds.
pub fn rod() -> Arc<Mesh> {
    static ROD: LazyLock<Arc<Mesh>> = LazyLock::new(|| along_z(AROUND_SMALL, 1.0, 1.0));
    ROD.clone()
}

/// Along z from 0 to 1, with closed ends. The larger radius should be 1.
pub fn frustum(base: f32, top: f32) -> Arc<Mesh> {
    static CYLINDER: LazyLock<Arc<Mesh>> = LazyLock::new(|| along_z(AROUND_TAPERED, 1.0, 1.0));
    if base == 1.0 && top == 1.0 { CYLINDER.clone() } else { along_z(AROUND_TAPERED, base, top) }
}

fn along_z(around: u32, base: f32, top: f32) -> Arc<Mesh> {
    let upright = tapered(around, Vec2::new(base, 0.0), Vec2::new(top, 1.0));
    let turn = |vectors: Vec<Vec3>| vectors.into_iter().map(|v| Vec3::new(v.x, -v.z, v.y)).collect();
    Mesh { uvs: upright.uvs, ..Mesh::new(turn(upright.positions), turn(upright.normals), upright.triangles) }.convex()
}

/// Of radius 1, from -0.5 to its tip at 0.5 along y.
pub fn upright_cone() -> Arc<Mesh> {
    static CONE: LazyLock<Arc<Mesh>> =
        LazyLock::new(|| tapered(AROUND_TAPERED, Vec2::new(1.0, -0.5), Vec2::new(0.0, 0.5)).convex());
    CONE.clone()
}

fn tapered(around: u32, base: Vec2, top: Vec2) -> Mesh {
    let straight = |from: Vec2, to: Vec2| [from, to].map(|point| (point, -(to - from).perp().normalize_or(Vec2::Y)));
    lathe(around, &[&straight(base.with_x(0.0), base), &straight(base, top), &straight(top, top.with_x(0.0))])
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
/// A texture wraps each once, with its middle facing z and its seam behind; a flat end takes it as a lid.
fn lathe(around: u32, outlines: &[&[(Vec2, Vec2)]]) -> Mesh {
    let (mut vertices, mut seam, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
    let rings: u32 = outlines.iter().map(|outline| outline.len() as u32).sum();
    let behind = around / 4;
    for outline in outlines {
        let rise = |count: usize| outline[..count].windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum::<f32>();
        let lid_radius = outline.iter().all(|(_, normal)| normal.x == 0.0).then(|| rise(outline.len()).max(1e-20));
        for (index, (point, normal)) in outline.iter().enumerate() {
            let down = 1.0 - rise(index + 1) / rise(outline.len()).max(1e-20);
            let vertex = |step: u32, from_seam: u32| {
                let turn = Vec2::from_angle(TAU * step as f32 / around as f32);
                let spin = |flat: &Vec2| Vec3::new(flat.x * turn.x, flat.y, -flat.x * turn.y);
                let on_lid = |radius: f32| Vec2::new(spin(point).x, spin(point).z * normal.y) / (2.0 * radius) + 0.5;
                (
                    spin(point),
                    spin(normal),
                    lid_radius.map_or(Vec2::new(from_seam as f32 / around as f32, down), on_lid),
                )
            };
            let ring = seam.len() as u32;
            vertices.extend((0..around).map(|step| vertex(step, (step + around - behind) % around)));
            seam.push(vertex(behind, around));
            for step in (0..around).filter(|_| index > 0) {
                let here = |ring: u32| ring * around + step;
                let next = |ring: u32| {
                    if step + 1 == behind { rings * around + ring } else { ring * around + (step + 1) % around }
                };
                triangles
                    .extend([[here(ring - 1), next(ring - 1), next(ring)], [here(ring - 1), next(ring), here(ring)]]);
            }
        }
    }
    let (positions, normals, uvs) = vertices.into_iter().chain(seam).collect();
    Mesh { uvs, ..Mesh::new(positions, normals, triangles) }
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
            let volume = mesh.volume() as f32;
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
