//! The `news` cues, which record the events that a run received from its hub.

use super::CueAction;
use super::words::{Word, format_text, format_value};
use crate::diagnostic::{Problem, Result};
use crate::value::hub::{Entry, HubEvent};
use crate::value::{Input, Value};

fn entry(stream: &Word, name: &Word, values: &[Word]) -> Entry {
    Entry { stream: stream.to_text(), name: name.to_text(), values: values.iter().map(Word::value).collect() }
}

/// Parses the words after `news`. A welcome is followed by a line for each user and stored value. Such a line extends
/// the welcome in `latest`, and returns `None`.
pub fn read(words: &[Word], latest: Option<&mut CueAction>) -> Result<Option<HubEvent>> {
    let unknown = || Problem::new("this is no news of a hub's").hint("leave these lines as they were recorded");
    let [kind, rest @ ..] = words else { return Err(unknown()) };
    Ok(Some(match (kind.text.as_str(), rest, latest) {
        ("welcome", [own], _) => HubEvent::Welcome { session: own.session()?, users: Vec::new(), stored: Vec::new() },
        ("user", [number, name], Some(CueAction::Input(Input::Hub(HubEvent::Welcome { users, .. })))) => {
            users.push((number.session()?, name.to_text()));
            return Ok(None);
        }
        (
            "stored",
            [stream, name, values @ ..],
            Some(CueAction::Input(Input::Hub(HubEvent::Welcome { stored, .. }))),
        ) => {
            stored.push(entry(stream, name, values));
            return Ok(None);
        }
        ("joined", [number, name], _) => HubEvent::Joined(number.session()?, name.to_text()),
        ("left", [number], _) => HubEvent::Left(number.session()?),
        ("changed", [author, stream, name, values @ ..], _) => {
            HubEvent::Changed(author.session()?, entry(stream, name, values))
        }
        ("passed", [author, stream, name, values @ ..], _) => {
            HubEvent::Passed(author.session()?, entry(stream, name, values))
        }
        ("refused", [reason], _) => HubEvent::Refused(reason.to_text()),
        ("away", [reason], _) => HubEvent::Away(reason.to_text()),
        _ => return Err(unknown()),
    }))
}

/// Formats an event as cues, one on each line.
pub fn write(event: &HubEvent) -> String {
    let entry = |Entry { stream, name, values }: &Entry| {
        format!("{} {} {}", format_text(stream), format_text(name), format_value(&Value::List(values.clone())))
    };
    match event {
        HubEvent::Welcome { session, users, stored } => {
            let users = users.iter().map(|(session, name)| format!("\nnews user {session} {}", format_text(name)));
            let stored = stored.iter().map(|stored| format!("\nnews stored {}", entry(stored)));
            format!("news welcome {session}{}", users.chain(stored).collect::<String>())
        }
        HubEvent::Joined(session, name) => format!("news joined {session} {}", format_text(name)),
        HubEvent::Left(session) => format!("news left {session}"),
        HubEvent::Changed(author, changed) => format!("news changed {author} {}", entry(changed)),
        HubEvent::Passed(author, passed) => format!("news passed {author} {}", entry(passed)),
        HubEvent::Refused(reason) => format!("news refused {}", format_text(reason)),
        HubEvent::Away(reason) => format!("news away {}", format_text(reason)),
    }
}
