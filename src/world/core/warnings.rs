//! Turns problems into warnings, and keeps them few: a place in a script is reported once, and
//! problems with input from outside are throttled.

#![expect(clippy::mutable_key_type, reason = "a file's cache of line starts is no part of a place's hash")]

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Core, Effect, NodeId};
use crate::diagnostic::{Cause, Problem, Span};
use crate::scene::{MOST_SUGGESTIONS, RECEIVED, Scene};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Warnings {
    /// The places that have had a warning. Each has the hints of the limits that were passed there.
    reported: FxHashMap<Place, Vec<Option<String>>>,
    throttle: WarningThrottle,
}

/// A span that is compared by where it starts.
#[derive(Clone, Serialize, Deserialize)]
struct Place(Span);

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.0.key() == other.0.key()
    }
}

impl Eq for Place {}

impl Hash for Place {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.key().hash(hasher);
    }
}

/// Limits warnings about input from outside, which may come thousands of times a second.
#[derive(Clone, Default, Serialize, Deserialize)]
struct WarningThrottle {
    frame: u64,
    worded_this_frame: u32,
    said_this_period: FxHashSet<String>,
}

impl WarningThrottle {
    const FRAMES_PER_PERIOD: u64 = 600;
    const MOST_PER_PERIOD: usize = 20;
    /// Even wording a problem costs time, so only this many are worded in a frame.
    const MOST_WORDED_PER_FRAME: u32 = 20;

    fn has_room(&mut self, frame: u64) -> bool {
        if self.frame != frame {
            if self.frame / Self::FRAMES_PER_PERIOD != frame / Self::FRAMES_PER_PERIOD {
                self.said_this_period.clear();
            }
            (self.frame, self.worded_this_frame) = (frame, 0);
        }
        self.worded_this_frame < Self::MOST_WORDED_PER_FRAME && self.said_this_period.len() < Self::MOST_PER_PERIOD
    }
}

impl Warnings {
    pub fn for_scene(scene: &Scene) -> Self {
        let mut warnings = Self::default();
        warnings.forget_faults(scene);
        warnings
    }

    /// Starts again from the places that loading has warned of.
    pub fn forget_faults(&mut self, scene: &Scene) {
        self.reported = scene.warned.iter().map(|span| (Place(span.clone()), Vec::new())).collect();
    }
}

impl Core {
    /// Reports a fault in a script, unless its place has had a warning. Each limit gets a warning of its own.
    pub fn fault(&mut self, problem: Problem, span: &Span) {
        if span.file.path.as_os_str() == RECEIVED {
            // Every received action is a new place, so remembering them would fill the memory.
            return self.warn_of_input(|_| problem.about("a received action"));
        }
        let is_first = !self.has_faulted(span);
        let limits = self.warnings.reported.entry(Place(span.clone())).or_default();
        let is_new_limit = problem.cause == Cause::Limit && !limits.contains(&problem.hint);
        if is_new_limit {
            limits.push(problem.hint.clone());
        }
        if is_first || is_new_limit {
            self.warn(problem, Some(span.clone()));
        }
    }

    /// Reports a fault at the place where a node is written.
    pub fn fault_at_node(&mut self, problem: Problem, node: NodeId) {
        self.fault(problem, &self[node].prototype.span.clone());
    }

    fn has_faulted(&self, span: &Span) -> bool {
        self.warnings.reported.contains_key(&Place(span.clone()))
    }

    /// Warns of input from outside, unless the same was said lately or too much was.
    pub fn warn_of_input(&mut self, explain: impl FnOnce(&Self) -> Problem) {
        if !self.warnings.throttle.has_room(self.clock.frame) {
            return;
        }
        let problem = explain(self);
        let throttle = &mut self.warnings.throttle;
        throttle.worded_this_frame += 1;
        if throttle.said_this_period.insert(problem.message.clone()) {
            let is_last = throttle.said_this_period.len() == WarningThrottle::MOST_PER_PERIOD;
            self.warn(problem, None);
            if is_last {
                self.warn(Problem::new("more warnings about input are held back for up to ten seconds"), None);
            }
        }
    }

    /// Words a problem with input only if its warning would be shown, since suggestions are costly to find.
    pub fn explain_if_shown(&mut self, explain: impl FnOnce(&Self) -> Problem) -> Problem {
        if self.warnings.throttle.has_room(self.clock.frame) { explain(self) } else { Problem::missing("not found") }
    }

    fn warn(&mut self, mut problem: Problem, span: Option<Span>) {
        if let Some(name) = problem.sought_node.as_ref().filter(|_| self.warnings.reported.len() <= MOST_SUGGESTIONS) {
            let hint = self.lacks_node(name).hint.clone().unwrap_or_default();
            problem = problem.hint(hint);
        }
        self.effects.push(Effect::Warning(Box::new(problem.warning(span))));
    }
}
