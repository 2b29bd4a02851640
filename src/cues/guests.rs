//! The cues with which a test acts as other users of a shared scene.

use super::Guest;
use super::words::Word;
use crate::diagnostic::{Problem, Result, quoted};
use crate::value::{Message, Value};

/// Parses a `join`, `part` or `hub` cue. Returns `None` if the words are none of those.
pub fn parse(verb: &str, words: &[Word]) -> Result<Option<Guest>> {
    Ok(Some(match (verb, words) {
        ("join", [number, name]) => Guest::Joins(number.session()?, name.to_text()),
        ("part", [number]) => Guest::Parts(number.session()?),
        ("hub", [number, stream, name, args @ ..]) => {
            let message = Message::from_words(&Value::list(
                [Value::Text(name.to_text())].into_iter().chain(args.iter().map(Word::value)),
            ))?;
            let ordinary = || {
                let problem = Problem::new(format!("{} is no message for a hub", quoted(&message.name)));
                Err(problem.hint("start it with `set_`, `add_`, `sub_`, `inc_`, `dec_` or `evt_`"))
            };
            Guest::Posts(
                number.session()?,
                message.as_post(&stream.to_text()).unwrap_or_else(ordinary).map_err(|it| name.locate(it))?,
            )
        }
        _ => return Ok(None),
    }))
}
