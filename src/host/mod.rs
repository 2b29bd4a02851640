//! A scene in real time: paces its frames, and connects it to the network, the disk and a window.
//! Once a run has started, a failure here gives one warning and the run goes on.

mod activity;
mod editing;
mod hub_connection;
mod lockstep;
mod media;
mod oscquery;
mod pacer;
mod recorder;
mod rig;
mod spool;
mod store;
mod test_writer;
#[cfg(test)]
mod tests;
mod timeline;
mod transcript;
mod udp;
mod watcher;
#[cfg_attr(not(feature = "window"), path = "no_window.rs")]
mod window;
mod write_errors;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::audio::AudioOutput;
use crate::diagnostic::Result;
use crate::export::OutputFolder;
use crate::playback::{FrameInput, FrameStats, Playback};
use crate::source::Content;
use crate::value::{Input, Text};
use crate::world::Voice;
use activity::RecentActivity;
pub use hub_connection::HubConnection;
pub use lockstep::Role;
use lockstep::{Followers, Leader};
use media::MediaLoads;
use oscquery::OscQuery;
use pacer::Pacer;
use recorder::Recorder;
use rig::Rig;
pub use spool::ErrorSpool;
use store::VariableStore;
use timeline::Timeline;
use transcript::Transcript;
use udp::UdpEndpoint;
pub use udp::UdpOptions;
use watcher::Watcher;
pub use window::{Desktop, run_in_window};

/// Where the window goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Window,
    /// It fills the display that the system chooses.
    Fullscreen,
    /// It fills this display. The first is 0.
    Display(usize),
}

pub struct WindowOptions {
    pub is_kiosk: bool,
    /// Pictures a second, in place of the display's own rate.
    pub refresh: Option<f64>,
    /// Where to write how long pictures took. `-` is standard output.
    pub stats: Option<PathBuf>,
    pub layout: crate::render::Layout,
    /// The folder that keeps the alignment of screens.
    pub store: PathBuf,
}

pub struct Options {
    pub udp: UdpOptions,
    pub hub: Option<HubConnection>,
    pub role: Option<Role>,
    /// The run ends when this is raised.
    pub is_interrupted: &'static AtomicBool,
    pub watches: bool,
    pub last_frame: Option<u64>,
    pub record: Option<PathBuf>,
    /// Where to write the trace. `-` is standard output.
    pub trace: Option<PathBuf>,
    pub output: PathBuf,
    pub store: PathBuf,
    pub audio_device: Option<String>,
}

/// A playback and all that connects it to the outside.
pub struct LiveRun {
    playback: Playback,
    pacer: Pacer,
    udp: UdpEndpoint,
    oscquery: Option<OscQuery>,
    rig: Rig,
    followers: Option<Followers>,
    /// A run that follows a leader takes no inputs of its own, and sends nothing out.
    leader: Option<Leader>,
    hub: Option<HubConnection>,
    watcher: Option<Watcher>,
    recorder: Option<Recorder>,
    /// A run with cues has no store, so that it cannot overwrite what live runs have saved.
    store: Option<VariableStore>,
    transcript: Transcript,
    errors: ErrorSpool,
    output: OutputFolder,
    stats: FrameStats,
    activity: RecentActivity,
    timeline: Timeline,
    /// What the window and the watcher have collected for the next frame.
    pending: FrameInput,
    last_frame: Option<u64>,
    /// The most frames between two pictures that are both on time. `None` with no window.
    frames_per_picture: Option<u64>,
    is_interrupted: &'static AtomicBool,
    /// The sound device is not opened until the scene has a sound.
    audio: Option<AudioOutput>,
    audio_device: Option<String>,
    media: MediaLoads,
}

