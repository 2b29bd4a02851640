//! Hubs across a network: the client of `serve` and of Redis, and `serve` itself. A client's
//! sockets are on threads of its own, behind bounded queues, so no hub can delay a frame.

mod address;
mod allowance;
mod link;
mod mailbox;
mod redis;
mod server;
mod tcp;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use crate::diagnostic::{Problem, Result};
use crate::value::Text;
use crate::value::hub::{HubEvent, Post};
use crate::wire::hub::protocol::{LARGEST_POST, LONGEST_NAME};
use crate::wire::hub::{HubLimits, LocalHub, checked};
use address::Scheme;
use link::Link;
use mailbox::Mailbox;

pub use address::{Address, Token};
pub use server::Server;

/// How long closing waits for posts to be applied.
const PATIENCE: Duration = Duration::from_secs(2);

/// Who joins which room.
#[derive(Clone)]
pub struct Visitor {
    pub room: Text,
    pub name: Text,
    /// For Redis, the password, unless the address has one.
    pub token: Option<Token>,
    /// For the hubs that have no process to hold limits: the one in this process, and Redis.
    pub limits: HubLimits,
}

pub enum Hub {
    Local(Box<LocalHub>),
    Remote(Remote),
}

/// Dropping it leaves the room without waiting for anything.
pub struct Remote {
    mailbox: Arc<Mailbox>,
    largest_post: u64,
}

impl Hub {
    /// Returns at once; a welcome, or the reason for none, comes as news. With no address the hub is in this process.
    pub fn open(address: Option<Address>, visitor: Visitor) -> Result<Self> {
        for (what, name) in [("room", &visitor.room), ("user", &visitor.name)] {
            if name.len() > LONGEST_NAME {
                return Err(Problem::new(format!("the {what}'s name is too long"))
                    .hint(format!("keep it to {LONGEST_NAME} bytes")));
            }
        }
        let Some(address) = address else {
            return Ok(Self::Local(Box::new(LocalHub::new(visitor.name, visitor.limits))));
        };
        let largest_post = if matches!(address.scheme, Scheme::Tcp) { LARGEST_POST } else { visitor.limits.post_bytes };
        Ok(Self::Remote(Remote { mailbox: Link::start(address, visitor)?, largest_post }))
    }

    pub fn post(&mut self, post: Post) {
        match self {
            Self::Local(hub) => hub.post(LocalHub::SESSION, post),
            Self::Remote(hub) => hub.mailbox.post(checked(post, hub.largest_post)),
        }
    }

    /// All that has come since the last call.
    pub fn news(&mut self) -> Vec<HubEvent> {
        match self {
            Self::Local(hub) => hub.news(),
            Self::Remote(hub) => hub.mailbox.news(),
        }
    }

    /// Gives waiting posts a moment to be applied, and leaves. Returns how many the hub has not confirmed.
    pub fn close(self) -> usize {
        match self {
            Self::Local(_) => 0,
            Self::Remote(hub) => hub.mailbox.flush_and_close(PATIENCE),
        }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.mailbox.close();
    }
}
