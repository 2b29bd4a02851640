//! Tests of the hubs, used as a scene uses them. This file holds the fixtures: a hub of each kind on loopback, and a
//! user that records every event.

mod breaks;
mod conformance;
mod proxy;
mod redis;
mod serve;
mod servers;
mod web;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{Address, Hub, JoinOptions, Token};
use crate::value::hub::{HubEvent, HubRequest, Post, Session};
use crate::value::{Text, Value};
use crate::wire::hub::{HubLimits, Room};
use servers::TestServer;

const TIMEOUT: Duration = Duration::from_secs(30);

/// Polls until `is_met` holds, as a frame polls for events.
#[track_caller]
fn until(mut is_met: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_met() {
        assert!(start.elapsed() < TIMEOUT, "waited in vain");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn post(stream: &str, name: &str, request: HubRequest) -> Post {
    Post { stream: stream.into(), name: name.into(), request }
}

fn set(values: impl IntoIterator<Item = Value>) -> HubRequest {
    HubRequest::Set(values.into_iter().collect())
}

fn filler(bytes: usize) -> [Value; 1] {
    [Value::text("x".repeat(bytes))]
}

const INC: HubRequest = HubRequest::Add(Value::Int(1));

fn join_options(room: &str, name: &str, limits: HubLimits) -> JoinOptions {
    JoinOptions { room: room.into(), name: name.into(), token: None, limits }
}

fn with_token(token: &str) -> JoinOptions {
    JoinOptions { token: Some(Token(token.into())), ..join_options("room", "ann", HubLimits::default()) }
}

/// The in-process hub's room, with an inbox for every user instead of only the first.
struct SharedRoom {
    room: Room,
    inboxes: Vec<Vec<HubEvent>>,
}

impl SharedRoom {
    fn broadcast(&mut self, event: Option<HubEvent>) {
        self.inboxes.iter_mut().for_each(|inbox| inbox.extend(event.clone()));
    }
}

enum TestHub {
    InProcess(Rc<RefCell<SharedRoom>>),
    Network(TestServer),
    Web(TestServer),
}

impl TestHub {
    fn in_process(limits: HubLimits) -> Self {
        Self::InProcess(Rc::new(RefCell::new(SharedRoom { room: Room::new(limits), inboxes: Vec::new() })))
    }

    fn serve(limits: HubLimits) -> Self {
        Self::Network(TestServer::serve(limits))
    }

    fn redis(limits: HubLimits) -> Self {
        Self::Network(TestServer::redis(limits))
    }

    fn join(&self, name: &str) -> User {
        let shared = match self {
            Self::InProcess(shared) => shared,
            Self::Network(server) => return server.join("room", name),
            Self::Web(server) => return web::join(server, name, "").welcomed(),
        };
        let mut shared_room = shared.borrow_mut();
        let session = shared_room.inboxes.len() as Session + 1;
        let joined = shared_room.room.join(session, name.into());
        shared_room.broadcast(joined);
        let welcome = shared_room.room.welcome(session);
        shared_room.inboxes.push(vec![welcome]);
        drop(shared_room);
        User::new(Transport::InProcess(Rc::clone(shared), session)).welcomed()
    }
}

enum Transport {
    InProcess(Rc<RefCell<SharedRoom>>, Session),
    Hub(Hub),
    Web(web::Page),
}

struct User {
    transport: Transport,
    events: Vec<HubEvent>,
    session: Session,
    users: BTreeMap<Session, Text>,
    stored: BTreeMap<(Text, Text), Vec<Value>>,
}

impl User {
    fn new(transport: Transport) -> Self {
        Self { transport, events: Vec::new(), session: 0, users: BTreeMap::new(), stored: BTreeMap::new() }
    }

    fn open(url: &str, options: JoinOptions) -> Self {
        Self::new(Transport::Hub(Hub::open(Address::parse(url).unwrap(), options).unwrap()))
    }

    #[track_caller]
    fn welcomed(mut self) -> Self {
        self.until(|user| user.session > 0);
        self
    }

    /// Waits for the first event, which must be `Away`, and returns its reason.
    #[track_caller]
    fn rejection(&mut self) -> Text {
        self.until(|user| !user.events.is_empty());
        let HubEvent::Away(why) = &self.events[0] else { panic!("it heard {:?}", self.events) };
        why.clone()
    }

    fn post(&mut self, stream: &str, name: &str, request: HubRequest) {
        match &mut self.transport {
            Transport::Web(page) => page.link().post(post(stream, name, request)),
            Transport::Hub(hub) => hub.post(post(stream, name, request)),
            Transport::InProcess(shared_room, session) => {
                let shared_room = &mut *shared_room.borrow_mut();
                match shared_room.room.apply(*session, post(stream, name, request)) {
                    refused @ HubEvent::Refused(_) => shared_room.inboxes[*session as usize - 1].push(refused),
                    event => shared_room.broadcast(Some(event)),
                }
            }
        }
    }

    fn close(self) -> usize {
        match self.transport {
            Transport::Web(page) => page.close(),
            Transport::Hub(hub) => hub.close(),
            Transport::InProcess(shared_room, session) => {
                let left = shared_room.borrow_mut().room.leave(session);
                shared_room.borrow_mut().broadcast(left);
                0
            }
        }
    }

    fn listen(&mut self) {
        let events = match &mut self.transport {
            Transport::Web(page) => page.link().take_events(),
            Transport::Hub(hub) => hub.take_events(),
            Transport::InProcess(shared_room, session) => {
                std::mem::take(&mut shared_room.borrow_mut().inboxes[*session as usize - 1])
            }
        };
        for event in events {
            let mut changed = Vec::new();
            match event.clone() {
                HubEvent::Welcome { session, users, stored } => {
                    (self.session, self.users, changed) = (session, users.into_iter().collect(), stored);
                    self.stored.clear();
                }
                HubEvent::Joined(session, name) => assert_eq!(self.users.insert(session, name), None),
                HubEvent::Left(session) => assert!(self.users.remove(&session).is_some()),
                HubEvent::Changed(_, entry) => changed.push(entry),
                HubEvent::Passed(..) | HubEvent::Refused(_) | HubEvent::Away(_) => {}
            }
            self.stored.extend(changed.into_iter().map(|entry| ((entry.stream, entry.name), entry.values.to_vec())));
            self.events.push(event);
        }
    }

    #[track_caller]
    fn until(&mut self, is_met: impl Fn(&Self) -> bool) {
        until(|| {
            self.listen();
            is_met(self)
        });
    }

    /// Posts, and waits for the outcome: the values in the resulting event, or the reason for the refusal.
    #[track_caller]
    fn ask(&mut self, stream: &str, name: &str, request: HubRequest) -> Result<Vec<Value>, Text> {
        self.listen();
        let start = self.events.len();
        self.post(stream, name, request);
        let outcome = |user: &Self| {
            user.events[start..].iter().find_map(|event| match event {
                HubEvent::Changed(by, entry) | HubEvent::Passed(by, entry)
                    if *by == user.session && entry.name == name =>
                {
                    Some(Ok(entry.values.to_vec()))
                }
                HubEvent::Refused(why) => Some(Err(why.clone())),
                _ => None,
            })
        };
        self.until(|user| outcome(user).is_some());
        outcome(self).unwrap()
    }

    fn score(&self) -> i64 {
        self.stored.get(&("game".into(), "score".into())).map_or(0, |values| values[0].as_int().unwrap())
    }

    fn count(&self, is_counted: impl Fn(&HubEvent) -> bool) -> usize {
        self.events.iter().filter(|event| is_counted(event)).count()
    }

    fn welcomes(&self) -> usize {
        self.count(|event| matches!(event, HubEvent::Welcome { .. }))
    }

    fn absences(&self) -> usize {
        self.count(|event| matches!(event, HubEvent::Away(_)))
    }

    /// Asserts that each change raised the score by exactly one, and that no welcome lowered it.
    #[track_caller]
    fn assert_steady_score(&self) {
        let mut known = 0;
        for event in &self.events {
            match event {
                HubEvent::Welcome { stored, .. } => {
                    let score = stored.iter().find(|entry| entry.name == "score");
                    let score = score.map_or(0, |entry| entry.values[0].as_int().unwrap());
                    assert!(score >= known, "the score went back from {known} to {score}");
                    known = score;
                }
                HubEvent::Changed(_, entry) if entry.name == "score" => {
                    known += 1;
                    assert_eq!(*entry.values, [Value::Int(known)]);
                }
                _ => {}
            }
        }
    }
}
