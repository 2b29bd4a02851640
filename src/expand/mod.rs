//! The load-time macros: `set`, `repeat`, `test`, `include` and `use`. The expanded tree contains none of them. All
//! copies of an element point at one source element, and differ only in the constants that they see.

mod components;
mod constants;
mod context;
mod copies;
mod data;
mod documents;
mod macros;
mod trail;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Limit, Problem, Result, SourceFile, Span};
use crate::expr::is_literal;
use crate::source::{Document, Element, Excerpt, VERBATIM};
use crate::value::Text;

pub use components::{hides_node_attribute, is_component};
pub use constants::{Constants, Moment};
pub use context::Context;
pub use data::lacks_data;
pub use documents::Documents;
pub use macros::TEST_OPERATORS;
use trail::TrailId;

pub const MACROS: [&str; 5] = ["set", "repeat", "test", "include", "use"];

/// A source element, with the context that is needed to read it and to report how it was reached.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub element: &'a Element,
    pub file: &'a Arc<SourceFile>,
    pub moment: Moment,
    trail: TrailId,
}

impl Site<'_> {
    pub fn span(&self) -> Span {
        self.file.span(self.element.name_range())
    }

    /// Whether the element was reached through a macro, so that it may have other copies.
    pub fn is_repeated(&self) -> bool {
        self.trail != TrailId::NONE
    }

    /// The part of `excerpt` that `problem` is about.
    pub fn span_in(&self, excerpt: &Excerpt, problem: &Problem) -> Span {
        self.file.span(excerpt.locate(problem.within.clone()))
    }
}

pub struct Expanded<'a> {
    pub site: Site<'a>,
    pub children: Box<[Expanded<'a>]>,
    pub role: Role<'a>,
    /// Whether every copy of this element has the same values, so that what is built from one can be shared.
    pub is_fixed: bool,
}

impl<'a> Expanded<'a> {
    /// Wraps an element as it is written, without expanding macros or binding constants.
    pub fn as_written(element: &'a Element, file: &'a Arc<SourceFile>) -> Self {
        let site = Site { element, file, moment: Moment::default(), trail: TrailId::NONE };
        let children = element.children.iter().map(|child| Self::as_written(child, file)).collect();
        Self { site, children, role: Role::Written, is_fixed: false }
    }
}

pub enum Role<'a> {
    Written,
    /// A copy made by this `use`, whose attributes override the element's.
    Copy(Box<Site<'a>>),
    /// A template that cannot be read until a `use` gives it this constant. It has no children.
    Awaiting(Box<Text>),
}

pub struct Request<'a, 'b> {
    pub roots: &'b [&'a Document],
    /// Constants given from outside, which override every `set`.
    pub overrides: &'b [(Text, Text)],
    /// Distinguishes the attributes of a `use` that override the copy's from those that define constants.
    pub is_node_attribute: fn(&str) -> bool,
}

/// Expands the top-level elements of each file, in order.
pub fn expand<'a>(
    request: Request<'a, '_>,
    documents: &mut Documents<'a>,
    context: &mut Context<'a>,
) -> Vec<Expanded<'a>> {
    let Request { roots, overrides, is_node_attribute } = request;
    let mut expander = Expander {
        is_node_attribute,
        context,
        documents,
        is_counting: true,
        count: 0,
        depth: 0,
        open_elements: 0,
        including: Vec::new(),
        copies: copies::Copies::default(),
        seen_macros: FxHashSet::default(),
    };
    // Counting first refuses a runaway repeat before any memory is spent on it. It also reads every
    // include, so that a `use` may come before its template.
    let (random, report) = (expander.context.scope.random.clone(), std::mem::take(&mut expander.context.report));
    if roots.iter().any(|root| macros::size_without_macros(&root.elements).is_none()) {
        expander.expand_roots(roots, overrides);
    }
    let counting_report = std::mem::replace(&mut expander.context.report, report);
    if counting_report.passed_a_limit() {
        expander.context.report.absorb(counting_report);
        return Vec::new();
    }
    (expander.is_counting, expander.count, expander.context.scope.random) = (false, 0, random);
    expander.expand_roots(roots, overrides)
}

struct Expander<'a, 'b> {
    context: &'b mut Context<'a>,
    documents: &'b mut Documents<'a>,
    is_node_attribute: fn(&str) -> bool,
    /// True in the first pass, which counts elements and builds nothing.
    is_counting: bool,
    count: u64,
    depth: u64,
    /// How many elements that are no macros are around the one being expanded.
    open_elements: u64,
    including: Vec<&'a Document>,
    copies: copies::Copies<'a>,
    seen_macros: FxHashSet<*const Element>,
}

/// The position of expansion: the current file, and the macros that led to it.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    document: &'a Document,
    trail: TrailId,
}

