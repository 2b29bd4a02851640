//! Finds the translucent shapes that sorting by centres may put in the wrong order.

use glam::{Vec2, Vec4, Vec4Swizzles};

use super::scene_pass::Pass;
use crate::mesh::Aabb;

/// A shape with more neighbours than this is taken to be in a crowd that has no one order.
const MAX_COMPARED: usize = 256;

/// A shape in a list that goes from back to front.
pub struct Sorted {
    bounds: Aabb,
    /// How many of its surfaces a ray may cross.
    layers: usize,
    /// Its lowest and highest corner on the screen.
    rectangle: [Vec2; 2],
    /// Its least and greatest distance ahead of the camera.
    depths: [f32; 2],
}

impl Sorted {
    pub fn new(bounds: Aabb, layers: usize, pass: &Pass) -> Self {
        let to_clip = pass.projection * pass.view;
        let corners = bounds.vertices().map(|corner| to_clip * corner.extend(1.0));
        let extreme = |pick, start| corners.iter().map(|corner| corner.xy() / corner.w).fold(start, pick);
        let rectangle = match corners.iter().all(|corner| corner.w > 0.0) {
            true => [extreme(Vec2::min as fn(_, _) -> _, Vec2::MAX), extreme(Vec2::max, Vec2::MIN)],
            false => [Vec2::NEG_ONE, Vec2::ONE],
        };
        let ahead = -pass.view.row(2);
        let (middle, reach) = (ahead.dot(bounds.center().extend(1.0)), ahead.xyz().abs().dot(bounds.half_extents()));
        Self { bounds, layers, rectangle, depths: [middle - reach, middle + reach] }
    }

    /// Whether no ray from the eye can meet this shape before `later`.
    fn is_surely_behind(&self, later: &Self, eye: Vec4) -> bool {
        let ([low, high], [its_low, its_high]) = (self.rectangle, later.rectangle);
        let is_parted_along = |axis: usize| {
            let (min, max) = (self.bounds.mins[axis], self.bounds.maxs[axis]);
            max <= later.bounds.mins[axis] && eye[axis] >= max * eye.w
                || min >= later.bounds.maxs[axis] && eye[axis] <= min * eye.w
        };
        low.cmpge(its_high).any()
            || its_low.cmpge(high).any()
            || self.depths[0] >= later.depths[1]
            || (0..3).any(is_parted_along)
    }
}

pub struct Overlaps {
    /// The indices of the shapes whose order is in doubt, from low to high.
    pub unsure: Vec<usize>,
    /// No ray crosses more of their surfaces than this.
    pub layers: usize,
}

impl Overlaps {
    /// `eye` has a `w` of 0 if it is the direction to a parallel camera.
    pub fn find(shapes: &[Sorted], eye: Vec4) -> Self {
        // For each shape, the layers of the other shapes that it may be out of order with.
        let mut others = vec![0; shapes.len()];
        let mut left_to_right: Vec<_> = shapes.iter().enumerate().filter(|(_, it)| it.layers > 0).collect();
        left_to_right.sort_by(|(_, a), (_, b)| a.rectangle[0].x.total_cmp(&b.rectangle[0].x));
        for (at, &(index, shape)) in left_to_right.iter().enumerate() {
            let rest = left_to_right[at + 1..].iter();
            let mut beside = rest.take_while(|(_, other)| other.rectangle[0].x < shape.rectangle[1].x);
            for &(other, its) in beside.by_ref().take(MAX_COMPARED) {
                if !shapes[index.min(other)].is_surely_behind(&shapes[index.max(other)], eye) {
                    others[index] += its.layers;
                    others[other] += shape.layers;
                }
            }
            if beside.next().is_some() {
                return Self {
                    unsure: (0..shapes.len()).filter(|at| shapes[*at].layers > 0).collect(),
                    layers: usize::MAX,
                };
            }
        }
        let unsure: Vec<_> = (0..shapes.len()).filter(|at| others[*at] > 0 || shapes[*at].layers > 2).collect();
        Self { layers: unsure.iter().map(|at| others[*at] + shapes[*at].layers).max().unwrap_or(0), unsure }
    }
}
