//! What a scene says of physics: a node's body, joints, and graphs of particles.

use glam::{DVec3, Vec3};

use super::NodeAttribute;
use super::part::Settings;
use super::vocabulary::{AttributeSpec, ElementSpec, Kind};
use crate::value::{Text, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyRule {
    pub physical: bool,
    pub phantom: bool,
    pub detects: bool,
    pub mass: f64,
    pub friction: f64,
    pub bounce: f64,
    pub damping: f64,
    pub velocity: DVec3,
    /// Degrees a second about each axis of the world.
    pub spin: DVec3,
}

impl Default for BodyRule {
    fn default() -> Self {
        let (physical, phantom, detects, velocity, spin) = Default::default();
        Self { physical, phantom, detects, mass: 1.0, friction: 0.5, bounce: 0.0, damping: 0.0, velocity, spin }
    }
}

impl BodyRule {
    /// Flags that are written together end as written if those that are turned off go first.
    pub fn goes_first(spec: &AttributeSpec, value: Option<&Value>) -> bool {
        spec.kind == Kind::Bool
            && value.is_some_and(|value| {
                matches!(value, Value::Bool(_) | Value::Int(_) | Value::Number(_) | Value::Text(_))
                    && value.as_bool() == Ok(false)
            })
    }

    pub(super) fn get(&self, attribute: NodeAttribute) -> Value {
        match attribute {
            NodeAttribute::Physical => Value::Bool(self.physical),
            NodeAttribute::Phantom => Value::Bool(self.phantom),
            NodeAttribute::VolumeDetect => Value::Bool(self.detects),
            NodeAttribute::Mass => self.mass.into(),
            NodeAttribute::Friction => self.friction.into(),
            NodeAttribute::Bounce => self.bounce.into(),
            NodeAttribute::Damping => self.damping.into(),
            NodeAttribute::Velocity => Value::Vector(self.velocity),
            _ => Value::Vector(self.spin),
        }
    }

    /// `value` is of the attribute's kind.
    pub(super) fn set(&mut self, attribute: NodeAttribute, value: Value) {
        match (attribute, value) {
            (NodeAttribute::Physical, Value::Bool(on)) => self.physical = on,
            (NodeAttribute::Phantom, Value::Bool(on)) => (self.phantom, self.detects) = (on, self.detects && on),
            (NodeAttribute::VolumeDetect, Value::Bool(on)) if on != self.detects => {
                (self.phantom, self.detects) = (on, on)
            }
            (NodeAttribute::Mass, Value::Number(mass)) => self.mass = mass,
            (NodeAttribute::Friction, Value::Number(friction)) => self.friction = friction,
            (NodeAttribute::Bounce, Value::Number(bounce)) => self.bounce = bounce,
            (NodeAttribute::Damping, Value::Number(damping)) => self.damping = damping,
            (NodeAttribute::Velocity, Value::Vector(velocity)) => self.velocity = velocity,
            (NodeAttribute::Spin, Value::Vector(spin)) => self.spin = spin,
            _ => {}
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Forces {
    pub gravity: Vec3,
    pub lets_sleep: bool,
    pub drag_stiffness: f32,
    pub drag_damping: f32,
}

impl Forces {
    pub(super) fn of(settings: &Settings) -> Self {
        let gravity = settings.vector("gravity").unwrap_or_default();
        Self {
            gravity,
            lets_sleep: settings.flag("sleep"),
            drag_stiffness: settings.number("drag_stiffness"),
            drag_damping: settings.number("drag_damping"),
        }
    }
}

impl Default for Forces {
    fn default() -> Self {
        Self::of(&Settings::new(ElementSpec::of("physics")))
    }
}

#[derive(Clone, PartialEq)]
pub struct Joint {
    pub kind: JointKind,
    /// Empty for the joint's own node, and for the world.
    pub ends: [Text; 2],
    pub anchor: Option<Vec3>,
    pub axis: Vec3,
    pub length: Option<f32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JointKind {
    Fixed,
    Hinge,
    Ball,
    Slider,
    Spring { stiffness: f32, damping: f32 },
    Rope,
}

impl Joint {
    pub(super) fn of(settings: &Settings) -> crate::diagnostic::Result<Self> {
        let kind = match settings.word("type").as_str() {
            "hinge" => JointKind::Hinge,
            "ball" => JointKind::Ball,
            "slider" => JointKind::Slider,
            "spring" => {
                JointKind::Spring { stiffness: settings.number("stiffness"), damping: settings.number("damping") }
            }
            "rope" => JointKind::Rope,
            _ => JointKind::Fixed,
        };

        Ok(Self {
            kind,
            ends: ["a", "b"].map(|end| settings.word(end)),
            anchor: settings.vector("anchor"),
            axis: settings.direction("axis")?,
            length: settings.optional_number("length").map(|length| length as f32),
        })
    }
}

/// A `<graph>`, in its node's space.
#[derive(Default, PartialEq)]
pub struct SpringMesh {
    pub particles: Vec<Particle>,
    pub edges: Vec<Edge>,
    pub faces: Vec<[u32; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Particle {
    pub index: i64,
    pub position: Vec3,
    pub velocity: Vec3,
    pub mass: f32,
    pub damping: f32,
    pub is_free: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Edge {
    pub ends: [usize; 2],
    pub stiffness: f32,
    pub rest: f32,
    pub longest: f32,
}

impl SpringMesh {
    /// Particles are in order of their index.
    pub fn find(&self, index: i64) -> Option<usize> {
        self.particles.binary_search_by_key(&index, |particle| particle.index).ok()
    }

    pub fn mesh(&self, positions: Vec<Vec3>) -> crate::mesh::Mesh {
        if !self.faces.is_empty() {
            return crate::mesh::Mesh::smooth(positions, self.faces.clone());
        }
        let mean_length = self.edges.iter().map(|edge| edge.rest).sum::<f32>() / self.edges.len().max(1) as f32;
        crate::mesh::rods(self.edges.iter().map(|edge| edge.ends.map(|end| positions[end])), mean_length * 0.04)
    }
}
