//! Joins loading, a world and cues. Every command plays its scene through here, frame by frame.
//! The caller decides when each frame runs.

mod cued;
pub mod history;
mod hub_session;
mod machine;
mod media;
mod outputs;
mod plan;
mod rewinding;
mod scene_check;
mod stats;
mod step;
mod stored_variables;
mod streamed_files;
mod walking;
mod writing;

use std::sync::Arc;

use glam::UVec2;

use crate::audio::SoundListeners;
use crate::cues::{CueAction, Tally};
use crate::diagnostic::{Diagnostic, Problem, without_strict_only};
use crate::scene::{Loaded, Scene, Setup};
use crate::source::Snapshot;
use crate::stack::with_deep_stack;
use crate::text::{Font, find_fallbacks};
use crate::value::{FRAMES_PER_SECOND, Input};
use crate::world::{Effect, Stage, World};
use history::{History, Record, Replay};

pub use hub_session::{HubSession, posts_in};
pub use media::ArrivedMedia;
#[cfg(feature = "browser")]
pub use outputs::LogLine;
pub use outputs::OutputFiles;
pub use plan::{LoadPlan, Overrides};
pub use scene_check::SceneCheck;
pub use stats::FrameStats;
pub use step::Step;
pub use stored_variables::StoredVariables;
pub use walking::WalkingKeys;
pub use writing::{cannot_write, make_folder_of, replace_whole};

/// The scene's wall clock is left alone while it is within this many seconds of the system's.
pub const CLOCK_TOLERANCE: f64 = 0.005;

/// All that happens to a scene from outside in one frame.
#[derive(Default)]
pub struct FrameInput {
    pub inputs: Vec<Input>,
    pub reload: Option<Loaded>,
    pub media: Vec<ArrivedMedia>,
    /// The scene starts again from frame 0.
    pub restarts: bool,
    /// The scene goes back to the end of this frame, in the place of a step. Nothing else may then be set.
    pub rewind: Option<u64>,
    /// Cues have just spoken for other users.
    pub has_guests: bool,
}

impl FrameInput {
    /// A move of the pointer replaces one that came just before it. So the place of each press and release is kept.
    pub fn push(&mut self, input: Input) {
        let is_motion = |input: &Input| matches!(input, Input::Move(_) | Input::Leave);
        self.inputs.pop_if(|last| is_motion(last) && is_motion(&input));
        self.inputs.push(input);
    }

    /// Only the latest size counts. It goes first, so that the frame's pointer inputs are read against it.
    pub fn resize(&mut self, size: UVec2) {
        self.inputs.retain(|input| !matches!(input, Input::Resize(_)));
        self.inputs.insert(0, Input::Resize(size));
    }
}

pub struct Playback {
    pub world: World,
    pub hub: HubSession,
    /// The files of the latest load, whether or not it succeeded.
    pub files: Snapshot,
    /// Load diagnostics and failed expectations that have not been shown yet.
    pub diagnostics: Vec<Diagnostic>,
    pub has_failed: bool,
    pub has_exited: bool,
    /// What the latest frame caused.
    pub effects: Vec<Effect>,
    /// The number of frames run. Unlike the world's frame number, a restart or a rewind does not set it back.
    pub frames_run: u64,
    /// While this is set, the latest frame's step is kept in `kept_step`, for a leader to send on.
    pub keeps_steps: bool,
    pub kept_step: Option<Step>,
    plan: LoadPlan,
    /// The scene of the latest load that succeeded. After a seek, the world may run an older one.
    scene: Arc<Scene>,
    history: Option<History>,
    /// The fonts that have been found for the next frame.
    fonts: Option<Vec<Arc<Font>>>,
    listeners: SoundListeners,
    /// The first cue whose input has not been taken.
    next_cue: usize,
    /// The first cue that has not been checked.
    next_check: usize,
    /// What has happened, for expectations. It grows with the run, so it is dropped after the last cue.
    tally: Option<Tally>,
}

