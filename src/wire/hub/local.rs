//! The hub inside the process: one room, heard by its one real user, who is session 1. Cues can
//! speak for other users.

use super::HubLimits;
use super::room::Room;
use crate::value::Text;
use crate::value::hub::{HubEvent, Post, Session};

pub struct LocalHub {
    room: Room,
    news: Vec<HubEvent>,
}

impl LocalHub {
    pub const SESSION: Session = 1;

    pub fn new(name: Text, limits: HubLimits) -> Self {
        let mut room = Room::new(limits);
        room.join(Self::SESSION, name);
        Self { news: vec![room.welcome(Self::SESSION)], room }
    }

    /// Returns false, and does nothing, if that session is already here.
    pub fn join(&mut self, session: Session, name: Text) -> bool {
        self.room.join(session, name).map(|news| self.news.push(news)).is_some()
    }

    /// Returns false, and does nothing, unless that is another user who is here.
    pub fn part(&mut self, session: Session) -> bool {
        session != Self::SESSION && self.room.leave(session).map(|news| self.news.push(news)).is_some()
    }

    /// The real user also hears of others' refusals, which would otherwise go unnoticed.
    pub fn post(&mut self, session: Session, post: Post) {
        self.news.push(self.room.apply(session, post));
    }

    pub fn news(&mut self) -> Vec<HubEvent> {
        std::mem::take(&mut self.news)
    }
}
