//! Decides when frames are due. After a stall it catches up by a second at most, and in batches that leave the window
//! time to draw and to take input.

use std::time::{Duration, Instant, SystemTime};

use crate::diagnostic::Problem;
use crate::playback::CLOCK_TOLERANCE;
use crate::value::{FRAMES_PER_SECOND, Input};

pub const FRAME_SECONDS: f64 = 1.0 / FRAMES_PER_SECOND;
const MAX_CATCH_UP_FRAMES: u64 = FRAMES_PER_SECOND as u64;
/// A batch of frames ends after this long, so that the window still draws while a run catches up.
pub const LONGEST_BATCH: Duration = Duration::from_millis(100);
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

pub struct Pacer {
    pub is_paused: bool,
    /// The number of frames that the inspector's Step button has asked for.
    pub single_steps: u64,
    /// The moment that `frames` counts from, on the monotonic clock and as Unix time. A pause resets it.
    origin: (Instant, f64),
    frames: u64,
    /// The seconds that have been given up so far.
    slipped: f64,
    has_started: bool,
    last_warning: Option<Instant>,
}

fn unix_now() -> f64 {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).map_or(0.0, |since| since.as_secs_f64())
}

/// Whether a batch that has run so many frames in this time may run another. Frames that take longer than they last can
/// never catch up, so they go one at a time.
pub fn may_go_on(frames: u64, taken: Duration) -> bool {
    taken < LONGEST_BATCH && taken.as_secs_f64() < frames as f64 * FRAME_SECONDS
}

impl Default for Pacer {
    fn default() -> Self {
        Self {
            is_paused: false,
            single_steps: 0,
            origin: (Instant::now(), unix_now()),
            frames: 0,
            slipped: 0.0,
            has_started: false,
            last_warning: None,
        }
    }
}

impl Pacer {
    /// Sleeps until a frame is due, and returns how many are. With a `deadline` it sleeps until then instead, and
    /// there may be none.
    pub fn wait(&mut self, deadline: Option<Instant>) -> u64 {
        if self.is_paused || !std::mem::replace(&mut self.has_started, true) {
            std::thread::sleep(Duration::from_secs_f64(if self.is_paused { FRAME_SECONDS } else { 0.0 }));
            (self.origin, self.frames) = ((Instant::now(), unix_now()), 0);
            return if self.is_paused { std::mem::take(&mut self.single_steps) } else { 1 };
        }
        let due_at = Duration::from_secs_f64(self.frames as f64 * FRAME_SECONDS);
        std::thread::sleep(deadline.unwrap_or(self.origin.0 + due_at).saturating_duration_since(Instant::now()));
        if deadline.is_some() && self.origin.0.elapsed() < due_at {
            return 0;
        }
        let elapsed = self.origin.0.elapsed().as_secs_f64();
        // The system's clock may have been set, or have drifted.
        if (unix_now() - self.origin.1 - elapsed).abs() > CLOCK_TOLERANCE {
            self.origin.1 = unix_now() - self.origin.0.elapsed().as_secs_f64();
        }
        let due = ((elapsed * FRAMES_PER_SECOND) as u64).saturating_sub(self.frames) + 1;
        if due > MAX_CATCH_UP_FRAMES {
            self.frames += due - MAX_CATCH_UP_FRAMES;
            self.warn_of_slip((due - MAX_CATCH_UP_FRAMES) as f64 * FRAME_SECONDS);
        }
        due.min(MAX_CATCH_UP_FRAMES)
    }

    /// How many frames before the latest a picture must lie, to be one whole frame behind the clock.
    pub fn lag(&self) -> f32 {
        let until_next = self.frames as f64 - self.origin.0.elapsed().as_secs_f64() * FRAMES_PER_SECOND;
        if self.is_paused { 0.0 } else { until_next.clamp(0.0, 1.0) as f32 }
    }

    pub fn count_frame(&mut self) {
        self.frames += 1;
    }

    /// The time at which the next frame is due. It may run a little later.
    pub fn unix_time_of_next_frame(&self) -> f64 {
        self.origin.1 + self.frames as f64 * FRAME_SECONDS
    }

    /// The stamp, to a microsecond, of an input that arrived at `instant` and that the next frame takes.
    pub fn stamp(&self, instant: Instant) -> Input {
        let last_frame = (self.frames as f64 - 1.0) * FRAME_SECONDS;
        let seconds = instant.saturating_duration_since(self.origin.0).as_secs_f64() - last_frame;
        Input::Stamp((seconds * 1e6).round() / 1e6)
    }

    fn warn_of_slip(&mut self, seconds: f64) {
        self.slipped += seconds;
        if self.last_warning.is_none_or(|last| last.elapsed() > WARNING_INTERVAL) {
            self.last_warning = Some(Instant::now());
            let problem = Problem::new(format!("scene time has slipped {:.2} s behind the clock so far", self.slipped));
            problem
                .hint("the machine stalled, or frames take too long; F1 shows where their time goes")
                .warning(None)
                .print();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_short_and_ends_at_once_if_it_loses_ground() {
        let batch = |cost| (1..).find(|frames| !may_go_on(*frames, Duration::from_millis(cost * frames)));
        assert_eq!([33, 17, 10, 1].map(batch), [1, 1, 10, 100].map(Some));
    }
}
