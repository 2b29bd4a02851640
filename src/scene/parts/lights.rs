//! Lights and fog.

use glam::Vec3;

use super::timetables::{Timetable, timetable};
use super::{PartElement, Settings, Warnings};
use crate::diagnostic::{Problem, Result};
use crate::scene::vocabulary::{PartData, choice, element};
use crate::value::Color;

choice! {
    pub enum LightType { Point = "light", Spot = "spotlight", Parallel = "parallel", Strobe = "strobolight" }
}

element! {
    /// A light that rides on its node. With any, the default lights go out. Eight shine at most. VC writes its
    /// `position` and `look_at` as two `point`s inside it.
    pub mod light("light") {
        /// All around, in a cone, from afar, or in a cone that flashes as `begin`, `end`, `period` and `duration` say.
        TYPE("type"): LightType = "light", fixed_in_scripts;
        /// Its colour.
        COLOR("color"): Color = "white";
        /// Multiplies the colour.
        INTENSITY("intensity", Size): f32 = "1";
        /// In its node's space.
        POSITION("position"): Vec3 = "0 0 0";
        /// What it points at. Without it, a parallel light points at its node's origin, and a spotlight down -z.
        LOOK_AT("look_at"): Option<Vec3>;
        /// The distance at which it has faded out. Without this or `falloff`, it does not fade.
        RANGE("range", Size): Option<f32>;
        /// Makes it dim with the square of the distance, as real light does. It has its `intensity` at this distance, in
        /// its node's space.
        FALLOFF("falloff", Positive): Option<f32>;
        /// The width of a spotlight's cone.
        ANGLE("angle", Size): f32 = "45";
        /// Whether it casts shadows: by default only if it is parallel. Of parallel lights, only the first does.
        SHADOW("shadow"): Option<bool>;
        ..timetable::ALL;
    }
    .holding(&[&[Tag::Color, Tag::Diffuse, Tag::Point]])
}

#[derive(Clone, Copy, PartialEq)]
pub struct Light {
    pub kind: LightKind,
    pub color: Color,
    pub intensity: f32,
    pub position: Vec3,
    pub direction: Vec3,
    pub range: Option<f32>,
    pub falloff: Option<f32>,
    pub casts_shadow: bool,
    pub flashes: Option<Timetable>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LightKind {
    Point,
    Spot { degrees: f32 },
    Parallel,
}

impl PartElement for light::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        let kind = match settings.get(light::TYPE) {
            LightType::Point => LightKind::Point,
            LightType::Spot | LightType::Strobe => LightKind::Spot { degrees: settings.get(light::ANGLE) },
            LightType::Parallel => LightKind::Parallel,
        };
        let (position, is_parallel) = (settings.get(light::POSITION), kind == LightKind::Parallel);
        let target = settings.get(light::LOOK_AT).unwrap_or(if is_parallel { Vec3::ZERO } else { position });
        Ok(PartData::Light(Light {
            kind,
            color: settings.get(light::COLOR),
            intensity: settings.get(light::INTENSITY),
            position,
            direction: (target - position).normalize_or(Vec3::NEG_Z),
            range: settings.get(light::RANGE),
            falloff: settings.get(light::FALLOFF),
            casts_shadow: settings.get(light::SHADOW).unwrap_or(is_parallel),
            flashes: (settings.get(light::TYPE) == LightType::Strobe).then(|| Timetable::of(settings, f64::INFINITY)),
        }))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        use light::{ANGLE, FALLOFF, LOOK_AT, RANGE, TYPE};
        match settings.get(TYPE) {
            LightType::Point => warnings.no_effect(&[ANGLE.spec, LOOK_AT.spec], "a light that shines all around"),
            LightType::Spot | LightType::Strobe => {}
            LightType::Parallel => warnings.no_effect(&[RANGE.spec, FALLOFF.spec, ANGLE.spec], "a parallel light"),
        }
        if settings.get(TYPE) != LightType::Strobe {
            warnings.no_effect(timetable::ALL, "a light that is no `strobolight`");
        }
    }
}

element! {
    /// Hides what is far from the camera. If there are several, only the first is used.
    pub mod fog("fog") {
        /// By default the background. If the scene has no `background`, it becomes this.
        COLOR("color"): Option<Color>, inherits_color;
        /// About the share of light that is lost in each metre.
        DENSITY("density", Size): f32 = "0.05";
        /// The distance at which it begins.
        START("start"): f64 = "0";
        /// In place of `density`: the distance at which it hides all.
        END("end"): Option<f64>;
    }
    .holding(&[&[Tag::Color]])
    .ignoring(&["mode", "fade_distance", "fade_power", "radius", "tightness"])
}

#[derive(Clone, Copy, PartialEq)]
pub struct Fog {
    pub color: Option<Color>,
    pub density: f32,
    pub start: f32,
    pub end: Option<f32>,
}

impl PartElement for fog::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Fog(Fog {
            color: settings.get(fog::COLOR),
            density: settings.get(fog::DENSITY),
            start: settings.get(fog::START) as f32,
            end: settings.get(fog::END).map(|end| end as f32),
        }))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        let start = warnings.fields.constant(fog::START);
        if settings.get(fog::END).zip(start).is_some_and(|(end, start)| end <= start) {
            let problem = Problem::new("this fog is a wall at its `start`").hint("make `end` further than that");
            warnings.at(fog::END, problem);
        } else if warnings.fields.written(fog::END).is_some() {
            warnings.no_effect(&[fog::DENSITY.spec], "a fog with an `end`");
        }
    }
}
