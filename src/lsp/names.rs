//! The names that a file defines and uses: ids, templates, messages and the rest.

use std::ops::Range;

use super::document::{Document, Language};
use super::markup::{Attribute, Element, Markup};
use super::{cue_lines, scripts};
use crate::scene::id_key;
use crate::scene::vocabulary::{Kind, Tag};
use crate::value::Text;
use crate::value::pattern::matches_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    /// A node, or a part with an id.
    Node,
    Template,
    Host,
    Log,
    Data,
    Constant,
    Variable,
    /// Its definitions are the handlers that wait for it.
    Message,
    /// An OSC address, defined as a message is.
    Address,
    Function,
    File,
}

pub struct Name {
    pub category: Category,
    pub range: Range<usize>,
    pub is_definition: bool,
    /// What it is compared by. A piece that is computed, as in `lamp{#i}`, has become `*`.
    key: Text,
}

impl Name {
    pub fn new(text: &str, category: Category, range: Range<usize>, is_definition: bool) -> Self {
        let (mut key, mut depth) = (String::new(), 0_usize);
        for character in text[range.clone()].chars() {
            match character {
                '{' | '(' => {
                    key.extend((depth == 0).then_some('*'));
                    depth += 1;
                }
                '}' | ')' if depth > 0 => depth -= 1,
                _ => key.extend((depth == 0).then_some(character)),
            }
        }
        Self { category, range, is_definition, key: id_key(&key) }
    }

    pub fn is_computed(&self) -> bool {
        self.key.contains('*')
    }

    /// A `use` copies a node or a template, and its copy has that id.
    pub fn matches(&self, other: &Self) -> bool {
        let group = |name: &Self| if name.category == Category::Template { Category::Node } else { name.category };
        let covers = |pattern: &Self, name: &Self| pattern.key != "*" && matches_name(&pattern.key, &name.key);
        group(self) == group(other)
            && (self.range == other.range && self.key == other.key || covers(self, other) || covers(other, self))
    }
}

pub fn of(document: &Document) -> Vec<Name> {
    let (text, mut names) = (&document.text, Vec::new());
    match document.language {
        Language::Xml => {
            document.markup().elements.iter().for_each(|it| of_element(text, document.markup(), it, &mut names))
        }
        Language::Rhai => scripts::names(text, 0..text.len(), &mut names),
        Language::Cues => cue_lines::names(text, &mut names),
        Language::Other => {}
    }
    names.retain(|name| !name.range.is_empty());
    names
}

fn of_element(text: &str, markup: &Markup, element: &Element, names: &mut Vec<Name>) {
    for (attribute, value) in element.attributes.iter().filter_map(|it| Some((it, it.value.clone()?))) {
        placeholders(text, value.clone(), names);
        if let Some((category, is_definition)) = role_of(text, markup, element, attribute) {
            names.extend(pieces(text, category, is_definition, value));
        }
    }
    match element.script() {
        Some(code) => scripts::names(text, code, names),
        None if element.spec.is_some_and(|spec| spec.holds_text) => {
            let words = element.content.clone().unwrap_or_default();
            placeholders(
                text,
                words.start..text[words.clone()].find('<').map_or(words.end, |at| words.start + at),
                names,
            )
        }
        None => {}
    }
}

