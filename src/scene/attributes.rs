//! A node's own attributes, and the built-in names that scripts know them by.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use glam::{Affine3A, DVec3, EulerRot, Mat3, Vec3};

use super::BodyRule;
use super::vocabulary::AttributeSpec;
use crate::diagnostic::Result;
use crate::value::{Color, Text, Value};

/// In the order of the vocabulary's table, after `id`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeAttribute {
    Position,
    Rotation,
    Scale,
    Color,
    Displayed,
    Disabled,
    Testable,
    Interactable,
    Draggable,
    Pick,
    Compound,
    State,
    DragAxis,
    DragPlane,
    DragMin,
    DragMax,
    Physical,
    Phantom,
    VolumeDetect,
    Mass,
    Friction,
    Bounce,
    Damping,
    Velocity,
    Spin,
    Shared,
}

impl NodeAttribute {
    #[rustfmt::skip]
    pub const ALL: [Self; 26] = [
        Self::Position, Self::Rotation, Self::Scale, Self::Color, Self::Displayed, Self::Disabled, Self::Testable,
        Self::Interactable, Self::Draggable, Self::Pick, Self::Compound, Self::State, Self::DragAxis, Self::DragPlane,
        Self::DragMin, Self::DragMax, Self::Physical, Self::Phantom, Self::VolumeDetect, Self::Mass, Self::Friction, Self::Bounce,
        Self::Damping, Self::Velocity, Self::Spin, Self::Shared,
    ];

    pub fn is_pose(self) -> bool {
        matches!(self, Self::Position | Self::Rotation | Self::Scale)
    }

    pub fn spec(self) -> &'static AttributeSpec {
        &super::vocabulary::NODE_ATTRIBUTES[self as usize + 1]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|attribute| attribute.spec().name.eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    Attribute(NodeAttribute),
    /// One coordinate of `position`.
    Axis(usize),
    Id,
    WorldPosition,
    Hovered,
    Caught,
    Bounds,
    Volume,
    IsOwner,
}

impl Builtin {
    const DERIVED: [(&str, Self); 10] = [
        ("id", Self::Id),
        ("x", Self::Axis(0)),
        ("y", Self::Axis(1)),
        ("z", Self::Axis(2)),
        ("world_position", Self::WorldPosition),
        ("hovered", Self::Hovered),
        ("caught", Self::Caught),
        ("bounds", Self::Bounds),
        ("volume", Self::Volume),
        ("is_owner", Self::IsOwner),
    ];

    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        Self::DERIVED
            .into_iter()
            .chain(NodeAttribute::ALL.map(|attribute| (attribute.spec().name, Self::Attribute(attribute))))
    }

    pub fn named(name: &str) -> Option<Self> {
        let derived = Self::DERIVED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        derived.map(|(_, builtin)| *builtin).or_else(|| NodeAttribute::named(name).map(Self::Attribute))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    Box,
    Shape,
}

/// Nodes in a crowd mostly differ in position alone, so the rest is shared until one of them changes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Attributes {
    pub position: DVec3,
    shared_attributes: Arc<SharedAttributes>,
}

impl Deref for Attributes {
    type Target = SharedAttributes;

    #[inline]
    fn deref(&self) -> &SharedAttributes {
        &self.shared_attributes
    }
}

/// `None` is inherited.
#[derive(Clone, Debug, PartialEq)]
pub struct SharedAttributes {
    pub rotation: DVec3,
    pub scale: DVec3,
    pub color: Option<Color>,
    pub displayed: bool,
    pub disabled: bool,
    pub testable: Option<bool>,
    pub interactable: Option<bool>,
    pub draggable: Option<bool>,
    pub pick: Option<Pick>,
    pub compound: bool,
    pub shared: bool,
    pub state: Text,
    pub drag: Option<Box<DragRule>>,
    /// `None` for the defaults, so that a scene with no physics does not carry them.
    pub body: Option<Box<BodyRule>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DragRule {
    /// The index of the only axis to move along.
    pub axis: Option<usize>,
    /// The index of the axis not to move along.
    pub across: Option<usize>,
    pub min: Option<DVec3>,
    pub max: Option<DVec3>,
}

const AXES: [&str; 3] = ["x", "y", "z"];
const PLANES_ACROSS: [&str; 3] = ["yz", "xz", "xy"];

impl Default for Attributes {
    fn default() -> Self {
        static USUAL: LazyLock<Arc<SharedAttributes>> = LazyLock::new(|| {
            Arc::new(SharedAttributes {
                rotation: DVec3::ZERO,
                scale: DVec3::ONE,
                color: None,
                displayed: true,
                disabled: false,
                testable: None,
                interactable: None,
                draggable: None,
                pick: None,
                compound: false,
                shared: false,
                state: Text::default(),
                drag: None,
                body: None,
            })
        });
        Self { position: DVec3::ZERO, shared_attributes: USUAL.clone() }
    }
}

impl Attributes {
    /// Copies the shared attributes first, if another node holds them too.
    pub fn shared_mut(&mut self) -> &mut SharedAttributes {
        Arc::make_mut(&mut self.shared_attributes)
    }

    /// Gives up its own copy of what `other` has too.
    pub fn share_with(&mut self, other: &Self) {
        if self.shared_attributes == other.shared_attributes {
            self.shared_attributes = other.shared_attributes.clone();
        }
    }

