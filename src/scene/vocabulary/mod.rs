//! The one table of elements and attributes, with types, defaults and help. Checks, suggestions,
//! the XSD and the reference manual all come from it.

mod actions;
mod fittings;
mod fluids;
mod kind;
pub mod manual;
mod nodes;

mod physics;
mod scripts;
mod setup;
mod shapes;
pub mod xsd;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Problem, quoted};
use crate::value::Value;

pub use kind::{Kind, LARGEST_LENGTH};
pub use nodes::NODE_ATTRIBUTES;

#[derive(Debug)]
pub struct ElementSpec {
    pub name: &'static str,
    pub help: &'static str,
    attributes: &'static [&'static [AttributeSpec]],
    children: &'static [&'static [&'static str]],
    /// Attributes that VC or a planned feature gives it, which have no effect here.
    inert: &'static [&'static str],
    pub holds_text: bool,
}

#[derive(Debug, PartialEq)]
pub struct AttributeSpec {
    pub name: &'static str,
    pub kind: Kind,
    pub need: Need,
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Optional,
    Default(&'static str),
    Required,
}

pub const CHAPTERS: [(&str, &[ElementSpec]); 11] = [
    ("Scene and hosts", setup::SCENE),
    ("Load-time macros", setup::MACROS),
    ("Nodes and variables", nodes::NODES),
    ("Shapes and appearance", shapes::SHAPES),
    ("Cameras, lights, sounds and sensors", fittings::FITTINGS),
    ("Animation", nodes::ANIMATION),
    ("Physics", physics::PHYSICS),
    ("Fluids", fluids::FLUIDS),
    ("Shared scenes", fittings::SHARING),
    ("Scripts", scripts::SCRIPTS),
    ("Elementary actions", actions::ACTIONS),
];

/// Elements of VC or of planned features. They are reported, and skipped with all that they hold.
pub const UNSUPPORTED: &[(&str, &[&str])] = &[
    (
        "normals and texture coordinates are worked out; import a `<mesh>` to give your own",
        &["tabnormal", "tabtextureCoord"],
    ),
    ("put a `<texture href>` inside the shape instead", &["textures", "image"]),
    ("there is one font, and no video", &["video", "font", "fonts"]),
    ("use `<vertex_shader>` and `<fragment_shader>` instead", &["shader_source"]),
    ("nothing is drawn into a texture", &["frame_buffer", "framebuffer", "fbo"]),
    ("use a `<table>` of 16 numbers instead", &["matrix", "set_node_matrix_value"]),
    ("a scene never starts other programs; send them a UDP message instead", &["execute_system_command"]),
    (
        "it belongs to Virtual Choreographer and has no counterpart here",
        &["set_video_attribute_value", "set_viewpoint", "write_frame", "tabweights"],
    ),
];

const ID: AttributeSpec = optional("id", Kind::Id, "A name.");

const fn optional(name: &'static str, kind: Kind, help: &'static str) -> AttributeSpec {
    AttributeSpec { name, kind, need: Need::Optional, help }
}

const fn required(name: &'static str, kind: Kind, help: &'static str) -> AttributeSpec {
    AttributeSpec { name, kind, need: Need::Required, help }
}

const fn preset(name: &'static str, kind: Kind, default: &'static str, help: &'static str) -> AttributeSpec {
    AttributeSpec { name, kind, need: Need::Default(default), help }
}

const fn choice(values: &'static [&'static str]) -> Kind {
    Kind::Choice { values, unsupported: &[] }
}

const fn element(
    name: &'static str,
    help: &'static str,
    attributes: &'static [&'static [AttributeSpec]],
) -> ElementSpec {
    ElementSpec { name, help, attributes, children: &[], inert: &[], holds_text: false }
}

impl ElementSpec {
    const fn holding(self, children: &'static [&'static [&'static str]]) -> Self {
        Self { children, ..self }
    }

    const fn ignoring(self, inert: &'static [&'static str]) -> Self {
        Self { inert, ..self }
    }

    const fn with_text(self) -> Self {
        Self { holds_text: true, ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        CHAPTERS.into_iter().flat_map(|(_, elements)| elements)
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, &ElementSpec>> =
            LazyLock::new(|| ElementSpec::all().map(|spec| (spec.name, spec)).collect());
        BY_NAME.get(name).copied().or_else(|| Self::all().find(|spec| spec.name.eq_ignore_ascii_case(name)))
    }

    /// For a name written in our own code.
    pub fn of(name: &'static str) -> &'static Self {
        Self::find(name).expect("the vocabulary has every element that the code names")
    }

    pub fn attributes(&self) -> impl Iterator<Item = &'static AttributeSpec> + use<> {
        self.attributes.iter().copied().flatten()
    }

    /// Any element may have an `id`, if only as a label for whoever reads the file.
    pub fn attribute(&self, name: &str) -> Option<&'static AttributeSpec> {
        self.attributes().chain([&ID]).find(|attribute| attribute.name.eq_ignore_ascii_case(name))
    }

