//! What a running copy and a hub say to each other. Everyone in a room hears all of its news, in one order.

use std::sync::Arc;

use super::{Arithmetic, Message, Text, Value};
use crate::diagnostic::{Problem, Result, quoted};

/// Names one running copy for as long as its hub remembers it. Sessions count from 1, oldest first.
pub type Session = u64;

/// Booleans, numbers and texts, as in a message.
pub type Values = Arc<[Value]>;

/// Something that a copy asks the hub to do, exactly once.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub stream: Text,
    pub name: Text,
    pub request: HubRequest,
}

#[derive(Clone, Debug, PartialEq)]
pub enum HubRequest {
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
pub enum HubEvent {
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

/// `None` if it is an ordinary message.
fn request(message: &Message) -> Option<(&str, Result<HubRequest>)> {
    let (verb, name) = message.name.split_once('_').filter(|(_, name)| !name.is_empty())?;
    let number = || match &message.args[..] {
        [whole @ Value::Int(_)] => Ok(whole.clone()),
        [number] => number.as_number().map(Value::Number),
        _ => Err(Problem::new("it takes one number").hint(format!("write `{verb}_{name} 1`"))),
    };
    let step = |step| match &message.args[..] {
        [] => Ok(HubRequest::Add(Value::Int(step))),
        _ => Err(Problem::new("it takes no number").hint(format!("for another step, write `add_{name} 5`"))),
    };
    let request = match verb {
        "set" => Ok(HubRequest::Set(message.args.shared())),
        "evt" => Ok(HubRequest::Pass(message.args.shared())),
        "add" => number().map(HubRequest::Add),
        "sub" => number().and_then(|number| Arithmetic::Subtract.apply(&Value::Int(0), &number)).map(HubRequest::Add),
        "inc" => step(1),
        "dec" => step(-1),
        _ => return None,
    };
    Some((name, request))
}

impl Message {
    /// What it asks of the hub when it is sent to a node on `stream`.
    pub fn as_post(&self, stream: &Text) -> Option<Result<Post>> {
        let (name, request) = request(self)?;
        Some(
            request
                .map(|request| Post { stream: stream.clone(), name: name.into(), request })
                .map_err(|problem| problem.about(quoted(&self.name))),
        )
    }
}
