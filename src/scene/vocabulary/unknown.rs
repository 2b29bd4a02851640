//! Explains an element or attribute that the vocabulary does not have, or does not allow where it is written.

use super::{ElementSpec, Tag};
use crate::diagnostic::{Problem, one_of, quoted};

/// Elements of VC or of planned features. They are reported, and skipped with all that they hold.
pub const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("import a `<mesh>` to give its vertices colours", &["tabcolor", "facecolor"]),
    ("put a `<texture href>` inside the shape instead", &["textures", "image"]),
    ("name the file in the `font` of a `<text>` instead", &["font", "fonts"]),
    ("use a `<view>` or an `<FBO_storage>` instead", &["frame_buffer", "framebuffer", "fbo"]),
    ("a texture variable has neither, so shapes are drawn into it in their order", &["depth", "stencil"]),
    ("a scene never starts other programs; send them a UDP message instead", &["execute_system_command"]),
    (
        "it belongs to Virtual Choreographer and has no counterpart here",
        &["write_frame", "tabweights", "tabvertexfdp", "set_schedule_new_target", "set_schedule_new_weights"],
    ),
];

/// What other programs call some of our elements.
const OTHER_NAMES: [(&str, &[&str]); 14] = [
    ("box", &["cube"]),
    ("sphere", &["ball"]),
    ("node", &["group", "entity", "object"]),
    ("viewpoint", &["camera"]),
    ("mesh", &["model"]),
    ("sound", &["audio"]),
    ("bloom", &["glow"]),
    ("feedback", &["trail", "trails"]),
    ("particles", &["emitter"]),
    ("scalar", &["var", "variable"]),
    ("overlay", &["hud", "ui", "gui"]),
    ("toggle", &["checkbox", "switch"]),
    ("field", &["input", "textbox"]),
    ("choice", &["select", "dropdown", "radio"]),
];

/// What people write inside a widget, and what they mean.
const IN_WIDGETS: [(&[&str], &str); 3] = [
    (&["text", "p", "span"], "write a `<label>`"),
    (&["image", "img", "texture"], "write a `<picture href>`"),
    (&["option", "item"], "list them in the `options` of a `<choice>`"),
];

impl ElementSpec {
    /// The problem to report for an attribute that this element does not have.
    pub fn lacks_attribute(&self, name: &str) -> Problem {
        let lower = name.to_ascii_lowercase();
        if lower.starts_with("glsl_") || self.inert.iter().any(|inert| inert.eq_ignore_ascii_case(name)) {
            return Problem::new(format!("{} on `<{}>` is not supported", quoted(name), self.name))
                .hint("it has no effect");
        }
        let problem = Problem::missing(format!("`<{}>` has no attribute {}", self.name, quoted(name)));
        let names = || self.attributes().map(|attribute| attribute.name);
        match names().count() {
            _ if self.is_shape() && Tag::Node.spec().attribute(name).is_some() => {
                problem.hint("write it on the `<node>` around this shape")
            }
            _ if self.is_widget() && matches!(name, "position" | "x" | "y") => {
                problem.hint("place a widget with `anchor` and `margin`")
            }
            _ if matches!(name, "volume" | "muted" | "mute") && self.attribute("level").is_some() => {
                problem.hint("write `level`, which is 0 for silence")
            }
            _ if self.tag == Tag::ShaderSource => problem.hint("start a uniform's name with `glsl_vp` or `glsl_fs`"),
            0 => problem.hint("it takes none"),
            1..=10 => problem.hint(format!("it takes {}", one_of(names()))).suggest(name, names()),
            _ => match names().find(|known| {
                known.split_once('_').is_some_and(|(_, rest)| rest == name)
                    || known.strip_suffix("ing") == Some(name)
                    || name.strip_suffix("ation") == Some(known)
            }) {
                Some(longer) => problem.meant(name, longer),
                None => problem.hint("the reference lists those that it has").suggest(name, names()),
            },
        }
    }

    /// The problem to report for a child that this element cannot hold.
    pub fn lacks_child(&self, name: &str) -> Problem {
        let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let misplaced = || Problem::new(format!("`<{name}>` has no effect inside `<{}>`", self.name));
        if let Some((_, hint)) = IN_WIDGETS.iter().find(|(names, _)| self.is_widget() && is_named(names)) {
            return misplaced().hint(*hint);
        }
        if let Some((reason, _)) = UNSUPPORTED.iter().find(|(_, names)| is_named(names)) {
            return Problem::new(format!("`<{name}>` is not supported, and is skipped")).hint(*reason);
        }
        let Some(child) = Self::find(name) else {
            let usual = OTHER_NAMES.iter().find(|(_, others)| is_named(others)).map(|(usual, _)| *usual);
            let problem = Problem::new(format!("unknown element `<{name}>`, skipped with all that it holds"))
                .hint("the reference lists the elements")
                .suggest(name, Self::all().map(|spec| spec.name))
                .suggest(name, self.children().map(|child| child.name));
            return usual.map_or(problem.clone(), |usual| problem.meant(name, usual));
        };
        if child.is_widget() {
            return misplaced().hint("put it inside an `<overlay>` or a `<panel>`");
        }
        let homes = Self::all().filter(|parent| parent.can_hold(child));
        let homes: Vec<_> = homes.take(3).map(|parent| format!("<{}>", parent.name)).collect();
        let hint = if homes.is_empty() {
            "put it at the top of a file".into()
        } else {
            format!("put it inside {}", one_of(homes))
        };
        misplaced().hint(hint)
    }
}
