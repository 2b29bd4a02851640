//! The scene's time, which is counted in frames.

use serde::{Deserialize, Serialize};

use crate::value::FRAMES_PER_SECOND;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Clock {
    pub frame: u64,
    has_started: bool,
    /// This is the last frame of the run.
    pub is_ending: bool,
    /// How long before this frame the input that is being taken arrived, in seconds.
    pub input_age: f32,
    /// The same for the mouse button of this frame, which is taken later than the other inputs.
    pub button_age: f32,
    /// How many pictures have missed their time.
    pub late_frames: u64,
    /// The latest reading of the wall clock, in Unix seconds.
    wall_reading: f64,
    /// The scene time at which that reading was taken.
    wall_read_at: f64,
}

impl Clock {
    /// Goes on to the next frame, or the first time to frame 0.
    pub fn tick(&mut self) {
        self.frame += u64::from(std::mem::replace(&mut self.has_started, true));
        self.button_age = 0.0;
    }

    /// Seconds since frame 0.
    #[inline]
    pub fn now(&self) -> f64 {
        self.frame as f64 / FRAMES_PER_SECOND
    }

    /// Wall time runs on with the scene's time between readings.
    pub fn wall_time(&self) -> f64 {
        self.wall_reading + (self.now() - self.wall_read_at)
    }

    pub fn set_wall_time(&mut self, seconds: f64) {
        (self.wall_reading, self.wall_read_at) = (seconds, self.now());
    }
}
