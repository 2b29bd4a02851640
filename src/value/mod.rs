//! Values, messages and name patterns: what scenes, scripts and the network all speak.
//! Nothing here knows where a value came from, and no text is ever evaluated.

mod color;
mod counter;
mod ease;
pub mod hub;
mod input;
mod keys;
mod message;
mod operator;
pub mod pattern;

use std::fmt::{self, Display};
use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::diagnostic::{Problem, Result, quoted};

pub use color::Color;
pub use counter::Counter;
pub use ease::{Curve, Ease};
pub use input::{Button, Input, Modifiers, Peer};
pub use keys::{ANY_KEY, KEY_NAMES, key_named, walking_direction};
pub use message::Message;
pub use operator::{Arithmetic, Comparison};

/// Short names need no allocation, and long texts are shared.
pub type Text = smol_str::SmolStr;

pub const FRAMES_PER_SECOND: f64 = 60.0;
/// Times this close together, in seconds, are the same time.
pub const SAME_TIME: f64 = 1e-6;

/// The first frame at or after `seconds`.
pub fn frame_at(seconds: f64) -> u64 {
    ((seconds - SAME_TIME) * FRAMES_PER_SECOND).ceil() as u64
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Number(f64),
    Text(Text),
    Vector(DVec3),
    Color(Color),
    /// A flat list. Vectors, colours and nested lists are spread into their items when the list is made.
    List(Arc<[Value]>),
}

impl Value {
    pub const NOTHING: Self = Self::Text(Text::new_static(""));

    pub fn text(text: impl Into<Text>) -> Self {
        Self::Text(text.into())
    }

    pub fn list(values: impl IntoIterator<Item = Value>) -> Self {
        let mut items = Vec::new();
        for value in values {
            items.extend(value.items());
        }
        Self::List(items.into())
    }

    /// Parses a word of a message. It is a number if it is written as one, but `007` stays text.
    pub fn from_word(word: &str) -> Self {
        let is_padded = matches!(word.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
        Self::from_digits(word).filter(|_| !is_padded).unwrap_or_else(|| Self::text(word))
    }

    /// Parses a finite number.
    pub fn from_digits(digits: &str) -> Option<Self> {
        if let Ok(whole) = digits.parse() {
            return Some(Self::Int(whole));
        }
        digits.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Number)
    }

    pub fn finite(number: f64) -> Result<Self> {
        if number.is_finite() {
            return Ok(Self::Number(number));
        }
        Err(Problem::new("the result is not a finite number")
            .hint("look for a division by zero, or the root or log of a negative number"))
    }

    pub fn from_f32(number: f32) -> Self {
        Self::Number(as_decimal(number))
    }

    /// The value's heap size in bytes, counting shared data in full.
    #[inline]
    pub fn weight(&self) -> u64 {
        match self {
            Self::Text(text) => text.len() as u64,
            Self::List(items) => size_of_val(&**items) as u64 + items.iter().map(Self::weight).sum::<u64>(),
            _ => 0,
        }
    }

