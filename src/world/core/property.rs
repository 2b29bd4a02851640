//! Resolves a name to a property of a node: a variable, an attribute, or an attribute of a part.

use serde::{Deserialize, Serialize};

use super::{Core, NodeId};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::parts::appearance::channel_index;
use crate::scene::vocabulary::{AttributeSpec, texture};
use crate::scene::{Builtin, NodeAttribute};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Property {
    /// An index among the node's variables.
    Variable(usize),
    Builtin(Builtin),
    /// An index among the node's parts, and an attribute of that part.
    Part(usize, &'static AttributeSpec),
    /// An index among the node's parts, and one among the channels of that shape's colour. It can only be read.
    Channel(usize, usize),
    /// An index among the particles of the node's `<graph>`.
    Particle(usize, ParticleField),
    /// An index in [`FluidRule::READINGS`](crate::scene::FluidRule::READINGS).
    Fluid(usize),
}

/// One attribute of a `<particle>`, or with `None` its whole position.
pub type ParticleField = Option<&'static AttributeSpec>;

impl Property {
    /// `None` for a variable, and for a name that the world works out.
    pub fn attribute(self) -> Option<&'static AttributeSpec> {
        match self {
            Self::Builtin(Builtin::Attribute(attribute)) => Some(attribute.spec()),
            Self::Part(_, attribute) => Some(attribute),
            _ => None,
        }
    }

    /// The network may not choose which file is read.
    pub fn refuse_from_network(self) -> Result<Self> {
        match self.attribute().is_some_and(|it| it.is(texture::HREF)) {
            true => {
                Err(Problem::new("the network cannot set a texture's `href`")
                    .hint("send a message that a script answers"))
            }
            false => Ok(self),
        }
    }
}

impl From<NodeAttribute> for Property {
    fn from(attribute: NodeAttribute) -> Self {
        Self::Builtin(Builtin::Attribute(attribute))
    }
}

impl Core {
    /// Finds a declared variable, a built-in name, a setting of the scene, or `part.attribute`.
    #[inline]
    pub fn property(&self, node: NodeId, name: &str) -> Result<Property> {
        match self[node].logic.as_ref().and_then(|logic| logic.variables.index_of(name)) {
            Some(index) => Ok(Property::Variable(index)),
            None => self.undeclared_property(node, name),
        }
    }

    /// As [`property`](Self::property), but `@2.radius` also names an attribute of a node's second part, which may have
    /// no id. The inspector and cues use such names.
    pub fn inspected_property(&self, node: NodeId, name: &str) -> Result<Property> {
        let numbered = name.strip_prefix('@').and_then(|rest| rest.split_once('.'));
        match numbered.and_then(|(number, rest)| Some((number.parse::<usize>().ok()?.checked_sub(1)?, rest))) {
            Some((index, attribute)) if index < self[node].parts.len() => self.part_property(node, index, attribute),
            _ => self.property(node, name),
        }
    }

    fn undeclared_property(&self, node: NodeId, name: &str) -> Result<Property> {
        let is_widget = self[node].widget().is_some();
        // VC's nodes have no position of their own, so there `x` is that of a transformation.
        if self.scene.conventions.names_reach_parts
            && Builtin::named(name).is_none_or(|builtin| matches!(builtin, Builtin::Axis(_)))
            && let Some((index, attribute)) = self[node].prototype.part_property(name)
        {
            let channel = channel_index(attribute).map(|channel| Property::Channel(index, channel));
            return Ok(channel.unwrap_or(Property::Part(index, attribute)));
        }
        if let Some(builtin) = Builtin::named(name).filter(|it| !is_widget || self[node].prototype.has_builtin(*it)) {
            return Ok(Property::Builtin(builtin));
        }
        if let Some(own) = self[node].prototype.own_attribute(name) {
            return Ok(Property::Part(0, own));
        }
        if let Some(bare) = name.strip_prefix('#').filter(|bare| !bare.starts_with('#')) {
            return self.property(node, bare);
        }
        if let Some(number) = name.strip_prefix("particle_").and_then(|number| number.parse().ok()) {
            return self.particle_index(node, number).map(|index| Property::Particle(index, None));
        }
        if let Some(reading) = self[node].prototype.fluid_readings().iter().position(|known| *known == name) {
            return Ok(Property::Fluid(reading));
        }
        match name.rsplit_once('.') {
            Some((id, attribute)) if let Ok(index) = self.part_named(node, id) => {
                self.part_property(node, index, attribute)
            }
            None if node == NodeId::ROOT
                && let Ok(setting) = self.part_property(node, 0, name) =>
            {
                Ok(setting)
            }
            _ => Err(self[node].prototype.lacks_property(name)),
        }
    }

    /// The index of the node's part with this id.
    pub fn part_named(&self, node: NodeId, id: &str) -> Result<usize> {
        let parts = &self[node].parts;
        parts.iter().position(|live| !id.is_empty() && live.part.is_named(id)).ok_or_else(|| {
            Problem::missing(format!("{} has no part {}", quoted(self.label(node)), quoted(id)))
                .hint("give the shape, light, sound or viewpoint that `id`")
                .suggest(id, parts.iter().map(|live| &live.part.settings.id))
        })
    }

    pub fn part_property(&self, node: NodeId, index: usize, name: &str) -> Result<Property> {
        let settings = &self[node].parts[index].part.settings;
        let input = settings.shader().and_then(|isf| isf.inputs.iter().find(|input| input.name == name));
        if let Some(variable) =
            input.and_then(|it| self[node].prototype.variable_index(&it.variable_name(&settings.id)))
        {
            return Ok(Property::Variable(variable));
        }
        let spec = settings.spec;
        spec.attribute(name).map(|attribute| Property::Part(index, attribute)).ok_or_else(|| spec.lacks_attribute(name))
    }

    /// Where the particle that is written with `index="number"` is in its graph's list.
    pub fn particle_index(&self, node: NodeId, number: i64) -> Result<usize> {
        self[node].spring_mesh().and_then(|(_, mesh)| mesh.find(number)).ok_or_else(|| {
            Problem::missing(format!("`{}` has no particle {number}", self.label(node)))
                .hint("use the `index` of one in its `<graph>`")
        })
    }
}
