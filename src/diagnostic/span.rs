//! Places in files. A span keeps its file alive, so it can be shown after a reload.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::snapshot::{shareable, shared};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct SourceFile {
    pub path: PathBuf,
    /// The decoded text, with every line ending converted to `\n`.
    pub text: Arc<str>,
    #[serde(skip)]
    line_starts: OnceLock<Vec<usize>>,
}

shareable!(SourceFile);

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: String) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end.max(start));
        Span { file: self.clone(), start: start as u32, end: end as u32 }
    }

    /// The line that contains `offset`: its number, counted from 1, and its byte range.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(later).collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        let end = starts.get(number).map_or(self.text.len(), |next| next - 1);
        (number, starts[number - 1]..end)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Span {
    #[serde(with = "shared")]
    pub file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn line(&self) -> usize {
        self.file.line_at(self.start as usize).0
    }

    /// The column in characters, counted from 1.
    pub fn column(&self) -> usize {
        let (_, line) = self.file.line_at(self.start as usize);
        self.file.text[line.start..self.start as usize].chars().count() + 1
    }

    /// A key that is equal for spans that start at the same place. It is valid only while the file is alive.
    pub fn key(&self) -> (usize, u32) {
        (Arc::as_ptr(&self.file) as usize, self.start)
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}:{}", self.file.path.display(), self.line(), self.column())
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, out)
    }
}
