//! An element's attributes, matched to the vocabulary and compiled.

use smallvec::SmallVec;

use super::vocabulary::{AttributeSpec, ElementSpec};
use crate::diagnostic::Span;
use crate::expr::Expr;
use crate::value::{Text, Value};

/// An expression and where it was written.
#[derive(Clone, Debug)]
pub struct Formula {
    pub expr: Expr,
    pub span: Span,
}

impl Formula {
    pub fn constant(value: Value, span: &Span) -> Self {
        Self { expr: Expr::Constant(value), span: span.clone() }
    }

    pub fn fixed_text(&self) -> Option<Text> {
        self.expr.constant().map(Value::to_text)
    }
}

/// Equal wherever they stand, so that a reload sees only real edits.
impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.expr == other.expr
    }
}

pub struct Fields {
    pub spec: &'static ElementSpec,
    pub span: Span,
    /// A constant here is already converted to its attribute's kind.
    pub written: SmallVec<[(&'static AttributeSpec, Formula); 4]>,
    /// Filled only for an elementary action and what it holds.
    pub children: Vec<Fields>,
}

impl Fields {
    pub fn new(spec: &'static ElementSpec, span: Span) -> Self {
        Self { spec, span, written: SmallVec::new(), children: Vec::new() }
    }

    pub fn written(&self, name: &str) -> Option<&Formula> {
        self.written.iter().find(|(attribute, _)| attribute.name == name).map(|(_, formula)| formula)
    }

    /// What is written, or else the default, or else empty text.
    pub fn formula(&self, name: &str) -> Formula {
        self.written(name)
            .cloned()
            .unwrap_or_else(|| Formula::constant(self.value(name).unwrap_or(Value::NOTHING), &self.span))
    }

    /// The constant that is written, or else the default.
    pub fn value(&self, name: &str) -> Option<Value> {
        match self.written(name) {
            Some(formula) => formula.expr.constant().cloned(),
            None => self.spec.attribute(name)?.default_value(),
        }
    }

    pub fn word(&self, name: &str) -> Text {
        self.value(name).map(|value| value.to_text()).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.value(name)?.as_number().ok()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name) == Some(Value::Bool(true))
    }

    /// The place of an attribute's value, or else of the element.
    pub fn span_of(&self, name: &str) -> Span {
        self.written(name).map_or(&self.span, |formula| &formula.span).clone()
    }
}
