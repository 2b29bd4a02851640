//! Checks an element's attributes against the vocabulary, and compiles their values.

use super::Reader;
use crate::diagnostic::{Cause, Problem, Result, quoted};
use crate::expand::{Expanded, Site};
use crate::expr::{Expr, Syntax};
use crate::scene::attributes::NODE_ATTRIBUTES;
use crate::scene::parts::Warnings;
use crate::scene::vocabulary::{AttributeSpec, ElementSpec, Key, Kind, Tag, meaningless};
use crate::scene::{Fields, Formula};
use crate::source::Attribute;
use crate::value::Value;

/// When an element's expressions are evaluated.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    /// At load. One that reads a variable is an error.
    Load,
    /// At load, but one that reads a variable is kept for when the node is made.
    Start,
    /// Each time that a script runs.
    Run,
}

/// A missing constant is an error, unlike most missing things.
pub(super) fn missing_as_fault(problem: Problem) -> Problem {
    if problem.cause == Cause::Missing { problem.caused_by(Cause::Fault) } else { problem }
}

impl<'a> Reader<'a, '_> {
    /// Reads an element that takes no children, and reports any that it has.
    pub(super) fn leaf(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>, when: When) -> Option<Fields> {
        self.children(spec, &element.children);
        self.fields(spec, &element.site, when)
    }

    /// `None` if a value is bad, or a required one is missing.
    pub(super) fn fields(&mut self, spec: &'static ElementSpec, site: &Site<'a>, when: When) -> Option<Fields> {
        let (fields, is_valid) = self.partial_fields(spec, site, when);
        is_valid.then_some(fields)
    }

    /// The attributes that could be read, and whether that was all of them.
    pub(super) fn partial_fields(&mut self, spec: &'static ElementSpec, site: &Site<'a>, when: When) -> (Fields, bool) {
        self.fields_except(|_| false, spec, site, when)
    }

    pub(super) fn fields_except(
        &mut self,
        is_skipped: impl Fn(&Attribute) -> bool,
        spec: &'static ElementSpec,
        site: &Site<'a>,
        when: When,
    ) -> (Fields, bool) {
        let mut fields = Fields::new(spec, site.span());
        /// The memory that one element of a script is charged.
        const SCRIPT_BYTES: u64 = 800;
        let mut is_valid = when != When::Run || self.charge(site, SCRIPT_BYTES).is_some();
        for attribute in site.element.attributes.iter().filter(|attribute| !is_skipped(attribute)) {
            let Some(known) = self.known(spec, site, attribute) else { continue };
            if known.is_read_only {
                self.warn_of_no_effect(site, &[known], "an element: it can only be read");
                continue;
            }
            // A step's times and a sequence's repeats are worked out anew each time that they are needed.
            let is_lazy = matches!(spec.tag, Tag::Step | Tag::Sequence)
                && known.kind.is_numeric()
                && !NODE_ATTRIBUTES.contains(&known);
            match self.formula(site, known, attribute, if is_lazy { When::Run } else { when }) {
                Some(formula) => fields.written.push((known, formula)),
                None => is_valid = false,
            }
        }
        if let Some(text) = site.element.text.as_ref().filter(|_| !spec.holds_text) {
            let hint = if text.text.contains(['>', '=']) {
                "look for a missing `<` or an early `>`"
            } else if spec.is_widget() {
                "put it in a `<label>`"
            } else {
                "remove it, or make it a comment: `<!-- … -->`"
            };
            self.context.warn(
                site,
                Problem::new(format!("stray text in `<{}>`", spec.name)).hint(hint),
                site.file.span(text.locate(None)),
            );
        }
        for missing in spec.required_attributes().iter().filter(|known| site.element.attribute(known.name).is_none()) {
            self.refuse(site, needs(spec, *missing), site.span());
            is_valid = false;
        }
        (fields, is_valid)
    }

    pub(super) fn check_macro(&mut self, site: &Site<'a>) {
        let Some(spec) = ElementSpec::find(&site.element.name).filter(|spec| spec.tag != Tag::Use) else { return };
        for attribute in &site.element.attributes {
            self.known(spec, site, attribute);
        }
        let stray_child =
            site.element.children.first().filter(|_| spec.tag == Tag::Include).map(|child| child.name_range());
        if let Some(stray) = stray_child.or(site.element.text.as_ref().map(|text| text.locate(None))) {
            let problem =
                Problem::new(format!("this has no effect inside `<{}>`", spec.name)).hint("move it out, or remove it");
            self.context.warn(site, problem, site.file.span(stray));
        }
    }

    fn known(&mut self, spec: &ElementSpec, site: &Site<'a>, attribute: &Attribute) -> Option<&'static AttributeSpec> {
        let known = spec.attribute(&attribute.name);
        if known.is_none() && !attribute.is_for_xml_tools() {
            let span = site.file.span(attribute.name_range());
            if self.context.report.is_first_at(&span)
                && !meaningless::is_attribute(spec, attribute, self.is_in_configuration(site))
            {
                self.context.warn(site, spec.lacks_attribute(&attribute.name), span);
            }
        }
        known
    }

    pub(super) fn formula(
        &mut self,
        site: &Site<'a>,
        spec: &AttributeSpec,
        attribute: &Attribute,
        when: When,
    ) -> Option<Formula> {
        let (text, span) = (&attribute.value.text, site.file.span(attribute.value.locate(None)));
        if when == When::Run && site.is_repeated() {
            self.sites.entry(span.key()).or_insert(*site);
        }
        if !self.is_operand(spec, when)
            && let Some(value) = spec.kind.read_plain(text)
        {
            return Some(Formula { expr: value.into(), span });
        }
        self.warn_of_missing_hash(site, attribute);
        let written = Value::Text(text.clone());
        if spec.kind == Kind::Color
            && when != When::Run
            && written.is_numeric()
            && written.as_numbers().is_ok_and(|it| it.len() > 2 && it.iter().any(|it| *it > 1.0))
        {
            self.context.warn(
                site,
                Problem::new("a colour's numbers stop at 1").hint("divide them by 255, or write `#rrggbb`"),
                span.clone(),
            );
        }
        match self.compile(site, spec, text, when) {
            Ok(expr) => {
                if let Expr::Constant(Value::Text(expanded)) = &expr
                    && expanded.len() > text.len() + 64
                {
                    self.charge(site, expanded.len() as u64)?;
                }
                Some(Formula { expr, span })
            }
            Err(problem) => {
                let span = site.span_in(&attribute.value, &problem);
                let problem = explain_commas(problem, spec.kind, text).about(quoted(&attribute.name));
                self.refuse(site, problem, span);
                None
            }
        }
    }

    fn compile(&mut self, site: &Site, spec: &AttributeSpec, text: &str, when: When) -> Result<Expr> {
        let expr = match self.context.parse(site, text, spec.kind.syntax()) {
            // The parentheses in `lamp (left)` are part of the name.
            Err(_) if spec.kind == Kind::Id && !text.contains('{') => self.context.parse(site, text, Syntax::Label)?,
            parsed => parsed.map_err(missing_as_fault)?,
        };

        let value = match when {
            _ if let Expr::Constant(value) = expr => value,
            // Names are mostly needed at load, so a parameter in one cannot follow `create`.
            _ if matches!(spec.kind, Kind::Id | Kind::Key) && expr.waits_for_parameters() => {
                expr.eval(&mut self.context.scope)?
            }
            _ if spec.is_fixed_at_load && expr.waits_for_parameters() => expr.eval(&mut self.context.scope)?,
            When::Run if !spec.is_fixed_in_scripts => return Ok(expr),
            When::Start if expr.is_live() && !spec.is_id() => return Ok(expr),
            _ => expr.eval(&mut self.context.scope)?,
        };
        if when != When::Run
            && matches!(spec.kind, Kind::Vector | Kind::Scale | Kind::Color)
            && has_decimal_comma(text)
            && text.trim().contains(' ')
        {
            return Err(Problem::new("this list mixes commas and spaces"));
        }
        let is_operand =
            self.is_operand(spec, when) && value.is_numeric() && (!has_decimal_comma(text) || value.count() > 2);
        Ok(Expr::Constant(if is_operand { value } else { spec.kind.convert(&value)? }))
    }

    /// A setter's operand is not converted: what `+=` adds to a size may be negative.
    fn is_operand(&self, spec: &AttributeSpec, when: When) -> bool {
        when == When::Run && self.is_lenient && spec.kind.is_numeric()
    }

    fn warn_of_missing_hash(&mut self, site: &Site<'a>, attribute: &Attribute) {
        let text = &attribute.value.text;
        let is_bare_brace = |pair: &[u8]| pair[0] == b'{' && !matches!(pair[1], b'#' | b'$' | b'@');
        let braces = text.as_bytes().windows(2).enumerate().filter(|(_, pair)| is_bare_brace(pair));
        for (at, _) in braces.filter(|(at, _)| !text[..*at].ends_with('\\')) {
            let rest = &text[at + 1..];
            let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            if rest[name.len()..].starts_with('}') && self.context.constants.find(name, site.moment).is_some() {
                let problem = Problem::new(format!("`{{{name}}}` is only text"))
                    .hint(format!("write `{{#{name}}}` for the constant"))
                    .fix(format!("{{{name}}}"), format!("{{#{name}}}"));
                self.context.warn(site, problem, site.file.span(attribute.value.locate(Some(at..at + name.len() + 2))));
            }
        }
    }

    /// Warns of each of `attributes` that is written. They have no effect on this `variety` of the element.
    pub(super) fn warn_of_no_effect(&mut self, site: &Site<'a>, attributes: &[&AttributeSpec], variety: &str) {
        for (problem, span) in Warnings::of_no_effect(site, attributes, variety) {
            self.context.warn(site, problem, span);
        }
    }

    /// Warns if a `size` is written and is not `count`.
    pub(super) fn check_size(&mut self, site: &Site<'a>, fields: &Fields, key: Key<Option<f64>>, count: usize) {
        if let Some(size) = fields.get(key).filter(|size| *size != count as f64) {
            let problem = Problem::new(format!("`size` says {size}, but {count} are written"))
                .hint("correct it, or leave it out");
            self.context.warn(site, problem, fields.span_of(key));
        }
    }
}

