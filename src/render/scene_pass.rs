//! One pass over a scene's shapes, as a camera or a light sees them.

use glam::{Mat4, UVec2, Vec3, Vec4};

use super::draw_list::Listed;
use super::motion::Moment;
use super::programs::Features;
use super::shapes::Shape;
use crate::mesh::Aabb;
use crate::world::{State, View};

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub state: &'a State,
    pub moment: Moment,
    pub view: Mat4,
    pub projection: Mat4,
    pub pixels: UVec2,
    pub features: Features,
    /// As in [`Sight`](super::draw_list::Sight).
    pub near: Aabb,
    pub is_for_shadows: bool,
    /// With [`Slab`](super::programs::Feature::Slab), whether the slab has a front and a back.
    pub slab_ends: [bool; 2],
}

impl<'a> Pass<'a> {
    pub fn of_camera(state: &'a State, moment: Moment, view: &View, pixels: UVec2, features: Features) -> Self {
        let (near, projection, view) = (Self::near_bounds(view), view.projection(), view.pose.inverse().into());
        Self { state, moment, view, projection, pixels, features, near, is_for_shadows: false, slab_ends: [false; 2] }
    }

    /// A box around the eye and the near plane.
    pub fn near_bounds(view: &View) -> Aabb {
        let reach = view.lens.low.abs().max(view.lens.high.abs()).extend(view.lens.near).length();
        Aabb::from_half_extents(view.pose.translation.into(), Vec3::splat(reach))
    }

    /// The camera's place, or with a `w` of 0 the direction to a parallel one.
    pub fn eye(&self) -> Vec4 {
        let pose = self.view.inverse();
        if self.projection.w_axis.w == 0.0 { pose.w_axis } else { pose.z_axis }
    }

    /// How far ahead of the camera a shape is sorted.
    pub fn depth_of(&self, shape: &Shape) -> f32 {
        -self.view.transform_point3(shape.bounds.center()).z
    }

    pub fn back_to_front<'b>(&self, shapes: &[Listed<'b>], is_drawn: impl Fn(&Shape) -> bool) -> Vec<Listed<'b>> {
        let mut shapes: Vec<_> = shapes.iter().copied().filter(|listed| is_drawn(listed.shape)).collect();
        shapes.sort_by(|a, b| self.depth_of(b.shape).total_cmp(&self.depth_of(a.shape)));
        shapes
    }
}
