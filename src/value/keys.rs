//! The names of keys, and which keys walk.

use glam::Vec2;

use super::Text;
use crate::diagnostic::{Problem, Result, quoted};

pub const KEY_NAMES: &[&str] = &[
    "space",
    "enter",
    "tab",
    "escape",
    "backspace",
    "delete",
    "insert",
    "left",
    "right",
    "up",
    "down",
    "home",
    "end",
    "page_up",
    "page_down",
    "f1",
    "f2",
    "f3",
    "f4",
    "f5",
    "f6",
    "f7",
    "f8",
    "f9",
    "f10",
    "f11",
    "f12",
];

/// What a handler writes to hear every key.
pub const ANY_KEY: &str = "any";

/// The canonical name of a key: a single character unchanged, or a name in lower case.
pub fn key_named(written: &str) -> Result<Text> {
    if written == " " {
        return Ok("space".into());
    }
    if written.chars().count() == 1 {
        return Ok(written.into());
    }
    let name = written.trim().to_ascii_lowercase();
    let name = match name.as_str() {
        "return" => "enter",
        "esc" => "escape",
        "pageup" => "page_up",
        "pagedown" => "page_down",
        other => other,
    };
    if KEY_NAMES.contains(&name) {
        return Ok(name.into());
    }
    Err(Problem::new(format!("{} is not a key", quoted(written)))
        .hint("write one character, or a name such as `space`, `left` or `f2`")
        .suggest(name, KEY_NAMES))
}

/// The direction in which a key walks. x is to the right, and y is ahead.
pub fn walking_direction(key: &str) -> Option<Vec2> {
    match key {
        "w" | "up" => Some(Vec2::Y),
        "s" | "down" => Some(Vec2::NEG_Y),
        "a" | "left" => Some(Vec2::NEG_X),
        "d" | "right" => Some(Vec2::X),
        _ => None,
    }
}
