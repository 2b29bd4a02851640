//! One type for every error and warning. Helpers return a bare [`Problem`]; whoever knows the
//! place turns it into a [`Diagnostic`], and a [`Report`] keeps each of those once.

mod limits;
mod print;
mod report;
mod span;

use std::ops::Range;

pub use limits::{Limit, Limits};
pub use report::Report;
pub use span::{SourceFile, Span};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// What is wrong and what to write instead, with no place yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub message: String,
    pub hint: Option<String>,
    pub cause: Cause,
    /// The bytes at fault, within the text that was being read.
    pub within: Option<Range<usize>>,
}

/// Decides how much a problem costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Fault,
    /// Something named does not exist, which costs only the action that named it.
    Missing,
    /// A limit was passed, which is never let off with a warning at load.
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
        Self(Box::new(Details { message, hint: None, cause: Cause::Fault, within: None }))
    }

    pub fn missing(message: impl Into<String>) -> Self {
        Self::new(message).caused_by(Cause::Missing)
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Replaces the hint if one of `known` is close to what was `written`.
    pub fn suggest<S: AsRef<str>>(self, written: &str, known: impl IntoIterator<Item = S>) -> Self {
        match nearest(written, known) {
            Some(name) => self.hint(format!("did you mean `{}`?", name.as_ref())),
            None => self,
        }
    }

    /// Narrows the place, unless a deeper call already has.
    pub fn within(mut self, range: Range<usize>) -> Self {
        self.0.within.get_or_insert(range);
        self
    }

    /// Says what the problem is about, before its message.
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
    /// Loads as the author meant it, but is not well-formed XML. Only `check --strict` shows it.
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

/// The name among `known` that `written` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(written: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    // Comparing costs the product of the lengths, and nobody mistypes their way to this.
    const LONGEST_NAME: usize = 100;
    if written.len() > LONGEST_NAME {
        return None;
    }
    let written = written.to_lowercase();
    let allowed = written.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(written.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&written, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed && *distance < written.len())
        .min_by(|(a, first), (b, second)| (a, first.as_ref()).cmp(&(b, second.as_ref())))
        .map(|(_, name)| name)
}

/// A user's text in backticks, cut to a length that suits a message.
pub fn quoted(text: impl std::fmt::Display) -> String {
    const LONGEST: usize = 60;
    let text = text.to_string();
    let shown = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c });
    let ellipsis = if text.chars().nth(LONGEST).is_some() { "…" } else { "" };
    format!("`{}{ellipsis}`", shown.collect::<String>())
}

/// Lists alternatives as `` `a`, `b` or `c` ``.
pub fn one_of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| quoted(name.as_ref())).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}
