//! One room: who is in it, what is stored, and what each post does to that. Everyone in the room
//! hears the news that a call returns, except that only its sender hears a refusal.

use std::collections::BTreeMap;

use super::rules::{is_anothers_avatar, sum, weigh};
use super::{HubLimits, Refusal, checked};
use crate::value::Text;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Session, Values, avatar_stream};

pub struct Room {
    limits: HubLimits,
    users: BTreeMap<Session, Text>,
    /// By stream and then by name, each with its last writer.
    streams: BTreeMap<Text, BTreeMap<Text, (Session, Values)>>,
    /// The weight of what each session was the last to write.
    charges: BTreeMap<Session, u64>,
    weight: u64,
}

impl Room {
    pub fn new(limits: HubLimits) -> Self {
        Self { limits, users: BTreeMap::new(), streams: BTreeMap::new(), charges: BTreeMap::new(), weight: 0 }
    }

    /// Gives no news if the session is already here. The joiner gets a welcome instead of this news.
    pub fn join(&mut self, session: Session, name: Text) -> Option<HubEvent> {
        (!self.users.contains_key(&session)).then(|| {
            self.users.insert(session, name.clone());
            HubEvent::Joined(session, name)
        })
    }

    pub fn leave(&mut self, session: Session) -> Option<HubEvent> {
        self.users.remove(&session)?;
        let stream = avatar_stream(session);
        for (name, (writer, values)) in self.streams.remove(&stream).unwrap_or_default() {
            self.refund(writer, weigh(&stream, &name, &values));
        }
        Some(HubEvent::Left(session))
    }

    pub fn welcome(&self, session: Session) -> HubEvent {
        let users = self.users.iter().map(|(session, name)| (*session, name.clone())).collect();
        let stored = self.streams.iter().flat_map(|(stream, names)| {
            names.iter().map(|(name, (_, values))| Entry {
                stream: stream.clone(),
                name: name.clone(),
                values: values.clone(),
            })
        });
        HubEvent::Welcome { session, users, stored: stored.collect() }
    }

    pub fn apply(&mut self, session: Session, post: Post) -> HubEvent {
        match checked(post, self.limits.post_bytes) {
            Ok(post) => self.carry_out(session, &post).unwrap_or_else(|refusal| refusal.of(&post)),
            Err(refused) => refused,
        }
    }

    fn carry_out(&mut self, session: Session, post: &Post) -> Result<HubEvent, Refusal> {
        let Post { stream, name, request } = post;
        if !self.users.contains_key(&session) {
            return Err(Refusal::NotPresent);
        }
        if is_anothers_avatar(stream, session) {
            return Err(Refusal::AnothersAvatar);
        }
        let entry = |values| Entry { stream: stream.clone(), name: name.clone(), values };
        let old = self.get(stream, name);
        let values = match request {
            HubRequest::Pass(values) => return Ok(HubEvent::Passed(session, entry(values.clone()))),
            HubRequest::Set(values) | HubRequest::Refresh(values) => values.clone(),
            HubRequest::Add(step) => sum(old.map_or(&[], |(_, values)| values), step)?,
        };
        let (writer, old_weight) = old.map_or((session, 0), |(writer, values)| (*writer, weigh(stream, name, values)));
        let new_weight = weigh(stream, name, &values);
        // A full room goes on working for all that does not grow.
        if new_weight > old_weight {
            let charge = self.charges.get(&session).unwrap_or(&0) - if writer == session { old_weight } else { 0 };
            if charge + new_weight > self.limits.client_bytes {
                return Err(Refusal::ClientFull(self.limits.client_bytes));
            }
            if self.weight - old_weight + new_weight > self.limits.room_bytes {
                return Err(Refusal::RoomFull(self.limits.room_bytes));
            }
        }
        self.put(session, entry(values.clone()));
        Ok(HubEvent::Changed(session, entry(values)))
    }

    /// Stores a value whatever the rules say.
    pub(super) fn put(&mut self, writer: Session, Entry { stream, name, values }: Entry) {
        let weight = weigh(&stream, &name, &values);
        *self.charges.entry(writer).or_default() += weight;
        self.weight += weight;
        let old = self.streams.entry(stream.clone()).or_default().insert(name.clone(), (writer, values));
        if let Some((writer, values)) = old {
            self.refund(writer, weigh(&stream, &name, &values));
        }
    }

    fn refund(&mut self, writer: Session, weight: u64) {
        self.weight -= weight;
        let charge = self.charges.entry(writer).or_default();
        *charge -= weight;
        if *charge == 0 {
            self.charges.remove(&writer);
        }
    }

    pub(super) fn get(&self, stream: &str, name: &str) -> Option<&(Session, Values)> {
        self.streams.get(stream)?.get(name)
    }

    pub(super) fn names_on(&self, stream: &str) -> impl Iterator<Item = &Text> {
        self.streams.get(stream).into_iter().flat_map(BTreeMap::keys)
    }

    pub(super) fn users(&self) -> &BTreeMap<Session, Text> {
        &self.users
    }

    pub(super) fn is_bare(&self) -> bool {
        self.users.is_empty() && self.streams.is_empty()
    }
}
