//! `use` and `template`: finds the element to copy, and binds the constants that hold inside the copy.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::components::{hides_node_attribute, is_component};
use super::constants::{Binding, Constants};
use super::{Cursor, Expanded, Expander, Role, Site};
use crate::diagnostic::{Problem, Result, quoted};
use crate::expr::Syntax;
use crate::source::{Document, Element};
use crate::value::Text;

#[derive(Default)]
pub struct Copies<'a> {
    /// Each file's nodes and templates by the id written on them, gathered when first needed.
    written: FxHashMap<*const Document, FxHashMap<Text, &'a Element>>,
    /// The nodes and templates whose id came from a constant. They are collected only if the scene has a `use`.
    computed: FxHashMap<Text, (Site<'a>, &'a Document)>,
    has_use: bool,
    /// For each copy or template being expanded, the bindings that its `set`s replaced.
    pub scopes: Vec<Vec<(Text, Binding)>>,
    /// The bindings that the counters of the repeats being expanded replaced.
    pub counters: Vec<(Text, Binding)>,
    template_depth: u32,
    awaited: Option<Text>,
    awaiting: Vec<(Site<'a>, Text)>,
    used: FxHashSet<*const Element>,
    /// The files whose `<rhai>` elements have been borrowed.
    lenders: FxHashSet<*const Document>,
}

impl Copies<'_> {
    pub fn start_pass(&mut self) {
        self.computed.clear();
        self.awaiting.clear();
        self.lenders.clear();
    }

    pub fn is_awaiting(&self) -> bool {
        self.awaited.is_some()
    }

    /// Inside a template, an undefined constant is a parameter and not an error. Returns whether the template now waits
    /// for one.
    pub fn await_if_missing(&mut self, name: &str, constants: &Constants) -> bool {
        if self.template_depth > 0 && constants.find(name, constants.now()).is_none() {
            self.awaited.get_or_insert(name.into());
        }
        self.is_awaiting()
    }

    pub fn note_set(&mut self, name: Text, earlier: Binding) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.push((name, earlier));
        }
    }
}

struct Original<'a> {
    element: &'a Element,
    document: &'a Document,
    /// Where the element was expanded, if its id was computed.
    site: Option<Site<'a>>,
}

