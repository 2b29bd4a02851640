//! Hubs across a network: the clients of `serve` and of Redis, and `serve` itself. A client's sockets run on their own
//! threads behind bounded queues, so no hub can delay a frame.

mod address;
mod client;
mod queues;
mod rate_limiter;
mod redis;
mod server;
mod socket;
mod tcp;
#[cfg(test)]
mod tests;
mod token;

use std::sync::Arc;
use std::time::Duration;

use crate::diagnostic::Result;
use crate::value::Text;
use crate::value::hub::{HubEvent, Post};
use crate::wire::hub::protocol::MAX_POST_BYTES;
use crate::wire::hub::{HubLimits, check_name, validate_post};
use address::Scheme;
use client::Client;
use queues::ClientQueues;

pub use address::Address;
pub use server::Server;
pub use token::Token;

/// How long closing waits for posts to be applied.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// Who joins which room, and with what credentials.
#[derive(Clone)]
pub struct JoinOptions {
    pub room: Text,
    pub name: Text,
    /// The hub's token. For Redis it is the password, unless the address has one.
    pub token: Option<Token>,
    /// The limits for Redis. `serve` has its own.
    pub limits: HubLimits,
}

/// The client of a network hub. Dropping it leaves the room without waiting.
pub struct Hub {
    queues: Arc<ClientQueues>,
    max_post_bytes: u64,
}

impl Hub {
    /// Starts to join a room, without blocking. The outcome arrives as a `Welcome` or an `Away` event.
    pub fn open(address: Address, options: JoinOptions) -> Result<Self> {
        check_name("room", &options.room)?;
        check_name("user", &options.name)?;
        let max_post_bytes =
            if matches!(address.scheme, Scheme::Tcp) { MAX_POST_BYTES } else { options.limits.post_bytes };
        Ok(Self { queues: Client::start(address, options)?, max_post_bytes })
    }

    pub fn post(&mut self, post: Post) {
        self.queues.post(validate_post(post, self.max_post_bytes));
    }

    /// Takes the events that have arrived since the last call.
    pub fn take_events(&mut self) -> Vec<HubEvent> {
        self.queues.take_events()
    }

    /// Waits briefly for queued posts to be applied, and leaves the room. Returns how many posts the hub has not
    /// confirmed.
    pub fn close(self) -> usize {
        self.queues.flush_and_close(CLOSE_TIMEOUT)
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.queues.close();
    }
}
