//! The plane that cuts shapes.

use glam::Vec3;

use super::{PartElement, Settings};
use crate::diagnostic::Result;
use crate::scene::vocabulary::{PartData, element};

element! {
    /// Cuts away all on one side of a plane, from its node's shapes and those below, and caps the cut.
    pub mod clip("clip") {
        /// Points to the side that goes.
        NORMAL("normal"): Vec3 = "0 1 0";
        /// How far the plane is from its node's origin, along `normal`.
        OFFSET("offset"): f32 = "0";
    }
}

/// The points whose dot product with the unit `normal` is `offset`.
#[derive(Clone, Copy, PartialEq)]
pub struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

impl PartElement for clip::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Clip(Plane { normal: settings.direction(clip::NORMAL)?, offset: settings.get(clip::OFFSET) }))
    }
}