impl<'a> Expander<'a, '_> {
    pub(super) fn define_template(&mut self, site: Site<'a>, cursor: Cursor<'a>) -> Expanded<'a> {
        if is_component(site.element) {
            return self.define_component(site, cursor);
        }
        self.copies.template_depth += 1;
        self.notice_awaited_constant(&site);
        let template = self.scoped(|expander| expander.with_children(site, cursor, Role::Written));
        self.copies.template_depth -= 1;
        let Some(name) = self.copies.awaited.take() else { return template };
        self.copies.awaiting.push((site, name.clone()));
        Expanded { site, children: Box::default(), role: Role::Awaiting(Box::new(name)), is_fixed: false }
    }

    /// Expands the copy that `create` makes. It cannot be made if that needs a parameter with no default.
    fn define_component(&mut self, site: Site<'a>, cursor: Cursor<'a>) -> Expanded<'a> {
        let outer_fixed = std::mem::take(&mut self.context.scope.fixed_parameters);
        let (outer_report, outer_depth) =
            (std::mem::take(&mut self.context.report), std::mem::take(&mut self.copies.template_depth));
        let template = self.scoped(|expander| {
            expander.hide_outer_constants();
            expander.bind_declared(site, None);
            expander.with_children(site, cursor, Role::Written)
        });
        self.copies.template_depth = outer_depth;
        let fixed = std::mem::replace(&mut self.context.scope.fixed_parameters, outer_fixed);
        let report = std::mem::replace(&mut self.context.report, outer_report);
        if let Some((name, _)) = fixed.iter().find(|(_, default)| default.is_none() && !report.passed_a_limit()) {
            return Expanded {
                site,
                children: Box::default(),
                role: Role::Awaiting(Box::new(name.clone())),
                is_fixed: false,
            };
        }
        self.context.report.absorb(report);
        self.context.fixed_parameters.insert(site.element, fixed);
        template
    }

    pub(super) fn notice_awaited_constant(&mut self, site: &Site) -> bool {
        self.copies.template_depth > 0
            && constants_named_in(site.element).any(|name| self.copies.await_if_missing(name, &self.context.constants))
    }

    pub(super) fn warn_of_unused_templates(&mut self) {
        for (site, name) in std::mem::take(&mut self.copies.awaiting) {
            if !self.copies.used.contains(&std::ptr::from_ref(site.element)) {
                let problem = Problem::new(format!(
                    "this template waits for the constant {}, but nothing uses it",
                    quoted(&name)
                ))
                .hint(format!("copy it with `<use href=\"#…\" {name}=\"…\"/>`, or `set` the constant before it"));
                self.context.warn(&site, problem, site.span());
            }
        }
    }

    pub(super) fn remember_computed_id(&mut self, site: Site<'a>, cursor: Cursor<'a>) {
        if self.copies.has_use
            && let Some(id) = copyable_id(site.element).filter(|id| id.contains("{#"))
            && let Some(id) = self.context.parse(&site, id, Syntax::Text).ok().as_ref().and_then(|id| id.constant())
        {
            self.copies.computed.entry(lookup_key(&id.to_text())).or_insert((site, cursor.document));
        }
    }

    pub(super) fn copy(&mut self, site: Site<'a>, cursor: Cursor<'a>, out: &mut Vec<Expanded<'a>>) -> Option<()> {
        self.copies.has_use = true;
        let attribute = self.required(&site, "href")?;
        let href = self.context.label_at_load(&site, attribute)?;
        let found = self.find_original(href.trim(), cursor.document);
        let original = found
            .map_err(|problem| self.context.error(&site, problem.clone(), site.span_in(&attribute.value, &problem)))
            .ok()??;
        self.copies.used.insert(original.element);
        let is_component = is_component(original.element);
        if is_component {
            self.context.component_uses.insert(site.element);
        }
        let is_from_library = !href.trim().starts_with('#');
        let mut copy = self.scoped(|expander| {
            match is_component {
                true => expander.bind_component(&site, &original, cursor, is_from_library),
                false => expander.bind_parameters(&site, &original, is_from_library),
            }
            if is_from_library && expander.copies.lenders.insert(original.document) {
                expander.borrow_libraries(site, Cursor { document: original.document, ..cursor });
            }
            expander.enter(site, 0.0, Cursor { document: original.document, ..cursor }, |expander, inside| {
                let original = expander.site(original.element, inside);
                expander.notice_awaited_constant(&original);
                expander.with_children(original, inside, Role::Copy(Box::new(site)))
            })
        });
        let mut children = Vec::from(copy.children);
        self.open_elements += 1;
        self.expand_all(&site.element.children, cursor, &mut children);
        self.open_elements -= 1;
        copy.children = children.into();
        self.emit(copy, out);
        Some(())
    }

    /// Runs `expand`, and then undoes the constants that it set.
    fn scoped<T>(&mut self, expand: impl FnOnce(&mut Self) -> T) -> T {
        self.copies.scopes.push(Vec::new());
        let result = expand(self);
        let changed = self.copies.scopes.pop().unwrap_or_default();
        self.context.constants.rewind(changed);
        result
    }

    fn bind_component(&mut self, site: &Site<'a>, original: &Original<'a>, cursor: Cursor<'a>, is_from_library: bool) {
        let given = self.given_parameters(site, original.element);
        self.hide_outer_constants();
        self.bind_computed_id(original);
        if is_from_library {
            self.bind_library_constants(original.document, true);
        }
        self.bind_declared(self.site(original.element, Cursor { document: original.document, ..cursor }), Some(given));
    }

    /// The constants that computed the original's id must have the same values inside the copy.
    fn bind_computed_id(&mut self, original: &Original<'a>) {
        let Some(site) = original.site else { return };
        for name in constants_named_in(original.element).map(Text::from) {
            if let Some(value) = self.context.constants.find(&name, site.moment).cloned() {
                let earlier = self.context.constants.shadow(&name, value);
                self.copies.note_set(name, earlier);
            }
        }
    }

    fn bind_parameters(&mut self, site: &Site<'a>, original: &Original<'a>, is_from_library: bool) {
        let is_parameter = |name: &str| {
            !name.eq_ignore_ascii_case("href") && !(self.is_node_attribute)(name)
                || hides_node_attribute(original.element, &original.document.file.text, name)
        };
        let parameters: SmallVec<[_; 4]> =
            site.element.attributes.iter().filter(|attribute| is_parameter(&attribute.name)).collect();
        let values: SmallVec<[_; 4]> =
            parameters.iter().map(|parameter| self.context.constant_at_load(site, parameter, Syntax::Any)).collect();
        self.bind_computed_id(original);
        for (parameter, value) in parameters.into_iter().zip(values) {
            let earlier = self
                .context
                .constants
                .set_override(&parameter.name, value.unwrap_or(crate::value::Value::NOTHING.into()));
            self.copies.note_set(Text::clone(&parameter.name), earlier);
        }
        if is_from_library {
            self.bind_library_constants(original.document, false);
        }
    }

    /// Binds the constants at the top of another file. The scene's own win, except in a component.
    fn bind_library_constants(&mut self, document: &'a Document, is_for_component: bool) {
        for element in near_top(document).filter(|element| element.is("set") && element.children.is_empty()) {
            let site = self.site(element, Cursor { document, trail: super::TrailId::NONE });
            if let Some((name, value)) = self.read_set(&site)
                && (is_for_component || self.context.constants.find(&name, site.moment).is_none())
            {
                let earlier = self.context.constants.set(&name, value);
                self.copies.note_set(name, earlier);
            }
        }
    }

    /// Takes the `<rhai>` elements at the top of another file, which what is copied from it may call.
    fn borrow_libraries(&mut self, through: Site<'a>, cursor: Cursor<'a>) {
        let mut libraries = Vec::new();
        self.enter(through, 0.0, cursor, |expander, inside| {
            for element in near_top(cursor.document).filter(|element| element.is("rhai")) {
                expander.expand_all(std::slice::from_ref(element), inside, &mut libraries);
            }
        });
        self.context.borrowed_libraries.extend(libraries);
    }

    /// Finds the element that `href` names. Returns `None` if its file is broken, which is already reported.
    fn find_original(&mut self, href: &str, named_in: &'a Document) -> Result<Option<Original<'a>>> {
        let Some((path, id)) = href.split_once('#') else {
            return Err(Problem::new(format!("{} has no `#`", quoted(href)))
                .hint(format!("write `#{href}`, or `file.xml:#id` for another file"))
                .fix(href, format!("#{href}")));
        };
        let searched: SmallVec<[_; 4]> = match path.trim_end_matches(':') {
            "" => std::iter::once(named_in).chain(self.documents.all().iter().copied()).collect(),
            path => SmallVec::from_iter(self.documents.open_href(path, named_in)?),
        };
        let key = lookup_key(id);
        for &document in &searched {
            let ids = self.copies.written.entry(document).or_insert_with(|| written_ids(document));
            if let Some(&element) = ids.get(&key) {
                return Ok(Some(Original { element, document, site: None }));
            }
        }
        if let Some(&(site, document)) = self.copies.computed.get(&key) {
            return Ok(Some(Original { element: site.element, document, site: Some(site) }));
        }
        if searched.is_empty() {
            return Ok(None);
        }
        Err(Problem::missing(format!("there is no node or template {} to copy", quoted(id)))
            .hint(format!("define it with `<template id=\"{id}\">`"))
            .suggest(id, self.copies.written.values().flat_map(|ids| ids.keys())))
    }
}

