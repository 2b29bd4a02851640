//! Values on their way into and out of Rhai.

use glam::DVec3;
use rhai::{Array, Dynamic};

use super::handles::Handle;
use crate::diagnostic::{Problem, Result};
use crate::value::{Color, Value};
use crate::world::state::State;

pub fn to_rhai(value: &Value) -> Dynamic {
    match value {
        Value::Bool(on) => Dynamic::from_bool(*on),
        Value::Int(whole) => Dynamic::from_int(*whole),
        Value::Number(number) => Dynamic::from_float(*number),
        Value::Text(text) => text.as_str().into(),
        Value::Vector(vector) => Dynamic::from(*vector),
        Value::Color(color) => Dynamic::from(*color),
        Value::List(items) => Dynamic::from_array(items.iter().map(to_rhai).collect()),
    }
}

/// A handle becomes a name that finds that very node again.
pub fn from_rhai(value: &Dynamic, state: &State) -> Result<Value> {
    if let Ok(whole) = value.as_int() {
        return Ok(Value::Int(whole));
    }
    if let Ok(number) = value.as_float() {
        return Value::finite(number);
    }
    if let Ok(on) = value.as_bool() {
        return Ok(Value::Bool(on));
    }
    if value.is_string() || value.is_char() {
        return Ok(Value::text(value.to_string()));
    }
    if let Some(vector) = value.read_lock::<DVec3>() {
        return Value::finite(vector.element_sum()).map(|_| Value::Vector(*vector));
    }
    if let Some(color) = value.read_lock::<Color>() {
        return Ok(Value::Color(*color));
    }
    if let Some(handle) = value.read_lock::<Handle>() {
        return Ok(Value::Text(state.address(handle.node(state)?)));
    }
    match value.read_lock::<Array>() {
        Some(items) => all_from_rhai(items.iter(), state),
        None if value.is_unit() => {
            Err(Problem::new("there is no value here, only `()`").hint("look for a function that returns nothing"))
        }
        None => Err(Problem::new(format!("a scene cannot hold a Rhai {}", value.type_name()))
            .hint("pass numbers, text, vectors or arrays")),
    }
}

/// Converts several values into one flat list.
pub fn all_from_rhai<'a>(values: impl IntoIterator<Item = &'a Dynamic>, state: &State) -> Result<Value> {
    Ok(Value::list(values.into_iter().map(|value| from_rhai(value, state)).collect::<Result<Vec<_>>>()?))
}

/// Takes a whole number and a fractional one alike.
pub fn number(value: &Dynamic) -> super::Fallible<f64> {
    let number = value.as_float().or_else(|_| value.as_int().map(|whole| whole as f64));
    number.map_err(|kind| {
        super::throw(
            Problem::new(format!("expected a number, but found {kind}"))
                .hint("`parse_float(text)` reads one from text"),
        )
    })
}
