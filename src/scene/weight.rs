//! What a live node is charged against the `memory` limit. These are round
//! estimates, and not the allocator's own count, so that a replay is refused at the very same node.

use super::{Body, Handler, Prototype, Trigger};
use crate::value::Value;

const A_NODE: u64 = 700;
const A_PART: u64 = 300;
/// Its place on a roster. The handler itself is charged as it is read, and copies may share it.
const A_HANDLER: u64 = 80;
const A_TIMER: u64 = 400;
const AN_ANIMATION: u64 = 800;
const AN_ACTION: u64 = 400;
const A_BODY: u64 = 5000;
const A_PARTICLE: u64 = 300;

impl Handler {
    fn weight(&self) -> u64 {
        A_HANDLER
            + u64::from(matches!(self.trigger, Trigger::Timer { .. })) * A_TIMER
            + u64::from(matches!(self.body, Body::Start(_))) * AN_ANIMATION
    }
}

impl Prototype {
    /// Without its children, its assets, and what its variables hold.
    pub fn weight(&self) -> u64 {
        let of_logic = self.logic.as_ref().map_or(0, |logic| {
            logic.every_handler().map(|handler| handler.weight()).sum::<u64>()
                + (logic.setup.len() + logic.live_texts.len()) as u64 * AN_ACTION
                + (logic.variables.all().len() * size_of::<Value>()) as u64
        });
        let webs = self.parts.iter().filter_map(|part| part.settings.assets().spring_mesh.as_ref());
        A_NODE
            + self.parts.len() as u64 * A_PART
            + of_logic
            + u64::from(self.attributes.needs_physics()) * A_BODY
            + webs.map(|web| web.particles.len() as u64 * A_PARTICLE).sum::<u64>()
    }

    /// With its variables as they start.
    pub fn starting_weight(&self) -> u64 {
        self.weight() + self.variables().iter().map(|variable| variable.initial.weight()).sum::<u64>()
    }
}
