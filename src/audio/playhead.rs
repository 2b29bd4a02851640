//! Reads a tape at any speed, and adds no tones of its own.

use std::ops::Range;

use glam::Vec2;

use super::RAMP_FRAMES;
use super::tape::Tape;
use crate::samples::LowPass;

#[derive(Clone)]
pub struct Playhead {
    /// In frames of the tape.
    position: f64,
    /// Frames of the tape for each frame of the mix.
    step: f64,
    filter: &'static LowPass,
    change: Option<FilterChange>,
}

/// A change of speed that takes another filter. It lasts two ramps, and the speed changes between them. The filters
/// are blended in the slower of the two, so that a high tone neither clicks off nor folds back.
#[derive(Clone, Copy)]
struct FilterChange {
    old_step: f64,
    old_filter: &'static LowPass,
    /// In frames of the mix.
    age: usize,
}

impl Playhead {
    pub fn new(position: f64, step: f64) -> Self {
        // Far beyond this, a step would be lost in rounding.
        const FURTHEST: f64 = 1e13;
        Self { position: position.round().min(FURTHEST), step, filter: LowPass::for_step(step), change: None }
    }

    pub fn position(&self) -> f64 {
        self.position
    }

    /// Fills the start of `out`, and returns that part. `buffers` are only room to work in.
    pub fn read<'a>(
        &mut self,
        tape: &mut Tape,
        wanted_step: f64,
        buffers: &mut [Vec<f32>; 2],
        out: &'a mut [Vec2],
    ) -> &'a [Vec2] {
        self.follow(wanted_step);
        let age = self.change.map_or(0, |change| change.age);
        let count = out.len().min(RAMP_FRAMES - age % RAMP_FRAMES);
        let out = &mut out[..count];
        let step = self.change.filter(|_| age < RAMP_FRAMES).map_or(self.step, |change| change.old_step);
        if step > LowPass::MAX_STEP {
            tape.close();
            out.fill(Vec2::ZERO);
        } else {
            // The fade looks one ramp further ahead than the filter.
            tape.fetch(self.frames_reached(step, count + RAMP_FRAMES));
            self.resample(tape, step, buffers, out);
            self.fade_before_end(tape, step, out);
        }
        self.position += step.min(LowPass::MAX_STEP) * count as f64;
        self.change =
            self.change.map(|change| FilterChange { age: age + count, ..change }).filter(|it| it.age < 2 * RAMP_FRAMES);
        out
    }

    fn follow(&mut self, step: f64) {
        if step == self.step || self.change.is_some() {
            return;
        }
        let filter = LowPass::for_step(step);
        if !std::ptr::eq(filter, self.filter) {
            self.change = Some(FilterChange { old_step: self.step, old_filter: self.filter, age: 0 });
        }
        (self.step, self.filter) = (step, filter);
    }

    /// The frames of the tape that go into the next `count` of the mix.
    fn frames_reached(&self, step: f64, count: usize) -> Range<i64> {
        let reach = self.filter.reach().max(self.change.map_or(0, |change| change.old_filter.reach())) as i64;
        self.position as i64 - reach..(self.position + step * count as f64) as i64 + reach + 2
    }

    fn resample(&self, tape: &Tape, step: f64, buffers: &mut [Vec<f32>; 2], out: &mut [Vec2]) {
        let frames = self.frames_reached(step, out.len());
        let (start, channels) = (self.position - frames.start as f64, tape.copy(frames, buffers));
        let is_aligned = step == 1.0 && start.fract() == 0.0;
        for (index, frame) in out.iter_mut().enumerate() {
            let position = start + step * index as f64;
            *frame = match self.change {
                Some(FilterChange { old_filter, age, .. }) => {
                    let wait = if self.filter.max_step() > old_filter.max_step() { 0.0 } else { 1.0 };
                    let share = ((age + index) as f32 / RAMP_FRAMES as f32 - wait).clamp(0.0, 1.0);
                    old_filter.read(channels, position).lerp(self.filter.read(channels, position), share)
                }
                // A file at the mix's own rate is played as it is.
                None if is_aligned => {
                    Vec2::new(channels[0][position as usize], channels[channels.len() - 1][position as usize])
                }
                None => self.filter.read(channels, position),
            };
        }
    }

    fn fade_before_end(&self, tape: &Tape, step: f64, out: &mut [Vec2]) {
        let Some(end) = tape.end() else { return };
        let frames_left = ((end as f64 - self.position) / step) as f32;
        for (index, frame) in out.iter_mut().enumerate() {
            *frame *= ((frames_left - index as f32) / RAMP_FRAMES as f32).clamp(0.0, 1.0);
        }
    }
}
