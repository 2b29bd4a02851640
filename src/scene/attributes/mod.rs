//! The attributes of a node.

mod angles;
mod builtin;
mod declare;

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use glam::{Affine3A, DVec3, EulerRot, Mat3, Vec3};
use serde::{Deserialize, Serialize};

use super::vocabulary::{AttributeSpec, AttributeType, Choice, Kind, ToValue, choice};
use crate::diagnostic::Result;
use crate::mesh::rig::NodePose;
use crate::snapshot::{shareable, shared};
use crate::value::{Color, Text, Value};

pub use angles::angles_near;
pub use builtin::Builtin;

/// A node's id is kept in its prototype, and is no [`NodeAttribute`].
static ID: AttributeSpec =
    AttributeSpec::new::<Option<Text>>("id", "May hold spaces and `#`, and need not be unique.").of_kind(Kind::Id);

declare::node_attributes! {
    /// In its parent's space, in metres.
    Position("position") in node.position: DVec3 = "0 0 0";
    /// Degrees about x, then y, then z.
    Rotation("rotation") in node.rotation: DVec3 = "0 0 0";
    /// Applied before the rotation.
    Scale("scale", Scale) in shared.scale: DVec3 = "1";
    /// Inherited; light grey at the root. Alpha 0 makes an unseen hit area.
    Color("color") in node.color: Option<Color>;
    /// From 0 to 1. It multiplies the alpha of every shape at or below the node.
    Opacity("opacity") in shared.opacity: f64 = "1";
    /// False hides the subtree from the eye and from sensors. Its scripts still run.
    Displayed("displayed") in shared.displayed: bool = "true";
    /// True switches off the node and all below it: drawing, sensors, physics and scripts. They first get any message
    /// that ends a hover, click, touch or collision.
    Disabled("disabled") in shared.disabled: bool = "false";
    /// Where shapes are [drawn in order](from-vc.md#drawing), false draws the node's own over all that came before.
    DepthTest("depth_test") in shared.depth_test: bool = "true";
    /// Whether it can be hovered over, or touched by a sensor. Inherited; true at the root.
    Testable("testable") in shared.testable: Option<bool>;
    /// Whether it can be clicked, with the mouse or the laser. Inherited; true at the root.
    Interactable("interactable") in shared.interactable: Option<bool>;
    /// Open to dragging, if also interactable. Inherited; true at the root.
    Draggable("draggable") in shared.draggable: Option<bool>;
    /// Whether sensors meet the bounding box or the exact surface. Inherited; `box` at the root, and `shape` on a
    /// physical node.
    Pick("pick") in shared.pick: Option<Pick>;
    /// True makes all shapes below the node act as one object. The node gets their sensor messages, and a drag moves
    /// the whole node.
    Compound("compound") in shared.compound: bool = "false";
    /// A word that scripts set, such as `open`. A handler with a `state` runs only while this word matches.
    State("state") in shared.state: Text = "";
    /// The clock that timers and animations count on, from their next start. Inherited; `root` is scene time.
    Clock("clock", Id) in shared.clock: Option<Text>;
    /// Dragging follows this axis of the parent.
    DragAxis("drag_axis", AXIS_OR_NONE) in drag.axis: Option<Axis>;
    /// Dragging stays in this plane of the parent.
    DragPlane("drag_plane", PLANE_OR_NONE) in drag.across: Option<DragPlane>;
    /// The lowest position that dragging reaches.
    DragMin("drag_min") in drag.min: Option<DVec3>;
    /// The highest position that dragging reaches.
    DragMax("drag_max") in drag.max: Option<DVec3>;
    /// It falls, and is pushed by what it meets.
    Physical("physical") in body.physical: bool = "false";
    /// Nothing is blocked by it. Turning it off turns `volume_detect` off.
    Phantom("phantom") in body.phantom: bool = "false";
    /// True makes the node a trigger zone: solids pass through it, and it gets `collision_start` and `collision_end`.
    /// Changing this sets `phantom` to the same value.
    VolumeDetect("volume_detect") in body.detects: bool = "false";
    /// Kilograms.
    Mass("mass", Positive) in body.mass: f64 = "1";
    /// How much it resists sliding. When two nodes touch, the mean of their two values is used.
    Friction("friction", Size) in body.friction: f64 = "0.5";
    /// From 0 to 1. Of two that touch, the higher counts.
    Bounce("bounce", Size) in body.bounce: f64 = "0";
    /// How fast it slows by itself.
    Damping("damping", Size) in body.damping: f64 = "0";
    /// In the world. For a node that is not physical, it reads how fast that moved in this frame.
    Velocity("velocity") in body.velocity: DVec3 = "0 0 0";
    /// Degrees a second about each axis of the world.
    Spin("spin") in body.spin: DVec3 = "0 0 0";
    /// Its pose, state and variables are kept alike in every copy of the scene.
    Shared("shared") in shared.shared: bool = "false";
}

choice! {
    pub enum Pick { Box = "box", Shape = "shape" }
}

impl Pick {
    pub fn to_value(self) -> Value {
        Value::text(self.word())
    }
}

choice! {
    /// `as usize` gives the index of the axis.
    pub enum Axis { X = "x", Y = "y", Z = "z" }
}

choice! {
    /// `as usize` gives the index of the axis that crosses the plane.
    pub enum DragPlane { Yz = "yz", Xz = "xz", Xy = "xy" }
}

/// The word `none` is in neither enum, so it reads as `None`.
impl Kind {
    const AXIS_OR_NONE: Self = Self::Choice { values: &["x", "y", "z", "none"], unsupported: &[] };
    const PLANE_OR_NONE: Self = Self::Choice { values: &["xy", "xz", "yz", "none"], unsupported: &[] };
}

