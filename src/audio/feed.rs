//! Decodes a streamed sound for its voice: ahead of it on a thread of its own, or else just when it is needed.
//!
//! Every lap of a file is decoded from the file's start, even to reach its middle. Opus and AAC carry state from packet to
//! packet, so nothing else gives the samples of a file that is held in memory.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Weak};

use crate::diagnostic::Result;
use crate::samples::{Samples, Stream};

const BLOCK_FRAMES: usize = 8192;
/// Nearly three seconds at 48 kHz, in a megabyte.
const BLOCKS_AHEAD: usize = 16;
/// A change of speed can take a filter that reaches this much further back.
const FRAMES_BEHIND: i64 = 8192;
/// A video's sound is sought, and not decoded, over more frames than this.
const LONGEST_SKIP: i64 = 480_000;

/// Starts feeds.
#[derive(Clone)]
pub enum Feeder {
    /// A feed decodes when it is asked, so no frame is ever missing.
    OnDemand,
    /// A voice is silent while its feed is late. Even the threads are started elsewhere, since the sound device must not
    /// wait.
    Ahead(Sender<Job>),
}

impl Feeder {
    pub fn ahead() -> Self {
        let (jobs, arriving) = mpsc::channel::<Job>();
        std::thread::spawn(move || {
            // A job whose thread cannot start is dropped, which ends its feed.
            arriving.iter().for_each(|job| _ = std::thread::Builder::new().spawn(|| job.run()))
        });
        Self::Ahead(jobs)
    }

    /// Feeds the frames that follow those which `samples` holds.
    pub fn start(&self, samples: &Arc<Samples>) -> Feed {
        let (laps, held) = (Laps::new(samples.clone()), samples.frames() as i64);
        let first_wanted = Arc::new(AtomicI64::new(held));
        let supply = match self {
            Self::OnDemand => Supply::Own(laps),
            Self::Ahead(jobs) => {
                let (sender, arriving) = mpsc::sync_channel(BLOCKS_AHEAD);
                _ = jobs.send(Job { laps, first_wanted: Arc::downgrade(&first_wanted), sender });
                Supply::Thread(arriving)
            }
        };
        Feed { supply, first_wanted, blocks: VecDeque::new(), reached: held, length: None }
    }
}

enum Supply {
    Own(Laps),
    Thread(Receiver<Delivery>),
}

struct Block {
    /// Counted from the start of the first lap.
    frames: Range<i64>,
    values: Vec<f32>,
}

enum Delivery {
    Block(Block),
    /// The frames in a lap. It comes before any block of the second.
    Length(i64),
}

/// Dropping it ends its thread.
pub struct Feed {
    supply: Supply,
    first_wanted: Arc<AtomicI64>,
    blocks: VecDeque<Block>,
    reached: i64,
    length: Option<i64>,
}

impl Feed {
    /// Lets go of what lies before `frames`, and takes in what has arrived of them.
    pub fn advance(&mut self, frames: Range<i64>) {
        let first = frames.start - FRAMES_BEHIND;
        self.first_wanted.fetch_max(first, Ordering::Relaxed);
        while self.reached < frames.end {
            let delivery = match &mut self.supply {
                Supply::Own(laps) => laps.next(|| Some(self.first_wanted.load(Ordering::Relaxed))),
                Supply::Thread(arriving) => arriving.try_recv().ok(),
            };
            match delivery {
                Some(Delivery::Block(block)) => self.reached = self.blocks.push_back_mut(block).frames.end,
                Some(Delivery::Length(length)) => self.length = Some(length),
                None => break,
            }
        }
        self.blocks.retain(|block| block.frames.end > first);
    }

    /// The first frame that has yet to arrive.
    pub fn reached(&self) -> i64 {
        self.reached
    }

    /// The frames in a lap, once the end of the file is near.
    pub fn length(&self) -> Option<i64> {
        self.length
    }

    pub fn values_from(&self, frame: i64, channels: usize) -> Option<&[f32]> {
        let block = self.blocks.iter().find(|block| block.frames.contains(&frame))?;
        Some(&block.values[(frame - block.frames.start) as usize * channels..])
    }
}

pub struct Job {
    laps: Laps,
    first_wanted: Weak<AtomicI64>,
    sender: SyncSender<Delivery>,
}

impl Job {
    fn run(mut self) {
        while self.send_next() {}
    }

    fn send_next(&mut self) -> bool {
        let delivery = self.laps.next(|| Some(self.first_wanted.upgrade()?.load(Ordering::Relaxed)));
        delivery.is_some_and(|delivery| self.sender.send(delivery).is_ok())
    }
}

