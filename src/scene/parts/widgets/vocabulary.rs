//! The elements of the overlay.

use glam::Vec2;

use super::{Length, WIDGETS};
use crate::scene::NodeAttribute;
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::parts::texts::Align;
use crate::scene::vocabulary::{AttributeSpec, Tag, attributes, choice, element};
use crate::value::{Color, Text, Value};

/// The attributes of nodes that mean something on a flat screen. A picture takes all but the last.
const OF_NODES: &[&AttributeSpec] = {
    use NodeAttribute::*;
    &[NODE_ATTRIBUTES[0], Opacity.spec(), Displayed.spec(), Disabled.spec(), State.spec(), Color.spec()]
};
const INTERACTABLE: &[&AttributeSpec] = &[NodeAttribute::Interactable.spec()];

#[rustfmt::skip]
const LOGIC: &[Tag] = &[
    Tag::Scalar, Tag::Table, Tag::Animate, Tag::Bind, Tag::On, Tag::Rhai, Tag::Script, Tag::InitializationScript,
    Tag::TerminationScript, Tag::AliasScript,
];
const CONTAINED: &[&[Tag]] = &[WIDGETS, &[Tag::Node, Tag::Template, Tag::Sequence], LOGIC];

choice! {
    pub enum Anchor {
        TopLeft = "top_left", Top = "top", TopRight = "top_right",
        Left = "left", Center = "center", Right = "right",
        BottomLeft = "bottom_left", Bottom = "bottom", BottomRight = "bottom_right",
    }
}

choice! {
    pub enum Direction { Column = "column", Row = "row" }
}

attributes! {
    /// Shared by all widgets.
    pub mod style {
        /// The colour behind it. A control has one by default.
        BACKGROUND("background"): Option<Color>;
        /// The font size, in pixels. Inherited; 16 at the overlay.
        SIZE("size", Positive): Option<f32>;
        /// A TrueType or OpenType file. Inherited.
        FONT("font", Label): Option<Text>, fixed_at_load;
    }
}

attributes! {
    /// Shared by all widgets but the overlay, which fills the window.
    pub mod placing {
        /// Puts it at this side or corner of its parent, and not in line with its siblings.
        ANCHOR("anchor"): Option<Anchor>;
        /// The space that is kept free beside it, and above and below it, in pixels.
        MARGIN("margin"): Vec2 = "0";
        /// By default, what it needs or what its column gives it.
        WIDTH("width"): Option<Length>;
        /// By default, what it needs.
        HEIGHT("height"): Option<Length>;
    }
}

attributes! {
    /// Shared by the controls.
    pub mod control {
        /// In place of content. An expression in it is worked out again whenever a value that it reads changes.
        LABEL("label", Prose): Text = "", live;
        /// `NODE:NAME`. Ties `value` to that property, both ways.
        FOR("for", Label): Option<Text>, fixed_at_load;
        /// It takes the focus whenever it appears.
        AUTOFOCUS("autofocus"): bool = "false";
    }
}

element! {
    /// Holds widgets, which are drawn flat over the picture. Those with no `anchor` form a column at the top left.
    pub mod overlay("overlay") {
        /// A width and a height. Everything is enlarged or shrunk, so that a window of this size would just fit.
        FIT("fit"): Option<Vec2>;
        ..style::ALL;
        ..OF_NODES;
        ..INTERACTABLE;
    }
    .holding(CONTAINED)
}

element! {
    /// Puts widgets in a column, or in rows that wrap. It scrolls if they are too high for it, by its variable `scroll`.
    pub mod panel("panel") {
        /// How its widgets follow each other.
        DIRECTION("direction"): Direction = "column";
        /// Between its widgets, in pixels.
        GAP("gap", Size): f32 = "8";
        /// Inside its left and right edges, and inside its top and bottom, in pixels.
        PADDING("padding"): Vec2 = "0";
        /// Where its widgets and their lines go. Without it, those in a column take the whole width.
        ALIGN("align"): Option<Align>;
        /// Rounds its corners, in pixels.
        RADIUS("radius", Size): f32 = "0";
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
        ..INTERACTABLE;
    }
    .holding(CONTAINED)
}

element! {
    /// Text that wraps. The words between its tags are shown as written. A reference such as `{$score}` among them
    /// shows that variable's current value.
    pub mod label("label") {
        /// In place of content. An expression in it is worked out again whenever a value that it reads changes.
        VALUE("value", Prose): Text = "", live;
        /// By default as its panel says, or else at the side where its script starts.
        ALIGN("align"): Option<Align>;
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
    }
    .holding(&[LOGIC])
    .with_text()
}

element! {
    /// An image, in any format that a `<texture>` takes. It keeps its proportions.
    pub mod picture("picture") {
        /// The file.
        HREF("href", Label): Text, fixed_at_load;
        ..placing::ALL;
        ..&[style::BACKGROUND.spec];
        ..OF_NODES.split_at(5).0;
    }
    .holding(&[LOGIC])
}

element! {
    /// Hears `press` when it is clicked. Its `value` is true while it is held. Its content is its label.
    pub mod button("button") {
        ..control::ALL;
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
        ..INTERACTABLE;
    }
    .holding(&[LOGIC])
    .with_text()
}

element! {
    /// A switch. Its content is its label.
    pub mod toggle("toggle") {
        /// Whether it is on.
        VALUE("value"): bool = "false";
        ..control::ALL;
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
        ..INTERACTABLE;
    }
    .holding(&[LOGIC])
    .with_text()
}

element! {
    /// Sets a number. Its content is its label.
    pub mod slider("slider") {
        /// By default `min`.
        VALUE("value"): Option<f64>;
        /// At the left end.
        MIN("min"): f64 = "0";
        /// At the right end.
        MAX("max"): f64 = "1";
        /// It stops only at `min` and at multiples of this from there.
        STEP("step", Positive): Option<f64>;
        ..control::ALL;
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
        ..INTERACTABLE;
    }
    .holding(&[LOGIC])
    .with_text()
}

element! {
    /// A line to type in. On Enter it hears `submit`, with the text. Its content is its label.
    pub mod field("field") {
        /// What is typed in it.
        VALUE("value", Label): Text = "";
        ..control::ALL;
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
        ..INTERACTABLE;
    }
    .holding(&[LOGIC])
    .with_text()
}

element! {
    /// Shows several options, of which one can be chosen. Its content is its label.
    pub mod chooser("choice") {
        /// Separated by commas, or else by spaces. `\,` is a comma inside an option.
        OPTIONS("options", Options): Value;
        /// The option that is chosen; by default none.
        VALUE("value", Label): Text = "";
        /// How the options follow each other.
        DIRECTION("direction"): Direction = "row";
        ..control::ALL;
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
        ..INTERACTABLE;
    }
    .holding(&[LOGIC])
    .with_text()
}

element! {
    /// Draws properties against time. Its content is its title.
    pub mod plot("plot") {
        /// Each is `NODE:NAME`, or `NODE:NAME[N]` for one item. A vector gives three lines.
        FOR("for", Options): Value, fixed_at_load;
        /// How far back it goes; an hour at most.
        SECONDS("seconds", Positive): f64 = "10";
        /// A name for each property, separated by commas. By default they are named as in `for`.
        LEGEND("legend", Options): Option<Value>;
        /// The bottom of its axis, which by default follows the values.
        MIN("min"): Option<f64>;
        /// The top of its axis.
        MAX("max"): Option<f64>;
        ..&[control::LABEL.spec];
        ..placing::ALL;
        ..style::ALL;
        ..OF_NODES;
    }
    .holding(&[LOGIC])
    .with_text()
}
