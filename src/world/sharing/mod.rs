//! The scene's side of a hub. Posts leave as effects and news comes as input, so a shared run is
//! recorded and replayed like any other. What the room stores is mirrored here.

mod avatars;
mod poses;
mod replicas;
mod streams;

use std::collections::BTreeMap;
use std::rc::Rc;

use super::mailbox::{Channel, Event};
use super::{Effect, NodeId, Runtime, State};
use crate::diagnostic::Problem;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Session, Values, avatar_stream};
use crate::value::{Message, Text, Value};

pub use avatars::Presence;

#[derive(Default)]
pub struct Sharing {
    /// `None` until a hub has first answered.
    session: Option<Session>,
    users: BTreeMap<Session, Text>,
    /// By stream, and then by name.
    stored: BTreeMap<Text, BTreeMap<Text, Values>>,
    avatars: BTreeMap<Session, avatars::Avatar>,
    /// Shared nodes, by their streams.
    replicas: BTreeMap<Text, replicas::Replica>,
    /// The replicas no longer match the scene or the room.
    pub is_stale: bool,
}

impl Sharing {
    fn stored(&self, stream: &str, name: &str) -> Option<&Values> {
        self.stored.get(stream)?.get(name)
    }
}

impl Runtime {
    pub(super) fn take_news(self: &Rc<Self>, news: &HubEvent) {
        self.state.borrow_mut().join_streams();
        match news {
            HubEvent::Welcome { session, users, stored } => self.take_welcome(*session, users, stored),
            HubEvent::Joined(session, name) => self.meet(*session, name),
            HubEvent::Left(session) => self.state.borrow_mut().see_off(*session),
            HubEvent::Changed(author, entry) => self.state.borrow_mut().take_change(*author, entry),
            HubEvent::Passed(_, entry) => self.state.borrow_mut().tell_stream(entry, "evt"),
            HubEvent::Refused(reason) => {
                let state = &mut *self.state.borrow_mut();
                state.complain(|_| Problem::new(format!("the hub refused {reason}")));
                state.give_up_waiting();
            }
            HubEvent::Away(reason) => self
                .state
                .borrow_mut()
                .complain(|_| Problem::new(reason.as_str()).hint("the scene goes on, and its messages wait")),
        }
    }

    fn take_welcome(self: &Rc<Self>, session: Session, users: &[(Session, Text)], stored: &[Entry]) {
        let mut state = self.state.borrow_mut();
        // A hub that has forgotten us may have given the old numbers to others.
        let is_same_room = state.sharing.session == Some(session);
        let known = state.sharing.users.clone().into_iter();
        known.filter(|user| !is_same_room || !users.contains(user)).for_each(|(gone, _)| state.see_off(gone));
        (state.sharing.session, state.sharing.is_stale) = (Some(session), true);
        state.sharing.stored.clear();
        stored.iter().for_each(|entry| state.store(entry));
        state.sharing.replicas.clear();
        state.rejoin_all_streams();
        state.reset_avatars();
        drop(state);
        users.iter().for_each(|(session, name)| self.meet(*session, name));
    }

    fn meet(self: &Rc<Self>, session: Session, name: &Text) {
        if self.state.borrow_mut().sharing.users.insert(session, name.clone()).is_none() {
            self.make_avatars();
            self.state.borrow_mut().tell_root("user_joined", session, name);
        }
    }

    /// Ends the first stage of a frame, by when all its news is in.
    pub(super) fn settle_sharing(self: &Rc<Self>) {
        let state = &mut *self.state.borrow_mut();
        state.join_streams();
        state.match_replicas();
    }
}

impl State {
    /// What a copy that joined now would be told.
    pub fn welcome(&self) -> Option<HubEvent> {
        let entries = |(stream, named): (&Text, &BTreeMap<Text, Values>)| {
            let entry = |(name, values): (&Text, &Values)| Entry {
                stream: stream.clone(),
                name: name.clone(),
                values: values.clone(),
            };
            named.iter().map(entry).collect::<Vec<_>>()
        };
        let (users, stored) =
            (self.sharing.users.clone().into_iter().collect(), self.sharing.stored.iter().flat_map(entries).collect());
        Some(HubEvent::Welcome { session: self.sharing.session?, users, stored })
    }

    fn see_off(&mut self, session: Session) {
        if let Some(name) = self.sharing.users.remove(&session) {
            self.tell_root("user_left", session, &name);
            self.sharing.stored.remove(&avatar_stream(session));
            self.remove_avatar(session);
        }
    }

    fn tell_root(&mut self, what: &str, session: Session, name: &Text) {
        let root = self.find("root", NodeId::ROOT).unwrap_or(NodeId::ROOT);
        if self.sharing.session != Some(session) && self.graph.is_on(root) {
            let message = Message::new(what, [Value::Int(session as i64), Value::Text(name.clone())]);
            self.mailbox.push(root, Channel::News, Event { message, ..self.event() });
        }
    }

    fn store(&mut self, Entry { stream, name, values }: &Entry) {
        self.sharing.stored.entry(stream.clone()).or_default().insert(name.clone(), values.clone());
    }

    fn take_change(&mut self, author: Session, entry: &Entry) {
        self.match_replicas();
        self.store(entry);
        self.tell_stream(entry, "changed");
        self.take_replica_change(author, entry);
        self.take_avatar_change(author, entry);
    }

    fn post(&mut self, stream: &Text, name: &str, request: HubRequest) {
        self.effects.push(Effect::Post(Box::new(Post { stream: stream.clone(), name: name.into(), request })));
    }
}
