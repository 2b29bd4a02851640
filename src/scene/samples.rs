//! Decodes a sound file into samples.

use std::io::Cursor;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use crate::diagnostic::{Problem, Result};
use crate::snapshot::shareable;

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

    /// `charge` is asked for memory before it is used. A truncated file gives the samples that it holds.
    pub fn decode(bytes: Arc<[u8]>, charge: &mut dyn FnMut(u64) -> Result<()>) -> Result<Self> {
        let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let mut format = symphonia::default::get_probe()
            .probe(&Default::default(), stream, Default::default(), Default::default())
            .map_err(|_| unplayable("its format is unknown, or it is damaged"))?;
        let track = format.default_track(TrackType::Audio).ok_or_else(|| unplayable("it has no sound track"))?;
        let parameters = track.codec_params.as_ref().and_then(|parameters| parameters.audio());
        let mut decoder = symphonia::default::get_codecs()
            .make_audio_decoder(parameters.ok_or_else(|| unplayable("its codec is unknown"))?, &Default::default())
            .map_err(unplayable)?;
        let (track, mut packet_values, mut decoded) = (track.id, Vec::new(), None::<Self>);
        while let Ok(Some(packet)) = format.next_packet() {
            let audio = match (packet.track_id == track).then(|| decoder.decode(&packet)) {
                Some(Ok(audio)) => audio,
                None | Some(Err(Error::DecodeError(_))) => continue,
                Some(Err(_)) => break,
            };
            let (rate, channels) = (audio.spec().rate(), audio.spec().channels().count().max(1));
            let samples =
                decoded.get_or_insert(Self { rate, channels: if channels == 2 { 2 } else { 1 }, values: Vec::new() });
            charge((audio.frames() * samples.channels * size_of::<f32>()) as u64)?;
            packet_values.resize(audio.samples_interleaved(), 0.0_f32);
            audio.copy_to_slice_interleaved(&mut packet_values);
            samples.append(&packet_values, channels);
        }
        decoded.filter(|samples| samples.rate > 0 && samples.frames() > 0).ok_or_else(|| unplayable("it is empty"))
    }

    /// More than two channels are mixed down to one.
    fn append(&mut self, values: &[f32], channels: usize) {
        const LOUDEST: f32 = 16.0;
        let sane = |value: f32| if value.is_finite() { value.clamp(-LOUDEST, LOUDEST) } else { 0.0 };
        if channels == self.channels {
            return self.values.extend(values.iter().copied().map(sane));
        }
        for frame in values.chunks(channels) {
            let mean = sane(frame.iter().sum::<f32>() / channels as f32);
            self.values.extend(std::iter::repeat_n(mean, self.channels));
        }
    }
}

fn unplayable(reason: impl std::fmt::Display) -> Problem {
    Problem::new(format!("cannot play this file: {reason}")).hint("save it as WAV, AIFF, FLAC, Ogg Vorbis or MP3")
}
