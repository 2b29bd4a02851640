//! What may be typed at a cursor. Each offer replaces the piece of a word that stands before the cursor.

use std::collections::BTreeSet;
use std::ops::Range;

use rhai::Token;
use serde_json::{Value as Json, json};

use super::cue_lines::{Slot, expected_verbs, keyword_of, slot_after};
use super::document::{Document, Language};
use super::hover::{describe_attribute, describe_native};
use super::markup::{Attribute, Element, Place};
use super::names::{Category, Name};
use super::scripts::category_after;
use super::workspace::Workspace;
use super::xml_names::role_of;
use crate::cues::split_words;
use crate::expr::{FUNCTIONS, Fact};
use crate::scene::vocabulary::{ElementSpec, Kind, Tag};
use crate::scene::{Builtin, Native, OWN_NAMES, STANDARD_FUNCTIONS, rhai_tokens};
use crate::value::{ANY_KEY, KEY_NAMES};

/// The protocol's numbers for kinds of offer.
mod kind {
    pub const FUNCTION: u8 = 3;
    pub const VARIABLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const PROPERTY: u8 = 10;
    pub const VALUE: u8 = 12;
    pub const KEYWORD: u8 = 14;
    pub const FILE: u8 = 17;
    pub const REFERENCE: u8 = 18;
}

/// The messages that a node may hear without any script sending them.
#[rustfmt::skip]
const SENT_BY_THE_WORLD: [&str; 25] = [
    "sensor-mouse-in", "sensor-mouse-out", "sensor-mouse-catch", "sensor-mouse-drag", "sensor-mouse-end-catch",
    "sensor-laser-in", "sensor-laser-out", "sensor-laser-catch", "sensor-laser-end-catch",
    "sensor-head-in", "sensor-head-out", "sensor-hand-in", "sensor-hand-out", "sensor-touchSensor-in", "sensor-touchSensor-out",
    "collision_start", "collision_end", "land_collision_start", "land_collision_end", "joint_broke",
    "step_start", "step_end", "sequence_end", "press", "submit",
];

/// A scene with more names than this is asked again after each key, for those that fit.
const MOST_OFFERS: usize = 2000;

struct Offers<'a> {
    workspace: &'a Workspace,
    document: &'a Document,
    /// What has been typed of the word. It ends at the cursor.
    typed: Range<usize>,
    items: Vec<Json>,
    labels: BTreeSet<String>,
    is_incomplete: bool,
}

pub fn complete(workspace: &Workspace, document: &Document, at: usize, takes_snippets: bool) -> Option<Json> {
    let (typed, items, labels) = (document.word_around(at).start..at, Vec::new(), BTreeSet::new());
    let mut offers = Offers { workspace, document, typed, items, labels, is_incomplete: false };
    match (document.language, document.markup().place(at)) {
        (Language::Cues, _) => offers.cue(),
        (Language::Rhai, _) => offers.rhai(0),
        (Language::Other, _) => None,
        (_, Place::ElementName(element)) => offers.elements(element),
        (_, Place::AttributeName(element, own)) => offers.attributes(element, own, takes_snippets),
        (_, Place::Value(element, attribute, value)) => {
            offers.placeholder(value.start).or_else(|| offers.value(element, attribute, value.start))
        }
        (_, Place::Content(element)) => offers.content(element?),
    }?;
    Some(json!({ "isIncomplete": offers.is_incomplete, "items": offers.items }))
}

