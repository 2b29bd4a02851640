//! Splits a line of a cue file into words, and formats values as words that parse back unchanged.

use std::fmt::Write;
use std::ops::Range;

use crate::diagnostic::{Problem, Result};
use crate::value::hub::Session;
use crate::value::{Text, Value};

const OPENING_QUOTES: [char; 3] = ['"', '“', '„'];

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub is_quoted: bool,
    /// The word's byte range in the file.
    pub range: Range<usize>,
}

impl Word {
    pub fn value(&self) -> Value {
        match self.text.as_str() {
            text if self.is_quoted => Value::text(text),
            "true" | "false" => Value::Bool(self.text == "true"),
            text => Value::from_word(text),
        }
    }

    pub fn to_text(&self) -> Text {
        self.text.as_str().into()
    }

    pub fn number(&self) -> Result<f64> {
        Value::Text(self.to_text()).as_number().map_err(|problem| self.locate(problem))
    }

    pub fn session(&self) -> Result<Session> {
        let number = self.text.parse::<i64>().ok().filter(|number| *number > 0);
        number.map(|number| number as Session).ok_or_else(|| {
            self.locate(Problem::new("a session is a whole number from 1").hint("write `2` for a second user"))
        })
    }

    pub fn is(&self, keyword: &str) -> bool {
        !self.is_quoted && self.text.eq_ignore_ascii_case(keyword)
    }

    pub fn locate(&self, problem: Problem) -> Problem {
        problem.within(self.range.clone())
    }
}

/// `offset` is where the line starts in its file.
pub fn split(line: &str, offset: usize) -> Result<Vec<Word>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = offset + line.len() - rest.len();
        // A lone quote at the end of a line names the key with that character.
        let is_quoted = OPENING_QUOTES.contains(&first) && rest.trim_end().len() > first.len_utf8();
        let (text, length) = if is_quoted {
            let unclosed = || {
                Problem::new("this quote is never closed")
                    .hint("end the word with `\"`")
                    .within(start..start + first.len_utf8())
            };
            quoted_word(rest, first).ok_or_else(unclosed)?
        } else {
            let length = rest.find(char::is_whitespace).unwrap_or(rest.len());
            (rest[..length].into(), length)
        };
        words.push(Word { text, is_quoted, range: start..start + length });
        rest = rest[length..].trim_start();
    }
    Ok(words)
}

/// Parses a quoted word. Returns its text, and its length including the quotes. A `\` that starts no escape is kept.
fn quoted_word(source: &str, opening: char) -> Option<(String, usize)> {
    let (mut text, mut rest) = (String::new(), &source[opening.len_utf8()..]);
    loop {
        let next = rest.chars().next()?;
        rest = &rest[next.len_utf8()..];
        if next == '"' || opening != '"' && matches!(next, '”' | '“') {
            return Some((text, source.len() - rest.len()));
        }
        let (character, length) = if next == '\\' { escape(rest).unwrap_or((next, 0)) } else { (next, 0) };
        text.push(character);
        rest = &rest[length..];
    }
}

fn escape(after_backslash: &str) -> Option<(char, usize)> {
    if let Some(literal @ ('"' | '\\')) = after_backslash.chars().next() {
        return Some((literal, 1));
    }
    let digits = after_backslash.strip_prefix("u{")?;
    let length = digits.bytes().take(7).position(|byte| byte == b'}')?;
    Some((char::from_u32(u32::from_str_radix(&digits[..length], 16).ok()?)?, length + "u{}".len()))
}

/// Formats a text as one word. It is quoted only if it would otherwise read back as something else.
pub fn format_text(text: &str) -> String {
    let is_invisible = |c: char| c.is_control() || c == '\u{feff}';
    let bare = Word { text: text.into(), is_quoted: false, range: 0..0 };
    let is_plain = !matches!(text, "" | "#")
        && !text.starts_with(OPENING_QUOTES)
        && !text.contains(|c: char| c.is_whitespace() || is_invisible(c));
    if is_plain && matches!(bare.value(), Value::Text(_)) {
        return bare.text;
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(quoted, "\\{character}"),
            _ if is_invisible(character) => write!(quoted, "{}", character.escape_unicode()),
            _ => write!(quoted, "{character}"),
        };
    }
    quoted + "\""
}

/// Formats a value without losing digits, or the difference between `1` and `1.0`.
pub fn format_value(value: &Value) -> String {
    match value {
        Value::Text(text) => format_text(text),
        Value::Number(number) => format!("{number:?}"),
        Value::Int(_) | Value::Bool(_) => value.to_string(),
        several => several.items().map(|item| format_value(&item)).collect::<Vec<_>>().join(" "),
    }
}