    /// `None` where nothing is written and there is no default.
    pub fn get(&self, attribute: NodeAttribute) -> Option<Value> {
        let drag = self.drag.as_deref();
        match attribute {
            NodeAttribute::Position => Some(Value::Vector(self.position)),
            NodeAttribute::Rotation => Some(Value::Vector(self.rotation)),
            NodeAttribute::Scale => Some(Value::Vector(self.scale)),
            NodeAttribute::Color => self.color.map(Value::Color),
            NodeAttribute::Displayed => Some(Value::Bool(self.displayed)),
            NodeAttribute::Disabled => Some(Value::Bool(self.disabled)),
            NodeAttribute::Testable => self.testable.map(Value::Bool),
            NodeAttribute::Interactable => self.interactable.map(Value::Bool),
            NodeAttribute::Draggable => self.draggable.map(Value::Bool),
            NodeAttribute::Pick => self.pick.map(Pick::to_value),
            NodeAttribute::Compound => Some(Value::Bool(self.compound)),
            NodeAttribute::Shared => Some(Value::Bool(self.shared)),
            NodeAttribute::State => Some(Value::Text(self.state.clone())),
            NodeAttribute::DragAxis => drag?.axis.map(|axis| Value::text(AXES[axis])),
            NodeAttribute::DragPlane => drag?.across.map(|axis| Value::text(PLANES_ACROSS[axis])),
            NodeAttribute::DragMin => drag?.min.map(Value::Vector),
            NodeAttribute::DragMax => drag?.max.map(Value::Vector),
            _ => Some(self.body().get(attribute)),
        }
    }

    /// `None` makes it inherited or unconstrained again. On a problem, nothing changes.
    pub fn set(&mut self, attribute: NodeAttribute, value: Option<&Value>) -> Result<()> {
        let value = value.map(|value| attribute.spec().kind.convert(value)).transpose()?;
        let vector = if let Some(Value::Vector(vector)) = value { Some(vector) } else { None };
        let flag = if let Some(Value::Bool(on)) = value { Some(on) } else { None };
        let word = if let Some(Value::Text(word)) = &value { Some(word) } else { None };
        let index_in = |names: [&str; 3]| names.iter().position(|name| word.is_some_and(|word| word == name));
        match attribute {
            NodeAttribute::Position => self.position = vector.unwrap_or(DVec3::ZERO),
            NodeAttribute::Rotation => self.shared_mut().rotation = vector.unwrap_or(DVec3::ZERO),
            NodeAttribute::Scale => self.shared_mut().scale = vector.unwrap_or(DVec3::ONE),
            NodeAttribute::Color => self.shared_mut().color = value.as_ref().and_then(|color| color.as_color().ok()),
            NodeAttribute::Displayed => self.shared_mut().displayed = flag.unwrap_or(true),
            NodeAttribute::Disabled => self.shared_mut().disabled = flag.unwrap_or(false),
            NodeAttribute::Testable => self.shared_mut().testable = flag,
            NodeAttribute::Interactable => self.shared_mut().interactable = flag,
            NodeAttribute::Draggable => self.shared_mut().draggable = flag,
            NodeAttribute::Pick => {
                self.shared_mut().pick = word.map(|word| if word == "shape" { Pick::Shape } else { Pick::Box })
            }
            NodeAttribute::Compound => self.shared_mut().compound = flag.unwrap_or(false),
            NodeAttribute::Shared => self.shared_mut().shared = flag.unwrap_or(false),
            NodeAttribute::State => self.shared_mut().state = word.cloned().unwrap_or_default(),
            NodeAttribute::DragAxis => self.shared_mut().drag.get_or_insert_default().axis = index_in(AXES),
            NodeAttribute::DragPlane => self.shared_mut().drag.get_or_insert_default().across = index_in(PLANES_ACROSS),
            NodeAttribute::DragMin => self.shared_mut().drag.get_or_insert_default().min = vector,
            NodeAttribute::DragMax => self.shared_mut().drag.get_or_insert_default().max = vector,
            _ => self
                .shared_mut()
                .body
                .get_or_insert_default()
                .set(attribute, value.unwrap_or(BodyRule::default().get(attribute))),
        }
        Ok(())
    }

    pub fn body(&self) -> BodyRule {
        self.body.as_deref().copied().unwrap_or_default()
    }

    pub fn needs_physics(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.physical || body.detects)
    }

    /// Takes the position and rotation that give `pose` with the scale as it is.
    pub fn take_pose(&mut self, pose: &Affine3A) {
        let unscaled = *pose * Affine3A::from_scale(self.scale.as_vec3().signum());
        let (x, y, z) = crate::mesh::rigid_part(&unscaled).rotation.to_euler(EulerRot::XYZEx);
        self.position = Vec3::from(pose.translation).as_dvec3();
        self.shared_mut().rotation = Vec3::new(x, y, z).as_dvec3().map(f64::to_degrees);
    }

    /// Scale, then turn about x, y and z, then move.
    pub fn pose(&self) -> Affine3A {
        let scale = Mat3::from_diagonal(self.scale.as_vec3());
        if self.rotation == DVec3::ZERO {
            return Affine3A::from_mat3_translation(scale, self.position.as_vec3());
        }
        let Vec3 { x, y, z } = (self.rotation % 360.0).map(f64::to_radians).as_vec3();
        Affine3A::from_mat3_translation(Mat3::from_euler(EulerRot::XYZEx, x, y, z) * scale, self.position.as_vec3())
    }
}

impl Pick {
    pub fn to_value(self) -> Value {
        Value::text(if self == Self::Shape { "shape" } else { "box" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_attribute_is_the_row_that_it_is_named_for() {
        assert_eq!(NodeAttribute::ALL.len() + 1, super::super::vocabulary::NODE_ATTRIBUTES.len());
        for attribute in NodeAttribute::ALL {
            assert_eq!(format!("{attribute:?}").to_lowercase(), attribute.spec().name.replace('_', ""));
            assert_eq!(Attributes::default().get(attribute), attribute.spec().default_value());
        }
    }
}
