//! Moves a playback's world through its history. A seek only looks at the past. A rewind makes it the present.

use std::sync::Arc;
use std::time::Instant;

use super::Playback;
use super::history::{History, Replay, replay_frame};
use crate::diagnostic::{Limit, Problem, Result};

impl Playback {
    /// Keeps a history within so many bytes, or within the `memory` limit. Call it before the first frame.
    pub fn keep_history(&mut self, budget: u64) {
        let budget = budget.min(self.setup().limits.get(Limit::Memory));
        self.history = Some(History::new(budget, self.plan.first_rewind().is_some()));
    }

    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// Whether the world has been taken back to before the latest load.
    pub fn has_outdated_scene(&self) -> bool {
        !Arc::ptr_eq(&self.scene, self.world.state().scene())
    }

    /// Shows the end of a frame in the history, and returns how many steps that took.
    /// Before the next frame runs, the world must be back in the present, or else that frame must be a rewind.
    pub fn seek(&mut self, frame: u64) -> u64 {
        let (Some(history), shown) = (&self.history, self.world.state().frame()) else { return 0 };
        let frame = frame.clamp(history.earliest(), history.present());
        if frame == shown {
            return 0;
        }
        let mut first = shown + 1;
        if !(history.first_replayed(frame)..=frame).contains(&first) {
            let Some(Replay { world, hub, listeners, next_frame }) = history.replay_up_to(frame) else { return 0 };
            (self.world, self.hub, self.listeners, first) = (world, hub, listeners, next_frame);
        }
        for next in first..=frame {
            replay_frame(history.record(next), &mut self.world, &mut self.hub, &mut self.listeners, &mut self.effects);
        }
        frame + 1 - first
    }

    pub(super) fn check_rewind(&self, frame: u64) -> Result<u64> {
        let present = self.history.as_ref().filter(|_| self.frames_run > 0).map(History::present);
        if present.is_some_and(|present| frame <= present) {
            return Ok(frame);
        }
        let hint = present.map_or("move this cue to a later frame".into(), |present| {
            format!("it is in its frame {present}; after a restart or a rewind, that is less than the cue's frame")
        });
        Err(Problem::new(format!("the scene has not reached frame {frame}, so it cannot go back there")).hint(hint))
    }

    pub(super) fn rewind(&mut self, frame: u64) {
        let began = Instant::now();
        let steps = self.seek(frame);
        self.effects.clear();
        self.fonts = None;
        self.tally.iter_mut().for_each(|tally| tally.rewind(frame));
        if let Some(history) = &mut self.history {
            history.costs.rewinds.push((steps, began.elapsed()));
            history.forget_from(frame + 1);
        }
    }
}
