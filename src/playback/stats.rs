//! How long frames and their stages take. No measurement reaches the world.

use std::time::{Duration, Instant};

use serde_json::json;

use super::history::Costs;
use super::{FrameInput, Playback};
use crate::world::Stage;

/// The weight of the latest frame in the running means.
const SMOOTHING: f64 = 0.05;

#[derive(Default)]
pub struct FrameStats {
    /// Frame 0 does the work of starting, so it is kept apart from the rest.
    first_frame: Duration,
    frames: u32,
    longest_frame: Duration,
    totals: [Duration; Stage::ALL.len()],
    /// Milliseconds, by stage, over about the last twenty frames.
    pub recent: [f64; Stage::ALL.len()],
}

impl FrameStats {
    /// Runs one frame, and returns the time that each stage took.
    pub fn step(&mut self, playback: &mut Playback, input: FrameInput) -> [Duration; Stage::ALL.len()] {
        let start = Instant::now();
        let (mut last, mut taken) = (start, [Duration::ZERO; Stage::ALL.len()]);
        if input.rewind.is_some() {
            playback.step(input, |_| {});
            return taken;
        }
        playback.step(input, |stage| {
            let now = Instant::now();
            taken[stage as usize] = now - std::mem::replace(&mut last, now);
        });
        if playback.frames_run == 1 {
            self.first_frame = last - start;
            return taken;
        }
        self.frames = self.frames.saturating_add(1);
        self.longest_frame = self.longest_frame.max(last - start);
        for (stage, taken) in taken.into_iter().enumerate() {
            self.totals[stage] += taken;
            self.recent[stage] += (milliseconds(taken) - self.recent[stage]) * SMOOTHING;
        }
        taken
    }

    pub fn to_json(&self, load: Duration, playback: &Playback) -> serde_json::Value {
        let mean = |total: Duration| milliseconds(total) / f64::from(self.frames.max(1));
        let stages = Stage::ALL.map(|stage| (stage.name().to_owned(), mean(self.totals[stage as usize]).into()));
        let mut stats = json!({
            "nodes": playback.world.state().node_count(),
            "frames": self.frames,
            "load_ms": milliseconds(load),
            "first_frame_ms": milliseconds(self.first_frame),
            "mean_frame_ms": mean(self.totals.iter().sum()),
            "longest_frame_ms": milliseconds(self.longest_frame),
            "mean_stage_ms": serde_json::Map::from_iter(stages),
        });
        if let Some(Costs { keeping, most_bytes, rewinds }) = playback.history().map(|history| &history.costs) {
            let rewinds = rewinds.iter().map(|(steps, time)| json!({ "steps": steps, "ms": milliseconds(*time) }));
            let rewinds: Vec<_> = rewinds.collect();
            stats["history"] = json!({ "mean_frame_ms": mean(*keeping), "most_bytes": most_bytes, "rewinds": rewinds });
        }
        stats
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
