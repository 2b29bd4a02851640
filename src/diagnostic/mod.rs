//! One type for every error and warning. Helpers return a bare [`Problem`]. The caller that knows the place turns it
//! into a [`Diagnostic`]. A [`Report`] collects diagnostics without duplicates.

mod limits;
mod print;
mod report;
mod span;
mod wording;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use limits::{Limit, Limits};
pub use print::{divert_standard_error, print_line, render_all};
pub use report::Report;
pub use span::{SourceFile, Span};
pub use wording::{nearest, one_of, quoted};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// What is wrong and what to write instead, with no place yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem(Box<Details>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub message: String,
    pub hint: Option<String>,
    /// What to replace near its place, and with what, if the hint comes down to that. An editor offers it.
    pub fix: Option<[String; 2]>,
    pub cause: Cause,
    /// The bytes at fault, within the text that was being read.
    pub within: Option<Range<usize>>,
    /// A node's name that was not found. Finding a suggestion is slow, so that waits until the problem is shown.
    pub sought_node: Option<Box<str>>,
}

/// The kind of problem, which decides how much work is abandoned because of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    Fault,
    /// A named thing does not exist. Only the action that named it is skipped.
    Missing,
    /// A limit was exceeded. At load this is never downgraded to a warning.
    Limit,
}

impl std::ops::Deref for Problem {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { message, hint: None, fix: None, cause: Cause::Fault, within: None, sought_node: None }))
    }

    pub fn missing(message: impl Into<String>) -> Self {
        Self::new(message).caused_by(Cause::Missing)
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        (self.0.hint, self.0.fix) = (Some(hint.into()), None);
        self
    }

    /// Adds the edit that the hint describes. Call it after [`hint`](Self::hint), which clears any earlier fix.
    pub fn fix(mut self, written: impl Into<String>, with: impl Into<String>) -> Self {
        self.0.fix = Some([written.into(), with.into()]);
        self
    }

    pub fn meant(self, written: &str, meant: &str) -> Self {
        self.hint(format!("did you mean `{meant}`?")).fix(written, meant)
    }

    pub fn seeking_node(mut self, name: &str) -> Self {
        self.0.sought_node = Some(name.into());
        self
    }

    /// Replaces the hint if one of `known` is close to what was `written`.
    pub fn suggest<S: AsRef<str>>(self, written: &str, known: impl IntoIterator<Item = S>) -> Self {
        match nearest(written, known) {
            Some(name) => self.meant(written, name.as_ref()),
            None => self,
        }
    }

    /// Sets the byte range at fault, unless a deeper call has already set one.
    pub fn within(mut self, range: Range<usize>) -> Self {
        self.0.within.get_or_insert(range);
        self
    }

    /// Prefixes the message with its subject.
    pub fn about(mut self, subject: impl std::fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    pub fn error(self, span: impl Into<Option<Span>>) -> Diagnostic {
        self.placed(Severity::Error, span)
    }

    pub fn warning(self, span: impl Into<Option<Span>>) -> Diagnostic {
        self.placed(Severity::Warning, span)
    }

    pub fn placed(self, severity: Severity, span: impl Into<Option<Span>>) -> Diagnostic {
        Diagnostic { severity, problem: self, span: span.into(), trail: Vec::new(), others: Vec::new() }
    }
}

impl std::error::Error for Problem {}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.hint {
            Some(hint) => write!(out, "{} ({hint})", self.message),
            None => out.write_str(&self.message),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Error,
    Warning,
    /// The file loads as the author meant, but is not well-formed XML. Only `check --strict` shows this.
    IllFormed,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub problem: Problem,
    pub span: Option<Span>,
    /// The includes, repeats and copies that led here, innermost first.
    pub trail: Vec<(String, Span)>,
    /// Further places with the same problem.
    pub others: Vec<Span>,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Drops the diagnostics that only `check --strict` reports.
pub fn without_strict_only(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.retain(|diagnostic| diagnostic.severity != Severity::IllFormed);
    diagnostics
}
