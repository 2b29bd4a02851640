//! The durable state of a served hub: its rooms, and the last applied post of each client. The ledger tracks what has
//! changed, and gives that as keys and values for a store to save.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use smol_str::format_smolstr;

use super::HubLimits;
use super::bytes::{Reader, written};
use super::protocol::{Admission, Hello, MAX_NAME_BYTES, Secret};
use super::room::Room;
use crate::value::Text;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Session, avatar_stream};

/// How many clients that vanished without a goodbye a room remembers. The one that vanished first is forgotten first.
pub const MAX_REMEMBERED: usize = 1000;

/// A key of the store, with its new value or `None` to remove it.
pub type Change = (Vec<u8>, Option<Vec<u8>>);

struct Member {
    secret: Secret,
    name: Text,
    done: u64,
    /// The member's position in the order of vanishing, from 1. It is 0 while the member is present.
    vanished: u64,
}

struct RoomRecord {
    room: Room,
    members: BTreeMap<Session, Member>,
    last_session: Session,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Room,
    Member(Session),
    Value(Text, Text),
}

pub struct Ledger {
    limits: HubLimits,
    records: BTreeMap<Text, RoomRecord>,
    unsaved: FxHashSet<(Text, Key)>,
    must_save: bool,
}

impl RoomRecord {
    fn new(limits: HubLimits) -> Self {
        Self { room: Room::new(limits), members: BTreeMap::new(), last_session: 0 }
    }
}

impl Ledger {
    pub fn new(limits: HubLimits) -> Self {
        Self { limits, records: BTreeMap::new(), unsaved: FxHashSet::default(), must_save: false }
    }

    /// Admits a client. Returns its admission and the event for the other users, or the reason that it cannot join.
    pub fn join(&mut self, hello: &Hello) -> Result<(Admission, Option<HubEvent>), Text> {
        let Hello { room, name, secret, sent, .. } = hello;
        if room.len().max(name.len()) > MAX_NAME_BYTES {
            return Err(format_smolstr!("a name is longer than {MAX_NAME_BYTES} bytes"));
        }
        if !self.records.contains_key(room) && self.records.len() as u64 >= self.limits.rooms {
            self.evict_empty_room()?;
        }
        let record = self.records.entry(room.clone()).or_insert_with(|| RoomRecord::new(self.limits));
        let known = record.members.iter().find(|(_, member)| member.secret == *secret).map(|(session, _)| *session);
        let session = known.unwrap_or(record.last_session + 1);
        if !record.room.users().contains_key(&session) && record.room.users().len() as u64 >= self.limits.users {
            return Err(self.limits.room_full_message());
        }
        record.last_session = record.last_session.max(session);
        let new = Member { secret: *secret, name: name.clone(), done: *sent, vanished: 0 };
        let member = record.members.entry(session).or_insert(new);
        member.vanished = 0;
        let admission =
            Admission { session, done: member.done, silence_ms: self.limits.silence_ms, is_known: known.is_some() };
        let event = record.room.join(session, member.name.clone());
        self.mark_must_save(room, [Key::Room, Key::Member(session)]);
        Ok((admission, event))
    }

    fn evict_empty_room(&mut self) -> Result<(), Text> {
        let empty = self.records.extract_if(.., |_, record| record.room.is_empty()).next();
        let (room, record) =
            empty.ok_or_else(|| format_smolstr!("the hub is at its `rooms` limit of {}", self.limits.rooms))?;
        self.mark_must_save(&room, record.members.into_keys().map(Key::Member).chain([Key::Room]));
        Ok(())
    }

    pub fn welcome(&self, room: &str, session: Session) -> Option<HubEvent> {
        Some(self.records.get(room)?.room.welcome(session))
    }

    /// Applies a post, and returns its event. Returns `None` if a post with this number was already applied.
    pub fn apply(&mut self, room: &Text, session: Session, number: u64, post: Post) -> Option<HubEvent> {
        let record = self.records.get_mut(room)?;
        record.members.get_mut(&session).filter(|member| number > member.done)?.done = number;
        self.must_save |= !matches!(post.request, HubRequest::Refresh(_));
        self.unsaved.insert((room.clone(), Key::Member(session)));
        let event = record.room.apply(session, post);
        if let HubEvent::Changed(_, Entry { stream, name, .. }) = &event {
            self.unsaved.insert((room.clone(), Key::Value(stream.clone(), name.clone())));
        }
        Some(event)
    }

