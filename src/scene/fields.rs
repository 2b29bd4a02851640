//! An element's attributes, matched to the vocabulary and compiled.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::vocabulary::{AttributeSpec, AttributeType, ElementSpec, Key};
use crate::diagnostic::Span;
use crate::expr::Expr;
use crate::value::{Text, Value};

/// An expression and where it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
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

/// The span is ignored, so that a reload does not take a formula that only moved for an edited one.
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

    pub fn written(&self, attribute: impl Into<&'static AttributeSpec>) -> Option<&Formula> {
        let attribute = attribute.into();
        self.written.iter().find(|(written, _)| *written == attribute).map(|(_, formula)| formula)
    }

    /// The `id` that is written, whichever element this is.
    pub fn id(&self) -> Option<&Formula> {
        self.written.iter().find(|(written, _)| written.is_id()).map(|(_, formula)| formula)
    }

    /// The formula that is written, or else the default, or else empty text.
    pub fn formula(&self, attribute: impl Into<&'static AttributeSpec>) -> Formula {
        let attribute = attribute.into();
        let default = || Formula::constant(attribute.default_value().cloned().unwrap_or(Value::NOTHING), &self.span);
        self.written(attribute).cloned().unwrap_or_else(default)
    }

    /// The constant that is written, or else the default. An expression that is evaluated later counts as not written.
    pub fn get<T: AttributeType>(&self, key: Key<T>) -> T {
        T::read(self.written(key).and_then(|formula| formula.expr.constant()).or_else(|| key.spec.default_value()))
    }

    /// As [`get`](Self::get), but `None` for an expression that is evaluated later.
    pub fn constant<T: AttributeType>(&self, key: Key<T>) -> Option<T> {
        self.written(key).is_none_or(|formula| formula.expr.constant().is_some()).then(|| self.get(key))
    }

    /// The place of an attribute's value, or else of the element.
    pub fn span_of(&self, attribute: impl Into<&'static AttributeSpec>) -> Span {
        self.written(attribute).map_or(&self.span, |formula| &formula.span).clone()
    }
}
