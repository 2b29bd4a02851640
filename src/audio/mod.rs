//! Mixes what a world plays into two channels, for a sound device or a file. It only reads the world.

#[cfg_attr(not(feature = "audio"), path = "no_device.rs")]
mod device;
mod feed;
mod mixer;
mod output;
mod playhead;
mod tape;

pub use mixer::Mixer;
pub use output::AudioOutput;

/// In hertz. miniaudio resamples for a device that has another rate.
pub const SAMPLE_RATE: u32 = 48_000;
/// Three milliseconds, which is short enough to leave a drum its attack.
const RAMP_FRAMES: usize = 144;
