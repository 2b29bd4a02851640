//! VC's way to draw in passes: texture variables, the switches that send drawing to them, and its shaders.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::appearance::glsl;
use super::textures::Texture;
use super::{PartElement, Settings};
use crate::diagnostic::Result;
use crate::mesh::{Image, Wrap};
use crate::scene::Fields;
use crate::scene::vocabulary::{PartData, attributes, choice, element};
use crate::snapshot::{shareable, shared};
use crate::value::Text;

pub const MAX_ATTACHMENTS: u32 = 8;

choice! {
    pub enum Filter { Linear = "linear_filter", Nearest = "nearest_filter" }
}

choice! {
    pub enum TextureFormat { Bytes = "byte_tex_format", Floats = "float_tex_format" }
}

choice! {
    pub enum TextureType { File = "file_texture", Variable = "variable_texture" }
}

choice! {
    pub enum EnvMode {
        Decal = "decal",
        Replace = "replace",
        Modulate = "modulate",
        Blend = "blend",
        BlendFragment = "blend_fragment",
        BlendCumulative = "blend_cumulative",
    }
}

attributes! {
    /// Shared by textures and texture variables. Those of a variable count wherever it is read.
    pub mod filtering {
        /// VC: it is addressed in texels, and clamped at its edge.
        RECTANGLE("rectangle"): bool = "false", fixed_at_load;
        /// VC: `nearest_filter` keeps its pixels square.
        TEXTURE_MIN_FILTER("texture_min_filter"): Filter = "linear_filter", fixed_at_load;
        /// VC: it is averaged where it is shown small.
        MIPMAPPED("mipmapped"): bool = "true", fixed_at_load;
        /// VC: it repeats past its left and right edges. In VC's dialect, that is the default.
        REPEAT_S("repeat_s"): Option<bool>, fixed_at_load;
        /// VC: the same past its top and bottom.
        REPEAT_T("repeat_t"): Option<bool>, fixed_at_load;
    }
}

attributes! {
    /// Shared by the texture of a shape and those of its shader.
    pub mod origin {
        /// VC: a `variable_texture` is the variable `value` of the node `href`.
        TYPE("type"): TextureType = "file_texture", fixed_at_load;
        /// VC: the name of that variable.
        VALUE("value", Id): Option<Text>, fixed_at_load;
        /// VC: which of its images, from 1.
        ATTACHMENT("attachment"): u32 = "1", fixed_at_load;
        /// VC: with 3, `a.png` stands for the layers `a_001.png`, `a_002.png` and so on.
        DIMENSION("dimension"): u32 = "2", fixed_at_load;
    }
}

attributes! {
    /// Shared by `<texture>` and `<video>`.
    pub mod tiling {
        /// VC: how many times it fits across; for a rectangle, how many texels do. By default 1.
        TILE_S("tile_s"): Option<f32>, fixed_at_load;
        /// VC: the same upwards.
        TILE_T("tile_t"): Option<f32>, fixed_at_load;
        /// VC: the place on it that is at the shape's left edge. By default 0.
        OFFSET_S("offset_s"): Option<f32>, fixed_at_load;
        /// VC: the same at its bottom edge.
        OFFSET_T("offset_t"): Option<f32>, fixed_at_load;
    }
}

attributes! {
    /// For the `<color>` in an `<FBO_storage>`.
    pub mod storage {
        /// VC, in an `FBO_storage`: the texture variable that is drawn into.
        COLOR_ID("color_id", Id): Option<Text>;
        /// VC, in an `FBO_storage`: all its images are first filled with the next four.
        COLOR_CLEARED("color_cleared"): bool = "false";
        /// Red.
        COLOR_R("color_r"): f32 = "0";
        /// Green.
        COLOR_G("color_g"): f32 = "0";
        /// Blue.
        COLOR_B("color_b"): f32 = "0";
        /// Alpha.
        COLOR_A("color_a"): f32 = "1";
    }
}

element! {
    /// VC: sends all that is drawn after it to the texture variable that its `color` names.
    pub mod fbo_storage("FBO_storage") {
        /// The node that has the variable.
        HREF("href", Id): Text, fixed_at_load;
    }
    .holding(&[&[Tag::Color]])
    .only_in_dialect()
}

element! {
    /// VC: sends all that is drawn after it to the window again.
    pub mod fb_display("FB_display") {}
    .only_in_dialect()
}

element! {
    /// VC: GLSL that places each vertex, with [VC's names](from-vc.md#shaders).
    pub mod vc_vertex_shader("vertexShader") {
        ..glsl::ALL;
    }
    .with_text()
    .only_in_dialect()
}

