//! One client's socket at the server: requests in at no more than its rate, and replies out as fast
//! as it takes them. Nothing here waits.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice, Write};
use std::sync::Arc;
use std::time::Instant;

use mio::net::TcpStream;

use super::super::allowance::Allowance;
use crate::value::Text;
use crate::value::hub::Session;
use crate::wire::hub::protocol::{Frames, LARGEST_HELLO, LARGEST_POST, Reply, Request};
use crate::wire::hub::weight;

/// What a request that is no post takes from the allowance.
const LEAST_COST: u64 = 16;
const MOST_SLICES: usize = 64;

pub struct Connection {
    socket: TcpStream,
    frames: Frames,
    allowance: Allowance,
    /// News is encoded once, and shared by the queues of everyone in the room.
    queue: VecDeque<Arc<[u8]>>,
    /// How much of the first in the queue has been written.
    written: usize,
    backlog: u64,
    /// The welcome's size for as long as it is queued, since a large room does not make a client slow.
    excused: u64,
    pub is_readable: bool,
    pub is_writable: bool,
    pub stage: Stage,
    /// The number to confirm, and whether to do that in this turn.
    pub done: u64,
    pub is_owed_word: bool,
    /// The tick at which it was accepted.
    pub accepted: u64,
}

#[derive(Clone, PartialEq)]
pub enum Stage {
    Greeting,
    Seated(Text, Session),
    /// It gets what is queued, if it takes that at once, and is closed.
    Ending,
}

impl Connection {
    pub fn new(socket: TcpStream, rate: u64, tick: u64) -> Self {
        Self {
            socket,
            frames: Frames::default(),
            allowance: Allowance::new(rate, Instant::now()),
            queue: VecDeque::new(),
            written: 0,
            backlog: 0,
            excused: 0,
            is_readable: false,
            is_writable: true,
            stage: Stage::Greeting,
            done: 0,
            is_owed_word: false,
            accepted: tick,
        }
    }

    /// A client that is over its rate is left unread, so it is slowed and loses nothing.
    pub fn is_due(&self, now: Instant) -> bool {
        self.is_readable && self.stage != Stage::Ending && self.allowance.wait(now).is_zero()
    }

    /// The next request, if all of it has come.
    pub fn receive(&mut self, now: Instant) -> io::Result<Option<Request>> {
        let most_bytes = if self.stage == Stage::Greeting { LARGEST_HELLO } else { LARGEST_POST as usize };
        while self.is_due(now) {
            if let Some(frame) = self.frames.take(most_bytes).map_err(|_| ErrorKind::InvalidData)? {
                let request = Request::decode(frame).ok_or(ErrorKind::InvalidData)?;
                let cost = if let Request::Post(_, post) = &request { weight(post) } else { LEAST_COST };
                self.allowance.spend(cost, now);
                return Ok(Some(request));
            }
            match self.frames.fill(&self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.is_readable = false,
                filled => filled?,
            }
        }
        Ok(None)
    }

    pub fn enqueue(&mut self, bytes: Arc<[u8]>) {
        self.backlog += bytes.len() as u64;
        self.queue.push_back(bytes);
    }

    pub fn reply(&mut self, reply: &Reply) {
        let mut bytes = Vec::new();
        reply.encode(&mut bytes);
        self.enqueue(bytes.into());
    }

    pub fn excuse_backlog(&mut self) {
        self.excused = self.backlog;
    }

    /// Writes what the socket takes. It is an error for more than `most_backlog` bytes to be left.
    pub fn flush(&mut self, most_backlog: u64) -> io::Result<()> {
        while self.is_writable && !self.queue.is_empty() {
            let mut slices = [IoSlice::new(&[]); MOST_SLICES];
            slices.iter_mut().zip(&self.queue).for_each(|(slice, bytes)| *slice = IoSlice::new(bytes));
            slices[0].advance(self.written);
            match self.socket.write_vectored(&slices[..self.queue.len().min(MOST_SLICES)]) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => self.advance(count),
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.is_writable = false,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        if self.backlog - self.excused > most_backlog { Err(ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    fn advance(&mut self, count: usize) {
        (self.backlog, self.excused) = (self.backlog - count as u64, self.excused.saturating_sub(count as u64));
        self.written += count;
        while let Some(bytes) = self.queue.pop_front_if(|bytes| bytes.len() <= self.written) {
            self.written -= bytes.len();
        }
    }
}
