//! Viewpoints, VC's view volume, and billboards.

use glam::{Vec2, Vec3};

use super::{PartElement, Settings, Warnings};
use crate::diagnostic::{Problem, Result};
use crate::scene::vocabulary::{PartData, choice, element};

element! {
    /// A camera that rides on its node. The first is current.
    pub mod viewpoint("viewpoint") {
        /// In its node's space.
        POSITION("position"): Vec3 = "0 0 0";
        /// In its node's space. Without it, the camera looks down -z.
        LOOK_AT("look_at"): Option<Vec3>;
        /// The vertical angle of view.
        FOV("fov", Size): f32 = "60";
        /// In place of `fov`: makes the projection parallel, and shows this many metres from bottom to top.
        HEIGHT("height", Positive): Option<f32>;
        /// Nothing closer is drawn.
        NEAR("near", Size): f32 = "0.1";
        /// Nothing further is drawn or picked.
        FAR("far", Size): f32 = "1000";
        /// Makes it current at the start, though it is not the first.
        CURRENT("current"): bool = "false";
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Viewpoint {
    pub position: Vec3,
    pub look_at: Option<Vec3>,
    pub fov: f32,
    /// Set for a parallel projection.
    pub height: Option<f32>,
    pub near: f32,
    pub far: f32,
}

impl PartElement for viewpoint::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        use viewpoint::{FAR, FOV, HEIGHT, LOOK_AT, NEAR, POSITION};
        let [fov, near, far] = [FOV, NEAR, FAR].map(|key| settings.get(key));
        if !(fov > 0.0 && fov < 180.0) {
            let problem = Problem::new(format!("a camera cannot see an angle of {fov}"));
            return Err(problem.hint("write a `fov` between 0 and 180"));
        }
        check_depths(near > 0.0 && far > near)?;
        let (position, look_at) = (settings.get(POSITION), settings.get(LOOK_AT));
        Ok(PartData::Viewpoint(Viewpoint { position, look_at, fov, height: settings.get(HEIGHT), near, far }))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        if settings.written(viewpoint::HEIGHT).is_some() {
            warnings.no_effect(&[viewpoint::FOV.spec], "a viewpoint with a `height`");
        }
    }
}

element! {
    /// VC: holds viewpoints and the view volume.
    pub mod user("user") {}
    .holding(&[&[Tag::Viewpoints, Tag::Navigation, Tag::ViewVolume]])
    .ignoring(&["type", "absolute_motion_tracking"])
}

element! {
    /// VC: holds viewpoints.
    pub mod viewpoints("viewpoints") {}
    .holding(&[&[Tag::Viewpoint]])
}

choice! {
    pub enum Projection { Perspective = "frustum", Parallel = "ortho" }
}

element! {
    /// VC: the projection, in place of the viewpoint's `fov`, `near` and `far`.
    pub mod view_volume("view_volume") {
        /// Perspective or parallel.
        TYPE("type"): Projection = "frustum", fixed_in_scripts;
        /// On the near plane.
        LEFT("left"): f32 = "-1";
        /// On the near plane.
        RIGHT("right"): f32 = "1";
        /// On the near plane.
        BOTTOM("bottom"): f32 = "-1";
        /// On the near plane.
        TOP("top"): f32 = "1";
        /// Nothing closer is drawn.
        NEAR("near"): f32 = "1";
        /// Nothing further is drawn or picked.
        FAR("far"): f32 = "1000";
    }
}

/// A projection, by the corners of its near plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub is_parallel: bool,
    pub low: Vec2,
    pub high: Vec2,
    pub near: f32,
    pub far: f32,
}

impl PartElement for view_volume::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        use view_volume::{BOTTOM, FAR, LEFT, NEAR, RIGHT, TOP, TYPE};
        let [left, right, bottom, top, near, far] = [LEFT, RIGHT, BOTTOM, TOP, NEAR, FAR].map(|key| settings.get(key));
        let is_parallel = settings.get(TYPE) == Projection::Parallel;
        check_depths((near > 0.0 || is_parallel) && far > near)?;
        if left == right || bottom == top {
            return Err(Problem::new("this view volume has no width or no height").hint("move its sides apart"));
        }
        Ok(PartData::Lens(Lens { is_parallel, low: Vec2::new(left, bottom), high: Vec2::new(right, top), near, far }))
    }
}

fn check_depths(are_valid: bool) -> Result<()> {
    are_valid.then_some(()).ok_or_else(|| {
        Problem::new("nothing lies between `near` and `far`").hint("make `near` more than 0, and `far` more than that")
    })
}

element! {
    /// Turns its node on every frame, so that the node's +z points at the camera. A node has one at most.
    pub mod billboard("billboard") {
        /// Turns the node only about its parent's y axis, as a tree or a sign would.
        UPRIGHT("upright"): bool = "false";
    }
    .one_per_node()
}

impl PartElement for billboard::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Billboard { is_upright: settings.get(billboard::UPRIGHT) })
    }
}