impl NodeAttribute {
    pub fn is_pose(self) -> bool {
        matches!(self, Self::Position | Self::Rotation | Self::Scale)
    }

    pub const fn spec(self) -> &'static AttributeSpec {
        &SPECS[self as usize]
    }

    /// `None` for a node's `id`, and for the attributes of other elements.
    pub fn of(spec: &AttributeSpec) -> Option<Self> {
        SPECS.element_offset(spec).map(|index| Self::ALL[index])
    }

    /// Resolves a name from a scene or a script, in any case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|attribute| attribute.spec().name.eq_ignore_ascii_case(name))
    }

    fn default_as<T: AttributeType>(self) -> T {
        T::read(self.spec().default_value())
    }
}

impl Deref for Attributes {
    type Target = SharedAttributes;

    #[inline]
    fn deref(&self) -> &SharedAttributes {
        &self.shared_attributes
    }
}

impl Attributes {
    /// The attributes of a model's node. A value that no node can have stays at its default.
    pub fn at(pose: &NodePose) -> Self {
        let mut attributes = Self::default();
        for attribute in [NodeAttribute::Position, NodeAttribute::Rotation, NodeAttribute::Scale] {
            let _ = attributes.set(attribute, Some(&Self::value_in(pose, attribute)));
        }
        attributes
    }

    /// The position, rotation or scale of a model's node.
    pub fn value_in(pose: &NodePose, attribute: NodeAttribute) -> Value {
        match attribute {
            NodeAttribute::Rotation => Value::Vector(angles_near(pose.rotation, DVec3::ZERO) + 0.0),
            NodeAttribute::Scale => pose.scale.into(),
            _ => pose.translation.into(),
        }
    }

    /// Copies the shared attributes first, if another node holds them too.
    pub fn shared_mut(&mut self) -> &mut SharedAttributes {
        Arc::make_mut(&mut self.shared_attributes)
    }

    /// Drops its own copy of the shared attributes, if those of `other` are equal.
    pub fn share_with(&mut self, other: &Self) {
        if !Arc::ptr_eq(&self.shared_attributes, &other.shared_attributes)
            && self.shared_attributes == other.shared_attributes
        {
            self.shared_attributes = other.shared_attributes.clone();
        }
    }

    /// `None` returns the attribute to its default, or makes it inherited again. On a problem, nothing changes.
    pub fn set(&mut self, attribute: NodeAttribute, value: Option<&Value>) -> Result<()> {
        let spec = attribute.spec();
        let value = value.map(|value| spec.kind.convert(value)).transpose()?;
        let used_to_detect = self.body.as_ref().is_some_and(|body| body.detects);
        self.store(attribute, value.as_ref().or_else(|| spec.default_value()));
        // Only a phantom can detect what passes through it, so these two follow each other.
        if matches!(attribute, NodeAttribute::Phantom | NodeAttribute::VolumeDetect)
            && let Some(body) = &mut self.shared_mut().body
        {
            if body.detects != used_to_detect {
                body.phantom = body.detects;
            }
            body.detects &= body.phantom;
        }
        Ok(())
    }

    #[inline]
    pub fn body(&self) -> BodyRule {
        self.body.as_deref().copied().unwrap_or_default()
    }

    pub fn needs_physics(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.physical || body.detects)
    }

    /// Sets the position and rotation from `pose`. The scale stays as it is. Of the angles that give that rotation, it
    /// takes those that are nearest to `given`.
    pub fn take_pose(&mut self, pose: &Affine3A, given: DVec3) {
        let unscaled = *pose * Affine3A::from_scale(self.scale.as_vec3().signum());
        self.position = Vec3::from(pose.translation).as_dvec3();
        self.rotation = angles_near(crate::mesh::rigid_part(&unscaled).rotation, given);
    }

    /// Scale, then turn about x, y and z, then move.
    #[inline]
    pub fn pose(&self) -> Affine3A {
        let scale = Mat3::from_diagonal(self.scale.as_vec3());
        if self.rotation == DVec3::ZERO {
            return Affine3A::from_mat3_translation(scale, self.position.as_vec3());
        }
        // The remainder is a slow call, and most angles are within one turn already.
        let within_a_turn = |degrees: f64| if degrees.abs() < 360.0 { degrees } else { degrees % 360.0 };
        let Vec3 { x, y, z } = self.rotation.map(|degrees| within_a_turn(degrees).to_radians()).as_vec3();
        Affine3A::from_mat3_translation(Mat3::from_euler(EulerRot::XYZEx, x, y, z) * scale, self.position.as_vec3())
    }
}

impl BodyRule {
    /// Whether this assignment turns a flag off. Of several assignments, those must go first: `phantom` and
    /// `volume_detect` change each other, and only this order leaves both as written.
    pub fn goes_first(spec: &AttributeSpec, value: Option<&Value>) -> bool {
        spec.kind == Kind::Bool
            && value.is_some_and(|value| {
                matches!(value, Value::Bool(_) | Value::Int(_) | Value::Number(_) | Value::Text(_))
                    && value.as_bool() == Ok(false)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_attribute_is_named_for_its_variant_and_starts_at_its_default() {
        assert_eq!(NodeAttribute::ALL.len() + 1, NODE_ATTRIBUTES.len());
        for attribute in NodeAttribute::ALL {
            assert_eq!(format!("{attribute:?}").to_lowercase(), attribute.spec().name.replace('_', ""));
            assert_eq!(Attributes::default().get(attribute).as_ref(), attribute.spec().default_value());
            assert_eq!(NodeAttribute::of(attribute.spec()), Some(attribute));
        }
    }
}
