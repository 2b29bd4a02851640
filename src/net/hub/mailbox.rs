//! What the frame thread and a client's own threads share: posts going out, and news coming in.
//! Its lock is never held across a read or a write.

use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::value::Text;
use crate::value::hub::{HubEvent, Post, Session};
use crate::wire::hub::Outbox;
use crate::wire::hub::protocol::Terms;

const GOODBYE_PATIENCE: Duration = Duration::from_millis(500);

pub struct Mailbox {
    state: Mutex<State>,
    changed: Condvar,
    /// Past this many bytes of unread news the connection is dropped. Once they are read, a new
    /// welcome makes up for what was missed.
    most_unread: u64,
}

#[derive(Default)]
struct State {
    outbox: Outbox,
    news: Vec<HubEvent>,
    unread_bytes: u64,
    session: Option<Session>,
    is_connected: bool,
    is_closed: bool,
    /// The reason last given for being away, since the last welcome.
    excuse: Option<Text>,
}

/// What the thread that writes to the hub should do next.
pub enum Errand {
    /// With no posts, a heartbeat.
    Send(Vec<(u64, Post)>),
    SayGoodbye,
    HangUp,
}

impl Mailbox {
    pub fn new(most_unread: u64) -> Self {
        Self { state: Mutex::default(), changed: Condvar::new(), most_unread }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, patience: Duration, until: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), patience, |state| !until(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Takes a post, or the news that it was refused.
    pub fn post(&self, post: Result<Post, HubEvent>) {
        let mut state = self.lock();
        let could_send = state.outbox.can_send();
        if let Err(refused) = post.and_then(|post| state.outbox.push(post)) {
            state.news.push(refused);
        }
        let is_first = !could_send && state.outbox.can_send();
        drop(state);
        if is_first {
            self.changed.notify_all();
        }
    }

    pub fn news(&self) -> Vec<HubEvent> {
        let mut state = self.lock();
        state.unread_bytes = 0;
        std::mem::take(&mut state.news)
    }

    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
    }

    /// Returns how many posts are left.
    pub fn flush_and_close(&self, patience: Duration) -> usize {
        // A hub that has never let this copy in is not waited for.
        drop(
            self.wait(patience, |state| {
                state.outbox.waiting() == 0 || state.session.is_none() && state.excuse.is_some()
            }),
        );
        self.close();
        self.await_hang_up(GOODBYE_PATIENCE);
        self.lock().outbox.waiting()
    }

    pub fn highest_sent(&self) -> u64 {
        self.lock().outbox.highest_sent()
    }

    /// Starts a connection with its welcome, which took `bytes` to send.
    pub fn admit(&self, terms: Terms, welcome: HubEvent, bytes: usize) {
        let mut state = self.lock();
        (state.is_connected, state.excuse) = (true, None);
        state.news.push(welcome);
        // A large welcome does not count as falling behind, but many unread ones do.
        state.unread_bytes += (bytes as u64).min(self.most_unread / 2);
        let waiting = state.outbox.waiting();
        state.outbox.confirm(terms.done);
        let doubtful = waiting - state.outbox.waiting();
        if !terms.is_known && doubtful > 0 {
            let why = format!("the hub has forgotten this copy, so {doubtful} messages on their way may be lost");
            state.news.push(HubEvent::Refused(why.into()));
        }
        if let Some(old) = state.session.replace(terms.session).filter(|old| *old != terms.session) {
            state.outbox.readdress(old, terms.session);
        }
        self.changed.notify_all();
    }

    /// Hands over news that took `bytes` to send.
    pub fn deliver(&self, news: &mut Vec<HubEvent>, bytes: usize) -> io::Result<()> {
        let mut state = self.lock();
        if state.unread_bytes > self.most_unread {
            return Err(io::Error::other("this copy fell too far behind the news"));
        }
        state.unread_bytes += bytes as u64;
        state.news.append(news);
        Ok(())
    }

    pub fn confirm(&self, done: u64) {
        let mut state = self.lock();
        state.outbox.confirm(done);
        // The writer waits for room in the window, and closing waits for the last post.
        if state.outbox.can_send() || state.outbox.waiting() == 0 {
            drop(state);
            self.changed.notify_all();
        }
    }

    /// Waits for something to send, and gives a heartbeat if nothing comes. No post goes before `pause` is over.
    pub fn errand(&self, heartbeat: Duration, pause: Duration) -> Errand {
        let patience = if pause.is_zero() { heartbeat } else { pause.min(heartbeat) };
        let mut state = self.wait(patience, |state| {
            !state.is_connected || state.is_closed || pause.is_zero() && state.outbox.can_send()
        });
        match *state {
            State { is_connected: false, .. } => Errand::HangUp,
            State { is_closed: true, .. } => Errand::SayGoodbye,
            _ if pause > heartbeat => Errand::Send(Vec::new()),
            _ => Errand::Send(state.outbox.send()),
        }
    }

    pub fn hang_up(&self) {
        self.lock().is_connected = false;
        self.changed.notify_all();
    }

    pub fn await_hang_up(&self, patience: Duration) {
        drop(self.wait(patience, |state| !state.is_connected));
    }

    /// Call once a connection's threads have ended. Of one absence, the first reason is told, and any new denial.
    pub fn excuse(&self, reason: Text, is_denial: bool) {
        let mut state = self.lock();
        state.outbox.rewind();
        if state.excuse.as_ref().is_none_or(|told| is_denial && *told != reason) {
            state.excuse = Some(reason.clone());
            state.news.push(HubEvent::Away(reason));
        }
        self.changed.notify_all();
    }

    /// Waits before another try, and for as long as too much news is unread. Returns false once closed.
    pub fn rest(&self, pause: Duration) -> bool {
        loop {
            let state = self.wait(pause, |state| state.is_closed);
            if state.is_closed || state.unread_bytes <= self.most_unread {
                return !state.is_closed;
            }
        }
    }
}