impl<'a> Expander<'a, '_> {
    fn expand_roots(&mut self, roots: &[&'a Document], overrides: &[(Text, Text)]) -> Vec<Expanded<'a>> {
        self.context.constants = Constants::new(overrides, !self.is_counting);
        self.context.constant_bytes = 0;
        self.copies.start_pass();
        let mut out = Vec::new();
        for &document in roots {
            self.including = vec![document];
            self.expand_all(&document.elements, Cursor { document, trail: TrailId::NONE }, &mut out);
        }
        self.warn_of_unused_templates();
        out
    }

    fn expand_all(&mut self, elements: &'a [Element], cursor: Cursor<'a>, out: &mut Vec<Expanded<'a>>) {
        self.depth += 1;
        for element in elements {
            if self.has_stopped() {
                break;
            }
            let site = self.site(element, cursor);
            let fits = self.context.scope.limits.check(Limit::Depth, self.depth);
            match fits.and_then(|()| self.charge(1)) {
                Ok(()) => self.expand_one(site, cursor, out),
                Err(problem) if self.depth > 1 && self.context.trails.has_cycle(cursor.trail) => {
                    self.context.error(
                        &site,
                        problem.hint("a `use` copies something that holds that very `use`"),
                        site.span(),
                    );
                }
                Err(problem) => self.context.error(&site, problem, site.span()),
            }
        }
        self.depth -= 1;
    }

    fn expand_one(&mut self, site: Site<'a>, cursor: Cursor<'a>, out: &mut Vec<Expanded<'a>>) {
        if self.notice_awaited_constant(&site) {
            return;
        }
        let Some(name) = macro_name(site.element) else {
            self.remember_computed_id(site, cursor);
            if site.element.is("data") {
                self.read_data(&site);
            }
            self.context.libraries_read_constants |=
                site.element.is("rhai") && (site.element.attribute("href").is_some() || reads_constants(site.element));
            let expanded = match site.element.is("template") {
                true => self.define_template(site, cursor),
                false => self.with_children(site, cursor, Role::Written),
            };
            return self.emit(expanded, out);
        };
        if !self.is_counting && self.seen_macros.insert(site.element) {
            self.context.macros.push(site);
        }
        // A macro that failed has already reported why.
        let _ = match name {
            "set" => self.set(site, cursor, out),
            "repeat" => self.repeat(site, cursor, out),
            "test" => self.test(site, cursor, out),
            "include" => self.include(site, cursor, out),
            _ => self.copy(site, cursor, out),
        };
    }

    fn with_children(&mut self, site: Site<'a>, cursor: Cursor<'a>, role: Role<'a>) -> Expanded<'a> {
        let written = &site.element.children;
        let mut children = Vec::with_capacity(if self.is_counting { 0 } else { written.len() });
        self.open_elements += 1;
        self.expand_all(written, cursor, &mut children);
        self.open_elements -= 1;
        let is_fixed = !self.is_counting
            && matches!(role, Role::Written)
            && children.iter().all(|child| child.is_fixed)
            && !can_vary(site.element)
            && !site.element.is("param")
            && written.iter().all(|child| macro_name(child).is_none());
        Expanded { site, children: children.into(), role, is_fixed }
    }

    fn emit(&self, expanded: Expanded<'a>, out: &mut Vec<Expanded<'a>>) {
        if !self.is_counting {
            out.push(expanded);
        }
    }

    fn site(&self, element: &'a Element, cursor: Cursor<'a>) -> Site<'a> {
        Site { element, file: &cursor.document.file, moment: self.context.constants.now(), trail: cursor.trail }
    }

    fn charge(&mut self, elements: u64) -> Result<()> {
        /// The memory of a plain element, including what is built from it. Heavier elements are charged when they are
        /// read.
        const BYTES_AN_ELEMENT: u64 = 256;
        self.count = self.count.saturating_add(elements);
        self.context.scope.limits.check(Limit::Elements, self.count)?;
        self.context.scope.limits.check(Limit::Memory, self.count * BYTES_AN_ELEMENT)
    }

    fn has_stopped(&self) -> bool {
        self.context.report.passed_a_limit() || self.copies.is_awaiting()
    }
}

fn macro_name(element: &Element) -> Option<&'static str> {
    let written = element.name.as_str();
    MACROS.iter().copied().find(|name| name.eq_ignore_ascii_case(written))
}

/// Whether a script might read constants. `Fn` counts, because it can call a function by a computed name.
fn reads_constants(code: &Element) -> bool {
    code.text.as_ref().is_some_and(|code| code.text.contains("constant") || code.text.contains("Fn"))
}

fn can_vary(element: &Element) -> bool {
    let is_random = |text: &str| text.contains('(') && text.to_ascii_lowercase().contains("rand");
    let varies = |text: &str| !is_literal(text) && (text.contains("{#") || is_random(text));
    element.attributes.iter().any(|attribute| varies(&attribute.value.text))
        || match &element.text {
            Some(_) if element.is("on") => reads_constants(element),
            Some(code) if VERBATIM.iter().any(|name| element.is(name)) => code.text.contains('('),
            text => text.as_ref().is_some_and(|text| varies(&text.text)),
        }
}
