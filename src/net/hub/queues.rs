//! The queues between the frame thread and a client's network threads: posts going out, and events coming in. The lock
//! is never held during socket I/O.

use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::value::Text;
use crate::value::hub::{HubEvent, Post};
use crate::wire::hub::ClientState;
use crate::wire::hub::protocol::Admission;

const GOODBYE_TIMEOUT: Duration = Duration::from_millis(500);

pub struct ClientQueues {
    state: Mutex<State>,
    changed: Condvar,
    /// The connection is dropped when unread events exceed this many bytes. After they are read the client reconnects,
    /// and the new welcome replaces what it missed.
    max_unread_bytes: u64,
}

#[derive(Default)]
struct State {
    client: ClientState,
    unread_bytes: u64,
    is_connected: bool,
    is_closed: bool,
}

/// What the thread that writes to the hub should do next.
pub enum WriterTask {
    /// Send these numbered posts, or a heartbeat if there are none.
    Send(Vec<(u64, Post)>),
    SayGoodbye,
    Disconnect,
}

impl ClientQueues {
    pub fn new(max_unread_bytes: u64) -> Self {
        Self { state: Mutex::default(), changed: Condvar::new(), max_unread_bytes }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, timeout: Duration, until: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |state| !until(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn post(&self, post: Result<Post, HubEvent>) {
        let mut state = self.lock();
        let could_send = state.client.outbox.can_send();
        state.client.post(post);
        let is_first = !could_send && state.client.outbox.can_send();
        drop(state);
        if is_first {
            self.changed.notify_all();
        }
    }

    pub fn take_events(&self) -> Vec<HubEvent> {
        let mut state = self.lock();
        state.unread_bytes = 0;
        std::mem::take(&mut state.client.events)
    }

    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
    }

    /// Waits up to `timeout` for the hub to confirm all posts, and then closes. Returns the number still unconfirmed.
    pub fn flush_and_close(&self, timeout: Duration) -> usize {
        drop(self.wait(timeout, |state| state.client.outbox.waiting() == 0 || state.client.has_never_got_in()));
        self.close();
        self.await_disconnect(GOODBYE_TIMEOUT);
        self.lock().client.outbox.waiting()
    }

    pub fn highest_sent(&self) -> u64 {
        self.lock().client.outbox.highest_sent()
    }

    /// Records that the hub admitted this client. `bytes` is the encoded size of `welcome`.
    pub fn admit(&self, admission: Admission, welcome: HubEvent, bytes: usize) {
        let mut state = self.lock();
        state.is_connected = true;
        state.client.admit(admission, welcome);
        // One large welcome must not count as falling behind, though many unread ones do.
        state.unread_bytes += (bytes as u64).min(self.max_unread_bytes / 2);
        self.changed.notify_all();
    }

    /// Moves `events` to the frame thread's queue. `bytes` is their encoded size. Fails if too much is already unread.
    pub fn deliver(&self, events: &mut Vec<HubEvent>, bytes: usize) -> io::Result<()> {
        let mut state = self.lock();
        if state.unread_bytes > self.max_unread_bytes {
            return Err(io::Error::other("this copy fell too far behind the news"));
        }
        state.unread_bytes += bytes as u64;
        state.client.events.append(events);
        Ok(())
    }

    pub fn confirm(&self, done: u64) {
        let mut state = self.lock();
        state.client.outbox.confirm(done);
        // The writer may be waiting for room in the window, and `flush_and_close` for the last confirmation.
        if state.client.outbox.can_send() || state.client.outbox.waiting() == 0 {
            drop(state);
            self.changed.notify_all();
        }
    }

    /// Blocks until the writer has something to do. After `heartbeat_interval` with nothing to send, it returns an
    /// empty batch. No post is returned before `pause` has passed.
    pub fn next_task(&self, heartbeat_interval: Duration, pause: Duration) -> WriterTask {
        let timeout = if pause.is_zero() { heartbeat_interval } else { pause.min(heartbeat_interval) };
        let mut state = self.wait(timeout, |state| {
            !state.is_connected || state.is_closed || pause.is_zero() && state.client.outbox.can_send()
        });
        match *state {
            State { is_connected: false, .. } => WriterTask::Disconnect,
            State { is_closed: true, .. } => WriterTask::SayGoodbye,
            _ if pause > heartbeat_interval => WriterTask::Send(Vec::new()),
            _ => WriterTask::Send(state.client.outbox.send()),
        }
    }

    pub fn disconnect(&self) {
        self.lock().is_connected = false;
        self.changed.notify_all();
    }

    pub fn await_disconnect(&self, timeout: Duration) {
        drop(self.wait(timeout, |state| !state.is_connected));
    }

    /// Reports that a connection failed. Call this after its threads have ended.
    pub fn report_away(&self, reason: Text, is_rejection: bool) {
        self.lock().client.report_away(reason, is_rejection);
        self.changed.notify_all();
    }

    /// Sleeps before the next attempt to connect, and for as long as too many events are unread. Returns false once
    /// closed.
    pub fn sleep_before_retry(&self, pause: Duration) -> bool {
        loop {
            let state = self.wait(pause, |state| state.is_closed);
            if state.is_closed || state.unread_bytes <= self.max_unread_bytes {
                return !state.is_closed;
            }
        }
    }
}
