//! Explains a tag that does not parse. The parser notices a mistake only some way after it, so this rereads the tag
//! from its start to find the first one.

use crate::diagnostic::{Problem, quoted};

const TYPOGRAPHIC_QUOTES: [char; 7] = ['“', '”', '„', '‘', '’', '«', '»'];

/// `tag` runs from the `<` to the end of the file. The problem's range is relative to `tag`.
pub fn explain_tag(tag: &str) -> Problem {
    let name_end = 1 + word_length(&tag[1..]);
    let name = &tag[1..name_end];
    if !is_name(name) {
        return Problem::new("`<` is not followed by an element's name")
            .hint("remove any space after it, or write `&lt;` if it is meant as text")
            .within(0..1);
    }
    let mut at = name_end;
    loop {
        let rest = tag[at..].trim_start();
        if rest.is_empty() || rest.starts_with(['<', '>', '/']) {
            return Problem::new(format!("the tag `<{name}` has no end"))
                .hint("end it with `>`, or with `/>` if it has no children")
                .within(1..name_end);
        }
        match attribute_end(tag, tag.len() - rest.len()) {
            Ok(end) => at = end,
            Err(problem) => return problem,
        }
    }
}

pub fn is_name(name: &str) -> bool {
    // Nearly every name is a lower-case word, which is much quicker to see.
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase())
        || name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | ':'))
}

fn word_length(text: &str) -> usize {
    text.find(|c: char| c.is_whitespace() || "=<>/\"'".contains(c)).unwrap_or(text.len())
}

fn attribute_end(tag: &str, start: usize) -> Result<usize, Problem> {
    let name_end = start + word_length(&tag[start..]);
    let name = &tag[start..name_end];
    if !is_name(name) {
        let stray = tag[start..].chars().next().unwrap_or_default();
        return Err(Problem::new(format!("stray {} in a tag", quoted(stray)))
            .hint("write attributes as `name=\"value\"`, apart by spaces")
            .within(start..start + stray.len_utf8()));
    }
    let Some(value) = tag[name_end..].trim_start().strip_prefix('=').map(str::trim_start) else {
        return Err(Problem::new(format!("the attribute {} has no `=`", quoted(name)))
            .hint(format!("write `{name}=\"…\"`"))
            .within(start..name_end));
    };
    let opening = tag.len() - value.len();
    let quote = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => quote,
        Some(quote) if TYPOGRAPHIC_QUOTES.contains(&quote) => return Err(typographic(opening, quote)),
        _ => {
            let bare = &value[..word_length(value)];
            return Err(Problem::new(format!("the value of {} has no quotes", quoted(name)))
                .hint(format!("write `{name}=\"{bare}\"`"))
                .within(opening..opening + bare.len()));
        }
    };
    let (inside, after) = value[1..].split_once(quote).map_or((&value[1..], None), |(a, b)| (a, Some(b)));
    let has_run_on = inside.trim_end().ends_with('=') && inside.contains(char::is_whitespace);
    if after.is_some() && !has_run_on {
        return Ok(opening + inside.len() + 2);
    }
    let first_line = inside.lines().next().unwrap_or_default();
    Err(match first_line.char_indices().rfind(|(_, c)| TYPOGRAPHIC_QUOTES.contains(c)) {
        Some((at, quote)) => typographic(opening + 1 + at, quote),
        None => Problem::new(format!("the value of {} has no closing quote", quoted(name)))
            .hint(format!("end the value with `{quote}`"))
            .within(opening..opening + 1),
    })
}

fn typographic(at: usize, quote: char) -> Problem {
    Problem::new(format!("`{quote}` is a typographic quote"))
        .hint("write a straight `\"`, and turn off smart quotes in your editor")
        .within(at..at + quote.len_utf8())
}
