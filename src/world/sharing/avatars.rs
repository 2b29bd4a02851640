//! `<avatar>`: a node for each user. This copy's own is the pilot, and the others are drones that follow theirs.

use std::rc::Rc;

use glam::Affine3A;

use super::poses::{FRAMES_BETWEEN_POSES, Glide, POSE, Pose};
use crate::diagnostic::Result;
use crate::mesh::inverse;
use crate::scene::vocabulary::stream;
use crate::scene::{self, PartData};
use crate::value::hub::{Entry, HubRequest, Session, avatar_stream};
use crate::value::{Text, Value};
use crate::world::property::Property;
use crate::world::rosters::Role;
use crate::world::{NodeId, Runtime, State};

/// How a node and all below it stand to this copy's user.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Presence {
    #[default]
    Usual,
    /// Closed to every sensor.
    Drone,
    /// Around the camera: not drawn, and closed to the mouse.
    Eye,
}

pub struct Avatar {
    /// `None` if it could not be made. A script may also have removed it.
    node: Option<NodeId>,
    /// The node that holds the `<avatar>`, and the template that it named.
    origin: (NodeId, Text),
    /// For the pilot, what was last sent. For a drone, `None` until its pilot has said where it is.
    glide: Option<Glide>,
}

impl Runtime {
    /// Gives each user the avatar that the scene now asks for.
    pub(in crate::world) fn make_avatars(self: &Rc<Self>) {
        let mut state = self.state.borrow_mut();
        let origin = state.avatar_rule().map(|(holder, rule)| (holder, rule.template.clone()));
        let outdated = state.sharing.avatars.iter().filter(|(_, avatar)| Some(&avatar.origin) != origin.as_ref());
        outdated
            .map(|(session, _)| *session)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|session| state.remove_avatar(session));
        let Some(origin) = origin else { return };
        let lacking = state.sharing.users.iter().filter(|(session, _)| !state.sharing.avatars.contains_key(session));
        let mut born = Vec::new();
        for (session, name) in lacking.map(|(session, name)| (*session, name.clone())).collect::<Vec<_>>() {
            let made = state.make_avatar(&origin, session, name);
            let node = made.map_err(|problem| state.complain(|_| problem.about("no avatar is made"))).ok();
            let pose = state.sharing.stored(&avatar_stream(session), POSE).and_then(|values| Pose::from_values(values));
            state
                .sharing
                .avatars
                .insert(session, Avatar { node, origin: origin.clone(), glide: pose.map(Glide::resting_at) });
            born.extend(node.map(|node| state.graph.subtree(node)).unwrap_or_default());
        }
        drop(state);
        self.set_up(&born);
    }
}

impl State {
    fn avatar_rule(&self) -> Option<(NodeId, &scene::Avatar)> {
        self.rosters.members(&Role::Avatar).find_map(|holder| {
            let mut data = self.graph[holder].part_data();
            data.find_map(|data| if let PartData::Avatar(rule) = data { Some((holder, &**rule)) } else { None })
        })
    }

    fn make_avatar(&mut self, (holder, template): &(NodeId, Text), session: Session, name: Text) -> Result<NodeId> {
        let node = self.create(template, *holder, Some(format!("avatar_{session}").into()), &self.event())?;
        let is_pilot = self.sharing.session == Some(session);
        for (variable, value) in scene::Avatar::VARIABLES.into_iter().zip([
            Value::Int(session as i64),
            Value::Text(name),
            Value::Bool(is_pilot),
        ]) {
            self.set_named(node, variable, &value)?;
        }
        if let Some((index, _)) = self.stream_of(node) {
            self.set(node, Property::Part(index, stream::NAME.spec), &Value::Text(avatar_stream(session)))?;
        }
        if !is_pilot {
            (self.graph[node].presence, self.graph[node].is_remote) = (Presence::Drone, true);
        }
        Ok(node)
    }

