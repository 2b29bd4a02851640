//! Numbers, vectors and colours in Rhai. They behave as they do in expressions: angles
//! are degrees, whole and fractional numbers go alike, and both print the same way.

use glam::DVec3;
use rhai::{Array, Dynamic, Engine, ImmutableString};

use super::values::{from_rhai, number, to_rhai};
use super::{Bridge, Fallible, throw};
use crate::expr::Function;
use crate::value::{Color, Comparison, Value};

pub(super) fn register(engine: &mut Engine) {
    register_numbers(engine);
    register_vectors(engine);
    register_colors(engine);
    for name in ["to_string", "to_debug", "print", "debug"] {
        engine.register_fn(name, |number: f64| Value::Number(number).to_string());
        engine.register_fn(name, |vector: DVec3| Value::Vector(vector).to_string());
        engine.register_fn(name, |color: Color| Value::Color(color).to_string());
    }
}

pub(super) fn call(name: &str, operands: &[f64]) -> Fallible<Dynamic> {
    let operands: Vec<_> = operands.iter().copied().map(Value::Number).collect();
    let function = Function::named(name).ok_or("no such function")?;
    function.call(&operands, || 0.0).map(|value| to_rhai(&value)).map_err(throw)
}

fn register_numbers(engine: &mut Engine) {
    for name in ["floor", "round", "ceiling", "int"] {
        engine.register_fn(name, |whole: i64| whole);
    }
    for (name, function) in [("exp", libm::exp as fn(f64) -> f64), ("ln", libm::log)] {
        engine.register_fn(name, function).register_fn(name, move |x: i64| function(x as f64));
    }
    // Rhai's own use the system's library, whose last digit differs from one system to another.
    let hyperbolic = [libm::sinh, libm::cosh, libm::tanh, libm::asinh, libm::acosh, libm::atanh];
    for (name, function) in ["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"].into_iter().zip(hyperbolic) {
        engine.register_fn(name, function);
    }
    engine.register_fn("hypot", libm::hypot).register_fn("log", |x: f64, base: f64| libm::log(x) / libm::log(base));
    let bound = |value: &Dynamic| number(value).map(|number| number as i64);
    engine
        .register_fn("..", move |from: Dynamic, to: Dynamic| -> Fallible<_> {
            Ok(bound(&from)?..number(&to)?.ceil() as i64)
        })
        .register_fn("..=", move |from: Dynamic, to: Dynamic| -> Fallible<_> {
            Ok(bound(&from)?..=number(&to)?.floor() as i64)
        })
        .register_fn("contains", |range: std::ops::Range<i64>, x: f64| {
            (range.start as f64..range.end as f64).contains(&x)
        })
        .register_fn("contains", |range: std::ops::RangeInclusive<i64>, x: f64| {
            (*range.start() as f64..=*range.end() as f64).contains(&x)
        });
}

pub(super) fn angle(y: f64, x: f64) -> f64 {
    libm::atan2(y, x).to_degrees()
}

/// Registers a function of expressions that takes vectors and colours as well as numbers.
pub(super) fn register_blend<'a>(engine: &'a mut Engine, bridge: Bridge, name: &str, count: usize) -> &'a mut Engine {
    let function = Function::named(name).expect("expressions have this function");
    let keeps_whole = name == "clamp";
    let call = move |operands: &[Dynamic]| {
        let is_whole = keeps_whole && operands.iter().all(Dynamic::is_int);
        bridge.with(|state, _| {
            let operands = operands.iter().map(|operand| from_rhai(operand, state)).collect::<Result<Vec<_>, _>>()?;
            let value = function.call(&operands, || 0.0)?;
            Ok(if is_whole { Dynamic::from_int(value.as_int()?) } else { to_rhai(&value) })
        })
    };
    match count {
        1 => engine.register_fn(name, move |a: Dynamic| call(&[a])),
        2 => engine.register_fn(name, move |a: Dynamic, b: Dynamic| call(&[a, b])),
        3 => engine.register_fn(name, move |a: Dynamic, b: Dynamic, c: Dynamic| call(&[a, b, c])),
        _ => engine.register_fn(name, move |a: Dynamic, b: Dynamic, c: Dynamic, d: Dynamic, e: Dynamic| {
            call(&[a, b, c, d, e])
        }),
    }
}

fn register_vectors(engine: &mut Engine) {
    engine
        .register_type_with_name::<DVec3>("vec3")
        .register_fn("+", |a: DVec3, b: DVec3| a + b)
        .register_fn("-", |a: DVec3, b: DVec3| a - b)
        .register_fn("-", |a: DVec3| -a)
        .register_fn("*", |a: DVec3, b: DVec3| a * b)
        .register_fn("==", |a: DVec3, b: DVec3| a == b)
        .register_fn("!=", |a: DVec3, b: DVec3| a != b)
        .register_fn("*", |a: DVec3, b: Dynamic| number(&b).map(|b| a * b))
        .register_fn("*", |a: Dynamic, b: DVec3| number(&a).map(|a| a * b))
        .register_fn("/", |a: DVec3, b: Dynamic| number(&b).map(|b| a / b))
        .register_indexer_get(|vector: &mut DVec3, index: i64| item(&Value::Vector(*vector), index));
    engine.register_indexer_set(|vector: &mut DVec3, index: i64, value: Dynamic| -> Fallible<()> {
        item(&Value::Vector(*vector), index).and_then(|_| number(&value)).map(|value| vector[index as usize] = value)
    });
    for (symbol, wanted) in [("==", true), ("!=", false)] {
        engine.register_fn(symbol, move |vector: DVec3, items: Array| {
            items.iter().map(|item| number(item).ok()).eq(vector.to_array().map(Some)) == wanted
        });
    }
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        engine.register_get(name, move |vector: &mut DVec3| vector[axis]);
        engine.register_set(name, move |vector: &mut DVec3, value: Dynamic| {
            number(&value).map(|value| vector[axis] = value)
        });
    }
}

fn register_colors(engine: &mut Engine) {
    let are_equal =
        |color: Color, other: Value| Comparison::Equal.holds(&Value::Color(color), &other, 1e-6) == Ok(true);
    engine
        .register_type_with_name::<Color>("color")
        .register_indexer_get(|color: &mut Color, index: i64| item(&Value::Color(*color), index));
    for (symbol, wanted) in [("==", true), ("!=", false)] {
        engine.register_fn(symbol, move |color: Color, other: Color| are_equal(color, Value::Color(other)) == wanted);
        engine.register_fn(symbol, move |color: Color, name: ImmutableString| {
            are_equal(color, Value::text(name.as_str())) == wanted
        });
    }
    for (channel, name) in ["r", "g", "b", "a"].into_iter().enumerate() {
        engine.register_get(name, move |color: &mut Color| to_rhai(&Value::from_f32(color.0[channel])));
        engine.register_set(name, move |color: &mut Color, value: Dynamic| {
            number(&value).map(|value| color.0[channel] = if value > 0.0 { value.min(1.0) as f32 } else { 0.0 })
        });
    }
}

fn item(value: &Value, index: i64) -> Fallible<Dynamic> {
    let found = usize::try_from(index).ok().and_then(|index| value.items().nth(index));
    found
        .map(|item| to_rhai(&item))
        .ok_or_else(|| rhai::EvalAltResult::ErrorArrayBounds(value.count(), index, rhai::Position::NONE).into())
}
