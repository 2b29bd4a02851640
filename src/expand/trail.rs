//! The includes, repeats and copies that led to an element, kept small until a diagnostic needs them.

use super::Site;
use crate::diagnostic::Span;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub struct TrailId(u32);

impl TrailId {
    pub const NONE: Self = Self(u32::MAX);
}

/// Each step is a macro, with the counter's value if it is a repeat.
#[derive(Default)]
pub struct Trails<'a>(Vec<(Site<'a>, f64)>);

impl<'a> Trails<'a> {
    pub fn enter(&mut self, through: Site<'a>, counter: f64) -> TrailId {
        self.0.push((through, counter));
        TrailId(self.0.len() as u32 - 1)
    }

    /// Drops `trail` and all later steps. Nothing may still point at them.
    pub fn forget(&mut self, trail: TrailId) {
        self.0.truncate(trail.0 as usize);
    }

    /// Whether the same macro element occurs twice in the trail.
    pub fn has_cycle(&self, trail: TrailId) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        self.describe(trail).iter().any(|(_, span)| !seen.insert(span.key()))
    }

    pub fn describe(&self, mut trail: TrailId) -> Vec<(String, Span)> {
        let mut steps = Vec::new();
        while let Some((site, counter)) = self.0.get(trail.0 as usize) {
            let step = match site.element.attribute("id") {
                Some(id) if site.element.is("repeat") => {
                    format!("with {} = {} in the repeat", id.value.text, Value::Number(*counter))
                }
                _ if site.element.is("include") => "included".into(),
                _ => "in the copy made".into(),
            };
            steps.push((step, site.span()));
            trail = site.trail;
        }
        steps
    }
}
