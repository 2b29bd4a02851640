//! VC's `<schedule>`, which times an interpolator.

use super::{PartElement, Settings};
use crate::diagnostic::Result;
use crate::scene::vocabulary::{PartData, choice, element};
use crate::value::Value;

choice! {
    pub enum Mode {
        Linear = "linear",
        Sinus = "sinus",
        LinearPeriodic = "linear-periodic",
        SinusPeriodic = "sinus-periodic",
        LinearRandom = "linear-random",
        SinusRandom = "sinus-random",
    }
    unsupported ["polynomial"]
}

choice! {
    pub enum FillWord { Freeze = "freeze", Remove = "remove", Hide = "hide", Show = "show" }
}

element! {
    /// VC: when and how an interpolator moves. Of several, the one that began last is in charge.
    pub mod schedule("schedule") {
        /// Setting it starts the schedule afresh.
        BEGIN("begin"): f64 = "0", restarts;
        /// Seconds for one pass from `ini` to `end`.
        DUR("dur", Size): f64 = "1";
        /// How many passes.
        REPEAT_COUNT("repeatCount", Count): Value = "1";
        /// The key that a pass starts at, from 1.
        INI("ini", Int): f64 = "1";
        /// The key that a pass ends at; by default the last.
        END("end", Int): Option<f64>;
        /// `sinus` slows down around each key. `-periodic` goes back on every second pass. `-random` heads for a new
        /// random blend of the keys in each.
        MODE("mode"): Mode = "linear";
        /// At the end, `freeze` and `show` stay, `remove` returns to `ini`, and `hide` hides the node until the next
        /// start.
        FILL("fill"): FillWord = "freeze";
        /// `hide` hides the node until the start.
        BEFORE("before"): FillWord = "show";
    }
    .holding(&[&[Tag::UpdateScript, Tag::CompletionScript]])
    .ignoring(&["repeatDur", "coef", "param_sinus_polynom", "isCompletionScriptEnabled", "isUpdateScriptEnabled"])
}

/// A `<schedule>`. Keys count from 0 here.
#[derive(Clone, Copy, PartialEq)]
pub struct Timing {
    pub begin: f64,
    pub duration: f64,
    pub passes: f64,
    pub first_key: usize,
    pub last_key: usize,
    pub is_smooth: bool,
    pub motion: Motion,
    pub fill: Fill,
    pub hides_before: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Forward,
    ToAndFro,
    Random,
}

/// What happens when the last pass ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Stay,
    Return,
    Hide,
}

impl PartElement for schedule::Element {
    fn build(settings: &Settings) -> Result<PartData> {
        let mode = settings.get(schedule::MODE);
        let key_index = |position: f64| (position - 1.0) as usize;
        Ok(PartData::Timing(Timing {
            begin: settings.get(schedule::BEGIN),
            duration: settings.get(schedule::DUR),
            passes: match settings.get(schedule::REPEAT_COUNT) {
                Value::Number(count) if count > 0.0 => count,
                // VC reads a count of 0 as one pass.
                Value::Number(_) => 1.0,
                _forever => f64::INFINITY,
            },
            first_key: key_index(settings.get(schedule::INI)),
            last_key: settings.get(schedule::END).map_or(usize::MAX, key_index),
            is_smooth: matches!(mode, Mode::Sinus | Mode::SinusPeriodic | Mode::SinusRandom),
            motion: match mode {
                Mode::Linear | Mode::Sinus => Motion::Forward,
                Mode::LinearPeriodic | Mode::SinusPeriodic => Motion::ToAndFro,
                Mode::LinearRandom | Mode::SinusRandom => Motion::Random,
            },
            fill: match settings.get(schedule::FILL) {
                FillWord::Freeze | FillWord::Show => Fill::Stay,
                FillWord::Remove => Fill::Return,
                FillWord::Hide => Fill::Hide,
            },
            hides_before: settings.get(schedule::BEFORE) == FillWord::Hide,
        }))
    }
}
