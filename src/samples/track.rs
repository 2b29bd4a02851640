//! Decodes the packets of one sound track, and drops what its encoder added at the ends.

use std::ops::Range;

use symphonia::core::audio::AudioSpec;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::errors::Error;
use symphonia::core::formats::well_known::FORMAT_ID_ISOMP4;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::packet::Packet;

use super::input::Input;
use super::opus::{Opus, RATE as OPUS_RATE};
use super::{mp4, unplayable};
use crate::diagnostic::Result;

pub struct Track {
    pub id: u32,
    codec: Codec,
    /// Which of the decoded frames are meant to be heard.
    heard: Range<u64>,
    frames_decoded: u64,
    values: Vec<f32>,
}

enum Codec {
    Symphonia(Box<dyn AudioDecoder>),
    Opus(Opus, AudioSpec),
}

impl Track {
    /// The container's main sound track.
    pub fn of(container: &dyn FormatReader, input: &Input) -> Result<Self> {
        let unknown = || unplayable("its codec is unknown");
        let track = container.default_track(TrackType::Audio).ok_or_else(|| unplayable("it has no sound track"))?;
        let parameters = track.codec_params.as_ref().and_then(|parameters| parameters.audio()).ok_or_else(unknown)?;
        let (codec, rate, skipped) = if parameters.codec == CODEC_ID_OPUS {
            let opus = parameters.extra_data.as_deref().and_then(Opus::new).zip(parameters.channels.clone());
            let (opus, channels) = opus.ok_or_else(|| unplayable("its Opus header is damaged"))?;
            let skipped = opus.pre_skip;
            (Codec::Opus(opus, AudioSpec::new(OPUS_RATE, channels)), Some(OPUS_RATE), skipped)
        } else {
            let decoder = symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default());
            let decoder = decoder.map_err(|error| match error {
                Error::Unsupported(_) if parameters.codec == CODEC_ID_AAC => {
                    unplayable("it is HE-AAC, or AAC with more than two channels")
                }
                error => unplayable(error),
            })?;
            let rate = decoder.codec_params().sample_rate;
            (Codec::Symphonia(decoder), rate, 0)
        };
        let edit = rate
            .filter(|_| container.format_info().format == FORMAT_ID_ISOMP4)
            .and_then(|rate| mp4::heard_frames(input, track.id, rate, track.num_frames));
        Ok(Self {
            id: track.id,
            codec,
            heard: edit.unwrap_or(skipped..u64::MAX),
            frames_decoded: 0,
            values: Vec::new(),
        })
    }

    /// The packet's interleaved values. Returns `None` if it is damaged.
    pub fn decode(&mut self, packet: &Packet) -> Option<(AudioSpec, &[f32])> {
        let (spec, padding) = match &mut self.codec {
            Codec::Symphonia(decoder) => {
                let audio = decoder.decode(packet).ok()?;
                self.values.resize(audio.samples_interleaved(), 0.0);
                audio.copy_to_slice_interleaved(&mut self.values);
                (audio.spec().clone(), 0)
            }
            Codec::Opus(opus, spec) => {
                opus.decode(&packet.data, &mut self.values)?;
                (spec.clone(), packet.trim_end.get())
            }
        };
        let (first, channels) = (self.frames_decoded, spec.channels().count().max(1));
        let frames = ((self.values.len() / channels) as u64).saturating_sub(padding);
        self.frames_decoded += frames;
        let index = |frame: u64| frame.saturating_sub(first).min(frames) as usize * channels;
        Some((spec, self.values.get(index(self.heard.start)..index(self.heard.end))?))
    }
}
