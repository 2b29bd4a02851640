//! Replaces entities leniently: an `&` that starts none is just an `&`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Excerpt, Shifts};
use crate::diagnostic::{Limit, Limits, Result};

const LONGEST_NAME: usize = 64;

pub struct Entities {
    declared: FxHashMap<String, String>,
    /// All that declared entities have added to the file, which doubling would blow up.
    added_bytes: u64,
    limits: Limits,
}

/// An [`Excerpt`] being pieced together from ranges of a file.
#[derive(Default)]
pub struct Pieces {
    text: String,
    shifts: Vec<(u32, u32)>,
    /// Where the first `&` or `<` stands that well-formed XML would have escaped.
    pub first_raw: Option<usize>,
}

impl Pieces {
    pub fn push(&mut self, text: &str, file_offset: usize) {
        self.shifts.push((self.text.len() as u32, file_offset as u32));
        self.text.push_str(text);
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// `base` is where in the file the offsets were counted from.
    pub fn finish(mut self, base: usize) -> Excerpt {
        self.shifts.iter_mut().for_each(|(_, in_file)| *in_file += base as u32);
        let start = self.shifts.first().map_or(0, |first| first.1);
        Excerpt { text: self.text.into(), start, shifts: Some(Box::new(Shifts(self.shifts))) }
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
            let mut pieces = Pieces::default();
            self.unescape(value, 0..value.len(), &mut pieces)?;
            self.declared.insert(name.into(), pieces.text);
        }
        Ok(())
    }

    pub fn unescape(&mut self, file: &str, range: Range<usize>, pieces: &mut Pieces) -> Result<()> {
        let mut copied = range.start;
        for (at, mark) in file[range.clone()].match_indices(['&', '<']) {
            let at = range.start + at;
            let name = file[at + 1..range.end].bytes().take(LONGEST_NAME).position(|byte| byte == b';');
            let name = name.map(|length| &file[at + 1..at + 1 + length]).filter(|_| mark == "&" && at >= copied);
            match name.and_then(|name| Some((name, self.replacement(name)?))) {
                Some((name, replacement)) => {
                    self.added_bytes += replacement.len().saturating_sub(name.len()) as u64;
                    self.limits.check(Limit::TextBytes, self.added_bytes)?;
                    pieces.push(&file[copied..at], copied);
                    pieces.push(&replacement, at);
                    copied = at + name.len() + "&;".len();
                }
                None => _ = pieces.first_raw.get_or_insert(at),
            }
        }
        pieces.push(&file[copied..range.end], copied);
        Ok(())
    }

    fn replacement(&self, name: &str) -> Option<String> {
        let standard = || quick_xml::escape::unescape(&format!("&{name};")).ok().map(String::from);
        self.declared.get(name).cloned().or_else(standard)
    }
}