    /// Removes a user from a room. A client that said goodbye is forgotten. Any other may resume its session later.
    pub fn leave(&mut self, room: &Text, session: Session, said_goodbye: bool) -> Option<HubEvent> {
        let RoomRecord { room: rules, members, .. } = self.records.get_mut(room)?;
        let stream = avatar_stream(session);
        let values: Vec<_> = rules.names_on(&stream).map(|name| Key::Value(stream.clone(), name.clone())).collect();
        let event = rules.leave(session)?;
        let order = members.iter().filter(|(_, member)| member.vanished > 0);
        let order: BTreeSet<_> = order.map(|(session, member)| (member.vanished, *session)).collect();
        members.get_mut(&session)?.vanished = order.last().map_or(1, |(vanished, _)| vanished + 1);
        let longest_gone = order.first().filter(|_| order.len() >= MAX_REMEMBERED).map(|(_, session)| *session);
        let forgotten = if said_goodbye { Some(session) } else { longest_gone };
        forgotten.inspect(|session| _ = members.remove(session));
        self.mark_must_save(room, forgotten.into_iter().chain([session]).map(Key::Member).chain(values));
        Some(event)
    }

    /// Everyone who is present, by room.
    pub fn users(&self) -> impl Iterator<Item = (&Text, Session)> {
        self.records.iter().flat_map(|(room, record)| record.room.users().keys().map(move |session| (room, *session)))
    }

    fn mark_must_save(&mut self, room: &Text, keys: impl IntoIterator<Item = Key>) {
        self.unsaved.extend(keys.into_iter().map(|key| (room.clone(), key)));
        self.must_save = true;
    }

    /// Whether anything but refreshes has changed. If so, no event may be sent until the changes are on disk.
    pub fn must_save(&self) -> bool {
        self.must_save
    }

    /// Takes the changes since the last call. They must be saved atomically.
    pub fn changes(&mut self) -> Vec<Change> {
        self.must_save = false;
        self.unsaved.drain().map(|(room, key)| change(&room, &key, self.records.get(&room))).collect()
    }

    /// Loads one saved key and value. Any order works. Returns `None` if they are damaged.
    pub fn restore(&mut self, key: &[u8], value: &[u8]) -> Option<()> {
        let (mut key, mut value) = (Reader(key), Reader(value));
        let record = self.records.entry(key.text()?).or_insert_with(|| RoomRecord::new(self.limits));
        match key.tag()? {
            b'r' => record.last_session = value.number()?,
            b'm' => {
                let (session, secret, name) = (key.number()?, value.raw()?, value.text()?);
                let member = Member { secret, name, done: value.number()?, vanished: value.number()? };
                if member.vanished == 0 {
                    record.room.join(session, member.name.clone());
                }
                record.members.insert(session, member);
            }
            b'v' => record
                .room
                .put(value.number()?, Entry { stream: key.text()?, name: key.text()?, values: value.values()? }),
            _ => return None,
        }
        Some(())
    }
}

fn change(room: &str, key: &Key, record: Option<&RoomRecord>) -> Change {
    match key {
        Key::Room => (
            written(|key| key.text(room).tag(b'r')),
            record.map(|record| written(|value| value.number(record.last_session))),
        ),
        Key::Member(session) => (
            written(|key| key.text(room).tag(b'm').number(*session)),
            record.and_then(|record| record.members.get(session)).map(|Member { secret, name, done, vanished }| {
                written(|value| value.raw(secret).text(name).number(*done).number(*vanished))
            }),
        ),
        Key::Value(stream, name) => (
            written(|key| key.text(room).tag(b'v').text(stream).text(name)),
            record
                .and_then(|record| record.room.get(stream, name))
                .map(|(writer, values)| written(|value| value.number(*writer).values(values))),
        ),
    }
}
