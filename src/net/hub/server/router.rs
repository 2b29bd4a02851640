//! Routes between connections and the ledger. It tracks who is in which room, applies each request, and queues the
//! resulting events. Nothing is written to a socket before `flush`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::super::Token;
use super::TICK;
use super::connection::{Connection, ConnectionState};
use crate::value::Text;
use crate::value::hub::{HubEvent, Session};
use crate::wire::hub::protocol::{Hello, Reply, Request, heartbeat_interval};
use crate::wire::hub::{HubLimits, Ledger};

/// The most requests that are read from one client in one turn, so that a flood does not starve the others.
const MAX_REQUESTS_PER_TURN: usize = 512;
/// A client that says nothing for a second is no browser.
const TICKS_FOR_A_FIRST_BYTE: u64 = 40;

pub struct Router {
    pub ledger: Ledger,
    pub connections: FxHashMap<mio::Token, Connection>,
    /// The rooms that have users.
    channels: BTreeMap<Text, RoomChannel>,
    pub token: Option<Token>,
    limits: HubLimits,
    /// The clock, in ticks. Ticks stop while the hub is stalled, so a stall does not time its users out.
    pub tick: u64,
    last_heartbeat: Instant,
}

#[derive(Default)]
struct RoomChannel {
    subscribers: BTreeMap<Session, Subscriber>,
    /// Encoded events that have not been queued on any connection yet.
    pending_events: Vec<u8>,
}

/// A user who is present in a room. This outlives a short break in the user's connection.
#[derive(Default)]
struct Subscriber {
    connection: Option<mio::Token>,
    last_heard: u64,
}

impl RoomChannel {
    fn publish(&mut self, event: impl Into<Option<HubEvent>>) {
        if let Some(event) = event.into() {
            Reply::Event(event).encode(&mut self.pending_events);
        }
    }

    fn broadcast(&mut self, connections: &mut FxHashMap<mio::Token, Connection>) {
        if self.pending_events.is_empty() {
            return;
        }
        let encoded: Arc<[u8]> = std::mem::take(&mut self.pending_events).into();
        for id in self.subscribers.values().filter_map(|subscriber| subscriber.connection) {
            if let Some(connection) = connections.get_mut(&id) {
                connection.enqueue(Arc::clone(&encoded));
            }
        }
    }
}

impl Router {
    /// Users who were present when the ledger was saved get the usual `silence_ms` to reconnect.
    pub fn new(ledger: Ledger, token: Option<Token>, limits: HubLimits) -> Self {
        let mut channels = BTreeMap::<Text, RoomChannel>::new();
        for (room, session) in ledger.users() {
            channels.entry(room.clone()).or_default().subscribers.insert(session, Subscriber::default());
        }
        Self {
            ledger,
            connections: FxHashMap::default(),
            channels,
            token,
            limits,
            tick: 0,
            last_heartbeat: Instant::now(),
        }
    }

    pub fn read_requests(&mut self, now: Instant) {
        let due = self.connections.iter().filter(|(_, connection)| connection.should_read(now));
        for id in due.map(|(id, _)| *id).collect::<Vec<_>>() {
            for _ in 0..MAX_REQUESTS_PER_TURN {
                match self.connections.get_mut(&id).map(|connection| connection.receive(now)) {
                    Some(Ok(Some(request))) => self.handle_request(id, request),
                    Some(Err(_)) => self.end(Some(id)),
                    _ => break,
                }
            }
        }
    }

    fn end(&mut self, id: Option<mio::Token>) {
        if let Some(connection) = id.and_then(|id| self.connections.get_mut(&id)) {
            connection.state = ConnectionState::Closing;
        }
    }

