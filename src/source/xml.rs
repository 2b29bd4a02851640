//! Builds the element tree. Ill-formed XML that has one obvious meaning is accepted and noted. Broken nesting is an
//! error.

use std::ops::Range;
use std::sync::Arc;

use quick_xml::errors::SyntaxError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Error, Reader};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entities::{Entities, ExcerptBuilder};
use super::escaped_quotes::{ESCAPE, masked_tag};
use super::tag_errors::{explain_tag, is_name};
use super::{Attribute, Document, Element, Excerpt, Name};
use crate::diagnostic::{Limit, Limits, Problem, Report, Result, Severity, SourceFile, quoted};

/// Elements whose content is text up to their closing tag.
pub const VERBATIM: [&str; 6] = ["on", "rhai", "vertex_shader", "fragment_shader", "vertexShader", "fragmentShader"];

pub fn parse(file: Arc<SourceFile>, limits: &Limits, report: &mut Report) -> Option<Document> {
    let mut parser = Parser {
        file: &file,
        limits,
        report,
        entities: Entities::new(*limits),
        open: Vec::new(),
        closed: Vec::new(),
        names: FxHashMap::default(),
        attributes: Vec::new(),
        count: 0,
        attribute_count: 0,
        outdented: Vec::new(),
        has_escapes: file.text.contains(ESCAPE),
    };
    match parser.read_all() {
        Ok(()) => Some(Document { elements: parser.closed.into(), file }),
        Err(problem) => {
            let span = file.span(problem.within.clone().unwrap_or(0..0));
            report.add(problem.error(span));
            None
        }
    }
}

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    limits: &'a Limits,
    report: &'a mut Report,
    entities: Entities,
    /// The open elements, each with its text so far and the index in `closed` where its children start.
    open: Vec<(Element, ExcerptBuilder, usize)>,
    /// Elements whose parent is still open, or that have none.
    closed: Vec<Element>,
    names: FxHashMap<&'a str, Name>,
    attributes: Vec<Attribute>,
    count: u64,
    attribute_count: u64,
    /// The names of elements whose closing tag is indented less than their opening tag. If an element is left open, one
    /// of these is the likely cause.
    outdented: Vec<Range<usize>>,
    has_escapes: bool,
}

