//! Finds the constants that are given from outside but never read.

use super::{Reader, is_node_attribute};
use crate::diagnostic::{Problem, Severity};
use crate::scene::Setup;
use crate::scene::vocabulary::{Tag, use_macro};
use crate::value::Text;

impl Reader<'_, '_> {
    /// A constant that `--set` or a `<use>` gives, and that nothing reads, is most likely misspelt.
    pub(super) fn warn_of_unread_constants(&mut self, setup: &Setup) {
        let is_unread =
            |name: &str| !self.context.constants.is_wanted(name) && !self.script_usage.may_read_constant(name);
        let problem = |name: &str| {
            let wanted = self.context.constants.names().map(Text::as_str).filter(|known| !is_unread(known));
            Problem::new(format!("nothing reads the constant `{name}`")).hint("leave it out").suggest(name, wanted)
        };
        let unread = setup.constants.iter().filter(|(name, _)| is_unread(name));
        let mut warnings: Vec<_> = unread.map(|(name, _)| problem(name).warning(None)).collect();
        let uses = self.context.macros.iter().filter(|site| site.element.is(Tag::Use.spec().name));
        for site in uses.filter(|site| !self.context.component_uses.contains(&std::ptr::from_ref(site.element))) {
            for given in
                site.element.attributes.iter().filter(|it| {
                    !it.is(use_macro::HREF.spec.name) && !is_node_attribute(&it.name) && is_unread(&it.name)
                })
            {
                let problem =
                    problem(&given.name).suggest(&given.name, Tag::Node.spec().attributes().map(|known| known.name));
                warnings.push(self.context.diagnostic(
                    site,
                    problem,
                    Severity::Warning,
                    site.file.span(given.name_range()),
                ));
            }
        }
        warnings.into_iter().for_each(|warning| self.context.report.tally(warning));
    }
}
