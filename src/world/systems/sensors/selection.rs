//! What a sensor hovers over or has caught. Every in gets one out, and every catch one end-catch,
//! because all of them go through [`Selection::select`].

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::value::{FRAMES_PER_SECOND, Message, Text};
use crate::world::core::{Channel, Core, Event, NodeId};
use crate::world::systems::shapes::Hit;

#[derive(Clone, Serialize, Deserialize)]
pub struct Selection {
    pub hit: Option<Hit>,
    begins: Text,
    ends: Text,
}

impl Selection {
    /// Takes the names of the messages for a node that is selected, and for one that no longer is.
    pub fn new(begins: &'static str, ends: &'static str) -> Self {
        Self { hit: None, begins: Text::new_static(begins), ends: Text::new_static(ends) }
    }

    pub fn node(&self) -> Option<NodeId> {
        self.hit.map(|hit| hit.node)
    }

    /// Moves the selection to `hit`, telling both nodes.
    pub fn select(&mut self, core: &mut Core, hit: Option<Hit>) {
        let old = std::mem::replace(&mut self.hit, hit);
        if old.map(|old| old.node) == self.node() {
            return;
        }
        // The end goes first, so that a script sharing one highlight ends with it on.
        for (hit, name) in [(old, &self.ends), (hit, &self.begins)] {
            hit.inspect(|hit| tell(core, hit, name.clone(), Vec3::ZERO));
        }
    }
}

pub fn tell(core: &mut Core, hit: &Hit, name: Text, delta: Vec3) {
    let speed = delta.length() * FRAMES_PER_SECOND as f32;
    let event = Event { message: Message::named(name), point: hit.point, delta, speed, ..core.event() };
    core.mailbox.push(hit.node, Channel::Message, event);
}

/// Whether sensors must let go of a node, because it is hidden, disabled or removed, or the run ends.
pub fn is_closed(core: &Core, node: NodeId) -> bool {
    core.clock.is_ending || !core.nodes().is_on(node) || !core.inherited(node).is_shown
}
