//! Decodes a file from its start, a packet at a time. A damaged packet is left out, and a truncated file gives what it
//! holds. The rate and the number of channels never change, even in a chained file.

use std::panic::{AssertUnwindSafe, catch_unwind};

use symphonia::core::errors::Error;
use symphonia::core::formats::FormatReader;
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use super::input::Input;
use super::rate_converter::RateConverter;
use super::track::Track;
use super::{downmix, length, unplayable, wav};
use crate::diagnostic::Result;

/// A small MP4 file can list billions of packets that hold nothing.
const MAX_EMPTY_PACKETS: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Format {
    pub rate: u32,
    pub channels: usize,
}

pub struct Decoder {
    input: Input,
    /// `None` once the file has ended.
    container: Option<Box<dyn FormatReader>>,
    /// `None` during a stream of a chain that cannot be played.
    track: Option<Track>,
    format: Option<Format>,
    converter: Option<RateConverter>,
}

/// The codecs are other people's code, and a panic in one must cost only its sound.
fn unless_it_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

impl Decoder {
    /// Without a `format`, the file's first one is kept.
    pub fn open(mut input: Input, format: Option<Format>) -> Result<Self> {
        let damaged = || unplayable("its format is unknown, or it is damaged");
        wav::mend_sizes(&mut input);
        let open = || {
            let stream = MediaSourceStream::new(Box::new(input.clone()), Default::default());
            let container = symphonia::default::get_probe()
                .probe(&Default::default(), stream, Default::default(), Default::default())
                .map_err(|_| damaged())?;
            let track = Track::of(&*container, &input)?;
            Ok(Self { input, container: Some(container), track: Some(track), format, converter: None })
        };
        unless_it_panics(open).unwrap_or_else(|| Err(damaged()))
    }

    pub fn seconds(mut self) -> Option<f64> {
        unless_it_panics(|| length::seconds_in(&mut **self.container.as_mut()?))?
    }

    /// The format of the values. It is known once `read` has returned some.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Appends some more interleaved values to `out`. Returns false if there are no more.
    pub fn read(&mut self, out: &mut Vec<f32>) -> bool {
        let length = out.len();
        for _ in 0..MAX_EMPTY_PACKETS {
            match unless_it_panics(|| self.read_packet(out)).flatten() {
                Some(()) if out.len() > length => return true,
                Some(()) => {}
                None => break,
            }
        }
        self.container = None;
        self.finish_converting(out);
        out.len() > length
    }

    /// Returns `None` at the end of the file.
    fn read_packet(&mut self, out: &mut Vec<f32>) -> Option<()> {
        let container = self.container.as_mut()?;
        match container.next_packet() {
            Ok(packet) => _ = self.decode(&packet?, out),
            // The next stream of a chain starts here.
            Err(Error::ResetRequired) => self.track = Track::of(&**container, &self.input).ok(),
            Err(_) => return None,
        }
        Some(())
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<f32>) -> Option<()> {
        let track = self.track.as_mut().filter(|track| track.id == packet.track_id)?;
        let (spec, values) = track.decode(packet).filter(|(spec, _)| spec.rate() > 0)?;
        let (rate, channels) = (spec.rate(), spec.channels());
        let format = *self.format.get_or_insert_with(|| Format { rate, channels: downmix::channels_to_keep(channels) });
        if let Some(converter) = self.converter.take_if(|converter| converter.rate != rate) {
            converter.finish(out);
        }
        if rate == format.rate {
            downmix::append(values, channels, format.channels, out);
        } else {
            let mut mixed = Vec::new();
            downmix::append(values, channels, format.channels, &mut mixed);
            self.converter = self.converter.take().or_else(|| RateConverter::new(rate, format.rate, format.channels));
            self.converter.as_mut()?.convert(&mixed, out);
        }
        Some(())
    }

    fn finish_converting(&mut self, out: &mut Vec<f32>) {
        self.converter.take().into_iter().for_each(|converter| converter.finish(out));
    }
}
