//! The per-instance data of a mesh on the GPU: its transform and its material, in linear light.

use glam::{Affine3A, Mat4, Vec4};

use super::gl::{Buffer, Gl};
use crate::value::Color;
use crate::world::Drawn;

/// The layout must match `shaders/surface.vert`.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Instance {
    rows: [Vec4; 3],
    color: Vec4,
    /// `w` holds the metalness, or -1 if the scene does not set it.
    ambient: Vec4,
    /// `w` holds the roughness, or -1 if the scene does not set it.
    specular: Vec4,
    /// `w` is the sum of the flags below.
    emission: Vec4,
}

const IS_COLORED: f32 = 1.0;
const IS_UNLIT: f32 = 2.0;
const IS_GROUND: f32 = 4.0;

impl Instance {
    /// Binds a buffer of instances for the next draw call.
    pub fn bind_buffer(gl: &Gl, buffer: &Buffer) {
        const ATTRIBUTES: [(u32, i32, i32); 7] =
            [(4, 0, 4), (5, 4, 4), (6, 8, 4), (7, 12, 4), (8, 16, 4), (9, 20, 4), (10, 24, 4)];
        gl.bind_attributes(buffer, (size_of::<Self>() / size_of::<f32>()) as i32, &ATTRIBUTES, true);
    }

    fn new(pose: Affine3A, color: Vec4, flags: f32) -> Self {
        let pose = Mat4::from(pose);
        let rows = [0, 1, 2].map(|row| pose.row(row));
        Self { rows, color, ambient: color.with_w(0.0), specular: Vec4::W, emission: Vec4::W * flags }
    }

    pub fn of(drawn: &Drawn, colors: &mut LinearColorCache) -> Self {
        let look = &drawn.shape.look;
        let default_color = if look.texture.is_some() { Color::WHITE } else { Color::LIGHT_GREY };
        let color = colors.of(0, drawn.color.unwrap_or(default_color)).with_w(drawn.alpha());
        let flags = f32::from(drawn.color.is_some()) * IS_COLORED + f32::from(!look.is_lit) * IS_UNLIT;
        Self {
            ambient: look.ambient.map_or(color, |ambient| colors.of(1, ambient)).with_w(look.metallic.unwrap_or(-1.0)),
            specular: colors.of(2, look.specular).with_w(look.roughness.unwrap_or(-1.0)),
            emission: colors.of(3, look.emission).with_w(flags),
            ..Self::new(drawn.pose, color, flags)
        }
    }

    /// The ground's instance. `reach` is the distance at which it starts to fade, and is stored negated in the
    /// metalness slot.
    pub fn ground(pose: Affine3A, color: Color, reach: f32) -> Self {
        Self { ambient: color.linear().with_w(-reach), ..Self::new(pose, color.linear(), IS_COLORED + IS_GROUND) }
    }

    pub fn unlit(pose: Affine3A, color: Vec4) -> Self {
        Self::new(pose, color, IS_COLORED + IS_UNLIT)
    }

    pub fn pose(&self) -> Mat4 {
        Mat4::from_cols(self.rows[0], self.rows[1], self.rows[2], Vec4::W).transpose()
    }

    pub fn is_translucent(&self) -> bool {
        self.color.w < 1.0
    }
}

/// Caches the last sRGB conversion for each of an instance's four colours. Neighbours mostly share colours, and
/// converting is slow.
#[derive(Default)]
pub struct LinearColorCache([Option<(Color, Vec4)>; 4]);

impl LinearColorCache {
    fn of(&mut self, role: usize, color: Color) -> Vec4 {
        self.0[role].take_if(|(known, _)| *known != color);
        self.0[role].get_or_insert_with(|| (color, color.linear())).1
    }
}
