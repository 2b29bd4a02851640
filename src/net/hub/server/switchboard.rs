//! Joins connections to the ledger: who sits in which room, what each request does, and who hears
//! of it. It only queues replies; none is written before `flush`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::super::Token;
use super::TICK;
use super::connection::{Connection, Stage};
use crate::value::Text;
use crate::value::hub::{HubEvent, Session};
use crate::wire::hub::protocol::{Hello, Reply, Request, heartbeat};
use crate::wire::hub::{HubLimits, Ledger};

/// From one client in one turn, so that a flood does not keep the others waiting.
const MOST_REQUESTS: usize = 512;

pub struct Switchboard {
    pub ledger: Ledger,
    pub connections: FxHashMap<mio::Token, Connection>,
    /// The rooms that have users.
    halls: BTreeMap<Text, Hall>,
    token: Option<Token>,
    limits: HubLimits,
    /// Time is counted in ticks, so that a stall of the hub is not taken for the silence of its users.
    pub tick: u64,
    last_heartbeat: Instant,
}

#[derive(Default)]
struct Hall {
    seats: BTreeMap<Session, Seat>,
    /// Encoded news that is in nobody's queue yet.
    news: Vec<u8>,
}

/// A user keeps its seat through a short break in its connection.
#[derive(Default)]
struct Seat {
    connection: Option<mio::Token>,
    heard: u64,
}

impl Hall {
    fn tell(&mut self, news: impl Into<Option<HubEvent>>) {
        if let Some(news) = news.into() {
            Reply::Event(news).encode(&mut self.news);
        }
    }

    fn share_news(&mut self, connections: &mut FxHashMap<mio::Token, Connection>) {
        if self.news.is_empty() {
            return;
        }
        let news: Arc<[u8]> = std::mem::take(&mut self.news).into();
        for id in self.seats.values().filter_map(|seat| seat.connection) {
            if let Some(connection) = connections.get_mut(&id) {
                connection.enqueue(Arc::clone(&news));
            }
        }
    }
}

impl Switchboard {
    /// Those who were present when the ledger was saved have the usual time to be heard.
    pub fn new(ledger: Ledger, token: Option<Token>, limits: HubLimits) -> Self {
        let mut halls = BTreeMap::<Text, Hall>::new();
        for (room, session) in ledger.users() {
            halls.entry(room.clone()).or_default().seats.insert(session, Seat::default());
        }
        Self {
            ledger,
            connections: FxHashMap::default(),
            halls,
            token,
            limits,
            tick: 0,
            last_heartbeat: Instant::now(),
        }
    }

    pub fn hear_requests(&mut self, now: Instant) {
        let due = self.connections.iter().filter(|(_, connection)| connection.is_due(now));
        for id in due.map(|(id, _)| *id).collect::<Vec<_>>() {
            for _ in 0..MOST_REQUESTS {
                match self.connections.get_mut(&id).map(|connection| connection.receive(now)) {
                    Some(Ok(Some(request))) => self.answer(id, request),
                    Some(Err(_)) => self.end(Some(id)),
                    _ => break,
                }
            }
        }
    }

    fn end(&mut self, id: Option<mio::Token>) {
        if let Some(connection) = id.and_then(|id| self.connections.get_mut(&id)) {
            connection.stage = Stage::Ending;
        }
    }

