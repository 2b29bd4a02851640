//! The past of a run since its latest restart: snapshots, and the inputs between them. Any frame can be had again by
//! replaying from the snapshot before it. Clocks decide only which snapshots are kept, and so reach no result.

mod marks;
mod replay;
mod search;
#[cfg(test)]
mod tests;
mod thinning;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::HubSession;
use crate::allocator::bytes_held;
use crate::audio::SoundListeners;
use crate::scene::Scene;
use crate::value::Input;
use crate::world::{Effect, World};

pub use marks::{MarkKind, Marks};
pub use replay::{Record, Replay, replay_frame};
pub use search::{Finding, Search};

/// The frames between two snapshots must take this many times as long as one snapshot does. So snapshots slow no scene
/// by much. A long gap means that its frames are cheap, and so quick to replay.
const WORK_PER_SNAPSHOT: u32 = 22;
/// What a node's copy is taken to cost until a snapshot has been measured.
const GUESS_PER_NODE: (Duration, u64) = (Duration::from_nanos(500), 1000);
/// A snapshot shares part of each node with the world, so taking it does not allocate those bytes. It keeps them alive
/// once the world's node changes.
const SHARED_BYTES_PER_NODE: u64 = 400;

struct Snapshot {
    replay: Replay,
    bytes: u64,
}

pub struct History {
    budget: u64,
    /// Cues may name any frame, so a run of cues keeps all its inputs whatever they weigh.
    keeps_all_inputs: bool,
    /// The start needs no snapshot, since its world can be made again. It is `None` once the oldest past has been let go.
    start: Option<(Arc<Scene>, HubSession, SoundListeners)>,
    /// Oldest first.
    snapshots: Vec<Snapshot>,
    /// By frame, each with its bytes.
    records: BTreeMap<u64, (Record, u64)>,
    record_bytes: u64,
    pub marks: Marks,
    /// One more than the latest frame that has run.
    next_frame: u64,
    /// Goes up whenever frames that have run are taken back.
    revision: u64,
    /// The time and the bytes that the latest snapshot took.
    snapshot_cost: Option<(Duration, u64)>,
    work_since_snapshot: Duration,
    frame_began: Instant,
    pub costs: Costs,
}

/// For `--stats`.
#[derive(Default)]
pub struct Costs {
    pub keeping: Duration,
    pub most_bytes: u64,
    /// The steps that each rewind replayed, and its time.
    pub rewinds: Vec<(u64, Duration)>,
}

impl History {
    pub const USUAL_BUDGET: u64 = 512_000_000;

    pub(super) fn new(budget: u64, keeps_all_inputs: bool) -> Self {
        Self {
            budget,
            keeps_all_inputs,
            start: None,
            snapshots: Vec::new(),
            records: BTreeMap::new(),
            record_bytes: 0,
            marks: Marks::default(),
            next_frame: 0,
            revision: 0,
            snapshot_cost: None,
            work_since_snapshot: Duration::ZERO,
            frame_began: Instant::now(),
            costs: Costs::default(),
        }
    }

    /// The latest frame that has run.
    pub fn present(&self) -> u64 {
        self.next_frame.saturating_sub(1)
    }

    /// The first frame that can be had again.
    pub fn earliest(&self) -> u64 {
        let first_snapshot = || self.snapshots.first().map_or(u64::MAX, |first| first.replay.next_frame);
        if self.start.is_some() { 0 } else { first_snapshot().min(self.present()) }
    }

    pub fn bytes(&self) -> u64 {
        self.snapshots.iter().map(|snapshot| snapshot.bytes).sum::<u64>() + self.record_bytes + self.marks.bytes()
    }

    /// The inputs that came from outside, from the frame `first` on.
    pub fn inputs_from(&self, first: u64) -> impl Iterator<Item = (u64, &[Input])> {
        self.records.range(first..).map(|(frame, (record, _))| (*frame, &record.step.inputs[..]))
    }

    pub(super) fn record(&self, frame: u64) -> Option<&Record> {
        self.records.get(&frame).map(|(record, _)| record)
    }

    /// The first frame that must be replayed to reach `frame` from a snapshot.
    pub(super) fn first_replayed(&self, frame: u64) -> u64 {
        self.snapshot_before(frame).map_or(0, |snapshot| snapshot.next_frame)
    }

    /// The nearest replay that has yet to run `frame`.
    pub(super) fn replay_up_to(&self, frame: u64) -> Option<Replay> {
        self.snapshot_before(frame).cloned().or_else(|| {
            let (scene, hub, listeners) = self.start.clone()?;
            Some(Replay { world: World::new(scene), hub, listeners, next_frame: 0 })
        })
    }

