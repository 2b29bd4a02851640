//! A client's numbered posts, kept until the hub confirms them. The hub skips numbers that it has seen, so resending
//! after a broken connection applies each post exactly once.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Refusal, weight};
use crate::value::Text;
use crate::value::hub::{HubEvent, HubRequest, Post, Session, avatar_stream};

/// When the queued posts weigh this much, new posts are refused and the queued ones are kept.
const MAX_QUEUED_WEIGHT: u64 = 64 << 20;
/// The most weight that may be in flight. The rest stays queued, where a newer refresh can still replace an older one.
const WINDOW: u64 = 256 << 10;
/// The Redis script can store only this many posts with one command.
const MAX_BATCH_POSTS: usize = 1000;

#[derive(Default)]
pub struct Outbox {
    posts: BTreeMap<u64, Post>,
    /// For each stream and name whose newest post is a refresh, the number of that post.
    refreshes: FxHashMap<(Text, Text), u64>,
    newest: u64,
    /// The highest post number sent on this connection, and on any connection.
    sent_now: u64,
    sent_ever: u64,
    weight: u64,
    weight_in_flight: u64,
}

impl Outbox {
    pub fn push(&mut self, post: Post) -> Result<(), HubEvent> {
        let (key, is_refresh) =
            ((post.stream.clone(), post.name.clone()), matches!(post.request, HubRequest::Refresh(_)));
        let replaced = self.refreshes.get(&key).copied().filter(|number| is_refresh && *number > self.sent_now);
        let freed = replaced.and_then(|number| self.posts.get(&number)).map_or(0, weight);
        let total = self.weight - freed + weight(&post);
        if total > MAX_QUEUED_WEIGHT {
            return Err(Refusal::TooManyWaiting.event_for(&post));
        }
        // The newer one goes to the back, so it never overtakes a post that was made before it.
        replaced.inspect(|number| _ = self.posts.remove(number));
        (self.newest, self.weight) = (self.newest + 1, total);
        self.posts.insert(self.newest, post);
        let _ = if is_refresh { self.refreshes.insert(key, self.newest) } else { self.refreshes.remove(&key) };
        Ok(())
    }

    pub fn can_send(&self) -> bool {
        self.weight_in_flight < WINDOW && self.weight_in_flight < self.weight
    }

    /// The next posts to send, as many as the window has room for.
    pub fn send(&mut self) -> Vec<(u64, Post)> {
        let mut batch = Vec::new();
        for (number, post) in self.posts.range(self.sent_now.saturating_add(1)..).take(MAX_BATCH_POSTS) {
            if self.weight_in_flight >= WINDOW {
                break;
            }
            self.weight_in_flight += weight(post);
            (self.sent_now, self.sent_ever) = (*number, self.sent_ever.max(*number));
            batch.push((*number, post.clone()));
        }
        batch
    }

    /// Drops the posts numbered up to `done`, which the hub has confirmed.
    pub fn confirm(&mut self, done: u64) {
        while let Some(first) = self.posts.first_entry().filter(|first| *first.key() <= done) {
            let (number, post) = first.remove_entry();
            self.weight -= weight(&post);
            if number <= self.sent_now {
                self.weight_in_flight -= weight(&post);
            }
            let key = (post.stream, post.name);
            if self.refreshes.get(&key) == Some(&number) {
                self.refreshes.remove(&key);
            }
        }
    }

    /// Marks every unconfirmed post for resending. Call this when a connection has broken.
    pub fn rewind(&mut self) {
        (self.sent_now, self.weight_in_flight) = (0, 0);
    }

    /// Redirects posts from the client's old avatar stream to that of its new session. No post may be in flight.
    pub fn readdress(&mut self, old: Session, new: Session) {
        let (old, new) = (avatar_stream(old), avatar_stream(new));
        self.posts.values_mut().filter(|post| post.stream == old).for_each(|post| post.stream = new.clone());
        self.refreshes.clear();
        self.weight = self.posts.values().map(weight).sum();
    }

    pub fn highest_sent(&self) -> u64 {
        self.sent_ever
    }

    pub fn waiting(&self) -> usize {
        self.posts.len()
    }
}
