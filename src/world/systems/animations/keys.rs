//! Keyframes and the blending between them, for `<animate>` and for interpolators.

use glam::DVec3;
use smallvec::SmallVec;

use crate::diagnostic::{Problem, Result};
use crate::value::{Ease, SAME_TIME, Value};

/// The numbers of one keyframe.
pub type Key = SmallVec<[f64; 3]>;

/// Makes `value` a key for a property that now holds `current`.
pub fn key_for(current: &Value, value: &Value) -> Result<Key> {
    let numbers = match current {
        Value::Color(_) => Value::Color(value.as_color()?).as_numbers()?,
        Value::Bool(_) => {
            return Err(
                Problem::new("only numbers and colours can be animated").hint("set it from an `<on at>` instead")
            );
        }
        _ => value.as_numbers()?,
    };
    let fits_text = matches!(current, Value::Text(_)) && !numbers.is_empty();
    if numbers.len() == current.count() || numbers.len() == 1 || fits_text {
        return Ok(Key::from_slice(&numbers));
    }
    Err(value
        .is_not(&format!("{} numbers, as what it animates is", current.count()))
        .hint("write that many, or one for all"))
}

/// The value at `position`, which counts keys from 0. A key of one number goes with every item of the next.
#[inline(always)]
pub fn blend(keys: &[Key], position: f64, ease: Ease) -> Value {
    let index = if position < 1.0 { 0 } else { (position as u32 as usize).min(keys.len().saturating_sub(2)) };
    let along = (position - index as f64).clamp(0.0, 1.0);
    let along = if ease == Ease::Linear { along } else { ease.at(along) };
    let (from, to) = (&keys[index][..], &keys[(index + 1).min(keys.len() - 1)][..]);
    let mix = |from: f64, to: f64| if from == to { from } else { from * (1.0 - along) + to * along };
    match (from, to) {
        ([from], [to]) => Value::Number(mix(*from, *to)),
        ([_, _, _], [_, _, _]) => {
            Value::Vector(DVec3::new(mix(from[0], to[0]), mix(from[1], to[1]), mix(from[2], to[2])))
        }
        _ => {
            let count = if from.is_empty() || to.is_empty() { 0 } else { from.len().max(to.len()) };
            value_of_items(count, |item| mix(from[item % from.len()], to[item % to.len()]))
        }
    }
}

/// The sum of the keys, each times its weight.
pub fn blend_weighted(keys: &[Key], weights: &[f64]) -> Value {
    value_of_items(keys[0].len(), |item| {
        keys.iter().zip(weights).map(|(key, weight)| key.get(item).unwrap_or(&0.0) * weight).sum()
    })
}

fn value_of_items(count: usize, item: impl Fn(usize) -> f64) -> Value {
    match count {
        1 => Value::Number(item(0)),
        3 => Value::Vector(DVec3::new(item(0), item(1), item(2))),
        _ => Value::List((0..count).map(item).map(Value::Number).collect()),
    }
}

/// How far something has got that makes passes through its keys.
pub struct Progress {
    /// How many passes came before the current one.
    pub pass: f64,
    /// The share of the current pass that is made.
    pub along: f64,
    pub is_over: bool,
}

impl Progress {
    #[inline]
    pub fn after(elapsed: f64, duration: f64, passes: f64) -> Self {
        if duration <= 0.0 || elapsed + SAME_TIME >= duration * passes {
            let passes = if passes.is_finite() { passes } else { 1.0 };
            let pass = (passes.ceil() - 1.0).max(0.0);
            return Self { pass, along: passes - pass, is_over: true };
        }
        let made = (elapsed + SAME_TIME) / duration;
        // The casts floor a number with no call to the maths library.
        let pass = match made {
            0.0..1.0 => 0.0,
            1.0..1e15 => made as i64 as f64,
            _ => made.floor(),
        };
        Self { pass, along: (elapsed / duration - pass).max(0.0), is_over: false }
    }
}
