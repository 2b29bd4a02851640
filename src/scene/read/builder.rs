//! Gathers a node's attributes, parts and children, and makes a prototype of them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::variables::set_variable;
use crate::diagnostic::Span;
use crate::expr::{Expr, Variable};
use crate::scene::variable::ItemKind;
use crate::scene::vocabulary::AttributeSpec;
use crate::scene::{
    Action, Attributes, Body, BodyRule, Builtin, Formula, Logic, NodeAttribute, Part, Place, Prototype, Step,
    VariableSpec,
};
use crate::source::Element;
use crate::value::{Text, Value};

/// A node that is still being read.
pub struct NodeBuilder {
    pub id: Text,
    pub is_root: bool,
    pub span: Span,
    pub attributes: Attributes,
    pub parts: SmallVec<[Arc<Part>; 2]>,
    pub logic: Option<Box<Logic>>,
    pub children: Vec<Arc<Prototype>>,
    pub children_before: SmallVec<[u32; 4]>,
    /// The keys of interpolators that become variables, if their names are still free at the end.
    pub keys: Vec<KeyVariable>,
    /// The `<animate>` elements whose handlers this node shares with its copies.
    pub shared_animations: FxHashSet<*const Element>,
    /// Hashes what is written, for the fingerprint.
    pub content: FxHasher,
}

pub struct KeyVariable {
    /// The index of its interpolator in the node, and its own among the keys.
    pub place: [usize; 2],
    pub variable: VariableSpec,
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
            keys: Vec::new(),
            shared_animations: FxHashSet::default(),
            content: FxHasher::default(),
        }
    }

    pub fn logic(&mut self) -> &mut Logic {
        self.logic.get_or_insert_default()
    }

    /// The id of a part that has none written. It is the part's number, as the inspector has it.
    pub fn next_part_id(&self) -> Text {
        format!("@{}", self.parts.len() + 1).into()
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
            self.keys.drain(..).for_each(|key| declare_key(logic, key));
            for name in Logic::POINTER.into_iter().filter(|_| logic.has_pointer) {
                logic.variables.declare(VariableSpec::single(name.into(), ItemKind::Float, Value::Number(0.0)));
            }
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
            logic: logic.map(Arc::from),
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

/// Makes a key a variable, which its interpolator then reads.
fn declare_key(logic: &mut Logic, KeyVariable { place: [interpolator, key], variable }: KeyVariable) {
    let name = variable.name.clone();
    if Builtin::named(&name).is_none() && logic.variables.declare(variable) {
        let own = Arc::get_mut(&mut logic.interpolators[interpolator]).expect("nothing shares it yet");
        let formula = &mut own.tracks[0].keys[key];
        let read = Expr::Variable(Box::new(Variable { node: None, name: Value::Text(name.clone()).into() }));
        let written = Formula { expr: std::mem::replace(&mut formula.expr, read), span: formula.span.clone() };
        if written.expr.is_live() {
            logic.setup.push(set_variable(name, written, formula.span.clone()));
        }
    }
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
