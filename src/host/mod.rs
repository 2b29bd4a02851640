//! A scene in real time: paces its frames, and connects it to the network, the disk and a window.
//! Nothing that fails here stops a show; it is said once on standard error.

mod display;
mod inspector;
mod journal;
mod keys;
mod link;
mod overlay;
mod pacer;
mod recorder;
mod signals;
mod store;
mod transcript;
mod watcher;
mod window;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::audio::Speakers;
use crate::diagnostic::Result;
use crate::export::OutputFolder;
use crate::playback::{Playback, Stats, Stimulus, cannot_write};
use crate::value::Input;
pub use display::{check_display, run_in_window};
use journal::Journal;
use link::Link;
pub use link::LinkOptions;
use pacer::Pacer;
use recorder::Recorder;
pub use signals::{catch_interrupts, survive_file_size_limit};
use store::Store;
use transcript::Transcript;
use watcher::Watcher;

pub struct Options {
    pub link: LinkOptions,
    pub watches: bool,
    pub last_frame: Option<u64>,
    pub record: Option<PathBuf>,
    /// `-` is standard output.
    pub trace: Option<PathBuf>,
    pub output: PathBuf,
    pub store: PathBuf,
}

pub struct Show {
    playback: Playback,
    pacer: Pacer,
    link: Link,
    watcher: Option<Watcher>,
    recorder: Option<Recorder>,
    /// Absent under cues, which must not overwrite what real runs have stored.
    store: Option<Store>,
    transcript: Transcript,
    output: OutputFolder,
    stats: Stats,
    journal: Journal,
    /// From the window, for the next frame.
    pending: Stimulus,
    last_frame: Option<u64>,
    is_interrupted: &'static AtomicBool,
    /// Opened once the scene has a sound.
    speakers: Option<Speakers>,
}

impl Show {
    pub fn open(mut playback: Playback, options: Options) -> Result<Self> {
        playback.print_diagnostics();
        let is_replay = playback.plan().is_replay();
        let store = (!playback.has_cues_left()).then(|| Store::open(options.store)).transpose()?;
        // Before the port is announced, so that whoever waits for that can rely on these.
        let watcher =
            (options.watches && !is_replay).then(|| Watcher::start(playback.setup().clone(), playback.files.clone()));
        let is_interrupted = catch_interrupts();
        let link = Link::open(options.link, &playback.world.state().scene)?;
        options.trace.iter().try_for_each(|path| playback.check_overwriting(path))?;
        // First, since it refuses to overwrite an earlier run, whose trace should then be spared too.
        let recorder = options.record.map(|path| Recorder::create(&path, &playback)).transpose()?.flatten();
        let transcript = Transcript::open(options.trace)?;
        link.address.into_iter().for_each(crate::net::announce);
        let speakers = playback.world.state().scene.has_sounds.then(Speakers::open);
        Ok(Self {
            playback,
            pacer: Pacer::default(),
            link,
            watcher,
            recorder,
            store,
            transcript,
            output: OutputFolder::new(options.output),
            stats: Stats::default(),
            journal: Journal::default(),
            pending: Stimulus::default(),
            last_frame: options.last_frame,
            is_interrupted,
            speakers,
        })
    }

    /// Returns whether the run succeeded.
    pub fn run_headless(mut self) -> bool {
        let take_pictures = |show: &mut Self| show.output.take_screenshots(&mut show.playback.world, None);
        while !self.is_over() {
            self.advance(take_pictures);
        }
        self.finish(take_pictures)
    }

