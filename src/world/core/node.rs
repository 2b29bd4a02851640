//! A live node and its parts.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use glam::Affine3A;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{NodeId, PartId};
use crate::scene::{
    Attributes, Duty, FluidRule, Logic, Part, PartData, PartKind, Prototype, Shape, SpringMesh, Widget,
};
use crate::snapshot::shared;
use crate::value::{Text, Value};

/// A node shares its prototype with its copies, and holds what can change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Node {
    pub id: Text,
    /// The `position` and `rotation` here can lag behind physics. Read those with `Core::attributes`.
    pub attributes: Attributes,
    pub variables: Box<[Value]>,
    pub parts: SmallVec<[LivePart; 1]>,
    #[serde(with = "shared")]
    pub prototype: Arc<Prototype>,
    /// The prototype's logic. It is repeated here because every message reads it.
    #[serde(with = "shared")]
    pub logic: Option<Arc<Logic>>,
    /// Whether the prototype has a `<stream>`. Every message reads this too.
    pub has_stream: bool,
    /// The node or an ancestor is disabled or removed.
    pub is_off: bool,
    pub is_removed: bool,
    /// The node's initialization has run.
    pub is_initialized: bool,
    /// Another copy of the scene moves and simulates the node.
    pub is_remote: bool,
    pub avatar_role: AvatarRole,
    pub parent: Option<NodeId>,
    pub children: Children,
    /// The node's index among the children of its parent's prototype, or `None` if a script created it.
    pub rank: Option<u32>,
    /// Sorts nodes in file order, and then in order of creation.
    pub order: u64,
    /// The highest `order` among the descendants that were made with this node.
    pub last_order: u64,
    /// Something was created below this node later, and so lies past `last_order`.
    pub has_later_descendants: bool,
}

/// Sorted by `order`. The oldest are often removed first, which must not move all the rest.
#[derive(Clone, Default, Serialize, Deserialize)]
#[expect(clippy::box_collection, reason = "most nodes have no children")]
pub struct Children(Option<Box<VecDeque<NodeId>>>);

impl Deref for Children {
    type Target = VecDeque<NodeId>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        static NONE: VecDeque<NodeId> = VecDeque::new();
        self.0.as_deref().unwrap_or(&NONE)
    }
}

impl DerefMut for Children {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0.get_or_insert_default()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LivePart {
    #[serde(with = "shared")]
    pub part: Arc<Part>,
    /// Systems keep what they know of the part under this id, which lasts through a reload.
    pub id: PartId,
    /// On the same scale as [`Node::order`].
    pub order: u64,
    /// A script has set this text, which ends any live expression in it.
    pub is_overwritten: bool,
    /// The part has ended, and another may have its id by now.
    pub is_removed: bool,
}

/// Where a step stands in a crossfade.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StepFade {
    /// It multiplies the node's own opacity.
    pub opacity: f32,
    pub is_leaving: bool,
}

impl StepFade {
    pub const NONE: Self = Self { opacity: 1.0, is_leaving: false };
}

/// What a node and its descendants are to the user of this copy of a shared scene.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum AvatarRole {
    #[default]
    None,
    /// Another user's avatar, which no sensor meets.
    Drone,
    /// The user's own avatar with the camera inside it. It is not drawn, and the mouse does not meet it.
    FirstPerson,
}

impl Node {
    /// Returns the prototype that the node had before.
    pub fn replace_prototype(&mut self, prototype: &Arc<Prototype>) -> Arc<Prototype> {
        (self.logic, self.has_stream) = (prototype.logic.clone(), prototype.has_stream());
        std::mem::replace(&mut self.prototype, prototype.clone())
    }

    /// The bytes that the node is charged against the `memory` limit.
    pub fn weight(&self) -> u64 {
        self.prototype.weight() + self.variables.iter().map(Value::weight).sum::<u64>()
    }

    /// Applies the node's `<transformation>` parts inside `pose`.
    pub(super) fn apply_transformations(&self, pose: Affine3A) -> Affine3A {
        self.part_data().fold(pose, |pose, data| match data {
            PartData::Transformation(transformation) => pose * *transformation,
            _ => pose,
        })
    }

    pub fn duty(&self) -> Option<&Duty> {
        self.logic.as_ref()?.duty.as_ref()
    }

    #[inline]
    pub fn widget(&self) -> Option<&Widget> {
        self.parts.first()?.part.data.widget()
    }

    pub fn part_data(&self) -> impl Iterator<Item = &PartData> {
        self.parts.iter().map(|live| &live.part.data)
    }

    pub fn has(&self, kind: PartKind) -> bool {
        self.part_data().any(|data| data.kind() == kind)
    }

    /// The node's shapes that have not ended, each with its index among the parts.
    #[inline]
    pub fn shapes(&self) -> impl Iterator<Item = (usize, &LivePart, &Shape)> {
        let parts = self.parts.iter().enumerate().filter(|(_, live)| !live.is_removed);
        let shapes = parts.filter_map(|(index, live)| Some((index, live, live.part.data.shape()?)));
        shapes.filter(|(.., shape)| !shape.is_shown_by_children)
    }

    pub fn fluid(&self) -> Option<&FluidRule> {
        self.part_data().find_map(|data| if let PartData::Fluid(rule) = data { Some(&**rule) } else { None })
    }

    /// The index of the node's `<graph>` among its parts, and the particles as they are written.
    pub fn spring_mesh(&self) -> Option<(usize, &Arc<SpringMesh>)> {
        let mut parts = self.parts.iter().enumerate();
        parts.find_map(|(index, live)| Some((index, live.part.settings.assets().spring_mesh.as_ref()?)))
    }

    /// The index of the node's `<stream>` among its parts, and the name that it has now.
    pub fn stream(&self) -> Option<(usize, &Text)> {
        let mut parts = self.part_data().enumerate();
        parts.find_map(|(index, data)| if let PartData::Stream(name) = data { Some((index, name)) } else { None })
    }
}
