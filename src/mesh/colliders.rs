//! Converts meshes to collision shapes, under any rotation, scale, shear or mirror. Flat or empty shapes are thickened
//! slightly, so that every body has a volume.

use std::sync::{Mutex, PoisonError};

use glam::{Affine3A, Mat3, Quat, Vec3};
use parry3d::math::Pose;
use parry3d::shape::{ConvexPolyhedron, SharedShape, TriMeshFlags};
use parry3d::transformation::try_convex_hull;
use parry3d::transformation::vhacd::{VHACD, VHACDParameters};

use super::hull::Hull;
use super::{AnalyticShape, Mesh};

/// Half the thickness that a flat shape is given, in metres.
const MIN_HALF_THICKNESS: f32 = 0.001;

/// The rotation and translation of `pose`, without its scale, shear or mirror. Rotating `pose` rotates the result
/// equally.
pub fn rigid_part(pose: &Affine3A) -> Pose {
    let [x, y, z] = [pose.x_axis, pose.y_axis, pose.z_axis].map(|axis| Vec3::from(axis).normalize_or_zero());
    let first = [x, y.cross(z), y, z].into_iter().find_map(Vec3::try_normalize).unwrap_or(Vec3::X);
    let orthogonalized = |axis: Vec3| {
        Some(axis.reject_from_normalized(first)).filter(|it| it.length_squared() > 1e-8).map(Vec3::normalize)
    };
    let second = [y, z.cross(first)].into_iter().find_map(orthogonalized).unwrap_or(first.any_orthonormal_vector());
    Pose::from_parts(
        pose.translation.into(),
        Quat::from_mat3(&Mat3::from_cols(first, second, first.cross(second))).normalize(),
    )
}

impl Mesh {
    /// The mesh's collision shapes at `pose`. With `needs_volume`, as for a dynamic body or a sensor, every shape is
    /// convex.
    pub fn solids(&self, pose: &Affine3A, needs_volume: bool) -> Vec<(Pose, SharedShape)> {
        let frame = rigid_part(pose);
        let stretch = Mat3::from_quat(frame.rotation.inverse()) * Mat3::from(pose.matrix3);
        let scale = Vec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z);
        let tolerance = 1e-4 * scale.abs().max_element();
        let is_axis_aligned = stretch.abs_diff_eq(Mat3::from_diagonal(scale), tolerance);
        let stretched = |points: &[Vec3]| points.iter().map(|point| stretch * *point).collect::<Vec<_>>();
        let shapes = match self.analytic {
            AnalyticShape::Box if is_axis_aligned => {
                let half = (self.bounds.half_extents() * scale.abs()).max(Vec3::splat(MIN_HALF_THICKNESS));
                vec![SharedShape::cuboid(half.x, half.y, half.z)]
            }
            AnalyticShape::UnitSphere
                if is_axis_aligned && scale.abs().max_element() - scale.abs().min_element() <= tolerance =>
            {
                vec![SharedShape::ball(scale.x.abs().max(MIN_HALF_THICKNESS))]
            }
            AnalyticShape::Triangles if !needs_volume => {
                // The second flag keeps a body from tripping on the edges between triangles.
                let flags = TriMeshFlags::DELETE_DEGENERATE_TRIANGLES | TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED;
                let surface =
                    SharedShape::trimesh_with_flags(stretched(&self.positions), self.triangles.clone(), flags);
                let has_area = |shape: &SharedShape| shape.as_trimesh().is_some_and(|mesh| !mesh.indices().is_empty());
                vec![surface.ok().filter(has_area).unwrap_or_else(|| hull(&stretched(&self.positions)))]
            }
            _ => {
                let parts = self
                    .convex_parts
                    .get_or_init(|| self.decompose().iter().map(|it| ConvexPart::around(it)).collect());
                let scale = (is_axis_aligned && scale.min_element() > 0.0).then_some(scale);
                parts.iter().map(|part| part.stretched(stretch, scale)).collect()
            }
        };
        shapes.into_iter().map(|shape| (frame, shape)).collect()
    }

    fn decompose(&self) -> Vec<Vec<Vec3>> {
        let parameters = VHACDParameters { resolution: 32, concavity: 0.02, ..VHACDParameters::default() };
        let parts = (self.analytic == AnalyticShape::Triangles && flat_direction(&self.positions).is_none())
            .then(|| VHACD::decompose(&parameters, &self.positions, &self.triangles, true));
        let hulls = parts.map(|parts| parts.compute_primitive_intersections(&self.positions, &self.triangles));
        let hulls: Vec<_> = hulls.into_iter().flatten().filter(|points| !points.is_empty()).collect();
        if hulls.is_empty() { vec![self.positions.clone()] } else { hulls }
    }
}

