//! Makes `**` give the same bits on every system. Rhai works it out with the system's library, and asks no registered
//! function about two numbers. So an operator is inserted after each `**`, which wraps the exponent in a type of ours.

use rhai::{Dynamic, Engine};

use super::Fallible;
use super::values::number;

/// Goes after `**`, and binds just more tightly.
pub const EXPONENT: &str = " 0 __exponent ";
/// Goes after `**=`, and takes the whole expression.
pub const WHOLE_EXPONENT: &str = " 0 __whole_exponent ";

#[derive(Clone)]
struct Exponent(Dynamic);

pub fn register(engine: &mut Engine, loosest: u8) {
    const PRECEDENCE_OF_POWER: u8 = 190;
    for (name, precedence) in [("__exponent", PRECEDENCE_OF_POWER + 1), ("__whole_exponent", loosest)] {
        engine.register_custom_operator(name, precedence).expect("the name is free");
        engine.register_fn(name, |_: i64, value: Dynamic| Exponent(value));
    }
    engine
        .register_fn("**", |base: Dynamic, Exponent(exponent)| power(&base, &exponent))
        // In `a ** b ** c`, the `b` has been wrapped too.
        .register_fn("**", |Exponent(base), Exponent(exponent)| power(&base, &exponent).map(Exponent));
}

fn power(base: &Dynamic, exponent: &Dynamic) -> Fallible<Dynamic> {
    let (Ok(x), Ok(y)) = (base.as_int(), exponent.as_int()) else {
        return Ok(libm::pow(number(base)?, number(exponent)?).into());
    };
    let whole = u32::try_from(y).ok().and_then(|y| x.checked_pow(y)).map(Dynamic::from_int);
    let fault = if y < 0 { "Integer raised to a negative power" } else { "Exponential overflow" };
    whole.ok_or_else(|| {
        rhai::EvalAltResult::ErrorArithmetic(format!("{fault}: {x} ** {y}"), rhai::Position::NONE).into()
    })
}
