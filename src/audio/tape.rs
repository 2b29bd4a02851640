//! A voice's sound as one run of frames. Lap follows lap, so that a filter reads across a loop's seam as anywhere else.

use std::ops::Range;
use std::sync::Arc;

use crate::samples::Samples;

pub struct Tape {
    samples: Arc<Samples>,
    /// The lap that the sound ends with if it does not loop. A reload can end a loop in any lap.
    lap: i64,
    loops: bool,
}

impl Tape {
    pub fn new(samples: Arc<Samples>) -> Self {
        Self { samples, lap: 0, loops: false }
    }

    pub fn set_looping(&mut self, loops: bool, position: f64) {
        self.loops = loops;
        if loops {
            self.lap = position as i64 / self.samples.frames() as i64;
        }
    }

    /// The frame at which the sound is over, if there is one.
    pub fn end(&self) -> Option<i64> {
        (!self.loops).then(|| (self.lap + 1) * self.samples.frames() as i64)
    }

    /// Copies `frames` into `buffers`, one for each channel. There is silence before the start and after the end.
    pub fn copy<'a>(&self, frames: Range<i64>, buffers: &'a mut [Vec<f32>; 2]) -> &'a [Vec<f32>] {
        let channels = &mut buffers[..self.samples.channels];
        for channel in channels.iter_mut() {
            channel.clear();
            channel.resize((frames.end - frames.start) as usize, 0.0);
        }
        let (mut at, end) = (frames.start.max(0), frames.end.min(self.end().unwrap_or(i64::MAX)));
        while at < end {
            let values = self.values_from(at);
            let count = (values.len() / channels.len()).min((end - at) as usize);
            for (index, channel) in channels.iter_mut().enumerate() {
                let places = &mut channel[(at - frames.start) as usize..][..count];
                let frames = values.chunks_exact(self.samples.channels);
                places.iter_mut().zip(frames).for_each(|(place, frame)| *place = frame[index]);
            }
            at += count as i64;
        }
        channels
    }

    /// The interleaved values that lie together from `frame` on.
    fn values_from(&self, frame: i64) -> &[f32] {
        &self.samples.values[(frame % self.samples.frames() as i64) as usize * self.samples.channels..]
    }
}
