//! A client of `serve` that has no socket or thread of its own. A web page carries its bytes over a WebSocket.

use super::framing::{FrameError, FrameReader};
use super::protocol::{Admission, Hello, MAX_MESSAGE_BYTES, MAX_POST_BYTES, MAX_REPLY_BYTES, PREAMBLE, Reply, Request};
use super::{ClientState, validate_post};
use crate::value::hub::{HubEvent, Post};

pub struct Link {
    hello: Hello,
    state: ClientState,
    frames: FrameReader,
    phase: Phase,
    unsent: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Phase {
    Closed,
    Greeted,
    AwaitingWelcome(Admission),
    Joined(Admission),
}

impl Link {
    pub fn new(hello: Hello) -> Self {
        let (state, frames, unsent) = Default::default();
        Self { hello, state, frames, phase: Phase::Closed, unsent }
    }

    pub fn post(&mut self, post: Post) {
        self.state.post(validate_post(post, MAX_POST_BYTES));
    }

    pub fn take_events(&mut self) -> Vec<HubEvent> {
        std::mem::take(&mut self.state.events)
    }

    /// Call this when a connection has opened.
    pub fn greet(&mut self) {
        (self.frames, self.phase, self.unsent) = (FrameReader::default(), Phase::Greeted, PREAMBLE.to_vec());
        Request::Hello(Hello { sent: self.state.outbox.highest_sent(), ..self.hello.clone() }).encode(&mut self.unsent);
    }

    /// An error is the reason why this hub will not have this client.
    pub fn receive(&mut self, mut bytes: &[u8]) -> Result<(), String> {
        while self.frames.fill(&mut bytes).is_ok() {}
        while let Some(frame) = self.frames.take(MAX_REPLY_BYTES).map_err(|error| error.to_string())? {
            match (self.phase, Reply::decode(frame)) {
                (Phase::Greeted, Some(Reply::Denied(why))) => return Err(why.into()),
                (Phase::Greeted, Some(Reply::Admitted(admission))) => self.phase = Phase::AwaitingWelcome(admission),
                (Phase::AwaitingWelcome(admission), Some(Reply::Event(welcome))) => {
                    self.state.admit(admission, welcome);
                    self.phase = Phase::Joined(admission);
                }
                (Phase::Joined(_), Some(Reply::Event(event))) => self.state.events.push(event),
                (Phase::Joined(_), Some(Reply::Done(done))) => {
                    self.state.outbox.confirm(done);
                    // A browser slows the timers of a hidden page, so heartbeats answer the hub's and use no timer.
                    Request::Heartbeat.encode(&mut self.unsent);
                }
                _ => return Err(FrameError::NotOurProtocol.to_string()),
            }
        }
        Ok(())
    }

    /// How long the hub may be silent before it counts as lost. `None` until it has admitted this client.
    pub fn silence_ms(&self) -> Option<u64> {
        if let Phase::Joined(admission) = self.phase { Some(admission.silence_ms) } else { None }
    }

    pub fn next_message(&mut self) -> Option<Vec<u8>> {
        self.encode_posts();
        (!self.unsent.is_empty()).then(|| self.unsent.drain(..self.unsent.len().min(MAX_MESSAGE_BYTES)).collect())
    }

    fn encode_posts(&mut self) {
        if let Phase::Joined(_) = self.phase {
            let posts = self.state.outbox.send();
            posts.into_iter().for_each(|(number, post)| Request::Post(number, post).encode(&mut self.unsent));
        }
    }

    pub fn say_goodbye(&mut self) {
        self.encode_posts();
        Request::Goodbye.encode(&mut self.unsent);
        self.phase = Phase::Closed;
    }

    /// Call this when a connection has ended, or could not be made.
    pub fn report_away(&mut self, reason: &str, is_rejection: bool) {
        (self.phase, self.unsent) = (Phase::Closed, Vec::new());
        self.state.report_away(reason.into(), is_rejection);
    }
}
