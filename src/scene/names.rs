//! How nodes and their properties are named, and what to say of a name that is missing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::attributes::NODE_ATTRIBUTES;
use super::parts::appearance::channel_index;
use super::parts::widgets::content_attribute;
use super::vocabulary::{AttributeSpec, ElementSpec, Tag};
use super::{Builtin, FluidRule, PartKind, Prototype, Scene};
use crate::diagnostic::{Cause, Problem, Result, quoted};
use crate::expr::Fact;
use crate::value::Text;
use crate::value::pattern::is_pattern;

/// Only this many warnings get a search for a node with a similar id, since each search reads thousands of ids.
pub const MOST_SUGGESTIONS: usize = 20;

/// Normalises an id, so that ids which differ only in spaces and `_` are equal.
pub fn id_key(id: &str) -> Text {
    if id.contains(' ') { id.replace(' ', "_").into() } else { id.into() }
}

pub fn lacks_node<S: AsRef<str>>(name: &str, ids: impl IntoIterator<Item = S>) -> Problem {
    let name = name.strip_prefix('#').unwrap_or(name);
    // Comparing with every id of a huge scene would stall it.
    Problem::missing(format!("there is no node {}", quoted(name)))
        .hint("check its `id`")
        .suggest(name, ids.into_iter().take(5000))
}

/// As [`Scene::template`], for a scene that is still being read.
pub(super) fn template_among<'a>(
    templates: &'a FxHashMap<Text, Result<Arc<Prototype>>>,
    id: &str,
) -> Result<&'a Arc<Prototype>> {
    let found = templates.get(&id_key(id.trim_start_matches('#'))).ok_or_else(|| {
        Problem::missing(format!("there is no template {}", quoted(id)))
            .hint(format!("define it with `<template id={id:?}>`"))
            .suggest(id, templates.keys())
    })?;
    found.as_ref().map_err(Problem::clone)
}

impl Scene {
    pub(super) fn knows_property(&self, node: &Prototype, name: &str) -> bool {
        let name = name.trim_start_matches('#');
        node.has_property(name) || self.conventions.names_reach_parts && node.part_property(name).is_some()
    }

    pub fn template(&self, id: &str) -> Result<&Arc<Prototype>> {
        template_among(&self.templates, id)
    }
}

impl Prototype {
    pub fn property_names(&self) -> impl Iterator<Item = &str> {
        let declared = self.variables().iter().map(|variable| variable.name.as_str());
        let builtins = Builtin::all().filter(|(_, it)| self.has_builtin(*it)).map(|(name, _)| -> &str { name });
        let of_widget = self.own_attributes().map(|attribute| -> &str { attribute.name });
        declared.chain(builtins).chain(of_widget).chain(self.fluid_readings().iter().copied())
    }

    /// A widget has no place in the world, so it lacks the names that are about one.
    pub fn has_builtin(&self, builtin: Builtin) -> bool {
        self.widget().is_none()
            || match builtin {
                Builtin::Attribute(it) => self.parts[0].settings.spec.attributes().any(|own| own == it.spec()),
                _ => matches!(builtin, Builtin::Id | Builtin::Hovered | Builtin::Caught | Builtin::Bounds),
            }
    }

