//! Adds voices up. Every start, stop and move is a short ramp, so that nothing clicks.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_4;

use glam::Vec2;

use super::feed::Feeder;
use super::playhead::Playhead;
use super::tape::Tape;
use super::{RAMP_FRAMES, SAMPLE_RATE};
use crate::world::Voice;

/// Gains follow a move, and fall at a stop, with this time constant.
const GLIDE_SECONDS: f32 = 0.005;
const SILENT: f32 = 1e-5;
/// Past this number, the quietest voices are not mixed.
const MAX_VOICES: usize = 256;
const CEILING: f32 = 0.98;
const LIMITER_RELEASE_SECONDS: f32 = 0.25;
/// A source to one side is still heard a little on the other, as it is in a room.
const STEREO_WIDTH: f32 = 0.85;
/// Nearer than this in metres, a source passes through the middle and does not jump from ear to ear.
const HEAD_RADIUS: f32 = 0.25;
/// A sound device's clock drifts from the scene's. The sound of a video may be off by this much.
const MAX_DRIFT_SECONDS: f64 = 0.05;
/// A sound that is further off for this many frames in a row is put right. A shorter spell is only a late frame.
const MAX_FRAMES_ADRIFT: u32 = 120;

#[derive(Clone)]
struct ActiveVoice {
    voice: Voice,
    tape: Tape,
    playhead: Playhead,
    /// The fade-in, which rises from 0 to 1.
    attack: f32,
    gains: Vec2,
    target_gains: Vec2,
    is_stopping: bool,
    frames_adrift: u32,
}

#[derive(Clone)]
pub struct Mixer {
    feeder: Feeder,
    playing: BTreeMap<u64, ActiveVoice>,
    /// The limiter divides the mix by one plus this.
    excess: f32,
    /// Room for the stretch of a tape that is being read.
    buffers: [Vec<f32>; 2],
}

/// A voice's gains for the left and right channels.
fn gains(voice: &Voice) -> Vec2 {
    let Some((place, reach)) = voice.placed else { return Vec2::splat(voice.level) };
    let distance = place.length().min(f32::MAX);
    let sides = Vec2::from_angle((place.x / distance.max(HEAD_RADIUS) * STEREO_WIDTH + 1.0) * FRAC_PI_4);
    // A mono sound is panned at constant power. A stereo sound has its own levels when it is centred.
    let sides = if voice.samples.channels == 2 { (sides * 2_f32.sqrt()).min(Vec2::ONE) } else { sides };
    sides * voice.level * reach / distance.max(reach)
}

/// Frames of a voice's file for each frame of the mix.
fn step(voice: &Voice) -> f64 {
    voice.speed * f64::from(voice.samples.rate) / f64::from(SAMPLE_RATE)
}

impl Mixer {
    /// A mixer for a sound device. It never waits for a streamed file.
    pub fn live() -> Self {
        Self::new(Feeder::ahead())
    }

    /// A mixer that decodes streamed files as it goes. It always gives the same samples, and needs no thread.
    pub fn offline() -> Self {
        Self::new(Feeder::OnDemand)
    }

    pub(super) fn new(feeder: Feeder) -> Self {
        Self { feeder, playing: BTreeMap::new(), excess: 0.0, buffers: Default::default() }
    }

    /// Sets the voices of a new frame. Any other voice that is playing fades out.
    pub fn follow(&mut self, mut voices: Vec<Voice>) {
        if voices.len() > MAX_VOICES {
            voices.sort_by(|a, b| gains(b).max_element().total_cmp(&gains(a).max_element()));
            // The world goes on listing a streamed sound that has run out. It takes no place here.
            let mut places = 0..MAX_VOICES;
            voices.retain(|voice| {
                self.playing.get(&voice.id).is_some_and(ActiveVoice::has_run_out) || places.next().is_some()
            });
        }
        self.playing.values_mut().for_each(|playing| (playing.target_gains, playing.is_stopping) = (Vec2::ZERO, true));
        for voice in voices {
            let target_gains = gains(&voice);
            let start = || ActiveVoice {
                voice: voice.clone(),
                tape: Tape::new(voice.samples.clone(), &self.feeder),
                playhead: Playhead::new(voice.seconds * f64::from(voice.samples.rate), step(&voice)),
                attack: 0.0,
                gains: target_gains,
                target_gains,
                is_stopping: false,
                frames_adrift: 0,
            };
            let playing = self.playing.entry(voice.id).or_insert_with(start);
            let drift = (playing.playhead.position() / f64::from(voice.samples.rate) - voice.seconds) / voice.speed;
            let is_adrift = voice.samples.is_of_a_video() && drift.abs() > MAX_DRIFT_SECONDS;
            playing.frames_adrift = if is_adrift { playing.frames_adrift + 1 } else { 0 };
            let is_reloaded = !std::sync::Arc::ptr_eq(&playing.voice.samples, &voice.samples);
            let is_rewound = voice.seconds < playing.voice.seconds - MAX_DRIFT_SECONDS;
            if is_reloaded || is_rewound || playing.frames_adrift > MAX_FRAMES_ADRIFT {
                *playing = start();
            }
            (playing.voice, playing.target_gains, playing.is_stopping) = (voice, target_gains, false);
        }
    }

    /// Fills `out` with the next stereo samples.
    pub fn mix(&mut self, out: &mut [[f32; 2]]) {
        out.fill([0.0; 2]);
        self.playing.retain(|_, playing| {
            playing.add_to(out, &mut self.buffers);
            !playing.is_stopping || playing.gains.max_element() > SILENT && !playing.has_run_out()
        });
        for frame in out {
            let needed = Vec2::from(*frame).abs().max_element() / CEILING - 1.0;
            let released = self.excess * (1.0 - 1.0 / (LIMITER_RELEASE_SECONDS * SAMPLE_RATE as f32));
            self.excess = needed.max(if released < SILENT { 0.0 } else { released });
            *frame = frame.map(|value| value / (1.0 + self.excess));
        }
    }
}

impl ActiveVoice {
    fn has_run_out(&self) -> bool {
        !self.voice.loops && self.tape.is_over_at(self.playhead.position())
    }

    fn add_to(&mut self, mut out: &mut [[f32; 2]], buffers: &mut [Vec<f32>; 2]) {
        let mut heard = [Vec2::ZERO; RAMP_FRAMES];
        while !out.is_empty() && !self.has_run_out() {
            self.tape.set_looping(self.voice.loops, self.playhead.position());
            let room = &mut heard[..out.len().min(RAMP_FRAMES)];
            let heard = self.playhead.read(&mut self.tape, step(&self.voice), buffers, room);
            for (frame, heard) in out.iter_mut().zip(heard) {
                self.gains += (self.target_gains - self.gains) / (GLIDE_SECONDS * SAMPLE_RATE as f32);
                *frame = (Vec2::from(*frame) + *heard * self.gains * self.attack).into();
                self.attack = (self.attack + 1.0 / RAMP_FRAMES as f32).min(1.0);
            }
            if self.tape.is_late() {
                self.attack = 0.0;
            }
            out = &mut out[heard.len()..];
        }
        if self.has_run_out() {
            self.tape.close();
        }
    }
}
