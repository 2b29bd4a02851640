//! Finds the tags and attributes in any text. The loader's parser stops at the first mistake, and a file that is being
//! typed nearly always has one. Here a tag that is not finished ends at the next `<`, and a value whose quote is not
//! closed ends with its line.

use std::ops::Range;

use crate::scene::vocabulary::{AttributeSpec, ElementSpec};
use crate::source::VERBATIM;

/// Elements below this depth count as siblings, so that no text can make the work on them deep or slow.
const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Markup {
    /// In the order of the file.
    pub elements: Vec<Element>,
}

pub struct Element {
    pub spec: Option<&'static ElementSpec>,
    pub name: Range<usize>,
    pub attributes: Vec<Attribute>,
    /// Where the `>` or `/>` of its opening tag is, or where that tag breaks off.
    pub tag_end: usize,
    /// What lies between its tags. `None` if it has only one.
    pub content: Option<Range<usize>>,
    pub closing_name: Option<Range<usize>>,
    pub end: usize,
    pub parent: Option<usize>,
}

pub struct Attribute {
    pub spec: Option<&'static AttributeSpec>,
    pub name: Range<usize>,
    /// Between the quotes.
    pub value: Option<Range<usize>>,
}

/// Where a cursor stands.
pub enum Place<'a> {
    ElementName(&'a Element),
    /// Inside an opening tag: on an attribute's name, or between two attributes.
    AttributeName(&'a Element, Option<&'a Attribute>),
    Value(&'a Element, &'a Attribute, Range<usize>),
    /// Between the tags of this element, or outside all.
    Content(Option<&'a Element>),
}

impl Element {
    pub fn is(&self, name: &str) -> bool {
        self.spec.is_some_and(|spec| spec.name == name)
    }

    pub fn value<'t>(&self, text: &'t str, name: &str) -> Option<&'t str> {
        let attribute = self.attributes.iter().find(|it| it.spec.is_some_and(|spec| spec.name == name))?;
        Some(&text[attribute.value.clone()?])
    }

    pub fn script(&self) -> Option<Range<usize>> {
        self.content.clone().filter(|_| self.is("on") || self.is("rhai"))
    }
}

impl Markup {
    pub fn scan(text: &str) -> Self {
        let mut scanner = Scanner { text, at: 0, elements: Vec::new(), open: Vec::new() };
        while let Some(found) = scanner.rest().find('<') {
            scanner.at += found;
            scanner.markup();
        }
        Self { elements: scanner.elements }
    }

    pub fn parent(&self, element: &Element) -> Option<&Element> {
        element.parent.map(|index| &self.elements[index])
    }

    /// The element itself, and then those around it.
    pub fn ancestors<'a>(&'a self, element: &'a Element) -> impl Iterator<Item = &'a Element> {
        std::iter::successors(Some(element), |element| self.parent(element))
    }

    pub fn place(&self, at: usize) -> Place<'_> {
        let begun = &self.elements[..self.elements.partition_point(|element| element.name.start <= at)];
        let Some(last) = begun.last() else { return Place::Content(None) };
        if at <= last.name.end {
            return Place::ElementName(last);
        }
        if at > last.tag_end {
            let holds_it = |element: &&Element| element.content.as_ref().is_some_and(|content| touches(content, at));
            return Place::Content(self.ancestors(last).find(holds_it));
        }
        let in_value = last.attributes.iter().find_map(|it| Some((it, it.value.clone().filter(|it| touches(it, at))?)));
        match in_value {
            Some((attribute, value)) => Place::Value(last, attribute, value),
            None => Place::AttributeName(last, last.attributes.iter().find(|it| touches(&it.name, at))),
        }
    }
}

/// Whether a cursor is in a range, or at either end of it.
pub fn touches(range: &Range<usize>, offset: usize) -> bool {
    (range.start..=range.end).contains(&offset)
}

