//! Writes attributes into a file's bytes. Every other byte stays, whatever the encoding and the line endings.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::encoding::{declared_encoding, guess_encoding};
use super::{Attribute, Element};

/// A change to a file's decoded text. Both ends of its range follow a quote or a name.
#[derive(Clone)]
pub struct Splice {
    range: Range<usize>,
    text: String,
}

/// The quote that a value stands in, and the range from the value's start to just after its closing quote.
fn quoted_value(file: &str, attribute: &Attribute) -> Option<(char, Range<usize>)> {
    let name_end = attribute.name_range().end;
    let opening = name_end + file[name_end..].find(['"', '\''])?;
    let (quote, closing) =
        (file[opening..].chars().next()?, attribute.value.locate(Some(0..attribute.value.text.len())).end);
    file.get(closing..)?.starts_with(quote).then_some((quote, opening + 1..closing + 1))
}

fn escaped(value: &str, quote: char) -> String {
    let escape = |character: char| match character {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '"' if quote == '"' => "&quot;".into(),
        _ if character == quote || character.is_control() || character == '\u{feff}' => {
            format!("&#{};", u32::from(character))
        }
        _ => character.to_string(),
    };
    value.chars().map(escape).collect()
}

impl Splice {
    /// Gives an attribute a value. A new attribute comes last, in the kind of quotes that the one before it has.
    pub fn setting(file: &str, element: &Element, name: &str, value: &str) -> Option<Self> {
        if let Some(attribute) = element.attribute(name) {
            let (quote, range) = quoted_value(file, attribute)?;
            return Some(Self { range, text: format!("{}{quote}", escaped(value, quote)) });
        }
        let (quote, before) = match element.attributes.last() {
            Some(last) => quoted_value(file, last)?,
            None => ('"', element.name_range()),
        };
        Some(Self { range: before.end..before.end, text: format!(" {name}={quote}{}{quote}", escaped(value, quote)) })
    }
}

/// `text` is what `bytes` decode to. The splices must not overlap.
pub fn apply_splices(bytes: &[u8], text: &str, mut splices: Vec<Splice>) -> Vec<u8> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let encoding = Encoding::for_bom(bytes).map_or_else(|| guess_encoding(bytes), |(marked, _)| marked);
    // Decoding changes only line endings and byte order marks, so all other characters can be counted on both sides.
    let (mut decoder, mut read, mut passed) = (encoding.new_decoder(), 0, 0);
    let mut place_of = |offset: usize| {
        let is_counted = |character: &char| !matches!(character, '\r' | '\n' | '\u{feff}');
        let mut left = text[std::mem::replace(&mut passed, offset)..offset].chars().filter(is_counted).count();
        let mut decoded = String::with_capacity(32);
        while left > 0 && read < bytes.len() {
            decoded.clear();
            read += decoder.decode_to_string(&bytes[read..=read], &mut decoded, false).1;
            left = left.saturating_sub(decoded.chars().filter(is_counted).count());
        }
        read
    };
    let (mut spliced, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for Splice { range, text } in splices {
        spliced.extend(&bytes[copied..place_of(range.start)]);
        spliced.extend(encode(&text, encoding, declared_encoding(bytes)));
        copied = place_of(range.end);
    }
    spliced.extend(&bytes[copied..]);
    spliced
}

/// In a file that has or declares an older encoding, a character outside ASCII is written as a reference. That reads
/// the same whichever of the two another program believes.
fn encode(text: &str, encoding: &'static Encoding, declared: Option<&'static Encoding>) -> Vec<u8> {
    let as_ascii = |character: char| match character.is_ascii() {
        true => character.to_string(),
        false => format!("&#{};", u32::from(character)),
    };
    match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ if encoding == UTF_8 && declared.is_none_or(|it| it == UTF_8) => text.into(),
        _ => text.chars().map(as_ascii).collect::<String>().into(),
    }
}
