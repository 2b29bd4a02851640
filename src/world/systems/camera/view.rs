//! What the camera sees in one frame, and the way between pixels and the world.

use glam::camera::rh::proj::opengl;
use glam::{Affine3A, Mat4, Vec2, Vec3};

use crate::mesh::Ray;
use crate::scene::Lens;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The transform from the camera's space, in which it looks down -z, to the world.
    pub pose: Affine3A,
    pub lens: Lens,
    pub size: Vec2,
    /// The distance to the point that the camera orbits.
    pub focus: f32,
}

impl View {
    pub fn forward(&self) -> Vec3 {
        -Vec3::from(self.pose.z_axis)
    }

    /// The ray through a pixel. Distances along it are depths.
    pub fn ray(&self, pixel: Vec2) -> Ray {
        let Lens { low, high, near, is_parallel, .. } = self.lens;
        let on_near_plane = low + (high - low) * Vec2::new(pixel.x / self.size.x, 1.0 - pixel.y / self.size.y);
        let (origin, direction) = match is_parallel {
            true => (on_near_plane.extend(-near.min(0.0)), Vec3::NEG_Z),
            false => (Vec3::ZERO, (on_near_plane / near).extend(-1.0)),
        };
        Ray { origin: self.pose.transform_point3(origin), direction: self.pose.transform_vector3(direction) }
    }

    /// The distances along a [`ray`](Self::ray) at which things are drawn.
    pub fn depths(&self) -> std::ops::Range<f32> {
        // The ray of a parallel lens starts at its near plane if that is behind the camera.
        let start = if self.lens.is_parallel { self.lens.near.min(0.0) } else { 0.0 };
        self.lens.near - start..self.lens.far - start
    }

    /// Returns `None` for a point behind the camera.
    pub fn pixel(&self, point: Vec3) -> Option<Vec2> {
        let Lens { low, high, near, is_parallel, .. } = self.lens;
        let local = self.pose.inverse().transform_point3(point);
        let on_near_plane = local.truncate() * if is_parallel { 1.0 } else { near / -local.z };
        let share = (on_near_plane - low) / (high - low);
        Some(Vec2::new(share.x, 1.0 - share.y) * self.size)
            .filter(|pixel| pixel.is_finite() && (is_parallel || local.z < 0.0))
    }

    pub fn projection(&self) -> Mat4 {
        let Lens { low, high, near, far, is_parallel } = self.lens;
        let project = if is_parallel { opengl::orthographic } else { opengl::frustum };
        project(low.x, high.x, low.y, high.y, near, far)
    }
}
