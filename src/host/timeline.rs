//! Takes a live run into its past and out again. Nothing is sent, logged or persisted while it is there.
//!
//! Looking at the past changes nothing. Changing it, by a save or an edit, is a rewind like that of a cue. The inputs
//! that this undoes are then run again as new frames, so a recording and the trace hold all that has happened.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Instant;

use super::LiveRun;
use super::pacer::LONGEST_BATCH;
use crate::diagnostic::{Diagnostic, without_strict_only};
use crate::playback::FrameInput;
use crate::playback::history::History;
use crate::value::Input;

#[derive(Default)]
pub struct Timeline {
    /// The frame that the inspector has asked to see.
    pub wanted: Option<u64>,
    /// The store may hold values of frames that have been undone.
    pub is_store_ahead: bool,
    /// The frames after this one have just been dropped. The inspector takes this, and drops their edits too.
    pub dropped_after: Option<u64>,
    /// The inputs that a change to the past has undone, by frame. They wait to be run again.
    undone: VecDeque<(u64, Vec<Input>)>,
    /// The last of the frames that wait, or 0 if none does.
    last_undone: u64,
}

/// Whether an input from the window acts on the scene. Those are dropped while the past is shown.
fn is_an_act(input: &Input) -> bool {
    use Input::{Key, KeyDown, Paste, Press, Stamp, Wheel};
    matches!(input, Key(_) | KeyDown(_) | Paste(_) | Press(_) | Stamp(_) | Wheel(_))
}

fn is_an_edit(input: &Input) -> bool {
    matches!(input, Input::Set { .. })
}

impl LiveRun {
    /// The frames that can be shown, or why there are none.
    pub(super) fn reachable_frames(&self) -> Result<RangeInclusive<u64>, &'static str> {
        match self.playback.history() {
            Some(history) => Ok(history.earliest()..=history.present().max(self.timeline.last_undone)),
            None if self.hub.is_some() => Err("There is no timeline at a hub: the others cannot go back with you."),
            None if self.leader.is_some() || self.followers.is_some() => {
                Err("There is no timeline under --lead or --follow: the other copies cannot go back with this one.")
            }
            None => Err("There is no timeline, since this run has --history 0."),
        }
    }

    fn shown_frame(&self) -> u64 {
        self.playback.world.state().frame()
    }

    fn present_frame(&self) -> u64 {
        self.playback.history().map_or(self.shown_frame(), History::present)
    }

    pub(super) fn is_in_the_past(&self) -> bool {
        self.timeline.wanted.is_some() || self.reachable_frames().is_ok_and(|all| self.shown_frame() < *all.end())
    }

    /// Goes to the frame that is wanted, or else on by so many frames.
    pub(super) fn advance_in_the_past(&mut self, due: u64) {
        if self.pending.restarts {
            return self.leave_the_past();
        }
        // Cues take no notice of live input.
        let takes_edits = !self.playback.has_cues_left();
        self.pending.inputs.retain(|input| !is_an_act(input) && (takes_edits || !is_an_edit(input)));
        self.report_failed_reload();
        let is_saved = self.pending.reload.is_some();
        let steps_on = due > 0 || self.timeline.wanted == Some(self.shown_frame() + 1);
        if is_saved || steps_on && self.pending.inputs.iter().any(is_an_edit) {
            self.rewind();
            self.pacer.is_paused &= !is_saved;
        }
        let Ok(reachable) = self.reachable_frames() else { return };
        let wanted = self.timeline.wanted.take();
        let goal = wanted.unwrap_or(self.shown_frame() + due).clamp(*reachable.start(), *reachable.end());
        let (first, began) = (self.shown_frame(), Instant::now());
        self.seek(goal);
        while self.shown_frame() < goal && began.elapsed() < LONGEST_BATCH && !self.is_over() {
            self.run_again();
        }
        self.timeline.wanted = wanted.and(Some(goal)).filter(|goal| self.shown_frame() < *goal);
        if self.pacer.is_paused {
            self.sound(Vec::new());
        } else {
            (first..self.shown_frame()).for_each(|_| self.pacer.count_frame());
            self.play_voices();
        }
    }

    /// A save that does not load changes nothing, so it leaves the past as it is.
    fn report_failed_reload(&mut self) {
        if let Some(loaded) = self.pending.reload.take_if(|loaded| loaded.scene.is_none()) {
            self.activity.note_load(&loaded);
            without_strict_only(loaded.diagnostics).iter().for_each(Diagnostic::print);
        }
    }

    fn seek(&mut self, frame: u64) {
        if self.playback.seek(frame) > 0 {
            let shown = self.shown_frame();
            self.playback.history().into_iter().for_each(|history| self.activity.recall(&history.marks, shown));
        }
    }

    /// Makes the frame that is shown the present. The inputs after it wait to be run again.
    fn rewind(&mut self) {
        let (shown, present) = (self.shown_frame(), self.present_frame());
        if let Some(history) = self.playback.history().filter(|_| shown < present) {
            let later = history.inputs_from(shown + 1).map(|(frame, inputs)| (frame, inputs.to_vec()));
            self.timeline.undone = later.chain(self.timeline.undone.drain(..)).collect();
            self.timeline.last_undone = self.timeline.last_undone.max(present);
            self.step_unseen(FrameInput { rewind: Some(shown), ..FrameInput::default() });
        }
        // What goes on from here runs the files as they are now.
        if self.pending.reload.is_none() && self.playback.has_outdated_scene() {
            self.pending.reload = Some(self.playback.plan().load());
        }
    }

    /// Runs the next of the undone frames, with any save and edits that wait.
    fn run_again(&mut self) {
        let next = self.shown_frame() + 1;
        let mut inputs = self.timeline.undone.pop_front_if(|(frame, _)| *frame == next).unwrap_or_default().1;
        inputs.extend(self.pending.inputs.extract_if(.., |input| is_an_edit(input)));
        let (reload, media) = (self.pending.reload.take(), self.playback.load_wanted_media());
        self.step_unseen(FrameInput { inputs, reload, media, ..FrameInput::default() });
        self.report();
        if next >= self.timeline.last_undone {
            self.forget_undone();
        }
    }

    fn forget_undone(&mut self) {
        (self.timeline.undone, self.timeline.last_undone, self.timeline.wanted) = Default::default();
    }

    /// Drops all that came after the frame that is shown, and takes live input from there.
    pub(super) fn go_on_from_here(&mut self) {
        self.rewind();
        self.forget_undone();
        self.timeline.dropped_after = Some(self.shown_frame());
        // Whatever was held down in that frame is no longer held.
        self.pending.inputs.insert(0, Input::Blur);
        self.pacer.is_paused = false;
    }

    /// Goes back to the latest frame that has run, so that the run can end or restart from there.
    pub(super) fn leave_the_past(&mut self) {
        self.seek(self.present_frame());
        self.forget_undone();
    }

    /// Runs the cues before this frame at once, and sends nothing out.
    pub fn skip_to(&mut self, frame: u64) {
        while self.playback.frames_run < frame && !self.is_over() {
            let input = self.playback.take_cued();
            self.step_unseen(input);
            self.report();
        }
    }
}
