//! This copy's mirror of its room at the hub: who is there, and what is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::value::Text;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Session, Values};
use crate::world::core::{Core, Effect};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Room {
    /// This copy's own session. It is `None` until a hub has first answered.
    pub session: Option<Session>,
    pub users: BTreeMap<Session, Text>,
    /// The stored values, by stream and then by name.
    pub stored: BTreeMap<Text, BTreeMap<Text, Values>>,
}

impl Room {
    pub fn get(&self, stream: &str, name: &str) -> Option<&Values> {
        self.stored.get(stream)?.get(name)
    }

    /// The names and values that are stored on one stream.
    pub fn on_stream(&self, stream: &str) -> impl Iterator<Item = (&Text, &Values)> + use<'_> {
        self.stored.get(stream).into_iter().flatten()
    }

    pub fn store(&mut self, Entry { stream, name, values }: &Entry) {
        self.stored.entry(stream.clone()).or_default().insert(name.clone(), values.clone());
    }

    pub fn welcome(&self) -> Option<HubEvent> {
        let entries = self.stored.iter().flat_map(|(stream, named)| {
            named.iter().map(|(name, values)| Entry {
                stream: stream.clone(),
                name: name.clone(),
                values: values.clone(),
            })
        });
        let users = self.users.clone().into_iter().collect();
        Some(HubEvent::Welcome { session: self.session?, users, stored: entries.collect() })
    }
}

pub fn post(core: &mut Core, stream: &Text, name: &str, request: HubRequest) {
    core.effects.push(Effect::Post(Box::new(Post { stream: stream.clone(), name: name.into(), request })));
}
