//! Finds a message that nothing handles, or a state that nothing sets, whose name is nearly one that is there. A name
//! that is like no other may be meant for a peer or a cue, and is left alone.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::Span;
use crate::value::Text;
use crate::value::pattern::{is_pattern, matches_name};

/// Past this many names of a kind, comparing each with each would slow loading.
const MOST_NAMES: usize = 1000;

/// The names of one kind that a scene provides, and those that it uses.
#[derive(Default)]
pub struct Spellings {
    provided: BTreeSet<Text>,
    /// Each with its first place.
    used: BTreeMap<Text, Span>,
}

impl Spellings {
    /// `None` is a name that is computed, and so may be any.
    pub fn provide(&mut self, name: Option<&Text>) {
        let name = name.map_or("*", Text::as_str);
        if self.provided.len() <= MOST_NAMES && !self.provided.contains(name) {
            self.provided.insert(name.into());
        }
    }

    pub fn use_name(&mut self, name: &Text, place: impl FnOnce() -> Span) {
        if self.used.len() < MOST_NAMES && !self.used.contains_key(name) && !is_pattern(name) {
            self.used.insert(name.clone(), place());
        }
    }

    pub fn is_used(&self, name: &str) -> bool {
        self.used.contains_key(name)
    }

    /// Each name that is used and not provided, with the provided name that it is nearly, and its place.
    pub fn slips(&self) -> impl Iterator<Item = (&Text, &Text, &Span)> {
        let is_lacking = |name: &Text| !self.provided.iter().any(|pattern| matches_name(pattern, name));
        let lacking = self.used.iter().filter(move |(name, _)| self.provided.len() <= MOST_NAMES && is_lacking(name));
        lacking.filter_map(|(name, span)| Some((name, self.provided.iter().find(|it| is_slip(name, it))?, span)))
    }
}

/// Short words such as `in` and `on`, and numbered ones such as `cue1` and `cue2`, are alike on purpose.
pub fn is_slip(a: &str, b: &str) -> bool {
    const LONGEST: usize = 64;
    let letters = |name: &str| name.chars().filter(|c| !c.is_ascii_digit()).collect::<String>();
    let is_one_edit_away = || strsim::osa_distance(&a.replace('-', "_"), &b.replace('-', "_")) <= 1;
    a.eq_ignore_ascii_case(b)
        || (4..=LONGEST).contains(&a.len().max(b.len())) && letters(a) != letters(b) && is_one_edit_away()
}
