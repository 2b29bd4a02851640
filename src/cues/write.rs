//! Writes the lines of a recording.

use std::path::Path;

use super::words::{format_text, format_value};
use super::{Kept, KeptFile, VERSION};
use crate::scene::Setup;
use crate::scene::vocabulary::Choice;
use crate::value::{Input, Value};

pub fn head(setup: &Setup, files: &[KeptFile], is_shared: bool) -> String {
    let scene: Vec<_> = setup.files.iter().map(|path| format_path(path)).collect();
    let mut lines =
        vec![format!("version {VERSION}"), format!("scene {}", scene.join(" ")), format!("seed {}", setup.seed)];
    lines.extend(setup.size.map(|size| format!("size {} {}", size.x, size.y)));
    for (keyword, assignments) in [("set", &setup.constants), ("host", &setup.hosts)] {
        lines.extend(
            assignments.iter().map(|(name, value)| format!("{keyword} {}", format_text(&format!("{name}={value}")))),
        );
    }
    lines.extend(setup.limits.assignments().map(|limit| format!("limit {limit}")));
    lines.extend(setup.user.as_ref().map(|user| format!("name {}", format_text(user))));
    lines.extend(setup.dialect.map(|dialect| format!("dialect {}", dialect.word())));
    lines.extend(is_shared.then(|| "shared".into()));
    lines.extend(files.iter().map(file));
    lines.join("\n") + "\n"
}

pub fn file(file: &KeptFile) -> String {
    let original = format_path(&file.original);
    match &file.kept {
        Kept::Missing => format!("file {original}"),
        Kept::Copy(copy) => format!("file {original} {}", format_path(copy)),
        Kept::Streamed { place, digest } => format!("streamed {original} {} {digest:032x}", format_path(place)),
    }
}

pub fn loaded(href: &str) -> String {
    format!("loaded {}", format_text(href))
}

/// Expects a property to have a value, to the five decimals that people read.
pub fn expectation(node: &str, name: &str, value: &Value) -> String {
    let word = |item: Value| if let Value::Text(text) = item { format_text(&text) } else { item.to_string() };
    let words: Vec<_> = value.items().map(word).collect();
    let wanted = if words.is_empty() { format_text("") } else { words.join(" ") };
    format!("expect {} == {wanted}", format_text(&format!("{node}:{name}")))
}

/// Formats an input as cues, one on each line, without the frame number.
pub fn input(input: &Input) -> String {
    let line = match input {
        Input::Move(to) => format!("move {} {}", to.x, to.y),
        Input::AimAtNode(node) => format!("aim {}", format_text(node)),
        Input::AimAtPoint(point) => format!("aim {}", format_value(&Value::Vector(*point))),
        Input::Leave => "leave".into(),
        Input::Blur => "blur".into(),
        Input::End => "end".into(),
        Input::Resize(size) => format!("resize {} {}", size.x, size.y),
        Input::Wheel(notches) => format!("wheel {notches}"),
        Input::Press(button) => format!("press {}", button.name()),
        Input::Release(button) => format!("release {}", button.name()),
        Input::Modifiers(modifiers) => format!("modifiers {}", modifiers.0),
        Input::Key(key) => format!("key {}", format_text(key)),
        Input::KeyDown(key) => format!("keydown {}", format_text(key)),
        Input::KeyUp(key) => format!("keyup {}", format_text(key)),
        Input::Paste(text) => format!("paste {}", format_text(text)),
        Input::Stamp(seconds) => format!("{seconds:+}"),
        Input::Zone(name) => format!("zone {}", format_text(name)),
        Input::LateFrames(count) => format!("late {count}"),
        Input::Walk(direction) => format!("walk {} {}", direction.x, direction.y),
        Input::Receive { message, .. } => {
            // A name with a space would read back as a name and arguments.
            let name = format_text(&message.name).replace(' ', "\\u{20}");
            format!("receive {name} {}", format_value(&Value::List(message.args.shared())))
        }
        Input::Action(xml) => format!("action {}", format_text(xml)),
        Input::Malformed(reason) => format!("malformed {}", format_text(reason)),
        Input::Hub(event) => super::hub_events::write(event),
        Input::Clock(seconds) => format!("clock {seconds}"),
        Input::Restore { node, name, value } => {
            format!("restore {} {} {}", format_text(node), format_text(name), format_whole_value(value))
        }
        Input::Set { node, name, value } => {
            format!("assign {} {} {}", format_text(node), format_text(name), format_whole_value(value))
        }
    };
    line.trim_end_matches(' ').into()
}

/// Puts the frame before each cue. A stamp joins the frame of the cue after it.
pub fn lines(frame: u64, cues: &[String]) -> String {
    let (mut text, mut stamp) = (String::new(), "");
    for cue in cues.iter().flat_map(|cue| cue.split('\n')) {
        if cue.starts_with(['+', '-']) {
            stamp = cue;
        } else {
            text += &format!("{frame}{} {cue}\n", std::mem::take(&mut stamp));
        }
    }
    text
}

/// Formats a value. A table goes in parentheses, so that a table of one item does not read back as that item.
fn format_whole_value(value: &Value) -> String {
    if value.is_several() { format!("( {} )", format_value(value)) } else { format_value(value) }
}

fn format_path(path: &Path) -> String {
    format_text(&path.to_string_lossy())
}
