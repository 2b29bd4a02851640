//! All that a served hub must not forget: its rooms, and how far each copy's posts have got. It
//! notes what changed, and gives that as keys and values for a store to keep.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use smol_str::format_smolstr;

use super::HubLimits;
use super::bytes::{Reader, written};
use super::protocol::{Hello, LONGEST_NAME, Secret, Terms};
use super::room::Room;
use crate::value::Text;
use crate::value::hub::{Entry, HubEvent, HubRequest, Post, Session, avatar_stream};

/// How many copies that vanished with no goodbye a room still knows. The longest gone is forgotten first.
pub const MOST_REMEMBERED: usize = 1000;

/// A key, and its new value unless it is to be removed.
pub type Change = (Vec<u8>, Option<Vec<u8>>);

struct Member {
    secret: Secret,
    name: Text,
    done: u64,
    /// Its place in the order of vanishing, or 0 while it is present.
    vanished: u64,
}

struct Book {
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
    books: BTreeMap<Text, Book>,
    unsaved: FxHashSet<(Text, Key)>,
    has_promised: bool,
}

impl Book {
    fn new(limits: HubLimits) -> Self {
        Self { room: Room::new(limits), members: BTreeMap::new(), last_session: 0 }
    }
}

impl Ledger {
    pub fn new(limits: HubLimits) -> Self {
        Self { limits, books: BTreeMap::new(), unsaved: FxHashSet::default(), has_promised: false }
    }

    /// Gives the joiner's terms and the news for the others, or else why it cannot join.
    pub fn join(&mut self, hello: &Hello) -> Result<(Terms, Option<HubEvent>), Text> {
        let Hello { room, name, secret, sent, .. } = hello;
        if room.len().max(name.len()) > LONGEST_NAME {
            return Err(format_smolstr!("a name is longer than {LONGEST_NAME} bytes"));
        }
        if !self.books.contains_key(room) && self.books.len() as u64 >= self.limits.rooms {
            self.drop_a_bare_room()?;
        }
        let book = self.books.entry(room.clone()).or_insert_with(|| Book::new(self.limits));
        let known = book.members.iter().find(|(_, member)| member.secret == *secret).map(|(session, _)| *session);
        let session = known.unwrap_or(book.last_session + 1);
        if !book.room.users().contains_key(&session) && book.room.users().len() as u64 >= self.limits.users {
            return Err(self.limits.crowded());
        }
        book.last_session = book.last_session.max(session);
        let new = Member { secret: *secret, name: name.clone(), done: *sent, vanished: 0 };
        let member = book.members.entry(session).or_insert(new);
        member.vanished = 0;
        let terms = Terms { session, done: member.done, silence_ms: self.limits.silence_ms, is_known: known.is_some() };
        let news = book.room.join(session, member.name.clone());
        self.promise(room, [Key::Room, Key::Member(session)]);
        Ok((terms, news))
    }

    fn drop_a_bare_room(&mut self) -> Result<(), Text> {
        let bare = self.books.extract_if(.., |_, book| book.room.is_bare()).next();
        let (room, book) =
            bare.ok_or_else(|| format_smolstr!("the hub is at its `rooms` limit of {}", self.limits.rooms))?;
        self.promise(&room, book.members.into_keys().map(Key::Member).chain([Key::Room]));
        Ok(())
    }

    pub fn welcome(&self, room: &str, session: Session) -> Option<HubEvent> {
        Some(self.books.get(room)?.room.welcome(session))
    }

    /// Gives no news for a post that was dealt with before.
    pub fn apply(&mut self, room: &Text, session: Session, number: u64, post: Post) -> Option<HubEvent> {
        let book = self.books.get_mut(room)?;
        book.members.get_mut(&session).filter(|member| number > member.done)?.done = number;
        self.has_promised |= !matches!(post.request, HubRequest::Refresh(_));
        self.unsaved.insert((room.clone(), Key::Member(session)));
        let news = book.room.apply(session, post);
        if let HubEvent::Changed(_, Entry { stream, name, .. }) = &news {
            self.unsaved.insert((room.clone(), Key::Value(stream.clone(), name.clone())));
        }
        Some(news)
    }

