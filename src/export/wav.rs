//! The mix as a WAV file of two channels and 16 bits.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use crate::audio::{Mixer, RATE};
use crate::value::FRAMES_PER_SECOND;
use crate::world::State;

const PER_FRAME: usize = (RATE / FRAMES_PER_SECOND as u32) as usize;
/// The format counts its bytes in 32 bits.
const MOST_SAMPLES: u32 = (u32::MAX - 1024) / 2 - 2 * PER_FRAME as u32;

pub struct Wav {
    writer: hound::WavWriter<BufWriter<File>>,
    mixer: Mixer,
}

fn plain(error: hound::Error) -> io::Error {
    if let hound::Error::IoError(error) = error { error } else { io::Error::other(error) }
}

impl Wav {
    pub fn create(path: &Path) -> io::Result<Self> {
        let spec = hound::WavSpec {
            channels: 2,
            sample_rate: RATE,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        Ok(Self { writer: hound::WavWriter::create(path, spec).map_err(plain)?, mixer: Mixer::default() })
    }

    /// Writes the time since the last frame, if any `has_passed`, and then takes up what plays from now on.
    pub fn add_frame(&mut self, state: &State, has_passed: bool) -> io::Result<()> {
        if self.writer.len() > MOST_SAMPLES {
            return Err(io::Error::other("a WAV file holds six hours at most"));
        }
        let mut mixed = [[0.0; 2]; PER_FRAME];
        let mixed = &mut mixed[..if has_passed { PER_FRAME } else { 0 }];
        self.mixer.mix(mixed);
        self.mixer.follow(state.voices().collect());
        let mut samples = mixed.as_flattened().iter().map(|value| (value * f32::from(i16::MAX)).round() as i16);
        samples.try_for_each(|sample| self.writer.write_sample(sample)).map_err(plain)
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finalize().map_err(plain)
    }
}
