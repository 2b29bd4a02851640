//! Reads a sound between its frames, through a windowed sinc. The filter takes out what the new rate cannot hold, and
//! the images of the old rate.

use std::f64::consts::PI;
use std::sync::OnceLock;

use glam::Vec2;
use wide::f32x8;

/// How many frames of the lower rate the filter reaches to each side.
const REACH: f64 = 36.0;
/// With `REACH`, these two keep 91% of the lower rate's band within 1 dB, and put all beyond the band 65 dB down.
const CUTOFF: f64 = 0.94;
const KAISER_BETA: f64 = 6.7;
/// Weights are stored for this many places between two frames of the lower rate, and blended in between.
const PHASES: f64 = 64.0;
/// A step takes the next filter up, which at 48 kHz still keeps 20 kHz.
const FILTERS_PER_OCTAVE: usize = 8;
const OCTAVES: usize = 7;
const LANES: usize = 8;

pub struct LowPass {
    /// The longest step that this filter is narrow enough for.
    max_step: f64,
    reach: usize,
    phases: usize,
    /// A row for each phase and one more, of `2 * reach` weights each.
    weights: Vec<f32x8>,
}

impl LowPass {
    /// A filter's cost grows with its step, so there is none beyond this.
    pub const MAX_STEP: f64 = (1 << OCTAVES) as f64;

    /// The filter for reading a sound at places that are `step` frames apart.
    pub fn for_step(step: f64) -> &'static Self {
        const LAST: usize = OCTAVES * FILTERS_PER_OCTAVE;
        static FILTERS: [OnceLock<LowPass>; LAST + 1] = [const { OnceLock::new() }; LAST + 1];
        let index = ((libm::log2(step) * FILTERS_PER_OCTAVE as f64).ceil() as usize).min(LAST);
        FILTERS[index].get_or_init(|| Self::new(libm::exp2(index as f64 / FILTERS_PER_OCTAVE as f64)))
    }

    fn new(max_step: f64) -> Self {
        let reach = ((REACH * max_step).ceil() as usize).next_multiple_of(LANES / 2);
        let (phases, scale) = ((PHASES / max_step).ceil() as usize, 1.0 / (max_step * bessel_i0(KAISER_BETA)));
        let weight = |phase: usize, tap: usize| {
            let distance = ((tap + 1) as f64 - reach as f64 - phase as f64 / phases as f64) / max_step;
            let sinc = if distance == 0.0 { CUTOFF } else { libm::sin(PI * CUTOFF * distance) / (PI * distance) };
            let inside = 1.0 - (distance / REACH) * (distance / REACH);
            if inside > 0.0 { (sinc * bessel_i0(KAISER_BETA * inside.sqrt()) * scale) as f32 } else { 0.0 }
        };
        let row = |phase| {
            (0..2 * reach)
                .step_by(LANES)
                .map(move |tap| f32x8::from_array(std::array::from_fn(|it| weight(phase, tap + it))))
        };
        Self { max_step, reach, phases, weights: (0..=phases).flat_map(row).collect() }
    }

    pub fn max_step(&self) -> f64 {
        self.max_step
    }

    /// How many frames must lie on each side of a place that is read.
    pub fn reach(&self) -> usize {
        self.reach
    }

    /// The left and right values at `position`, from one or two channels.
    pub fn read(&self, channels: &[Vec<f32>], position: f64) -> Vec2 {
        let (whole, width) = (position as usize, 2 * self.reach / LANES);
        let phase = (position - whole as f64) * self.phases as f64;
        let row = (phase as usize).min(self.phases - 1);
        let share = f32x8::splat((phase - row as f64) as f32);
        let (before, after) = self.weights[row * width..][..2 * width].split_at(width);
        let weights = before.iter().zip(after).map(|(before, after)| *before + (*after - *before) * share);
        let around = |channel: usize| {
            let (lanes, _) = channels[channel][whole + 1 - self.reach..][..2 * self.reach].as_chunks();
            lanes.iter().map(|values| f32x8::from_array(*values))
        };
        if channels.len() == 1 {
            let sum = weights.zip(around(0)).fold(f32x8::ZERO, |sum, (weight, value)| sum + weight * value);
            return Vec2::splat(total(sum));
        }
        let (mut lefts, mut rights) = (f32x8::ZERO, f32x8::ZERO);
        for (weight, (left, right)) in weights.zip(around(0).zip(around(1))) {
            (lefts, rights) = (lefts + weight * left, rights + weight * right);
        }
        Vec2::new(total(lefts), total(rights))
    }
}

/// Adds in a fixed order, so that every processor gives the same bits.
fn total(lanes: f32x8) -> f32 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// The modified Bessel function that shapes a Kaiser window, by its power series.
fn bessel_i0(x: f64) -> f64 {
    (1..16).rev().fold(1.0, |sum, term| 1.0 + sum * x * x / f64::from(4 * term * term))
}
