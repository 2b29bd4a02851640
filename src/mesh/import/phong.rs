//! Converts the Phong materials of OBJ and 3DS to glTF's metallic-roughness model.

use glam::{Affine2, Vec2, Vec3};

use crate::mesh::{Coverage, Material};

pub fn linear(srgb: Vec3) -> Vec3 {
    let channel = |value: f32| if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) };
    srgb.clamp(Vec3::ZERO, Vec3::ONE).map(channel)
}

/// The roughness whose highlight is as wide as a Blinn-Phong one: alpha² = 2 / (exponent + 2), and alpha = roughness².
pub fn roughness(exponent: f32) -> f32 {
    (2.0 / (exponent.max(0.0) + 2.0)).sqrt().sqrt()
}

pub fn coverage(material: &Material) -> Coverage {
    let is_see_through = material.color.w < 1.0 || material.color_map.as_ref().is_some_and(|map| map.image.has_alpha);
    if is_see_through { Coverage::Blended } else { Coverage::Opaque }
}

/// Converts between texture coordinates that start at the bottom left and ours. It is its own inverse.
pub const FLIP: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
