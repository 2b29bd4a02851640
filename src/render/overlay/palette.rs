//! A widget's colours, from its `color`, its `background` and what lies behind it. All are in sRGB.

use glam::{Vec3, Vec4};

use crate::value::Color;

const LIGHT: Vec4 = Vec4::new(0.95, 0.96, 0.98, 1.0);
const DARK: Vec4 = Vec4::new(0.08, 0.09, 0.12, 1.0);
const BLUES: [Vec4; 2] = [Vec4::new(0.42, 0.68, 1.0, 1.0), Vec4::new(0.1, 0.4, 0.85, 1.0)];

#[derive(Clone, Copy)]
pub struct Palette {
    /// For words.
    pub ink: Vec4,
    /// The ground of a control.
    pub plate: Vec4,
    /// For what is chosen, and for the focus.
    pub accent: Vec4,
    /// The plate, or else the ground, as it shows over what is behind it.
    pub ground: Vec4,
}

fn lightness(color: Vec4) -> f32 {
    color.truncate().dot(Vec3::new(0.3, 0.59, 0.11))
}

pub fn is_dark(color: Vec4) -> bool {
    lightness(color) < 0.55
}

/// White or black, whichever can be read on `ground`.
pub fn ink_on(ground: Vec4) -> Vec4 {
    if is_dark(ground) { LIGHT } else { DARK }
}

impl Palette {
    /// With no `background`, a widget that `has_plate` gets one that is a shade off what lies `behind`.
    pub fn new(color: Option<Color>, background: Option<Color>, behind: Vec4, has_plate: bool) -> Self {
        let color = color.map(|color| Vec4::from(color.0));
        let is_readable = color.is_none_or(|color| (lightness(color) - lightness(behind)).abs() > 0.25);
        let base = if is_readable { behind } else { ink_on(behind) };
        let usual =
            base.lerp(ink_on(base), if is_dark(base) { 0.13 } else { 0.08 }).with_w(0.95 * f32::from(has_plate));
        let plate = background.map_or(usual, |background| background.0.into());
        let ground = behind.lerp(plate, plate.w).with_w(1.0);
        let (ink, blue) = (color.unwrap_or(ink_on(ground)), BLUES[usize::from(!is_dark(ground))]);
        // Blue would clash with a coloured ground.
        let is_grey = ground.truncate().max_element() - ground.truncate().min_element() < 0.2;
        Self { ink, plate, accent: color.unwrap_or(if is_grey { blue } else { ink }), ground }
    }

    /// The ink, thinned to a share of itself.
    pub fn tint(&self, share: f32) -> Vec4 {
        self.ink.with_w(self.ink.w * share)
    }
}
