//! What a scene says of a fluid and its emitters.

use glam::Vec3;

use super::part::Settings;
use crate::diagnostic::{Problem, Result};
use crate::fluid::{Kind, Layout, Tuning};
use crate::value::Color;

const COARSEST: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub struct FluidRule {
    pub layout: Layout,
    pub level: f32,
    pub wind: Vec3,
    pub tuning: Tuning,
    /// Of the water, or of smoke whose emitter has none.
    pub color: Color,
}

impl FluidRule {
    /// What a node with a fluid offers.
    pub const READINGS: [&str; 3] = ["fluid_amount", "fluid_centre", "fluid_divergence"];

    pub(super) fn layout(settings: &Settings) -> Layout {
        let kind = match settings.word("kind").as_str() {
            "fire" => Kind::Fire,
            "water" => Kind::Water,
            _ => Kind::Smoke,
        };
        let resolution =
            settings.optional_number("resolution").unwrap_or(if kind == Kind::Water { 32.0 } else { 48.0 });
        Layout { kind, size: settings.vector("size").unwrap_or_default(), resolution: resolution as u32 }
    }

    pub(super) fn of(settings: &Settings) -> Result<Self> {
        let (layout, level) = (Self::layout(settings), settings.number("level"));
        if f64::from(layout.resolution) < COARSEST {
            return Err(Problem::new(format!("a fluid needs a `resolution` of {COARSEST} or more")).hint("try 32"));
        }
        if layout.size.min_element() <= 0.0 {
            return Err(Problem::new("this fluid's box holds nothing").hint("make each side of its `size` more than 0"));
        }
        if level > 1.0 {
            return Err(Problem::new("`level` is a share of the box's height").hint("write a number from 0 to 1"));
        }
        let usual = Tuning::usual(layout.kind);
        let or = |name, usual| settings.optional_number(name).map_or(usual, |written| written as f32);
        let tuning = Tuning {
            buoyancy: or("buoyancy", usual.buoyancy),
            swirl: or("swirl", usual.swirl),
            fade: or("fade", usual.fade),
            cooling: or("cooling", usual.cooling),
            damping: or("damping", usual.damping),
            is_closed: settings.flag("closed"),
        };
        let color = settings.color("color").unwrap_or(Color(match layout.kind {
            Kind::Smoke => [0.85, 0.85, 0.87, 1.0],
            Kind::Fire => [0.22, 0.21, 0.2, 1.0],
            Kind::Water => [0.4, 0.75, 0.88, 1.0],
        }));
        Ok(Self { layout, level, wind: settings.vector("wind").unwrap_or_default(), tuning, color })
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

impl EmitterRule {
    pub(super) fn of(settings: &Settings) -> Self {
        Self {
            position: settings.vector("position").unwrap_or_default(),
            radius: settings.number("radius"),
            rate: settings.optional_number("rate").map(|rate| rate as f32),
            velocity: settings.vector("velocity").unwrap_or_default(),
            temperature: settings.number("temperature"),
            color: settings.color("color"),
        }
    }
}
