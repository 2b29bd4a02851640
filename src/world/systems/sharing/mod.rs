//! The scene's side of a hub. Posts leave as effects and the hub's events come as inputs, so a shared
//! run is recorded and replayed like any other.

mod avatars;
mod poses;
mod replicas;
mod room;
mod streams;

use serde::{Deserialize, Serialize};

use super::camera::Camera;
use super::sensors::Sensors;
use super::shapes::Shapes;
use crate::scene::NodeAttribute;
use crate::value::hub::{Entry, HubEvent, Session, avatar_stream};
use crate::value::{Message, Text, Value};
use crate::world::core::{Change, Channel, Core, Cursor, Event, NodeId};
use replicas::Context;

pub use avatars::AvatarSource;
pub use streams::offer_to_stream;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sharing {
    changes: Cursor,
    room: room::Room,
    streams: streams::Streams,
    replicas: replicas::Replicas,
    avatars: avatars::Avatars,
}

impl Sharing {
    pub fn read_log(&mut self, core: &Core) {
        for &change in core.log.changes.read(&mut self.changes) {
            self.streams.follow(change, core);
            if let Change::Reloaded | Change::AttributeSet(_, NodeAttribute::Shared) = change {
                self.replicas.outdate();
            }
        }
    }

    pub fn session(&self) -> Option<Session> {
        self.room.session
    }

    pub fn users(&self) -> impl Iterator<Item = (Session, &Text)> {
        self.room.users.iter().map(|(session, name)| (*session, name))
    }

    /// What a copy that joined now would be told.
    pub fn welcome(&self) -> Option<HubEvent> {
        self.room.welcome()
    }

    /// Starts again from what the hub says is stored.
    pub fn enter_room(&mut self, core: &Core, session: Session, stored: &[Entry]) {
        self.room.session = Some(session);
        self.room.stored.clear();
        stored.iter().for_each(|entry| self.room.store(entry));
        self.replicas = Default::default();
        self.replicas.outdate();
        self.streams.leave_all(core);
        self.avatars.reset_poses(&self.room);
    }

    /// Returns whether the user is new here.
    pub fn add_user(&mut self, session: Session, name: &Text) -> bool {
        self.room.users.insert(session, name.clone()).is_none()
    }

    /// Tells the scene that a user has left, and returns their avatar for the caller to remove.
    pub fn remove_user(&mut self, core: &mut Core, session: Session) -> Option<NodeId> {
        let name = self.room.users.remove(&session)?;
        self.announce_user(core, "user_left", session, &name);
        self.room.stored.remove(&avatar_stream(session));
        self.avatars.remove(session)
    }

    /// Sends the root a message about a user, unless that is this copy's own.
    pub fn announce_user(&self, core: &mut Core, what: &str, session: Session, name: &Text) {
        let root = core.named_root();
        if self.room.session != Some(session) && !core[root].is_off {
            let message = Message::new(what, [Value::Int(session as i64), Value::Text(name.clone())]);
            core.mailbox.push(root, Channel::Hub, Event { message, ..core.event() });
        }
    }

    /// Takes a value that the hub has stored.
    pub fn take_change(&mut self, core: &mut Core, sensors: &mut Sensors, author: Session, entry: &Entry) {
        self.replicas.match_nodes(&mut Context { core, sensors, room: &self.room });
        self.room.store(entry);
        self.streams.tell(core, entry, "changed");
        self.replicas.take_change(&mut Context { core, sensors, room: &self.room }, author, entry);
        self.avatars.take_change(&self.room, author, entry);
    }

    /// Takes an event that the hub has passed on without storing it.
    pub fn take_passed(&self, core: &mut Core, entry: &Entry) {
        self.streams.tell(core, entry, "evt");
    }

    pub fn take_refusal(&mut self, core: &mut Core, sensors: &mut Sensors) {
        self.replicas.revert_unconfirmed(&mut Context { core, sensors, room: &self.room });
    }

    pub fn join_streams(&mut self, core: &mut Core) {
        self.streams.join(core, &self.room);
    }

    /// Brings streams and replicas in line with the scene and the room.
    pub fn settle(&mut self, core: &mut Core, sensors: &mut Sensors) {
        self.join_streams(core);
        self.replicas.match_nodes(&mut Context { core, sensors, room: &self.room });
    }

    /// Posts what scripts have done to shared nodes.
    pub fn post_writes(&mut self, core: &mut Core, sensors: &mut Sensors) {
        self.replicas.post_writes(&mut Context { core, sensors, room: &self.room }, false);
    }

    /// Moves shared nodes to where their owners have them, and avatars to where their users are.
    pub fn follow_other_copies(
        &mut self,
        core: &mut Core,
        sensors: &mut Sensors,
        shapes: &mut Shapes,
        camera: &mut Camera,
    ) {
        self.replicas.follow_owners(&mut Context { core, sensors, room: &self.room });
        self.avatars.step(core, &self.room, shapes, camera);
    }

    pub fn close_frame(&mut self, core: &mut Core, sensors: &mut Sensors) {
        self.replicas.post_writes(&mut Context { core, sensors, room: &self.room }, true);
        self.avatars.post_own_pose(core, &self.room);
    }

    pub fn is_dragged_elsewhere(&self, core: &Core, node: NodeId) -> bool {
        core[node].is_remote && self.replicas.is_dragged(&self.room, node)
    }

    /// Forgets the avatars that were not made from `source`, and returns them for the caller to remove.
    pub fn take_outdated_avatars(&mut self, source: Option<&AvatarSource>) -> Vec<NodeId> {
        self.avatars.take_outdated(source)
    }

    pub fn users_without_avatar(&self) -> Vec<(Session, Text)> {
        let lacking = self.users().filter(|(session, _)| !self.avatars.has(*session));
        lacking.map(|(session, name)| (session, name.clone())).collect()
    }

    /// `node` is `None` if the avatar could not be made, which is then not tried again.
    pub fn add_avatar(&mut self, session: Session, node: Option<NodeId>, source: AvatarSource) {
        self.avatars.add(&self.room, session, node, source);
    }
}
