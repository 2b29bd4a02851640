//! The hub's rules, and what a hub and its copies say to each other as bytes. Nothing here has a
//! socket, a file or a clock, so the same calls always give the same news.

pub mod bytes;
mod ledger;
mod limits;
mod local;
mod outbox;
pub mod protocol;
pub mod resp;
mod room;
mod rules;
#[cfg(test)]
mod tests;

pub use ledger::{Change, Ledger, MOST_REMEMBERED};
pub use limits::HubLimits;
pub use local::LocalHub;
pub use outbox::Outbox;
pub use rules::{Refusal, checked, weight};

#[cfg(test)]
pub use room::Room;
