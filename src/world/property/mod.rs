//! The one way to read and write a node's attributes, variables and parts. Commands, Rhai,
//! animation, the network, cues and reload all come through here, so nothing stale goes unmarked.

mod writing;

use glam::Vec3;

use super::{NodeId, State};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::vocabulary::{AttributeSpec, look};
use crate::scene::{Builtin, NodeAttribute};
use crate::value::{Color, FRAMES_PER_SECOND, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    Variable(usize),
    Builtin(Builtin),
    Part(usize, &'static AttributeSpec),
    Particle(usize, super::physics::ParticleField),
    /// An index in its node's fluid readings.
    Fluid(usize),
}

impl State {
    /// A declared variable, a built-in name, a setting of the scene, or `part.attribute`.
    #[inline]
    pub fn property(&self, node: NodeId, name: &str) -> Result<Property> {
        match self.graph[node].logic.as_ref().and_then(|logic| logic.variables.index_of(name)) {
            Some(index) => Ok(Property::Variable(index)),
            None => self.undeclared_property(node, name),
        }
    }

    fn undeclared_property(&self, node: NodeId, name: &str) -> Result<Property> {
        if let Some(builtin) = Builtin::named(name) {
            return Ok(Property::Builtin(builtin));
        }
        if let Some(bare) = name.strip_prefix('#').filter(|bare| !bare.starts_with('#')) {
            return self.property(node, bare);
        }
        if let Some(index) = name.strip_prefix("particle_").and_then(|index| index.parse().ok()) {
            return self.particle_slot(node, index).map(|slot| Property::Particle(slot, None));
        }
        if let Some(reading) = self.graph[node].prototype.fluid_readings().iter().position(|known| *known == name) {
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
            _ => Err(self.graph[node].prototype.lacks_property(name)),
        }
    }

    pub(super) fn part_named(&self, node: NodeId, id: &str) -> Result<usize> {
        let parts = &self.graph[node].parts;
        parts.iter().position(|live| !id.is_empty() && live.part.is_named(id)).ok_or_else(|| {
            Problem::missing(format!("{} has no part {}", quoted(self.label(node)), quoted(id)))
                .hint("give the shape, light, sound or viewpoint that `id`")
                .suggest(id, parts.iter().map(|live| &live.part.settings.id))
        })
    }

    pub(super) fn part_property(&self, node: NodeId, index: usize, name: &str) -> Result<Property> {
        let spec = self.graph[node].parts[index].part.settings.spec;
        spec.attribute(name).map(|attribute| Property::Part(index, attribute)).ok_or_else(|| spec.lacks_attribute(name))
    }

    /// As of the last refresh, which is all of it between frames.
    pub fn value_of(&self, id: NodeId, property: Property) -> Value {
        let (node, placement) = (&self.graph[id], self.graph.placement(id));
        let origin = Vec3::from(placement.world.translation);
        let color = || Value::Color(placement.color.unwrap_or(Color::LIGHT_GREY));
        match property {
            Property::Variable(index) => node.variables[index].clone(),
            Property::Part(index, attribute) => {
                let part = &node.parts[index].part;
                let inherited =
                    || attribute.inherits_color.then(|| part.settings.value(look::COLOR.spec).unwrap_or_else(color));
                part.settings.value(attribute).or_else(inherited).unwrap_or(Value::NOTHING)
            }
            Property::Particle(slot, field) => self.particle(id, slot, field).unwrap_or(Value::NOTHING),
            Property::Fluid(reading) => self.read_fluid(id, reading),
            Property::Builtin(builtin) => match builtin {
                Builtin::Attribute(NodeAttribute::Velocity) if !node.attributes.body().physical => {
                    let moved =
                        if placement.placed_in == self.frame { origin - placement.came_from } else { Vec3::ZERO };
                    Value::Vector(moved.as_dvec3() * FRAMES_PER_SECOND)
                }
                Builtin::Attribute(attribute) if attribute.is_pose() => {
                    self.graph.attributes_of(id).get(attribute).unwrap_or(Value::NOTHING)
                }
                Builtin::Attribute(attribute) => node.attributes.get(attribute).unwrap_or_else(|| match attribute {
                    NodeAttribute::Color => color(),
                    NodeAttribute::Testable => Value::Bool(placement.testable),
                    NodeAttribute::Interactable => Value::Bool(placement.interactable),
                    NodeAttribute::Draggable => Value::Bool(placement.draggable),
                    NodeAttribute::Pick => placement.pick.to_value(),
                    _ => Value::NOTHING,
                }),
                Builtin::Axis(axis) => Value::Number(self.graph.attributes_of(id).position[axis]),
                Builtin::Id => Value::Text(node.id.clone()),
                Builtin::WorldPosition => origin.into(),
                Builtin::Hovered => Value::Bool(self.sensors.is_hovering(id)),
                Builtin::Caught => Value::Bool(self.sensors.has_caught(id)),
                Builtin::IsOwner => Value::Bool(!node.is_remote),
                Builtin::Volume => Value::Number(self.volume(id)),
                Builtin::Bounds => {
                    let (low, high) = self.bounds(id).map_or((origin, origin), |bounds| (bounds.mins, bounds.maxs));
                    Value::list([low.into(), high.into()])
                }
            },
        }
    }

    #[inline]
    pub(super) fn get(&mut self, node: NodeId, property: Property) -> Value {
        match property {
            Property::Variable(index) => self.graph[node].variables[index].clone(),
            _ => self.get_undeclared(node, property),
        }
    }

    fn get_undeclared(&mut self, node: NodeId, property: Property) -> Value {
        let is_derived = match property {
            Property::Builtin(Builtin::Attribute(attribute)) => {
                attribute == NodeAttribute::Velocity
                    || self.graph[node].simulated.is_some()
                    || self.graph[node].attributes.get(attribute).is_none()
            }
            Property::Variable(_) | Property::Particle(..) => false,
            Property::Fluid(_) => true,
            Property::Builtin(builtin) => {
                matches!(builtin, Builtin::WorldPosition | Builtin::Bounds | Builtin::Volume)
                    || self.graph[node].simulated.is_some()
            }
            Property::Part(index, attribute) => {
                self.graph[node].parts[index].part.settings.written(attribute).is_none()
            }
        };
        if is_derived {
            self.refresh_placements();
        }
        self.value_of(node, property)
    }

    pub(super) fn get_named(&mut self, node: NodeId, name: &str) -> Result<Value> {
        Ok(self.get(node, self.property(node, name)?))
    }

    /// A node's built-in names and then its variables, with their values.
    pub fn properties(&self, node: NodeId) -> impl Iterator<Item = (&str, Property, Value)> {
        let builtins = Builtin::all().map(|(name, builtin)| -> (&str, _) { (name, Property::Builtin(builtin)) });
        let variables = self.graph[node].prototype.variables().iter().enumerate();
        let variables = variables.map(|(index, spec)| (spec.name.as_str(), Property::Variable(index)));
        let readings = self.graph[node]
            .prototype
            .fluid_readings()
            .iter()
            .enumerate()
            .map(|(index, name)| (*name, Property::Fluid(index)));
        builtins
            .chain(readings)
            .chain(variables)
            .map(move |(name, property)| (name, property, self.value_of(node, property)))
    }
}
