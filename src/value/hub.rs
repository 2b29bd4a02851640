//! What a running copy and a hub say to each other. Everyone in a room hears all of its news, in one order.

use std::sync::Arc;

use super::{Text, Value};

/// Names one running copy for as long as it runs. Sessions count from 1, oldest first.
pub type Session = u64;

/// Booleans, numbers and texts, as in a message.
pub type Values = Arc<[Value]>;

/// Something that a copy asks the hub to do, exactly once.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub stream: Text,
    pub name: Text,
    pub deed: Deed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    Set(Values),
    /// Like `Set`, for what changes all the time, such as a pose. A newer one may take its place while it
    /// waits, and a crash of the hub may lose the last few.
    Refresh(Values),
    /// A whole or fractional number. The sum starts from 0.
    Add(Value),
    /// Passed on, and not stored.
    Pass(Values),
}

/// A named value on a stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub stream: Text,
    pub name: Text,
    pub values: Values,
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    /// Comes first, and again after each `Away`. `users` includes this copy's own session.
    Welcome {
        session: Session,
        users: Vec<(Session, Text)>,
        stored: Vec<Entry>,
    },
    Joined(Session, Text),
    /// What was stored on its avatar's stream goes with it.
    Left(Session),
    /// Who wrote it, and what is now stored.
    Changed(Session, Entry),
    Passed(Session, Entry),
    /// Why a post of this copy's was not applied.
    Refused(Text),
    /// Why the hub cannot be reached. Posts wait until it can.
    Away(Text),
}

/// The stream that only `session` may write to.
pub fn avatar_stream(session: Session) -> Text {
    format!("Avatar_{session}").into()
}
