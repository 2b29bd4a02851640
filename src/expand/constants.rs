//! Load-time constants. Each keeps its history, so that a copy of an element needs only a
//! [`Moment`] to see the values that held where it was made.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use crate::diagnostic::{Problem, Result, quoted};
use crate::value::{Text, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Moment(u64);

#[derive(Clone, Default)]
pub struct Binding {
    value: Option<Value>,
    /// Given from outside, by `--set` or a `use`, so that a `set` is only its default.
    is_given: bool,
}

#[derive(Default)]
struct History {
    changes: Vec<(Moment, Binding)>,
    /// The scene has read or set it, so giving it a value from outside was no slip.
    is_wanted: AtomicBool,
    /// How many changes came before the moment last asked for. Copies are read in order, so the next is near.
    last_found: AtomicUsize,
}

#[derive(Default)]
pub struct Constants {
    histories: FxHashMap<Text, History>,
    now: Moment,
    keeps_history: bool,
}

impl Constants {
    pub fn new(overrides: &[(Text, Text)], keeps_history: bool) -> Self {
        let mut constants = Self { keeps_history, ..Self::default() };
        for (name, value) in overrides {
            constants.give(name, Value::Text(value.clone()));
        }
        constants
    }

    pub fn now(&self) -> Moment {
        self.now
    }

    pub fn find(&self, name: &str, moment: Moment) -> Option<&Value> {
        let History { changes, is_wanted, last_found } = self.histories.get(name)?;
        is_wanted.store(true, Ordering::Relaxed);
        let has_come = |(since, _): &(Moment, Binding)| *since <= moment;
        let last = last_found.load(Ordering::Relaxed);
        let is_right =
            |count: &usize| changes.get(count - 1).is_some_and(has_come) && !changes.get(*count).is_some_and(has_come);
        let since = (last.max(1)..last + 2).find(is_right).unwrap_or_else(|| changes.partition_point(has_come));
        last_found.store(since, Ordering::Relaxed);
        changes[..since].last()?.1.value.as_ref()
    }

    pub fn is_wanted(&self, name: &str) -> bool {
        self.histories.get(name).is_some_and(|history| history.is_wanted.load(Ordering::Relaxed))
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.histories.keys()
    }

    pub fn get(&self, name: &str, moment: Moment) -> Result<Value> {
        self.find(name, moment).cloned().ok_or_else(|| {
            Problem::missing(format!("there is no constant {}", quoted(name)))
                .hint(format!("put `<set id=\"{name}\" value=\"…\"/>` before this"))
                .suggest(name, self.names().filter(|known| *known != name))
        })
    }

    /// As `set` does. Returns what [`restore`](Self::restore) needs to undo it.
    pub fn set(&mut self, name: &Text, value: Value) -> Binding {
        self.find(name, self.now);
        match self.current(name) {
            given if given.is_given => given,
            _ => self.shadow(name, value),
        }
    }

    /// As a repeat's counter does, whatever held before.
    pub fn shadow(&mut self, name: &Text, value: Value) -> Binding {
        self.replace(name, Binding { value: Some(value), is_given: false })
    }

    pub fn give(&mut self, name: &Text, value: Value) -> Binding {
        self.replace(name, Binding { value: Some(value), is_given: true })
    }

    pub fn restore(&mut self, name: &Text, earlier: Binding) {
        self.replace(name, earlier);
    }

    /// Undoes several changes, last first.
    pub fn rewind(&mut self, changed: Vec<(Text, Binding)>) {
        changed.into_iter().rev().for_each(|(name, earlier)| self.restore(&name, earlier));
    }

    fn current(&self, name: &str) -> Binding {
        self.histories
            .get(name)
            .and_then(|history| history.changes.last())
            .map(|last| last.1.clone())
            .unwrap_or_default()
    }

    fn replace(&mut self, name: &Text, binding: Binding) -> Binding {
        let earlier = self.current(name);
        self.now.0 += 1;
        let history = &mut self.histories.entry(name.clone()).or_default().changes;
        if !self.keeps_history {
            history.clear();
        }
        history.push((self.now, binding));
        earlier
    }
}
