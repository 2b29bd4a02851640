//! Decides whether a problem is an error or a warning, and reports it.

use super::Reader;
use crate::diagnostic::{Cause, Diagnostic, Problem, Result, Span, quoted};
use crate::expand::Site;
use crate::scene::Fields;

impl<'a> Reader<'a, '_> {
    /// Reports a problem that drops an element or a value. A passed limit is always an error. A fault is an error
    /// unless the reader is lenient. Anything else is a warning.
    pub(super) fn refuse(&mut self, site: &Site, problem: Problem, span: Span) {
        match problem.cause {
            Cause::Fault if !self.is_lenient => self.context.error(site, problem, span),
            Cause::Limit => self.context.error(site, problem, span),
            _ => self.context.warn(site, problem, span),
        }
    }

    pub(super) fn or_refuse<T>(&mut self, site: &Site, span: Span, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.refuse(site, problem, span)).ok()
    }

    pub(super) fn report(&mut self, site: &Site, diagnostic: Diagnostic) {
        self.refuse(site, diagnostic.problem, diagnostic.span.unwrap_or_else(|| site.span()));
    }

    pub(super) fn leniently<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let was_lenient = std::mem::replace(&mut self.is_lenient, true);
        let result = read(self);
        self.is_lenient = was_lenient;
        result
    }

    /// Refuses each attribute that is needed at load but reads a variable. `hint` is given that attribute's name.
    pub(super) fn refuse_live_values(&mut self, site: &Site, fields: &Fields, hint: impl Fn(&str) -> &'static str) {
        let live = fields.written.iter().filter(|(it, formula)| it.is_fixed_at_load && formula.expr.is_live());
        for (attribute, formula) in live {
            let problem = Problem::new(format!("`{}` is needed at load, so it cannot read a variable", attribute.name));
            self.refuse(site, problem.hint(hint(attribute.name)), formula.span.clone());
        }
    }

    pub(super) fn warn_of_duplicate(&mut self, site: &Site<'a>, fields: &Fields) {
        let Some(id) = fields.id() else { return };
        let name = quoted(id.fixed_text().unwrap_or_default());
        let problem = Problem::new(format!("{name} is declared twice, and the first counts"));
        self.context.warn(site, problem.hint("rename or remove one"), id.span.clone());
    }

    pub(super) fn warn_of_second(&mut self, site: &Site) {
        let problem = Problem::new(format!("only the first `<{}>` here counts", site.element.name)).hint("remove one");
        self.context.warn(site, problem, site.span());
    }
}
