//! Parses each file of a scene once, however often it is included.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use crate::diagnostic::{Limits, Report, Result};
use crate::source::{self, Document, Files};

pub struct Documents<'a> {
    pub files: Files,
    /// Problems in the XML itself, which are found only the first time that a file is read.
    pub report: Report,
    arena: &'a Arena<Document>,
    by_path: FxHashMap<PathBuf, Option<&'a Document>>,
    in_order: Vec<&'a Document>,
    limits: Limits,
}

impl<'a> Documents<'a> {
    pub fn new(files: Files, arena: &'a Arena<Document>, limits: Limits) -> Self {
        Self { files, report: Report::default(), arena, by_path: FxHashMap::default(), in_order: Vec::new(), limits }
    }

    /// Parses a file, or returns it from the cache. Fails if it cannot be read. Returns `None` if its XML is broken,
    /// which is then in the report.
    pub fn open(&mut self, path: &Path) -> Result<Option<&'a Document>> {
        if let Some(known) = self.by_path.get(path) {
            return Ok(*known);
        }
        let file = self.files.read_text(path, &self.limits)?;
        let document = source::parse(file, &self.limits, &mut self.report).map(|document| &*self.arena.alloc(document));
        self.by_path.insert(path.into(), document);
        self.in_order.extend(document);
        Ok(document)
    }

    pub(super) fn open_href(&mut self, href: &str, named_in: &Document) -> Result<Option<&'a Document>> {
        let path = self.files.resolve(href, &named_in.file.path, &self.limits)?;
        self.open(&path)
    }

    pub fn all(&self) -> &[&'a Document] {
        &self.in_order
    }
}