/// A file's outermost elements, and the children of those that are a scene or a node.
fn near_top(document: &Document) -> impl Iterator<Item = &Element> {
    let with_children = |top: &'_ Element| top.is("scene") || top.is("node");
    document
        .elements
        .iter()
        .flat_map(move |top| std::iter::once(top).chain(top.children.iter().filter(move |_| with_children(top))))
}

fn lookup_key(id: &str) -> Text {
    smol_str::StrExt::replace_smolstr(id.trim(), " ", "_")
}

fn copyable_id(element: &Element) -> Option<&str> {
    let id = element.attribute("id").filter(|_| element.is("node") || element.is("template"))?;
    Some(&id.value.text)
}

fn written_ids(document: &Document) -> FxHashMap<Text, &Element> {
    let mut ids = FxHashMap::default();
    let mut unvisited: Vec<_> = document.elements.iter().rev().collect();
    while let Some(element) = unvisited.pop() {
        if let Some(id) = copyable_id(element) {
            let first: &mut &Element = ids.entry(lookup_key(id)).or_insert(element);
            if element.is("template") && !first.is("template") {
                *first = element;
            }
        }
        unvisited.extend(element.children.iter().rev());
    }
    ids
}

/// The names in `{#name}`, leaving out those that are themselves computed.
fn constants_named_in(element: &Element) -> impl Iterator<Item = &str> {
    let is_code = crate::source::VERBATIM.iter().any(|name| element.is(name));
    let content = element.text.iter().filter(move |_| !is_code).map(|text| &text.text);
    let texts = element.attributes.iter().map(|attribute| &attribute.value.text).chain(content);
    let after_marks = texts.flat_map(|text| text.split("{#").skip(1));
    after_marks.filter_map(|rest| Some(rest.split_once('}')?.0.trim())).filter(|name| !name.contains(['{', '(']))
}