    pub(super) fn remove_avatar(&mut self, session: Session) {
        let node = self.sharing.avatars.remove(&session).and_then(|avatar| avatar.node);
        // Only the root cannot be removed.
        node.filter(|node| self.exists(*node)).into_iter().for_each(|node| _ = self.remove(node));
    }

    pub(super) fn take_avatar_change(&mut self, author: Session, entry: &Entry) {
        let is_a_drones =
            self.sharing.session != Some(author) && entry.name == POSE && entry.stream == avatar_stream(author);
        if let Some(avatar) = self.sharing.avatars.get_mut(&author).filter(|_| is_a_drones)
            && let Some(pose) = Pose::from_values(&entry.values)
        {
            avatar.glide.get_or_insert(Glide::resting_at(pose)).aim(pose);
        }
    }

    /// The pilot, if the camera is inside it.
    pub(in crate::world) fn eye(&self) -> Option<NodeId> {
        let pilot = self.sharing.avatars.get(&self.sharing.session?)?.node?;
        self.graph.get(pilot).filter(|node| node.presence == Presence::Eye).map(|_| pilot)
    }

    /// Puts drones where their pilots are, and a pilot that rides on the camera there.
    pub(in crate::world) fn move_avatars(&mut self) {
        let mut avatars = std::mem::take(&mut self.sharing.avatars);
        for (session, avatar) in &mut avatars {
            match (avatar.node.filter(|node| self.exists(*node)), &mut avatar.glide) {
                (Some(pilot), _) if self.sharing.session == Some(*session) => self.ride_the_camera(pilot),
                (Some(drone), Some(glide)) => self.take_pose(drone, glide.advance()),
                _ => {}
            }
        }
        self.sharing.avatars = avatars;
    }

    fn ride_the_camera(&mut self, pilot: NodeId) {
        let offset = self.avatar_rule().and_then(|(_, rule)| rule.rides.then_some(rule.offset));
        let presence = if offset == Some(None) { Presence::Eye } else { Presence::Usual };
        if std::mem::replace(&mut self.graph[pilot].presence, presence) != presence {
            self.graph.mark_stale(pilot);
        }
        let Some(offset) = offset else { return };
        self.refresh_placements();
        let Some(to_parent) = inverse(&self.graph.parent_placement(pilot).world) else { return };
        let pose = to_parent * self.view().pose * Affine3A::from_translation(offset.unwrap_or_default());
        self.graph.settle_pose(pilot);
        let node = &mut self.graph[pilot];
        let before = (node.attributes.position, node.attributes.rotation);
        node.attributes.take_pose(&pose);
        if (node.attributes.position, node.attributes.rotation) != before {
            node.simulated = None;
            self.graph.mark_stale(pilot);
        }
    }

    pub(in crate::world) fn post_pilots_pose(&mut self) {
        let Some(session) = self.sharing.session.filter(|_| self.frame.is_multiple_of(FRAMES_BETWEEN_POSES)) else {
            return;
        };
        let Some(pilot) = self.sharing.avatars.get(&session).and_then(|it| it.node).filter(|it| self.exists(*it))
        else {
            return;
        };
        let (pose, stream) = (self.pose(pilot), avatar_stream(session));
        let sent =
            self.sharing.avatars.get_mut(&session).and_then(|avatar| avatar.glide.replace(Glide::resting_at(pose)));
        if sent.is_none_or(|sent| sent.target != pose) {
            self.post(&stream, POSE, HubRequest::Refresh(pose.to_values()));
        }
    }

    /// After a break the hub may have forgotten the pilot's pose, and drones have missed theirs.
    pub(super) fn reset_avatars(&mut self) {
        let super::Sharing { avatars, stored, .. } = &mut self.sharing;
        for (session, avatar) in avatars {
            let pose = stored.get(&avatar_stream(*session)).and_then(|named| Pose::from_values(named.get(POSE)?));
            avatar.glide = pose.map(Glide::resting_at);
        }
    }
}
