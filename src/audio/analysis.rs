//! Measures a sound's level and bands, and finds its onsets. It takes only plain arithmetic and libm, so that a file gives
//! the same figures on every machine.

use std::collections::VecDeque;

use super::SAMPLE_RATE;
use crate::value::{Input, Message, Value};

/// The bands part this range, in hertz, into equal intervals of pitch.
const RANGE: [f64; 2] = [40.0, 16_000.0];
/// A level is the mean of the squares over about this many seconds. Less would flutter with a bass note.
const LEVEL_SECONDS: f64 = 0.03;
/// Onsets are looked for once in so many samples, in bands of their own.
const HOP: usize = 128;
const ONSET_BANDS: usize = 12;
/// A band has risen if it is above its peak in these earlier hops. They cover two cycles of the lowest note.
const EARLIER_HOPS: std::ops::Range<usize> = 5..24;
/// A band's earlier peak counts as no less than -70 dB, so that a rise out of silence is not infinite.
const FLOOR: f64 = 1e-7;
/// Nor does it count as more than 40 dB below the whole sound, which would mask it.
const MASKING: f64 = 1e-4;
/// Noise alone rises by up to this many decibels.
const NOISE_RISE: f64 = 3.0;
/// An onset is where the bands' rises above that add up to so many decibels.
const ONSET_RISE: f64 = 12.0;
/// Onsets are at least 48 ms apart.
const HOPS_BETWEEN_ONSETS: usize = 18;

/// Two equal band-pass filters of the second order in a row, and the mean square of what they pass.
#[derive(Clone)]
struct Band {
    gain: f64,
    feedback: [f64; 2],
    states: [[f64; 2]; 2],
    power: f64,
    /// The share by which `power` follows each sample.
    pace: f64,
}

fn pace(seconds: f64) -> f64 {
    1.0 / (seconds * f64::from(SAMPLE_RATE))
}

impl Band {
    fn bank(count: usize, seconds: f64) -> Vec<Self> {
        let ratio = libm::pow(RANGE[1] / RANGE[0], 1.0 / count as f64);
        let band = |index| {
            let hertz = RANGE[0] * libm::pow(ratio, index as f64 + 0.5);
            let (sine, cosine) = libm::sincos(std::f64::consts::TAU * hertz / f64::from(SAMPLE_RATE));
            let width = sine / 2.0 * (ratio - 1.0) / ratio.sqrt();
            let feedback = [-2.0 * cosine, 1.0 - width].map(|it| it / (1.0 + width));
            Self { gain: width / (1.0 + width), feedback, states: [[0.0; 2]; 2], power: 0.0, pace: pace(seconds) }
        };
        (0..count).map(band).collect()
    }

    fn push(&mut self, sample: f64) {
        let out = self.states.iter_mut().fold(sample, |input, state| {
            let out = self.gain * input + state[0];
            *state = [state[1] - self.feedback[0] * out, -self.gain * input - self.feedback[1] * out];
            out
        });
        self.power += (out * out - self.power) * self.pace;
    }
}

#[derive(Clone)]
pub struct Analyser {
    power: f64,
    bands: Vec<Band>,
    onset_bands: Vec<Band>,
    /// The powers of those bands at the latest hops, the last one first.
    history: VecDeque<[f64; ONSET_BANDS]>,
    samples: u64,
    hops_since_onset: usize,
    has_onset: bool,
    /// The level and the bands as they were last told.
    told: Vec<Value>,
}

impl Analyser {
    pub fn new(bands: usize) -> Self {
        Self {
            power: 0.0,
            bands: Band::bank(bands, LEVEL_SECONDS),
            onset_bands: Band::bank(ONSET_BANDS, 0.004),
            history: vec![[0.0; ONSET_BANDS]; EARLIER_HOPS.end].into(),
            samples: 0,
            hops_since_onset: HOPS_BETWEEN_ONSETS,
            has_onset: false,
            told: Vec::new(),
        }
    }

    pub fn push(&mut self, samples: impl IntoIterator<Item = f32>) {
        for sample in samples {
            // In silence, the filters would sink to numbers so small that they are slow to work with.
            let hiss = if self.samples.is_multiple_of(2) { 1e-12 } else { -1e-12 };
            let sample = if sample.is_finite() { f64::from(sample) + hiss } else { hiss };
            self.power += (sample * sample - self.power) * pace(LEVEL_SECONDS);
            self.bands.iter_mut().chain(&mut self.onset_bands).for_each(|band| band.push(sample));
            self.samples += 1;
            if self.samples.is_multiple_of(HOP as u64) {
                self.look_for_onset();
            }
        }
    }

    fn look_for_onset(&mut self) {
        self.history.pop_back();
        self.history.push_front(std::array::from_fn(|band| self.onset_bands[band].power));
        let floor = FLOOR.max(self.power * MASKING);
        let rise = |band: usize| {
            let peak = self.history.range(EARLIER_HOPS).map(|powers| powers[band]).fold(floor, f64::max);
            (10.0 * libm::log10(self.history[0][band] / peak) - NOISE_RISE).max(0.0)
        };
        self.hops_since_onset += 1;
        if self.hops_since_onset > HOPS_BETWEEN_ONSETS && (0..ONSET_BANDS).map(rise).sum::<f64>() > ONSET_RISE {
            (self.has_onset, self.hops_since_onset) = (true, 0);
        }
    }

    /// The messages that bring the node with this address up to date. A full sine wave has the level 1. Levels wait
    /// while the scene `is_reloading`, since the node may then get another number of bands.
    pub fn take_news(&mut self, node: &str, is_reloading: bool) -> Vec<Input> {
        let level_of = |power: f64| Value::Number(((2.0 * power).sqrt().min(1.0) * 1e4).round() / 1e4);
        let now: Vec<_> = [self.power].into_iter().chain(self.bands.iter().map(|it| it.power)).map(level_of).collect();
        let mut news = Vec::new();
        if now != self.told && !is_reloading {
            news.extend([("level", now[..1].to_vec()), ("bands", now[1..].to_vec())]);
            self.told = now;
        }
        news.extend(std::mem::take(&mut self.has_onset).then(|| ("send", vec![Value::text("onset")])));
        let input =
            |(name, args)| Input::Receive { message: Message::new(format!("/node/{node}/{name}"), args), sender: None };
        news.into_iter().map(input).collect()
    }
}