/// Decodes a file again and again.
struct Laps {
    samples: Arc<Samples>,
    stream: Option<Stream>,
    /// The first lap has no end until the file's has been met.
    lap: Range<i64>,
    at: i64,
    has_failed: bool,
}

impl Laps {
    fn new(samples: Arc<Samples>) -> Self {
        Self { samples, stream: None, lap: 0..i64::MAX, at: 0, has_failed: false }
    }

    /// `first_wanted` gives `None` once the voice has gone. That ends the feed, as a failure does.
    fn next(&mut self, first_wanted: impl Fn() -> Option<i64>) -> Option<Delivery> {
        while !self.has_failed {
            match self.decode_block(first_wanted()?) {
                Ok(None) => {}
                Ok(delivery) => return delivery,
                Err(problem) => {
                    problem.warning(None).print();
                    self.has_failed = true;
                }
            }
        }
        None
    }

    fn decode_block(&mut self, first_wanted: i64) -> Result<Option<Delivery>> {
        let Some(stream) = &mut self.stream else {
            self.stream = self.samples.stream()?;
            self.has_failed = self.stream.is_none();
            return Ok(None);
        };
        if self.at >= self.lap.end {
            let length = self.lap.end - self.lap.start;
            self.at = self.lap.end.max(first_wanted / length * length);
            self.lap = self.at..self.at + length;
            stream.rewind()?;
        }
        let is_far = first_wanted.min(self.lap.end) - self.at > LONGEST_SKIP;
        if is_far && let Some(reached) = stream.seek((first_wanted - self.lap.start) as usize)? {
            self.at = self.lap.start + reached as i64;
        }
        let (mut values, channels) = (stream.read(BLOCK_FRAMES)?, self.samples.channels);
        let frames = self.at..self.lap.end.min(self.at + (values.len() / channels) as i64);
        if frames.is_empty() {
            let is_first_lap = self.lap.end == i64::MAX;
            if is_first_lap {
                // The file may have been replaced by a shorter one since it was loaded.
                self.lap.end = self.at.max(self.samples.frames() as i64);
            }
            self.at = self.lap.end;
            return Ok(is_first_lap.then_some(Delivery::Length(self.lap.end)));
        }
        values.truncate((frames.end - self.at) as usize * channels);
        self.at = frames.end;
        Ok((self.at > first_wanted).then_some(Delivery::Block(Block { frames, values })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audio::Mixer;
    use crate::source::{Content, LargeFile};
    use crate::world::Voice;

    /// Three seconds of a slow ramp, so that a value tells its place in the file.
    fn streamed_ramp(path: &std::path::Path) -> Arc<Samples> {
        let header = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x03\0\x01\0\x80\xbb\0\0\0\xee\x02\0\x04\0\x20\0data\0\0\0\0";
        let values = (0..144_000).flat_map(|frame| (frame as f32 / 262_144.0).to_le_bytes());
        std::fs::write(path, header.iter().copied().chain(values).collect::<Vec<_>>()).unwrap();
        Arc::new(Samples::decode(Content::OnDisk(LargeFile::at(path).unwrap()), &mut |_| Ok(())).unwrap())
    }

    fn mix(mixer: &mut Mixer, frames: usize) -> Vec<f32> {
        let mut out = vec![[0.0; 2]; frames];
        mixer.mix(&mut out);
        out.iter().map(|[left, _]| left * 262_144.0).collect()
    }

    #[test]
    fn a_live_mix_goes_on_while_the_disk_is_stuck_and_resumes_in_time() {
        let folder = tempfile::tempdir().unwrap();
        let samples = streamed_ramp(&folder.path().join("ramp.wav"));
        let (jobs, stuck) = mpsc::channel();
        let mut mixer = Mixer::new(Feeder::Ahead(jobs));
        mixer.follow(vec![Voice { id: 1, samples, seconds: 0.0, speed: 1.0, loops: false, level: 1.0, placed: None }]);
        let early = mix(&mut mixer, 120_000);
        assert!(early[90_000] == 90_000.0 && early[100_000..].iter().all(|value| *value == 0.0));
        let mut job: Job = stuck.try_recv().unwrap();
        while job.laps.lap.end == i64::MAX {
            assert!(job.send_next());
        }
        let late = mix(&mut mixer, 1000);
        assert!(late[1] < 1000.0 && late[500] == 120_500.0, "{late:?}");
    }
}