impl Playback {
    /// Loads the scene. The error holds every diagnostic, warnings too.
    pub fn open(mut plan: LoadPlan) -> Result<Self, Vec<Diagnostic>> {
        let loaded = plan.load();
        let Some(scene) = loaded.scene.clone() else { return Err(without_strict_only(loaded.diagnostics)) };
        plan.warn_of_options(&scene);
        machine::return_freed_memory();
        let expects = plan.cues().iter().any(|cue| matches!(cue.action, CueAction::Expect(_)));
        let mut playback = Self {
            world: World::new(scene.clone()),
            hub: HubSession::new(plan.setup.user.clone(), plan.has_own_hub())
                .map_err(|problem| vec![problem.error(None)])?,
            files: Snapshot::new(),
            diagnostics: std::mem::take(&mut plan.warnings),
            has_failed: false,
            has_exited: false,
            effects: Vec::new(),
            frames_run: 0,
            keeps_steps: false,
            kept_step: None,
            tally: expects.then(|| Tally::new(plan.first_rewind().is_some())),
            plan,
            scene,
            history: None,
            fonts: None,
            listeners: SoundListeners::default(),
            next_cue: 0,
            next_check: 0,
        };
        if playback.plan.first_rewind().is_some() {
            playback.keep_history(History::USUAL_BUDGET);
        }
        playback.note_load(loaded);
        Ok(playback)
    }

    /// A run that goes on from here by itself, with no cues and no history.
    pub fn fork(&self) -> Self {
        Self {
            world: with_deep_stack(|| self.world.clone()),
            hub: self.hub.clone(),
            files: self.files.clone(),
            diagnostics: Vec::new(),
            effects: self.effects.clone(),
            kept_step: None,
            plan: self.plan.without_cues(),
            scene: self.scene.clone(),
            history: None,
            fonts: self.fonts.clone(),
            listeners: self.listeners.clone(),
            next_cue: 0,
            next_check: 0,
            tally: None,
            ..*self
        }
    }

    pub fn plan(&self) -> &LoadPlan {
        &self.plan
    }

    pub fn setup(&self) -> &Setup {
        &self.plan.setup
    }

    /// The input that sets the scene's wall clock for the next frame, which is due at `unix_time`. There is one only at
    /// a start and after a drift, so that most frames of a recording stay empty.
    pub fn clock_input(&self, unix_time: f64, restarts: bool) -> Option<Input> {
        let drift = unix_time - self.world.state().wall_time() - 1.0 / FRAMES_PER_SECOND;
        (restarts || self.frames_run == 0 || drift.abs() > CLOCK_TOLERANCE).then_some(Input::Clock(unix_time))
    }

    /// A run with no clock waits for the files that scripts have asked for, so they arrive in the next frame.
    pub fn load_wanted_media(&self) -> Vec<ArrivedMedia> {
        self.world.state().wanted_media().into_iter().map(|href| self.plan.request_media(href).load()).collect()
    }

    /// Finds the fonts that the world has asked for, and returns what a recording must keep of them. Cues for the
    /// frame must have been taken, since those of a replay bring its fonts.
    pub fn find_fonts(&mut self) -> Snapshot {
        let wanted = self.world.state().wanted_characters();
        if wanted.is_empty() || self.fonts.is_some() {
            return Snapshot::new();
        }
        let mut files = self.plan.files();
        self.fonts = Some(find_fallbacks(&wanted, &wanted, &mut files));
        files.into_snapshot()
    }

    pub fn step(&mut self, input: FrameInput, after_stage: impl FnMut(Stage)) {
        let mut missing_before = Vec::new();
        if let Some(frame) = input.rewind {
            self.rewind(frame);
        } else {
            let step = self.prepare(input);
            missing_before = self.aims_at_missing_nodes(&step.inputs);
            self.run_own_frame(step, after_stage);
        }
        self.check_cues(self.frames_run, &missing_before);
        self.frames_run += 1;
        if !self.has_cues_left() {
            self.tally = None;
        }
    }

    /// Takes up a frame's files and its restart, and notes its inputs in the history.
    fn prepare(&mut self, input: FrameInput) -> Step {
        self.find_fonts();
        let FrameInput { inputs, reload, media, restarts, has_guests, .. } = input;
        let fonts = self.fonts.take().filter(|_| !restarts).unwrap_or_default();
        let media_bytes: u64 = media.iter().map(|arrived| arrived.bytes).sum();
        let media = media.into_iter().map(|arrived| (arrived.href, arrived.media)).collect();
        let (reload, scene) = (reload.as_ref().map(|it| it.scene.is_some()), reload.and_then(|it| self.note_load(it)));
        let mut step = Step { reload, scene, restarts, inputs, fonts, media, checksum: None };
        if let Some(ended) = self.begin(&step) {
            self.hub.post_locally(&self.effects);
            self.hub.restart();
            self.tally.iter_mut().for_each(Tally::note_restart);
            step.inputs.splice(..0, ended.state().welcome().filter(|_| self.hub.is_remote()).map(Input::Hub));
            let persisted = ended.state().persisted().into_iter();
            step.inputs.extend(persisted.map(|(node, name, value)| Input::Restore { node, name, value }));
        }
        if let Some(history) = &mut self.history {
            if restarts || self.frames_run == 0 {
                history.begin(self.world.state().scene().clone(), self.hub.clone(), self.listeners.clone());
            }
            let record = || Record { step: step.clone(), hub: has_guests.then(|| self.hub.clone()) };
            let scene_bytes = step.scene.as_ref().map_or(0, |scene| scene.weight());
            history.begin_frame(|| (has_guests || !step.is_empty()).then(record), scene_bytes + media_bytes);
        }
        step.add_own_inputs(&self.world, &mut self.hub, &mut self.listeners);
        step
    }

