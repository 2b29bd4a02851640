//! A file's text, and the way between its bytes and the protocol's positions, which count lines and UTF-16 units.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::markup::Markup;
use super::names::Name;
use super::{cue_lines, scripts, xml_names};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Xml,
    Cues,
    Rhai,
    /// Such as a shader, or a table. Only a scene that reads it can check it.
    Other,
}

impl Language {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("xml" | "conf") => Self::Xml,
            Some("cues") => Self::Cues,
            Some("rhai") => Self::Rhai,
            _ => Self::Other,
        }
    }
}

pub struct Document {
    pub uri: String,
    pub path: PathBuf,
    pub language: Language,
    /// As the loader sees it, with `\n` for every line ending.
    pub text: String,
    lines: OnceCell<Lines>,
    markup: OnceCell<Markup>,
    names: OnceCell<Vec<Name>>,
}

struct Lines {
    starts: Vec<usize>,
    /// The end of each character outside ASCII, with the bytes up to there less the UTF-16 units.
    surplus: Vec<(usize, usize)>,
}

impl Lines {
    fn of(text: &str) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let wide = text.char_indices().filter(|(_, character)| !character.is_ascii());
        let surplus = wide.scan(0, |sum, (at, character)| {
            *sum += character.len_utf8() - character.len_utf16();
            Some((at + character.len_utf8(), *sum))
        });
        Self { starts, surplus: surplus.collect() }
    }

    fn units_before(&self, offset: usize) -> usize {
        offset - self.surplus[..self.surplus.partition_point(|(end, _)| *end <= offset)].last().map_or(0, |it| it.1)
    }
}

impl Document {
    pub fn new(uri: String, path: PathBuf, text: String) -> Self {
        let (lines, markup, names) = Default::default();
        Self { uri, language: Language::of(&path), path, text, lines, markup, names }
    }

    /// It is empty unless the file is XML.
    pub fn markup(&self) -> &Markup {
        self.markup.get_or_init(|| Markup::scan(if self.language == Language::Xml { &self.text } else { "" }))
    }

    pub fn names(&self) -> &[Name] {
        self.names.get_or_init(|| {
            let (text, mut names) = (&self.text, Vec::new());
            match self.language {
                Language::Xml => xml_names::names(text, self.markup(), &mut names),
                Language::Rhai => scripts::names(text, 0..text.len(), &mut names),
                Language::Cues => cue_lines::names(text, &mut names),
                Language::Other => {}
            }
            names.retain(|name| !name.range.is_empty());
            names
        })
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::of(&self.text))
    }

    /// The line that holds an offset, without its ending.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let starts = &self.lines().starts;
        let next = starts.partition_point(|start| *start <= offset);
        starts[next - 1]..starts.get(next).map_or(self.text.len(), |next| next - 1)
    }

    /// A position past the end of its line, or of the file, means that end.
    pub fn offset_of(&self, position: &Json) -> Option<usize> {
        let (number, mut units) = (position["line"].as_u64()?, position["character"].as_u64()?);
        let start = usize::try_from(number).ok().and_then(|number| self.lines().starts.get(number));
        let Some(line) = start.map(|start| self.line_around(*start)) else { return Some(self.text.len()) };
        let is_reached = |c: char| units.checked_sub(c.len_utf16() as u64).map(|left| units = left).is_none();
        Some(self.text[line.clone()].find(is_reached).map_or(line.end, |at| line.start + at))
    }

    pub fn offsets_of(&self, range: &Json) -> Option<Range<usize>> {
        let (start, end) = (self.offset_of(&range["start"])?, self.offset_of(&range["end"])?);
        Some(start..end.max(start))
    }

    pub fn range(&self, offsets: &Range<usize>) -> Json {
        let (lines, length) = (self.lines(), self.text.len());
        let [start, end] = [offsets.start.min(length), offsets.end.min(length)].map(|offset| {
            let line = lines.starts.partition_point(|start| *start <= offset) - 1;
            json!({ "line": line, "character": lines.units_before(offset) - lines.units_before(lines.starts[line]) })
        });
        json!({ "start": start, "end": end })
    }

    pub fn location(&self, offsets: &Range<usize>) -> Json {
        json!({ "uri": self.uri, "range": self.range(offsets) })
    }

    /// The run of letters, digits and `_` around an offset.
    pub fn word_around(&self, offset: usize) -> Range<usize> {
        let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
        let (before, after) = self.text.split_at(offset);
        before.trim_end_matches(is_in_word).len()..self.text.len() - after.trim_start_matches(is_in_word).len()
    }
}
