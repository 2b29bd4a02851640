//! What a surface is made of, in glTF's terms of metal and roughness. Colours here are linear.

use std::sync::Arc;

use glam::{Vec3, Vec4};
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
    pub coverage: Coverage,
    pub is_unlit: bool,
}

shareable!(Material);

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
            coverage: Coverage::Opaque,
            is_unlit: false,
        }
    }
}

impl Map {
    pub fn of(image: Arc<Image>) -> Self {
        Self { image, wrap: [Wrap::Repeat; 2], is_smooth: true }
    }
}

/// Images are compared by pointer, since equal files share one image.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.image, &other.image) && (self.wrap, self.is_smooth) == (other.wrap, other.is_smooth)
    }
}