pub fn needs(element: &ElementSpec, attribute: impl Into<&'static AttributeSpec>) -> Problem {
    let (element, attribute) = (element.name, attribute.into().name);
    Problem::new(format!("`<{element}>` needs `{attribute}`")).hint(format!("add `{attribute}=\"…\"`"))
}

/// Whether the text has commas, and each stands directly between two digits.
fn has_decimal_comma(text: &str) -> bool {
    let is_squeezed = |(at, _): (usize, &str)| {
        text[..at].ends_with(|c: char| c.is_ascii_digit()) && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let has_points_too = || text.split(' ').any(|word| word.contains(',') && word.contains('.'));
    text.contains(',') && !text.contains('(') && !has_points_too() && text.match_indices(',').all(is_squeezed)
}

fn explain_commas(problem: Problem, kind: Kind, text: &str) -> Problem {
    let is_a_whole_list = text.matches(',').count() > 1 && !text.trim().contains(' ');
    match text {
        _ if kind.is_numeric() && has_decimal_comma(text) && !is_a_whole_list => {
            let with_points = text.trim().replace(',', ".");
            problem.hint(format!("that is a decimal comma; write `{with_points}`")).fix(text.trim(), with_points)
        }
        _ if text.contains(['“', '”']) => problem.hint("that is a typographic quote; write a straight `\"`"),
        _ if kind == Kind::Count => problem.suggest(text, ["forever"]),
        _ => problem,
    }
}