impl LiveRun {
    pub fn open(mut playback: Playback, options: Options) -> Result<Self> {
        let errors = ErrorSpool::start();
        playback.print_diagnostics();
        let (followers, leader) = match options.role {
            Some(Role::Lead(address, token)) => (Some(Followers::open(address, token, &playback)?), None),
            Some(Role::Follow(address, token)) => (None, Some(Leader::join(address, token, &mut playback))),
            None => (None, None),
        };
        // A replay runs the copies in its recording, and a follower runs what its leader sends.
        let runs_own_files = !playback.plan().is_replay() && leader.is_none();
        let store =
            (!playback.has_cues_left() && leader.is_none()).then(|| VariableStore::open(options.store)).transpose()?;
        // The watcher starts before the port is announced, so a script that waits for the port can save at once.
        let watcher = (options.watches && runs_own_files)
            .then(|| Watcher::start(playback.setup().clone(), playback.files.clone()));
        let allowed = options.udp.allowed.clone();
        let mut udp = UdpEndpoint::open(options.udp, playback.world.state().scene(), leader.is_none())?;
        let oscquery = udp.tcp.take().and_then(|listener| OscQuery::open(listener, playback.setup().name(), allowed));
        options.trace.iter().try_for_each(|path| playback.check_not_an_input(path))?;
        // The recorder comes before the trace. If it refuses to overwrite an earlier run, that run's trace survives too.
        let recorder = options.record.map(|path| Recorder::create(&path, &playback)).transpose()?.flatten();
        let media = MediaLoads::new(watcher.is_some(), recorder.is_some());
        let transcript = Transcript::open(options.trace)?;
        udp.address.into_iter().for_each(crate::net::announce);
        let output = OutputFolder::new(options.output, playback.plan().is_recording());
        let mut run = Self {
            playback,
            pacer: Pacer::default(),
            udp,
            oscquery,
            rig: Rig::default(),
            followers,
            leader,
            hub: options.hub,
            watcher,
            recorder,
            store,
            transcript,
            errors,
            output,
            stats: FrameStats::default(),
            activity: RecentActivity::default(),
            timeline: Timeline::default(),
            pending: FrameInput::default(),
            last_frame: options.last_frame,
            frames_per_picture: None,
            is_interrupted: options.is_interrupted,
            audio: None,
            audio_device: options.audio_device,
            media,
        };
        // Opening the sound device takes a while, which must not count as a late frame.
        run.sound(Vec::new());
        Ok(run)
    }

    /// Returns whether the run succeeded.
    pub fn run_headless(mut self) -> bool {
        let take_pictures = |run: &mut Self| run.output.take_screenshots(&run.playback.world, None);
        rescuing(
            &mut self,
            |run| run,
            |run| {
                while !run.is_over() {
                    run.advance(None, take_pictures);
                }
                run.finish(take_pictures)
            },
        )
    }

