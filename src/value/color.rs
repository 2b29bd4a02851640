//! Colours, as authors write them: sRGB with alpha, each from 0 to 1.

use serde::{Deserialize, Serialize};

use super::Value;
use crate::diagnostic::{Problem, Result, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Color(pub [f32; 4]);

impl Color {
    pub const BLACK: Self = Self([0.0, 0.0, 0.0, 1.0]);
    pub const WHITE: Self = Self([1.0; 4]);
    pub const LIGHT_GREY: Self = Self([0.8, 0.8, 0.8, 1.0]);

    /// Hue in degrees; saturation and lightness from 0 to 1.
    pub fn from_hsl(hue: f64, saturation: f64, lightness: f64) -> Self {
        let [saturation, lightness] = [saturation, lightness].map(|share| share.clamp(0.0, 1.0) as f32);
        Self(csscolorparser::Color::from_hsla(hue as f32, saturation, lightness, 1.0).to_array())
    }

    pub fn from_bytes(bytes: [u8; 4]) -> Self {
        Self(bytes.map(|byte| f32::from(byte) / 255.0))
    }

    pub fn to_bytes(self) -> [u8; 4] {
        self.0.map(|channel| (channel * 255.0).round() as u8)
    }

    /// `#rrggbb`, with `aa` after it unless the colour is opaque.
    pub fn to_hex(self) -> String {
        let hex = format!("#{:08x}", u32::from_be_bytes(self.to_bytes()));
        hex.strip_suffix("ff").unwrap_or(&hex).into()
    }

    pub fn alpha(self) -> f32 {
        self.0[3]
    }

    /// Converts to linear light, in which lighting is computed. Alpha is unchanged.
    pub fn linear(self) -> glam::Vec4 {
        let channel =
            |value: f32| if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) };
        let [r, g, b, a] = self.0;
        glam::Vec4::new(channel(r), channel(g), channel(b), a)
    }

    pub fn from_linear(light: glam::Vec3) -> Self {
        let channel = |value: f32| {
            if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 }
        };
        Self(light.map(channel).extend(1.0).into())
    }

    fn from_name(name: &str) -> Result<Self> {
        // The parser also takes hex digits with no `#`, which would turn `bad` into a colour.
        let is_bare_hex = name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let problem = || Problem::new(format!("{} is not a colour", quoted(name)));
        match csscolorparser::parse(name) {
            Ok(_) if is_bare_hex => Err(problem().hint(format!("write `#{name}`"))),
            Ok(color) => Ok(Self(color.clamp().to_array())),
            Err(_) => Err(problem()
                .hint("write a CSS name, `#rrggbb`, or 3 or 4 numbers from 0 to 1")
                .suggest(name, csscolorparser::NAMED_COLORS.keys().map(|name| name.as_str()))),
        }
    }
}

impl Value {
    /// Numbers outside 0 to 1 are clamped, so that a fade may overshoot.
    pub fn as_color(&self) -> Result<Color> {
        match self {
            Self::Color(color) => Ok(*color),
            Self::List(items) if items.len() == 1 => items[0].as_color(),
            Self::Int(digits) if *digits > 99 => Color::from_name(&digits.to_string()),
            Self::Text(text) if is_a_name(text) || !self.is_numeric() => Color::from_name(text.trim()),
            _ => match self.as_numbers()?[..] {
                [r, g, b] => Ok([r, g, b, 1.0]),
                [r, g, b, a] => Ok([r, g, b, a]),
                _ => Err(self.is_not("a colour").hint("write 3 or 4 numbers from 0 to 1, as in `1 0.5 0`")),
            }
            .map(|channels| Color(channels.map(|channel| channel.clamp(0.0, 1.0) as f32))),
        }
    }
}

fn is_a_name(text: &str) -> bool {
    text.starts_with(|c: char| c == '#' || c.is_alphabetic())
}
