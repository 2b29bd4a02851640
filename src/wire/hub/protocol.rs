//! The messages between a client and a hub. Each side sends a preamble with the version, and then frames. A frame is a
//! length, a tag and fields. No input can make a decoder panic.

use std::time::Duration;

use super::bytes::{Reader, Writer};
use crate::value::Text;
use crate::value::hub::{HubEvent, HubRequest, Post, Session};

/// The Redis script also encodes replies, so it must change whenever this version does.
pub const VERSION: u8 = 1;
pub const PREAMBLE: [u8; 8] = [b'c', b'h', b'o', b'r', b'h', b'u', b'b', VERSION];
/// The largest weight of a post, whatever a hub's own limit is.
pub const MAX_POST_BYTES: u64 = 1 << 20;
/// The longest room name, user name or token, in bytes.
pub const MAX_NAME_BYTES: usize = 256;
pub const MAX_HELLO_BYTES: usize = 1024;
pub const MAX_REPLY_BYTES: usize = i32::MAX as usize;
/// Over a WebSocket, a client cuts its bytes into binary messages that are no longer than this.
pub const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// How often each side sends a heartbeat. A few can be late before `silence` runs out.
pub fn heartbeat_interval(silence: Duration) -> Duration {
    silence / 5
}

/// A random number that only one client knows. The hub recognises a reconnecting client by it.
pub type Secret = [u8; 16];

#[derive(Clone, Debug, PartialEq)]
pub struct Hello {
    pub token: Text,
    pub room: Text,
    pub name: Text,
    pub secret: Secret,
    /// The highest post number that may already have reached the hub. A hub with no record of this client treats those
    /// posts as applied, because it must never apply one twice.
    pub sent: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Hello(Hello),
    /// A post and its number. Numbers increase, but may have gaps.
    Post(u64, Post),
    Heartbeat,
    Goodbye,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// The hub accepted the hello. The welcome follows.
    Admitted(Admission),
    Denied(Text),
    /// Acknowledges every post up to this number. It also serves as the hub's heartbeat.
    Done(u64),
    Event(HubEvent),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Admission {
    pub session: Session,
    /// The number of the last post that the hub has applied, as in [`Reply::Done`].
    pub done: u64,
    pub silence_ms: u64,
    /// Whether the hub had a record of this copy.
    pub is_known: bool,
}

fn frame(out: &mut Vec<u8>, write: impl FnOnce(Writer) -> Writer) {
    let start = out.len();
    write(Writer(out).count(0));
    let length = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

pub fn request_tag(request: &HubRequest) -> u8 {
    match request {
        HubRequest::Set(_) => b's',
        HubRequest::Refresh(_) => b'r',
        HubRequest::Add(_) => b'a',
        HubRequest::Pass(_) => b'p',
    }
}

impl Request {
    pub fn encode(&self, out: &mut Vec<u8>) {
        frame(out, |writer| match self {
            Self::Hello(Hello { token, room, name, secret, sent }) => {
                writer.tag(b'h').text(token).text(room).text(name).raw(secret).number(*sent)
            }
            Self::Post(number, Post { stream, name, request }) => {
                writer.tag(request_tag(request)).number(*number).text(stream).text(name).values(request.values())
            }
            Self::Heartbeat => writer.tag(b'.'),
            Self::Goodbye => writer.tag(b'g'),
        });
    }

    pub fn decode(frame: &[u8]) -> Option<Self> {
        let mut reader = Reader(frame);
        let request = match reader.tag()? {
            b'h' => Self::Hello(Hello {
                token: reader.text()?,
                room: reader.text()?,
                name: reader.text()?,
                secret: reader.raw()?,
                sent: reader.number()?,
            }),
            b'.' => Self::Heartbeat,
            b'g' => Self::Goodbye,
            tag => {
                let (number, entry) = (reader.number()?, reader.entry()?);
                let request = match (tag, &entry.values[..]) {
                    (b's', _) => HubRequest::Set(entry.values),
                    (b'r', _) => HubRequest::Refresh(entry.values),
                    (b'a', [step]) => HubRequest::Add(step.clone()),
                    (b'p', _) => HubRequest::Pass(entry.values),
                    _ => return None,
                };
                Self::Post(number, Post { stream: entry.stream, name: entry.name, request })
            }
        };
        reader.0.is_empty().then_some(request)
    }
}

impl Reply {
    pub fn encode(&self, out: &mut Vec<u8>) {
        frame(out, |writer| match self {
            Self::Admitted(Admission { session, done, silence_ms, is_known }) => {
                writer.tag(b'A').number(*session).number(*done).number(*silence_ms).tag(u8::from(*is_known))
            }
            Self::Denied(why) | Self::Event(HubEvent::Away(why)) => writer.tag(b'X').text(why),
            Self::Done(number) => writer.tag(b'D').number(*number),
            Self::Event(HubEvent::Welcome { session, users, stored }) => {
                let writer = writer.tag(b'W').number(*session).count(users.len());
                let writer = users.iter().fold(writer, |writer, (session, name)| writer.number(*session).text(name));
                stored.iter().fold(writer.count(stored.len()), Writer::entry)
            }
            Self::Event(HubEvent::Joined(session, name)) => writer.tag(b'J').number(*session).text(name),
            Self::Event(HubEvent::Left(session)) => writer.tag(b'L').number(*session),
            Self::Event(HubEvent::Changed(session, entry)) => writer.tag(b'C').number(*session).entry(entry),
            Self::Event(HubEvent::Passed(session, entry)) => writer.tag(b'P').number(*session).entry(entry),
            Self::Event(HubEvent::Refused(why)) => writer.tag(b'R').text(why),
        });
    }

    pub fn decode(frame: &[u8]) -> Option<Self> {
        let mut reader = Reader(frame);
        let reply = match reader.tag()? {
            b'A' => Self::Admitted(Admission {
                session: reader.session()?,
                done: reader.number()?,
                silence_ms: reader.number()?,
                is_known: reader.tag()? != 0,
            }),
            b'X' => Self::Denied(reader.text()?),
            b'D' => Self::Done(reader.number()?),
            b'W' => Self::Event(HubEvent::Welcome {
                session: reader.session()?,
                users: reader.list(|reader| Some((reader.session()?, reader.text()?)))?,
                stored: reader.list(Reader::entry)?,
            }),
            b'J' => Self::Event(HubEvent::Joined(reader.session()?, reader.text()?)),
            b'L' => Self::Event(HubEvent::Left(reader.session()?)),
            b'C' => Self::Event(HubEvent::Changed(reader.session()?, reader.entry()?)),
            b'P' => Self::Event(HubEvent::Passed(reader.session()?, reader.entry()?)),
            b'R' => Self::Event(HubEvent::Refused(reader.text()?)),
            _ => return None,
        };
        reader.0.is_empty().then_some(reply)
    }
}
