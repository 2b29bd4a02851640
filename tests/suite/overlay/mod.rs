//! The overlay and its widgets.

mod attributes;
mod controls;
mod layout;
mod pictures;
mod window;