    fn answer(&mut self, id: mio::Token, request: Request) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        match (connection.stage.clone(), request) {
            (Stage::Greeting, Request::Hello(hello)) => {
                if let (Err(why), Some(connection)) = (self.admit(id, &hello), self.connections.get_mut(&id)) {
                    connection.reply(&Reply::Denied(why));
                    connection.stage = Stage::Ending;
                }
            }
            (Stage::Seated(room, session), Request::Post(number, post)) => {
                (connection.done, connection.is_owed_word) = (connection.done.max(number), true);
                match (self.ledger.apply(&room, session, number, post), self.halls.get_mut(&room)) {
                    (Some(refused @ HubEvent::Refused(_)), _) => connection.reply(&Reply::Event(refused)),
                    (news, Some(hall)) => hall.tell(news),
                    (_, None) => {}
                }
                self.note_heard(&room, session);
            }
            (Stage::Seated(room, session), Request::Heartbeat) => self.note_heard(&room, session),
            (Stage::Seated(room, session), Request::Goodbye) => self.unseat(&room, session, true),
            _ => connection.stage = Stage::Ending,
        }
    }

    fn note_heard(&mut self, room: &str, session: Session) {
        if let Some(seat) = self.halls.get_mut(room).and_then(|hall| hall.seats.get_mut(&session)) {
            seat.heard = self.tick;
        }
    }

    fn admit(&mut self, id: mio::Token, hello: &Hello) -> Result<(), Text> {
        if self.token.as_ref().is_some_and(|token| !token.admits(&hello.token)) {
            let fault = if hello.token.is_empty() { "it wants a token" } else { "the token is wrong" };
            return Err(format_smolstr!("{fault}; give `--token-file` a copy of the hub's file"));
        }
        let seated = self.connections.values().filter(|connection| matches!(connection.stage, Stage::Seated(..)));
        if seated.count() as u64 >= self.limits.connections {
            return Err(format_smolstr!("it is at its `connections` limit of {}", self.limits.connections));
        }
        let (terms, joined) = self.ledger.join(hello)?;
        let hall = self.halls.entry(hello.room.clone()).or_default();
        hall.tell(joined);
        // The welcome takes in all news so far, so that goes out before the joiner is seated.
        hall.share_news(&mut self.connections);
        let former = hall.seats.insert(terms.session, Seat { connection: Some(id), heard: self.tick });
        self.end(former.and_then(|seat| seat.connection));
        if let Some((connection, welcome)) =
            self.connections.get_mut(&id).zip(self.ledger.welcome(&hello.room, terms.session))
        {
            (connection.stage, connection.done) = (Stage::Seated(hello.room.clone(), terms.session), terms.done);
            connection.reply(&Reply::Admitted(terms));
            connection.reply(&Reply::Event(welcome));
            connection.excuse_backlog();
        }
        Ok(())
    }

    fn unseat(&mut self, room: &Text, session: Session, said_goodbye: bool) {
        let Some(hall) = self.halls.get_mut(room) else { return };
        let seat = hall.seats.remove(&session);
        hall.tell(self.ledger.leave(room, session, said_goodbye));
        if hall.seats.is_empty() {
            self.halls.remove(room);
        }
        self.end(seat.and_then(|seat| seat.connection));
    }

    /// Drops the silent, and has heartbeats sent.
    pub fn keep_time(&mut self, now: Instant) {
        self.tick += 1;
        let silence = self.limits.silence().div_duration_f64(TICK) as u64;
        let is_heartbeat_due = now >= self.last_heartbeat + heartbeat(self.limits.silence());
        if is_heartbeat_due {
            self.last_heartbeat = now;
        }
        let mut unread = Vec::new();
        for connection in self.connections.values_mut() {
            connection.is_owed_word |= is_heartbeat_due;
            match &connection.stage {
                Stage::Greeting if self.tick - connection.accepted > silence => connection.stage = Stage::Ending,
                // It is not silent while the hub is slowing it down.
                Stage::Seated(room, session) if connection.is_readable => unread.push((room.clone(), *session)),
                _ => {}
            }
        }
        unread.iter().for_each(|(room, session)| self.note_heard(room, *session));
        let seats = self.halls.iter().flat_map(|(room, hall)| hall.seats.iter().map(move |seat| (room, seat)));
        let silent = seats.filter(|(_, (_, seat))| self.tick - seat.heard > silence);
        for (room, session) in silent.map(|(room, (session, _))| (room.clone(), *session)).collect::<Vec<_>>() {
            self.unseat(&room, session, false);
        }
    }

    /// Writes to everyone, and closes the connections that have ended or fallen behind.
    pub fn flush(&mut self) {
        self.halls.values_mut().for_each(|hall| hall.share_news(&mut self.connections));
        self.connections.retain(|_, connection| {
            if std::mem::take(&mut connection.is_owed_word) && matches!(connection.stage, Stage::Seated(..)) {
                connection.reply(&Reply::Done(connection.done));
            }
            connection.flush(self.limits.backlog_bytes).is_ok() && connection.stage != Stage::Ending
        });
    }
}
