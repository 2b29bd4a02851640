//! Reads the words of texts and widgets, and finds the fonts that they need.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Reader;
use super::attributes::missing_as_fault;
use super::builder::NodeBuilder;
use crate::diagnostic::{Problem, Span};
use crate::expand::Site;
use crate::expr::{Expr, Function, Syntax};
use crate::scene::parts::widgets::content_attribute;
use crate::scene::vocabulary::{AttributeSpec, Kind, Tag};
use crate::scene::{Binding, Fields, Formula};
use crate::source::{Element, Excerpt};
use crate::text::{Font, Fonts, check_length, find_fallbacks, no_font_has};
use crate::value::Value;

/// What this load has learnt of fonts.
#[derive(Default)]
pub struct FontSearch {
    pub fallbacks: Vec<Arc<Font>>,
    /// The characters that have had a warning.
    pub unfound: BTreeSet<char>,
    /// Every character of the scene's files beyond ASCII. `None` until a text is met.
    characters: Option<Vec<char>>,
}

impl<'a> Reader<'a, '_> {
    /// Adds an element's content to its `fields`. Returns its fonts, or `None` if the bundled ones do.
    pub(super) fn read_words(
        &mut self,
        site: &Site<'a>,
        fields: &mut Fields,
        builder: &mut NodeBuilder,
    ) -> Option<Arc<Fonts>> {
        let attribute = content_attribute(fields.spec.tag);
        if let Some((attribute, content)) = attribute.zip(site.element.text.as_ref()) {
            if fields.written(attribute).is_some() {
                let problem = Problem::new(format!("`{}` takes the place of this text", attribute.name));
                self.context.warn(site, problem.hint("remove one of them"), site.file.span(content.locate(None)));
            } else {
                self.warn_of_call(site, content, attribute.name);
                fields.written.extend(self.content(site, content).map(|formula| (attribute, formula)));
            }
        }
        let fonts = (fields.spec.tag == Tag::Text || fields.spec.is_widget()).then(|| self.fonts(site, fields))?;
        // The `value` of a `<text>` is evaluated on every frame, and after all bindings. Scenes may rely on that.
        if let Some(attribute) =
            attribute.filter(|it| fields.spec.is_widget() || site.element.attribute(it.name).is_none())
        {
            self.bind_words(attribute, fields, builder);
        }
        (fonts != Fonts::default()).then(|| Arc::new(fonts))
    }

    /// Words that stay live leave the `fields`, and become a binding of the part that comes next.
    fn bind_words(&mut self, attribute: &'static AttributeSpec, fields: &mut Fields, builder: &mut NodeBuilder) {
        let live = fields.written.iter().position(|(it, words)| *it == attribute && words.expr.is_live());
        let Some((_, words)) = live.map(|index| fields.written.remove(index)) else { return };
        let property = Formula::constant(Value::text(attribute.name), &words.span);
        self.add_binding(Binding { words_of: Some(builder.parts.len()), ..Binding::new(property, words) }, builder);
    }

    fn content(&mut self, site: &Site<'a>, content: &Excerpt) -> Option<Formula> {
        let span = site.file.span(content.locate(None));
        let lines: Vec<_> = content.text.trim_ascii().lines().map(str::trim_ascii).collect();
        let expr = self.context.parse(site, &lines.join("\n"), Syntax::Content).and_then(|expr| match expr.is_live() {
            true => Ok(expr),
            false => expr.eval(&mut self.context.scope).map(|words| Expr::Constant(Value::Text(words.to_text()))),
        });
        Some(Formula { expr: self.or_refuse(site, span.clone(), expr.map_err(missing_as_fault))?, span })
    }

    /// Warns of content such as `round({$x})`, whose author expects it to be worked out.
    fn warn_of_call(&mut self, site: &Site<'a>, content: &Excerpt, attribute: &str) {
        for (at, _) in content.text.match_indices("({") {
            let start = content.text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
            if Function::named(&content.text[start..at]).is_some() {
                let problem = Problem::new("between tags only references are worked out, so this shows as written");
                let problem = problem.hint(format!("write the whole text in `{attribute}=\"…\"`"));
                self.context.warn(site, problem, site.file.span(content.locate(Some(start..at))));
            }
        }
    }

    /// Reads an element's font, finds fallbacks for its fixed words, and warns of a character that no font has.
    fn fonts(&mut self, site: &Site<'a>, fields: &Fields) -> Fonts {
        self.gather_characters();
        let (own, is_widget) = (self.font(site, fields), fields.spec.is_widget());
        let first = own.clone().or(self.surroundings.font.clone().filter(|_| is_widget));
        for (words, span) in shown_words(fields).into_iter().filter(|(words, _)| check_length(words).is_ok()) {
            let lacking =
                |search: &FontSearch| Fonts { own: first.clone(), fallbacks: search.fallbacks.clone() }.lacking(&words);
            self.seek(lacking(&self.font_search));
            let unfound = lacking(&self.font_search);
            unfound.first().inspect(|character| self.context.warn(site, no_font_has(**character), span));
            self.font_search.unfound.extend(unfound);
        }
        // A widget gets its fallbacks from the world.
        Fonts { own, fallbacks: if is_widget { Vec::new() } else { self.font_search.fallbacks.clone() } }
    }

    /// Finds fonts for what scripts and data may show later, so that no frame has to wait for one.
    pub(super) fn seek_remaining_fonts(&mut self) {
        let search = &self.font_search;
        let known =
            Fonts { own: None, fallbacks: search.fallbacks.iter().chain(self.assets.fonts()).cloned().collect() };
        self.seek(known.lacking(&search.characters.iter().flatten().flat_map(|it| [*it, '\n']).collect::<String>()));
    }

    /// A fallback is not charged against `memory`, or a scene could load on one machine and fail on another.
    fn seek(&mut self, mut wanted: Vec<char>) {
        wanted.retain(|character| !self.font_search.unfound.contains(character));
        let around = self.font_search.characters.as_deref().unwrap_or_default();
        if !wanted.is_empty() {
            self.font_search.fallbacks.extend(find_fallbacks(&wanted, around, &mut self.documents.files));
        }
    }

    fn gather_characters(&mut self) {
        if self.font_search.characters.is_some() {
            return;
        }
        let mut characters = BTreeSet::new();
        let mut add = |text: &str| characters.extend(text.chars().filter(|character| !character.is_ascii()));
        let mut elements: Vec<&Element> = self.documents.all().iter().flat_map(|it| &it.elements).collect();
        while let Some(element) = elements.pop() {
            let texts = element.attributes.iter().map(|it| &it.value).chain(element.text.as_deref());
            texts.for_each(|excerpt| add(&excerpt.text));
            elements.extend(&element.children);
        }
        for cell in self.context.data.values().flat_map(|(_, table)| table.rows.iter().flatten()) {
            if let Value::Text(text) = cell {
                add(text);
            }
        }
        self.font_search.characters = Some(characters.into_iter().collect());
    }
}

/// The fixed words in each attribute that the audience reads.
fn shown_words(fields: &Fields) -> Vec<(String, Span)> {
    let is_shown = |attribute: &AttributeSpec| matches!(attribute.kind, Kind::Prose | Kind::Options);
    let words = |formula: &Formula| {
        let mut words = String::new();
        formula.expr.visit(&mut |expr| words.extend(expr.constant().map(Value::to_string)));
        (words, formula.span.clone())
    };
    fields.written.iter().filter(|(attribute, _)| is_shown(attribute)).map(|(_, formula)| words(formula)).collect()
}
