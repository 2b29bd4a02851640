//! Finds the place in a file of a position in running Rhai. Rhai's positions do not say which script they are in, and
//! a call may lead from a handler through several `<rhai>` elements. So each of those is compiled as if it came after
//! the one before, and every handler as if it came after them all. The line number then tells the script.

use std::sync::Arc;

use rhai::Position;

use super::leniency;
use crate::diagnostic::Span;
use crate::scene::Code;

/// Rhai counts lines up to 65,535. Libraries past this line share their numbers with handlers, which need the rest.
const LAST_LIBRARY_LINE: usize = 50_000;

pub struct Lines {
    /// Each library, after the number of lines before it.
    libraries: Vec<(usize, Arc<Code>)>,
    before_handlers: usize,
}

impl Lines {
    pub fn new(libraries: &[Arc<Code>]) -> Self {
        let mut lines = Self { libraries: Vec::new(), before_handlers: 0 };
        for code in libraries {
            let end = lines.before_handlers + code.text().split('\n').count();
            if end <= LAST_LIBRARY_LINE {
                lines.libraries.push((std::mem::replace(&mut lines.before_handlers, end), code.clone()));
            }
        }
        lines
    }

    pub fn before(&self, code: &Arc<Code>) -> usize {
        let library = self.libraries.iter().find(|(_, library)| Arc::ptr_eq(library, code));
        library.map_or(self.before_handlers, |(before, _)| *before)
    }

    /// `running` is the handler or library that was started.
    pub fn span(&self, running: &Code, position: Position) -> Span {
        let Some(line) = position.line() else { return running.span_at(position) };
        let library = self.libraries.iter().rfind(|(before, _)| *before < line && line <= self.before_handlers);
        let (before, code) = library.map_or((self.before_handlers, running), |(before, code)| (*before, code));
        let within = Position::new((line - before) as u16, position.position().unwrap_or_default() as u16);
        code.span_at(leniency::as_written(code.text(), within))
    }
}
