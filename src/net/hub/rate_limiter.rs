//! Limits one client's rate of bytes. The client may spend one second's worth in a burst, and then has to wait.

use std::time::{Duration, Instant};

pub struct RateLimiter {
    /// The sustained rate, in bytes a second.
    rate: f64,
    /// The time at which everything spent so far will have been paid off.
    paid_off_at: Instant,
}

impl RateLimiter {
    const BURST: Duration = Duration::from_secs(1);

    pub fn new(rate: u64, now: Instant) -> Self {
        Self { rate: rate as f64, paid_off_at: now }
    }

    pub fn spend(&mut self, bytes: u64, now: Instant) {
        self.paid_off_at = self.paid_off_at.max(now) + Duration::from_secs_f64(bytes as f64 / self.rate);
    }

    /// How long the client must wait before it may spend again.
    pub fn delay(&self, now: Instant) -> Duration {
        self.paid_off_at.saturating_duration_since(now + Self::BURST)
    }
}
