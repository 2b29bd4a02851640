//! The parts that join a node to the rig: trackers, which make nodes, and lamps, which follow them.

use glam::{DVec3, Vec2};

use super::{PartElement, Settings, Warnings};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::vocabulary::{PartData, choice, element};
use crate::value::pattern::rooted;
use crate::value::{Color, Text, Value};

pub const DMX_CHANNELS: usize = 512;

choice! {
    pub enum TrackedPlane { Xy = "xy", Xz = "xz" }
}

element! {
    /// Makes and moves a child `track_ID` of its node for each thing that a tracker reports. A node has one at most.
    pub mod tracker("tracker") {
        /// `#id` of the template.
        HREF("href", Label): Text, fixed_at_load;
        /// The address of its messages, whose arguments are `ID X Y` or `ID X Y Z`.
        OSC("osc", Label): Text = "/blob";
        /// It takes TUIO 1.1 in place of those messages.
        TUIO("tuio"): bool = "false";
        /// A child goes when nothing has been heard of it for so many seconds.
        TIMEOUT("timeout", Positive): f64 = "2";
        /// The time constant, in seconds, with which a child follows.
        SMOOTH("smooth", Size): f64 = "0.05";
        /// X and Y then run from 0 to 1 over so many metres around the node, from the top left as in a picture.
        SIZE("size"): Option<Vec2>;
        /// Where X and Y lie. `xz` is the floor, and Z is then the height.
        PLANE("plane"): TrackedPlane = "xy";
    }
    .one_per_node()
}

#[derive(Clone)]
pub struct Tracker {
    pub template: Text,
    /// `None` for TUIO.
    pub address: Option<Text>,
    pub timeout: f64,
    pub smooth: f64,
    size: Option<Vec2>,
    is_level: bool,
}

impl Tracker {
    /// The place in the node's space of a point that the tracker reports.
    pub fn place(&self, DVec3 { x, y, z }: DVec3) -> DVec3 {
        match (self.size.map(|size| size.as_dvec2()), self.is_level) {
            (None, false) => DVec3::new(x, y, z),
            (None, true) => DVec3::new(x, z, y),
            (Some(size), false) => DVec3::new((x - 0.5) * size.x, (0.5 - y) * size.y, z),
            (Some(size), true) => DVec3::new((x - 0.5) * size.x, z, (y - 0.5) * size.y),
        }
    }

    /// Whether a point is so far outside `size` that it must be in other units.
    pub fn is_far_outside(&self, point: DVec3) -> bool {
        self.size.is_some() && (point.truncate() - 0.5).abs().max_element() > 2.0
    }

    /// The rotation of a thing that has turned clockwise by so many radians in the tracker's picture.
    pub fn rotation(&self, angle: f64) -> DVec3 {
        -angle.to_degrees() * if self.is_level { DVec3::Y } else { DVec3::Z } + 0.0
    }
}

impl PartElement for tracker::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        let is_tuio = settings.get(tracker::TUIO);
        Ok(PartData::Tracker(Box::new(Tracker {
            template: settings.get(tracker::HREF).trim().trim_start_matches('#').into(),
            address: (!is_tuio).then(|| rooted(&settings.get(tracker::OSC))),
            timeout: settings.get(tracker::TIMEOUT),
            smooth: settings.get(tracker::SMOOTH),
            size: settings.get(tracker::SIZE).or(is_tuio.then_some(Vec2::ONE)),
            is_level: settings.get(tracker::PLANE) == TrackedPlane::Xz,
        })))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        if settings.get(tracker::TUIO) {
            warnings.no_effect(&[tracker::OSC.spec], "a tracker that takes TUIO");
        }
    }
}

element! {
    /// Holds DMX channels at its `value`, or else at its node's colour. They are 0 while the node is hidden or disabled.
    pub mod dmx("dmx") {
        /// The id of a host whose format is `artnet` or `sacn`; by default the first such.
        HOST("host", Id): Option<Text>, fixed_at_load;
        /// Its first channel, from 1 to 512.
        CHANNEL("channel"): u32;
        /// A level from 0 to 1 for each channel. An expression in it is worked out again whenever a value that it reads
        /// changes.
        VALUE("value", Numbers): Option<Value>, live;
        /// A letter for each channel of a colour: `r`, `g`, `b`, and `w` for white.
        ORDER("order", Label): Text = "rgb";
        /// Each level takes two channels, a coarse one and then a fine one.
        FINE("fine"): bool = "false";
    }
}

#[derive(Clone)]
pub struct Lamp {
    pub host: Option<Text>,
    /// It counts from 0.
    pub first: usize,
    values: Option<Vec<f32>>,
    order: Text,
    is_fine: bool,
}

impl Lamp {
    /// Its channels, on a node of this colour and opacity.
    pub fn channels(&self, color: Color, opacity: f32) -> Vec<u8> {
        let [red, green, blue, _] = color.0.map(|channel| channel * color.0[3] * opacity);
        // The white lamp takes over what all three colours have.
        let white = if self.order.contains('w') { red.min(green).min(blue) } else { 0.0 };
        let level_of = |letter| match letter {
            'r' => red - white,
            'g' => green - white,
            'b' => blue - white,
            _ => white,
        };
        let levels = self.values.clone().unwrap_or_else(|| self.order.chars().map(level_of).collect());
        let scaled = |top: f32| levels.iter().map(move |level| (level.clamp(0.0, 1.0) * top).round());
        match self.is_fine {
            true => scaled(65_535.0).flat_map(|level| (level as u16).to_be_bytes()).collect(),
            false => scaled(255.0).map(|level| level as u8).collect(),
        }
    }
}

impl PartElement for dmx::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        let order: Text = settings.get(dmx::ORDER).trim().to_lowercase().into();
        if order.is_empty() || !order.chars().all(|letter| "rgbw".contains(letter)) {
            let problem = Problem::new(format!("{} is no order of colours", quoted(&order)));
            return Err(problem.hint("write letters as in `grb` or `rgbw`, and give other channels their own `<dmx>`"));
        }
        let values = settings.get(dmx::VALUE).map(|value| value.as_numbers()).transpose()?;
        let (values, first) = (values.map(|all| all.iter().map(|it| *it as f32).collect()), settings.get(dmx::CHANNEL));
        let (host, is_fine) = (settings.get(dmx::HOST), settings.get(dmx::FINE));
        let lamp = Lamp { host, first: (first as usize).saturating_sub(1), values, order, is_fine };
        let last = lamp.first + lamp.channels(Color::BLACK, 0.0).len();
        if first == 0 || last > DMX_CHANNELS {
            let problem = Problem::new(format!("there is no channel {}", if first == 0 { 0 } else { last }));
            return Err(problem.hint(format!("a universe has the channels 1 to {DMX_CHANNELS}")));
        }
        Ok(PartData::Lamp(Box::new(lamp)))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        let Some(levels) = settings.get(dmx::VALUE).and_then(|value| value.as_numbers().ok()) else { return };
        warnings.no_effect(&[dmx::ORDER.spec], "channels that have a `value`");
        if levels.iter().any(|level| *level > 1.0) {
            warnings.at(dmx::VALUE, Problem::new("a level above 1 is only full").hint("divide a DMX value by 255"));
        }
    }
}
