//! Decodes a sound file into samples, and reads them at another rate.

mod decoder;
mod downmix;
mod input;
mod length;
mod low_pass;
mod mp4;
mod opus;
mod rate_converter;
mod stream;
mod track;
mod wav;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Problem, Result};
use crate::snapshot::shareable;
use crate::source::{Content, describe_io};
use crate::video::{Soundtrack, Video};

use decoder::{Decoder, Format};
pub use input::Input;
pub use low_pass::LowPass;
use stream::FileStream;
pub use stream::Stream;
#[cfg(any(test, fuzzing))]
pub use {mp4::heard_frames, opus::Opus};

/// A longer sound is streamed. This is 30 seconds at 48 kHz.
const MAX_HELD_FRAMES: usize = 1_440_000;
/// This many frames at the start of a streamed sound are held in memory. They play while its file is opened.
const HEAD_FRAMES: usize = 96_000;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Samples {
    /// Frames a second.
    pub rate: u32,
    /// 1 or 2. Two are interleaved in `values`.
    pub channels: usize,
    /// Finite, and never empty.
    pub values: Vec<f32>,
    /// In seconds. That of a streamed file is its container's figure, which may be off by a packet or two.
    pub duration: f64,
    /// Where a streamed sound is read from. `values` are then only its start.
    streamed_from: Option<Origin>,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Origin {
    File(Content),
    Video(#[serde(with = "Video")] Video),
}

shareable!(Samples);

impl Samples {
    pub const BYTES_FOR_A_VIDEO: u64 = (HEAD_FRAMES * Soundtrack::CHANNELS * size_of::<f32>()) as u64;

    /// How many frames are held.
    pub fn frames(&self) -> usize {
        self.values.len() / self.channels
    }

    pub fn is_streamed(&self) -> bool {
        self.streamed_from.is_some()
    }

    pub fn is_of_a_video(&self) -> bool {
        matches!(self.streamed_from, Some(Origin::Video(_)))
    }

    /// The exact length. That of a streamed sound is not known until it has been played.
    pub fn seconds(&self) -> Option<f64> {
        (!self.is_streamed()).then(|| self.frames() as f64 / f64::from(self.rate))
    }

    /// Decodes all of a short sound, or the start of a long one. `charge` is asked for the memory that is kept.
    pub fn decode(content: Content, charge: &mut dyn FnMut(u64) -> Result<()>) -> Result<Self> {
        let input = Input::open(&content)
            .map_err(|error| Problem::new(format!("cannot read this file: {}", describe_io(&error))))?;
        let (mut decoder, mut values) = (Decoder::open(input, None)?, Vec::new());
        let format = decoder.read(&mut values).then(|| decoder.format()).flatten();
        let Format { rate, channels } = format.ok_or_else(|| unplayable("it is empty"))?;
        let max_values = channels * if content.bytes().is_some() { MAX_HELD_FRAMES } else { HEAD_FRAMES };
        while values.len() <= max_values && decoder.read(&mut values) {}
        let streamed_from = (values.len() > max_values).then_some(content);
        if streamed_from.is_some() {
            values.truncate(HEAD_FRAMES * channels);
        }
        values.shrink_to_fit();
        let file_bytes = streamed_from.as_ref().and_then(Content::bytes).map_or(0, |bytes| bytes.len());
        charge((size_of_val(&values[..]) + file_bytes) as u64)?;
        let decoded = (values.len() / channels) as f64 / f64::from(rate);
        let told =
            streamed_from.as_ref().and_then(|content| Decoder::open(Input::open(content).ok()?, None).ok()?.seconds());
        let duration = told.unwrap_or(decoded);
        Ok(Self { rate, channels, values, duration, streamed_from: streamed_from.map(Origin::File) })
    }

    pub fn of_video(video: &Video) -> Result<Self> {
        let (rate, channels, values) =
            (Soundtrack::RATE, Soundtrack::CHANNELS, Soundtrack::open(video, 0)?.read(HEAD_FRAMES));
        let streamed_from = (values.len() == HEAD_FRAMES * channels).then(|| Origin::Video(video.clone()));
        Ok(Self { rate, channels, values, duration: video.duration(), streamed_from })
    }

    /// Opens the file of a streamed sound.
    pub fn stream(&self) -> Result<Option<Stream>> {
        let format = Format { rate: self.rate, channels: self.channels };
        let open = |origin: &Origin| match origin {
            Origin::File(content) => FileStream::open(content, format).map(|file| Stream::File(Box::new(file))),
            Origin::Video(video) => Soundtrack::open(video, 0).map(|track| Stream::Video(Box::new(track))),
        };
        self.streamed_from.as_ref().map(open).transpose()
    }
}

fn unplayable(reason: impl std::fmt::Display) -> Problem {
    Problem::new(format!("cannot play this file: {reason}"))
        .hint("save it as WAV, AIFF, FLAC, Ogg Vorbis, Opus, MP3 or AAC-LC")
}
