//! `animate`, and VC's `interpolator` with its schedules.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::vocabulary::AttributeSpec;
use super::{Formula, Handler, NodeAttribute};
use crate::diagnostic::Span;
use crate::snapshot::{shareable, shared};
use crate::value::{Ease, Text, Value};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Animate {
    pub id: Text,
    pub property: Formula,
    /// Evaluated each time that the animation starts.
    pub keys: Box<[Formula]>,
    /// Whether the property's value at the start serves as a first key.
    pub starts_from_current: bool,
    pub duration: Formula,
    pub passes: Formula,
    pub ease: Ease,
    pub clock: Option<Text>,
}

shareable!(Animate);

impl Animate {
    pub fn is_endless(&self) -> bool {
        matches!(self.passes.expr.constant(), Some(Value::Text(_)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Interpolator {
    pub id: Text,
    /// The variable that it drives, if it drives one.
    pub variable: Option<Text>,
    pub key_count: usize,
    pub tracks: Vec<Track>,
    pub schedules: Vec<Schedule>,
    pub span: Span,
}

shareable!(Interpolator);

/// One thing that differs between an interpolator's keys.
#[derive(Serialize, Deserialize)]
pub struct Track {
    /// Child indices that lead from the interpolator's node down to the node that moves.
    pub path: Vec<usize>,
    pub target: TrackTarget,
    pub keys: Vec<Formula>,
}

#[derive(Serialize, Deserialize)]
pub enum TrackTarget {
    Variable(Text),
    Attribute(NodeAttribute),
    Part(usize, &'static AttributeSpec),
    /// The indices of two parts. The keys are the shares of the curve that the transformation has gone along.
    Along {
        transformation: usize,
        curve: usize,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Schedule {
    /// The index, among the node's parts, of its [`Timing`](super::Timing).
    pub part: usize,
    #[serde(with = "shared")]
    pub on_update: Vec<Arc<Handler>>,
    #[serde(with = "shared")]
    pub on_completion: Vec<Arc<Handler>>,
}

impl Track {
    /// `None` if the keys are all equal, or if one is missing.
    pub fn through(
        path: &[usize],
        target: TrackTarget,
        keys: impl IntoIterator<Item = Option<Value>>,
        span: &Span,
    ) -> Option<Self> {
        let keys: Vec<_> = keys.into_iter().map(|key| Some(Formula::constant(key?, span))).collect::<Option<_>>()?;
        keys.iter().any(|key| *key != keys[0]).then(|| Self { path: path.into(), target, keys })
    }
}
