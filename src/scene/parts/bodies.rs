//! The parts of rigid-body physics. A body's own flags, mass and velocity are attributes of its node.

use glam::Vec3;

use super::{PartElement, Settings, Warnings};
use crate::diagnostic::{Problem, Result};
use crate::scene::vocabulary::{Choice, Key, PartData, Tag, choice, element};
use crate::value::{Color, Text};

element! {
    /// Turns physics on, with these settings. A ground, or a node that is physical or detects, does too.
    pub mod physics("physics") {
        /// Metres per second squared.
        GRAVITY("gravity"): Vec3 = "0 -9.81 0";
        /// Whether bodies that have come to rest are left alone until something disturbs them.
        SLEEP("sleep"): bool = "true";
        /// Of the spring that drags a physical node, per kilogram.
        DRAG_STIFFNESS("drag_stiffness", Size): f32 = "200";
        /// Of that spring, per kilogram.
        DRAG_DAMPING("drag_damping", Size): f32 = "20";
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
    fn of(settings: &Settings) -> Self {
        Self {
            gravity: settings.get(physics::GRAVITY),
            lets_sleep: settings.get(physics::SLEEP),
            drag_stiffness: settings.get(physics::DRAG_STIFFNESS),
            drag_damping: settings.get(physics::DRAG_DAMPING),
        }
    }
}

impl Default for Forces {
    fn default() -> Self {
        Self::of(&Settings::new(Tag::Physics.spec()))
    }
}

impl PartElement for physics::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Forces(Forces::of(settings)))
    }
}

element! {
    /// An endless floor, which sensors do not see.
    pub mod ground("ground") {
        /// Its height in the world.
        Y("y"): f32 = "0";
        /// Alpha 0 leaves it unseen.
        COLOR("color"): Color = "#69707f";
    }
}

impl PartElement for ground::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Ground { y: settings.get(ground::Y), color: settings.get(ground::COLOR) })
    }
}

element! {
    /// VC: inside a shape, sets its node's `mass`, `velocity` and `spin`.
    pub mod physical("physical") {
        /// Kilograms.
        MASS("mass", Positive): Option<f64>;
        /// Of the velocity.
        DX_PHYS("dx_phys"): Option<f64>;
        /// Likewise.
        DY_PHYS("dy_phys"): Option<f64>;
        /// Likewise.
        DZ_PHYS("dz_phys"): Option<f64>;
        /// Of the axis that it spins about.
        AXIS1("axis1"): Option<f64>;
        /// Likewise.
        AXIS2("axis2"): Option<f64>;
        /// Likewise.
        AXIS3("axis3"): Option<f64>;
        /// Degrees a second.
        ANGULAR_SPEED("angular_speed"): Option<f64>;
    }
}

choice! {
    pub enum JointType {
        Fixed = "fixed",
        Hinge = "hinge",
        Ball = "ball",
        Slider = "slider",
        Spring = "spring",
        Rope = "rope",
    }
}

choice! {
    pub enum JointSpace { World = "world", Local = "local" }
}

element! {
    /// Holds two nodes together as they are at load, or one to the world.
    pub mod joint("joint") {
        /// How they may still move.
        TYPE("type"): JointType = "fixed", fixed_in_scripts;
        /// One node; by default the one that the joint is written in.
        A("a", Id): Option<Text>;
        /// The other; by default the world.
        B("b", Id): Option<Text>;
        /// In the world at load: the pivot, by default at `a`. A spring or rope runs from `a` to here, by default to
        /// `b`.
        ANCHOR("anchor"): Option<Vec3>;
        /// Of a hinge or slider, in the world at load.
        AXIS("axis"): Vec3 = "0 0 1";
        /// `local` takes `anchor` and `axis` in the space of the joint's node, so that the node can be copied.
        SPACE("space"): JointSpace = "world";
        /// The lowest `value`. A hinge's limits lie within ±180.
        MIN("min"): Option<f32>;
        /// The highest `value`.
        MAX("max"): Option<f32>;
        /// Degrees or metres a second at which a motor drives it. With `motor_target`, the most that it may take.
        MOTOR_SPEED("motor_speed"): Option<f32>;
        /// The `value` that a motor drives it to.
        MOTOR_TARGET("motor_target"): Option<f32>;
        /// The most that the motor gives, in newton metres or newtons. 0 lets it run free.
        MOTOR_FORCE("motor_force", Size): f32 = "1000";
        /// The newtons past which it breaks. Its node then hears `joint_broke ID`. Setting this again mends it.
        BREAK_FORCE("break_force", Size): Option<f32>, restarts;
        /// Read only: how far `a` has turned about the axis of a hinge in degrees, or moved along that of a slider.
        VALUE("value"): Option<f64>, read_only;
        /// Of a spring at rest, or of a rope; by default as at load.
        LENGTH("length", Size): Option<f32>;
        /// Of a spring, in newtons per metre.
        STIFFNESS("stiffness", Size): f32 = "100";
        /// Of a spring.
        DAMPING("damping", Size): f32 = "1";
    }
}

