//! Decodes Opus, which Symphonia can only take out of its container. RFC 7845 describes the header.

use opus_rs::multistream::{ChannelMappingTable, MultistreamDecoder};

/// Opus is always decoded at this rate, whatever it was encoded from.
pub const RATE: u32 = 48_000;
const MAX_PACKET_FRAMES: usize = 5760;
const SILENT_CHANNEL: u8 = 255;

/// For one to eight channels, where Opus keeps each of the speakers that a WAV file has in order.
const SPEAKER_ORDERS: [&[usize]; 8] = [
    &[0],
    &[0, 1],
    &[0, 2, 1],
    &[0, 1, 2, 3],
    &[0, 2, 1, 3, 4],
    &[0, 2, 1, 5, 3, 4],
    &[0, 2, 1, 6, 5, 3, 4],
    &[0, 2, 1, 7, 5, 6, 3, 4],
];

pub struct Opus {
    decoder: MultistreamDecoder,
    channels: usize,
    gain: f32,
    /// How many frames at the start only warm the decoder up.
    pub pre_skip: u64,
}

impl Opus {
    pub fn new(header: &[u8]) -> Option<Self> {
        let (&[version, channels, skip_0, skip_1, _, _, _, _, gain_0, gain_1, family], rest) =
            header.strip_prefix(b"OpusHead")?.split_first_chunk()?;
        // MP4 has the same header as version 0, with its numbers the other way round.
        let number = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let order = SPEAKER_ORDERS.get(usize::from(channels).checked_sub(1)?)?;
        let (stream_count, coupled_count, mapping) = match (family, rest) {
            (0, _) => (1, u8::from(channels > 1), &[0, 1][..]),
            (1, [streams, coupled, mapping @ ..]) => (*streams, *coupled, mapping),
            _ => return None,
        };
        let is_there = |index: &u8| *index == SILENT_CHANNEL || *index < stream_count.saturating_add(coupled_count);
        let mapping = order.iter().map(|place| mapping.get(*place).copied().filter(is_there)).collect::<Option<_>>()?;
        let table = ChannelMappingTable { channels, stream_count, coupled_count, mapping };
        let decibels = f32::from(number([gain_0, gain_1]) as i16) / 256.0;
        let has_streams = (1..=channels).contains(&stream_count);
        Some(Self {
            decoder: has_streams.then(|| MultistreamDecoder::new(RATE as i32, table))?.ok()?,
            channels: channels.into(),
            gain: libm::powf(10.0, decibels / 20.0),
            pre_skip: number([skip_0, skip_1]).into(),
        })
    }

    /// Replaces `values` with the packet's. Returns `None` if it is damaged.
    pub fn decode(&mut self, packet: &[u8], values: &mut Vec<f32>) -> Option<()> {
        let frames = frames_in(packet).filter(|frames| (1..=MAX_PACKET_FRAMES).contains(frames))?;
        values.resize(frames * self.channels, 0.0);
        let decoded = self.decoder.decode(packet, frames, values).ok()?;
        values.truncate(decoded * self.channels);
        values.iter_mut().for_each(|value| *value *= self.gain);
        Some(())
    }
}

/// A packet's length, from its first two bytes. See section 3.1 of RFC 6716.
fn frames_in(packet: &[u8]) -> Option<usize> {
    let configuration = usize::from(packet.first()? >> 3);
    let each = match configuration {
        0..12 => [480, 960, 1920, 2880][configuration % 4],
        12..16 => 480 << (configuration % 2),
        _ => 120 << (configuration % 4),
    };
    let count = match packet[0] & 3 {
        0 => 1,
        1 | 2 => 2,
        _ => packet.get(1)? & 63,
    };
    Some(each * usize::from(count))
}
