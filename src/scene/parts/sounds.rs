//! The `<sound>` part.

use std::sync::Arc;

use super::{PartElement, Settings, Warnings};
use crate::diagnostic::{Problem, Result};
use crate::samples::Samples;
use crate::scene::vocabulary::{PartData, choice, element};
use crate::value::Text;

choice! {
    pub enum Playback { Once = "soundfinite", Loop = "soundloop" }
}

element! {
    /// Plays while `begin` ≤ now < `end`, from its node's place. When it runs out, its node hears `ID_end`, if a
    /// handler there waits for that.
    pub mod sound("sound") {
        /// A WAV, AIFF, FLAC, Ogg Vorbis, Opus, MP3 or AAC file.
        HREF("href", Label): Option<Text>, fixed_at_load;
        /// The time at which it starts, in seconds. Without it, the sound is silent until a script starts it. Setting
        /// it starts the sound afresh.
        BEGIN("begin"): Option<f64>, restarts;
        /// Without it, the sound never stops.
        END("end"): Option<f64>;
        /// How far into its file it is, in seconds. Setting it makes a playing sound jump there. A stopped sound starts
        /// from there when it is next played.
        TIME("time", Size): Option<f64>;
        /// Once, or over and over.
        TYPE("type"): Playback = "soundfinite", fixed_in_scripts;
        /// Multiplies its samples.
        LEVEL("level", Size): f32 = "1";
        /// 2 plays it twice as fast, and an octave higher.
        SPEED("speed", Positive): f32 = "1";
        /// Within this distance it has its full level. At twice the distance it has half.
        REACH("reach", Positive): f32 = "5";
        /// False plays it as it is, wherever its node is: for music.
        PLACED("placed"): bool = "true";
        /// Its object number for an outside spatializer, from 1.
        SOURCE("source", Int): Option<f64>;
    }
}

#[derive(Clone)]
pub struct Sound {
    /// `None` if the sound names no file, or one that cannot be played.
    pub samples: Option<Arc<Samples>>,
    pub begin: Option<f64>,
    pub end: f64,
    pub loops: bool,
    pub level: f32,
    pub speed: f64,
    /// The distance within which the sound has its full level. `None` for a sound that is not placed.
    pub reach: Option<f32>,
    pub source: Option<i64>,
}

impl Sound {
    /// A sound with no file of ours never runs out.
    pub fn duration(&self) -> f64 {
        self.samples.as_ref().map_or(f64::INFINITY, |samples| samples.duration)
    }
}

impl PartElement for sound::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        Ok(PartData::Sound(Sound {
            samples: settings.assets().samples.clone(),
            begin: settings.get(sound::BEGIN),
            end: settings.get(sound::END).unwrap_or(f64::INFINITY),
            loops: settings.get(sound::TYPE) == Playback::Loop,
            level: settings.get(sound::LEVEL),
            speed: settings.get(sound::SPEED).into(),
            reach: settings.get(sound::PLACED).then(|| settings.get(sound::REACH)),
            // VC numbers its sources from 0, but ADM-OSC has no object 0.
            source: settings.get(sound::SOURCE).map(|source| source as i64).filter(|source| *source > 0),
        }))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        use sound::{BEGIN, END, HREF, PLACED, REACH, SOURCE};
        if !settings.get(PLACED) {
            warnings.no_effect(&[REACH.spec], "a sound with no place");
        }
        if settings.get(END).zip(settings.get(BEGIN)).is_some_and(|(end, begin)| end <= begin) {
            let problem = Problem::new("this sound ends before it begins")
                .hint("`end` is a time and not a length; for a sound that waits, leave out both");
            warnings.at(END, problem);
        }
        if settings.get(SOURCE).is_some_and(|source| source < 1.0) {
            let problem = Problem::new("a spatializer is not told of this sound").hint("number its `source` from 1");
            warnings.at(SOURCE, problem);
        }
        if warnings.fields.written(HREF).is_none() && warnings.fields.written(SOURCE).is_none() {
            let problem = Problem::new("this sound has no file to play")
                .hint("add `href=\"…\"`, or a `source` for an outside spatializer");
            warnings.at(HREF, problem);
        }
    }
}
