//! The camera: the current viewpoint or a framing of the whole scene, and the user's steering on
//! top. It belongs to the world because picking depends on it.

use glam::camera::rh::proj::opengl;
use glam::{Affine3A, Mat3, Mat4, Quat, UVec2, Vec2, Vec3};
use parry3d::bounding_volume::BoundingVolume;

use super::rosters::Role;
use super::steering::{Gait, Steering};
use super::{NodeId, State};
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::{Aabb, Ray};
use crate::scene::vocabulary::viewpoint;
use crate::scene::{Lens, Navigation, PartData, Viewpoint};
use crate::value::Text;

const FRAMING_FOV: f32 = 40.0;
const ZOOM_PER_NOTCH: f32 = 0.9;

pub struct Camera {
    /// In logical pixels.
    pub size: UVec2,
    /// The node and id of a viewpoint that a script chose.
    chosen: Option<(NodeId, Text)>,
    /// The scene's bounds when it first had a shape. Following them would make the view drift.
    framed: Option<Aabb>,
    pub steering: Steering,
    pub gait: Gait,
}

/// Where a camera stands before it is steered.
pub struct Stance {
    pub eye: Vec3,
    pub target: Vec3,
    pub up: Vec3,
    lens: Lens,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// From the camera's space, in which it looks down -z, to the world.
    pub pose: Affine3A,
    pub lens: Lens,
    pub size: Vec2,
    /// How far ahead the point is that it turns about.
    pub focus: f32,
}

impl Camera {
    pub fn new(size: UVec2) -> Self {
        Self { size, chosen: None, framed: None, steering: Steering::default(), gait: Gait::default() }
    }

    pub fn reset_steering(&mut self) {
        self.steering = Steering::default();
    }
}

impl View {
    pub fn forward(&self) -> Vec3 {
        -Vec3::from(self.pose.z_axis)
    }

    /// Distances along it are depths.
    pub fn ray(&self, pixel: Vec2) -> Ray {
        let Lens { low, high, near, is_parallel, .. } = self.lens;
        let on_near_plane = low + (high - low) * Vec2::new(pixel.x / self.size.x, 1.0 - pixel.y / self.size.y);
        let (origin, direction) = match is_parallel {
            true => (on_near_plane.extend(-near.min(0.0)), Vec3::NEG_Z),
            false => (Vec3::ZERO, (on_near_plane / near).extend(-1.0)),
        };
        Ray { origin: self.pose.transform_point3(origin), direction: self.pose.transform_vector3(direction) }
    }

    /// `None` behind the camera.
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

fn perspective(fov: f32, aspect: f32, near: f32, far: f32) -> Lens {
    let high = Vec2::new(aspect, 1.0) * near * libm::tanf(fov.to_radians() / 2.0);
    Lens { is_parallel: false, low: -high, high, near, far }
}

impl State {
    pub(super) fn frame_the_scene_once(&mut self) {
        if self.camera.framed.is_none() {
            let fluids = self.rosters.members(&Role::Fluid).filter_map(|node| self.fluid_bounds(node));
            self.camera.framed = self
                .shapes
                .shown()
                .filter(|(id, _)| self.seen(*id).is_some())
                .map(|(_, slot)| slot.bounds)
                .chain(fluids)
                .reduce(|all, one| all.merged(&one));
        }
    }

    pub(super) fn framed_bounds(&self) -> Aabb {
        self.camera.framed.unwrap_or(Aabb::new(Vec3::NEG_ONE, Vec3::ONE))
    }

    fn viewpoints(&self) -> impl Iterator<Item = (NodeId, &super::graph::LivePart, Viewpoint)> {
        let nodes = self.rosters.members(&Role::Viewpoint).filter(|node| self.graph.is_on(*node));
        let parts = nodes.flat_map(|node| self.graph[node].parts.iter().map(move |live| (node, live)));
        parts.filter_map(|(node, live)| {
            if let PartData::Viewpoint(viewpoint) = live.part.data { Some((node, live, viewpoint)) } else { None }
        })
    }

    pub(super) fn current_viewpoint(&self) -> Option<(NodeId, Viewpoint)> {
        let rank = |(node, live, _): &(NodeId, &super::graph::LivePart, _)| {
            let is_chosen =
                self.camera.chosen.as_ref().is_some_and(|(chosen, id)| chosen == node && *id == live.part.settings.id);
            (!is_chosen, !live.part.settings.get(viewpoint::CURRENT), live.order)
        };
        self.viewpoints().min_by_key(rank).map(|(node, _, viewpoint)| (node, viewpoint))
    }