    pub fn children(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.children.iter().copied().flatten().copied()
    }

    /// The attribute whose expression is worked out again on every frame.
    pub fn live_attribute(&self) -> Option<&'static str> {
        match self.name {
            "text" => Some("value"),
            "stream" => Some("name"),
            _ => None,
        }
    }

    pub fn is_shape(&self) -> bool {
        shapes::SHAPE_NAMES.contains(&self.name)
    }

    pub fn is_action(&self) -> bool {
        actions::NAMES.contains(&self.name)
    }

    /// Whether it may stand inside a setter, to say what changes.
    pub fn can_be_set(&self) -> bool {
        let others = [
            "node",
            "tabparticle",
            "particle",
            "color",
            "material",
            "schedule",
            "user",
            "viewpoints",
            "view_volume",
            "environment",
            "windows",
            "window",
        ];
        [shapes::SHAPE_NAMES, fittings::FITTING_NAMES, shapes::MATERIAL_NAMES, &others]
            .iter()
            .any(|names| names.contains(&self.name))
    }

    /// Why this element has no attribute `name`.
    pub fn lacks_attribute(&self, name: &str) -> Problem {
        let lower = name.to_ascii_lowercase();
        if lower.starts_with("glsl_") || self.inert.iter().any(|inert| inert.eq_ignore_ascii_case(name)) {
            return Problem::new(format!("{} on `<{}>` is not supported", quoted(name), self.name))
                .hint("it has no effect");
        }
        let problem = Problem::missing(format!("`<{}>` has no attribute {}", self.name, quoted(name)));
        let names = || self.attributes().map(|attribute| attribute.name);
        match names().count() {
            _ if self.is_shape() && Self::of("node").attribute(name).is_some() => {
                problem.hint("write it on the `<node>` around this shape")
            }
            0 => problem.hint("it takes none"),
            1..=10 => problem.hint(format!("it takes {}", crate::diagnostic::one_of(names()))).suggest(name, names()),
            _ => match names().find(|known| known.split_once('_').is_some_and(|(_, rest)| rest == name)) {
                Some(longer) => problem.hint(format!("did you mean `{longer}`?")),
                None => problem.hint("the reference lists those that it has").suggest(name, names()),
            },
        }
    }

    /// Why this element cannot hold one called `name`.
    pub fn lacks_child(&self, name: &str) -> Problem {
        let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        if let Some((reason, _)) = UNSUPPORTED.iter().find(|(_, names)| is_named(names)) {
            return Problem::new(format!("`<{name}>` is not supported, and is skipped")).hint(*reason);
        }
        let Some(child) = Self::find(name) else {
            return Problem::new(format!("unknown element `<{name}>`, skipped with all that it holds"))
                .hint("the reference lists the elements")
                .suggest(name, Self::all().map(|spec| spec.name))
                .suggest(name, self.children());
        };
        let homes = Self::all().filter(|parent| parent.children().any(|known| known == child.name));
        let homes: Vec<_> = homes.take(3).map(|parent| format!("<{}>", parent.name)).collect();
        let hint = if homes.is_empty() {
            "put it at the top of a file".into()
        } else {
            format!("put it inside {}", crate::diagnostic::one_of(homes))
        };
        Problem::new(format!("`<{name}>` has no effect inside `<{}>`", self.name)).hint(hint)
    }
}

impl PartialEq for ElementSpec {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl AttributeSpec {
    pub fn default_value(&self) -> Option<Value> {
        let Need::Default(text) = self.need else { return None };
        self.kind.convert(&Value::Text(crate::value::Text::new_static(text))).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_consistent() {
        for element in ElementSpec::all() {
            assert_eq!(ElementSpec::all().filter(|other| *other == element).count(), 1, "{}", element.name);
            for child in element.children() {
                assert!(ElementSpec::find(child).is_some(), "<{}> holds the unknown <{child}>", element.name);
                assert_eq!(element.children().filter(|other| *other == child).count(), 1, "{child}");
            }
            for attribute in element.attributes() {
                let has_default = matches!(attribute.need, Need::Default(_));
                assert_eq!(attribute.default_value().is_some(), has_default, "{} {}", element.name, attribute.name);
                assert_eq!(element.attributes().filter(|other| other.name == attribute.name).count(), 1);
            }
        }
        assert!(UNSUPPORTED.iter().flat_map(|(_, names)| *names).all(|name| ElementSpec::find(name).is_none()));
        assert!(actions::ACTIONS.iter().map(|action| action.name).eq(actions::NAMES.iter().copied()));
    }
}