/// What an attribute's value names, and whether it defines that name.
pub fn role_of(text: &str, markup: &Markup, element: &Element, attribute: &Attribute) -> Option<(Category, bool)> {
    let (owner, spec) = (element.spec?, attribute.spec?);
    let is_of_type = |word| element.value(text, "type").is_some_and(|it| it.contains(word));
    let is_a_time =
        || text[attribute.value.clone().unwrap_or_default()].starts_with(|it: char| it.is_ascii_digit() || it == '(');
    Some(match (owner.name, spec.name) {
        (_, "id") if owner.is_action() => (Category::Variable, false),
        (_, "id") => {
            (defined_by(owner.tag), !markup.ancestors(element).any(|it| it.spec.is_some_and(|it| it.is_action())))
        }
        ("on", "message") => (Category::Message, true),
        ("on", "osc") => (Category::Address, true),
        ("trigger", "value") if is_of_type("message") => (Category::Message, true),
        ("animate", "begin" | "end") if !is_a_time() => (Category::Message, true),
        _ if spec.kind == Kind::Message && !owner.is_for_hosts() => (Category::Message, false),
        ("target", "value") if is_of_type("host") => (Category::Host, false),
        (_, "host") => (Category::Host, false),
        (_, "rows") if spec.kind == Kind::Id => (Category::Data, false),
        (_, "attribute" | "change" | "variable" | "color_id") => (Category::Variable, false),
        ("use" | "avatar" | "tracker", "href") => (Category::Template, false),
        (_, "href" | "font") if spec.kind != Kind::Id => (Category::File, false),
        _ if spec.kind == Kind::Id => (Category::Node, false),
        _ => return None,
    })
}

fn defined_by(tag: Tag) -> Category {
    match tag {
        Tag::Template => Category::Template,
        Tag::Host | Tag::Midi | Tag::Serial => Category::Host,
        Tag::Log => Category::Log,
        Tag::Data => Category::Data,
        Tag::Set | Tag::Repeat => Category::Constant,
        Tag::Scalar | Tag::Table | Tag::Matrix | Tag::Param | Tag::RepeatAction => Category::Variable,
        _ => Category::Node,
    }
}

/// The names in a value such as `parts.xml:#lamp`, `#left/lamp` or `ring 3`.
pub fn pieces(text: &str, category: Category, is_definition: bool, value: Range<usize>) -> Vec<Name> {
    let written = &text[value.clone()];
    let name = |category, within: Range<usize>| {
        Name::new(text, category, value.start + within.start..value.start + within.end, is_definition)
    };
    let after_hash = usize::from(written.starts_with('#'));
    match category {
        Category::Template if let Some(colon) = written.find(":#") => {
            vec![name(Category::File, 0..colon), name(category, colon + 2..written.len())]
        }
        Category::File if after_hash == 1 => vec![name(Category::Node, 1..written.len())],
        Category::Message if !written.contains(['(', '{']) => {
            vec![name(category, 0..written.find(' ').unwrap_or(written.len()))]
        }
        Category::Node if !is_definition => {
            let starts = [after_hash].into_iter().chain(written.match_indices('/').map(|(at, _)| at + 1));
            let piece = |start: usize| start..written[start..].find(['/', '@']).map_or(written.len(), |at| start + at);
            starts.map(|start| name(category, piece(start))).collect()
        }
        Category::Template | Category::Host if !is_definition => vec![name(category, after_hash..written.len())],
        _ => vec![name(category, 0..written.len())],
    }
}

/// The names in `{#constant}`, `{$variable}` and `{$node:variable}`.
fn placeholders(text: &str, within: Range<usize>, names: &mut Vec<Name>) {
    for (brace, _) in text[within.clone()].match_indices('{') {
        let (start, rest) = (within.start + brace + 2, &text[within.start + brace + 1..within.end]);
        let Some(inside) = rest.strip_prefix(['#', '$']) else { continue };
        let inside = &inside[..inside.find(['{', '}', '[']).unwrap_or(inside.len())];
        let end = start + inside.len();
        match inside.rfind(':') {
            _ if rest.starts_with('#') => {
                // A `<param>` is read in the same way as a constant.
                names.extend([Category::Constant, Category::Variable].map(|it| Name::new(text, it, start..end, false)))
            }
            Some(colon) => {
                names.extend(pieces(text, Category::Node, false, start..start + colon));
                names.push(Name::new(text, Category::Variable, start + colon + 1..end, false));
            }
            None => names.push(Name::new(text, Category::Variable, start..end, false)),
        }
    }
}
