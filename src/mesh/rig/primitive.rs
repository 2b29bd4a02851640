//! A mesh of one material, with what morphs and skins it.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::mesh::{Mesh, Strokes};
use crate::snapshot::{shareable, shared};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Primitive {
    #[serde(with = "shared")]
    pub mesh: Arc<Mesh>,
    /// An index among the rig's materials.
    pub material: Option<usize>,
    /// Equally many for each vertex, with weights that add up to 1. Empty if the primitive has no skin.
    pub influences: Vec<Influence>,
    pub targets: Vec<MorphTarget>,
    /// The file gives no normals, so each triangle has vertices of its own, and is lit as it faces.
    pub is_faceted: bool,
}

shareable!(Primitive);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Influence {
    /// An index among the joints of the node that shows the primitive.
    pub joint: u16,
    pub weight: f32,
}

/// What a weight of 1 adds to each vertex. Either list may be empty.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct MorphTarget {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

impl Primitive {
    pub fn influences_on(&self, vertex: usize) -> &[Influence] {
        let count = self.influences.len() / self.mesh.positions.len();
        &self.influences[vertex * count..][..count]
    }

    /// The mesh, morphed by `weights` and placed by `matrices`. There is one matrix for each joint, or just one.
    pub fn deformed(&self, weights: &[f32], matrices: &[Affine3A]) -> Mesh {
        let (mut positions, mut normals) = (self.mesh.positions.clone(), self.mesh.normals.clone());
        for (target, weight) in self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            positions.iter_mut().zip(&target.positions).for_each(|(position, shift)| *position += *shift * *weight);
            normals.iter_mut().zip(&target.normals).for_each(|(normal, shift)| *normal += *shift * *weight);
        }
        let is_skinned = matrices.len() > 1 && !self.influences.is_empty();
        let is_mirrored = matrices[0].matrix3.determinant() < 0.0;
        for (vertex, (position, normal)) in positions.iter_mut().zip(&mut normals).enumerate() {
            let matrix = if is_skinned { blend(self.influences_on(vertex), matrices) } else { matrices[0] };
            *position = Some(matrix.transform_point3(*position)).filter(|it| it.is_finite()).unwrap_or_default();
            let turned = cofactors(&matrix) * if is_mirrored { -*normal } else { *normal };
            *normal = turned.normalize_or(Vec3::Z);
        }
        let mut triangles = self.mesh.triangles.clone();
        if is_mirrored {
            triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
        for corners in triangles.iter().filter(|_| self.is_faceted) {
            let [a, b, c] = corners.map(|corner| positions[corner as usize]);
            let normal = (b - a).cross(c - a).normalize_or(Vec3::Z);
            corners.iter().for_each(|corner| normals[*corner as usize] = normal);
        }
        let Mesh { uvs, second_uvs, colors, strokes, .. } = &*self.mesh;
        let (uvs, second_uvs, colors, strokes) = (uvs.clone(), second_uvs.clone(), colors.clone(), strokes.clone());
        Mesh { uvs, second_uvs, colors, strokes, ..Mesh::new(positions, normals, triangles) }
    }

    /// A primitive of these vertices, which may repeat. `indices` count in that list, and join them as this primitive's
    /// own are joined.
    pub fn of_vertices(&self, vertices: &[u32], indices: Vec<u32>) -> Self {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            vertices.iter().filter_map(|vertex| values.get(*vertex as usize).copied()).collect()
        }
        let whole = &self.mesh;
        let (triangles, strokes) = match whole.strokes.first() {
            None => (indices.as_chunks().0.to_vec(), Vec::new()),
            Some(its) => (Vec::new(), vec![Strokes { indices, finish: its.finish.clone(), ..*its }]),
        };
        let mesh = Mesh {
            uvs: pick(&whole.uvs, vertices),
            second_uvs: pick(&whole.second_uvs, vertices),
            colors: pick(&whole.colors, vertices),
            strokes,
            ..Mesh::new(pick(&whole.positions, vertices), pick(&whole.normals, vertices), triangles)
        };
        let target = |target: &MorphTarget| MorphTarget {
            positions: pick(&target.positions, vertices),
            normals: pick(&target.normals, vertices),
        };
        Self {
            mesh: Arc::new(mesh),
            influences: vertices.iter().flat_map(|vertex| self.influences_on(*vertex as usize)).copied().collect(),
            targets: self.targets.iter().map(target).collect(),
            ..*self
        }
    }
}

fn blend(influences: &[Influence], matrices: &[Affine3A]) -> Affine3A {
    let mut sum = Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::ZERO };
    for Influence { joint, weight } in influences.iter().filter(|influence| influence.weight != 0.0) {
        let matrix = &matrices[usize::from(*joint)];
        sum.matrix3 += matrix.matrix3 * *weight;
        sum.translation += matrix.translation * *weight;
    }
    sum
}

/// This transforms normals as the inverse transpose does, and also exists for a singular matrix.
fn cofactors(matrix: &Affine3A) -> Mat3A {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = matrix.matrix3;
    Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y))
}
