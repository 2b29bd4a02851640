//! What each word of a cue file's line stands for.

use super::names::{Category, Name, pieces};
use crate::cues::{EXPECTED_VERBS, HEADER_LINES, TIMED_LINES, Word, split_words};

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    /// The word that says what kind of line this is, with the usages that it chooses from.
    Keyword(&'static [&'static str]),
    /// What follows `expect`: a verb, or `NODE:NAME`.
    Expected,
    Name(Category),
    Key,
    Button,
}

/// What the word after these is.
pub fn slot_after(words: &[Word]) -> Option<Slot> {
    let is_timed = words.first().is_some_and(|first| first.text.starts_with(|it: char| it.is_ascii_digit()));
    let said: Vec<_> = words.iter().skip(usize::from(is_timed)).map(|word| word.text.as_str()).collect();
    Some(match said[..] {
        [] => Slot::Keyword(if is_timed { &TIMED_LINES } else { &HEADER_LINES }),
        ["scene", ..] | ["trace" | "reload"] => Slot::Name(Category::File),
        ["aim" | "assign"] | ["expect", "heard" | "played"] => Slot::Name(Category::Node),
        ["assign", _] => Slot::Name(Category::Variable),
        ["receive"] => Slot::Name(Category::Address),
        ["expect", "heard", _] => Slot::Name(Category::Message),
        ["expect", "sent"] => Slot::Name(Category::Host),
        ["expect", "logged"] => Slot::Name(Category::Log),
        ["expect"] => Slot::Expected,
        ["key" | "keydown" | "keyup"] => Slot::Key,
        ["press" | "release" | "click"] => Slot::Button,
        _ => return None,
    })
}

pub fn keyword_of(usage: &'static str) -> &'static str {
    usage.split(' ').next().unwrap_or(usage)
}

pub fn expected_verbs() -> impl Iterator<Item = &'static str> {
    EXPECTED_VERBS.into_iter().map(|(verb, ..)| verb)
}

pub fn names(text: &str, names: &mut Vec<Name>) {
    /// Later words name nothing.
    const MOST_WORDS: usize = 20;
    let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
    for (line, start) in text.split('\n').zip(starts) {
        let words = split_words(line, start).unwrap_or_default();
        for (index, word) in words.iter().enumerate().take(MOST_WORDS) {
            let found = text[word.range.clone()].find(&word.text).map(|at| word.range.start + at);
            let Some(range) = found.map(|start| start..start + word.text.len()) else { continue };
            match slot_after(&words[..index]) {
                Some(Slot::Name(Category::Address)) if !word.text.starts_with('/') => {
                    names.extend(pieces(text, Category::Message, false, range))
                }
                Some(Slot::Name(category)) => names.extend(pieces(text, category, false, range)),
                Some(Slot::Expected) if let Some(colon) = word.text.rfind(':').map(|at| range.start + at) => {
                    names.extend(pieces(text, Category::Node, false, range.start..colon));
                    names.extend(pieces(text, Category::Variable, false, colon + 1..range.end));
                }
                _ => {}
            }
        }
    }
}
