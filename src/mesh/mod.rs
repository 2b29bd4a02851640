//! Shapes as triangles. A mesh is constant and has at least the normals it needs to be lit.

mod hull;
mod lettering;
mod primitives;
mod queries;
mod solids;

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec2, Vec3, Vec4};
use parry3d::shape::TriMesh;

pub use lettering::lettering;
pub use parry3d::bounding_volume::Aabb;
pub use primitives::{capsule, cube, frustum, rods, sphere, square, torus, upright_cone};
pub use queries::{Ray, ball_touches_box, inverse};

pub use solids::rigid_part;

pub struct Mesh {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// Where each vertex is on a texture, from its top left corner. Empty if the mesh does not say.
    pub uvs: Vec<Vec2>,
    /// The linear colour of each vertex, or empty.
    pub colors: Vec<Vec4>,
    pub triangles: Vec<[u32; 3]>,
    pub bounds: Aabb,
    ideal: Ideal,
    /// Built when a ray first needs it.
    searchable: OnceLock<Option<TriMesh>>,
    /// The points of each, found when physics first needs them.
    convex_parts: OnceLock<Vec<Vec<Vec3>>>,
}

/// The shape that the triangles stand for, where that gives a quicker or truer answer.
#[derive(Clone, Copy, PartialEq)]
enum Ideal {
    Triangles,
    Convex,
    Box,
    UnitSphere,
}

/// Up to this many vertices are each moved to find a turned mesh's box; past it, its corners are.
const MOST_VERTICES_FOR_TIGHT_BOX: usize = 2048;

impl Mesh {
    fn new(positions: Vec<Vec3>, normals: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        let bounds = if positions.is_empty() {
            Aabb::new(Vec3::ZERO, Vec3::ZERO)
        } else {
            Aabb::from_points(positions.iter().copied())
        };
        Self {
            positions,
            normals, uvs: Vec::new(), colors: Vec::new(), triangles, bounds,
            ideal: Ideal::Triangles,
            searchable: OnceLock::new(),
            convex_parts: OnceLock::new(),
        }
    }

    /// Each face gets its own normal, so edges stay sharp.
    pub fn faceted(faces: impl IntoIterator<Item = [Vec3; 3]>) -> Self {
        let positions: Vec<_> = faces.into_iter().flatten().collect();
        let normals = positions
            .chunks(3)
            .flat_map(|face| [(face[1] - face[0]).cross(face[2] - face[0]).normalize_or(Vec3::Z); 3]);
        let triangles = (0..positions.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]);
        Self::new(positions.clone(), normals.collect(), triangles.collect())
    }

    /// Faces share their vertices' normals, so the surface looks curved.
    pub fn smooth(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        let mut normals = vec![Vec3::ZERO; positions.len()];
        for corners in &triangles {
            let [a, b, c] = corners.map(|corner| positions[corner as usize]);
            corners.iter().for_each(|corner| normals[*corner as usize] += (b - a).cross(c - a));
        }
        Self::new(positions, normals.into_iter().map(|normal| normal.normalize_or(Vec3::Z)).collect(), triangles)
    }

    fn convex(self) -> Arc<Self> {
        Arc::new(Self { ideal: Ideal::Convex, ..self })
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.positions[..]) * 2 + size_of_val(&self.triangles[..])) as u64
    }

    /// The world-aligned box around this mesh at `pose`.
    pub fn bounds_at(&self, pose: &Affine3A) -> Aabb {
        let rows = || pose.matrix3.transpose();
        let (centre, half) = match self.ideal {
            Ideal::UnitSphere => (
                pose.translation.into(),
                Vec3::new(rows().x_axis.length(), rows().y_axis.length(), rows().z_axis.length()),
            ),
            Ideal::Triangles | Ideal::Convex if (1..=MOST_VERTICES_FOR_TIGHT_BOX).contains(&self.positions.len()) => {
                return Aabb::from_points(self.positions.iter().map(|position| pose.transform_point3(*position)));
            }
            _ => (pose.transform_point3(self.bounds.center()), pose.matrix3.abs() * self.bounds.half_extents()),
        };
        Aabb::new(centre - half, centre + half)
    }

    fn faces_at<'a>(&'a self, pose: &'a Affine3A) -> impl Iterator<Item = [Vec3; 3]> + 'a {
        self.triangles
            .iter()
            .map(|corners| corners.map(|corner| pose.transform_point3(self.positions[corner as usize])))
    }
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.positions == other.positions && self.triangles == other.triangles
    }
}
