//! `<text>`: words as a shape.

use glam::Vec2;

use super::Settings;
use super::appearance::look;
use super::shapes::SHAPE_CHILDREN;
use crate::diagnostic::Result;
use crate::mesh::{self, Mesh};
use crate::scene::vocabulary::{choice, element};
use crate::text::{check_length, lay_out};
use crate::value::Text;

choice! {
    pub enum Align { Left = "left", Center = "center", Right = "right" }
}

choice! {
    pub enum VerticalAlign { Top = "top", Middle = "middle", Bottom = "bottom" }
}

impl Align {
    /// The share of the spare width that lies to the left.
    pub fn share(self) -> f32 {
        f32::from(self as u8) / 2.0
    }
}

element! {
    /// Lines of text in xy. The words between its tags are shown as written. A reference such as `{$score}` among them
    /// shows that variable's current value.
    pub mod text("text") {
        /// In place of content. An expression in it is worked out again whenever a value that it reads changes. Among
        /// other words, parentheses with no reference are text. `&#10;` starts a new line.
        VALUE("value", Prose): Text = "", live;
        /// The font size, in metres.
        SIZE("size", Size): f32 = "1";
        /// A TrueType or OpenType file.
        FONT("font", Label): Option<Text>, fixed_at_load;
        /// Longer lines wrap. In metres.
        WIDTH("width", Positive): Option<f32>;
        /// How the lines are aligned, and which of their edges lies at the node's origin.
        ALIGN("align"): Align = "center";
        /// Which edge of the block lies at the node's origin.
        VALIGN("valign"): VerticalAlign = "middle";
        /// From one baseline to the next, as a multiple of `size`.
        LINE_HEIGHT("line_height", Positive): f32 = "1.25";
        /// Turns the text to face the camera. Its node stays as it is.
        BILLBOARD("billboard"): bool = "false";
        ..look::ALL;
    }
    .holding(SHAPE_CHILDREN)
    .with_text()
}

/// The triangles of a text of size 1.
pub(super) fn mesh(settings: &Settings) -> Result<Mesh> {
    let words = settings.get(text::VALUE);
    check_length(&words)?;
    let width = settings.get(text::WIDTH).map(|width| width / settings.get(text::SIZE));
    let pivot = Vec2::new(settings.get(text::ALIGN).share(), f32::from(settings.get(text::VALIGN) as u8) / 2.0);
    Ok(mesh::lettering(&lay_out(&words, settings.fonts(), width), settings.get(text::LINE_HEIGHT), pivot))
}
