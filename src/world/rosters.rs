//! Which nodes take part in what, in file order, so that no stage has to look at the others.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::NodeId;
use super::graph::{Activity, Node};
use crate::scene::{PartData, Trigger};
use crate::value::Text;
use crate::value::pattern::{is_address_pattern, is_pattern};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Role {
    Key(Text),
    Message(Text),
    MessagePattern,
    Address(Text),
    AddressPattern,
    Frame,
    Termination,
    Watch,
    Caption,
    Persist,
    Touch,
    Laser,
    Light,
    Fog,
    Viewpoint,
    Lens,
    Physics,
    Joint,
    Web,
    Fluid,
    Emitter,
    Avatar,
    Shared,
    Stream(Text),
    /// These are left once there is nothing more to wait for.
    Sounding,
    Interpolating,
    Joining,
}

pub type Roster = SmallVec<[NodeId; 8]>;

#[derive(Default)]
pub struct Rosters(FxHashMap<Role, BTreeMap<u64, NodeId>>);

impl Rosters {
    pub fn enrol(&mut self, id: NodeId, node: &Node) {
        roles(node).for_each(|role| self.join(role, node.order, id));
    }

    pub fn withdraw(&mut self, node: &Node) {
        roles(node).for_each(|role| self.leave(&role, node.order));
    }

    pub fn join(&mut self, role: Role, order: u64, id: NodeId) {
        self.0.entry(role).or_default().insert(order, id);
    }

    pub fn leave(&mut self, role: &Role, order: u64) {
        if let Some(members) = self.0.get_mut(role)
            && members.remove(&order).is_some()
            && members.is_empty()
        {
            self.0.remove(role);
        }
    }

    pub fn members(&self, role: &Role) -> impl Iterator<Item = NodeId> + use<'_> {
        self.0.get(role).into_iter().flat_map(|members| members.values().copied())
    }

    /// A copy, which stays as it is while scripts add and remove nodes.
    pub fn list(&self, role: &Role) -> Roster {
        self.members(role).collect()
    }

    /// The members of any of `roles`, each once.
    pub fn union(&self, roles: impl IntoIterator<Item = Role>) -> Roster {
        let rosters: SmallVec<[_; 4]> = roles.into_iter().filter_map(|role| self.0.get(&role)).collect();
        if let [only] = rosters[..] {
            return only.values().copied().collect();
        }
        let mut members: SmallVec<[_; 8]> = rosters.into_iter().flatten().collect();
        members.sort_unstable();
        members.dedup();
        members.into_iter().map(|(_, id)| *id).collect()
    }

    pub fn roles(&self) -> impl Iterator<Item = &Role> {
        self.0.keys()
    }
}

fn roles(node: &Node) -> impl Iterator<Item = Role> {
    let of_handlers = node.prototype.handlers().iter().filter_map(|handler| match &handler.trigger {
        Trigger::Key(key) => Some(Role::Key(key.clone())),
        Trigger::Message { name, .. } => {
            Some(if is_pattern(name) { Role::MessagePattern } else { Role::Message(name.clone()) })
        }
        Trigger::Address { pattern, .. } if is_address_pattern(pattern) => Some(Role::AddressPattern),
        Trigger::Address { pattern, .. } => Some(Role::Address(super::routing::rooted(pattern))),
        Trigger::Frame => Some(Role::Frame),
        Trigger::Termination => Some(Role::Termination),
        Trigger::Change(_) => Some(Role::Watch),
        Trigger::Timer { .. } | Trigger::Initialization | Trigger::Schedule => None,
    });
    let of_parts = node.parts.iter().filter_map(|live| match live.part.data {
        PartData::Touch(_) => Some(Role::Touch),
        PartData::Laser => Some(Role::Laser),
        PartData::Light(_) => Some(Role::Light),
        PartData::Viewpoint(_) => Some(Role::Viewpoint),
        PartData::Lens(_) => Some(Role::Lens),
        PartData::Fog(_) => Some(Role::Fog),
        PartData::Sound(_) => Some(Role::Sounding),
        PartData::Timing(_) => Some(Role::Interpolating),
        PartData::Forces(_) | PartData::Ground { .. } => Some(Role::Physics),
        PartData::Stream(_) => Some(Role::Joining),
        PartData::Avatar(_) => Some(Role::Avatar),
        PartData::Fluid(_) => Some(Role::Fluid),
        PartData::Emitter(_) => Some(Role::Emitter),
        PartData::Joint(_) => Some(Role::Joint),
        PartData::Shape(_) if live.part.settings.assets().spring_mesh.is_some() => Some(Role::Web),
        PartData::Shape(_) | PartData::Clip(_) | PartData::Transformation(_) | PartData::Environment(_) => None,
    });
    let has_captions = node.logic.as_ref().is_some_and(|logic| !logic.live_texts.is_empty());
    let persists = node.prototype.variables().iter().any(|variable| variable.persists);
    let streams = node.parts.iter().filter_map(|live| match &live.activity {
        Activity::Stream { joined } => joined.as_deref().cloned().map(Role::Stream),
        _ => None,
    });
    let of_node = [(has_captions, Role::Caption), (persists, Role::Persist), (node.attributes.shared, Role::Shared)];
    of_handlers.chain(of_parts).chain(streams).chain(of_node.into_iter().filter_map(|(has, role)| has.then_some(role)))
}
