//! Replaces XML entities leniently. An `&` that starts no entity is kept as text.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Excerpt, OffsetMap};
use crate::diagnostic::{Limit, Limits, Result};

const MAX_NAME_BYTES: usize = 64;

pub struct Entities {
    declared: FxHashMap<String, String>,
    /// The total bytes that entities have added to the file. It is limited, to stop a "billion laughs" expansion.
    added_bytes: u64,
    limits: Limits,
}

/// Builds an [`Excerpt`] from ranges of a file.
#[derive(Default)]
pub struct ExcerptBuilder {
    text: String,
    offset_map: Vec<(u32, u32)>,
    /// The offset of the first `&` or `<` that well-formed XML would have escaped.
    pub first_raw: Option<usize>,
}

impl ExcerptBuilder {
    pub fn push(&mut self, text: &str, file_offset: usize) {
        self.offset_map.push((self.text.len() as u32, file_offset as u32));
        self.text.push_str(text);
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// `base` is the position in the file that the offsets were counted from.
    pub fn finish(mut self, base: usize) -> Excerpt {
        self.offset_map.iter_mut().for_each(|(_, in_file)| *in_file += base as u32);
        let start = self.offset_map.first().map_or(0, |first| first.1);
        Excerpt { text: self.text.into(), start, offset_map: Some(Box::new(OffsetMap(self.offset_map))) }
    }
}

impl Entities {
    pub fn new(limits: Limits) -> Self {
        Self { declared: FxHashMap::default(), added_bytes: 0, limits }
    }

    /// Takes the `<!ENTITY name "text">` declarations of a DOCTYPE. External ones are never fetched.
    pub fn declare_from(&mut self, doctype: &str) -> Result<()> {
        for declaration in doctype.split("<!ENTITY").skip(1) {
            let Some((name, rest)) = declaration.trim_start().split_once(char::is_whitespace) else { continue };
            let rest = rest.trim_start();
            let Some(quote @ ('"' | '\'')) = rest.chars().next() else { continue };
            let Some((value, _)) = rest[1..].split_once(quote) else { continue };
            let mut builder = ExcerptBuilder::default();
            self.unescape(value, 0..value.len(), &mut builder)?;
            self.declared.insert(name.into(), builder.text);
        }
        Ok(())
    }

    pub fn unescape(&mut self, file: &str, range: Range<usize>, builder: &mut ExcerptBuilder) -> Result<()> {
        let mut copied = range.start;
        for (at, mark) in file[range.clone()].match_indices(['&', '<']) {
            let at = range.start + at;
            let name = file[at + 1..range.end].bytes().take(MAX_NAME_BYTES).position(|byte| byte == b';');
            let name = name.map(|length| &file[at + 1..at + 1 + length]).filter(|_| mark == "&" && at >= copied);
            match name.and_then(|name| Some((name, self.replacement(name)?))) {
                Some((name, replacement)) => {
                    self.added_bytes += replacement.len().saturating_sub(name.len()) as u64;
                    self.limits.check(Limit::TextBytes, self.added_bytes)?;
                    builder.push(&file[copied..at], copied);
                    builder.push(&replacement, at);
                    copied = at + name.len() + "&;".len();
                }
                None => _ = builder.first_raw.get_or_insert(at),
            }
        }
        builder.push(&file[copied..range.end], copied);
        Ok(())
    }

    fn replacement(&self, name: &str) -> Option<String> {
        let standard = || quick_xml::escape::unescape(&format!("&{name};")).ok().map(String::from);
        self.declared.get(name).cloned().or_else(standard)
    }
}