    fn is_over(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed) || self.has_ended_by_itself()
    }

    fn has_ended_by_itself(&self) -> bool {
        self.playback.has_exited || self.last_frame.is_some_and(|last| self.playback.frames_run > last)
    }

    /// Waits until `deadline`, or without one until a frame is due. Then runs a batch of the frames that are due.
    fn advance(&mut self, deadline: Option<Instant>, mut take_pictures: impl FnMut(&mut Self)) {
        if self.leader.is_some() {
            return self.follow(deadline, take_pictures);
        }
        if self.pending.reload.is_none() && !self.playback.has_cues_left() {
            self.pending.reload = self.watcher.as_ref().and_then(Watcher::take);
        }
        if self.is_in_the_past() {
            let due = self.pacer.wait(deadline);
            return self.advance_in_the_past(due);
        }
        // A reload or a restart runs one frame even while paused.
        let least = u64::from(self.pending.reload.is_some() || self.pending.restarts);
        let (due, start) = (self.pacer.wait(deadline).max(least), Instant::now());
        self.oscquery.iter_mut().for_each(|it| it.serve(&self.playback.world.state(), &mut self.pending.inputs));
        if self.frames_per_picture.is_some_and(|usual| due > usual) && !self.pacer.is_paused {
            self.pending.inputs.push(Input::LateFrames(1));
        }
        for done in 0..due {
            if done > 0 && !self.pacer.is_paused && !pacer::may_go_on(done, start.elapsed()) {
                break;
            }
            if self.pending.restarts && !self.is_over() {
                self.release_sensors_and_sounds();
            }
            if !self.is_over() {
                let input = self.gather();
                self.step(input);
                take_pictures(self);
            }
        }
        if self.pacer.is_paused {
            self.sound(Vec::new());
        }
    }

    /// Reloads the files that the inspector has saved, if there is no watcher to do that.
    fn reload_if_unwatched(&mut self) {
        let differs = |(path, content): (&PathBuf, &Option<Content>)| {
            let loaded = content.as_ref().and_then(Content::bytes);
            loaded.zip(std::fs::read(path).ok()).is_some_and(|(loaded, now)| **loaded != *now)
        };
        if self.watcher.is_none() && !self.playback.plan().is_replay() && self.playback.files.iter().any(differs) {
            self.pending.reload = Some(self.playback.plan().load());
        }
    }

    /// Runs one more frame in which sensors let go and sounds stop, so that no note is left hanging.
    fn release_sensors_and_sounds(&mut self) {
        let mut inputs = std::mem::take(&mut self.pending.inputs);
        self.pending.inputs.extend(inputs.iter().filter(|input| matches!(input, Input::Resize(_))).cloned());
        inputs.push(Input::End);
        self.step(FrameInput { inputs, ..FrameInput::default() });
    }

    fn step(&mut self, input: FrameInput) {
        self.step_unseen(input);
        self.pacer.count_frame();
        self.dispatch();
    }

    /// Runs and records a frame, but does nothing with its effects.
    fn step_unseen(&mut self, input: FrameInput) {
        self.activity.note_input(&input);
        if let Some((hub, loaded)) = self.hub.as_mut().zip(input.reload.as_ref()) {
            hub.follow_reload(self.playback.setup(), &loaded.files);
        }
        let fonts = if input.rewind.is_none() { self.playback.find_fonts() } else { Default::default() };
        self.timeline.is_store_ahead |= input.rewind.is_some();
        // The input is recorded before the frame runs, so that a frame which crashes can be replayed.
        self.recorder.take_if(|recorder| !recorder.record(self.playback.frames_run, &input, &fonts));
        let has_reloaded = input.reload.as_ref().is_some_and(|loaded| loaded.scene.is_some());
        let [on_inputs, ..] = self.stats.step(&mut self.playback, input);
        self.followers.iter_mut().for_each(|followers| followers.lead(&mut self.playback, has_reloaded));
        self.udp.note_cost(on_inputs);
    }

    fn gather(&mut self) -> FrameInput {
        let is_reloading = self.pending.reload.is_some();
        let (mut arrived, dropped) = self.rig.receive(&self.playback.world.state(), &self.pacer, is_reloading);
        self.udp.traffic.dropped += dropped;
        arrived.extend(self.udp.receive(&self.pacer));
        let mut input = if self.playback.has_cues_left() {
            self.pending = FrameInput::default();
            self.playback.take_cued()
        } else {
            self.gather_live(arrived)
        };
        input.inputs.extend(self.hub.iter_mut().flat_map(HubConnection::take_events));
        input
    }

    fn gather_live(&mut self, arrived: Vec<Input>) -> FrameInput {
        let mut input = std::mem::take(&mut self.pending);
        input.reload = input.reload.or_else(|| self.watcher.as_ref().and_then(Watcher::take));
        let is_start = input.restarts || self.playback.frames_run == 0;
        let clock = self.playback.clock_input(self.pacer.unix_time_of_next_frame(), input.restarts);
        let restored = self.store.iter().filter(|_| is_start).flat_map(VariableStore::restored);
        let zone = is_start.then(machine_zone).flatten().map(Input::Zone);
        input.inputs.splice(..0, clock.into_iter().chain(zone).chain(restored));
        input.inputs.extend(arrived);
        input.media = self.media.exchange(&self.playback);
        input
    }

    /// Sends the latest frame's effects to the network, the devices and the disk, and shows them.
    fn dispatch(&mut self) {
        let (effects, state) = (&self.playback.effects, self.playback.world.state());
        self.hub.iter_mut().for_each(|hub| hub.post(effects));
        self.udp.send(effects, &state, self.pacer.unix_time_of_next_frame() - pacer::FRAME_SECONDS - state.now());
        self.rig.send(effects, &state);
        self.oscquery.iter_mut().for_each(|oscquery| oscquery.publish(&state));
        self.output.write(effects);
        if let Some(store) = &mut self.store {
            store.follow(&state, std::mem::take(&mut self.timeline.is_store_ahead));
        }
        drop(state);
        self.show();
    }

    /// Gives the latest frame to the sound device, the inspector and the terminal.
    fn show(&mut self) {
        self.play_voices();
        self.report();
    }

    fn play_voices(&mut self) {
        let voices = self.playback.world.state().voices().collect();
        self.sound(voices);
    }

    fn sound(&mut self, voices: Vec<Voice>) {
        let is_heard = self.leader.is_none() || self.audio_device.is_some();
        if is_heard && (self.playback.world.state().scene().has_sounds || self.audio.is_some() || !voices.is_empty()) {
            self.audio.get_or_insert_with(|| AudioOutput::open(self.audio_device.clone())).play(voices);
        }
    }

    fn report(&mut self) {
        let (effects, frame) = (&self.playback.effects, self.playback.world.state().frame());
        self.activity.note_effects(frame, effects);
        self.transcript.write(frame, effects);
        self.errors.report_gap();
        self.playback.print_diagnostics();
    }

    /// Returns whether the run succeeded.
    fn finish(&mut self, take_pictures: impl FnOnce(&mut Self)) -> bool {
        self.leave_the_past();
        let has_own_frames = self.playback.frames_run > 0 && self.leader.is_none();
        if has_own_frames && !self.has_ended_by_itself() {
            self.release_sensors_and_sounds();
        }
        if has_own_frames {
            self.recorder.take().into_iter().for_each(Recorder::finish);
            self.playback.finish();
            self.dispatch();
        }
        self.store.take().into_iter().for_each(VariableStore::close);
        self.udp.close();
        self.hub.take().into_iter().for_each(HubConnection::leave);
        self.audio.take().into_iter().for_each(AudioOutput::close);
        take_pictures(self);
        self.close_outputs();
        !self.playback.has_failed
    }

    /// Saves and closes all that is written. It does not look at the world, which a panic may have left broken.
    fn close_outputs(&mut self) {
        self.rig.close();
        self.followers.iter_mut().for_each(Followers::close);
        self.oscquery.iter_mut().for_each(OscQuery::close);
        self.recorder.take().into_iter().for_each(Recorder::finish);
        self.store.take().into_iter().for_each(VariableStore::close);
        self.output.finish();
        self.transcript.finish();
        self.errors.finish();
    }
}

/// Runs `work`. If that panics, the run's store is saved and its recording closed before the panic goes on.
fn rescuing<H, T>(holder: &mut H, run_of: impl FnOnce(&mut H) -> &mut LiveRun, work: impl FnOnce(&mut H) -> T) -> T {
    catch_unwind(AssertUnwindSafe(|| work(holder))).unwrap_or_else(|panic| {
        run_of(holder).close_outputs();
        resume_unwind(panic)
    })
}

/// The machine's time zone by its name, or else by its present offset. `None` for UTC, which a scene starts in.
fn machine_zone() -> Option<Text> {
    let zone = jiff::tz::TimeZone::system();
    let named = zone.iana_name().filter(|name| crate::scene::time_zone(name).is_ok()).map(Text::from);
    let name = named.unwrap_or_else(|| jiff::Timestamp::now().to_zoned(zone).strftime("%:z").to_string().into());
    Some(name).filter(|name| !matches!(name.as_str(), "UTC" | "Etc/UTC" | "+00:00"))
}
