//! The hub's rules, and the encoding of what a hub and its clients send each other. Nothing here has a socket, a file
//! or a clock, so the same calls always give the same events.

pub mod bytes;
mod client_state;
pub mod framing;
mod ledger;
mod limits;
#[cfg(any(test, fuzzing, feature = "browser"))]
mod link;
mod local;
mod outbox;
pub mod protocol;
pub mod resp;
mod room;
mod rules;
#[cfg(test)]
mod tests;

pub use client_state::ClientState;
pub use ledger::{Change, Ledger, MAX_REMEMBERED};
pub use limits::{HubLimits, check_name};
#[cfg(any(test, fuzzing, feature = "browser"))]
pub use link::Link;
pub use local::LocalHub;
pub use outbox::Outbox;
pub use rules::{Refusal, validate_post, weight};

#[cfg(test)]
pub use room::Room;
