//! Formats diagnostics as text and as JSON.

use std::fmt::Display;
use std::io::Write;
use std::sync::{PoisonError, RwLock};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Span};

/// How many further places, or steps of a trail, are listed.
const MAX_LISTED: usize = 5;
/// Lines longer than this, in bytes, are not quoted.
const MAX_QUOTED_LINE: usize = 10_000;

impl Diagnostic {
    /// The message, with its count if it stands for several places.
    pub fn headline(&self) -> String {
        match self.others.len() {
            0 => self.problem.message.clone(),
            others => format!("{} ({} places)", self.problem.message, others + 1),
        }
    }

    /// One line that names the file without its folder, so that it is the same on every machine.
    pub fn summary(&self) -> String {
        let place = self.span.as_ref().map_or(String::new(), |span| {
            let name = span.file.path.file_name().unwrap_or_default().to_string_lossy();
            format!("{name}:{}:{}: ", span.line(), span.column())
        });
        let hint = self.problem.hint.as_ref().map_or(String::new(), |hint| format!(" ({hint})"));
        format!("{place}{}{hint}", self.headline())
    }

    /// The message with its source line, hint and trail.
    pub fn render(&self, coloured: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(self.headline()));
        if let Some(span) = &self.span {
            group = quote(group, span);
        }
        let hint = self.problem.hint.iter().map(|hint| Level::HELP.message(hint));
        let notes = self.notes().into_iter().map(|note| Level::NOTE.message(note));
        let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(hint).elements(notes)])
    }

    fn notes(&self) -> Vec<String> {
        let steps = self.trail.iter().take(MAX_LISTED);
        let mut notes: Vec<_> = steps.map(|(step, span)| format!("{step} at {span}")).collect();
        if self.trail.len() > MAX_LISTED {
            notes.push(format!("and {} more levels", self.trail.len() - MAX_LISTED));
        }
        if !self.others.is_empty() {
            let places: Vec<_> = self.others.iter().take(MAX_LISTED).map(Span::to_string).collect();
            let rest = if self.others.len() > MAX_LISTED { ", …" } else { "" };
            notes.push(format!("also at {}{rest}", places.join(", ")));
        }
        notes
    }

    pub fn to_json(&self) -> serde_json::Value {
        let span = self.span.as_ref();
        serde_json::json!({
            "severity": if self.is_error() { "error" } else { "warning" },
            "message": self.headline(),
            "file": span.map(|span| span.file.path.to_string_lossy()),
            "line": span.map(Span::line),
            "column": span.map(Span::column),
            "hint": self.problem.hint,
        })
    }

    /// Writes to standard error, in colour if that is a terminal. A closed pipe is ignored.
    pub fn print(&self) {
        print_line(format_args!("{}\n", self.render(true)));
    }
}

/// Several diagnostics as one text without colours, for a caller that has no terminal.
pub fn render_all<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    diagnostics.into_iter().map(|diagnostic| diagnostic.render(false)).collect::<Vec<_>>().join("\n\n")
}

static DIVERSION: RwLock<Option<fn(&str)>> = RwLock::new(None);

/// Writes to standard error in one piece, so that a reader never sees half of it.
pub fn print_line(text: impl Display) {
    let line = format!("{text}\n");
    let diversion = *DIVERSION.read().unwrap_or_else(PoisonError::into_inner);
    match diversion {
        Some(take) => take(&line),
        // The stream would write each stretch between two styles on its own.
        None if anstream::stderr().current_choice() == anstream::ColorChoice::Never => {
            _ = anstream::stderr().write_all(anstream::adapter::strip_str(&line).to_string().as_bytes())
        }
        None => _ = anstream::stderr().write_all(line.as_bytes()),
    }
}

/// Sends what [`print_line`] writes to `take`, in place of standard error. `None` ends that.
pub fn divert_standard_error(take: Option<fn(&str)>) {
    *DIVERSION.write().unwrap_or_else(PoisonError::into_inner) = take;
}

fn quote<'a>(group: Group<'a>, span: &'a Span) -> Group<'a> {
    let path = span.file.path.to_string_lossy();
    let range = span.range();
    let (number, line) = span.file.line_at(range.start);
    if line.is_empty() || line.len() > MAX_QUOTED_LINE {
        return group.element(Origin::path(path).line(number).char_column(span.column()));
    }
    let marked = range.start - line.start..range.end.min(line.end) - line.start;
    let snippet = Snippet::source(&span.file.text[line]).line_start(number).path(path);
    group.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
}
