//! The in-process hub. It has one room and one real user, who is session 1. Cues can act as other users.

use super::HubLimits;
use super::room::Room;
use crate::value::Text;
use crate::value::hub::{HubEvent, Post, Session};

#[derive(Clone)]
pub struct LocalHub {
    room: Room,
    events: Vec<HubEvent>,
}

impl LocalHub {
    pub const SESSION: Session = 1;

    pub fn new(name: Text, limits: HubLimits) -> Self {
        let mut room = Room::new(limits);
        room.join(Self::SESSION, name);
        Self { events: vec![room.welcome(Self::SESSION)], room }
    }

    /// Adds a user. Returns false, and does nothing, if the session is already present.
    pub fn join(&mut self, session: Session, name: Text) -> bool {
        self.room.join(session, name).map(|event| self.events.push(event)).is_some()
    }

    /// Removes a user. Returns false, and does nothing, if the session is absent or is the real user.
    pub fn part(&mut self, session: Session) -> bool {
        session != Self::SESSION && self.room.leave(session).map(|event| self.events.push(event)).is_some()
    }

    /// Applies a post. The real user also receives other users' refusals, which would otherwise go unnoticed.
    pub fn post(&mut self, session: Session, post: Post) {
        self.events.push(self.room.apply(session, post));
    }

    pub fn take_events(&mut self) -> Vec<HubEvent> {
        std::mem::take(&mut self.events)
    }
}
