//! Follows a playback's cues: gives their inputs before each frame, and checks their expectations after it.

use super::{FrameInput, FrameStats, Playback};
use crate::cues::CueAction;
use crate::diagnostic::Problem;
use crate::value::Input;
use crate::world::NodeId;

impl Playback {
    pub fn has_cues_left(&self) -> bool {
        self.next_check < self.plan.cues().len()
    }

    /// What the cues say happens in the next frame.
    pub fn take_cued(&mut self) -> FrameInput {
        if let Some(frame) = self.take_cued_rewind() {
            return FrameInput { rewind: Some(frame), ..FrameInput::default() };
        }
        let media = if self.plan.is_replay() { Vec::new() } else { self.load_wanted_media() };
        let mut cued = FrameInput { media, ..FrameInput::default() };
        while let Some(cue) = self.plan.cues().get(self.next_cue).filter(|cue| cue.frame <= self.frames_run) {
            match &cue.action {
                CueAction::Input(input) => cued.inputs.push(input.clone()),
                CueAction::Guest(guest) => {
                    cued.has_guests = true;
                    if let Err(problem) = self.hub.apply_guest_cue(guest) {
                        self.fail(problem.error(cue.span.clone()));
                    }
                }
                CueAction::Restart => cued.restarts = true,
                CueAction::File(_) | CueAction::Reload(_) => match self.plan.follow_file_cue(self.next_cue) {
                    Ok(loaded) => cued.reload = loaded.or(cued.reload),
                    Err(diagnostic) => self.fail(*diagnostic),
                },
                CueAction::Loaded(href) if self.plan.is_replay() => {
                    cued.media.push(self.plan.request_media(href.clone()).load())
                }
                CueAction::Loaded(_) | CueAction::Rewind(_) | CueAction::Wait | CueAction::Expect(_) => {}
            }
            self.next_cue += 1;
        }
        cued
    }

    /// Other inputs of a frame that rewinds wait for the next.
    fn take_cued_rewind(&mut self) -> Option<u64> {
        let due = self.plan.cues()[self.next_cue..].iter().take_while(|cue| cue.frame <= self.frames_run);
        let rewinds = due.filter(|cue| cue.frame == self.frames_run).filter_map(|cue| Some((cue.rewind()?, &cue.span)));
        let (frame, span) = rewinds.min_by_key(|(frame, _)| *frame).map(|(frame, span)| (frame, span.clone()))?;
        self.check_rewind(frame).map_err(|problem| self.fail(problem.error(span))).ok()
    }

    /// The frame to stop at: `asked`, or else the last cue's.
    pub fn last_frame(&self, asked: Option<u64>) -> u64 {
        const WITHOUT_CUES: u64 = 60;
        asked.or(self.plan.cues().last().map(|cue| cue.frame)).unwrap_or(WITHOUT_CUES)
    }

    /// Plays the cues with no pause up to the [`last_frame`](Self::last_frame), and finishes.
    pub fn play_through<E>(
        &mut self,
        last_frame: Option<u64>,
        stats: &mut FrameStats,
        mut after_frame: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let last_frame = self.last_frame(last_frame);
        while self.frames_run <= last_frame && !self.has_exited {
            let input = self.take_cued();
            stats.step(self, input);
            after_frame(self)?;
        }
        self.finish();
        after_frame(self)
    }

    /// The inputs that aim at a node which is not there before their frame. The frame itself may still create it.
    pub(super) fn aims_at_missing_nodes(&self, inputs: &[Input]) -> Vec<Input> {
        let is_missing = |input: &&Input| match input {
            Input::AimAtNode(node) => self.world.state().find(node, NodeId::ROOT).is_none(),
            _ => false,
        };
        inputs.iter().filter(is_missing).cloned().collect()
    }

    /// Checks the cues up to `last_frame`. An aim fails only if its node was missing both before and after its frame.
    pub(super) fn check_cues(&mut self, last_frame: u64, missing_before: &[Input]) {
        while let Some(cue) = self.plan.cues().get(self.next_check).filter(|cue| cue.frame <= last_frame) {
            self.next_check += 1;
            let state = self.world.state();
            let outcome: Result<(), Problem> = match (&cue.action, &self.tally) {
                (CueAction::Expect(expectation), Some(tally)) => {
                    self.diagnostics
                        .extend(expectation.vacuity_warning(&state).map(|problem| problem.warning(cue.span.clone())));
                    expectation.check(&state, tally)
                }
                (CueAction::Input(aim @ Input::AimAtNode(node)), _)
                    if missing_before.contains(aim) && state.find(node, NodeId::ROOT).is_none() =>
                {
                    Err(state.lacks_node(node))
                }
                _ => Ok(()),
            };
            let failure = outcome.err().map(|problem| problem.error(cue.span.clone()));
            drop(state);
            failure.into_iter().for_each(|failure| self.fail(failure));
        }
    }

    /// If the scene has exited, the remaining expectations are checked now. Otherwise they get a warning.
    pub(super) fn check_remaining_cues(&mut self) {
        if self.has_exited {
            self.check_cues(u64::MAX, &[]);
        }
        let remaining = &self.plan.cues()[self.next_check..];
        if let Some(cue) = remaining.iter().find(|cue| matches!(cue.action, CueAction::Expect(_))) {
            let problem =
                Problem::new("the run ended before this expectation and those after it").hint("give it more frames");
            self.diagnostics.push(problem.warning(cue.span.clone()));
        }
    }
}
