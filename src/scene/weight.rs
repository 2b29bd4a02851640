//! What a live node is charged against the `memory` limit. These are fixed estimates and not the allocator's count, so
//! that a replay reaches the limit at the same node.

use super::parts::models::posed_bytes;
use super::{Body, Handler, Part, PartData, Prototype, Scene, Trigger, Widget, WidgetKind};
use crate::value::{FRAMES_PER_SECOND, Value};

const NODE_BYTES: u64 = 700;
const PART_BYTES: u64 = 300;
/// For the world's index of handlers. The handler itself is charged when it is read, because copies may share it.
const HANDLER_BYTES: u64 = 80;
const TIMER_BYTES: u64 = 400;
const ANIMATION_BYTES: u64 = 800;
const ACTION_BYTES: u64 = 400;
const BODY_BYTES: u64 = 5000;
const PARTICLE_BYTES: u64 = 300;
const WIDGET_BYTES: u64 = 1000;

impl Handler {
    fn weight(&self) -> u64 {
        HANDLER_BYTES
            + u64::from(matches!(self.trigger, Trigger::Timer { .. })) * TIMER_BYTES
            + u64::from(matches!(self.body, Body::Start(_))) * ANIMATION_BYTES
    }
}

impl Widget {
    /// Each property of a plot counts as a vector.
    fn weight(&self) -> u64 {
        let WidgetKind::Plot(plot) = &self.kind else { return WIDGET_BYTES };
        WIDGET_BYTES + (plot.seconds * FRAMES_PER_SECOND) as u64 * (plot.legend.len() * size_of::<[f64; 3]>()) as u64
    }
}

fn part_weight(part: &Part) -> u64 {
    let of_particles = if let PartData::Particles(particles) = &part.data { particles.weight() } else { 0 };
    let on_springs = part.settings.assets().spring_mesh.as_ref().map_or(0, |mesh| mesh.particles.len() as u64);
    PART_BYTES + posed_bytes(&part.settings) + of_particles + on_springs * PARTICLE_BYTES
}

impl Scene {
    /// About the bytes that it takes to keep: its assets, and its nodes with the text that they come from.
    pub fn weight(&self) -> u64 {
        self.asset_bytes + self.root.subtree().into_iter().map(Prototype::starting_weight).sum::<u64>()
    }
}

impl Prototype {
    /// The charge for this node alone. It excludes children, assets and the contents of variables.
    pub fn weight(&self) -> u64 {
        let of_logic = self.logic.as_ref().map_or(0, |logic| {
            logic.every_handler().map(|handler| handler.weight()).sum::<u64>()
                + (logic.setup.len() + logic.live_texts.len() + logic.bindings.len()) as u64 * ACTION_BYTES
                + (logic.variables.all().len() * size_of::<Value>()) as u64
        });
        NODE_BYTES
            + self.parts.iter().map(|part| part_weight(part)).sum::<u64>()
            + of_logic
            + self.widget().map_or(0, Widget::weight)
            + u64::from(self.attributes.needs_physics()) * BODY_BYTES
    }

    /// The node's weight, plus the initial contents of its variables.
    pub fn starting_weight(&self) -> u64 {
        self.weight() + self.variables().iter().map(|variable| variable.initial.weight()).sum::<u64>()
    }
}