impl<'a> Parser<'a> {
    fn text(&self) -> &'a str {
        &self.file.text
    }

    fn read_all(&mut self) -> Result<()> {
        let mut resume_at = Some(0);
        while let Some(offset) = resume_at {
            resume_at = self.read_from(offset)?;
        }
        match self.open.last() {
            Some((element, ..)) => Err(self.left_open(element)),
            None => Ok(()),
        }
    }

    /// Reads to the end, or to a verbatim element, after whose text a fresh reader must resume.
    fn read_from(&mut self, base: usize) -> Result<Option<usize>> {
        let mut reader = Reader::from_str(&self.text()[base..]);
        let config = reader.config_mut();
        (config.allow_dangling_amp, config.allow_unmatched_ends, config.check_end_names) = (true, true, false);
        loop {
            let start = base + reader.buffer_position() as usize;
            if let Some(masked) = self.has_escapes.then(|| masked_tag(&self.text()[start..])).flatten() {
                return self.read_masked(&masked, start).map(Some);
            }
            let event = reader.read_event().map_err(|error| self.explain(&error, start))?;
            let range = start..base + reader.buffer_position() as usize;
            let read = match event {
                Event::Start(tag) => self.open(&tag, start),
                Event::Empty(tag) => self.open(&tag, start).map(|()| self.close_innermost()),
                Event::End(tag) => self.close(tag.name().0.trim(), start),
                Event::Text(_) | Event::GeneralRef(_) => self.add_text(range.clone()),
                Event::CData(_) => self.add_cdata(range.clone()),
                Event::DocType(doctype) => self.entities.declare_from(&doctype),
                Event::Comment(comment) if comment.contains("--") => {
                    self.ill_formed(start..start + 4, "`--` inside a comment", "write a single `-`");
                    Ok(())
                }
                Event::Decl(_) if start > 0 => {
                    self.ill_formed(range.clone(), "`<?xml` after the start of the file", "move it to the very top");
                    Ok(())
                }
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) => Ok(()),
                Event::Eof => return Ok(None),
            };
            read.map_err(|problem| problem.within(range.clone()))?;
            if self.has_opened_verbatim(start) {
                return self.read_verbatim(range.end).map(Some);
            }
        }
    }

    fn has_opened_verbatim(&self, tag_start: usize) -> bool {
        self.open.last().is_some_and(|(element, ..)| {
            element.name_range().start == tag_start + 1 && VERBATIM.iter().any(|name| element.is(name))
        })
    }

    /// Reads a tag that has escaped quotes, and returns where to go on.
    fn read_masked(&mut self, masked: &str, start: usize) -> Result<usize> {
        let (end, event) = (start + masked.len(), Reader::from_str(masked).read_event());
        if let Ok(Event::Start(tag) | Event::Empty(tag)) = &event {
            self.ill_formed(start..start + 2, "`\\\"` in a value", "write `&quot;`");
            self.open(tag, start).map_err(|problem| problem.within(start..end))?;
        }
        if let Ok(Event::Empty(_)) = event {
            self.close_innermost();
        }
        if self.has_opened_verbatim(start) { self.read_verbatim(end) } else { Ok(end) }
    }

    fn explain(&self, error: &Error, start: usize) -> Problem {
        let unclosed = |what: &str, end: &str| {
            Problem::new(format!("this {what} is never closed")).hint(format!("end it with `{end}`"))
        };
        match error {
            Error::Syntax(SyntaxError::UnclosedComment) => unclosed("comment", "-->"),
            Error::Syntax(SyntaxError::UnclosedCData) => unclosed("CDATA section", "]]>"),
            Error::Syntax(SyntaxError::UnclosedDoctype) => unclosed("DOCTYPE", ">"),
            Error::Syntax(SyntaxError::UnclosedPI | SyntaxError::UnclosedXmlDecl) => unclosed("`<?`", "?>"),
            Error::Syntax(SyntaxError::InvalidBangMarkup) => {
                Problem::new("`<!` starts no comment").hint("write `<!-- … -->`")
            }
            _ if self.text()[start..].starts_with("</") => unclosed("closing tag", ">"),
            Error::Syntax(_) if self.text()[start..].starts_with('<') => self.explain_tag(start),
            other => Problem::new(other.to_string()),
        }
        .within(start..start + 2)
    }

    fn explain_tag(&self, start: usize) -> Problem {
        let problem = explain_tag(&self.text()[start..]);
        let within = problem.within.clone().unwrap_or(0..1);
        let hint = problem.hint.clone().unwrap_or_default();
        Problem::new(&problem.message).hint(hint).within(start + within.start..start + within.end)
    }

    fn open(&mut self, tag: &BytesStart, start: usize) -> Result<()> {
        self.count += 1;
        self.limits.check(Limit::Elements, self.count)?;
        self.check_memory()?;
        self.limits.check(Limit::Depth, self.open.len() as u64 + 1)?;
        let name = tag.name().0;
        if !is_name(name) {
            return Err(self.explain_odd_name(name, start));
        }
        let attributes = self.read_attributes(tag, start)?;
        let element = Element {
            name: self.name_at(start + 1, name.len()),
            name_start: start as u32 + 1,
            attributes,
            children: Box::default(),
            text: None,
        };
        if self.open.is_empty() && self.closed.len() == 1 && self.file.path.extension().is_some_and(|it| it == "xml") {
            self.ill_formed(
                element.name_range(),
                "more than one top-level element",
                "put them all inside one `<scene>`",
            );
        }
        self.open.push((element, ExcerptBuilder::default(), self.closed.len()));
        Ok(())
    }

    fn check_memory(&self) -> Result<()> {
        // A growing `Vec` briefly takes three times its size.
        let bytes =
            3 * self.count * size_of::<Element>() as u64 + 2 * self.attribute_count * size_of::<Attribute>() as u64;
        self.limits.check(Limit::Memory, bytes)
    }

    fn name_at(&mut self, start: usize, length: usize) -> Name {
        let written = &self.text()[start..start + length];
        match self.names.get(written) {
            Some(name) => name.clone(),
            None => self.names.entry(written).or_insert(Name::new(written.into())).clone(),
        }
    }

    fn explain_odd_name(&self, name: &str, start: usize) -> Problem {
        match name.char_indices().find(|(_, c)| c.is_whitespace()) {
            Some((at, space)) => Problem::new("this is a non-breaking space")
                .hint("type an ordinary space in its place")
                .within(start + 1 + at..start + 1 + at + space.len_utf8()),
            None => self.explain_tag(start),
        }
    }

    fn read_attributes(&mut self, tag: &BytesStart, start: usize) -> Result<Box<[Attribute]>> {
        let offset_of = |part: &str| start + 1 + (part.as_ptr() as usize - tag.as_ptr() as usize);
        let mut attributes = std::mem::take(&mut self.attributes);
        // Duplicates are found by a linear search. Only a tag with very many attributes needs this set.
        let mut many_names = FxHashSet::default();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|_| self.explain_tag(start))?;
            let written = if is_name(attribute.key.0) { Some(attribute.key.0) } else { trimmed_name(attribute.key.0) };
            let written = written.ok_or_else(|| self.explain_tag(start))?;
            let name = written
                .split_at_checked(6)
                .filter(|(prefix, _)| prefix.eq_ignore_ascii_case("xlink:"))
                .map_or(written, |it| it.1);
            let place = offset_of(written)..offset_of(written) + written.len();
            self.note_ill_formed_name(written, name, place.clone());
            let is_repeated = attributes.iter().take(32).any(|earlier| earlier.is(name))
                || attributes.len() >= 32 && !many_names.insert(name.to_ascii_lowercase());
            if is_repeated {
                let problem = Problem::new(format!("{} is written twice, and the first counts", quoted(name)));
                self.report.tally(problem.hint("remove one of them").warning(self.file.span(place)));
                continue;
            }
            self.attribute_count += 1;
            self.check_memory()?;
            let value = self.read_value(offset_of(&attribute.value), &attribute.value)?;
            let name_start = offset_of(name);
            attributes.push(Attribute {
                name: self.name_at(name_start, name.len()),
                name_start: name_start as u32,
                value,
            });
        }
        let read = take_from(&mut attributes, 0);
        self.attributes = attributes;
        Ok(read)
    }

    fn note_ill_formed_name(&mut self, written: &str, name: &str, place: Range<usize>) {
        if !matches!(self.text().as_bytes()[place.start - 1], b' ' | b'\t' | b'\n') {
            self.ill_formed(place.clone(), "no ordinary space before an attribute", "add one");
        }
        let declares_xlink = |(element, ..): &(Element, _, _)| element.attribute("xmlns:xlink").is_some();
        if written.len() != name.len() && !self.open.iter().any(declares_xlink) {
            self.ill_formed(place, "an undeclared `xlink:` prefix", "write plain `href`");
        }
    }

    /// `parsed` is the value as the XML reader saw it. It differs from the file's text where escapes were masked.
    fn read_value(&mut self, start: usize, parsed: &str) -> Result<Excerpt> {
        let length = parsed.len();
        self.limits.check(Limit::TextBytes, length as u64)?;
        let raw = &self.text()[start..start + length];
        let has_escapes = self.has_escapes && raw != parsed;
        // With no early exit, the compiler tests many bytes at once.
        if !has_escapes && !raw.bytes().fold(false, |found, byte| found | matches!(byte, b'&' | b'<' | b'\n' | b'\t')) {
            return Ok(Excerpt { text: raw.into(), start: start as u32, offset_map: None });
        }
        // XML reads a line break in a value as a space, unless it is written as an entity.
        let spaced = raw.replace(['\n', '\t'], " ");
        let mut builder = ExcerptBuilder::default();
        let mut from = 0;
        for backslash in raw.match_indices(ESCAPE).map(|(at, _)| at).filter(|_| has_escapes).chain([length]) {
            self.entities.unescape(&spaced, std::mem::replace(&mut from, backslash + 1)..backslash, &mut builder)?;
        }
        self.note_raw(builder.first_raw.map(|at| start + at));
        Ok(builder.finish(start))
    }

    fn close(&mut self, name: &str, start: usize) -> Result<()> {
        let place = start + 2..start + 2 + name.len();
        match self.open.last() {
            _ if !is_name(name) => Err(Problem::new("this closing tag is not just a name")
                .hint("write it as `</name>`")
                .within(start..start + 2)),
            Some((element, ..)) if element.is(name) => {
                let opened = element.name_range();
                if *element.name != name {
                    self.ill_formed(place, "a closing tag in another letter case", "write it as the opening tag is");
                }
                if self
                    .indent_at(start)
                    .zip(self.indent_at(opened.start - 1))
                    .is_some_and(|(closing, opening)| closing < opening)
                {
                    self.outdented.push(opened);
                }
                self.close_innermost();
                Ok(())
            }
            Some((element, ..)) if self.open.iter().any(|(outer, ..)| outer.is(name)) => Err(self.left_open(element)),
            innermost => {
                let problem = Problem::new(format!("`</{name}>` closes nothing")).within(place);
                let problem = problem.hint("remove it, or look for an opening tag above that ends in `/>`");
                Err(match crate::diagnostic::nearest(name, innermost.map(|(element, ..)| &*element.name)) {
                    Some(open) => problem.hint(format!("did you mean `</{open}>`?")).fix(name, open.as_str()),
                    None => problem,
                })
            }
        }
    }

    /// The indentation of a tag, if it is the first thing on its line.
    fn indent_at(&self, tag_start: usize) -> Option<usize> {
        let before = self.text()[..tag_start].trim_end_matches([' ', '\t']);
        (before.is_empty() || before.ends_with('\n')).then_some(tag_start - before.len())
    }

    fn left_open(&self, element: &Element) -> Problem {
        let name = &element.name;
        let inside = self.outdented.iter().filter(|suspect| suspect.start > element.name_range().start);
        let suspect = inside.into_iter().find(|suspect| element.is(&self.text()[(*suspect).clone()]));
        Problem::new(format!("`<{name}>` is never closed"))
            .hint(format!("add `</{name}>` where it ends, or end this tag with `/>`"))
            .within(suspect.cloned().unwrap_or(element.name_range()))
    }

    fn close_innermost(&mut self) {
        let Some((mut element, builder, first_child)) = self.open.pop() else { return };
        // The manual allows a raw `<` or `&` in scripts and shaders.
        self.note_raw(builder.first_raw.filter(|_| !VERBATIM.iter().any(|name| element.is(name))));
        element.text = (!builder.is_blank()).then(|| Arc::new(builder.finish(0)));
        element.children = take_from(&mut self.closed, first_child);
        self.closed.push(element);
    }

    fn add_text(&mut self, range: Range<usize>) -> Result<()> {
        let text = self.text();
        let words = text[range.clone()].trim_start();
        match self.open.last_mut() {
            Some((_, builder, _)) if words.is_empty() && builder.is_empty() => {}
            Some((_, builder, _)) => self.entities.unescape(text, range, builder)?,
            None if words.is_empty() => {}
            None => {
                let problem = Problem::new("stray text outside any element")
                    .hint("remove it, or make it a comment: `<!-- … -->`");
                self.report.tally(problem.warning(self.file.span(range.end - words.len()..range.end)));
            }
        }
        Ok(())
    }

    fn add_cdata(&mut self, section: Range<usize>) -> Result<()> {
        let (text, inside) = (self.text(), section.start + "<![CDATA[".len()..section.end - "]]>".len());
        match self.open.last_mut() {
            Some((_, builder, _)) => builder.push(&text[inside.clone()], inside.start),
            None => self.add_text(inside)?,
        }
        Ok(())
    }

    /// Takes the innermost element's text, and returns where its closing tag starts.
    fn read_verbatim(&mut self, start: usize) -> Result<usize> {
        let text = self.text();
        let name = self.open.last().map(|(element, ..)| element.name.clone()).unwrap_or_default();
        let (mut taken, mut searched) = (start, start);
        while let Some(at) = text[searched..].find('<').map(|found| searched + found) {
            let rest = &text[at..];
            let closing = rest.strip_prefix("</").and_then(|tag| tag.split_at_checked(name.len()));
            if closing.is_some_and(|(tag, end)| tag.eq_ignore_ascii_case(&name) && end.trim_start().starts_with('>')) {
                self.add_text(taken..at)?;
                return Ok(at);
            }
            searched = at + 1;
            let Some((_, end)) =
                [("<![CDATA[", "]]>"), ("<!--", "-->")].into_iter().find(|(start, _)| rest.starts_with(start))
            else {
                continue;
            };
            let Some(length) = rest.find(end) else { break };
            self.add_text(taken..at)?;
            (taken, searched) = (at + length + end.len(), at + length + end.len());
            if end == "]]>" {
                self.add_cdata(at..taken)?;
            }
        }
        Ok(text.len())
    }

    fn note_raw(&mut self, at: Option<usize>) {
        if let Some(at) = at {
            self.ill_formed(
                at..at + 1,
                "a raw `<` or `&`",
                "write `&lt;` or `&amp;`, or put script text in `<![CDATA[ … ]]>`",
            );
        }
    }

    fn ill_formed(&mut self, range: Range<usize>, what: &str, hint: &str) {
        let problem = Problem::new(format!("not well-formed XML: {what}")).hint(hint);
        self.report.tally(problem.placed(Severity::IllFormed, self.file.span(range)));
    }
}

/// A name with odd spaces around it, such as non-breaking ones.
fn trimmed_name(written: &str) -> Option<&str> {
    Some(written.trim()).filter(|name| is_name(name))
}

/// Moves the items from `start` on into a slice of their own. `items` keeps its room.
fn take_from<T>(items: &mut Vec<T>, start: usize) -> Box<[T]> {
    if start == items.len() { Box::default() } else { items.split_off(start).into() }
}
