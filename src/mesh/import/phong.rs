//! Converts the Phong materials, colours and texture coordinates of OBJ, 3DS and PLY to glTF's conventions.

use glam::{Affine2, Vec2, Vec3};

use crate::mesh::{Coverage, Material};
use crate::value::Color;

pub fn linear(srgb: Vec3) -> Vec3 {
    Color(srgb.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0).to_array()).linear().truncate()
}

/// The linear colour of a vertex. Some programs write its channels from 0 to 255, even as floats.
pub fn vertex_color(srgb: Vec3) -> Vec3 {
    linear(if srgb.max_element() > 1.5 { srgb / 255.0 } else { srgb })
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
