//! A node as it was loaded. The world makes live nodes from prototypes, and copies share one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::parts::passes::TextureVariable;
use super::{
    Action, Animate, Attributes, Binding, Body, Duty, Formula, Handler, Handlers, Hours, Interpolator, Part, PartKind,
    VariableSpec, Variables, Widget,
};
use crate::diagnostic::Span;
use crate::snapshot::{shareable, shared};
use crate::value::Text;

/// A node as its file describes it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Prototype {
    pub id: Text,
    pub span: Span,
    pub attributes: Attributes,
    #[serde(with = "shared")]
    pub parts: SmallVec<[Arc<Part>; 2]>,
    /// For each part, how many children are written before it.
    pub children_before: SmallVec<[u32; 4]>,
    #[serde(with = "shared")]
    pub logic: Option<Arc<Logic>>,
    /// The index, among its parent's parts, of the `<csg>` that it is written in.
    pub operand_of: Option<u32>,
    #[serde(with = "shared")]
    pub children: Box<[Arc<Prototype>]>,
    /// A hash of how the node is written. A reload uses it to recognise a node that has no id.
    pub fingerprint: u64,
}

shareable!(Prototype);

impl Prototype {
    pub fn handlers(&self) -> &[Arc<Handler>] {
        self.logic.as_ref().map_or(&[], |logic| logic.handlers.all())
    }

    pub fn variables(&self) -> &[VariableSpec] {
        self.logic.as_ref().map_or(&[], |logic| logic.variables.all())
    }

    #[inline]
    pub fn variable_index(&self, name: &str) -> Option<usize> {
        self.logic.as_ref()?.variables.index_of(name)
    }

    pub fn duty(&self) -> Option<&Duty> {
        self.logic.as_ref()?.duty.as_ref()
    }

    pub fn widget(&self) -> Option<&Widget> {
        self.parts.first()?.data.widget()
    }

    /// The `<bind>` that sets this property, or one axis of it.
    pub fn binding_of(&self, name: &str) -> Option<&Binding> {
        let sets_it = |binding: &&Arc<Binding>| binding.words_of.is_none() && names_property(&binding.property, name);
        self.logic.as_ref()?.bindings.iter().find(sets_it).map(Arc::as_ref)
    }

    /// The first `<animate>` that moves this property, or one axis of it.
    pub fn animation_of(&self, name: &str) -> Option<&Animate> {
        self.handlers().iter().find_map(|handler| match &handler.body {
            Body::Start(animate) if names_property(&animate.property, name) => Some(&**animate),
            _ => None,
        })
    }

    pub fn has_stream(&self) -> bool {
        self.has_part(PartKind::Stream)
    }

    pub fn has_part(&self, kind: PartKind) -> bool {
        self.parts.iter().any(|part| part.data.kind() == kind)
    }

    /// This node and all its descendants, parents first.
    pub fn subtree(&self) -> Vec<&Self> {
        let mut nodes = vec![self];
        let mut visited = 0;
        while let Some(node) = nodes.get(visited) {
            nodes.extend(node.children.iter().map(Arc::as_ref));
            visited += 1;
        }
        nodes
    }
}

fn names_property(written: &Formula, name: &str) -> bool {
    written.fixed_text().is_some_and(|it| it == name || name == "position" && matches!(it.as_str(), "x" | "y" | "z"))
}

/// A node's variables, scripts and animations.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Logic {
    pub variables: Variables,
    /// Sets the attributes whose values read variables. It runs when the node is made.
    pub setup: Vec<Action>,
    /// Sets the texts and stream names that read variables. It runs on every frame.
    pub live_texts: Vec<Action>,
    pub handlers: Handlers,
    #[serde(with = "shared")]
    pub interpolators: Vec<Arc<Interpolator>>,
    #[serde(with = "shared")]
    pub bindings: Vec<Arc<Binding>>,
    /// Each with the index of its variable.
    pub hours: Vec<(usize, Hours)>,
    pub duty: Option<Duty>,
    pub textures: Vec<TextureVariable>,
    /// The node holds VC's `<environment>`, and so has the variables in [`Logic::POINTER`].
    pub has_pointer: bool,
}

shareable!(Logic);

impl Logic {
    pub const POINTER: [&str; 2] = ["mouse_x", "mouse_y"];

    /// Whether one can stand in for the other: both have the same handlers and equal variables, and nothing more.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_plain = |logic: &Self| {
            logic.setup.is_empty()
                && logic.live_texts.is_empty()
                && logic.interpolators.is_empty()
                && logic.bindings.is_empty()
        };
        is_plain(self)
            && is_plain(other)
            && (&self.hours, &self.duty, &self.textures) == (&other.hours, &other.duty, &other.textures)
            && self.variables.all() == other.variables.all()
            && self.handlers.all().iter().map(Arc::as_ptr).eq(other.handlers.all().iter().map(Arc::as_ptr))
    }

    pub fn has_same_live_words(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other]
            .map(|logic| logic.bindings.iter().filter_map(|it| Some((it.words_of?, &it.value, &it.inputs))));
        self.live_texts == other.live_texts && ours.eq(theirs)
    }

    /// The node's own handlers, and those of its schedules.
    pub fn every_handler(&self) -> impl Iterator<Item = &Arc<Handler>> {
        let schedules = self.interpolators.iter().flat_map(|interpolator| &interpolator.schedules);
        self.handlers
            .all()
            .iter()
            .chain(schedules.flat_map(|schedule| schedule.on_update.iter().chain(&schedule.on_completion)))
    }
}
