//! The times that clocks and steps keep. Each is a straight line against scene time, which starts anew wherever its rate
//! changes. So the time is exact between frames, and rounding does not add up from frame to frame.

use serde::{Deserialize, Serialize};

use super::{Core, NodeId};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::Duty;

/// The `<clock>` or `<step>` that something is timed on, or `None` for scene time.
pub type Timebase = Option<NodeId>;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Dial {
    /// What it read at the scene time `since`.
    pub reading: f64,
    pub since: f64,
    /// 0 while it is stopped.
    pub rate: f64,
    /// For a step, the `<clock>` whose rate it has.
    pub follows: Option<NodeId>,
}

impl Dial {
    const SCENE: Self = Self { reading: 0.0, since: 0.0, rate: 1.0, follows: None };

    #[inline]
    pub fn at(&self, scene_time: f64) -> f64 {
        self.reading + (scene_time - self.since) * self.rate
    }

    /// The scene time at which it shows `reading`, at its present rate.
    pub fn when(&self, reading: f64) -> f64 {
        match self.rate {
            0.0 if reading > self.reading => f64::INFINITY,
            0.0 => self.since,
            rate => self.since + (reading - self.reading) / rate,
        }
    }
}

impl Core {
    /// A clock that is gone, or a step that has not been entered, gives scene time.
    #[inline]
    pub fn dial(&self, timebase: Timebase) -> Dial {
        timebase.and_then(|owner| self.dials.get(&owner).copied()).unwrap_or(Dial::SCENE)
    }

    /// What a node's timers count on: the nearest step or `clock` attribute, at the node or above it.
    pub fn timebase(&self, node: NodeId) -> Timebase {
        if self.dials.is_empty() {
            return None;
        }
        let is_step = |node: NodeId| matches!(self[node].duty(), Some(Duty::Step { .. }));
        let owner = self.nodes.ancestors(node).find(|it| is_step(*it) || self[*it].attributes.clock.is_some())?;
        if is_step(owner) {
            Some(owner)
        } else {
            self.named_clock(self[owner].attributes.clock.as_ref()?, owner).ok()?
        }
    }

    /// The root stands for scene time.
    pub fn named_clock(&self, name: &str, from: NodeId) -> Result<Timebase> {
        let node = self.require(name, from)?;
        match self[node].duty() {
            Some(Duty::Clock | Duty::Step { .. }) => Ok(Some(node)),
            _ if node == self.named_root() => Ok(None),
            _ => Err(Problem::missing(format!("{} is no clock", quoted(name)))
                .hint("name a `<clock>`, or `root` for scene time")),
        }
    }
}
