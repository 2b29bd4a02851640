//! Reads `<log>`.

use super::Reader;
use super::attributes::When;
use crate::expand::Expanded;
use crate::scene::vocabulary::{ElementSpec, log};
use crate::scene::{Log, path_within_output};
use crate::value::{Text, list_words};

impl<'a> Reader<'a, '_> {
    pub(super) fn log(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let fields = self.leaf(spec, element, When::Load)?;
        let id = fields.get(log::ID);
        let name = fields.get(log::FILE).map_or(format!("{id}.csv"), |name| name.to_string());
        let file = self.or_refuse(&element.site, fields.span_of(log::FILE), path_within_output(&name))?;
        let columns = fields.get(log::COLUMNS).unwrap_or_default();
        let columns = match columns.contains(',') {
            true => columns.split(',').map(|column| column.trim().into()).collect(),
            false => list_words(&columns).map(Text::from).collect(),
        };
        let log = Log { id, file, columns };
        match self.logs.iter().find(|earlier| earlier.id == log.id) {
            Some(earlier) if *earlier != log => self.warn_of_duplicate(&element.site, &fields),
            Some(_) => {}
            None => self.logs.push(log),
        }
        Some(())
    }
}
