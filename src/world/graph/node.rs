//! A live node and its parts.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::Affine3A;
use smallvec::SmallVec;

use super::NodeId;
use crate::scene::{Attributes, Logic, Part, PartData, Prototype};
use crate::value::{Text, Value};
use crate::world::ShapeId;
use crate::world::interpolation::Progress;
use crate::world::sensors::Touched;
use crate::world::sharing::Presence;
use crate::world::sounds::Take;

/// A shared prototype, and what has changed. What a message or an animation reads comes first, and
/// so is fetched together.
#[repr(C)]
pub struct Node {
    pub id: Text,
    pub variables: Box<[Value]>,
    /// Its prototype's.
    pub logic: Option<Arc<Logic>>,
    pub has_stream: bool,
    /// It or an ancestor is disabled or removed.
    pub is_off: bool,
    pub is_removed: bool,
    /// Its initialization is still to run.
    pub is_unborn: bool,
    /// Another copy of the scene moves it, and simulates it.
    pub is_remote: bool,
    /// Something was created below it later.
    pub has_grafts: bool,
    pub presence: Presence,
    /// Its position and rotation have not followed `simulated` yet, since few bodies are ever asked for them.
    pub pose_lags: bool,
    /// Where physics has a physical node. Its position and rotation then follow from this, not the
    /// other way round; setting one of them clears it.
    pub simulated: Option<Box<Affine3A>>,
    pub attributes: Attributes,
    pub prototype: Arc<Prototype>,
    pub parent: Option<NodeId>,
    /// By `order`. The oldest are often removed first, which must not move all the rest.
    pub children: VecDeque<NodeId>,
    /// Its place among its parent's prototype's children; `None` if a script created it.
    pub rank: Option<u32>,
    /// File order, and then order of creation.
    pub order: u64,
    /// Its descendants' orders end here, but for those that `has_grafts` tells of.
    pub last_order: u64,
    pub parts: SmallVec<[LivePart; 1]>,
}

pub struct LivePart {
    pub part: Arc<Part>,
    pub order: u64,
    pub activity: Activity,
    /// A script has set this text, which ends any live expression in it.
    pub is_overwritten: bool,
}

/// What a part is in the middle of. It travels with the part through a reload.
#[derive(Default)]
pub enum Activity {
    #[default]
    None,
    Shape(ShapeId),
    Voice {
        take: Option<Box<Take>>,
        restarts: bool,
    },
    Touching(Box<Touched>),
    Schedule(Box<Progress>),
    Stream {
        joined: Option<Box<Text>>,
    },
}

impl Node {
    /// Returns the one that it had.
    pub fn take_prototype(&mut self, prototype: &Arc<Prototype>) -> Arc<Prototype> {
        (self.logic, self.has_stream) = (prototype.logic.clone(), prototype.has_stream());
        std::mem::replace(&mut self.prototype, prototype.clone())
    }

    pub fn weight(&self) -> u64 {
        self.prototype.weight() + self.variables.iter().map(Value::weight).sum::<u64>()
    }

    /// From the space of its shapes and children to its parent's.
    pub fn inner_pose(&self) -> Affine3A {
        self.inside(self.attributes.pose())
    }

    pub fn part_data(&self) -> impl Iterator<Item = &PartData> {
        self.parts.iter().map(|live| &live.part.data)
    }

    pub fn has(&self, wanted: impl Fn(&PartData) -> bool) -> bool {
        self.part_data().any(wanted)
    }

    pub(super) fn inside(&self, pose: Affine3A) -> Affine3A {
        self.parts.iter().fold(pose, |pose, live| match &live.part.data {
            PartData::Transformation(transformation) => pose * *transformation,
            _ => pose,
        })
    }
}
