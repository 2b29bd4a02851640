//! The values of a `repeat` or `repeatAction`.

use super::Value;
use crate::diagnostic::{Problem, Result};

#[derive(Clone, Copy)]
pub struct Counter {
    begin: f64,
    step: f64,
    passes: u64,
}

impl Counter {
    /// `end` is included, even where rounding makes the last step land slightly beyond it.
    pub fn new(begin: f64, end: f64, step: f64) -> Result<Self> {
        if step == 0.0 {
            return Err(
                Problem::new("a step of 0 never reaches the end").hint("write `step=\"1\"`, or `-1` to count down")
            );
        }
        Ok(Self { begin, step, passes: (((end - begin) / step + 1e-9).floor() + 1.0) as u64 })
    }

    pub fn passes(self) -> u64 {
        self.passes
    }

    pub fn values(self) -> impl Iterator<Item = Value> {
        let is_whole = self.begin.fract() == 0.0 && self.step.fract() == 0.0;
        (0..self.passes).map(move |pass| {
            let value = self.begin + self.step * pass as f64;
            if is_whole && value.abs() < 1e15 { Value::Int(value as i64) } else { Value::Number(value) }
        })
    }
}
