//! What a client of a hub remembers from one connection to the next: posts going out, and events coming in.

use super::Outbox;
use super::protocol::Admission;
use crate::value::Text;
use crate::value::hub::{HubEvent, Post, Session};

#[derive(Default)]
pub struct ClientState {
    pub outbox: Outbox,
    pub events: Vec<HubEvent>,
    session: Option<Session>,
    /// The reason in the last `Away` event. A welcome clears it.
    away_reason: Option<Text>,
}

impl ClientState {
    /// Queues a post for sending. An `Err` holds the refusal of an invalid post, which is queued as an event.
    pub fn post(&mut self, post: Result<Post, HubEvent>) {
        if let Err(refused) = post.and_then(|post| self.outbox.push(post)) {
            self.events.push(refused);
        }
    }

    pub fn admit(&mut self, admission: Admission, welcome: HubEvent) {
        self.away_reason = None;
        self.events.push(welcome);
        let waiting = self.outbox.waiting();
        self.outbox.confirm(admission.done);
        let possibly_lost = waiting - self.outbox.waiting();
        if !admission.is_known && possibly_lost > 0 {
            let why = format!("the hub has forgotten this copy, so {possibly_lost} messages on their way may be lost");
            self.events.push(HubEvent::Refused(why.into()));
        }
        if let Some(old) = self.session.replace(admission.session).filter(|old| *old != admission.session) {
            self.outbox.readdress(old, admission.session);
        }
    }

    /// Each outage gives one `Away` event, and one more for each new reason that the hub gives for a rejection.
    pub fn report_away(&mut self, reason: Text, is_rejection: bool) {
        self.outbox.rewind();
        if self.away_reason.as_ref().is_none_or(|reported| is_rejection && *reported != reason) {
            self.away_reason = Some(reason.clone());
            self.events.push(HubEvent::Away(reason));
        }
    }

    /// Whether the hub has failed without ever admitting this client.
    pub fn has_never_got_in(&self) -> bool {
        self.session.is_none() && self.away_reason.is_some()
    }
}