    fn is_over(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed) || self.has_run_its_course()
    }

    fn has_run_its_course(&self) -> bool {
        self.playback.has_exited || self.last_frame.is_some_and(|last| self.playback.frames_run > last)
    }

    /// Waits until a frame is due, and runs all that are.
    fn advance(&mut self, mut take_pictures: impl FnMut(&mut Self)) {
        if self.pending.reload.is_none() && !self.playback.has_cues_left() {
            self.pending.reload = self.watcher.as_ref().and_then(Watcher::take);
        }
        // A save or a restart shows even in a pause.
        let least = u64::from(self.pending.reload.is_some() || self.pending.restarts);
        for _ in 0..self.pacer.wait().max(least) {
            if self.pending.restarts && !self.is_over() {
                self.let_go();
            }
            if !self.is_over() {
                let stimulus = self.gather();
                self.step(stimulus);
                take_pictures(self);
            }
        }
        if self.pacer.is_paused {
            self.speakers.iter().for_each(|speakers| speakers.play(Vec::new()));
        }
    }

    /// Runs one more frame in which sensors let go and sounds stop, so that no note is left hanging.
    fn let_go(&mut self) {
        let mut inputs = std::mem::take(&mut self.pending.inputs);
        self.pending.inputs.extend(inputs.iter().filter(|input| matches!(input, Input::Resize(_))).cloned());
        inputs.push(Input::End);
        self.step(Stimulus { inputs, ..Stimulus::default() });
    }

    fn step(&mut self, stimulus: Stimulus) {
        self.journal.note_stimulus(&stimulus);
        // Written first, so that a frame which crashes can be replayed.
        self.recorder.take_if(|recorder| !recorder.record(self.playback.frames_run, &stimulus));
        let [on_inputs, ..] = self.stats.step(&mut self.playback, stimulus);
        self.link.note_cost(on_inputs);
        self.pacer.count_frame();
        self.dispatch();
    }

    fn gather(&mut self) -> Stimulus {
        let arrived = self.link.receive(self.pacer.unix_time_of_next_frame());
        let mut stimulus = if self.playback.has_cues_left() {
            self.pending = Stimulus::default();
            self.playback.take_cued()
        } else {
            self.gather_live(arrived)
        };
        if self.playback.company.is_remote() {
            stimulus.inputs.extend(self.playback.company.news());
        }
        stimulus
    }

    fn gather_live(&mut self, arrived: Vec<Input>) -> Stimulus {
        let mut stimulus = std::mem::take(&mut self.pending);
        stimulus.reload = stimulus.reload.or_else(|| self.watcher.as_ref().and_then(Watcher::take));
        let is_start = stimulus.restarts || self.playback.frames_run == 0;
        let (now, shown) = (self.pacer.unix_time_of_next_frame(), self.playback.world.state().wall_time());
        let clock = (is_start || (now - shown - pacer::FRAME_SECONDS).abs() > pacer::CLOCK_TOLERANCE)
            .then_some(Input::Clock(now));
        let restored = self.store.iter().filter(|_| is_start).flat_map(Store::restored);
        stimulus.inputs.splice(..0, clock.into_iter().chain(restored));
        stimulus.inputs.extend(arrived);
        stimulus
    }

    /// Passes on what the latest frame caused.
    fn dispatch(&mut self) {
        let (effects, state) = (&self.playback.effects, self.playback.world.state());
        self.link.send(effects, &state, self.pacer.unix_time_of_next_frame() - pacer::FRAME_SECONDS - state.now());
        self.output.write(effects);
        if state.scene.has_sounds || self.speakers.is_some() {
            self.speakers.get_or_insert_with(Speakers::open).play(state.voices().collect());
        }
        self.journal.note_effects(state.frame, effects);
        self.store.iter_mut().for_each(|store| store.follow(&state));
        self.transcript.write(state.frame, effects);
        drop(state);
        self.playback.print_diagnostics();
    }

    /// Returns whether the run succeeded.
    fn finish(&mut self, take_pictures: impl FnOnce(&mut Self)) -> bool {
        if self.playback.frames_run > 0 && !self.has_run_its_course() {
            self.let_go();
        }
        if let Some(last) = self.playback.frames_run.checked_sub(1) {
            self.recorder.iter_mut().for_each(|recorder| recorder.finish(last));
            self.playback.finish();
            self.dispatch();
        }
        self.store.take().into_iter().for_each(Store::close);
        self.link.close();
        self.playback.company.leave().unwrap_or_else(|problem| problem.warning(None).print());
        self.speakers.take().into_iter().for_each(Speakers::close);
        take_pictures(self);
        self.output.finish();
        !self.playback.has_failed
    }
}

/// Such a failure is no slip on the command line, so it does not keep a show from starting.
fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
}

fn warn_of_write(path: &Path, error: &io::Error, consequence: &str) {
    cannot_write(path, error).hint(consequence).warning(None).print();
}
