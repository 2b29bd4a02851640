//! Mixes what a world plays into two channels, for a sound device or a file. It only reads the world.

mod device;
mod mixer;

pub use device::Speakers;
pub use mixer::Mixer;

/// Frames of sound a second. A device that wants another rate converts to it.
pub const RATE: u32 = 48_000;