struct Scanner<'t> {
    text: &'t str,
    at: usize,
    elements: Vec<Element>,
    open: Vec<usize>,
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | ':' | '.')
}

impl<'t> Scanner<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> Range<usize> {
        let start = self.at;
        self.at = self.text.len() - self.rest().trim_start_matches(is_wanted).len();
        start..self.at
    }

    fn take(&mut self, word: &str) -> bool {
        let is_there = self.rest().starts_with(word);
        self.at += if is_there { word.len() } else { 0 };
        is_there
    }

    fn markup(&mut self) {
        let skipped = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", ">"), ("<!", ">")];
        if let Some((_, end)) = skipped.into_iter().find(|(start, _)| self.take(start)) {
            self.at = self.rest().find(end).map_or(self.text.len(), |found| self.at + found + end.len());
        } else if self.take("</") {
            self.closing_tag();
        } else {
            self.at += 1;
            self.opening_tag();
        }
    }

    /// It also closes the elements that were left open inside its own.
    fn closing_tag(&mut self) {
        let (start, name) = (self.at - "</".len(), self.take_while(is_in_name));
        let has_name = |index: &usize| {
            self.text[self.elements[*index].name.clone()].eq_ignore_ascii_case(&self.text[name.clone()])
        };
        let Some(depth) = self.open.iter().rposition(has_name) else { return };
        self.take(">");
        self.elements[self.open[depth]].closing_name = Some(name);
        for index in self.open.drain(depth..) {
            let element = &mut self.elements[index];
            (element.content, element.end) = (element.content.clone().map(|content| content.start..start), self.at);
        }
    }

    fn opening_tag(&mut self) {
        let name = self.take_while(is_in_name);
        let (spec, mut attributes) = (ElementSpec::find(&self.text[name.clone()]), Vec::new());
        loop {
            self.take_while(|character| !is_in_name(character) && !matches!(character, '<' | '>' | '/'));
            if !self.rest().starts_with(is_in_name) {
                break;
            }
            attributes.push(self.attribute(spec));
        }
        let (tag_end, is_empty) = (self.at, self.take("/"));
        let has_content = self.take(">") && !is_empty && self.open.len() < DEEPEST;
        // Until its closing tag is found, an element reaches to the end.
        let content = has_content.then_some(self.at..self.text.len());
        let (end, parent) = (content.as_ref().map_or(self.at, |content| content.end), self.open.last().copied());
        self.open.extend(has_content.then_some(self.elements.len()));
        self.elements.push(Element { spec, name, attributes, tag_end, content, closing_name: None, end, parent });
        if has_content && spec.is_some_and(|spec| VERBATIM.contains(&spec.name)) {
            // Code has no closing tags in it, so the next one is its own or that of an element around it.
            self.at += self.rest().find("</").unwrap_or(self.rest().len());
        }
    }

    fn attribute(&mut self, element: Option<&'static ElementSpec>) -> Attribute {
        let name = self.take_while(is_in_name);
        let spec = element.and_then(|it| it.attribute(self.text[name.clone()].trim_start_matches("xlink:")));
        self.take_while(|character| character == '=' || character.is_whitespace());
        let quote = ["\"", "'"].into_iter().find(|quote| self.take(quote));
        Attribute { spec, name, value: quote.map(|quote| self.value(quote)) }
    }

    fn value(&mut self, quote: &str) -> Range<usize> {
        let (start, rest) = (self.at, self.rest());
        // A quote after `=` opens another value.
        let closing =
            rest.find(quote).filter(|at| !rest[..*at].ends_with('=') || !rest[..*at].contains(char::is_whitespace));
        let broken_off = || {
            let line = &rest[..rest.find(['\n', '<']).unwrap_or(rest.len())];
            line.trim_end_matches('>').trim_end_matches('/').len()
        };
        let end = start + closing.unwrap_or_else(broken_off);
        self.at = end + closing.map_or(0, |_| quote.len());
        start..end
    }
}