    /// The attributes of the part that makes a node a widget or a view. They are properties of the node.
    pub fn own_attributes(&self) -> impl Iterator<Item = &'static AttributeSpec> {
        let own = self.parts.first().filter(|part| matches!(part.data.kind(), PartKind::Widget | PartKind::View));
        let all = own.into_iter().flat_map(|part| part.settings.spec.attributes());
        all.filter(|it| !NODE_ATTRIBUTES.contains(it) && self.variable_index(it.name).is_none())
    }

    pub fn own_attribute(&self, name: &str) -> Option<&'static AttributeSpec> {
        self.own_attributes().find(|attribute| attribute.name.eq_ignore_ascii_case(name))
    }

    /// The first transformation, shape or light that has this attribute, or the first shape for a colour channel.
    pub fn part_property(&self, name: &str) -> Option<(usize, &'static AttributeSpec)> {
        let first = |kind, spec: &dyn Fn(&'static ElementSpec) -> &'static ElementSpec| {
            let mut parts = self.parts.iter().enumerate().filter(|(_, part)| part.data.kind() == kind);
            parts.find_map(|(index, part)| Some((index, spec(part.settings.spec).attribute(name)?)))
        };
        let own = [PartKind::Transformation, PartKind::Shape, PartKind::Light].map(|kind| first(kind, &|own| own));
        let channel = || first(PartKind::Shape, &|_| Tag::Diffuse.spec()).filter(|it| channel_index(it.1).is_some());
        own.into_iter().flatten().next().or_else(channel)
    }

    /// The properties that a fluid gives its node. Empty for a node with no fluid.
    pub fn fluid_readings(&self) -> &'static [&'static str] {
        if self.has_part(PartKind::Fluid) { &FluidRule::READINGS } else { &[] }
    }

    pub fn lacks_property(&self, name: &str) -> Problem {
        let (part_id, attribute) = name.rsplit_once('.').unwrap_or((name, "NAME"));
        if let Some(part) = self.parts.iter().find(|part| !part_id.is_empty() && part.settings.id == part_id) {
            let problem = part.settings.spec.lacks_attribute(attribute).caused_by(Cause::Missing);
            let whole = Problem::missing(format!("{} is a part, and no property", quoted(name)));
            let inputs = part.settings.shader().into_iter().flat_map(|isf| &isf.inputs);
            let problem = problem.suggest(attribute, inputs.map(|input| &input.name));
            return if part_id == name {
                whole.hint(format!("name one of its attributes, as in `me[\"{name}.NAME\"]`"))
            } else {
                problem
            };
        }
        let words = self.widget().and_then(|_| content_attribute(self.parts[0].settings.spec.tag));
        if let Some(words) = words.filter(|_| matches!(name, "text" | "content" | "caption" | "title" | "label")) {
            let problem = Problem::missing(format!("a widget has no {}", quoted(name)));
            return problem.hint(format!("the words between its tags are its `{}`", words.name));
        }
        if name == "burst" && self.has_part(PartKind::Particles) {
            return Problem::missing("`burst` is a message, and no property")
                .hint("send it, as in `/node/ID/send burst 100` or `me.send(\"burst\", 100)`");
        }
        if self.logic.as_ref().is_some_and(|logic| logic.has_pointer) && Fact::named(name, Fact::OF_CONFIG).is_some() {
            return Problem::missing(format!("{} belongs to `config`, whatever this node is called", quoted(name)))
                .hint(format!("write `{{$config:{name}}}`"));
        }
        let holder = self
            .parts
            .iter()
            .map(|part| &part.settings)
            .find(|it| !it.id.is_empty() && it.spec.attribute(name).is_some());
        let of_part = holder.map(|settings| format!("{}.{name}", settings.id));
        let owner = if self.id.is_empty() { "this node".into() } else { quoted(&self.id) };
        Problem::missing(format!("{owner} has no variable or attribute {}", quoted(name)))
            .hint(if is_pattern(name) {
                "name a whole variable".into()
            } else {
                format!("declare it there with `<scalar id={name:?}/>`")
            })
            .suggest(name, self.property_names())
            .suggest(of_part.as_deref().unwrap_or_default(), &of_part)
    }

    pub(super) fn has_property(&self, name: &str) -> bool {
        let is_declared = self.variable_index(name).is_some();
        let is_of_part = |(id, attribute)| {
            self.parts.iter().any(|part| part.is_named(id) && part.settings.spec.attribute(attribute).is_some())
        };
        let is_setting = || self.has_part(PartKind::Environment) && Tag::Window.spec().attribute(name).is_some();
        let is_particle =
            name.starts_with("particle_") && self.parts.iter().any(|part| part.settings.assets().spring_mesh.is_some());
        is_declared
            || self.fluid_readings().contains(&name)
            || is_particle
            || Builtin::named(name).is_some_and(|builtin| self.has_builtin(builtin))
            || self.own_attribute(name).is_some()
            || name.rsplit_once('.').is_some_and(is_of_part)
            || is_setting()
    }
}
