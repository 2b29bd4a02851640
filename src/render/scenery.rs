//! What every camera draws from at one moment, and which live pictures that takes.

use std::collections::BTreeSet;

use super::motion::Moment;
use super::shadow_plan::ShadowDetail;
use super::shapes::Shapes;
use super::sources::{Shown, SourceTable};
use crate::scene::PartKind;
use crate::scene::media::isf::{Input, InputKind};
use crate::value::Value;
use crate::world::{Layer, LivePart, NodeId, PartId, Property, State};

pub struct Scenery<'a> {
    pub state: &'a State,
    pub shapes: &'a Shapes,
    pub sources: &'a SourceTable,
    pub moment: Moment,
    pub shadow_detail: ShadowDetail,
    /// The picture before was of this world too.
    pub is_same_world: bool,
}

impl Scenery<'_> {
    /// The live pictures that a camera needs: on what it sees, and in its effects.
    pub fn needed_by_camera(&self, camera: Layer) -> BTreeSet<PartId> {
        let (state, sources) = (self.state, self.sources);
        let seen = camera.and_then(|view| state.layer_seen_by(view));
        let on_particles = state.shown_parts(seen, PartKind::Particles).filter_map(|(node, live)| {
            sources.shown_by(live.part.settings.assets().texture.as_ref()?, node, state).live_part()
        });
        let in_effects =
            state.shown_parts(camera, PartKind::Effect).flat_map(|(node, live)| self.needed_by_shader(node, live));
        self.shapes.sources_shown_in(seen).chain(on_particles).chain(in_effects).collect()
    }

    /// The live pictures that a part's ISF shader reads.
    pub fn needed_by_shader(&self, node: NodeId, live: &LivePart) -> impl Iterator<Item = PartId> {
        let inputs = live.part.settings.shader().into_iter().flat_map(|isf| &isf.inputs);
        let images = inputs.filter(|input| input.kind == InputKind::Image);
        images.filter_map(move |input| self.linked_picture(&self.input_value(input, node, live)?, node)?.live_part())
    }

    /// The value of the variable that stands for an input of a part's ISF shader.
    pub fn input_value(&self, input: &Input, node: NodeId, live: &LivePart) -> Option<Value> {
        let index = self.state.node(node).prototype.variable_index(&input.variable_name(&live.part.settings.id))?;
        Some(self.state.value_of(node, Property::Variable(index)))
    }

    /// The picture that a value such as `#mirror` names on a node.
    pub fn linked_picture(&self, link: &Value, node: NodeId) -> Option<Shown> {
        self.sources.named(link.to_text().trim().strip_prefix('#')?, node, self.state)
    }
}
