//! A voice's sound as one run of frames. Lap follows lap, so that a filter reads across a loop's seam as anywhere else.

use std::ops::Range;
use std::sync::Arc;

use super::feed::{Feed, Feeder};
use crate::samples::Samples;

pub struct Tape {
    samples: Arc<Samples>,
    /// The frames in a lap. A streamed sound's feed tells it shortly before the end.
    length: Option<i64>,
    feeder: Feeder,
    feed: Option<Feed>,
    is_late: bool,
    /// The lap that the sound ends with if it does not loop. A reload can end a loop in any lap.
    lap: i64,
    loops: bool,
}

/// A copy opens a streamed sound's file anew.
impl Clone for Tape {
    fn clone(&self) -> Self {
        Self { samples: self.samples.clone(), feeder: self.feeder.clone(), feed: None, ..*self }
    }
}

impl Tape {
    pub fn new(samples: Arc<Samples>, feeder: &Feeder) -> Self {
        let length = (!samples.is_streamed()).then(|| samples.frames() as i64);
        Self { samples, length, feeder: feeder.clone(), feed: None, is_late: false, lap: 0, loops: false }
    }

    pub fn set_looping(&mut self, loops: bool, position: f64) {
        self.loops = loops;
        if let Some(length) = self.length.filter(|_| loops) {
            self.lap = position as i64 / length;
        }
    }

    /// The frame at which the sound is over, if there is one and it is known.
    pub fn end(&self) -> Option<i64> {
        self.length.filter(|_| !self.loops).map(|length| (self.lap + 1) * length)
    }

    pub fn is_over_at(&self, position: f64) -> bool {
        self.end().is_some_and(|end| position >= end as f64)
    }

    /// Makes `frames` of a streamed sound ready to be copied.
    pub fn fetch(&mut self, frames: Range<i64>) {
        if !self.samples.is_streamed() {
            return;
        }
        let feed = self.feed.get_or_insert_with(|| self.feeder.start(&self.samples));
        feed.advance(frames.clone());
        self.length = self.length.or(feed.length());
        let reached = feed.reached();
        self.is_late = reached < frames.end.min(self.end().unwrap_or(i64::MAX));
    }

    /// Whether the frames that were last fetched had yet to arrive. They are then silent.
    pub fn is_late(&self) -> bool {
        self.is_late
    }

    /// Lets go of a streamed sound's file until the next fetch.
    pub fn close(&mut self) {
        self.feed = None;
    }

    /// Copies `frames` into `buffers`, one for each channel. There is silence before the start and after the end.
    pub fn copy<'a>(&self, frames: Range<i64>, buffers: &'a mut [Vec<f32>; 2]) -> &'a [Vec<f32>] {
        let channels = &mut buffers[..self.samples.channels];
        for channel in channels.iter_mut() {
            channel.clear();
            channel.resize((frames.end - frames.start) as usize, 0.0);
        }
        let (mut at, end) = (frames.start.max(0), frames.end.min(self.end().unwrap_or(i64::MAX)));
        while let Some(values) = self.values_from(at).filter(|_| at < end && !self.is_late) {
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
    fn values_from(&self, frame: i64) -> Option<&[f32]> {
        let (held, channels) = (self.samples.frames() as i64, self.samples.channels);
        match &self.feed {
            Some(feed) if frame >= held => feed.values_from(frame, channels),
            _ => Some(&self.samples.values[(frame % held) as usize * channels..]),
        }
    }
}