#[derive(Clone, PartialEq)]
pub struct Joint {
    pub kind: JointKind,
    /// The ids of the two nodes. An empty first one is the joint's own node, and an empty second one is the world.
    pub ends: [Text; 2],
    pub anchor: Option<Vec3>,
    pub axis: Vec3,
    pub is_local: bool,
    pub length: Option<f32>,
    pub min: Option<f32>,
    pub max: Option<f32>,
    pub motor_speed: Option<f32>,
    pub motor_target: Option<f32>,
    pub motor_force: f32,
    pub break_force: Option<f32>,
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

impl PartElement for joint::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        let kind = match settings.get(joint::TYPE) {
            JointType::Fixed => JointKind::Fixed,
            JointType::Hinge => JointKind::Hinge,
            JointType::Ball => JointKind::Ball,
            JointType::Slider => JointKind::Slider,
            JointType::Spring => {
                JointKind::Spring { stiffness: settings.get(joint::STIFFNESS), damping: settings.get(joint::DAMPING) }
            }
            JointType::Rope => JointKind::Rope,
        };
        let (min, max) = (settings.get(joint::MIN), settings.get(joint::MAX));
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return Err(Problem::new("this joint's `min` is above its `max`").hint("swap them"));
        }
        Ok(PartData::Joint(Box::new(Joint {
            kind,
            ends: [joint::A, joint::B].map(|end| settings.get(end).unwrap_or_default()),
            anchor: settings.get(joint::ANCHOR),
            axis: settings.direction(joint::AXIS)?,
            is_local: settings.get(joint::SPACE) == JointSpace::Local,
            length: settings.get(joint::LENGTH),
            min,
            max,
            motor_speed: settings.get(joint::MOTOR_SPEED),
            motor_target: settings.get(joint::MOTOR_TARGET),
            motor_force: settings.get(joint::MOTOR_FORCE),
            break_force: settings.get(joint::BREAK_FORCE),
        })))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        use joint::{AXIS, DAMPING, LENGTH, MAX, MIN, MOTOR_FORCE, MOTOR_SPEED, MOTOR_TARGET, STIFFNESS, TYPE};
        let kind = settings.get(TYPE);
        let unused: &[_] = match kind {
            JointType::Spring => &[AXIS.spec],
            JointType::Rope => &[AXIS.spec, STIFFNESS.spec, DAMPING.spec],
            JointType::Hinge | JointType::Slider => &[LENGTH.spec, STIFFNESS.spec, DAMPING.spec],
            JointType::Fixed | JointType::Ball => &[AXIS.spec, LENGTH.spec, STIFFNESS.spec, DAMPING.spec],
        };
        warnings.no_effect(unused, format_args!("a {} joint", kind.word()));
        if !matches!(kind, JointType::Hinge | JointType::Slider) {
            let driven = [MIN.spec, MAX.spec, MOTOR_SPEED.spec, MOTOR_TARGET.spec, MOTOR_FORCE.spec];
            warnings.no_effect(&driven, format_args!("a {} joint", kind.word()));
        }
        let is_too_wide = |limit: &Key<Option<f32>>| {
            kind == JointType::Hinge && settings.get(*limit).is_some_and(|it| it.abs() > 180.0)
        };
        if let Some(limit) = [MIN, MAX].into_iter().find(is_too_wide) {
            warnings.at(
                limit,
                Problem::new("a hinge stops at 180 degrees at most").hint("turn its node to the middle of its range"),
            );
        }
    }
}
