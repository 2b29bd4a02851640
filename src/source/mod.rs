//! Bytes to a tree of elements that know their place. Callers never meet an encoding, a line
//! ending, an entity or a comment, and get no tree at all if its nesting is broken.

mod encoding;
mod entities;
mod files;
mod slips;
mod xml;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::diagnostic::SourceFile;
use crate::value::Text;

pub use encoding::decode;
pub use files::{Files, Snapshot, describe_io};
pub use xml::{VERBATIM, parse};

pub struct Document {
    pub file: Arc<SourceFile>,
    pub elements: Box<[Element]>,
}

/// Held once for a file, however often it is written there.
pub type Name = Rc<Text>;

pub struct Element {
    /// As written; compare it with [`is`](Self::is).
    pub name: Name,
    name_start: u32,
    pub attributes: Box<[Attribute]>,
    pub children: Box<[Element]>,
    /// The text between the tags, unless it is all white space.
    pub text: Option<Arc<Excerpt>>,
}

impl Element {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.is(name))
    }

    pub fn name_range(&self) -> Range<usize> {
        self.name_start as usize..self.name_start as usize + self.name.len()
    }
}

pub struct Attribute {
    /// As written, less any `xlink:`.
    pub name: Name,
    name_start: u32,
    pub value: Excerpt,
}

impl Attribute {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn name_range(&self) -> Range<usize> {
        self.name_start as usize..self.name_start as usize + self.name.len()
    }
}

/// Text from a file, with entities replaced, that can still point back into it.
pub struct Excerpt {
    pub text: Text,
    start: u32,
    shifts: Option<Box<Shifts>>,
}

/// Offsets in a text and in its file, wherever the two stop running in step.
struct Shifts(Vec<(u32, u32)>);

impl Excerpt {
    pub fn whole(file: &SourceFile) -> Self {
        Self { text: file.text.clone().into(), start: 0, shifts: None }
    }

    /// The bytes of the file behind `range` of the text, or behind all of it.
    pub fn locate(&self, range: Option<Range<usize>>) -> Range<usize> {
        let range = range.unwrap_or_else(|| {
            let start = self.text.len() - self.text.trim_start().len();
            start..self.text.trim_end().len().max(start)
        });
        self.file_offset(range.start)..self.file_offset(range.end)
    }

    fn file_offset(&self, offset: usize) -> usize {
        let shifts = self.shifts.as_ref().map_or(&[][..], |shifts| &shifts.0);
        let passed = shifts.partition_point(|&(in_text, _)| in_text as usize <= offset);
        let (in_text, in_file) = passed.checked_sub(1).map_or((0, self.start), |last| shifts[last]);
        in_file as usize + (offset - in_text as usize)
    }
}