    /// A copy that said goodbye is forgotten. Any other may come back as the same session.
    pub fn leave(&mut self, room: &Text, session: Session, said_goodbye: bool) -> Option<HubEvent> {
        let Book { room: rules, members, .. } = self.books.get_mut(room)?;
        let stream = avatar_stream(session);
        let values: Vec<_> = rules.names_on(&stream).map(|name| Key::Value(stream.clone(), name.clone())).collect();
        let news = rules.leave(session)?;
        let order = members.iter().filter(|(_, member)| member.vanished > 0);
        let order: BTreeSet<_> = order.map(|(session, member)| (member.vanished, *session)).collect();
        members.get_mut(&session)?.vanished = order.last().map_or(1, |(vanished, _)| vanished + 1);
        let longest_gone = order.first().filter(|_| order.len() >= MOST_REMEMBERED).map(|(_, session)| *session);
        let forgotten = if said_goodbye { Some(session) } else { longest_gone };
        forgotten.inspect(|session| _ = members.remove(session));
        self.promise(room, forgotten.into_iter().chain([session]).map(Key::Member).chain(values));
        Some(news)
    }

    /// Everyone who is present, by room.
    pub fn users(&self) -> impl Iterator<Item = (&Text, Session)> {
        self.books.iter().flat_map(|(room, book)| book.room.users().keys().map(move |session| (room, *session)))
    }

    fn promise(&mut self, room: &Text, keys: impl IntoIterator<Item = Key>) {
        self.unsaved.extend(keys.into_iter().map(|key| (room.clone(), key)));
        self.has_promised = true;
    }

    /// Whether more than refreshes has changed, so that no news may go out until the changes are on disk.
    pub fn has_promised(&self) -> bool {
        self.has_promised
    }

    /// What has changed since the last call. It must be saved whole or not at all.
    pub fn changes(&mut self) -> Vec<Change> {
        self.has_promised = false;
        self.unsaved.drain().map(|(room, key)| change(&room, &key, self.books.get(&room))).collect()
    }

    /// Takes back one key and value, in any order. Gives `None` if they are damaged.
    pub fn restore(&mut self, key: &[u8], value: &[u8]) -> Option<()> {
        let (mut key, mut value) = (Reader(key), Reader(value));
        let book = self.books.entry(key.text()?).or_insert_with(|| Book::new(self.limits));
        match key.tag()? {
            b'r' => book.last_session = value.number()?,
            b'm' => {
                let (session, secret, name) = (key.number()?, value.raw()?, value.text()?);
                let member = Member { secret, name, done: value.number()?, vanished: value.number()? };
                if member.vanished == 0 {
                    book.room.join(session, member.name.clone());
                }
                book.members.insert(session, member);
            }
            b'v' => book
                .room
                .put(value.number()?, Entry { stream: key.text()?, name: key.text()?, values: value.values()? }),
            _ => return None,
        }
        Some(())
    }
}

fn change(room: &str, key: &Key, book: Option<&Book>) -> Change {
    match key {
        Key::Room => {
            (written(|key| key.text(room).tag(b'r')), book.map(|book| written(|value| value.number(book.last_session))))
        }
        Key::Member(session) => (
            written(|key| key.text(room).tag(b'm').number(*session)),
            book.and_then(|book| book.members.get(session)).map(|Member { secret, name, done, vanished }| {
                written(|value| value.raw(secret).text(name).number(*done).number(*vanished))
            }),
        ),
        Key::Value(stream, name) => (
            written(|key| key.text(room).tag(b'v').text(stream).text(name)),
            book.and_then(|book| book.room.get(stream, name))
                .map(|(writer, values)| written(|value| value.number(*writer).values(values))),
        ),
    }
}
