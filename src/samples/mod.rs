//! Decodes a sound file into samples, and reads them at another rate.

mod low_pass;

use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Cursor;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use symphonia::core::audio::{Channels, Position};
use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use crate::diagnostic::{Problem, Result};
use crate::snapshot::shareable;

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
            let surround = surround_gains(audio.spec().channels());
            let kept = if channels == 2 || surround.is_some() { 2 } else { 1 };
            let samples = decoded.get_or_insert(Self { rate, channels: kept, values: Vec::new() });
            charge((audio.frames() * samples.channels * size_of::<f32>()) as u64)?;
            packet_values.resize(audio.samples_interleaved(), 0.0_f32);
            audio.copy_to_slice_interleaved(&mut packet_values);
            samples.append(&packet_values, channels, surround.as_deref());
        }
        decoded.filter(|samples| samples.rate > 0 && samples.frames() > 0).ok_or_else(|| unplayable("it is empty"))
    }

    /// Surround sound is mixed down to stereo. Any other channels that do not fit are averaged.
    fn append(&mut self, values: &[f32], channels: usize, surround: Option<&[[f32; 2]]>) {
        const LOUDEST: f32 = 16.0;
        let sane = |value: f32| if value.is_finite() { value.clamp(-LOUDEST, LOUDEST) } else { 0.0 };
        if channels == self.channels {
            return self.values.extend(values.iter().copied().map(sane));
        }
        for frame in values.chunks(channels) {
            let side = |side: usize| match surround {
                Some(gains) => frame.iter().zip(gains).map(|(value, gain)| value * gain[side]).sum(),
                None => frame.iter().sum::<f32>() / channels as f32,
            };
            self.values.extend((0..self.channels).map(side).map(sane));
        }
    }
}

/// Each channel's gain to the left and to the right, if there are more than two and the file says where they stand.
/// The front pair is kept whole, the other speakers go in 3 dB down, and the subwoofer is left out.
fn surround_gains(channels: &Channels) -> Option<Vec<[f32; 2]>> {
    let Channels::Positioned(speakers) = channels else { return None };
    let gains = |(name, speaker): (&str, Position)| match speaker {
        Position::FRONT_LEFT => [1.0, 0.0],
        Position::FRONT_RIGHT => [0.0, 1.0],
        Position::LFE1 | Position::LFE2 => [0.0; 2],
        _ => ["RIGHT", "LEFT"].map(|other_side| if name.contains(other_side) { 0.0 } else { FRAC_1_SQRT_2 }),
    };
    (channels.count() > 2).then(|| speakers.iter_names().map(gains).collect())
}

fn unplayable(reason: impl std::fmt::Display) -> Problem {
    Problem::new(format!("cannot play this file: {reason}")).hint("save it as WAV, AIFF, FLAC, Ogg Vorbis or MP3")
}
