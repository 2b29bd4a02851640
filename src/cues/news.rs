//! The cues of shared scenes: other users that a test pretends, and what a recorded run heard from its hub.

use super::words::{Word, spell, spell_text};
use super::{CueAction, Guest};
use crate::diagnostic::{Problem, Result, quoted};
use crate::value::hub::{Entry, HubEvent, Session};
use crate::value::{Input, Message, Text, Value};

fn session(word: &Word) -> Result<Session> {
    let number = word.text.parse::<i64>().ok().filter(|number| *number > 0);
    number.map(|number| number as Session).ok_or_else(|| {
        word.blame(Problem::new("a session is a whole number from 1").hint("write `2` for a second user"))
    })
}

fn text(word: &Word) -> Text {
    word.text.as_str().into()
}

fn entry(stream: &Word, name: &Word, values: &[Word]) -> Entry {
    Entry { stream: text(stream), name: text(name), values: values.iter().map(Word::value).collect() }
}

/// `None` if the words fit no such cue.
pub fn guest(verb: &str, words: &[Word]) -> Result<Option<Guest>> {
    Ok(Some(match (verb, words) {
        ("join", [number, name]) => Guest::Joins(session(number)?, text(name)),
        ("part", [number]) => Guest::Parts(session(number)?),
        ("hub", [number, stream, name, args @ ..]) => {
            let message = Message::from_words(&Value::list(
                [Value::Text(text(name))].into_iter().chain(args.iter().map(Word::value)),
            ))?;
            let ordinary = || {
                let problem = Problem::new(format!("{} is no message for a hub", quoted(&message.name)));
                Err(problem.hint("start it with `set_`, `add_`, `sub_`, `inc_`, `dec_` or `evt_`"))
            };
            Guest::Posts(
                session(number)?,
                message.as_post(&text(stream)).unwrap_or_else(ordinary).map_err(|it| name.blame(it))?,
            )
        }
        _ => return Ok(None),
    }))
}

/// A welcome's users and stored values each have a line after it, which adds to `latest` and gives no news itself.
pub fn read(words: &[Word], latest: Option<&mut CueAction>) -> Result<Option<HubEvent>> {
    let misfit = || Problem::new("this is no news of a hub's").hint("leave these lines as they were recorded");
    let [kind, rest @ ..] = words else { return Err(misfit()) };
    Ok(Some(match (kind.text.as_str(), rest, latest) {
        ("welcome", [own], _) => HubEvent::Welcome { session: session(own)?, users: Vec::new(), stored: Vec::new() },
        ("user", [number, name], Some(CueAction::Input(Input::Hub(HubEvent::Welcome { users, .. })))) => {
            users.push((session(number)?, text(name)));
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
        ("joined", [number, name], _) => HubEvent::Joined(session(number)?, text(name)),
        ("left", [number], _) => HubEvent::Left(session(number)?),
        ("changed", [author, stream, name, values @ ..], _) => {
            HubEvent::Changed(session(author)?, entry(stream, name, values))
        }
        ("passed", [author, stream, name, values @ ..], _) => {
            HubEvent::Passed(session(author)?, entry(stream, name, values))
        }
        ("refused", [reason], _) => HubEvent::Refused(text(reason)),
        ("away", [reason], _) => HubEvent::Away(text(reason)),
        _ => return Err(misfit()),
    }))
}

/// One cue a line.
pub fn write(news: &HubEvent) -> String {
    let entry = |Entry { stream, name, values }: &Entry| {
        format!("{} {} {}", spell_text(stream), spell_text(name), spell(&Value::List(values.clone())))
    };
    match news {
        HubEvent::Welcome { session, users, stored } => {
            let users = users.iter().map(|(session, name)| format!("\nnews user {session} {}", spell_text(name)));
            let stored = stored.iter().map(|stored| format!("\nnews stored {}", entry(stored)));
            format!("news welcome {session}{}", users.chain(stored).collect::<String>())
        }
        HubEvent::Joined(session, name) => format!("news joined {session} {}", spell_text(name)),
        HubEvent::Left(session) => format!("news left {session}"),
        HubEvent::Changed(author, changed) => format!("news changed {author} {}", entry(changed)),
        HubEvent::Passed(author, passed) => format!("news passed {author} {}", entry(passed)),
        HubEvent::Refused(reason) => format!("news refused {}", spell_text(reason)),
        HubEvent::Away(reason) => format!("news away {}", spell_text(reason)),
    }
}