element! {
    /// VC: GLSL that colours each pixel, with [VC's names](from-vc.md#shaders).
    pub mod vc_fragment_shader("fragmentShader") {
        ..glsl::ALL;
    }
    .with_text()
    .only_in_dialect()
}

element! {
    /// VC: the inputs of its shader. Each attribute that starts with `glsl_vp` or `glsl_fs` is a uniform of that name.
    pub mod shader_source("shader_source") {}
    .holding(&[&[Tag::ShaderSourceTexture]])
    .only_in_dialect()
}

element! {
    /// VC: another texture of a shader.
    pub mod shader_source_texture("shader_source_texture") {
        /// With 1, it is the sampler `fs_lookupTable1`.
        INDEX("index"): u32;
        /// An image, or the node that has the variable.
        HREF("href", Label): Text;
        ..origin::ALL;
        ..filtering::ALL;
    }
    .only_in_dialect()
}

/// How a texture is read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    pub is_rectangle: bool,
    pub is_smooth: bool,
    pub has_mipmaps: bool,
    pub wrap: [Wrap; 2],
}

impl Sampling {
    /// `usual_wrap` holds in a direction for which nothing is written.
    pub fn of(fields: &Fields, usual_wrap: Wrap) -> Self {
        let is_rectangle = fields.get(filtering::RECTANGLE);
        let wrap = |repeats| match fields.get(repeats) {
            _ if is_rectangle => Wrap::Clamp,
            Some(true) => Wrap::Repeat,
            Some(false) => Wrap::Clamp,
            None => usual_wrap,
        };
        Self {
            is_smooth: fields.get(filtering::TEXTURE_MIN_FILTER) == Filter::Linear,
            has_mipmaps: fields.get(filtering::MIPMAPPED) && !is_rectangle,
            wrap: [filtering::REPEAT_S, filtering::REPEAT_T].map(wrap),
            is_rectangle,
        }
    }
}

/// Images of the scene's size, which last from frame to frame. Only the renderer holds their pixels.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TextureVariable {
    pub name: Text,
    pub attachments: u32,
    pub format: TextureFormat,
    pub sampling: Sampling,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct VariableName {
    pub node: Text,
    pub name: Text,
}

/// What drawing in order needs to know of a [`Texture`].
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    pub pixels: Pixels,
    pub sampling: Sampling,
    pub mode: EnvMode,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Pixels {
    /// Those of the texture's own image or source.
    Own,
    /// One image of a texture variable, counted from 0.
    Variable(VariableName, usize),
    /// They all have one size.
    Layers(#[serde(with = "shared")] Vec<Arc<Image>>),
}

impl PartialEq for Pixels {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Variable(a, i), Self::Variable(b, j)) => (a, i) == (b, j),
            (Self::Layers(a), Self::Layers(b)) => a.iter().map(Arc::as_ptr).eq(b.iter().map(Arc::as_ptr)),
            _ => matches!((self, other), (Self::Own, Self::Own)),
        }
    }
}

/// What one shape gives its VC shader.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ShaderInputs {
    /// Each uniform, with the variable of the node that holds its value.
    pub uniforms: Vec<(Text, Text)>,
    /// The `index` of each of the textures.
    pub indices: Vec<u32>,
    #[serde(with = "shared")]
    pub textures: Vec<Arc<Texture>>,
    /// The shader is in Cg, so the shape is not drawn.
    pub is_cg: bool,
}

shareable!(ShaderInputs);

impl ShaderInputs {
    pub fn variable_of(&self, uniform: &str) -> Option<&Text> {
        self.uniforms.iter().find(|(name, _)| name == uniform).map(|(_, variable)| variable)
    }

    pub fn texture(&self, index: u32) -> Option<&Arc<Texture>> {
        self.textures.get(self.indices.iter().position(|known| *known == index)?)
    }
}

#[derive(Clone)]
pub struct Storage {
    pub variable: VariableName,
    pub cleared_to: Option<[f32; 4]>,
}

impl PartElement for fbo_storage::Element {
    /// The settings hold the attributes of its `<color>` too.
    fn build(settings: &Settings) -> Result<PartData> {
        use storage::{COLOR_A, COLOR_B, COLOR_CLEARED, COLOR_G, COLOR_ID, COLOR_R};
        let (node, name) = (settings.get(fbo_storage::HREF), settings.get(COLOR_ID).unwrap_or_default());
        let color = [COLOR_R, COLOR_G, COLOR_B, COLOR_A].map(|key| settings.get(key));
        let cleared_to = settings.get(COLOR_CLEARED).then_some(color);
        Ok(PartData::Storage(Box::new(Storage { variable: VariableName { node, name }, cleared_to })))
    }
}

impl PartElement for fb_display::Element {
    fn build(_: &Settings) -> Result<PartData> {
        Ok(PartData::Display)
    }
}