    /// Whether this is a vector, a colour or a list.
    pub fn is_several(&self) -> bool {
        matches!(self, Self::Vector(_) | Self::Color(_) | Self::List(_))
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Vector(_) => 3,
            Self::Color(_) => 4,
            Self::List(items) => items.len(),
            _ => 1,
        }
    }

    /// Iterates over the items. A scalar or a text yields itself.
    pub fn items(&self) -> impl ExactSizeIterator<Item = Value> + '_ {
        (0..self.count()).map(|index| self.item(index))
    }

    fn item(&self, index: usize) -> Value {
        match self {
            Self::Vector(vector) => Self::Number(vector[index]),
            Self::Color(color) => Self::from_f32(color.0[index]),
            Self::List(items) => items[index].clone(),
            scalar => scalar.clone(),
        }
    }

    /// The item at a position counted from 1.
    pub fn item_at(&self, position: &Value) -> Result<Value> {
        Ok(self.item(self.index_of(position)?))
    }

    /// Turns a position counted from 1 into an index of this value's items.
    pub fn index_of(&self, position: &Value) -> Result<usize> {
        let count = self.count();
        match position.as_int()? {
            position if (1..=count as i64).contains(&position) => Ok(position as usize - 1),
            position => Err(Problem::new(format!("there is no item {position} among {count}"))
                .hint(format!("items count from 1 to {count}"))),
        }
    }

    #[inline]
    pub fn as_number(&self) -> Result<f64> {
        match self {
            Self::Number(number) if number.is_finite() => Ok(*number),
            Self::Int(whole) => Ok(*whole as f64),
            _ => self.convert_to_number(),
        }
    }

    fn convert_to_number(&self) -> Result<f64> {
        match self {
            Self::Bool(on) => Ok(f64::from(*on)),
            Self::Text(text) => Self::from_digits(text.trim()).ok_or_else(|| self.is_not("a number"))?.as_number(),
            Self::List(items) if items.len() == 1 => items[0].as_number(),
            _ => Err(self.is_not("a number")),
        }
    }

    /// Truncates towards zero, but forgives rounding error, so `0.29 * 100` gives 29.
    #[inline]
    pub fn as_int(&self) -> Result<i64> {
        if let Self::Int(whole) = self { Ok(*whole) } else { self.truncated() }
    }

    fn truncated(&self) -> Result<i64> {
        let number = self.as_number()?;
        if number.abs() >= i64::MAX as f64 {
            return Err(Problem::new(format!("{number:e} is too large for a whole number")));
        }
        Ok((number + 1e-9_f64.copysign(number)) as i64)
    }

    pub fn as_bool(&self) -> Result<bool> {
        match self {
            Self::Bool(on) => Ok(*on),
            Self::List(items) if items.len() == 1 => items[0].as_bool(),
            Self::Text(text) => match text.trim().to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Ok(true),
                "false" | "no" | "off" | "0" => Ok(false),
                _ => Err(self.is_not("true or false").hint("write `true` or `false`")),
            },
            other => Ok(other.as_number()? != 0.0),
        }
    }

    pub fn to_text(&self) -> Text {
        match self {
            Self::Text(text) => text.clone(),
            other => smol_str::format_smolstr!("{other}"),
        }
    }

    /// Converts to numbers. A text is read as numbers separated by spaces or commas, with optional parentheses.
    pub fn as_numbers(&self) -> Result<SmallVec<[f64; 4]>> {
        let mut numbers = SmallVec::new();
        self.push_numbers(&mut numbers).map(|()| numbers)
    }

    /// Adds what [`as_numbers`](Self::as_numbers) gives to `numbers`.
    pub fn push_numbers(&self, numbers: &mut SmallVec<[f64; 4]>) -> Result<()> {
        match self {
            Self::Text(text) => list_words(text).try_for_each(|word| {
                let number = Self::from_digits(word).ok_or_else(|| Self::text(word).is_not("a number"))?;
                number.push_numbers(numbers)
            }),
            Self::List(items) => items.iter().try_for_each(|item| item.push_numbers(numbers)),
            Self::Vector(_) | Self::Color(_) => self.items().try_for_each(|item| item.push_numbers(numbers)),
            _ => self.as_number().map(|number| numbers.push(number)),
        }
    }

    /// Whether [`as_numbers`](Self::as_numbers) succeeds. This spares wording the problem, which is slow.
    pub fn is_numeric(&self) -> bool {
        match self {
            Self::Text(text) => list_words(text).all(|word| Self::from_digits(word).is_some()),
            _ => self.as_numbers().is_ok(),
        }
    }

    #[inline]
    pub fn as_vector(&self) -> Result<DVec3> {
        match self {
            Self::Vector(vector) if vector.is_finite() => Ok(*vector),
            _ => self.convert_to_vector(),
        }
    }

    fn convert_to_vector(&self) -> Result<DVec3> {
        match self.as_numbers()?[..] {
            [x, y, z] => Ok(DVec3::new(x, y, z)),
            _ => Err(self.is_not("three numbers").hint("write x, y and z, as in `0 1.5 0`")),
        }
    }

    /// The problem that this value is not what was `wanted`, with a hint for common mistakes in numbers.
    pub fn is_not(&self, wanted: &str) -> Problem {
        let problem = Problem::new(format!("{} is not {wanted}", quoted(self)));
        let Self::Text(text) = self else { return problem };
        let normalized = text.trim().replace(',', ".").replace(['−', '–', '—'], "-");
        let digits = normalized.trim_end_matches(|c: char| !c.is_ascii_digit());
        match Self::from_digits(digits) {
            Some(_) if text.contains(',') => problem.hint(format!("that is a decimal comma; write `{digits}`")),
            Some(_) if digits == normalized => problem.hint(format!("write `{digits}`, with a plain minus sign")),
            Some(_) => problem.hint("write the number alone, in metres, degrees or seconds"),
            None if text.contains(['+', '*', '/']) && !text.contains('(') => {
                problem.hint("in a file, put an expression in parentheses")
            }
            None => problem.hint("write a number such as `1.5`"),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Bool(on) => (*on).into(),
            Self::Int(whole) => (*whole).into(),
            Self::Number(number) => (number + 0.0).into(),
            Self::Text(text) => text.as_str().into(),
            several => several.items().map(|item| item.to_json()).collect(),
        }
    }
}

