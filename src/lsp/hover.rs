//! Explains what is under the pointer, in the words of the reference.

use std::ops::Range;

use serde_json::{Value as Json, json};

use super::cue_lines::{Slot, keyword_of, slot_after};
use super::document::{Document, Language};
use super::markup::{Place, touches};
use super::names::{Category, Name};
use super::navigation::{names_at, namesakes};
use super::workspace::Workspace;
use crate::cues::split_words;
use crate::expr::FUNCTIONS;
use crate::scene::Native;
use crate::scene::vocabulary::{AttributeSpec, Need, Tag};

type Explanation = (String, Range<usize>);

pub fn hover(workspace: &Workspace, document: &Document, at: usize) -> Option<Json> {
    let (words, range) = of_name(workspace, document, at).or_else(|| match document.language {
        Language::Xml => of_markup(document, at),
        Language::Cues => of_cue(document, at),
        _ => None,
    })?;
    Some(json!({ "contents": { "kind": "markdown", "value": words }, "range": document.range(&range) }))
}

pub fn describe_attribute(spec: &AttributeSpec) -> String {
    let need = match spec.need {
        Need::Optional | Need::Default("") => String::new(),
        Need::Default(value) => format!(", by default `{value}`"),
        Need::Required => ", required".into(),
    };
    format!("`{}`: {}{need}\n\n{}", spec.name, spec.kind.describe(), spec.help)
}

pub fn describe_native(native: Native) -> String {
    let usages: Vec<_> = native.usages().iter().map(|usage| usage.0).collect();
    format!("`{}`\n\n{}", usages.join("`, `"), native.help())
}

/// A name that the scene defines shows the lines that do so.
fn of_name(workspace: &Workspace, document: &Document, at: usize) -> Option<Explanation> {
    const MOST_LINES: usize = 5;
    let sought = names_at(document, at);
    let (name, family) = (sought.first().filter(|name| !name.is_definition)?, workspace.family(document));
    let quote = |(document, name): (&Document, &Name)| {
        let line = document.text[document.line_around(name.range.start)].trim();
        format!("    {line:.200}")
    };
    let lines: Vec<_> =
        namesakes(&family, &sought).filter(|it| it.1.is_definition).take(MOST_LINES).map(quote).collect();
    let written = &document.text[name.range.clone()];
    let words = match name.category {
        _ if !lines.is_empty() => lines.join("\n"),
        Category::Function => {
            let mut natives = Native::ALL.iter().filter(|it| it.usages().iter().any(|usage| usage.name() == written));
            describe_native(*natives.next()?)
        }
        Category::Variable => describe_attribute(Tag::Node.spec().attribute(written)?),
        _ => return None,
    };
    Some((words, name.range.clone()))
}

fn of_markup(document: &Document, at: usize) -> Option<Explanation> {
    let word = document.word_around(at);
    let function = FUNCTIONS
        .iter()
        .find(|it| it.name == &document.text[word.clone()] && document.text[word.end..].starts_with('('));
    match document.markup().place(at) {
        Place::ElementName(element) => {
            let spec = element.spec?;
            let names: Vec<_> = spec.attributes().map(|attribute| format!("`{}`", attribute.name)).collect();
            Some((format!("`<{}>`\n\n{}\n\n{}", spec.name, spec.help, names.join(", ")), element.name.clone()))
        }
        Place::Value(..) if let Some(function) = function => {
            Some((format!("`{}`\n\n{}", function.usage(), function.help), word))
        }
        Place::Value(_, attribute, range) => Some((describe_attribute(attribute.spec?), range)),
        Place::AttributeName(_, attribute) => Some((describe_attribute(attribute?.spec?), attribute?.name.clone())),
        Place::Content(_) => None,
    }
}

fn of_cue(document: &Document, at: usize) -> Option<Explanation> {
    let line = document.line_around(at);
    let words = split_words(&document.text[line.clone()], line.start).ok()?;
    let index = words.iter().position(|word| touches(&word.range, at))?;
    let Slot::Keyword(usages) = slot_after(&words[..index])? else { return None };
    let usage = usages.iter().find(|usage| words[index].is(keyword_of(usage)))?;
    Some((format!("`{usage}`"), words[index].range.clone()))
}
