//! Intersects rays and balls with boxes and exact surfaces. A ray that starts inside a shape hits it where it leaves.

use glam::{Affine3A, DMat3, Vec3, Vec3A};
use parry3d::query::{PointQuery, RayCast};
use parry3d::shape::{TriMesh, Triangle};
use serde::{Deserialize, Serialize};

use super::{Aabb, AnalyticShape, Mesh};

/// A ray. Distances along it are measured in lengths of `direction`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
}

impl Ray {
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Where the ray's line enters and leaves the box, if any of that lies ahead.
    #[inline]
    pub fn through(&self, bounds: &Aabb) -> Option<(f32, f32)> {
        let direction = Vec3A::from(self.direction);
        if direction.cmpeq(Vec3A::ZERO).any() {
            return self.through_along_a_face(bounds);
        }
        let [a, b] =
            [bounds.mins, bounds.maxs].map(|corner| (Vec3A::from(corner) - Vec3A::from(self.origin)) / direction);
        let (enters, leaves) = (a.min(b).max_element(), a.max(b).min_element());
        (enters <= leaves && leaves >= 0.0).then_some((enters, leaves))
    }

    fn through_along_a_face(&self, bounds: &Aabb) -> Option<(f32, f32)> {
        let (mut enters, mut leaves) = (f32::NEG_INFINITY, f32::INFINITY);
        for axis in 0..3 {
            let (low, high) = (bounds.mins[axis] - self.origin[axis], bounds.maxs[axis] - self.origin[axis]);
            if self.direction[axis] != 0.0 {
                let (a, b) = (low / self.direction[axis], high / self.direction[axis]);
                (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
            } else if low > 0.0 || high < 0.0 {
                return None;
            }
        }
        (enters <= leaves && leaves >= 0.0).then_some((enters, leaves))
    }

    #[inline]
    pub fn meets_box(&self, bounds: &Aabb) -> Option<f32> {
        self.through(bounds).map(|(enters, leaves)| if enters >= 0.0 { enters } else { leaves })
    }

    pub fn meets_plane(&self, point: Vec3, normal: Vec3) -> Option<f32> {
        let distance = (point - self.origin).dot(normal) / self.direction.dot(normal);
        (distance.is_finite() && distance >= 0.0).then_some(distance)
    }

    fn meets_unit_sphere(&self) -> Option<f32> {
        let nearest = -self.origin.dot(self.direction) / self.direction.length_squared();
        let half_chord = ((1.0 - self.at(nearest).length_squared()) / self.direction.length_squared()).sqrt();
        [nearest - half_chord, nearest + half_chord].into_iter().find(|distance| *distance >= 0.0)
    }

    fn transformed(&self, pose: &Affine3A) -> Self {
        Self { origin: pose.transform_point3(self.origin), direction: pose.transform_vector3(self.direction) }
    }

    fn for_parry(&self) -> parry3d::query::Ray {
        parry3d::query::Ray::new(self.origin, self.direction)
    }
}

/// The inverse of `pose`, or `None` if a scale of 0 makes it singular.
pub fn inverse(pose: &Affine3A) -> Option<Affine3A> {
    Some(pose.inverse()).filter(Affine3A::is_finite)
}

/// The matrix that turns normals under `matrix`, up to their length. It is made of cofactors, which work as the inverse
/// transpose does and also exist for a singular matrix.
pub fn normal_matrix(matrix: DMat3, is_mirrored: bool) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if is_mirrored { -1.0 } else { 1.0 }
}

pub fn ball_touches_box(centre: Vec3, radius: f32, bounds: &Aabb) -> bool {
    centre.distance_squared(centre.max(bounds.mins).min(bounds.maxs)) <= radius * radius
}

impl Mesh {
    pub fn meets_ray(&self, pose: &Affine3A, ray: &Ray) -> Option<f32> {
        let Some(inverse) = inverse(pose) else {
            // A singular pose has no local space to transform the ray into, so test each triangle in world space.
            let hits = self
                .faces_at(pose)
                .filter_map(|[a, b, c]| Triangle::new(a, b, c).cast_local_ray(&ray.for_parry(), f32::MAX, false));
            return hits.min_by(f32::total_cmp);
        };
        let local = ray.transformed(&inverse);
        match self.analytic {
            AnalyticShape::Box => local.meets_box(&self.bounds),
            AnalyticShape::UnitSphere => local.meets_unit_sphere(),
            AnalyticShape::Triangles | AnalyticShape::Convex => {
                self.ray_mesh()?.cast_local_ray(&local.for_parry(), f32::MAX, false)
            }
        }
    }

    /// The unit normal where a ray first meets the surface, on the ray's own side.
    pub fn normal_on_ray(&self, pose: &Affine3A, ray: &Ray) -> Option<Vec3> {
        let inverse = inverse(pose)?;
        let local = ray.transformed(&inverse);
        let normal = match self.analytic {
            AnalyticShape::UnitSphere => local.at(local.meets_unit_sphere()?),
            _ => self.ray_mesh()?.cast_local_ray_and_get_normal(&local.for_parry(), f32::MAX, false)?.normal,
        };
        let normal = (inverse.matrix3.transpose() * normal).try_normalize()?;
        Some(if normal.dot(ray.direction) > 0.0 { -normal } else { normal } + 0.0)
    }

    fn ray_mesh(&self) -> Option<&TriMesh> {
        self.ray_mesh.get_or_init(|| TriMesh::new(self.positions.clone(), self.triangles.clone()).ok()).as_ref()
    }

    /// Whether a ball touches the surface or lies inside it.
    pub fn touches_ball(&self, pose: &Affine3A, centre: Vec3, radius: f32) -> bool {
        let mut solid_angle = 0.0;
        for [a, b, c] in self.faces_at(pose) {
            if Triangle::new(a, b, c).distance_to_local_point(centre, true) <= radius {
                return true;
            }
            let [a, b, c] = [a, b, c].map(|corner| (corner - centre).normalize_or_zero());
            solid_angle += 2.0 * libm::atan2f(a.dot(b.cross(c)), 1.0 + a.dot(b) + b.dot(c) + c.dot(a));
        }
        // From inside, a surface covers a solid angle of 4π. From outside, it covers less than half of that.
        solid_angle.abs() > 2.1 * std::f32::consts::PI
    }
}