/// A method that returns `None` has nothing to offer at this place.
impl<'a> Offers<'a> {
    fn text_from(&self, start: usize) -> &'a str {
        &self.document.text[start..self.typed.end]
    }

    /// Takes the word to start after the last of these characters, or else at `start`.
    fn start_after(&mut self, separators: &[char], start: usize) {
        self.typed.start = self.text_from(start).rfind(separators).map_or(start, |at| start + at + 1);
    }

    fn add(&mut self, label: &str, kind: u8, help: &str) -> Option<&mut Json> {
        self.is_incomplete |= self.items.len() >= MOST_OFFERS;
        let fits = !self.is_incomplete
            || label.starts_with(self.text_from(self.typed.start)) && self.items.len() < 2 * MOST_OFFERS;
        (fits && self.labels.insert(label.into())).then(|| {
            let edit = json!({ "range": self.document.range(&self.typed), "newText": label });
            // The order is ours: what the scene defines comes before what every scene has.
            let mut item = json!({ "label": label, "kind": kind, "textEdit": edit, "sortText": format!("{:04}", self.items.len()) });
            if !help.is_empty() {
                item["documentation"] = json!({ "kind": "markdown", "value": help });
            }
            self.items.push_mut(item)
        })
    }

    fn add_all<S: AsRef<str>>(&mut self, labels: impl IntoIterator<Item = S>, kind: u8) -> Option<()> {
        labels.into_iter().for_each(|label| _ = self.add(label.as_ref(), kind, ""));
        Some(())
    }

    fn names(&mut self, category: Category) -> Option<()> {
        if category == Category::File {
            return self.files();
        }
        for member in self.workspace.family(self.document) {
            // A handler is often written after what sends its message.
            let counts = |name: &&Name| name.is_definition || category == Category::Message;
            let is_typed = |range: &Range<usize>| member.path == self.document.path && range.start == self.typed.start;
            let known =
                member.names().iter().filter(|it| it.category == category && !it.is_computed() && !is_typed(&it.range));
            let labels: Vec<_> = known.filter(counts).map(|name| &member.text[name.range.clone()]).collect();
            self.add_all(labels, if category == Category::Function { kind::FUNCTION } else { kind::REFERENCE });
        }
        match category {
            Category::Node => self.add_all(["root"], kind::REFERENCE),
            Category::Message => self.add_all(SENT_BY_THE_WORLD, kind::VALUE),
            Category::Variable => {
                for (name, _) in Builtin::all() {
                    self.add(
                        name,
                        kind::PROPERTY,
                        &Tag::Node.spec().attribute(name).map(describe_attribute).unwrap_or_default(),
                    );
                }
                Some(())
            }
            _ => Some(()),
        }
    }

    fn files(&mut self) -> Option<()> {
        let start = self.typed.start;
        self.start_after(&['/'], start);
        let folder = self.document.path.parent()?.join(&self.document.text[start..self.typed.start]);
        let names = folder.read_dir().ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        self.add_all(names.filter(|name| !name.starts_with('.')).collect::<BTreeSet<_>>(), kind::FILE)
    }

    fn elements(&mut self, element: &Element) -> Option<()> {
        self.typed.start = element.name.start;
        // What a `<repeat>` or a `<test>` holds goes into the element around it, and what a `<use>` holds into a node.
        let around = self.document.markup().ancestors(element).skip(1).filter_map(|it| it.spec);
        let parent = around.map(|it| if it.tag == Tag::Use { Tag::Node.spec() } else { it }).find(|it| !it.is_macro());
        let (top, macros) = (Tag::Scene.spec(), ElementSpec::all().filter(|it| it.is_macro()));
        let children = parent.is_none().then_some(top).into_iter().chain(parent.unwrap_or(top).children());
        children.chain(macros).for_each(|child: &ElementSpec| _ = self.add(child.name, kind::CLASS, child.help));
        Some(())
    }

    fn attributes(&mut self, element: &Element, own: Option<&Attribute>, takes_snippets: bool) -> Option<()> {
        let (text, spec) = (&self.document.text, element.spec?);
        text[..self.typed.start].ends_with(char::is_whitespace).then_some(())?;
        let others = element.attributes.iter().filter(|it| own.is_none_or(|own| own.name != it.name));
        let written: Vec<_> = others.filter_map(|it| Some(it.spec?.name)).collect();
        let open =
            spec.attributes().chain(spec.attribute("id")).filter(|it| !it.is_read_only && !written.contains(&it.name));
        for attribute in open {
            let item = self.add(attribute.name, kind::PROPERTY, &describe_attribute(attribute));
            if let Some(item) = item.filter(|_| takes_snippets && own.is_none_or(|own| own.value.is_none())) {
                const SNIPPET: u8 = 2;
                item["insertTextFormat"] = SNIPPET.into();
                item["textEdit"]["newText"] = format!("{}=\"$1\"", attribute.name).into();
            }
        }
        Some(())
    }

    /// Inside `{#…` or `{$…`.
    fn placeholder(&mut self, start: usize) -> Option<()> {
        let inside = self.text_from(start).rsplit_once('{').map(|(_, inside)| inside).filter(|it| !it.contains('}'))?;
        let (name, is_constant) = (inside.strip_prefix(['#', '$'])?, inside.starts_with('#'));
        self.start_after(&[':'], self.typed.end - name.len());
        match name.split_once(':') {
            _ if is_constant => self.names(Category::Constant),
            Some(("config", _)) => self.add_all(Fact::OF_CONFIG.iter().map(|it| it.0), kind::PROPERTY),
            Some(("event", _)) => self.add_all(Fact::OF_EVENT.iter().map(|it| it.0), kind::PROPERTY),
            Some(_) => self.names(Category::Variable),
            None => self.names(Category::Variable).and(self.names(Category::Node)),
        }
    }

    fn value(&mut self, element: &Element, attribute: &Attribute, start: usize) -> Option<()> {
        let (typed, document) = (self.text_from(start), self.document);
        if typed.matches('(').count() > typed.matches(')').count() {
            FUNCTIONS
                .iter()
                .for_each(|it| _ = self.add(it.name, kind::FUNCTION, &format!("`{}`\n\n{}", it.usage(), it.help)));
            return Some(());
        }
        self.typed.start = start;
        match (role_of(&document.text, document.markup(), element, attribute), attribute.spec?.kind) {
            (Some((Category::File, _)), _) if !typed.starts_with('#') => self.files(),
            (Some((Category::Template, false)), _) => {
                let is_hash_typed = typed.contains('#');
                self.start_after(&['#'], start);
                self.names(Category::Template)?;
                for item in self.items.iter_mut().filter(|_| !is_hash_typed) {
                    item["textEdit"]["newText"] = format!("#{}", item["label"].as_str()?).into();
                }
                Some(())
            }
            (Some((category, is_definition)), _) if !is_definition || category == Category::Message => {
                self.start_after(&['#', '/'], start);
                self.names(if category == Category::File { Category::Node } else { category })
            }
            (_, Kind::Choice { values, .. }) => self.add_all(values, kind::VALUE),
            (_, Kind::Bool) => self.add_all(["true", "false"], kind::VALUE),
            (_, Kind::Count) => self.add_all(["forever"], kind::VALUE),
            (_, Kind::Key) => self.add_all(KEY_NAMES.iter().chain([&ANY_KEY]), kind::VALUE),
            (_, Kind::Color) => self
                .add_all(BTreeSet::from_iter(csscolorparser::NAMED_COLORS.keys().map(|it| it.as_str())), kind::VALUE),
            _ => None,
        }
    }

    fn content(&mut self, element: &Element) -> Option<()> {
        let start = element.content.as_ref()?.start;
        match element.script() {
            _ if self.document.text[..self.typed.start].ends_with("</") => {
                let name = &self.document.text[element.name.clone()];
                let has_bracket = self.document.text[self.document.word_around(self.typed.end).end..].starts_with('>');
                self.add(name, kind::CLASS, "")?["textEdit"]["newText"] =
                    format!("{name}{}", if has_bracket { "" } else { ">" }).into();
                Some(())
            }
            Some(_) => self.rhai(start),
            None => self.placeholder(start.max(self.document.line_around(self.typed.end).start)),
        }
    }

    fn rhai(&mut self, start: usize) -> Option<()> {
        let line = self.text_from(start.max(self.document.line_around(self.typed.end).start));
        if line.matches('"').count() % 2 == 1 {
            self.start_after(&['"'], start);
            let before: Vec<_> = rhai_tokens(&self.document.text[start..self.typed.start - 1]).collect();
            return self.names(category_after(&before)?);
        }
        let before: Vec<_> =
            rhai_tokens(&self.document.text[start..self.typed.start]).map(|(token, _)| token).collect();
        let is_member = before.last() == Some(&Token::Period);
        match &before[..] {
            [.., Token::Identifier(owner), Token::Period] if owner.as_str() == "event" => {
                return self
                    .add_all(["name", "args"].into_iter().chain(Fact::OF_EVENT.iter().map(|it| it.0)), kind::PROPERTY);
            }
            _ if is_member => self.names(Category::Variable)?,
            _ => {
                let declared = before.windows(2).filter_map(|pair| match pair {
                    [Token::Let | Token::Const | Token::For, Token::Identifier(name)] => Some(name.as_str()),
                    _ => None,
                });
                self.add_all(declared.chain(OWN_NAMES), kind::VARIABLE);
                self.names(Category::Function)?;
            }
        }
        for native in Native::ALL {
            for usage in native.usages().iter().filter(|usage| usage.is_method() == is_member) {
                self.add(usage.name(), kind::FUNCTION, &describe_native(*native));
            }
        }
        self.add_all(STANDARD_FUNCTIONS.keys(), kind::FUNCTION)
    }

    fn cue(&mut self) -> Option<()> {
        let line = self.document.line_around(self.typed.end);
        self.start_after(&[' ', '\t'], line.start);
        match slot_after(&split_words(&self.document.text[line.start..self.typed.start], line.start).ok()?)? {
            Slot::Keyword(usages) => {
                usages.iter().for_each(|usage| _ = self.add(keyword_of(usage), kind::KEYWORD, &format!("`{usage}`")));
                Some(())
            }
            Slot::Expected if self.text_from(self.typed.start).contains(':') => {
                self.start_after(&[':'], self.typed.start);
                self.names(Category::Variable)
            }
            Slot::Expected => self.add_all(expected_verbs(), kind::KEYWORD).and(self.names(Category::Node)),
            Slot::Name(Category::Address) => self.names(Category::Address).and(self.names(Category::Message)),
            Slot::Name(category) => self.names(category),
            Slot::Key => self.add_all(KEY_NAMES, kind::VALUE),
            Slot::Button => self.add_all(["left", "middle", "right"], kind::VALUE),
        }
    }
}
