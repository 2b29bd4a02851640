//! Name patterns and OSC address patterns. Matching never backtracks, so no pattern can hang it.

use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// Only `*` is special. Expectations about whole texts use this.
    Text,
    /// `*`, `?` and `[a-z]`.
    Name,
    /// The wildcards of `Name`, plus `{a,b}` and OSC 1.1's `//`. No wildcard crosses a `/`.
    Address,
}

pub fn is_pattern(name: &str) -> bool {
    name.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

pub fn is_address_pattern(address: &str) -> bool {
    is_pattern(address) || address.contains('{') || address.contains("//")
}

pub fn matches_name(pattern: &str, name: &str) -> bool {
    pattern == name || is_pattern(pattern) && matches(pattern, name, Dialect::Name)
}

pub fn matches_text(pattern: &str, text: &str) -> bool {
    pattern == text || pattern.contains('*') && matches(pattern, text, Dialect::Text)
}

pub fn matches_address(pattern: &str, address: &str) -> bool {
    pattern == address || is_address_pattern(pattern) && matches(pattern, address, Dialect::Address)
}

/// For each position in the text, whether the pattern so far can end there.
type Reachable = SmallVec<[bool; 64]>;

fn matches(mut pattern: &str, text: &str, dialect: Dialect) -> bool {
    let text: SmallVec<[char; 64]> = text.chars().collect();
    let mut reachable: Reachable = smallvec![false; text.len() + 1];
    reachable[0] = true;
    let is_wild = |c: char| dialect != Dialect::Address || c != '/';
    while let Some(first) = pattern.chars().next() {
        pattern = &pattern[first.len_utf8()..];
        match first {
            '*' => match_many(&mut reachable, &text, is_wild),
            '?' if dialect != Dialect::Text => match_one(&mut reachable, &text, is_wild),
            '[' if dialect != Dialect::Text
                && let Some((class, rest)) = pattern.split_once(']') =>
            {
                match_one(&mut reachable, &text, |c| is_wild(c) && is_in_class(class, c, dialect));
                pattern = rest;
            }
            '{' if dialect == Dialect::Address
                && let Some((choices, rest)) = pattern.split_once('}') =>
            {
                reachable = match_alternatives(choices, &reachable, &text);
                pattern = rest;
            }
            '/' if dialect == Dialect::Address && pattern.starts_with('/') => {
                match_many(&mut reachable, &text, |_| true)
            }
            literal => match_one(&mut reachable, &text, |c| c == literal),
        }
        if !reachable.contains(&true) {
            return false;
        }
    }
    reachable[text.len()]
}

/// Consumes exactly one accepted character.
fn match_one(reachable: &mut Reachable, text: &[char], accepts: impl Fn(char) -> bool) {
    for at in (0..text.len()).rev() {
        reachable[at + 1] = reachable[at] && accepts(text[at]);
    }
    reachable[0] = false;
}

/// Consumes any number of accepted characters.
fn match_many(reachable: &mut Reachable, text: &[char], accepts: impl Fn(char) -> bool) {
    for at in 0..text.len() {
        reachable[at + 1] |= reachable[at] && accepts(text[at]);
    }
}

fn match_alternatives(choices: &str, reachable: &Reachable, text: &[char]) -> Reachable {
    let mut union: Reachable = smallvec![false; reachable.len()];
    for choice in choices.split(',') {
        let mut branch = reachable.clone();
        choice.chars().for_each(|literal| match_one(&mut branch, text, |c| c == literal));
        union.iter_mut().zip(branch).for_each(|(any, this)| *any |= this);
    }
    union
}

fn is_in_class(class: &str, c: char, dialect: Dialect) -> bool {
    // In OSC only `!` negates.
    let members = class.strip_prefix(|first| first == '!' || first == '^' && dialect != Dialect::Address);
    let listed: SmallVec<[char; 16]> = members.unwrap_or(class).chars().collect();
    let (mut rest, mut found) = (&listed[..], false);
    loop {
        (found, rest) = match rest {
            [low, '-', high, rest @ ..] => (found || (*low..=*high).contains(&c), rest),
            [member, rest @ ..] => (found || *member == c, rest),
            [] => return found != members.is_some(),
        };
    }
}

/// Adds the leading `/` that Max leaves off an address.
pub fn rooted(address: &super::Text) -> super::Text {
    if address.starts_with('/') { address.clone() } else { smol_str::format_smolstr!("/{address}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_within_one_part_of_an_address() {
        assert!(matches_address("/a/*/x", "/a/b/x"));
        assert!(!matches_address("/a/*/x", "/a/b/xy"));
        assert!(!matches_address("/a/*/x", "/a/b/c/x"));
    }

    #[test]
    fn addresses_take_choices_classes_and_any_depth() {
        assert!(matches_address("/{red,green}/[!a-c]?", "/green/dé"));
        assert!(!matches_address("/{red,green}/[!a-c]?", "/green/be"));
        assert!(matches_address("//gain", "/mixer/3/gain"));
        assert!(matches_address("/mixer//gain", "/mixer/gain"));
        assert!(!matches_address("//gain", "/mixer/again"));
    }

    #[test]
    fn in_an_address_a_caret_and_a_last_minus_are_themselves() {
        assert!(["/^", "/a", "/-"].iter().all(|address| matches_address("/[^a-]", address)));
        assert!(!matches_address("/[^a-]", "/b") && matches_name("[^a]", "b"));
    }

    #[test]
    fn expectations_know_only_the_star() {
        assert!(matches_text("what? [*]", "what? [a/b]"));
        assert!(!matches_text("a?*", "ab"));
    }

    #[test]
    fn many_stars_do_not_hang() {
        assert!(!matches_name(&format!("{}b", "*a".repeat(200)), &"a".repeat(500)));
    }
}