/// Widens an `f32` to the decimal that it prints as: 0.1, not 0.10000000149.
fn as_decimal(number: f32) -> f64 {
    if number.fract() == 0.0 {
        number.into()
    } else {
        smol_str::format_smolstr!("{number}").parse().unwrap_or(number.into())
    }
}

pub fn list_words(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim();
    let bare = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    bare.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty())
}

/// Writes a number with at most five decimals.
fn write_number(number: f64, out: &mut impl fmt::Write) -> fmt::Result {
    let scaled = number.abs() * 1e5;
    let rounded = (scaled + 0.5) as u64;
    // Exact formatting is ten times as slow. It is needed only where the error of scaling could change a digit.
    if !(scaled < 1e13 && (scaled - rounded as f64).abs() < 0.49) {
        return write_exactly(number, out);
    }
    // The digits are written from the last, leaving out zeros at the end of the fraction.
    let (mut text, mut start, mut rest) = ([0; 16], 16, rounded);
    let mut prepend = |byte: u8| {
        start -= 1;
        text[start] = byte;
    };
    let mut decimals = 5;
    while decimals > 0 && rest.is_multiple_of(10) {
        (rest, decimals) = (rest / 10, decimals - 1);
    }
    while rest > 0 || decimals >= 0 {
        prepend(b'0' + (rest % 10) as u8);
        (rest, decimals) = (rest / 10, decimals - 1);
        if decimals == 0 {
            prepend(b'.');
        }
    }
    if number < 0.0 && rounded > 0 {
        prepend(b'-');
    }
    out.write_str(str::from_utf8(&text[start..]).expect("digits are ASCII"))
}

fn write_exactly(number: f64, out: &mut impl fmt::Write) -> fmt::Result {
    let fixed = smol_str::format_smolstr!("{number:.5}");
    let short = fixed.trim_end_matches('0').trim_end_matches('.');
    out.write_str(if short == "-0" { "0" } else { short })
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<glam::Vec3> for Value {
    fn from(vector: glam::Vec3) -> Self {
        Self::Vector(vector.to_array().map(as_decimal).into())
    }
}

impl Display for Value {
    /// A whole number prints bare, and any other with at most five decimals.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(on) => on.fmt(out),
            Self::Int(whole) => whole.fmt(out),
            Self::Text(text) => out.write_str(text),
            Self::Number(number) => write_number(*number, out),
            several => several
                .items()
                .enumerate()
                .try_for_each(|(index, item)| write!(out, "{}{item}", if index == 0 { "" } else { " " })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_short() {
        let printed = [100.0, 0.5, 1.0 / 3.0, -1e-9, 2.999_999, 0.0].map(|n| Value::Number(n).to_string());
        assert_eq!(printed, ["100", "0.5", "0.33333", "0", "3", "0"]);
    }

    #[test]
    fn the_quick_way_to_print_a_number_gives_the_exact_digits() {
        let mut random = fastrand::Rng::with_seed(1);
        let near_a_tie = (-2000..2000).map(|half| f64::from(half) * 0.5e-5);
        let any = std::iter::repeat_with(|| (random.f64() - 0.5) * 10_f64.powi(random.i32(-8..18))).take(100_000);
        for number in near_a_tie.chain(any).chain([-0.0, f64::NAN, f64::INFINITY, f64::MAX]) {
            let mut exact = String::new();
            write_exactly(number, &mut exact).unwrap();
            assert_eq!(Value::Number(number).to_string(), exact);
        }
    }

    #[test]
    fn words_that_only_look_like_numbers_stay_text() {
        for word in ["007", "nan", "inf", "1e999", "+33"] {
            assert_eq!(Value::from_word(word), Value::text(word));
        }
        assert_eq!(Value::from_word("-0.5"), Value::Number(-0.5));
    }

    #[test]
    fn whole_numbers_truncate_towards_zero() {
        let wholes = [2.9, -2.9, 0.29 * 100.0].map(|n| Value::Number(n).as_int().unwrap());
        assert_eq!(wholes, [2, -2, 29]);
    }
}
