//! Changes the scenes that a test writes, when the test is run with `MUTATION` set. Only `coverage` sets it.

use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub const VARIABLE: &str = "MUTATION";
/// A test exits with this status if the loader reports a mutated scene, since failing on that would prove nothing.
pub const REJECTED: i32 = 3;
/// These are never altered, since a live run would then use a socket that its test does not own.
const ADDRESSES: [&str; 5] = ["address", "listen", "local_port", "remote_ip", "remote_port"];

/// Each applies to every element of that name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Mutation {
    /// Adds a space to every tag. It changes the text and not the meaning, so a test must still pass.
    Reformat,
    RemoveElement(String),
    /// Removes the elements that have this attribute.
    RemoveElementWith(String, String),
    RemoveContent(String),
    RemoveAttribute(String, String),
    AlterAttribute(String, String),
}

impl Mutation {
    pub fn current() -> Option<&'static Self> {
        static CURRENT: LazyLock<Option<Mutation>> =
            LazyLock::new(|| std::env::var(VARIABLE).ok().map(|json| serde_json::from_str(&json).unwrap()));
        CURRENT.as_ref()
    }

    /// Whether it may change this element.
    pub fn is_about(&self, name: &str) -> bool {
        match self {
            Self::Reformat => true,
            Self::RemoveElement(element)
            | Self::RemoveElementWith(element, _)
            | Self::RemoveContent(element)
            | Self::RemoveAttribute(element, _)
            | Self::AlterAttribute(element, _) => element == name,
        }
    }

    /// Returns `None` if the text is not XML, or holds nothing that this mutation changes.
    pub fn apply(&self, text: &str) -> Option<String> {
        if !text.trim_start().starts_with('<') {
            return None;
        }
        let (mut mutated, mut copied) = (String::new(), 0);
        for (range, replacement) in start_tags(text).filter_map(|tag| self.edit(&tag, text)) {
            // An edit inside an element that has been removed is skipped.
            if range.start >= copied {
                mutated.extend([&text[copied..range.start], &replacement]);
                copied = range.end;
            }
        }
        mutated.push_str(&text[copied..]);
        (mutated != text).then_some(mutated)
    }

    fn edit(&self, tag: &Tag, text: &str) -> Option<(Range<usize>, String)> {
        let attribute = |name: &str| tag.attributes.iter().find(|attribute| attribute.name == name);
        match self {
            Self::Reformat => {
                let after_name = tag.range.start + 1 + tag.name.len();
                Some((after_name..after_name, " ".into()))
            }
            Self::RemoveElementWith(_, name) if attribute(name).is_none() => None,
            Self::RemoveElement(element) | Self::RemoveElementWith(element, _) if element == tag.name => {
                let end = if tag.is_empty { tag.range.end } else { tag.end_tag(text)?.end };
                Some((tag.range.start..end, String::new()))
            }
            Self::RemoveContent(element) if element == tag.name && !tag.is_empty => {
                Some((tag.range.end..tag.end_tag(text)?.start, String::new()))
            }
            Self::RemoveAttribute(element, name) if element == tag.name => {
                Some((attribute(name)?.range.clone(), String::new()))
            }
            Self::AlterAttribute(element, name) if element == tag.name && !ADDRESSES.contains(&name.as_str()) => {
                let value = attribute(name)?.value.clone();
                Some((value.clone(), altered(&text[value])))
            }
            _ => None,
        }
    }
}

/// Adds one to each number, or else turns a boolean over, or else adds a letter.
fn altered(value: &str) -> String {
    let numbers: Result<Vec<f64>, _> = value.split_whitespace().map(str::parse).collect();
    match (value, numbers) {
        ("true", _) => "false".into(),
        ("false", _) => "true".into(),
        (_, Ok(numbers)) => numbers.iter().map(|number| (number + 1.0).to_string()).collect::<Vec<_>>().join(" "),
        _ => format!("{value}x"),
    }
}

struct Tag<'a> {
    name: &'a str,
    range: Range<usize>,
    attributes: Vec<Attribute<'a>>,
    /// Whether it ends in `/>`.
    is_empty: bool,
}

struct Attribute<'a> {
    name: &'a str,
    range: Range<usize>,
    value: Range<usize>,
}

/// An XML parser would not do, since scenes may hold a bare `<` or `&`.
fn start_tags(text: &str) -> impl Iterator<Item = Tag<'_>> {
    text.match_indices('<').filter_map(|(start, _)| Tag::parse(text, start))
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let length = text.find(|c: char| !c.is_alphanumeric() && !"_-:".contains(c))?;
    (length > 0).then(|| text.split_at(length))
}

impl<'a> Tag<'a> {
    fn parse(text: &'a str, start: usize) -> Option<Self> {
        let offset = |rest: &str| text.len() - rest.len();
        let (name, mut rest) = split_name(&text[start + 1..])?;
        let mut attributes = Vec::new();
        while let Some((name, after_name)) = split_name(rest.trim_start()) {
            let quoted = after_name.trim_start().strip_prefix('=')?.trim_start();
            let quote = quoted.chars().next().filter(|quote| "'\"".contains(*quote))?;
            let after = quoted[1..].split_once(quote)?.1;
            let (range, value) = (offset(rest)..offset(after), offset(quoted) + 1..offset(after) - 1);
            attributes.push(Attribute { name: name.trim_start_matches("xlink:"), range, value });
            rest = after;
        }
        let is_empty = rest.trim_start().starts_with('/');
        let after = rest.trim_start().strip_prefix(if is_empty { "/>" } else { ">" })?;
        Some(Self { name, range: start..offset(after), attributes, is_empty })
    }

    fn end_tag(&self, text: &str) -> Option<Range<usize>> {
        let (end_tag, content) = (format!("</{}>", self.name), &text[self.range.end..]);
        let opened_before = |end| start_tags(&content[..end]).filter(|it| it.name == self.name && !it.is_empty).count();
        let mut ends = content.match_indices(&end_tag).map(|(end, _)| end).enumerate();
        let start = self.range.end + ends.find(|(closed, end)| *closed == opened_before(*end))?.1;
        Some(start..start + end_tag.len())
    }
}

#[test]
fn a_mutation_changes_only_its_own_element() {
    let scene = r#"<a n='1'><b n="2 -0.5" xlink:href = "x='y'"><b/><b>1 < 2</b></b><c n='true'/></a>"#;
    let [b, c, n, href] = ["b", "c", "n", "href"].map(String::from);
    for (mutation, expected) in [
        (Mutation::RemoveElement(b.clone()), "<a n='1'><c n='true'/></a>".to_owned()),
        (Mutation::RemoveElementWith(b.clone(), n.clone()), "<a n='1'><c n='true'/></a>".to_owned()),
        (Mutation::RemoveContent(b.clone()), scene.replace("<b/><b>1 < 2</b>", "")),
        (Mutation::RemoveAttribute(b.clone(), href.clone()), scene.replace(r#" xlink:href = "x='y'""#, "")),
        (Mutation::AlterAttribute(b, n.clone()), scene.replace("2 -0.5", "3 0.5")),
        (Mutation::AlterAttribute(c.clone(), n), scene.replace("true", "false")),
    ] {
        assert_eq!(mutation.apply(scene), Some(expected));
    }
    assert_eq!(Mutation::RemoveElementWith(c.clone(), href.clone()).apply(scene), None);
    assert_eq!(Mutation::RemoveAttribute(c, href).apply(scene), None);
}
