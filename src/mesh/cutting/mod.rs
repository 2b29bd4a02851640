//! Cuts shapes with planes and with each other, in f64. Planes have a thickness that follows the
//! shapes' size. What was closed stays closed: each edge of a result is matched by its reverse.

mod boolean;
mod bsp;
mod bvh;
mod cap;
mod clip;
mod edges;
mod facet;
mod outline;
mod stitch;
#[cfg(test)]
mod tests;
mod union_find;
mod weld;

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use self::bvh::Bounds;
use self::edges::{Edge, sides, unmatched};
use self::weld::Welder;
use super::Mesh;
use super::queries::normal_matrix;
use crate::diagnostic::Result;

pub use self::boolean::{Operation, combine};
pub(super) use self::outline::fill_outline;

/// A budget. It is called with the bytes of memory before they are allocated, and with `STEP_BYTES` for each step of
/// work. An error aborts the cut.
pub type Charge<'a> = &'a mut dyn FnMut(u64) -> Result<()>;

const STEP_BYTES: u64 = 64;
const FACE_BYTES: u64 = 256;

#[derive(Clone, Default)]
pub struct Solid {
    points: Vec<DVec3>,
    vertices: Vec<Vertex>,
    faces: Vec<Face>,
    /// The number of `Face::origin` values in use.
    origins: u32,
    /// Whether the surface has a rim. An open surface is cut without a cap, and contains only the space that it
    /// surrounds.
    is_open: bool,
}

#[derive(Clone, Copy)]
struct Face {
    /// Three vertices that have the same tag and lie at different points.
    vertices: [u32; 3],
    /// Identifies the triangle or cap that this face is a part of. Parts with one origin may merge again, so repeated
    /// cuts do not fragment it.
    origin: u32,
}

/// The attributes of the surface at a point. Faces that meet in a crease have separate vertices there.
#[derive(Clone, Copy)]
struct Vertex {
    point: u32,
    tag: u32,
    normal: Vec3,
    uv: Option<Vec2>,
    second_uv: Option<Vec2>,
    color: Option<Vec4>,
}

impl Vertex {
    fn blend<const N: usize>(parts: [Self; N], weights: [f32; N], point: u32) -> Self {
        let weighted_parts = || parts.iter().zip(weights);
        let normal: Vec3 = weighted_parts().map(|(part, weight)| part.normal * weight).sum();
        Self {
            point,
            tag: parts[0].tag,
            normal: normal.normalize_or(parts[0].normal),
            uv: weighted_parts().map(|(part, weight)| part.uv.map(|uv| uv * weight)).sum(),
            second_uv: weighted_parts().map(|(part, weight)| part.second_uv.map(|uv| uv * weight)).sum(),
            color: weighted_parts().map(|(part, weight)| part.color.map(|color| color * weight)).sum(),
        }
    }
}

