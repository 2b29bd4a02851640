//! The curves that an animation may follow between two keys. Most are Robert Penner's, under their usual names.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ease {
    Linear,
    Smooth,
    /// Each key holds until the next.
    Step,
    In(Curve),
    Out(Curve),
    InOut(Curve),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Curve {
    Quad,
    Cubic,
    Sine,
    Expo,
    Back,
    Elastic,
    Bounce,
}

impl Ease {
    pub fn smooth_if(is_smooth: bool) -> Self {
        if is_smooth { Self::Smooth } else { Self::Linear }
    }

    /// The share of the way that is made at this share of the time. It may overshoot, but is exact at 0 and 1.
    #[inline]
    pub fn at(self, time: f64) -> f64 {
        match self {
            Self::Linear => time,
            Self::Smooth => (1.0 - libm::cos(time * PI)) / 2.0,
            Self::Step => (time + 1e-9).floor(),
            Self::In(curve) => curve.starting(time),
            Self::Out(curve) => 1.0 - curve.starting(1.0 - time),
            Self::InOut(curve) if time < 0.5 => curve.starting(2.0 * time) / 2.0,
            Self::InOut(curve) => 1.0 - curve.starting(2.0 - 2.0 * time) / 2.0,
        }
    }
}

impl Curve {
    /// The curve that starts slowly.
    fn starting(self, time: f64) -> f64 {
        /// This makes `back` overshoot by a tenth.
        const OVERSHOOT: f64 = 1.70158;
        match self {
            _ if time == 0.0 || time == 1.0 => time,
            Self::Quad => time * time,
            Self::Cubic => time * time * time,
            Self::Sine => 1.0 - libm::cos(time * FRAC_PI_2),
            Self::Expo => libm::exp2(10.0 * time - 10.0),
            Self::Back => time * time * ((OVERSHOOT + 1.0) * time - OVERSHOOT),
            Self::Elastic => libm::exp2(10.0 * time - 10.0) * libm::cos((time - 1.0) * TAU / 0.3),
            Self::Bounce => {
                // Four parabolas, each half as wide as the next: where each has its top, and its half width.
                let from_end = (1.0 - time) * 2.75;
                let arcs = [(0.0, 1.0), (1.5, 0.5), (2.25, 0.25), (2.625, 0.125)];
                arcs.map(|(top, half)| half * half - (from_end - top) * (from_end - top))
                    .into_iter()
                    .fold(0.0, f64::max)
            }
        }
    }
}
