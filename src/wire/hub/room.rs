//! One room: its users, its stored values, and the effect of each post. An event that a method returns goes to everyone
//! in the room, except that a refusal goes only to the sender.

use std::collections::BTreeMap;

use super::rules::{entry_weight, is_anothers_avatar, sum};
use super::{HubLimits, Refusal, validate_post};
use crate::value::Text;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Session, Values, avatar_stream};

#[derive(Clone)]
pub struct Room {
    limits: HubLimits,
    users: BTreeMap<Session, Text>,
    /// The stored values by stream and then by name, each with its last writer.
    streams: BTreeMap<Text, BTreeMap<Text, (Session, Values)>>,
    /// For each session, the total weight of the values that it wrote last.
    usage: BTreeMap<Session, u64>,
    weight: u64,
}

impl Room {
    pub fn new(limits: HubLimits) -> Self {
        Self { limits, users: BTreeMap::new(), streams: BTreeMap::new(), usage: BTreeMap::new(), weight: 0 }
    }

    /// Adds a user, and returns the event for the others. The new user gets a welcome instead. Returns `None` if the
    /// session is already present.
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
            self.release(writer, entry_weight(&stream, &name, &values));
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
        match validate_post(post, self.limits.post_bytes) {
            Ok(post) => self.try_apply(session, &post).unwrap_or_else(|refusal| refusal.event_for(&post)),
            Err(refused) => refused,
        }
    }

    fn try_apply(&mut self, session: Session, post: &Post) -> Result<HubEvent, Refusal> {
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
        let (writer, old_weight) =
            old.map_or((session, 0), |(writer, values)| (*writer, entry_weight(stream, name, values)));
        let new_weight = entry_weight(stream, name, &values);
        // A full room still accepts writes that do not grow a value.
        if new_weight > old_weight {
            let used = self.usage.get(&session).unwrap_or(&0) - if writer == session { old_weight } else { 0 };
            if used + new_weight > self.limits.client_bytes {
                return Err(Refusal::ClientFull(self.limits.client_bytes));
            }
            if self.weight - old_weight + new_weight > self.limits.room_bytes {
                return Err(Refusal::RoomFull(self.limits.room_bytes));
            }
        }
        self.put(session, entry(values.clone()));
        Ok(HubEvent::Changed(session, entry(values)))
    }

    /// Stores a value without checking any rule.
    pub(super) fn put(&mut self, writer: Session, Entry { stream, name, values }: Entry) {
        let weight = entry_weight(&stream, &name, &values);
        *self.usage.entry(writer).or_default() += weight;
        self.weight += weight;
        let old = self.streams.entry(stream.clone()).or_default().insert(name.clone(), (writer, values));
        if let Some((writer, values)) = old {
            self.release(writer, entry_weight(&stream, &name, &values));
        }
    }

    fn release(&mut self, writer: Session, weight: u64) {
        self.weight -= weight;
        let used = self.usage.entry(writer).or_default();
        *used -= weight;
        if *used == 0 {
            self.usage.remove(&writer);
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

    pub(super) fn is_empty(&self) -> bool {
        self.users.is_empty() && self.streams.is_empty()
    }
}
