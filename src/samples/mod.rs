//! Decodes a sound file into samples, and reads them at another rate.

mod decoder;
mod downmix;
mod input;
mod low_pass;
mod mp4;
mod opus;
mod rate_converter;
mod track;
mod wav;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Problem, Result};
use crate::snapshot::shareable;

use decoder::{Decoder, Format};
use input::Input;
pub use low_pass::LowPass;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Samples {
    /// Frames a second.
    pub rate: u32,
    /// 1 or 2. Two are interleaved in `values`.
    pub channels: usize,
    /// Finite, and never empty.
    pub values: Vec<f32>,
}

shareable!(Samples);

impl Samples {
    pub fn frames(&self) -> usize {
        self.values.len() / self.channels
    }

    pub fn seconds(&self) -> f64 {
        self.frames() as f64 / f64::from(self.rate)
    }

    /// `charge` is asked for the memory of each packet, and can end the decoding.
    pub fn decode(bytes: Arc<[u8]>, charge: &mut dyn FnMut(u64) -> Result<()>) -> Result<Self> {
        let (mut decoder, mut values, mut charged) = (Decoder::open(Input::of_bytes(bytes))?, Vec::new(), 0);
        while decoder.read(&mut values) {
            charge(size_of_val(&values[charged..]) as u64)?;
            charged = values.len();
        }
        let format = decoder.format().filter(|_| !values.is_empty());
        let Format { rate, channels } = format.ok_or_else(|| unplayable("it is empty"))?;
        Ok(Self { rate, channels, values })
    }
}

fn unplayable(reason: impl std::fmt::Display) -> Problem {
    Problem::new(format!("cannot play this file: {reason}"))
        .hint("save it as WAV, AIFF, FLAC, Ogg Vorbis, Opus, MP3 or AAC-LC")
}
