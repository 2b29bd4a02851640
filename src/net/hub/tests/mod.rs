//! The hubs, used as a scene uses them. This file holds the means: a hub of each kind on loopback, and
//! a user that keeps all it has heard.

mod breaks;
mod conformance;
mod proxy;
mod redis;
mod serve;
mod servers;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{Address, Hub, Token, Visitor};
use crate::value::hub::{HubEvent, HubRequest, Post, Session};
use crate::value::{Text, Value};
use crate::wire::hub::{HubLimits, Room};
use servers::Host;

const PATIENCE: Duration = Duration::from_secs(30);

/// News is polled, as a frame does it.
#[track_caller]
fn until(mut is_met: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_met() {
        assert!(start.elapsed() < PATIENCE, "waited in vain");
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

fn visitor(room: &str, name: &str, limits: HubLimits) -> Visitor {
    Visitor { room: room.into(), name: name.into(), token: None, limits }
}

fn with_token(token: &str) -> Visitor {
    Visitor { token: Some(Token(token.into())), ..visitor("room", "ann", HubLimits::default()) }
}

/// The room of the hub inside the process, with an inbox for every user and not only the first.
struct Table {
    room: Room,
    inboxes: Vec<Vec<HubEvent>>,
}

impl Table {
    fn tell(&mut self, news: Option<HubEvent>) {
        self.inboxes.iter_mut().for_each(|inbox| inbox.extend(news.clone()));
    }
}

enum Bed {
    InProcess(Rc<RefCell<Table>>),
    Hosted(Host),
}

impl Bed {
    fn in_process(limits: HubLimits) -> Option<Self> {
        Some(Self::InProcess(Rc::new(RefCell::new(Table { room: Room::new(limits), inboxes: Vec::new() }))))
    }

    fn serve(limits: HubLimits) -> Option<Self> {
        Host::serve(limits).map(Self::Hosted)
    }

    fn redis(limits: HubLimits) -> Option<Self> {
        Host::redis(limits).map(Self::Hosted)
    }

    fn join(&self, name: &str) -> User {
        let shared = match self {
            Self::InProcess(shared) => shared,
            Self::Hosted(host) => return host.join("room", name),
        };
        let mut table = shared.borrow_mut();
        let session = table.inboxes.len() as Session + 1;
        let joined = table.room.join(session, name.into());
        table.tell(joined);
        let welcome = table.room.welcome(session);
        table.inboxes.push(vec![welcome]);
        drop(table);
        User::new(Line::Seat(Rc::clone(shared), session)).welcomed()
    }
}

enum Line {
    Seat(Rc<RefCell<Table>>, Session),
    Hub(Hub),
}

struct User {
    line: Line,
    heard: Vec<HubEvent>,
    session: Session,
    users: BTreeMap<Session, Text>,
    stored: BTreeMap<(Text, Text), Vec<Value>>,
}

impl User {
    fn new(line: Line) -> Self {
        Self { line, heard: Vec::new(), session: 0, users: BTreeMap::new(), stored: BTreeMap::new() }
    }

    fn open(url: &str, visitor: Visitor) -> Self {
        Self::new(Line::Hub(Hub::open(Some(Address::parse(url).unwrap()), visitor).unwrap()))
    }

    #[track_caller]
    fn welcomed(mut self) -> Self {
        self.until(|user| user.session > 0);
        self
    }

    /// The reason that it is given first for not being let in.
    #[track_caller]
    fn turned_away(&mut self) -> Text {
        self.until(|user| !user.heard.is_empty());
        let HubEvent::Away(why) = &self.heard[0] else { panic!("it heard {:?}", self.heard) };
        why.clone()
    }

    fn post(&mut self, stream: &str, name: &str, request: HubRequest) {
        match &mut self.line {
            Line::Hub(hub) => hub.post(post(stream, name, request)),
            Line::Seat(table, session) => {
                let table = &mut *table.borrow_mut();
                match table.room.apply(*session, post(stream, name, request)) {
                    refused @ HubEvent::Refused(_) => table.inboxes[*session as usize - 1].push(refused),
                    news => table.tell(Some(news)),
                }
            }
        }
    }

    fn close(self) -> usize {
        match self.line {
            Line::Hub(hub) => hub.close(),
            Line::Seat(table, session) => {
                let left = table.borrow_mut().room.leave(session);
                table.borrow_mut().tell(left);
                0
            }
        }
    }

    fn listen(&mut self) {
        let news = match &mut self.line {
            Line::Hub(hub) => hub.news(),
            Line::Seat(table, session) => std::mem::take(&mut table.borrow_mut().inboxes[*session as usize - 1]),
        };
        for news in news {
            let mut changed = Vec::new();
            match news.clone() {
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
            self.heard.push(news);
        }
    }

    #[track_caller]
    fn until(&mut self, is_met: impl Fn(&Self) -> bool) {
        until(|| {
            self.listen();
            is_met(self)
        });
    }

    /// Posts, and waits for what comes of it: the values that it hears back, or the reason for refusing.
    #[track_caller]
    fn ask(&mut self, stream: &str, name: &str, request: HubRequest) -> Result<Vec<Value>, Text> {
        self.listen();
        let start = self.heard.len();
        self.post(stream, name, request);
        let outcome = |user: &Self| {
            user.heard[start..].iter().find_map(|news| match news {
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
        self.heard.iter().filter(|news| is_counted(news)).count()
    }

    fn welcomes(&self) -> usize {
        self.count(|news| matches!(news, HubEvent::Welcome { .. }))
    }

    fn absences(&self) -> usize {
        self.count(|news| matches!(news, HubEvent::Away(_)))
    }

    /// Each step of the score that it heard is one more than what it knew, and no welcome took any back.
    #[track_caller]
    fn assert_steady_score(&self) {
        let mut known = 0;
        for news in &self.heard {
            match news {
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
