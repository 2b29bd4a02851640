//! Load-time constants. Each keeps its history, so that a copy of an element needs only a
//! [`Moment`] to see the values that held where it was made.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Problem, Result, one_of, quoted};
use crate::expr::Expr;
use crate::value::{Text, Value};

/// A point in the history of the constants. It advances with every change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(u64);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Binding {
    /// Plain values, except inside the copy of a component that `create` makes.
    value: Option<Expr>,
    /// Whether the value came from `--set` or a `use`. A `set` then acts only as a default, and does not replace it.
    is_override: bool,
    /// When another binding took its place.
    pub(super) replaced_at: Moment,
}

#[derive(Default, Serialize, Deserialize)]
struct History {
    changes: Vec<(Moment, Binding)>,
    /// Whether the scene has read or set the constant. If not, a value given from outside is probably a typo.
    is_wanted: AtomicBool,
    /// A search hint: the number of changes before the moment last looked up. Copies are read in order, so the next is
    /// near.
    last_found: AtomicUsize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Constants {
    histories: FxHashMap<Text, History>,
    now: Moment,
    keeps_history: bool,
}

impl Constants {
    pub fn new(overrides: &[(Text, Text)], keeps_history: bool) -> Self {
        let mut constants = Self { keeps_history, ..Self::default() };
        for (name, value) in overrides {
            constants.set_override(name, Value::Text(value.clone()));
        }
        constants
    }

    pub fn now(&self) -> Moment {
        self.now
    }

    pub fn find(&self, name: &str, moment: Moment) -> Option<&Expr> {
        let History { changes, is_wanted, last_found } = self.histories.get(name)?;
        is_wanted.store(true, Ordering::Relaxed);
        let is_in_effect = |(since, _): &(Moment, Binding)| *since <= moment;
        // Expansion always asks for the present.
        if let Some((_, latest)) = changes.last().filter(|latest| is_in_effect(latest)) {
            return latest.value.as_ref();
        }
        let last = last_found.load(Ordering::Relaxed);
        let is_right = |count: &usize| {
            changes.get(count - 1).is_some_and(is_in_effect) && !changes.get(*count).is_some_and(is_in_effect)
        };
        let since = (last.max(1)..last + 2).find(is_right).unwrap_or_else(|| changes.partition_point(is_in_effect));
        last_found.store(since, Ordering::Relaxed);
        changes[..since].last()?.1.value.as_ref()
    }

    pub fn is_wanted(&self, name: &str) -> bool {
        self.histories.get(name).is_some_and(|history| history.is_wanted.load(Ordering::Relaxed))
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.histories.keys()
    }

    pub fn get(&self, name: &str, moment: Moment) -> Result<Expr> {
        self.find(name, moment).cloned().ok_or_else(|| {
            if let Some((row, column)) = name.split_once('.').filter(|(row, _)| self.find(row, moment).is_some()) {
                let held = self.names().filter(|known| self.find(known, moment).is_some());
                let mut columns: Vec<_> = held.filter_map(|known| known.strip_prefix(row)?.strip_prefix('.')).collect();
                columns.sort_unstable();
                if !columns.is_empty() {
                    let problem = Problem::missing(format!("the data has no column {}", quoted(column)));
                    return problem.hint(format!("write {}", one_of(&columns))).suggest(column, columns);
                }
            }
            Problem::missing(format!("there is no constant {}", quoted(name)))
                .hint(format!("put `<set id=\"{name}\" value=\"…\"/>` before this"))
                .suggest(name, self.names().filter(|known| *known != name))
        })
    }

    /// Sets a constant as `<set>` does, so a value given from outside wins. Returns the binding for
    /// [`restore`](Self::restore).
    pub fn set(&mut self, name: &Text, value: Expr) -> Binding {
        let history = self.histories.get(name).inspect(|history| history.is_wanted.store(true, Ordering::Relaxed));
        match history.and_then(|history| history.changes.last()) {
            Some((_, given)) if given.is_override => Binding { replaced_at: self.now, ..given.clone() },
            _ => self.shadow(name, value),
        }
    }

    /// Sets a constant whatever it held before, as a repeat's counter does.
    pub fn shadow(&mut self, name: &Text, value: impl Into<Expr>) -> Binding {
        self.replace(name, Binding { value: Some(value.into()), ..Binding::default() })
    }

    /// Sets a constant from outside, so that a later `<set>` does not replace it.
    pub fn set_override(&mut self, name: &Text, value: impl Into<Expr>) -> Binding {
        self.replace(name, Binding { value: Some(value.into()), is_override: true, ..Binding::default() })
    }

    pub fn restore(&mut self, name: &Text, earlier: Binding) -> Binding {
        self.replace(name, earlier)
    }

    /// Undoes several changes, last first.
    pub fn rewind(&mut self, changed: Vec<(Text, Binding)>) {
        changed.into_iter().rev().for_each(|(name, earlier)| _ = self.restore(&name, earlier));
    }

    fn replace(&mut self, name: &Text, binding: Binding) -> Binding {
        let changes = &mut self.histories.entry(name.clone()).or_default().changes;
        let last = if self.keeps_history { changes.last().cloned() } else { changes.pop() };
        let earlier = Binding { replaced_at: self.now, ..last.map(|last| last.1).unwrap_or_default() };
        self.now.0 += 1;
        changes.push((self.now, binding));
        earlier
    }
}
