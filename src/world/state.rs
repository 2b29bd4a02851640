//! The parts of a running scene, side by side. Each module adds the methods of its own stage.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::animation::Animations;
use super::camera::Camera;
use super::graph::Graph;
use super::ids::Ids;
use super::mailbox::Mailbox;
use super::rosters::Rosters;
use super::routing::Complaints;
use super::sensors::Sensors;
use super::shapes::Shapes;
use super::timers::Timers;
use super::{Effect, Named, NodeId};
use crate::diagnostic::{Cause, Problem, Span};
use crate::scene::{Environment, PartData, Scene};
use crate::value::{FRAMES_PER_SECOND, Text, Value};

pub struct State {
    pub scene: Arc<Scene>,
    pub frame: u64,
    /// Goes up whenever a persisted variable may have changed.
    pub persist_revision: u64,
    pub(super) is_ending: bool,
    pub(super) graph: Graph,
    pub(super) ids: Ids,
    pub(super) rosters: Rosters,
    pub(super) shapes: Shapes,
    pub(super) camera: Camera,
    pub(super) sensors: Sensors,
    pub(super) mailbox: Mailbox,
    pub(super) timers: Timers,
    pub(super) animations: Animations,
    pub(super) watches: FxHashMap<NodeId, Vec<super::watches::Watch>>,
    pub(super) physics: Option<Box<super::physics::Physics>>,
    pub(super) webs: super::physics::Webs,
    pub(super) sounds: super::sounds::Sounds,
    pub(super) sharing: super::sharing::Sharing,
    pub(super) fluids: super::fluids::Fluids,
    pub(super) complaints: Complaints,
    pub(super) effects: Vec<Effect>,
    pub(super) random: fastrand::Rng,
    /// A reading of the wall clock, and the scene time that it was taken at.
    pub(super) wall_clock: (f64, f64),
    /// Stored values, by node and name, waiting for their node to be made.
    pub(super) restored: FxHashMap<(Text, Text), Value>,
    /// The spans keep their files alive, without which a key could come to mean another place.
    faulted: (FxHashSet<(usize, u32)>, Vec<Span>),
    /// Places with the hint, which names it, of a limit that was passed there.
    refused: FxHashSet<((usize, u32), Option<String>)>,
}

impl State {
    pub(super) fn new(scene: Arc<Scene>) -> Self {
        let mut state = Self {
            frame: 0,
            persist_revision: 0,
            is_ending: false,
            graph: Graph::default(),
            ids: Ids::default(),
            rosters: Rosters::default(),
            shapes: Shapes::default(),
            camera: Camera::new(scene.size),
            sensors: Sensors::default(),
            mailbox: Mailbox::default(),
            timers: Timers::default(),
            animations: Animations::default(),
            watches: FxHashMap::default(),
            physics: None,
            webs: Default::default(),
            sounds: Default::default(),
            sharing: Default::default(),
            fluids: Default::default(),
            complaints: Complaints::default(),
            effects: Vec::new(),
            // Another stream than the one that the scene was loaded with.
            random: fastrand::Rng::with_seed(scene.seed).fork(),
            wall_clock: (0.0, 0.0),
            restored: FxHashMap::default(),
            faulted: Default::default(),
            refused: Default::default(),
            scene: scene.clone(),
        };
        state.forget_faults();
        let nodes = scene.root.subtree();
        state.graph.reserve(nodes.len());
        state.shapes.reserve(nodes.len());
        state.ids.reserve(nodes.iter().filter(|node| !node.id.is_empty()).count());
        state.instantiate(&scene.root, None, None);
        state
    }

    pub(super) fn start_frame(&mut self, is_first: bool) {
        self.frame += u64::from(!is_first);
        self.mailbox.start_frame();
    }

    pub fn now(&self) -> f64 {
        self.frame as f64 / FRAMES_PER_SECOND
    }

    pub fn wall_time(&self) -> f64 {
        self.wall_clock.0 + (self.now() - self.wall_clock.1)
    }

    pub fn environment(&self) -> Environment {
        match self.graph[NodeId::ROOT].parts[0].part.data {
            PartData::Environment(environment) => environment,
            _ => unreachable!("the root's first part is the environment"),
        }
    }

    #[inline]
    pub(super) fn named(&self, node: NodeId) -> Named {
        Named { node, label: self.label(node) }
    }

    /// Reports a fault, unless its place has had one. Each limit is worth one more.
    pub(super) fn fault(&mut self, problem: Problem, span: &Span) {
        if span.file.path.as_os_str() == crate::scene::RECEIVED {
            // Each of these is a new place, so remembering them would never end.
            self.complain(|_| problem.about("a received action"));
        } else if self.faulted.0.insert(span.key())
            | (problem.cause == Cause::Limit && self.refused.insert((span.key(), problem.hint.clone())))
        {
            self.faulted.1.push(span.clone());
            self.warn(problem, Some(span.clone()));
        }
    }

    pub(super) fn has_faulted(&self, span: &Span) -> bool {
        self.faulted.0.contains(&span.key())
    }

    pub(super) fn warn(&mut self, problem: Problem, span: Option<Span>) {
        self.effects.push(Effect::Warning(Box::new(problem.warning(span))));
    }

    pub(super) fn forget_faults(&mut self) {
        self.refused.clear();
        self.faulted = (self.scene.warned.iter().map(Span::key).collect(), Vec::new());
    }
}
