//! What arrives over the network, on through the hub's rules and into a recording.

use std::collections::{BTreeMap, VecDeque};

use super::low_limits;
use super::recordings::assert_reads_back;
use crate::scene::read_action;
use crate::value::hub::{HubRequest, Post, Session};
use crate::value::{Input, Message, Text, Value};
use crate::wire::hub::framing::FrameReader;
use crate::wire::hub::protocol::{Hello, Reply, Request};
use crate::wire::hub::{HubLimits, Ledger, Link, resp};
use crate::wire::{Packet, decode, encode_osc, encode_text};

pub fn datagram(bytes: &[u8]) -> bool {
    let messages = match decode(bytes) {
        Ok(Packet::Osc(timed)) => timed.into_iter().map(|(message, _)| message).collect(),
        Ok(Packet::Text(messages)) => messages,
        Ok(Packet::Action(xml)) => {
            assert_reads_back(&Input::Action(xml.clone()));
            return read_action(&xml, low_limits(), None).is_ok();
        }
        Err(problem) => {
            assert_reads_back(&Input::Malformed(problem.to_string().into()));
            return false;
        }
    };
    for message in messages {
        assert_can_be_sent_on(&message);
        assert_reads_back(&Input::Receive { message, sender: None });
    }
    true
}

/// Neither format keeps every type, but no word may change, split or start another message.
fn assert_can_be_sent_on(message: &Message) {
    let words = |message: &Message| -> Vec<_> {
        let args = message
            .args
            .iter()
            .map(|arg| if let Value::Bool(on) = arg { Value::Int((*on).into()) } else { arg.clone() });
        args.map(|arg| arg.to_text().replace('\0', "")).collect()
    };
    match decode(&encode_osc(message, "d", None)) {
        Ok(Packet::Osc(again)) if again.len() == 1 => assert_eq!(words(&again[0].0), words(message)),
        other => panic!("{message:?} came back from OSC as {other:?}"),
    }
    // Pure Data has no empty word, and tells a number only by its look.
    let is_word =
        |text: &Text| !text.is_empty() && !text.contains(char::is_control) && Value::from_digits(text).is_none();
    let texts = message.args.iter().map(Value::to_text).filter(is_word);
    let spoken =
        Message::new("say", Some(message.name.clone()).filter(is_word).into_iter().chain(texts).map(Value::Text));
    assert_eq!(decode(&encode_text(&spoken)), Ok(Packet::Text(vec![spoken])));
}

/// One side of a connection. Each frame is read as a reply and as a request.
pub fn hub(bytes: &[u8]) -> bool {
    const LARGEST_FRAME: usize = 1 << 20;
    let (mut frames, mut hub, mut is_understood) = (FrameReader::default(), Hub::new(), false);
    for piece in bytes.chunks(bytes.len() / 3 + 1) {
        frames.fill(piece).unwrap();
        while let Ok(Some(frame)) = frames.take(LARGEST_FRAME) {
            if let Some(reply) = Reply::decode(frame) {
                assert_reply_survives(reply);
                is_understood = true;
            }
            if let Some(request) = Request::decode(frame) {
                let mut again = Vec::new();
                request.encode(&mut again);
                assert_eq!(&again[4..], frame);
                hub.hear(request);
                is_understood = true;
            }
        }
    }
    hub.assert_survives_a_restart();
    is_understood
}

fn assert_reply_survives(reply: Reply) {
    let mut bytes = Vec::new();
    reply.encode(&mut bytes);
    assert_eq!(Reply::decode(&bytes[4..]).as_ref(), Some(&reply));
    if let Reply::Event(news) = reply {
        assert_reads_back(&Input::Hub(news));
    }
}

struct Hub {
    ledger: Ledger,
    store: BTreeMap<Vec<u8>, Vec<u8>>,
    /// The last one is speaking, and a heartbeat gives the next its turn.
    users: VecDeque<(Text, Session)>,
}

impl Hub {
    fn new() -> Self {
        let limits =
            HubLimits { post_bytes: 300, client_bytes: 400, room_bytes: 600, users: 3, rooms: 2, ..Default::default() };
        Self { ledger: Ledger::new(limits), store: BTreeMap::new(), users: VecDeque::new() }
    }

    fn hear(&mut self, request: Request) {
        let news = match (request, self.users.back().cloned()) {
            (Request::Hello(hello), _) => self.ledger.join(&hello).ok().and_then(|(terms, _)| {
                self.users.push_back((hello.room.clone(), terms.session));
                self.ledger.welcome(&hello.room, terms.session)
            }),
            (_, None) => None,
            (Request::Post(number, post), Some((room, session))) => self.ledger.apply(&room, session, number, post),
            (Request::Heartbeat, _) => {
                self.users.rotate_left(1);
                None
            }
            (Request::Goodbye, Some((room, session))) => {
                self.users.pop_back();
                // Every other one vanishes instead.
                self.ledger.leave(&room, session, session % 2 == 0)
            }
        };
        news.into_iter().map(Reply::Event).for_each(assert_reply_survives);
        for (key, value) in self.ledger.changes() {
            match value {
                Some(value) => self.store.insert(key, value),
                None => self.store.remove(&key),
            };
        }
    }

    fn assert_survives_a_restart(&self) {
        let mut restored = Self::new().ledger;
        assert!(self.store.iter().all(|(key, value)| restored.restore(key, value).is_some()));
        assert!(restored.users().eq(self.ledger.users()));
        for (room, session) in self.ledger.users() {
            assert_eq!(restored.welcome(room, session), self.ledger.welcome(room, session));
        }
    }
}

/// What a hub says to a web page. The page must hear and answer the same, however the bytes are cut into messages.
pub fn page(bytes: &[u8]) -> bool {
    let converse = |message_bytes: usize| {
        let hello = Hello { token: "".into(), room: "r".into(), name: "n".into(), secret: [1; 16], sent: 0 };
        let mut link = Link::new(hello);
        link.post(Post { stream: "s".into(), name: "n".into(), request: HubRequest::Add(Value::Int(1)) });
        link.greet();
        let outcome = bytes.chunks(message_bytes).try_for_each(|message| link.receive(message));
        let is_admitted = link.silence_ms().is_some();
        link.say_goodbye();
        let said: Vec<_> = std::iter::from_fn(|| link.next_message()).collect();
        link.report_away("it has ended", outcome.is_err());
        (is_admitted, outcome, said, link.take_events())
    };
    let whole = converse(bytes.len().max(1));
    assert_eq!(converse(1), whole);
    whole.0
}

pub fn resp(mut bytes: &[u8]) -> bool {
    let sent = resp::command(&[bytes]);
    assert_eq!(resp::read(&mut &sent[..]).unwrap(), resp::RespValue::List(vec![resp::RespValue::Bytes(bytes.into())]));
    std::iter::from_fn(|| resp::read(&mut bytes).ok()).count() > 0
}
