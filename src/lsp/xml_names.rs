//! The names in XML: in attributes, in placeholders, and in the scripts between tags.

use std::ops::Range;

use super::markup::{Attribute, Element, Markup};
use super::names::{Category, Name, pieces};
use super::scripts;
use crate::scene::vocabulary::{Kind, Tag};

pub fn names(text: &str, markup: &Markup, names: &mut Vec<Name>) {
    markup.elements.iter().for_each(|element| of_element(text, markup, element, names));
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