/// A convex hull in its mesh's own space. Finding one is slow, and stretching it keeps it convex, so it is found once.
pub struct ConvexPart {
    points: Vec<Vec3>,
    /// Empty if the points are flat.
    triangles: Vec<[u32; 3]>,
    solid: Option<ConvexPolyhedron>,
    /// The latest stretch and its result. A new mass or another copy of a body asks for the same again.
    latest: Mutex<Option<(Mat3, SharedShape)>>,
}

impl ConvexPart {
    fn around(points: &[Vec3]) -> Self {
        let found = flat_direction(points).is_none().then(|| try_convex_hull(points).ok()).flatten();
        let (points, triangles) = found.unwrap_or_else(|| (points.to_vec(), Vec::new()));
        let solid =
            (!triangles.is_empty()).then(|| ConvexPolyhedron::from_convex_mesh(points.clone(), &triangles)).flatten();
        Self { points, triangles, solid, latest: Mutex::default() }
    }

    /// `scale` is given if the stretch neither shears nor mirrors, so that the faces need not be worked out again.
    fn stretched(&self, stretch: Mat3, scale: Option<Vec3>) -> SharedShape {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|(known, _)| *known != stretch);
        latest.get_or_insert_with(|| (stretch, self.stretch_anew(stretch, scale))).1.clone()
    }

    fn stretch_anew(&self, stretch: Mat3, scale: Option<Vec3>) -> SharedShape {
        let points: Vec<_> = self.points.iter().map(|point| stretch * *point).collect();
        if self.triangles.is_empty() || flat_direction(&points).is_some() {
            return hull(&points);
        }
        if let Some(solid) = scale.and_then(|scale| self.solid.clone()?.scaled(scale)) {
            return SharedShape::new(Hull::new(solid));
        }
        let is_mirrored = stretch.determinant() < 0.0;
        let triangles: Vec<_> =
            self.triangles.iter().map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] }).collect();
        match ConvexPolyhedron::from_convex_mesh(points.clone(), &triangles) {
            Some(solid) => SharedShape::new(Hull::new(solid)),
            None => hull(&points),
        }
    }
}

/// The direction in which the points are nearly flat, if there is one.
fn flat_direction(points: &[Vec3]) -> Option<Vec3> {
    fn furthest(points: &[Vec3], measure: impl Fn(Vec3) -> f32) -> Vec3 {
        let measured = points.iter().map(|point| *point - points[0]).map(|offset| (measure(offset), offset));
        measured.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
    }
    let long = furthest(points, |offset| offset.length_squared());
    let wide = furthest(points, |offset| offset.cross(long).length_squared());
    let normal =
        long.cross(wide).try_normalize().unwrap_or_else(|| long.normalize_or(Vec3::X).any_orthonormal_vector());
    (furthest(points, |offset| offset.dot(normal).abs()).dot(normal).abs()
        < MIN_HALF_THICKNESS.max(long.length() * 1e-4))
    .then_some(normal)
}

fn hull(points: &[Vec3]) -> SharedShape {
    let bounds = super::Aabb::from_points(points.iter().copied());
    let mut points = points.to_vec();
    // Thicken up to three times: once for a plane, twice for a line, and three times for a point.
    for _ in 0..3 {
        let Some(normal) = flat_direction(&points) else { break };
        let offset = normal * MIN_HALF_THICKNESS.max(bounds.extents().length() * 2e-4) * 1.5;
        points = points.iter().flat_map(|point| [*point - offset, *point + offset]).collect();
    }
    ConvexPolyhedron::from_convex_hull(&points)
        .map(|solid| SharedShape::new(Hull::new(solid)))
        .filter(|shape| shape.mass_properties(1.0).mass() > 0.0)
        .unwrap_or_else(|| {
            let half = bounds.half_extents().max(Vec3::splat(MIN_HALF_THICKNESS));
            SharedShape::compound(vec![(
                Pose::from_translation(bounds.center()),
                SharedShape::cuboid(half.x, half.y, half.z),
            )])
        })
}
