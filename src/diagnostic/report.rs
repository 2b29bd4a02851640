//! Collects the diagnostics of one load. Each is kept once, however many passes of a repeat produce it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cause, Diagnostic, Span};

#[derive(Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    seen: FxHashSet<(Option<(usize, u32)>, String)>,
    tallied: FxHashMap<String, usize>,
    visited: FxHashSet<(usize, u32)>,
    passed_a_limit: bool,
}

impl Report {
    pub fn add(&mut self, diagnostic: Diagnostic) {
        if self.is_new(&diagnostic) {
            self.passed_a_limit |= diagnostic.problem.cause == Cause::Limit;
            self.diagnostics.push(diagnostic);
        }
    }

    /// Like [`add`](Self::add), but the same message at another place only adds to a count.
    pub fn tally(&mut self, diagnostic: Diagnostic) {
        if !self.is_new(&diagnostic) {
            return;
        }
        if let Some(&first) = self.tallied.get(&diagnostic.problem.message) {
            self.diagnostics[first].others.extend(diagnostic.span);
        } else {
            self.tallied.insert(diagnostic.problem.message.clone(), self.diagnostics.len());
            self.diagnostics.push(diagnostic);
        }
    }

    /// Whether this is the first call for `span`. Later copies of an element can then skip formatting a problem that is
    /// already reported.
    pub fn is_first_at(&mut self, span: &Span) -> bool {
        self.visited.insert(span.key())
    }

    pub fn absorb(&mut self, other: Self) {
        other.diagnostics.into_iter().for_each(|diagnostic| self.add(diagnostic));
    }

    fn is_new(&mut self, diagnostic: &Diagnostic) -> bool {
        // Ignore numbers, because the messages from the passes of a repeat differ only in those.
        let wording = diagnostic.problem.message.replace(|c: char| c.is_ascii_digit() || "-.".contains(c), "");
        self.seen.insert((diagnostic.span.as_ref().map(|span| span.key()), wording))
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether a limit was exceeded. Loading must then stop, since continuing would use what the limit protects.
    pub fn passed_a_limit(&self) -> bool {
        self.passed_a_limit
    }

    /// The diagnostics, sorted by file in order of first mention, and then from top to bottom.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        let mut file_ranks = FxHashMap::default();
        self.diagnostics.sort_by_cached_key(|diagnostic| {
            let (file, start) = diagnostic.span.as_ref()?.key();
            let next_rank = file_ranks.len();
            Some((*file_ranks.entry(file).or_insert(next_rank), start))
        });
        self.diagnostics
    }
}
