//! Holds one copy to its rate. It may spend a second's worth at once, and then waits for more.

use std::time::{Duration, Instant};

pub struct Allowance {
    /// Bytes a second.
    rate: f64,
    /// When all that was spent will have been earned.
    settled: Instant,
}

impl Allowance {
    const CREDIT: Duration = Duration::from_secs(1);

    pub fn new(rate: u64, now: Instant) -> Self {
        Self { rate: rate as f64, settled: now }
    }

    pub fn spend(&mut self, bytes: u64, now: Instant) {
        self.settled = self.settled.max(now) + Duration::from_secs_f64(bytes as f64 / self.rate);
    }

    /// How long until it may spend again.
    pub fn wait(&self, now: Instant) -> Duration {
        self.settled.saturating_duration_since(now + Self::CREDIT)
    }
}