    fn snapshot_before(&self, frame: u64) -> Option<&Replay> {
        self.snapshots.iter().map(|snapshot| &snapshot.replay).rfind(|replay| replay.next_frame <= frame)
    }

    /// Forgets all frames, just before a frame 0.
    pub(super) fn begin(&mut self, scene: Arc<Scene>, hub: HubSession, listeners: SoundListeners) {
        self.forget_from(0);
        (self.start, self.snapshot_cost) = (Some((scene, hub, listeners)), None);
    }

    pub(super) fn forget_from(&mut self, frame: u64) {
        self.snapshots.retain(|snapshot| snapshot.replay.next_frame <= frame);
        self.record_bytes -= self.records.split_off(&frame).values().map(|(_, bytes)| bytes).sum::<u64>();
        self.marks.keep_only(0..frame);
        (self.next_frame, self.revision) = (frame, self.revision + 1);
    }

    /// Call this before a frame runs. `file_bytes` is what the files that it takes up weigh.
    pub(super) fn begin_frame(&mut self, record: impl FnOnce() -> Option<Record>, file_bytes: u64) {
        let began = Instant::now();
        if let Some(record) = record() {
            let bytes = size_of::<Record>() as u64 + record.step.inputs.iter().map(Input::weight).sum::<u64>();
            self.record_bytes += bytes + file_bytes;
            self.records.insert(self.next_frame, (record, bytes + file_bytes));
        }
        self.frame_began = Instant::now();
        self.costs.keeping += self.frame_began - began;
    }

    pub(super) fn end_frame(&mut self, effects: &[Effect], node_count: usize, copy: impl FnOnce() -> Replay) {
        let began = Instant::now();
        self.work_since_snapshot += began - self.frame_began;
        self.marks.note(self.next_frame, effects);
        self.next_frame += 1;
        if self.next_frame.is_multiple_of(thinning::RECENT_GAP) {
            self.consider_snapshot(node_count as u32, copy);
            self.keep_within_budget();
            self.costs.most_bytes = self.costs.most_bytes.max(self.bytes());
        }
        self.costs.keeping += began.elapsed();
    }

    fn consider_snapshot(&mut self, nodes: u32, copy: impl FnOnce() -> Replay) {
        let guess = (GUESS_PER_NODE.0 * nodes, GUESS_PER_NODE.1 * u64::from(nodes));
        let (time, bytes) = self.snapshot_cost.unwrap_or(guess);
        let is_worth_it = self.work_since_snapshot >= time * WORK_PER_SNAPSHOT;
        // The oldest inputs can be let go only up to a snapshot.
        let is_needed = self.has_too_many_inputs();
        if !(is_worth_it || is_needed) || bytes > self.budget / 2 {
            return;
        }
        let (began, held) = (Instant::now(), bytes_held());
        let replay = copy();
        let bytes = bytes_held().wrapping_sub(held).max(0) as u64 + SHARED_BYTES_PER_NODE * u64::from(nodes);
        // The measured time may only grow slowly, so that one stall of the machine does not delay the next snapshot.
        let time = began.elapsed().min(time.mul_f32(1.25) + Duration::from_micros(200));
        (self.snapshot_cost, self.work_since_snapshot) = (Some((time, bytes)), Duration::ZERO);
        self.snapshots.push(Snapshot { replay, bytes });
    }

    fn has_too_many_inputs(&self) -> bool {
        !self.keeps_all_inputs && self.record_bytes + self.marks.bytes() > self.budget / 2
    }

    fn keep_within_budget(&mut self) {
        while self.has_too_many_inputs() {
            self.forget_oldest();
        }
        loop {
            let start = self.start.iter().map(|_| 0);
            let frames: Vec<_> = start.chain(self.snapshots.iter().map(|it| it.replay.next_frame)).collect();
            match thinning::least_missed(&frames) {
                Some((index, is_spare)) if is_spare || self.bytes() > self.budget => {
                    self.snapshots.remove(index - usize::from(self.start.is_some()));
                }
                _ => return,
            }
        }
    }

    /// Lets go of the frames up to the next snapshot, or of all if there is none.
    fn forget_oldest(&mut self) {
        if self.start.take().is_none() && !self.snapshots.is_empty() {
            self.snapshots.remove(0);
        }
        let first = self.snapshots.first().map_or(self.next_frame, |first| first.replay.next_frame);
        let kept = self.records.split_off(&first);
        self.record_bytes -= std::mem::replace(&mut self.records, kept).values().map(|(_, bytes)| bytes).sum::<u64>();
        self.marks.keep_only(first..u64::MAX);
    }
}
