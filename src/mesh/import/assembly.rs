//! Collects the triangles of any model format into one indexed mesh for each material, converted to our axes.

use std::collections::BTreeMap;

use glam::{Affine2, Affine3A, Mat3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{Piece, malformed};
use crate::diagnostic::Result;
use crate::mesh::{Material, Mesh};

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3,
    /// The normal, or zero if the file gives none.
    pub normal: Vec3,
    pub uv: Vec2,
    pub color: Vec4,
}

impl Vertex {
    pub fn at(position: Vec3) -> Self {
        Self { position, normal: Vec3::ZERO, uv: Vec2::ZERO, color: Vec4::ONE }
    }

    fn bits(&self) -> [u32; 12] {
        let Self { position, normal, uv, color } = self;
        let ([x, y, z], [i, j, k], [r, g, b, a]) = (position.to_array(), normal.to_array(), color.to_array());
        [x, y, z, i, j, k, uv.x, uv.y, r, g, b, a].map(f32::to_bits)
    }
}

#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [Vertex; 3],
    /// The number of the triangle's material, as given to [`Assembly::define`].
    pub material: Option<u32>,
    /// One bit for each smoothing group that the triangle is in. `None` if the file has no groups.
    pub groups: Option<u32>,
}

impl Triangle {
    /// The memory that one triangle takes between being read and becoming part of a mesh.
    pub const BYTES: usize = 2 * size_of::<Self>();

    pub fn plain(corners: [Vertex; 3]) -> Self {
        Self { corners, material: None, groups: None }
    }
}

pub struct Assembly {
    axes: Affine3A,
    /// The materials by number, each with its texture transform.
    materials: BTreeMap<u32, (Material, Affine2)>,
    parts: BTreeMap<Option<u32>, Part>,
}

#[derive(Default)]
struct Part {
    vertices: Vec<Vertex>,
    known: FxHashMap<[u32; 12], u32>,
    triangles: Vec<[u32; 3]>,
}

impl Assembly {
    pub fn new(axes: Mat3) -> Self {
        Self { axes: Affine3A::from_mat3(axes), materials: BTreeMap::new(), parts: BTreeMap::new() }
    }

    /// Defines a material, which must happen before triangles use it. A number that is never defined means no material.
    pub fn define(&mut self, number: u32, material: Material, texture_pose: Affine2) {
        self.materials.insert(number, (material, texture_pose));
    }

    pub fn add(&mut self, triangles: &[Triangle], pose: Affine3A) -> Result<()> {
        let pose = self.axes * pose;
        let [x, y, z] = [pose.x_axis, pose.y_axis, pose.z_axis].map(|axis| axis.as_dvec3());
        let is_mirrored = x.dot(y.cross(z)) < 0.0;
        // The cofactor matrix transforms normals as the inverse transpose does, and also exists for a singular pose.
        let normal_matrix =
            glam::DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if is_mirrored { -1.0 } else { 1.0 };
        for triangle in triangles {
            let material = triangle.material.filter(|number| self.materials.contains_key(number));
            let texture_pose = material.map_or(Affine2::IDENTITY, |number| self.materials[&number].1);
            let mut corners = triangle.corners.map(|vertex| Vertex {
                // Adding zero turns -0 into 0, so that equal places have equal bits.
                position: pose.transform_point3(vertex.position) + 0.0,
                normal: (normal_matrix * vertex.normal.as_dvec3()).normalize_or(glam::DVec3::Z).as_vec3() + 0.0,
                uv: texture_pose.transform_point2(vertex.uv),
                color: vertex.color,
            });
            if !corners.iter().all(|it| it.position.is_finite() && it.uv.is_finite() && it.color.is_finite()) {
                return Err(malformed("a vertex holds a value that is infinite or not a number"));
            }
            if is_mirrored {
                corners.swap(1, 2);
            }
            self.parts.entry(material).or_default().push(corners);
        }
        Ok(())
    }

    pub fn into_pieces(mut self) -> Vec<Piece> {
        let piece = |(number, part): (Option<u32>, Part)| Piece {
            mesh: part.into_mesh(),
            material: number.and_then(|number| self.materials.remove(&number)).map(|(material, _)| material),
        };
        self.parts.into_iter().map(piece).collect()
    }
}

impl Part {
    fn push(&mut self, corners: [Vertex; 3]) {
        self.triangles.push(corners.map(|vertex| {
            *self.known.entry(vertex.bits()).or_insert_with(|| {
                self.vertices.push(vertex);
                self.vertices.len() as u32 - 1
            })
        }));
    }

    fn into_mesh(self) -> Mesh {
        let (positions, normals) = self.vertices.iter().map(|vertex| (vertex.position, vertex.normal)).unzip();
        let mut mesh = Mesh::new(positions, normals, self.triangles);
        if self.vertices.iter().any(|vertex| vertex.uv != Vec2::ZERO) {
            mesh.uvs = self.vertices.iter().map(|vertex| vertex.uv).collect();
        }
        if self.vertices.iter().any(|vertex| vertex.color != Vec4::ONE) {
            mesh.colors = self.vertices.iter().map(|vertex| vertex.color).collect();
        }
        mesh
    }
}
