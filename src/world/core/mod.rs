//! What every system shares: nodes, their transforms and properties, the mailbox and the clock.
//! The core knows no system. It writes what happens to the [`ChangeLog`], and each system reads that.

mod clock;
mod dials;
mod dirty_set;
mod effect;
mod ids;
mod inherited;
mod layers;
mod log;
mod mailbox;
mod namesakes;
mod node;
mod nodes;
mod prefetch;
mod property;
mod roles;
mod transforms;
mod tree;
mod turns;
mod warnings;
mod writing;

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Limit, Result};
use crate::scene::{Environment, PartData, Scene};
use crate::snapshot::{random, shared};
use crate::value::Text;

pub use clock::Clock;
pub use dials::{Dial, Timebase};
pub use dirty_set::DirtySet;
pub use effect::{Effect, Named};
pub use ids::osc_spelling;
pub use inherited::Inherited;
pub use layers::Layer;
pub use log::{Change, ChangeLog, Cursor, ParticleWrite, Placed};
pub use mailbox::{Channel, Details, Event, Mailbox};
pub use node::{AvatarRole, LivePart, Node};
pub use nodes::{NodeId, Nodes, PartId};
pub use prefetch::{LOOK_AHEAD, prefetch};
pub use property::{ParticleField, Property};
pub use roles::{NodeSet, Role, RoleIndex};

#[derive(Clone, Serialize, Deserialize)]
pub struct Core {
    #[serde(with = "shared")]
    pub scene: Arc<Scene>,
    pub clock: Clock,
    /// The time of each `<clock>`, and of each `<step>` that has been entered.
    pub dials: BTreeMap<NodeId, Dial>,
    /// The time zone of the machine that runs the scene. Empty for UTC.
    pub machine_zone: Text,
    pub mailbox: Mailbox,
    pub turns: turns::Turns,
    pub log: ChangeLog,
    pub memory: MemoryUse,
    #[serde(with = "random")]
    pub random: fastrand::Rng,
    /// What this frame has caused so far. It is empty between frames.
    #[serde(skip)]
    pub effects: Vec<Effect>,
    /// Goes up whenever a persisted variable may have changed.
    pub persist_revision: u64,
    nodes: Nodes,
    transforms: transforms::Transforms,
    ids: ids::Ids,
    roles: RoleIndex,
    warnings: warnings::Warnings,
}

/// The bytes that count against the `memory` limit, beside the scene's assets.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct MemoryUse {
    /// Nodes and their variables.
    pub nodes: u64,
    /// Messages that wait for a timer.
    pub delayed: u64,
}

impl Core {
    /// fastrand's own shuffle draws a `usize`, and so gives another order in a browser, where that has 32 bits.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.random.u64(..=index as u64) as usize);
        }
    }

    /// Makes a core with no nodes, and with room for those of the scene.
    pub fn new(scene: Arc<Scene>) -> Self {
        let prototypes = scene.root.subtree();
        let (count, named) = (prototypes.len(), prototypes.iter().filter(|node| !node.id.is_empty()).count());
        Self {
            clock: Clock::default(),
            dials: BTreeMap::new(),
            machine_zone: Text::default(),
            mailbox: Mailbox::default(),
            turns: Default::default(),
            log: ChangeLog::default(),
            memory: MemoryUse::default(),
            // Forking keeps this stream apart from the one that the scene was loaded with.
            random: fastrand::Rng::with_seed(scene.seed).fork(),
            effects: Vec::new(),
            persist_revision: 0,
            nodes: Nodes::with_capacity(count),
            transforms: transforms::Transforms::with_capacity(count),
            ids: ids::Ids::with_capacity(named),
            roles: RoleIndex::default(),
            warnings: warnings::Warnings::for_scene(&scene),
            scene,
        }
    }

    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub fn roles(&self) -> &RoleIndex {
        &self.roles
    }

    pub fn environment(&self) -> Environment {
        match self[NodeId::ROOT].parts[0].part.data {
            PartData::Environment(environment) => environment,
            _ => unreachable!("the root's first part is the environment"),
        }
    }

    /// The name of the time zone that local times are in.
    pub fn zone(&self) -> &str {
        self.scene.time_zone.as_ref().unwrap_or(&self.machine_zone)
    }

    /// Whether keys and messages from the network reach a node. They pass over a step that is fading out.
    pub fn takes_input(&self, node: NodeId) -> bool {
        let is_leaving = || self.nodes.ancestors(node).any(|it| self.nodes.fade(it).is_leaving);
        !self[node].is_off && (self.nodes.fades.is_empty() || !is_leaving())
    }

    /// Checks that so many more bytes are within the `memory` limit.
    pub fn afford(&self, bytes: u64) -> Result<()> {
        self.scene.limits.check(Limit::Memory, self.scene.asset_bytes + self.memory.nodes + self.memory.delayed + bytes)
    }

    /// Marks the last frame of a run, in which sensors let go and sounds stop.
    pub fn end(&mut self) {
        self.clock.is_ending = true;
        self.log.changes.push(Change::Ending);
    }
}

impl Index<NodeId> for Core {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}