impl Solid {
    /// Builds one solid from meshes that may be closed only when taken together, each with its pose and tag. Meshes
    /// that overlap need [`combine`] instead.
    pub fn from_parts<'a>(parts: impl IntoIterator<Item = (&'a Mesh, DAffine3, u32)>) -> Self {
        let (mut solid, mut known) = (Self::default(), FxHashMap::default());
        for (mesh, pose, tag) in parts {
            solid.add(mesh, &pose, tag, &mut known);
        }
        solid.close_seams();
        if !solid.is_open && solid.volume() < 0.0 {
            solid.turn_inside_out();
        }
        solid
    }

    fn add(&mut self, mesh: &Mesh, pose: &DAffine3, tag: u32, known: &mut FxHashMap<[u64; 3], u32>) {
        let is_mirrored = pose.matrix3.determinant() < 0.0;
        let normal_matrix = normal_matrix(pose.matrix3, is_mirrored);
        // Adding zero turns -0 into 0, so that equal places have equal bits.
        let placed = |position: &Vec3| pose.transform_point3(position.as_dvec3()) + 0.0;
        if !mesh.positions.iter().all(|position| placed(position).as_vec3().is_finite()) {
            return;
        }
        let first = self.vertices.len() as u32;
        for (index, (position, normal)) in mesh.positions.iter().map(placed).zip(&mesh.normals).enumerate() {
            let bits = position.to_array().map(f64::to_bits);
            self.vertices.push(Vertex {
                point: *known.entry(bits).or_insert_with(|| push(&mut self.points, position)),
                tag,
                normal: (normal_matrix * normal.as_dvec3()).normalize_or(DVec3::Z).as_vec3(),
                uv: mesh.uvs.get(index).copied(),
                second_uv: mesh.second_uvs.get(index).copied(),
                color: mesh.colors.get(index).copied(),
            });
        }
        for &[a, b, c] in &mesh.triangles {
            let (outward, origin) = (if is_mirrored { [a, c, b] } else { [a, b, c] }, self.new_origin());
            self.faces.push(Face { vertices: outward.map(|corner| first + corner), origin });
        }
    }

    /// Joins points that only rounding keeps apart, as at the poles of a sphere.
    fn close_seams(&mut self) {
        let rim = self.rim();
        let mut welder = Welder::new(self.bounds().thickness());
        let mut joined: Vec<_> = (0..self.points.len() as u32).collect();
        for [point, _] in &rim {
            joined[*point as usize] = welder.join(*point, &self.points);
        }
        self.vertices.iter_mut().for_each(|vertex| vertex.point = joined[vertex.point as usize]);
        self.is_open = !unmatched(rim.iter().map(|edge| edge.map(|point| joined[point as usize]))).is_empty();
        self.remove_unused();
    }

    /// One mesh for each tag that has faces left, in the order of the tags.
    pub fn into_pieces(self) -> Vec<(u32, Mesh)> {
        let position = |vertex: u32| self.points[self.vertices[vertex as usize].point as usize].as_vec3();
        let mut pieces = BTreeMap::<u32, (Vec<u32>, Vec<[u32; 3]>)>::new();
        let mut numbers = vec![None; self.vertices.len()];
        for face in self.faces.iter().map(|face| face.vertices).filter(|face| are_distinct(face.map(position))) {
            let (used, triangles) = pieces.entry(self.vertices[face[0] as usize].tag).or_default();
            triangles.push(face.map(|vertex| *numbers[vertex as usize].get_or_insert_with(|| push(used, vertex))));
        }
        let mesh = |used: &[u32], triangles| {
            let vertices = || used.iter().map(|vertex| &self.vertices[*vertex as usize]);
            let positions = used.iter().map(|vertex| position(*vertex)).collect();
            let mut mesh = Mesh::new(positions, vertices().map(|vertex| vertex.normal).collect(), triangles);
            if vertices().any(|vertex| vertex.uv.is_some()) {
                mesh.uvs = vertices().map(|vertex| vertex.uv.unwrap_or_default()).collect();
            }
            if vertices().any(|vertex| vertex.second_uv.is_some()) {
                mesh.second_uvs = vertices().map(|vertex| vertex.second_uv.unwrap_or_default()).collect();
            }
            if vertices().any(|vertex| vertex.color.is_some()) {
                mesh.colors = vertices().map(|vertex| vertex.color.unwrap_or(Vec4::ONE)).collect();
            }
            mesh
        };
        pieces.into_iter().map(|(tag, (used, triangles))| (tag, mesh(&used, triangles))).collect()
    }

    fn new_origin(&mut self) -> u32 {
        self.origins += 1;
        self.origins - 1
    }

    fn corners(&self, face: Face) -> [u32; 3] {
        face.vertices.map(|vertex| self.vertices[vertex as usize].point)
    }

    fn positions_of(&self, face: Face) -> [DVec3; 3] {
        self.corners(face).map(|point| self.points[point as usize])
    }

    fn rim(&self) -> Vec<Edge> {
        unmatched(self.faces.iter().flat_map(|face| sides(self.corners(*face))))
    }

    fn bounds(&self) -> Bounds {
        Bounds::around(self.points.iter().copied())
    }

    fn volume(&self) -> f64 {
        let faces = self.faces.iter().map(|face| self.positions_of(*face).map(|place| place - self.points[0]));
        faces.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0
    }

    fn turn_inside_out(&mut self) {
        self.faces.iter_mut().for_each(|face| face.vertices.swap(1, 2));
        self.vertices.iter_mut().for_each(|vertex| vertex.normal = -vertex.normal);
    }

    /// Drops collapsed faces, and the vertices, points and origins that no face uses.
    fn remove_unused(&mut self) {
        let mut tidied = Self { is_open: self.is_open, ..Self::default() };
        let (mut vertices, mut points) = (vec![None; self.vertices.len()], vec![None; self.points.len()]);
        let mut origins = vec![None; self.origins as usize];
        for face in self.faces.iter().filter(|face| are_distinct(self.corners(**face))) {
            let origin = *origins[face.origin as usize].get_or_insert_with(|| tidied.new_origin());
            let vertices = face.vertices.map(|index| {
                *vertices[index as usize].get_or_insert_with(|| {
                    let vertex = self.vertices[index as usize];
                    let keep = || push(&mut tidied.points, self.points[vertex.point as usize]);
                    let point = *points[vertex.point as usize].get_or_insert_with(keep);
                    push(&mut tidied.vertices, Vertex { point, ..vertex })
                })
            });
            tidied.faces.push(Face { vertices, origin });
        }
        *self = tidied;
    }
}

/// Pushes an item, and returns its index.
fn push<T>(items: &mut Vec<T>, item: T) -> u32 {
    items.push(item);
    items.len() as u32 - 1
}

fn are_distinct<T: PartialEq>([a, b, c]: [T; 3]) -> bool {
    a != b && b != c && c != a
}
