//! Collects the triangles, lines and points of any model format into one indexed mesh for each material, converted to
//! our axes.

use std::collections::BTreeMap;

use glam::{Affine3A, DMat3, DVec3, Mat3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{Piece, malformed};
use crate::diagnostic::Result;
use crate::mesh::queries::normal_matrix;
use crate::mesh::{Finish, Material, Mesh, Strokes, Topology};

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3,
    /// The normal, or zero if the file gives none.
    pub normal: Vec3,
    pub uv: Vec2,
    pub second_uv: Vec2,
    pub color: Vec4,
}

impl Vertex {
    pub fn at(position: Vec3) -> Self {
        Self { position, normal: Vec3::ZERO, uv: Vec2::ZERO, second_uv: Vec2::ZERO, color: Vec4::ONE }
    }

    pub fn of(mesh: &Mesh, index: u32) -> Self {
        let index = index as usize;
        Self {
            position: mesh.positions[index],
            normal: mesh.normals[index],
            uv: mesh.uvs.get(index).copied().unwrap_or_default(),
            second_uv: mesh.second_uvs.get(index).copied().unwrap_or_default(),
            color: mesh.colors.get(index).copied().unwrap_or(Vec4::ONE),
        }
    }

    fn bits(&self) -> [u32; 14] {
        let Self { position, normal, uv, second_uv, color } = self;
        let ([x, y, z], [i, j, k], [r, g, b, a]) = (position.to_array(), normal.to_array(), color.to_array());
        [x, y, z, i, j, k, uv.x, uv.y, second_uv.x, second_uv.y, r, g, b, a].map(f32::to_bits)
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
    /// What a triangle is charged for the time between being read and becoming part of a mesh. It is fixed, so that
    /// every build refuses the same models.
    pub const BYTES: usize = 320;

    pub fn plain(corners: [Vertex; 3]) -> Self {
        Self { corners, material: None, groups: None }
    }
}

pub struct Assembly {
    pub axes: Affine3A,
    materials: BTreeMap<u32, Material>,
    parts: BTreeMap<Option<u32>, Part>,
}

#[derive(Default)]
struct Part {
    vertices: Vec<Vertex>,
    known: FxHashMap<[u32; 14], u32>,
    triangles: Vec<[u32; 3]>,
    strokes: Vec<Strokes>,
}

/// A transform, with what it does to normals and to the order of corners.
struct Placement {
    pose: Affine3A,
    normal_matrix: DMat3,
    is_mirrored: bool,
}

impl Placement {
    fn new(pose: Affine3A) -> Self {
        let [x, y, z] = [pose.x_axis, pose.y_axis, pose.z_axis].map(|axis| axis.as_dvec3());
        let is_mirrored = x.dot(y.cross(z)) < 0.0;
        Self { pose, normal_matrix: normal_matrix(DMat3::from_cols(x, y, z), is_mirrored), is_mirrored }
    }

    fn place(&self, vertex: Vertex) -> Result<Vertex> {
        // Adding zero turns -0 into 0, so that equal places have equal bits.
        let position = self.pose.transform_point3(vertex.position) + 0.0;
        let normal = (self.normal_matrix * vertex.normal.as_dvec3()).normalize_or(DVec3::Z).as_vec3() + 0.0;
        if !(position.is_finite() && vertex.uv.is_finite() && vertex.second_uv.is_finite() && vertex.color.is_finite())
        {
            return Err(malformed("a vertex holds a value that is infinite or not a number"));
        }
        Ok(Vertex { position, normal, ..vertex })
    }
}

impl Assembly {
    pub fn new(axes: Mat3) -> Self {
        Self { axes: Affine3A::from_mat3(axes), materials: BTreeMap::new(), parts: BTreeMap::new() }
    }

    /// Defines a material, which must happen before triangles use it. A number that is never defined means no material.
    pub fn define(&mut self, number: u32, material: Material) {
        self.materials.insert(number, material);
    }

    pub fn add(&mut self, triangles: &[Triangle], pose: Affine3A) -> Result<()> {
        let placement = Placement::new(self.axes * pose);
        for triangle in triangles {
            let [a, b, c] = triangle.corners.map(|vertex| placement.place(vertex));
            let corners = if placement.is_mirrored { [a?, c?, b?] } else { [a?, b?, c?] };
            self.part(triangle.material).push(corners);
        }
        Ok(())
    }

    /// Adds one point for each vertex, or one line for each two.
    pub fn add_strokes(
        &mut self,
        topology: Topology,
        vertices: &[Vertex],
        material: Option<u32>,
        pose: Affine3A,
    ) -> Result<()> {
        if vertices.is_empty() {
            return Ok(());
        }
        let placement = Placement::new(self.axes * pose);
        let has_normals = vertices.iter().any(|vertex| vertex.normal != Vec3::ZERO);
        let part = self.part(material);
        let first = part.vertices.len() as u32;
        for vertex in vertices {
            part.vertices.push(placement.place(*vertex)?);
        }
        let indices = first..part.vertices.len() as u32;
        match part.strokes.iter_mut().find(|it| (it.topology, it.has_normals) == (topology, has_normals)) {
            Some(alike) => alike.indices.extend(indices),
            None => {
                part.strokes.push(Strokes { topology, indices: indices.collect(), has_normals, finish: Finish::Plain })
            }
        }
        Ok(())
    }

    fn part(&mut self, material: Option<u32>) -> &mut Part {
        self.parts.entry(material.filter(|number| self.materials.contains_key(number))).or_default()
    }

    pub fn into_pieces(mut self) -> Vec<Piece> {
        let piece = |(number, part): (Option<u32>, Part)| Piece {
            mesh: part.into_mesh(),
            material: number.and_then(|number| self.materials.remove(&number)),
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
        /// One attribute of all vertices, or nothing if each has the neutral value.
        fn column<T: PartialEq>(vertices: &[Vertex], neutral: T, read: impl Fn(&Vertex) -> T) -> Vec<T> {
            let is_used = vertices.iter().any(|vertex| read(vertex) != neutral);
            if is_used { vertices.iter().map(read).collect() } else { Vec::new() }
        }
        let (positions, normals) = self.vertices.iter().map(|vertex| (vertex.position, vertex.normal)).unzip();
        Mesh {
            uvs: column(&self.vertices, Vec2::ZERO, |vertex| vertex.uv),
            second_uvs: column(&self.vertices, Vec2::ZERO, |vertex| vertex.second_uv),
            colors: column(&self.vertices, Vec4::ONE, |vertex| vertex.color),
            strokes: self.strokes,
            ..Mesh::new(positions, normals, self.triangles)
        }
    }
}
