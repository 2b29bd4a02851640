//! The texts in attributes: expressions, patterns and colours.

use super::low_limits;
use crate::diagnostic::{Limits, Problem, Result};
use crate::expr::{self, Fact, Scope, Syntax};
use crate::value::pattern::{matches_address, matches_name, matches_text};
use crate::value::{Color, Value};

/// The first letter of a name picks its value. The values cover each type and its extremes.
fn named(name: &str) -> Result<Value> {
    Ok(match name.chars().next() {
        Some('b') => Value::Bool(true),
        Some('c') => Value::Color(Color::LIGHT_GREY),
        Some('e') => Value::list([]),
        Some('h') => Value::Number(f64::MAX),
        Some('l') => Value::Int(i64::MIN),
        Some('m') => Value::list((0..16).map(|at| Value::Int(at * at % 7))),
        Some('t') => Value::text("é (1, {$x}"),
        Some('v') => Value::Vector(glam::DVec3::X),
        Some('z') | None => return Err(Problem::missing("there is no such name")),
        Some(_) => Value::Int(2),
    })
}

struct Pretend(Limits);

impl Scope for Pretend {
    fn variable(&mut self, _: Option<&str>, name: &str) -> Result<Value> {
        named(name)
    }

    fn fact(&mut self, fact: Fact) -> Result<Value> {
        named(if fact == Fact::Point { "vector" } else { "number" })
    }

    fn parameter(&mut self, parameter: &expr::Parameter) -> Result<Value> {
        self.variable(None, &parameter.name)
    }

    fn random(&mut self) -> f64 {
        0.5
    }

    fn limits(&self) -> &Limits {
        &self.0
    }
}

pub fn expression(bytes: &[u8]) -> bool {
    let (source, limits) = (String::from_utf8_lossy(bytes), low_limits());
    let mut has_value = false;
    for syntax in [Syntax::Text, Syntax::Label, Syntax::Prose, Syntax::Number, Syntax::List, Syntax::Words, Syntax::Any]
    {
        match expr::parse(&source, syntax, &|name| named(name).map(Into::into), &limits)
            .and_then(|expr| expr.eval(&mut Pretend(limits)))
        {
            Ok(value) => {
                assert!(value.items().all(|item| !matches!(item, Value::Number(number) if !number.is_finite())));
                has_value = true;
            }
            Err(problem) => assert!(problem.within.clone().is_none_or(|range| source.get(range).is_some())),
        }
    }
    has_value
}

/// The first line is a colour, numbers or a pattern. The rest is a name to match.
pub fn value(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (first, name) = text.split_once('\n').unwrap_or((&text, ""));
    let value = Value::from_word(first);
    let color = value.as_color();
    assert!(color.iter().flat_map(|color| color.0).all(|channel| (0.0..=1.0).contains(&channel)), "{color:?}");
    assert!(value.as_numbers().iter().flatten().all(|number| number.is_finite()));
    let is_match = matches_text(first, name);
    assert!(!is_match || matches_text(&format!("*{first}*"), &format!("a{name}z")));
    is_match | matches_name(first, name) | matches_address(first, name) | color.is_ok()
}
