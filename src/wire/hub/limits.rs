//! The limits that keep one client, or one room, from overloading the hub.

use std::time::Duration;

use super::protocol::{MAX_NAME_BYTES, MAX_POST_BYTES};
use crate::diagnostic::{Problem, Result, one_of, quoted};

/// Sizes are measured by [`weight`](super::weight), except the backlog, which counts encoded bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HubLimits {
    pub post_bytes: u64,
    /// The total size of the stored values that one client wrote last.
    pub client_bytes: u64,
    pub room_bytes: u64,
    /// The bytes of posts that one client may send in a second.
    pub rate: u64,
    /// The size of the events that one client may leave unread.
    pub backlog_bytes: u64,
    /// A user who sends nothing for this long is removed.
    pub silence_ms: u64,
    /// The most users in one room.
    pub users: u64,
    pub rooms: u64,
    pub connections: u64,
}

impl Default for HubLimits {
    fn default() -> Self {
        Self {
            post_bytes: 64 << 10,
            client_bytes: 8 << 20,
            room_bytes: 32 << 20,
            rate: 4 << 20,
            backlog_bytes: 16 << 20,
            silence_ms: 5000,
            users: 1000,
            rooms: 128,
            connections: 1000,
        }
    }
}

impl HubLimits {
    /// Sets a limit from `NAME=N`.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let rows = [
            ("post_bytes", &mut self.post_bytes, 1..=MAX_POST_BYTES),
            ("client_bytes", &mut self.client_bytes, 1..=1 << 30),
            // All of a room must fit one welcome.
            ("room_bytes", &mut self.room_bytes, 1..=1 << 30),
            ("rate", &mut self.rate, 1000..=1 << 40),
            ("backlog_bytes", &mut self.backlog_bytes, 1000..=1 << 40),
            ("silence_ms", &mut self.silence_ms, 500..=3_600_000),
            ("users", &mut self.users, 1..=1_000_000),
            ("rooms", &mut self.rooms, 1..=1_000_000),
            ("connections", &mut self.connections, 1..=1_000_000),
        ];
        let names = rows.each_ref().map(|row| row.0);
        let (name, number) = assignment.split_once('=').unwrap_or((assignment, ""));
        let Some((_, limit, range)) = rows.into_iter().find(|row| row.0 == name) else {
            return Err(Problem::new(format!("a hub has no limit named {}", quoted(name)))
                .hint(format!("write {}", one_of(names)))
                .suggest(name, names));
        };
        *limit = number.replace('_', "").parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            Problem::new(format!("`{name}` takes a whole number from {} to {}", range.start(), range.end()))
                .hint(format!("write `{name}={limit}`"))
        })?;
        Ok(())
    }

    pub fn silence(&self) -> Duration {
        Duration::from_millis(self.silence_ms)
    }
}

/// Checks the name of a room or a user. `what` says which, for the message.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    if name.len() > MAX_NAME_BYTES {
        return Err(
            Problem::new(format!("the {what}'s name is too long")).hint(format!("keep it to {MAX_NAME_BYTES} bytes"))
        );
    }
    Ok(())
}
