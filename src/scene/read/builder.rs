//! Gathers a node's attributes, parts and children, and makes a prototype of them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::diagnostic::Span;
use crate::scene::vocabulary::AttributeSpec;
use crate::scene::{
    Action, Attributes, Body, BodyRule, Formula, Logic, NodeAttribute, Part, Place, Prototype, Step, VariableSpec,
};
use crate::source::Element;
use crate::value::Text;

/// A node that is still being read.
pub struct NodeBuilder {
    pub id: Text,
    pub is_root: bool,
    pub span: Span,
    pub attributes: Attributes,
    pub parts: SmallVec<[Arc<Part>; 2]>,
    pub logic: Option<Logic>,
    pub children: Vec<Arc<Prototype>>,
    pub children_before: SmallVec<[u32; 4]>,
    /// Hashes what is written, for the fingerprint.
    pub content: FxHasher,
}

impl NodeBuilder {
    pub fn new(span: Span) -> Self {
        let (id, attributes, children_before) = Default::default();
        Self {
            id,
            is_root: false,
            span,
            attributes,
            parts: SmallVec::new(),
            logic: None,
            children: Vec::new(),
            children_before,
            content: FxHasher::default(),
        }
    }

    pub fn logic(&mut self) -> &mut Logic {
        self.logic.get_or_insert_default()
    }

    pub fn assign_together(&mut self, written: &[(&'static AttributeSpec, Formula)]) {
        let goes_first =
            |(spec, formula): &&(&AttributeSpec, Formula)| BodyRule::goes_first(spec, formula.expr.constant());
        let in_order = written.iter().filter(goes_first).chain(written.iter().filter(|it| !goes_first(it)));
        in_order.for_each(|(spec, formula)| self.assign(spec, formula));
    }

    fn assign(&mut self, spec: &'static AttributeSpec, formula: &Formula) {
        match (NodeAttribute::of(spec), formula.expr.constant()) {
            // The value is converted already, so it cannot be refused.
            (Some(attribute), Some(value)) => _ = self.attributes.set(attribute, Some(value)),
            (Some(_), None) => {
                self.logic().setup.push(Action::assign(Place::Node, [(spec, formula.clone())], &formula.span))
            }
            (None, _) => self.id = formula.fixed_text().unwrap_or_default(),
        }
    }

    pub fn finish(mut self) -> Prototype {
        if let Some(logic) = &mut self.logic {
            declare_counters(logic);
        }
        self.attributes.position.to_array().map(f64::to_bits).hash(&mut self.content);
        self.children.iter().for_each(|child| child.fingerprint.hash(&mut self.content));
        let Self { id, span, attributes, parts, logic, children, children_before, content, .. } = self;
        Prototype {
            id,
            span,
            attributes,
            parts,
            children_before,
            logic: logic.map(Arc::new),
            operand_of: None,
            children: children.into(),
            fingerprint: content.finish(),
        }
    }
}

/// Declares the counter of each `<repeatAction>` as a variable, unless the node has one of that name.
fn declare_counters(logic: &mut Logic) {
    let mut counters = Vec::new();
    for handler in logic.every_handler() {
        let Body::Steps(steps) = &handler.body else { continue };
        Step::visit(steps, &mut |step| {
            if let Step::Repeat { counter, .. } = step
                && let Some(name) = counter.fixed_text()
            {
                counters.push(VariableSpec::counter(name));
            }
        });
    }
    counters.into_iter().for_each(|counter| _ = logic.variables.declare(counter));
}

pub fn hash_attributes(element: &Element, hasher: &mut FxHasher) {
    element.attributes.iter().for_each(|attribute| (&attribute.name, &attribute.value.text).hash(hasher));
}

pub fn hash_subtree(element: &Element, hasher: &mut FxHasher) {
    // A few children are enough to tell siblings apart. Hashing a long mesh for every copy would be slow.
    const MOST_CHILDREN: usize = 4;
    (&element.name, element.text.as_ref().map(|text| &text.text)).hash(hasher);
    hash_attributes(element, hasher);
    element.children.iter().take(MOST_CHILDREN).for_each(|child| hash_subtree(child, hasher));
}
