//! Fluids and their emitters.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{PartElement, Settings, Warnings};
use crate::diagnostic::{Problem, Result};
use crate::fluid::{Kind, Layout, Tuning};
use crate::scene::vocabulary::{Choice, PartData, choice, element};
use crate::value::Color;

const LOWEST_RESOLUTION: u32 = 4;

choice! {
    impl Kind { Smoke = "smoke", Fire = "fire", Water = "water" }
}

element! {
    /// A box of smoke, fire or water, centred on its node. A node has one at most. Changing `kind`, `size`,
    /// `resolution` or `level` starts it afresh.
    pub mod fluid("fluid") {
        /// What it holds.
        KIND("kind"): Kind = "smoke";
        /// In metres, whatever its node's scale.
        SIZE("size", Scale): Vec3 = "2";
        /// Cells along the longest side: by default 48, or 32 for water.
        RESOLUTION("resolution"): Option<u32>;
        /// The share of its height that water starts at.
        LEVEL("level", Size): f32 = "0.5";
        /// Of the water, or of smoke whose emitter has none.
        COLOR("color"): Option<Color>, inherits_color;
        /// The speed of the air around smoke or fire, in the world.
        WIND("wind"): Vec3 = "0 0 0";
        /// Gives smoke or fire walls. Water always has them.
        CLOSED("closed"): bool = "false";
        /// The lift at temperature 1, as a share of gravity: by default 0.35, or 0.6 for fire.
        BUOYANCY("buoyancy"): Option<f32>;
        /// How strongly eddies are kept spinning: by default 1.2, or 4 for fire.
        SWIRL("swirl", Size): Option<f32>;
        /// The share of smoke that vanishes in a second: by default 0.15, or 0.5 for fire.
        FADE("fade", Size): Option<f32>;
        /// The share of heat that is lost in a second: by default 0.3, or 3 for fire.
        COOLING("cooling", Size): Option<f32>;
        /// The share of speed that is lost in a second: by default 0.1, or 0.2 for water.
        DAMPING("damping", Size): Option<f32>;
    }
    .one_per_node()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FluidRule {
    pub layout: Layout,
    pub level: f32,
    pub wind: Vec3,
    pub tuning: Tuning,
    /// The colour of the water, or of smoke whose emitter has none.
    pub color: Color,
}

impl FluidRule {
    /// The read-only properties of a node that has a fluid.
    pub const READINGS: [&str; 3] = ["fluid_amount", "fluid_centre", "fluid_divergence"];
}

fn layout(settings: &Settings) -> Layout {
    let kind = settings.get(fluid::KIND);
    let resolution = settings.get(fluid::RESOLUTION).unwrap_or(if kind == Kind::Water { 32 } else { 48 });
    Layout { kind, size: settings.get(fluid::SIZE), resolution }
}

impl PartElement for fluid::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        let (layout, level) = (layout(settings), settings.get(fluid::LEVEL));
        if layout.resolution < LOWEST_RESOLUTION {
            let problem = Problem::new(format!("a fluid needs a `resolution` of {LOWEST_RESOLUTION} or more"));
            return Err(problem.hint("try 32"));
        }
        if layout.size.min_element() <= 0.0 {
            return Err(Problem::new("this fluid's box holds nothing").hint("make each side of its `size` more than 0"));
        }
        if level > 1.0 {
            return Err(Problem::new("`level` is a share of the box's height").hint("write a number from 0 to 1"));
        }
        let usual = Tuning::usual(layout.kind);
        let tuning = Tuning {
            buoyancy: settings.get(fluid::BUOYANCY).unwrap_or(usual.buoyancy),
            swirl: settings.get(fluid::SWIRL).unwrap_or(usual.swirl),
            fade: settings.get(fluid::FADE).unwrap_or(usual.fade),
            cooling: settings.get(fluid::COOLING).unwrap_or(usual.cooling),
            damping: settings.get(fluid::DAMPING).unwrap_or(usual.damping),
            is_closed: settings.get(fluid::CLOSED),
        };
        let color = settings.get(fluid::COLOR).unwrap_or(Color(match layout.kind {
            Kind::Smoke => [0.85, 0.85, 0.87, 1.0],
            Kind::Fire => [0.22, 0.21, 0.2, 1.0],
            Kind::Water => [0.4, 0.75, 0.88, 1.0],
        }));
        Ok(PartData::Fluid(Box::new(FluidRule { layout, level, wind: settings.get(fluid::WIND), tuning, color })))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        use fluid::{BUOYANCY, CLOSED, COOLING, FADE, KIND, LEVEL, SWIRL, WIND};
        match settings.get(KIND) {
            Kind::Water => {
                let unused = [WIND.spec, CLOSED.spec, BUOYANCY.spec, SWIRL.spec, FADE.spec, COOLING.spec];
                warnings.no_effect(&unused, "water");
            }
            gas if settings.get(CLOSED) => {
                warnings.no_effect(&[LEVEL.spec, WIND.spec], format_args!("closed {}", gas.word()));
            }
            gas => warnings.no_effect(&[LEVEL.spec], gas.word()),
        }
    }

    fn bytes_needed(settings: &Settings) -> u64 {
        layout(settings).bytes()
    }
}

element! {
    /// A ball on its node that feeds the fluid which it is in.
    pub mod emitter("emitter") {
        /// In its node's space.
        POSITION("position"): Vec3 = "0 0 0";
        /// In metres, whatever its node's scale.
        RADIUS("radius", Size): f32 = "0.2";
        /// For smoke or fuel, 1 by default, which is a dense plume. For water, cubic metres a second, 0.02 by default;
        /// below 0 it drains.
        RATE("rate"): Option<f32>;
        /// Of what comes out. It turns with its node.
        VELOCITY("velocity"): Vec3 = "0 0 0";
        /// 0 is that of the air, and less sinks.
        TEMPERATURE("temperature"): f32 = "1";
        /// Of its smoke; by default the fluid's.
        COLOR("color"): Option<Color>, inherits_color;
    }
}

#[derive(Clone, Copy)]
pub struct EmitterRule {
    pub position: Vec3,
    pub radius: f32,
    pub rate: Option<f32>,
    pub velocity: Vec3,
    pub temperature: f32,
    pub color: Option<Color>,
}

impl PartElement for emitter::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Emitter(EmitterRule {
            position: settings.get(emitter::POSITION),
            radius: settings.get(emitter::RADIUS),
            rate: settings.get(emitter::RATE),
            velocity: settings.get(emitter::VELOCITY),
            temperature: settings.get(emitter::TEMPERATURE),
            color: settings.get(emitter::COLOR),
        }))
    }
}
