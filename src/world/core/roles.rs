//! An index of the nodes that take part in each job, so that no stage has to look at the others.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{AvatarRole, Core, LivePart, Node, NodeId};
use crate::scene::{Duty, PartKind, Trigger};
use crate::value::Text;
use crate::value::pattern::{is_address_pattern, is_pattern};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// The node has a part of this kind. Shapes and transformations are too common to index.
    Part(PartKind),
    Cloth,
    Bound,
    Hours,
    /// The node is an `<audio_input>`.
    Listener,
    /// The node has a `<mesh>` that can move.
    Model,
    Key(Text),
    Message(Text),
    MessagePattern,
    Address(Text),
    AddressPattern,
    Frame,
    /// The node has a script or uniforms that belong to its turn in the drawing.
    Drawing,
    /// The node has `mouse_x` and `mouse_y`.
    Pointer,
    Termination,
    Watch,
    LiveText,
    /// The node is a widget with a `for`.
    Tied,
    Persist,
    Shared,
    FirstPerson,
}

/// A copy of some members, which stays as it is while scripts add and remove nodes.
type NodeList = SmallVec<[NodeId; 8]>;

/// Nodes in file order. A reload changes that order, so it must empty every set.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NodeSet(BTreeMap<u64, NodeId>);

impl NodeSet {
    pub fn insert(&mut self, id: NodeId, node: &Node) {
        self.0.insert(node.order, id);
    }

    pub fn remove(&mut self, node: &Node) {
        self.0.remove(&node.order);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = NodeId> + use<'_> {
        self.0.values().copied()
    }

    pub fn list(&self) -> NodeList {
        self.iter().collect()
    }

    /// Keeps this set to the nodes with a part of one kind that may have something to do. A node enters when it
    /// is added, toggled or has a part set. The set's owner takes it out again when it comes to rest.
    pub fn wake(&mut self, kind: PartKind, change: super::Change, core: &Core) {
        use super::Change::{Added, PartSet, Reloaded, Removed, Toggled};
        match change {
            Added(id) | Toggled(id) | PartSet { node: id, .. } if !core[id].is_removed && core[id].has(kind) => {
                self.insert(id, &core[id])
            }
            Removed(id) => self.remove(&core[id]),
            Reloaded => self.0.clear(),
            _ => {}
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RoleIndex(FxHashMap<Role, NodeSet>);

impl RoleIndex {
    pub(super) fn add_node(&mut self, id: NodeId, node: &Node) {
        for_each_role(node, |role| self.set(role, id, node, true));
    }

    pub(super) fn remove_node(&mut self, id: NodeId, node: &Node) {
        for_each_role(node, |role| self.set(role, id, node, false));
    }

    pub(super) fn set(&mut self, role: Role, id: NodeId, node: &Node, is_member: bool) {
        if is_member {
            return self.0.entry(role).or_default().insert(id, node);
        }
        if let Some(members) = self.0.get_mut(&role) {
            members.remove(node);
            if members.is_empty() {
                self.0.remove(&role);
            }
        }
    }

    #[inline]
    pub fn members(&self, role: &Role) -> impl Iterator<Item = NodeId> + use<'_> {
        self.0.get(role).into_iter().flat_map(NodeSet::iter)
    }

    #[inline]
    pub fn list(&self, role: &Role) -> NodeList {
        self.0.get(role).map(NodeSet::list).unwrap_or_default()
    }

    /// The members of any of `roles`, each once and in file order.
    pub fn union(&self, roles: impl IntoIterator<Item = Role>) -> NodeList {
        let sets: SmallVec<[_; 4]> = roles.into_iter().filter_map(|role| self.0.get(&role)).collect();
        if let [only] = sets[..] {
            return only.list();
        }
        let mut members: SmallVec<[_; 8]> = sets.into_iter().flat_map(|set| &set.0).collect();
        members.sort_unstable();
        members.dedup();
        members.into_iter().map(|(_, id)| *id).collect()
    }

    /// The roles that have members, in no set order.
    pub fn in_use(&self) -> impl Iterator<Item = &Role> {
        self.0.keys()
    }
}

impl Core {
    /// Whether a handler names this very key.
    pub fn binds_key(&self, key: &str) -> bool {
        self.roles.members(&Role::Key(key.into())).next().is_some()
    }

    /// Every part of one kind with its node, in the nodes' file order.
    pub fn parts(&self, kind: PartKind) -> impl Iterator<Item = (NodeId, &LivePart)> {
        self.roles.members(&Role::Part(kind)).flat_map(move |id| {
            self[id].parts.iter().filter(move |live| live.part.data.kind() == kind).map(move |live| (id, live))
        })
    }

    /// As [`parts`](Self::parts), but only on nodes that are enabled. Ancestors come before their descendants.
    pub fn enabled_parts(&self, kind: PartKind) -> impl Iterator<Item = (NodeId, &LivePart)> {
        self.parts(kind).filter(|(id, _)| !self[*id].is_off)
    }
}

fn for_each_role(node: &Node, mut visit: impl FnMut(Role)) {
    let of_handlers = node.prototype.handlers().iter().filter_map(|handler| match &handler.trigger {
        Trigger::Key { key, .. } | Trigger::KeyUp(key) => Some(Role::Key(key.clone())),
        Trigger::Message { name, .. } if is_pattern(name) => Some(Role::MessagePattern),
        Trigger::Message { name, .. } => Some(Role::Message(name.clone())),
        Trigger::Address { pattern, .. } if is_address_pattern(pattern) => Some(Role::AddressPattern),
        Trigger::Address { pattern, .. } => Some(Role::Address(pattern.clone())),
        Trigger::Frame => Some(Role::Frame),
        Trigger::Drawing => Some(Role::Drawing),
        Trigger::Termination => Some(Role::Termination),
        Trigger::Change(_) => Some(Role::Watch),
        Trigger::Timer { .. } | Trigger::Initialization | Trigger::Schedule => None,
    });
    let kinds = node.part_data().map(|data| data.kind());
    let of_parts = kinds.filter(|kind| !matches!(kind, PartKind::Shape | PartKind::Transformation)).map(Role::Part);
    of_handlers.chain(of_parts).for_each(&mut visit);
    let mut visit_if = |has_role: bool, role: Role| has_role.then(|| visit(role));
    visit_if(node.spring_mesh().is_some(), Role::Cloth);
    visit_if(node.parts.iter().any(|live| live.part.settings.assets().rig.is_some()), Role::Model);
    visit_if(node.parts.iter().any(|live| live.part.settings.assets().inputs.is_some()), Role::Drawing);
    visit_if(node.widget().is_some_and(|widget| !widget.references.is_empty()), Role::Tied);
    visit_if(node.attributes.shared, Role::Shared);
    visit_if(node.avatar_role == AvatarRole::FirstPerson, Role::FirstPerson);
    let Some(logic) = &node.logic else { return };
    visit_if(!logic.live_texts.is_empty(), Role::LiveText);
    visit_if(logic.variables.all().iter().any(|variable| variable.persists), Role::Persist);
    visit_if(!logic.bindings.is_empty(), Role::Bound);
    visit_if(!logic.hours.is_empty(), Role::Hours);
    visit_if(matches!(logic.duty, Some(Duty::Listener(_))), Role::Listener);
    visit_if(logic.has_pointer, Role::Pointer);
}
