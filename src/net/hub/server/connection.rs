//! One client's socket at the server. Requests are read at no more than the client's rate, and replies are written as
//! fast as the socket takes them. Nothing here blocks.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice};
use std::sync::Arc;
use std::time::Instant;

use super::super::rate_limiter::RateLimiter;
use super::transport::Transport;
use crate::value::Text;
use crate::value::hub::Session;
use crate::wire::hub::framing::FrameReader;
use crate::wire::hub::protocol::{MAX_HELLO_BYTES, MAX_POST_BYTES, Reply, Request};
use crate::wire::hub::weight;

/// What a request other than a post costs against the rate limit.
const MIN_REQUEST_COST: u64 = 16;
const MAX_IO_SLICES: usize = 64;
/// After so many reads that bring no whole request, the other clients get their turn.
const MAX_READS: usize = 64;

pub struct Connection {
    pub transport: Transport,
    frames: FrameReader,
    rate_limiter: RateLimiter,
    /// The bytes that wait to be written. Events are encoded once, and shared by the queues of everyone in the room.
    queue: VecDeque<Arc<[u8]>>,
    /// How many bytes of the first buffer in `queue` have been written.
    written: usize,
    backlog: u64,
    /// The unwritten bytes of the welcome. They do not count against the backlog limit, because a large room does not
    /// mean that the client is slow.
    exempt_bytes: u64,
    pub is_readable: bool,
    pub is_writable: bool,
    pub state: ConnectionState,
    /// The number of the last post that was applied, and whether to send it as `Reply::Done` in this turn.
    pub done: u64,
    pub needs_ack: bool,
    /// The tick at which the connection was accepted.
    pub accepted: u64,
}

#[derive(Clone, PartialEq)]
pub enum ConnectionState {
    Handshake,
    Joined(Text, Session),
    /// The connection is closed after one last attempt to write its queue.
    Closing,
}

impl Connection {
    pub fn new(transport: Transport, rate: u64, tick: u64) -> Self {
        Self {
            transport,
            frames: FrameReader::default(),
            rate_limiter: RateLimiter::new(rate, Instant::now()),
            queue: VecDeque::new(),
            written: 0,
            backlog: 0,
            exempt_bytes: 0,
            is_readable: false,
            is_writable: true,
            state: ConnectionState::Handshake,
            done: 0,
            needs_ack: false,
            accepted: tick,
        }
    }

    /// Whether to read from the socket now. A client over its rate is left unread, which slows it without losing
    /// anything.
    pub fn should_read(&self, now: Instant) -> bool {
        self.is_readable && self.state != ConnectionState::Closing && self.rate_limiter.delay(now).is_zero()
    }

    /// Returns the next request, or `None` if none is complete or the client is over its rate.
    pub fn receive(&mut self, now: Instant) -> io::Result<Option<Request>> {
        let max_bytes =
            if self.state == ConnectionState::Handshake { MAX_HELLO_BYTES } else { MAX_POST_BYTES as usize };
        for _ in 0..MAX_READS {
            if !self.should_read(now) {
                break;
            }
            if let Some(frame) = self.frames.take(max_bytes).map_err(|_| ErrorKind::InvalidData)? {
                let request = Request::decode(frame).ok_or(ErrorKind::InvalidData)?;
                let cost = if let Request::Post(_, post) = &request { weight(post) } else { MIN_REQUEST_COST };
                self.rate_limiter.spend(cost, now);
                return Ok(Some(request));
            }
            match self.frames.fill(&mut self.transport) {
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

    pub fn exempt_backlog(&mut self) {
        self.exempt_bytes = self.backlog;
    }

    /// Writes as much as the socket takes. Fails if more than `max_backlog` bytes remain.
    pub fn flush(&mut self, max_backlog: u64) -> io::Result<()> {
        while self.is_writable && self.transport.is_open() {
            match self.write_queue() {
                Ok(()) => break,
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.is_writable = false,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        if self.backlog - self.exempt_bytes > max_backlog { Err(ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    fn write_queue(&mut self) -> io::Result<()> {
        while !self.queue.is_empty() {
            let mut slices = [IoSlice::new(&[]); MAX_IO_SLICES];
            slices.iter_mut().zip(&self.queue).for_each(|(slice, bytes)| *slice = IoSlice::new(bytes));
            slices[0].advance(self.written);
            match self.transport.write_vectored(&slices[..self.queue.len().min(MAX_IO_SLICES)])? {
                0 => return Err(ErrorKind::WriteZero.into()),
                count => self.advance(count),
            }
        }
        self.transport.flush()
    }

    fn advance(&mut self, count: usize) {
        (self.backlog, self.exempt_bytes) =
            (self.backlog - count as u64, self.exempt_bytes.saturating_sub(count as u64));
        self.written += count;
        while let Some(bytes) = self.queue.pop_front_if(|bytes| bytes.len() <= self.written) {
            self.written -= bytes.len();
        }
    }
}
