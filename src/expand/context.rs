//! Evaluates attributes at load, and reports problems with the trail of macros that led to them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::trail::Trails;
use super::{Constants, Expanded, Site};
use crate::data::Table;
use crate::diagnostic::{Diagnostic, Limit, Limits, Problem, Report, Result, Severity, Span};
use crate::expr::{self, Expr, Function, LoadScope, PreparedTexts, Syntax};
use crate::source::{Attribute, Element};
use crate::value::{Text, Value};

/// The state that reading the expanded tree needs: constants, trails, the random generator and the report.
pub struct Context<'a> {
    pub constants: Constants,
    pub scope: LoadScope,
    /// The functions that hide the usual ones of the same names.
    pub functions: &'static [Function],
    pub report: Report,
    /// One site for each macro element, so that the vocabulary can check its attributes.
    pub macros: Vec<Site<'a>>,
    /// Whether any `<rhai>` might define a function that reads its caller's constants.
    pub libraries_read_constants: bool,
    /// The `<rhai>` elements at the top of the files that a `use` has copied from.
    pub borrowed_libraries: Vec<Expanded<'a>>,
    /// Each `<data>` by its id, with its file.
    pub data: BTreeMap<Text, (PathBuf, Arc<Table>)>,
    /// For each component, the parameters that expanding it needed.
    pub fixed_parameters: FxHashMap<*const Element, Vec<(Text, Option<Value>)>>,
    /// The `use` elements that copy a component. Their attributes have been checked.
    pub component_uses: FxHashSet<*const Element>,
    prepared: PreparedTexts,
    pub(super) trails: Trails<'a>,
    /// The heap size of the constants' values.
    pub(super) constant_bytes: u64,
}

impl<'a> Context<'a> {
    pub fn new(limits: Limits, seed: u64) -> Self {
        Self {
            constants: Constants::default(),
            scope: LoadScope::new(seed, limits),
            functions: &[],
            report: Report::default(),
            macros: Vec::new(),
            libraries_read_constants: false,
            borrowed_libraries: Vec::new(),
            data: BTreeMap::new(),
            fixed_parameters: FxHashMap::default(),
            component_uses: FxHashSet::default(),
            prepared: PreparedTexts::default(),
            trails: Trails::default(),
            constant_bytes: 0,
        }
    }

    pub fn parse(&mut self, site: &Site, text: &str, syntax: Syntax) -> Result<Expr> {
        let Self { constants, functions, scope: LoadScope { limits, .. }, .. } = self;
        if site.is_repeated()
            && !expr::is_literal(text)
            && let Some(expr) =
                self.prepared.parse(functions, text, syntax, |it| constants.find(it, site.moment), limits)
        {
            return Ok(expr);
        }
        expr::parse_with(functions, text, syntax, &|name| constants.get(name, site.moment), limits)
    }

    pub fn diagnostic(&self, site: &Site, problem: Problem, severity: Severity, span: Span) -> Diagnostic {
        Diagnostic { trail: self.trails.describe(site.trail), ..problem.placed(severity, span) }
    }

    pub fn error(&mut self, site: &Site, problem: Problem, span: Span) {
        self.report.add(self.diagnostic(site, problem, Severity::Error, span));
    }

    /// Reports a warning. Warnings with the same message are merged, with a count.
    pub fn warn(&mut self, site: &Site, problem: Problem, span: Span) {
        self.report.tally(self.diagnostic(site, problem, Severity::Warning, span));
    }

    /// Reads the value of a constant. One that follows from the parameters of `create` stays an expression.
    pub(super) fn constant_at_load(&mut self, site: &Site, attribute: &Attribute, syntax: Syntax) -> Option<Expr> {
        const MOST_TERMS: usize = 1000;
        let follows = |expr: &Expr| {
            let mut terms = 0;
            expr.visit(&mut |_| terms += 1);
            // Constants that each double the last would otherwise grow without bound.
            terms < MOST_TERMS
                && expr.waits_for_parameters()
                && !expr.any(|it| matches!(it, Expr::Call(f, _) if f.is_random()))
        };
        match self.parse(site, &attribute.value.text, syntax) {
            Ok(expr) if expr.constant().is_none() && follows(&expr) => Some(expr),
            parsed => self.evaluate(site, attribute, parsed, |value| Ok(value.into())),
        }
    }

    /// Evaluates an attribute at load, and applies `convert`. A problem is reported as an error.
    pub(super) fn eval_at_load<T>(
        &mut self,
        site: &Site,
        attribute: &Attribute,
        syntax: Syntax,
        convert: impl Fn(Value) -> Result<T>,
    ) -> Option<T> {
        let parsed = self.parse(site, &attribute.value.text, syntax);
        self.evaluate(site, attribute, parsed, convert)
    }

    fn evaluate<T>(
        &mut self,
        site: &Site,
        attribute: &Attribute,
        parsed: Result<Expr>,
        convert: impl Fn(Value) -> Result<T>,
    ) -> Option<T> {
        let value = parsed.and_then(|expr| expr.eval(&mut self.scope));
        self.constant_bytes += value.as_ref().map_or(0, Value::weight);
        self.scope
            .limits
            .check(Limit::Memory, self.constant_bytes)
            .and(value)
            .and_then(convert)
            .map_err(|problem| self.error(site, problem.clone(), site.span_in(&attribute.value, &problem)))
            .ok()
    }

    /// Evaluates an attribute that is a name or a path.
    pub(super) fn label_at_load(&mut self, site: &Site, attribute: &Attribute) -> Option<Text> {
        if expr::is_literal(&attribute.value.text) {
            return Some(attribute.value.text.clone());
        }
        self.eval_at_load(site, attribute, Syntax::Label, |label| Ok(label.to_text()))
    }
}