    pub(super) fn choose_viewpoint(&mut self, name: &str, from: NodeId) -> Result<()> {
        let holder = self.find(name, from);
        let named =
            self.viewpoints().filter(|(_, live, _)| live.part.is_named(name)).min_by_key(|(node, ..)| *node != from);
        let Some((node, live, _)) = named.or_else(|| self.viewpoints().find(|(node, ..)| Some(*node) == holder)) else {
            let ids = self.viewpoints().map(|(_, live, _)| &live.part.settings.id);
            return Err(Problem::missing(format!("there is no viewpoint {}", quoted(name)))
                .hint("check its `id`")
                .suggest(name, ids));
        };
        self.camera.chosen = Some((node, live.part.settings.id.clone()));
        self.camera.reset_steering();
        Ok(())
    }

    pub(super) fn stance(&self) -> Stance {
        let aspect = self.camera.size.x as f32 / self.camera.size.y as f32;
        let bounds = self.framed_bounds();
        let mut stance = match self.current_viewpoint() {
            None => framing(&bounds, aspect),
            Some((node, viewpoint)) => {
                let space = self.graph.placement(node).world;
                let eye = space.transform_point3(viewpoint.position);
                let ahead = space.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z);
                let aimed =
                    viewpoint.look_at.map(|target| space.transform_point3(target)).filter(|target| *target != eye);
                Stance {
                    eye,
                    target: aimed.unwrap_or(eye + ahead * (bounds.center() - eye).dot(ahead).max(1.0)),
                    up: space.transform_vector3(Vec3::Y).normalize_or(Vec3::Y),
                    lens: perspective(viewpoint.fov, aspect, viewpoint.near, viewpoint.far),
                }
            }
        };
        let holders = self.rosters.members(&Role::Lens).filter(|node| self.graph.is_on(*node));
        let mut data = holders.flat_map(|node| self.graph[node].part_data());
        stance.lens = data
            .find_map(|data| if let PartData::Lens(lens) = data { Some(*lens) } else { None })
            .unwrap_or(stance.lens);
        stance
    }

    pub fn view(&self) -> View {
        let (Stance { eye, target, up, mut lens }, steering) = (self.stance(), self.camera.steering);
        let back = (eye - target).normalize_or(Vec3::Z);
        let right = up.cross(back).try_normalize().unwrap_or_else(|| Vec3::X.reject_from(back).normalize_or(Vec3::Z));
        let facing = Mat3::from_cols(right, back.cross(right), back);
        let (size, focus) = (self.camera.size.as_vec2(), eye.distance(target));
        if steering == Steering::default() {
            return View { pose: Affine3A::from_mat3_translation(facing, eye), lens, size, focus };
        }
        let facing =
            Mat3::from_quat(Quat::from_axis_angle(up, steering.yaw) * Quat::from_axis_angle(right, steering.pitch))
                * facing;
        if let Navigation::Walk { .. } = self.environment().navigation {
            return View { pose: Affine3A::from_mat3_translation(facing, eye + steering.pan), lens, size, focus };
        }
        let nearness = libm::powf(ZOOM_PER_NOTCH, steering.zoom);
        let focus = if lens.is_parallel { focus } else { focus * nearness };
        if lens.is_parallel {
            (lens.low, lens.high) = (lens.low * nearness, lens.high * nearness);
        }
        View {
            pose: Affine3A::from_mat3_translation(facing, target + steering.pan + facing.z_axis * focus),
            lens,
            size,
            focus,
        }
    }
}

/// Sees all of `bounds`: head on if it is flat, and otherwise from a little above and to the side.
fn framing(bounds: &Aabb, aspect: f32) -> Stance {
    const MARGIN: f32 = 1.25;
    let radius = bounds.half_extents().length().max(1e-6);
    let is_flat = bounds.extents().z < 0.2 * bounds.extents().truncate().max_element();
    let back = if is_flat { Vec3::Z } else { Vec3::new(0.3, 0.3, 1.0).normalize() };
    let right = Vec3::Y.cross(back).normalize();
    let slope = perspective(FRAMING_FOV, aspect, 1.0, 2.0).high / MARGIN;
    let needed = |corner: Vec3| {
        let corner = corner - bounds.center();
        corner.dot(back) + (Vec2::new(corner.dot(right), corner.dot(back.cross(right))).abs() / slope).max_element()
    };
    let distance = bounds.vertices().into_iter().map(needed).fold(radius, f32::max);
    let lens = perspective(FRAMING_FOV, aspect, distance / 200.0, (distance * 100.0).max(1000.0));
    Stance { eye: bounds.center() + back * distance, target: bounds.center(), up: Vec3::Y, lens }
}
