//! Everything that a scene can do to the outside.

use std::path::PathBuf;

use super::NodeId;
use crate::diagnostic::Diagnostic;
use crate::scene::{Host, Log};
use crate::value::{Message, Peer, Text};

/// A node and its name, which outlives it.
#[derive(Clone, Debug)]
pub struct Named {
    pub node: NodeId,
    pub label: Text,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Message(Named, Message),
    State(Named, Text),
    Console(Named, Text),
    Sound {
        node: Named,
        id: Text,
        starts: bool,
    },
    /// `types` may widen arguments to `d` or `h`. `due` is the exact scene time that it belongs to.
    Udp {
        host: Host,
        message: Message,
        types: Text,
        due: f64,
    },
    /// One row of CSV.
    Log {
        log: Log,
        row: String,
    },
    LogLine(Text),
    Caption(Text),
    Screenshot(PathBuf),
    Reply {
        to: Peer,
        message: Message,
    },
    Subscribe {
        sender: Peer,
        port: Option<u16>,
        is_on: bool,
    },
    Reload {
        succeeded: bool,
    },
    Post(crate::value::hub::Post),
    Warning(Box<Diagnostic>),
    Exit,
}
