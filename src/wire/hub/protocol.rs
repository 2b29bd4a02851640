//! What a copy and a hub send each other: a preamble with the version, and then frames, each of
//! them a length, a tag and fields. No bytes can make a decoder panic.

use std::io::{self, Read};
use std::time::Duration;

use super::bytes::{Reader, Writer};
use crate::value::Text;
use crate::value::hub::{HubEvent, HubRequest, Post, Session};

/// The script that runs in Redis writes replies too, so a new version changes it as well.
pub const VERSION: u8 = 1;
pub const PREAMBLE: [u8; 8] = [b'c', b'h', b'o', b'r', b'h', b'u', b'b', VERSION];
/// By weight, whatever a hub's own limit is.
pub const LARGEST_POST: u64 = 1 << 20;
/// In bytes, for each of a room's name, a user's name and a token.
pub const LONGEST_NAME: usize = 256;
pub const LARGEST_HELLO: usize = 1024;

/// Each side is heard this often, so that a few heartbeats can be late.
pub fn heartbeat(silence: Duration) -> Duration {
    silence / 5
}

/// A random number that one copy knows, and by which the hub knows it again.
pub type Secret = [u8; 16];

#[derive(Clone, Debug, PartialEq)]
pub struct Hello {
    pub token: Text,
    pub room: Text,
    pub name: Text,
    pub secret: Secret,
    /// The highest number of a post that may have reached the hub before. A hub that has no record of
    /// this copy counts them all as applied, since it must not apply one twice.
    pub sent: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Hello(Hello),
    /// Numbers rise, with gaps.
    Post(u64, Post),
    Heartbeat,
    Goodbye,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// Comes just before the welcome.
    Admitted(Terms),
    Denied(Text),
    /// Every post up to this number is dealt with. It is also the hub's heartbeat.
    Done(u64),
    Event(HubEvent),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    pub session: Session,
    /// As in [`Reply::Done`].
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
            Self::Admitted(Terms { session, done, silence_ms, is_known }) => {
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
            b'A' => Self::Admitted(Terms {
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

/// Cuts what one side sends into frames. Memory follows the bytes that came, not the length that they claim.
#[derive(Default)]
pub struct Frames {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    has_preamble: bool,
}

#[derive(Debug, PartialEq)]
pub enum Unreadable {
    Foreign,
    Version(u8),
}

impl Frames {
    const USUAL_BYTES: usize = 32 << 10;

    /// Reads once. The end of the source is an error.
    pub fn fill(&mut self, mut source: impl Read) -> io::Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.end + Self::USUAL_BYTES, 0);
        self.buffer.shrink_to(4 * self.buffer.len());
        match source.read(&mut self.buffer[self.end..]) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(()),
            read => read.map(|count| self.end += count),
        }
    }

    /// The next frame, if all of it has come.
    pub fn take(&mut self, most_bytes: usize) -> Result<Option<&[u8]>, Unreadable> {
        if !self.has_preamble {
            match Reader(&self.buffer[..self.end]).raw() {
                None => return Ok(None),
                Some(PREAMBLE) => (self.start, self.has_preamble) = (PREAMBLE.len(), true),
                Some([name @ .., version]) if PREAMBLE.starts_with(&name) => return Err(Unreadable::Version(version)),
                Some(_) => return Err(Unreadable::Foreign),
            }
        }
        let Some((length, rest)) = self.buffer[self.start..self.end].split_first_chunk() else { return Ok(None) };
        let length = u32::from_le_bytes(*length) as usize;
        if length > most_bytes {
            return Err(Unreadable::Foreign);
        }
        Ok(rest.get(..length).inspect(|_| self.start += 4 + length))
    }
}
