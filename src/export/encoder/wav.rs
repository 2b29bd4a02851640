//! The mix as a WAV file of two channels and 16 bits.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use crate::audio::{Mixer, SAMPLE_RATE};
use crate::value::FRAMES_PER_SECOND;
use crate::world::State;

const SAMPLES_PER_FRAME: usize = (SAMPLE_RATE / FRAMES_PER_SECOND as u32) as usize;
/// The format counts its bytes in 32 bits.
const MAX_SAMPLES: u32 = (u32::MAX - 1024) / 2 - 2 * SAMPLES_PER_FRAME as u32;

pub struct Wav {
    writer: hound::WavWriter<BufWriter<File>>,
    mixer: Mixer,
}

fn to_io_error(error: hound::Error) -> io::Error {
    if let hound::Error::IoError(error) = error { error } else { io::Error::other(error) }
}

impl Wav {
    pub fn create(path: &Path) -> io::Result<Self> {
        let spec = hound::WavSpec {
            channels: 2,
            sample_rate: SAMPLE_RATE,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        Ok(Self { writer: hound::WavWriter::create(path, spec).map_err(to_io_error)?, mixer: Mixer::offline() })
    }

    /// Writes one frame of sound if time `has_passed`. Then gives the mixer the voices that play from now on.
    pub fn add_frame(&mut self, state: &State, has_passed: bool) -> io::Result<()> {
        if self.writer.len() > MAX_SAMPLES {
            return Err(io::Error::other("a WAV file holds six hours at most"));
        }
        let mut mixed = [[0.0; 2]; SAMPLES_PER_FRAME];
        let mixed = &mut mixed[..if has_passed { SAMPLES_PER_FRAME } else { 0 }];
        self.mixer.mix(mixed);
        self.mixer.follow(state.voices().collect());
        let mut samples = mixed.as_flattened().iter().map(|value| (value * f32::from(i16::MAX)).round() as i16);
        samples.try_for_each(|sample| self.writer.write_sample(sample)).map_err(to_io_error)
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finalize().map_err(to_io_error)
    }
}