    fn handle_request(&mut self, id: mio::Token, request: Request) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        match (connection.state.clone(), request) {
            (ConnectionState::Handshake, Request::Hello(hello)) => {
                if let (Err(why), Some(connection)) = (self.admit(id, &hello), self.connections.get_mut(&id)) {
                    connection.reply(&Reply::Denied(why));
                    connection.state = ConnectionState::Closing;
                }
            }
            (ConnectionState::Joined(room, session), Request::Post(number, post)) => {
                (connection.done, connection.needs_ack) = (connection.done.max(number), true);
                match (self.ledger.apply(&room, session, number, post), self.channels.get_mut(&room)) {
                    (Some(refused @ HubEvent::Refused(_)), _) => connection.reply(&Reply::Event(refused)),
                    (event, Some(channel)) => channel.publish(event),
                    (_, None) => {}
                }
                self.note_heard(&room, session);
            }
            (ConnectionState::Joined(room, session), Request::Heartbeat) => self.note_heard(&room, session),
            (ConnectionState::Joined(room, session), Request::Goodbye) => self.remove_user(&room, session, true),
            _ => connection.state = ConnectionState::Closing,
        }
    }

    fn note_heard(&mut self, room: &str, session: Session) {
        if let Some(subscriber) = self.channels.get_mut(room).and_then(|channel| channel.subscribers.get_mut(&session))
        {
            subscriber.last_heard = self.tick;
        }
    }

    fn admit(&mut self, id: mio::Token, hello: &Hello) -> Result<(), Text> {
        if self.token.as_ref().is_some_and(|token| !token.matches(&hello.token)) {
            let fault = if hello.token.is_empty() { "it wants a token" } else { "the token is wrong" };
            let is_page = self.connections.get(&id).is_some_and(|connection| connection.transport.is_web());
            let hint = if is_page {
                "end the link with `#token=` and the hub's token"
            } else {
                "give `--token-file` a copy of the hub's file"
            };
            return Err(format_smolstr!("{fault}; {hint}"));
        }
        let joined_connections =
            self.connections.values().filter(|connection| matches!(connection.state, ConnectionState::Joined(..)));
        if joined_connections.count() as u64 >= self.limits.connections {
            return Err(format_smolstr!("it is at its `connections` limit of {}", self.limits.connections));
        }
        let (admission, joined) = self.ledger.join(hello)?;
        let channel = self.channels.entry(hello.room.clone()).or_default();
        channel.publish(joined);
        // The welcome includes all events so far, so broadcast them before the new user is subscribed.
        channel.broadcast(&mut self.connections);
        let former =
            channel.subscribers.insert(admission.session, Subscriber { connection: Some(id), last_heard: self.tick });
        self.end(former.and_then(|subscriber| subscriber.connection));
        if let Some((connection, welcome)) =
            self.connections.get_mut(&id).zip(self.ledger.welcome(&hello.room, admission.session))
        {
            (connection.state, connection.done) =
                (ConnectionState::Joined(hello.room.clone(), admission.session), admission.done);
            connection.reply(&Reply::Admitted(admission));
            connection.reply(&Reply::Event(welcome));
            connection.exempt_backlog();
        }
        Ok(())
    }

    fn remove_user(&mut self, room: &Text, session: Session, said_goodbye: bool) {
        let Some(channel) = self.channels.get_mut(room) else { return };
        let subscriber = channel.subscribers.remove(&session);
        channel.publish(self.ledger.leave(room, session, said_goodbye));
        if channel.subscribers.is_empty() {
            self.channels.remove(room);
        }
        self.end(subscriber.and_then(|subscriber| subscriber.connection));
    }

    /// Advances the clock by a tick, removes users who have timed out, and schedules heartbeats.
    pub fn advance_tick(&mut self, now: Instant) {
        self.tick += 1;
        let silence = self.limits.silence().div_duration_f64(TICK) as u64;
        let is_heartbeat_due = now >= self.last_heartbeat + heartbeat_interval(self.limits.silence());
        if is_heartbeat_due {
            self.last_heartbeat = now;
        }
        let mut unread = Vec::new();
        for connection in self.connections.values_mut() {
            connection.needs_ack |= is_heartbeat_due;
            match &connection.state {
                ConnectionState::Handshake if self.tick - connection.accepted > silence => {
                    connection.transport.assume_plain();
                    connection.state = ConnectionState::Closing
                }
                ConnectionState::Handshake if self.tick - connection.accepted == TICKS_FOR_A_FIRST_BYTE => {
                    connection.transport.assume_plain()
                }
                // A client with unread data is being throttled, and must not time out.
                ConnectionState::Joined(room, session) if connection.is_readable => {
                    unread.push((room.clone(), *session))
                }
                _ => {}
            }
        }
        unread.iter().for_each(|(room, session)| self.note_heard(room, *session));
        let subscribers = self
            .channels
            .iter()
            .flat_map(|(room, channel)| channel.subscribers.iter().map(move |subscriber| (room, subscriber)));
        let silent = subscribers.filter(|(_, (_, subscriber))| self.tick - subscriber.last_heard > silence);
        for (room, session) in silent.map(|(room, (session, _))| (room.clone(), *session)).collect::<Vec<_>>() {
            self.remove_user(&room, session, false);
        }
    }

    /// Writes to everyone, and closes the connections that have ended or fallen behind.
    pub fn flush(&mut self) {
        self.channels.values_mut().for_each(|channel| channel.broadcast(&mut self.connections));
        self.connections.retain(|_, connection| {
            if std::mem::take(&mut connection.needs_ack) && matches!(connection.state, ConnectionState::Joined(..)) {
                connection.reply(&Reply::Done(connection.done));
            }
            connection.flush(self.limits.backlog_bytes).is_ok() && connection.state != ConnectionState::Closing
        });
    }
}
