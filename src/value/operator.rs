//! Arithmetic and comparison, shared by expressions, setters and expectations.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::Value;
use crate::diagnostic::{Problem, Result, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Arithmetic {
    pub fn from_symbol(symbol: char) -> Option<Self> {
        Some(match symbol {
            '+' => Self::Add,
            '-' => Self::Subtract,
            '*' => Self::Multiply,
            '/' => Self::Divide,
            '%' => Self::Remainder,
            _ => return None,
        })
    }

    /// Lists combine item by item. A single number is combined with every item of a list.
    #[inline]
    pub fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        if let (Value::Int(left), Value::Int(right)) = (left, right)
            && let Some(whole) = self.on_integers(*left, *right)
        {
            return Ok(Value::Int(whole));
        }
        self.on_others(left, right)
    }

    fn on_others(self, left: &Value, right: &Value) -> Result<Value> {
        if left.is_several() || right.is_several() {
            return self.on_lists(left, right);
        }
        Value::finite(self.on_numbers(left.as_number()?, right.as_number()?))
    }

    #[inline]
    fn on_integers(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Remainder => left.checked_rem(right),
            Self::Divide => None,
        }
    }

    fn on_numbers(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Remainder => left % right,
        }
    }

    fn on_lists(self, left: &Value, right: &Value) -> Result<Value> {
        let (lefts, rights) = (left.as_numbers()?, right.as_numbers()?);
        let count = match (lefts.len(), rights.len()) {
            (count, 1) | (1, count) => count,
            (count, other) if count == other => count,
            (count, other) => {
                return Err(Problem::new(format!("cannot combine {count} numbers with {other}"))
                    .hint("give both sides as many numbers, or one side a single number"));
            }
        };
        let pairs = lefts.iter().cycle().zip(rights.iter().cycle()).take(count);
        let items = pairs.map(|(left, right)| Value::finite(self.on_numbers(*left, *right)));
        Ok(Value::List(items.collect::<Result<_>>()?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub const SYMBOLS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

    pub fn from_symbol(symbol: &str) -> Option<Self> {
        let all = [Self::Equal, Self::NotEqual, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast];
        Self::SYMBOLS.iter().position(|known| *known == symbol).map(|index| all[index])
    }

    /// Compares two values. Numbers within `tolerance` are equal. Texts support only `==` and `!=`.
    pub fn holds(self, left: &Value, right: &Value, tolerance: f64) -> Result<bool> {
        if let Self::Equal | Self::NotEqual = self {
            return Ok(are_equal(left, right, tolerance) == (self == Self::Equal));
        }
        if left.count() != right.count() {
            return Err(Problem::new(format!("cannot order {} and {}", quoted(left), quoted(right)))
                .hint("pick one item with `[1]`"));
        }
        for (left, right) in left.items().zip(right.items()) {
            let holds = match order(left.as_number()?, right.as_number()?, tolerance) {
                Ordering::Less => matches!(self, Self::Less | Self::AtMost),
                Ordering::Equal => matches!(self, Self::AtMost | Self::AtLeast),
                Ordering::Greater => matches!(self, Self::Greater | Self::AtLeast),
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn order(left: f64, right: f64, tolerance: f64) -> Ordering {
    if (left - right).abs() <= tolerance { Ordering::Equal } else { left.total_cmp(&right) }
}

fn are_equal(left: &Value, right: &Value, tolerance: f64) -> bool {
    let close = |left: &[f64], right: &[f64]| {
        left.len() == right.len() && left.iter().zip(right).all(|(a, b)| order(*a, *b, tolerance).is_eq())
    };
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => left.abs_diff(*right) as f64 <= tolerance,
        (Value::Bool(on), other) | (other, Value::Bool(on)) => other.as_bool() == Ok(*on),
        (Value::Color(color), other) | (other, Value::Color(color)) => {
            other.as_color().is_ok_and(|other| close(&color.0.map(f64::from), &other.0.map(f64::from)))
        }
        _ => match (left.as_numbers(), right.as_numbers()) {
            (Ok(left), Ok(right)) => close(&left, &right),
            _ => left.to_text() == right.to_text(),
        },
    }
}
