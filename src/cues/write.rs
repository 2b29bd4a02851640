//! Writes the lines of a recording.

use std::path::Path;

use super::words::{spell, spell_text};
use super::{KeptFile, VERSION};
use crate::scene::Setup;
use crate::value::{Input, Value};

pub fn head(setup: &Setup, files: &[KeptFile], is_shared: bool) -> String {
    let scene: Vec<_> = setup.files.iter().map(|path| spell_path(path)).collect();
    let mut lines =
        vec![format!("version {VERSION}"), format!("scene {}", scene.join(" ")), format!("seed {}", setup.seed)];
    lines.extend(setup.size.map(|size| format!("size {} {}", size.x, size.y)));
    for (keyword, assignments) in [("set", &setup.constants), ("host", &setup.hosts)] {
        lines.extend(
            assignments.iter().map(|(name, value)| format!("{keyword} {}", spell_text(&format!("{name}={value}")))),
        );
    }
    lines.extend(setup.limits.assignments().map(|limit| format!("limit {limit}")));
    lines.extend(setup.user.as_ref().map(|user| format!("name {}", spell_text(user))));
    lines.extend(is_shared.then(|| "shared".into()));
    lines.extend(files.iter().map(file));
    lines.join("\n") + "\n"
}

pub fn file(kept: &KeptFile) -> String {
    let copy = kept.copy.as_ref().map_or(String::new(), |copy| format!(" {}", spell_path(copy)));
    format!("file {}{copy}", spell_path(&kept.original))
}

/// A cue on each line, less its frame.
pub fn input(input: &Input) -> String {
    let line = match input {
        Input::Move(to) => format!("move {} {}", to.x, to.y),
        Input::AimAtNode(node) => format!("aim {}", spell_text(node)),
        Input::AimAtPoint(point) => format!("aim {}", spell(&Value::Vector(*point))),
        Input::Leave => "leave".into(),
        Input::Blur => "blur".into(),
        Input::End => "end".into(),
        Input::Resize(size) => format!("resize {} {}", size.x, size.y),
        Input::Wheel(notches) => format!("wheel {notches}"),
        Input::Press(button) => format!("press {}", button.name()),
        Input::Release(button) => format!("release {}", button.name()),
        Input::Modifiers(modifiers) => format!("modifiers {}", modifiers.0),
        Input::Key(key) => format!("key {}", spell_text(key)),
        Input::Walk(direction) => format!("walk {} {}", direction.x, direction.y),
        Input::Receive { message, .. } => {
            // A name with a space would read back as a name and arguments.
            let name = spell_text(&message.name).replace(' ', "\\u{20}");
            format!("receive {name} {}", spell(&Value::List(message.args.shared())))
        }
        Input::Action(xml) => format!("action {}", spell_text(xml)),
        Input::Malformed(reason) => format!("malformed {}", spell_text(reason)),
        Input::Hub(news) => super::news::write(news),
        Input::Clock(seconds) => format!("clock {seconds}"),
        Input::Restore { node, name, value } => {
            format!("restore {} {} {}", spell_text(node), spell_text(name), spell_whole(value))
        }
        Input::Set { node, name, value } => {
            format!("assign {} {} {}", spell_text(node), spell_text(name), spell_whole(value))
        }
    };
    line.trim_end_matches(' ').into()
}

/// A table stands in parentheses, since one with a single item is not that item.
fn spell_whole(value: &Value) -> String {
    if value.is_several() { format!("( {} )", spell(value)) } else { spell(value) }
}

fn spell_path(path: &Path) -> String {
    spell_text(&path.to_string_lossy())
}
