//! Fits a file's channels into one or two.

use std::f32::consts::FRAC_1_SQRT_2;

use symphonia::core::audio::{Channels, Position};

/// One or two.
pub fn channels_to_keep(channels: &Channels) -> usize {
    if channels.count() == 2 || surround_gains(channels).is_some() { 2 } else { 1 }
}

/// Appends `values` to `out` as `kept` channels of finite values. Surround sound is mixed down to stereo. Any other
/// channels that do not fit are averaged.
pub fn append(values: &[f32], channels: &Channels, kept: usize, out: &mut Vec<f32>) {
    const LOUDEST: f32 = 16.0;
    let sane = |value: f32| if value.is_finite() { value.clamp(-LOUDEST, LOUDEST) } else { 0.0 };
    let count = channels.count().max(1);
    if count == kept {
        return out.extend(values.iter().copied().map(sane));
    }
    let surround = surround_gains(channels);
    for frame in values.chunks(count) {
        let side = |side: usize| match &surround {
            Some(gains) => frame.iter().zip(gains).map(|(value, gain)| value * gain[side]).sum(),
            None => frame.iter().sum::<f32>() / count as f32,
        };
        match kept {
            1 => out.push(sane((side(0) + side(1)) / 2.0)),
            _ => out.extend([side(0), side(1)].map(sane)),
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
