//! Video files and cameras, through `ffmpeg` children. A path is only ever a file to ffmpeg, never an option, an address
//! or a playlist.

mod ffmpeg;
mod pictures;
mod player;
mod probe;
mod soundtrack;
mod webcam;

use serde::{Deserialize, Serialize};

use crate::snapshot::shareable;
use crate::source::LargeFile;

pub use ffmpeg::is_missing as lacks_ffmpeg;
pub use pictures::Frame;
#[cfg(any(test, fuzzing))]
pub use pictures::plane_sizes;
pub use player::Player;
use probe::{Facts, Matrix};
pub use soundtrack::Soundtrack;
pub use webcam::Webcam;

#[derive(Clone, PartialEq, Hash, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Video {
    /// `None` in a replay that cannot find the file. Its recording has kept the facts.
    pub file: Option<LargeFile>,
    pub facts: Facts,
}

shareable!(Video);

impl Video {
    /// Frames a second.
    fn rate(&self) -> f64 {
        f64::from(self.facts.rate[0]) / f64::from(self.facts.rate[1])
    }

    pub fn duration(&self) -> f64 {
        self.facts.frames as f64 / self.rate()
    }

    /// The number, from 0, of the frame that shows at a time.
    fn frame_at(&self, seconds: f64) -> u64 {
        // Steps of a sixtieth do not add up exactly.
        ((seconds * self.rate() + 1e-4) as u64).min(self.facts.frames - 1)
    }

    /// The time in the file's own stamps.
    fn stamp(&self, seconds: f64) -> f64 {
        self.facts.start_microseconds as f64 / 1e6 + seconds
    }
}
