//! `<data>`, and the `repeat` that goes through its rows.

use std::sync::Arc;

use super::{Cursor, Expanded, Expander, Site};
use crate::data::Table;
use crate::diagnostic::{Limit, Problem, Result, quoted};
use crate::expr::Syntax;
use crate::value::{Text, Value};

pub fn lacks_data<'a>(id: &str, known: impl IntoIterator<Item = &'a Text>) -> Problem {
    Problem::missing(format!("there is no data {}", quoted(id)))
        .hint(format!("add `<data id={id:?} href=\"…\"/>`"))
        .suggest(id, known)
}

impl<'a> Expander<'a, '_> {
    /// The table outlasts the counting pass, so that a `repeat` may come before its data.
    pub(super) fn read_data(&mut self, site: &Site<'a>) -> Option<()> {
        let (id, attribute) = (self.read_id(site)?, site.element.attribute("href")?);
        let href = self.context.eval_at_load(site, attribute, Syntax::Label, |href| Ok(href.to_text()))?;
        let (files, limits) = (&mut self.documents.files, self.context.scope.limits);
        let file = files.resolve(&href, &site.file.path, &limits).and_then(|path| files.read_text(&path, &limits));
        let file = file.and_then(|file| match self.context.data.get(&id) {
            Some((path, _)) if *path != file.path => {
                Err(Problem::new(format!("the data {} is declared twice", quoted(&id))).hint("rename one"))
            }
            _ => limits.check(Limit::Memory, file.text.len() as u64 * Table::BYTES_PER_BYTE).map(|()| file),
        });
        let at_href = site.file.span(attribute.value.locate(None));
        let file = file.map_err(|problem| self.context.error(site, problem, at_href)).ok()?;
        if !self.context.data.contains_key(&id) {
            let place = |problem: &Problem| file.span(problem.within.clone().unwrap_or(0..0));
            let table =
                Table::parse(&file.text).map_err(|problem| self.context.error(site, problem.clone(), place(&problem)));
            self.context.data.insert(id, (file.path.clone(), Arc::new(table.ok()?)));
        }
        Some(())
    }

    /// `{#name}` counts the rows from 1, and `{#name.COLUMN}` is a cell.
    pub(super) fn repeat_rows(
        &mut self,
        name: Text,
        site: Site<'a>,
        cursor: Cursor<'a>,
        out: &mut Vec<Expanded<'a>>,
    ) -> Option<()> {
        let attribute = site.element.attribute("in")?;
        let id = self.context.eval_at_load(&site, attribute, Syntax::Label, |id| Ok(id.to_text()))?;
        let has_range = ["begin", "end", "step"].iter().any(|name| site.element.attribute(name).is_some());
        let table: Result<_> = match self.context.data.get(id.trim()) {
            _ if has_range => Err(Problem::new("a `repeat` goes through data or counts, not both").hint("remove one")),
            Some((_, table)) => Ok(table.clone()),
            // A broken file has had its own error.
            None if self.context.report.has_errors() => return None,
            None => Err(lacks_data(&id, self.context.data.keys())),
        };
        let table =
            table.and_then(|table| self.charge((table.rows.len() * (table.columns.len() + 1)) as u64).map(|()| table));
        let table = self.or_report(&site, table)?;
        let names: Vec<_> = table.columns.iter().map(|column| Text::from(format!("{name}.{column}"))).collect();
        for (count, row) in (1..).zip(&table.rows) {
            if self.has_stopped() {
                break;
            }
            let cells = names.iter().zip(row.iter().cloned()).chain([(&name, Value::Int(count))]);
            let outer = self.copies.counters.len();
            self.copies
                .counters
                .extend(cells.map(|(name, cell)| (name.clone(), self.context.constants.shadow(name, cell))));
            self.enter(site, count as f64, cursor, |expander, cursor| {
                expander.expand_all(&site.element.children, cursor, out)
            });
            self.context.constants.rewind(self.copies.counters.split_off(outer));
        }
        Some(())
    }
}
