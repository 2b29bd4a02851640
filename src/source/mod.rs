//! Parses bytes to a tree of elements with source positions. Callers never see an encoding, a line ending, an entity or
//! a comment. A file with broken nesting gives no tree at all.

mod encoding;
mod entities;
mod escaped_quotes;
mod files;
mod large_file;
mod splice;
mod tag_errors;
mod xml;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::SourceFile;
use crate::snapshot::shareable;
use crate::value::Text;

pub use encoding::decode;
pub use files::{Content, Files, Snapshot, describe_io};
pub use large_file::LargeFile;
pub use splice::{Splice, apply_splices};
pub use xml::{VERBATIM, parse};

pub struct Document {
    pub file: Arc<SourceFile>,
    pub elements: Box<[Element]>,
}

/// An element's or attribute's name, interned per file.
pub type Name = Rc<Text>;

pub struct Element {
    /// The name as written. Compare it with [`is`](Self::is), which ignores case.
    pub name: Name,
    name_start: u32,
    pub attributes: Box<[Attribute]>,
    pub children: Box<[Element]>,
    /// The text between the tags, unless it is all white space.
    pub text: Option<Arc<Excerpt>>,
}

impl Element {
    #[inline]
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    #[inline]
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.is(name))
    }

    pub fn name_range(&self) -> Range<usize> {
        self.name_start as usize..self.name_start as usize + self.name.len()
    }
}

pub struct Attribute {
    /// The name as written, without any `xlink:` prefix.
    pub name: Name,
    name_start: u32,
    pub value: Excerpt,
}

impl Attribute {
    /// Whether it speaks to other XML tools, as a namespace or a schema's location does.
    pub fn is_for_xml_tools(&self) -> bool {
        ["xmlns", "xsi:", "xml:"].iter().any(|prefix| self.name.starts_with(prefix))
    }

    #[inline]
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn name_range(&self) -> Range<usize> {
        self.name_start as usize..self.name_start as usize + self.name.len()
    }
}

/// Text from a file with its entities replaced. It can map its offsets back to the file.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Excerpt {
    pub text: Text,
    start: u32,
    offset_map: Option<Box<OffsetMap>>,
}

shareable!(Excerpt);

/// Pairs of an offset in the text and in the file, at each point where their difference changes.
#[derive(Serialize, Deserialize)]
struct OffsetMap(Vec<(u32, u32)>);

impl Excerpt {
    pub fn whole(file: &SourceFile) -> Self {
        Self { text: file.text.clone().into(), start: 0, offset_map: None }
    }

    /// Maps `range` of the text to a byte range of the file. `None` means the whole text, trimmed.
    pub fn locate(&self, range: Option<Range<usize>>) -> Range<usize> {
        let range = range.unwrap_or_else(|| {
            let text = self.text.as_str();
            // Looking at two bytes is much quicker than trimming, and every attribute comes here.
            if matches!(text.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~']) {
                return 0..text.len();
            }
            let start = text.len() - text.trim_start().len();
            start..text.trim_end().len().max(start)
        });
        self.file_offset(range.start)..self.file_offset(range.end)
    }

    fn file_offset(&self, offset: usize) -> usize {
        let offset_map = self.offset_map.as_ref().map_or(&[][..], |offset_map| &offset_map.0);
        let passed = offset_map.partition_point(|&(in_text, _)| in_text as usize <= offset);
        let (in_text, in_file) = passed.checked_sub(1).map_or((0, self.start), |last| offset_map[last]);
        in_file as usize + (offset - in_text as usize)
    }
}
