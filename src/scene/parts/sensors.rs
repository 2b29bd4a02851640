//! Touch sensors and the laser.

use glam::Vec3;

use super::{PartElement, Settings};
use crate::diagnostic::Result;
use crate::scene::vocabulary::{Key, PartData, choice, element};
use crate::value::{Message, Text, Value};

choice! {
    pub enum Selection { Nearest = "nearest", All = "all" }
}

element! {
    /// A point or ball on its node, which selects the testable boxes that it touches.
    pub mod touch_sensor("touchSensor") {
        /// A coordinate.
        X1("x1"): f32 = "0";
        /// A coordinate.
        Y1("y1"): f32 = "0";
        /// A coordinate.
        Z1("z1"): f32 = "0";
        /// In metres, whatever its node's scale.
        RADIUS("radius", Size): f32 = "0";
        /// The box with the nearest centre, or every one.
        SELECT("select"): Selection = "nearest";
        /// Sent to a node that it starts to select.
        MESSAGE_IN("message_in"): Text = "sensor-touchSensor-in";
        /// Sent to a node that it stops selecting.
        MESSAGE_OUT("message_out"): Text = "sensor-touchSensor-out";
        /// VC: `message_in`.
        VC_MESSAGE_IN("sensor-touchSensor-in"): Option<Text>;
        /// VC: `message_out`.
        VC_MESSAGE_OUT("sensor-touchSensor-out"): Option<Text>;
    }
}

#[derive(Clone)]
pub struct Touch {
    pub point: Vec3,
    pub radius: f32,
    pub selects_all: bool,
    pub enter: Message,
    pub out: Message,
}

impl PartElement for touch_sensor::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        use touch_sensor::{MESSAGE_IN, MESSAGE_OUT, RADIUS, SELECT, VC_MESSAGE_IN, VC_MESSAGE_OUT, X1, Y1, Z1};
        let message = |vc_key: Key<Option<Text>>, key| {
            Message::from_words(&Value::Text(settings.get(vc_key).unwrap_or_else(|| settings.get(key))))
        };
        Ok(PartData::Touch(Touch {
            point: settings.point([X1, Y1, Z1]),
            radius: settings.get(RADIUS),
            selects_all: settings.get(SELECT) == Selection::All,
            enter: message(VC_MESSAGE_IN, MESSAGE_IN)?,
            out: message(VC_MESSAGE_OUT, MESSAGE_OUT)?,
        }))
    }
}

element! {
    /// Makes the laser ride on this node. It points down -z until the network aims it, in this node's space.
    pub mod laser("laser") {
        /// A name.
        _ID("id", Id): Option<Text>;
    }
}

impl PartElement for laser::Element {
    fn build(_: &Settings) -> Result<PartData> {
        Ok(PartData::Laser)
    }
}
