//! Where the handles around a node lie in the window, and what dragging one does to the node's pose.

use glam::{Affine3A, DVec3, EulerRot, Quat, Vec2, Vec3};

use crate::scene::{NodeAttribute, angles_near};
use crate::world::{NodeId, State, View};

/// How far a handle lies from the node's origin, in pixels.
const REACH: f32 = 80.0;
/// A drag of so many pixels up or to the right on the middle handle doubles the scale.
const DOUBLING: f32 = 120.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Move,
    Turn,
    Scale,
}

impl Tool {
    pub const ALL: [Self; 3] = [Self::Move, Self::Turn, Self::Scale];

    pub fn attribute(self) -> NodeAttribute {
        [NodeAttribute::Position, NodeAttribute::Rotation, NodeAttribute::Scale][self as usize]
    }

    /// Each handle has an axis, except the one in the middle.
    pub fn handles(self) -> impl Iterator<Item = Option<usize>> {
        (0..3).map(Some).chain((self != Self::Turn).then_some(None))
    }
}

/// A node and the camera, as they are when a drag begins.
#[derive(Clone, Copy)]
pub struct Handles {
    tool: Tool,
    view: View,
    parent: Affine3A,
    /// The position, rotation and scale.
    pose: [DVec3; 3],
    /// The pixel of the node's origin.
    pub middle: Vec2,
}

impl Handles {
    /// `None` for a node behind the camera, and for a widget.
    pub fn around(state: &State, node: NodeId, tool: Tool) -> Option<Self> {
        let read = |tool: Tool| state.value_of(node, tool.attribute().into()).as_vector().unwrap_or_default();
        let parent = state.node(node).parent.map_or(Affine3A::IDENTITY, |parent| state.space(parent));
        let (view, pose) = (state.view(), Tool::ALL.map(read));
        let middle = view.pixel(parent.transform_point3(pose[0].as_vec3()))?;
        state.node(node).widget().is_none().then_some(Self { tool, view, parent, pose, middle })
    }

    fn origin(&self) -> Vec3 {
        self.parent.transform_point3(self.pose[0].as_vec3())
    }

    fn rotation(&self) -> Quat {
        let Vec3 { x, y, z } = self.pose[1].map(f64::to_radians).as_vec3();
        Quat::from_euler(EulerRot::XYZEx, x, y, z)
    }

    /// An axis in the world. A node moves and turns by its parent's axes, and is scaled along its own.
    fn axis(&self, axis: usize) -> Vec3 {
        let turn = if self.tool == Tool::Scale { self.rotation() } else { Quat::IDENTITY };
        self.parent.transform_vector3(turn * Vec3::AXES[axis])
    }

    /// The point under a pixel that is as deep as the node's origin.
    fn beside_origin(&self, pixel: Vec2) -> Vec3 {
        let (ray, forward) = (self.view.ray(pixel), self.view.forward());
        ray.at((self.origin() - ray.origin).dot(forward) / ray.direction.dot(forward))
    }

    fn pixel_towards(&self, direction: Vec3) -> Option<Vec2> {
        let reach = self.beside_origin(self.middle + Vec2::X * REACH).distance(self.origin());
        self.view.pixel(self.origin() + direction.try_normalize()? * reach)
    }

    fn pixel_on_ring(&self, axis: usize, degrees: f32) -> Option<Vec2> {
        let [first, second] = [1, 2].map(|later| self.axis((axis + later) % 3).normalize_or_zero());
        let along = Vec2::from_angle(degrees.to_radians());
        self.pixel_towards(first * along.x + second * along.y)
    }

    /// Where to take hold of a handle. `None` for an axis that points at the camera, since no drag could follow it.
    pub fn knob(&self, handle: Option<usize>) -> Option<Vec2> {
        let Some(axis) = handle else { return Some(self.middle) };
        let pixel =
            if self.tool == Tool::Turn { self.pixel_on_ring(axis, 45.0) } else { self.pixel_towards(self.axis(axis)) };
        pixel.filter(|pixel| pixel.distance(self.middle) > REACH / 5.0)
    }

    /// The line or the ring that a handle lies on.
    pub fn outline(&self, axis: usize) -> Vec<Vec2> {
        match self.tool {
            Tool::Turn => (0..=48_u8).filter_map(|step| self.pixel_on_ring(axis, f32::from(step) * 7.5)).collect(),
            _ => [self.middle].into_iter().chain(self.knob(Some(axis))).collect(),
        }
    }

    /// The tool's attribute once a handle has been dragged between two pixels. It is rounded to read well in a file.
    pub fn drag(&self, handle: Option<usize>, from: Vec2, to: Vec2) -> Option<DVec3> {
        let [position, _, scale] = self.pose;
        let (value, steps_in_a_unit) = match (self.tool, handle) {
            (Tool::Move, Some(axis)) => {
                let moved = self.along_axis(axis, to)? - self.along_axis(axis, from)?;
                (position + DVec3::AXES[axis] * f64::from(moved), 1000.0)
            }
            (Tool::Move, None) => {
                let moved = self.parent.inverse().transform_vector3(self.beside_origin(to) - self.beside_origin(from));
                (position + moved.as_dvec3(), 1000.0)
            }
            (Tool::Turn, axis) => (self.turned(axis?, (from - self.middle).angle_to(to - self.middle)), 10.0),
            (Tool::Scale, Some(axis)) => {
                let arm = self.knob(handle)? - self.middle;
                let factor = (1.0 + (to - from).dot(arm) / arm.length_squared()).max(0.01);
                (scale * (DVec3::ONE + DVec3::AXES[axis] * f64::from(factor - 1.0)), 1000.0)
            }
            (Tool::Scale, None) => {
                (scale * f64::from(((to - from).dot(Vec2::new(1.0, -1.0)) / DOUBLING).exp2()), 1000.0)
            }
        };
        // A number that the drag has not touched keeps all its digits.
        let before = self.pose[self.tool as usize];
        let rounded =
            DVec3::select(value.cmpeq(before), before, (value * steps_in_a_unit).round() / steps_in_a_unit + 0.0);
        Some(rounded).filter(|it| it.is_finite() && (self.tool != Tool::Scale || it.element_product() != 0.0))
    }

    /// How far along an axis, in the parent's units, the point lies that is nearest to a pixel's ray.
    fn along_axis(&self, axis: usize, pixel: Vec2) -> Option<f32> {
        let (ray, axis) = (self.view.ray(pixel), self.axis(axis));
        let across = ray.direction.cross(axis.cross(ray.direction));
        let along = (ray.origin - self.origin()).dot(across) / axis.dot(across);
        // Past the axis's vanishing point, the nearest point lies behind the camera.
        self.view.pixel(self.origin() + axis * along).map(|_| along)
    }

    /// `clockwise` is in radians, as seen in the window.
    fn turned(&self, axis: usize, clockwise: f32) -> DVec3 {
        let points_away = self.axis(axis).dot(self.view.ray(self.middle).direction).signum();
        let angle = clockwise * points_away * self.parent.matrix3.determinant().signum();
        angles_near(Quat::from_axis_angle(Vec3::AXES[axis], angle) * self.rotation(), self.pose[1])
    }
}
