//! Everything that a scene can do to the outside.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Core, NodeId};
use crate::diagnostic::{Diagnostic, Limit, Result};
use crate::scene::{Host, Log};
use crate::value::hub::Post;
use crate::value::{Message, Peer, Text};

/// A node with its name, so that an effect can be shown after the node is gone.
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
        host: Arc<Host>,
        message: Message,
        types: Text,
        due: f64,
    },
    /// One row of CSV.
    Log {
        log: Arc<Log>,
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
    Post(Box<Post>),
    Warning(Box<Diagnostic>),
    Exit,
}

impl Effect {
    /// The bytes that a script has put into this effect.
    fn weight(&self) -> u64 {
        match self {
            Self::Udp { message, .. } => message.weight(),
            Self::Log { row, .. } => row.len() as u64,
            Self::Console(_, text) | Self::LogLine(text) | Self::Caption(text) => text.len() as u64,
            _ => 0,
        }
    }
}

impl Core {
    #[inline]
    pub fn named(&self, node: NodeId) -> Named {
        Named { node, label: self.label(node) }
    }

    /// Adds an effect that a script asks for, if the frame's limits leave room for it.
    pub fn emit(&mut self, effect: Effect) -> Result<()> {
        // Deliveries are effects too, and have been counted against the limit once already.
        self.scene.limits.check(Limit::Pending, self.effects.len() as u64 / 2 + 1)?;
        self.mailbox.charge(effect.weight(), &self.scene.limits)?;
        self.effects.push(effect);
        Ok(())
    }
}
