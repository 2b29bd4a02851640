//! `<view>`, which draws into a texture, and `<sky>`.

use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::shapes::SHAPES;
use super::textures::pixel_size;
use super::{PartElement, Settings, Warnings};
use crate::diagnostic::Result;
use crate::mesh::Panorama;
use crate::scene::NodeAttribute;
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::vocabulary::{AttributeSpec, NODE_CHILDREN, PartData, element};
use crate::value::{Color, Text};

/// The attributes of nodes that a view takes. It is no thing in the scene, to be picked or to collide.
#[rustfmt::skip]
const OF_NODES: &[&AttributeSpec] = {
    use NodeAttribute::*;
    &[
        NODE_ATTRIBUTES[0], Position.spec(), Rotation.spec(), Scale.spec(), Color.spec(), Opacity.spec(),
        Displayed.spec(), Disabled.spec(), State.spec(), Clock.spec(),
    ]
};

element! {
    /// A node that is drawn into a texture, which `<texture href="#ID">` shows. What it holds is seen only there, by its
    /// own lights. If it holds no nodes, shapes or lights, it draws the scene.
    pub mod view("view") {
        /// In pixels; by default the scene's size.
        SIZE("size"): Option<Vec2>;
        /// The id of the viewpoint to look from; by default the first inside it, or else the scene's own camera. A view
        /// of its own nodes frames them instead.
        VIEWPOINT("viewpoint", Id): Option<Text>;
        /// By default the scene's. With an alpha below 1, what lies behind its texture shows through.
        BACKGROUND("background"): Option<Color>;
        ..OF_NODES;
    }
    .holding(&[NODE_CHILDREN, SHAPES])
    .holding_parts()
}

#[derive(Clone)]
pub struct ViewRule {
    pub size: Option<UVec2>,
    pub viewpoint: Option<Text>,
    pub background: Option<Color>,
}

impl PartElement for view::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::View(ViewRule {
            size: settings.get(view::SIZE).map(pixel_size).transpose()?,
            viewpoint: settings.get(view::VIEWPOINT),
            background: settings.get(view::BACKGROUND),
        }))
    }
}

element! {
    /// A panorama that is the backdrop and lights the scene, in place of the default lights. It turns with its node,
    /// and a sun in it casts shadows. If there are several, only the first is used.
    pub mod sky("sky") {
        /// An equirectangular Radiance `.hdr`, or an ordinary image. Without it, there is a fair afternoon.
        HREF("href", Label): Option<Text>, fixed_at_load;
        /// Multiplies its light.
        INTENSITY("intensity", Size): f32 = "1";
        /// From 0 to 1: how much the backdrop is blurred.
        BLUR("blur", Size): f32 = "0";
        /// False keeps the scene's `background`, and only lights it.
        BACKDROP("backdrop"): bool = "true";
    }
    .one_per_node()
}

#[derive(Clone)]
pub struct Sky {
    /// `None` if it names no file, or that could not be read.
    pub panorama: Option<Arc<Panorama>>,
    pub names_a_file: bool,
    pub intensity: f32,
    pub blur: f32,
    pub is_backdrop: bool,
}

impl PartElement for sky::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Sky(Sky {
            panorama: settings.assets().panorama.clone(),
            names_a_file: settings.get(sky::HREF).is_some(),
            intensity: settings.get(sky::INTENSITY),
            blur: settings.get(sky::BLUR).min(1.0),
            is_backdrop: settings.get(sky::BACKDROP),
        }))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        warnings.above_one(settings, sky::BLUR);
    }
}