    fn run_own_frame(&mut self, step: Step, after_stage: impl FnMut(Stage)) {
        let first_new = self.effects.len();
        self.kept_step = self.keeps_steps.then(|| step.clone());
        self.run(step, after_stage);
        self.hub.post_locally(&self.effects[first_new..]);
        let (frame, nodes) = (self.world.state().frame(), self.world.state().node_count());
        self.tally.iter_mut().for_each(|tally| tally.add_effects(frame, &self.effects));
        if let Some(history) = &mut self.history {
            history.end_frame(&self.effects, nodes, || Replay {
                world: self.world.clone(),
                hub: self.hub.clone(),
                listeners: self.listeners.clone(),
                next_frame: frame + 1,
            });
        }
    }

    /// Runs the frame that a leader has run.
    pub fn follow(&mut self, step: Step) {
        self.begin(&step);
        self.run(step, |_| {});
        self.frames_run += 1;
    }

    /// Goes on from a leader's world, which has run so many frames.
    pub fn join(&mut self, world: World, frames_run: u64) {
        self.scene = world.state().scene().clone();
        (self.world, self.frames_run) = (world, frames_run);
    }

    /// Takes up a step's scene. If the step restarts, this returns the world that has ended.
    fn begin(&mut self, step: &Step) -> Option<World> {
        self.effects.clear();
        self.effects.extend(step.reload.map(|succeeded| Effect::Reload { succeeded }));
        step.scene.iter().for_each(|scene| self.scene = scene.clone());
        step.restarts.then(|| {
            with_deep_stack(|| self.world.finish(&mut self.effects));
            std::mem::replace(&mut self.world, World::new(self.scene.clone()))
        })
    }

    fn run(&mut self, step: Step, after_stage: impl FnMut(Stage)) {
        step.run(&mut self.world, &mut self.effects, after_stage);
        self.has_exited |= self.effects.iter().any(|effect| matches!(effect, Effect::Exit));
    }

    /// Ends the run. `effects` then holds what its closing messages caused.
    pub fn finish(&mut self) {
        self.effects.clear();
        with_deep_stack(|| self.world.finish(&mut self.effects));
        self.hub.post_locally(&self.effects);
        self.tally.iter_mut().for_each(|tally| tally.add_effects(self.world.state().frame(), &self.effects));
        self.check_remaining_cues();
    }

    fn note_load(&mut self, loaded: Loaded) -> Option<Arc<Scene>> {
        let diagnostics = without_strict_only(loaded.diagnostics);
        self.tally.iter_mut().for_each(|tally| tally.add_diagnostics(&diagnostics));
        self.diagnostics.extend(diagnostics);
        self.files = loaded.files;
        loaded.scene
    }

    /// Refuses an output path that would overwrite one of the scene's files, or its cue file.
    pub fn check_not_an_input(&self, path: &std::path::Path) -> Result<(), Problem> {
        let Ok(target) = path.canonicalize() else { return Ok(()) };
        let cue_file = self.plan.cues().first().map(|cue| &cue.span.file.path);
        match self.files.keys().chain(cue_file).any(|read| read.canonicalize().is_ok_and(|read| read == target)) {
            true => Err(Problem::new(format!("`{}` is one of the scene's own files", path.display()))
                .hint("choose another name")),
            false => Ok(()),
        }
    }

    pub fn fail(&mut self, diagnostic: Diagnostic) {
        self.has_failed = true;
        self.diagnostics.push(diagnostic);
    }

    pub fn has_diagnostics(&self) -> bool {
        !self.diagnostics.is_empty() || self.effects.iter().any(|effect| matches!(effect, Effect::Warning(_)))
    }

    /// Prints the diagnostics not shown yet, and the latest frame's warnings.
    pub fn print_diagnostics(&mut self) {
        self.diagnostics.drain(..).for_each(|diagnostic| diagnostic.print());
        for effect in &self.effects {
            if let Effect::Warning(diagnostic) = effect {
                diagnostic.print();
            }
        }
    }
}
