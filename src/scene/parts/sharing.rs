//! The parts of a shared scene: streams and avatars.

use glam::Vec3;

use super::{PartElement, Settings, Warnings};
use crate::diagnostic::Result;
use crate::scene::vocabulary::{PartData, choice, element};
use crate::value::Text;

element! {
    /// Shares values and events between the copies of a [shared scene](shared-scenes.md). Send its node a message that
    /// starts with `set_`, `add_`, `sub_`, `inc_`, `dec_` or `evt_`, and every node on the stream hears the result, in
    /// every copy. A node has one at most.
    pub mod stream("stream") {
        /// An expression in it is worked out again whenever a value that it reads changes.
        NAME("name"): Text, live;
    }
    .one_per_node()
}

impl PartElement for stream::Element {
    /// The name is empty until an expression in it has been evaluated.
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Stream(settings.get(stream::NAME)))
    }
}

choice! {
    pub enum Follow { None = "none", Viewpoint = "viewpoint" }
}

element! {
    /// Makes a child `avatar_SESSION` of its node for each user. A scene has one at most.
    pub mod avatar("avatar") {
        /// `#id` of the template.
        HREF("href", Label): Text, fixed_at_load;
        /// With `viewpoint`, this user's own avatar moves with the camera. Only the other users see it, unless `offset`
        /// is given.
        FOLLOW("follow"): Follow = "none";
        /// Puts a pilot that follows the viewpoint here in the camera's space, in view.
        OFFSET("offset"): Option<Vec3>;
    }
}

#[derive(Clone)]
pub struct Avatar {
    pub template: Text,
    /// Whether the pilot rides on the camera.
    pub rides: bool,
    /// Where a riding pilot is, in the camera's space.
    pub offset: Option<Vec3>,
}

impl Avatar {
    /// The variables that every avatar is given.
    pub const VARIABLES: [&str; 3] = ["session", "name", "is_pilot"];
}

impl PartElement for avatar::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Avatar(Box::new(Avatar {
            template: settings.get(avatar::HREF).trim().trim_start_matches('#').into(),
            rides: settings.get(avatar::FOLLOW) == Follow::Viewpoint,
            offset: settings.get(avatar::OFFSET),
        })))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        if settings.get(avatar::FOLLOW) == Follow::None {
            warnings.no_effect(&[avatar::OFFSET.spec], "an avatar that follows nothing");
        }
    }
}
