//! Everything that can happen to a scene from outside. A run is fixed by its scene, seed and inputs.

use std::net::SocketAddr;

use glam::{DVec3, UVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::{Message, Text, Value};
use crate::diagnostic::{Problem, Result, one_of, quoted};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    /// The pointer moved. The position is in logical pixels from the top left corner.
    Move(Vec2),
    AimAtNode(Text),
    AimAtPoint(DVec3),
    Leave,
    Blur,
    /// The run is about to end or restart: sensors let go and sounds stop.
    End,
    Resize(UVec2),
    Wheel(f32),
    Press(Button),
    Release(Button),
    Modifiers(Modifiers),
    /// A key goes down and up again at once.
    Key(Text),
    /// For a key that is held already, this is an auto-repeat.
    KeyDown(Text),
    KeyUp(Text),
    /// Text for the field that has the focus: from the clipboard, or from keys that have no name for it.
    Paste(Text),
    /// The next input arrived this many seconds after the frame before.
    Stamp(f64),
    /// The machine's time zone, by its name or as an offset such as `+01:00`.
    Zone(Text),
    /// This many more pictures have missed their time.
    LateFrames(u64),
    /// The direction of the walking keys that are held down. x is to the right, and y is ahead.
    Walk(Vec2),
    Receive {
        message: Message,
        sender: Option<Peer>,
    },
    /// The text of an `<action>` that arrived under `--accept-actions`.
    Action(Text),
    /// A datagram arrived but could not be used. Holds the reason.
    Malformed(Text),
    /// An event from the hub.
    Hub(super::hub::HubEvent),
    /// Sets `wall_time`, which then runs on with scene time.
    Clock(f64),
    /// A persisted variable, from the store.
    Restore {
        node: Text,
        name: Text,
        value: Value,
    },
    /// Sets an attribute or variable, as the inspector does.
    Set {
        node: Text,
        name: Text,
        value: Value,
    },
}

impl Input {
    /// About the bytes that it takes to keep.
    pub fn weight(&self) -> u64 {
        let held = match self {
            Self::Receive { message, .. } => message.weight(),
            Self::Paste(text) | Self::Action(text) => text.len() as u64,
            Self::Restore { value, .. } | Self::Set { value, .. } => value.weight(),
            _ => 0,
        };
        size_of::<Self>() as u64 + held
    }
}

/// The sender of a datagram. Replies use the format that the sender used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peer {
    pub address: SocketAddr,
    pub speaks_osc: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Button {
    Left,
    Middle,
    Right,
}

impl Button {
    const NAMES: [&str; 3] = ["left", "middle", "right"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn named(name: &str) -> Result<Self> {
        let buttons = [Self::Left, Self::Middle, Self::Right];
        buttons.into_iter().find(|button| button.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            Problem::new(format!("{} is not a mouse button", quoted(name)))
                .hint(format!("write {}", one_of(Self::NAMES)))
        })
    }
}

/// A bit set: 1 for shift, 2 for control and 4 for alt. VC takes these numbers from GLUT.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Modifiers(pub u8);

impl Modifiers {
    pub const CONTROL: Self = Self(2);

    pub fn has_shift(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether a key is a shortcut, and types nothing. Windows reports AltGr as control and alt.
    pub fn is_command(self) -> bool {
        self.0 & 6 == Self::CONTROL.0
    }
}
