//! What a surface is made of, in glTF's terms of metal and roughness. Colours here are linear.

use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::Image;
use crate::snapshot::{shareable, shared};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Material {
    pub color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    pub emission: Vec3,
    /// Each map multiplies the factor of the same name above.
    pub color_map: Option<Map>,
    /// Roughness is in green, and metal in blue.
    pub metal_map: Option<Map>,
    pub emission_map: Option<Map>,
    pub normal_map: Option<Map>,
    pub normal_scale: f32,
    /// The occlusion is in the red channel.
    pub occlusion_map: Option<Map>,
    pub occlusion_strength: f32,
    /// Multiplies how much a non-metal mirrors.
    pub specular: Vec3,
    pub specular_map: Option<Map>,
    /// Its alpha multiplies `specular` too.
    pub specular_strength_map: Option<Map>,
    /// The share of light that passes through a non-metal, as through glass.
    pub transmission: f32,
    /// The transmission is in the red channel.
    pub transmission_map: Option<Map>,
    pub workflow: Workflow,
    pub coverage: Coverage,
    pub is_unlit: bool,
}

shareable!(Material);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Workflow {
    MetalRoughness,
    /// `color` is the diffuse colour and `specular` the mirrored one, so `metallic` follows from them. The alpha of
    /// `specular_map` multiplies the glossiness, which is 1 - `roughness`.
    SpecularGlossiness,
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Coverage {
    Opaque,
    /// Nothing is drawn where alpha is below this.
    Cutout(f32),
    Blended,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Map {
    #[serde(with = "shared")]
    pub image: Arc<Image>,
    pub wrap: [Wrap; 2],
    /// Whether to filter linearly when magnified. Otherwise texels stay square.
    pub is_smooth: bool,
    pub uses_second_uvs: bool,
    /// From the mesh's texture coordinates to the image's.
    pub transform: Affine2,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            color: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.5,
            emission: Vec3::ZERO,
            color_map: None,
            metal_map: None,
            emission_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            specular: Vec3::ONE,
            specular_map: None,
            specular_strength_map: None,
            transmission: 0.0,
            transmission_map: None,
            workflow: Workflow::MetalRoughness,
            coverage: Coverage::Opaque,
            is_unlit: false,
        }
    }
}

impl Material {
    /// Whether what lies behind shows through, so that it must be drawn after that.
    pub fn is_see_through(&self) -> bool {
        self.coverage == Coverage::Blended || self.transmission > 0.0
    }
}

impl Map {
    pub fn of(image: Arc<Image>) -> Self {
        Self { image, wrap: [Wrap::Repeat; 2], is_smooth: true, uses_second_uvs: false, transform: Affine2::IDENTITY }
    }
}

/// Images are compared by pointer, since equal files share one image.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        let reading = |map: &Self| (map.wrap, map.is_smooth, map.uses_second_uvs, map.transform);
        Arc::ptr_eq(&self.image, &other.image) && reading(self) == reading(other)
    }
}
