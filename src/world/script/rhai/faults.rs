//! Turns an error in a running script into a message that says where, and what to write.

use rhai::EvalAltResult as Error;

use super::{Fallible, Interpreter, throw};
use crate::diagnostic::{Limit, Limits, Problem, quoted};
use crate::scene::{Code, OWN_NAMES, Usage};
use crate::world::script::Fault;

const USE_A_VARIABLE: &str =
    "keep a changing value in a `<scalar>` or a `<table>`; even a `let` in a `<rhai>` is fixed";

/// Lets a script print a fault that it has caught, and makes a fault of Rhai's `sleep`.
pub(super) fn register(engine: &mut rhai::Engine) {
    let no_sleep = || -> Fallible<()> {
        Err(throw(Problem::new("a script cannot sleep").hint("use `after(seconds, \"message\")`")))
    };
    engine
        .register_type_with_name::<Problem>("error")
        .register_fn("to_string", |problem: Problem| problem.message.clone())
        .register_fn("print", |problem: Problem| problem.message.clone())
        .register_fn("sleep", move |_: i64| no_sleep())
        .register_fn("sleep", move |_: f64| no_sleep());
}

impl Interpreter {
    pub(super) fn explain(&self, mut error: Error, running: &Code) -> Fault {
        let mut position = error.position();
        while let Error::ErrorInFunctionCall(_, _, inner, _) = error {
            error = *inner;
            position = error.position().or_else(position);
        }
        let limits = self.bridge.0.runtime.upgrade().map(|runtime| runtime.state().scene().limits).unwrap_or_default();
        (self.reword(error, &limits), self.bridge.0.lines.span(running, position))
    }

    fn reword(&self, mut error: Error, limits: &Limits) -> Problem {
        let plain = Problem::new(format!("Rhai: {}", error.clear_position()));
        match error {
            Error::ErrorRuntime(thrown, _) => thrown.try_cast().unwrap_or(plain),
            Error::ErrorTooManyOperations(_) => limits.refusal(Limit::Steps),
            Error::ErrorDataTooLarge(..) => limits.refusal(Limit::TextBytes),
            Error::ErrorTerminated(..) => limits.refusal(Limit::Memory).about("this script's values"),
            Error::ErrorStackOverflow(_) => limits.refusal(Limit::Depth),
            Error::ErrorVariableNotFound(name, _) => Problem::new(format!("there is no variable {}", quoted(&name)))
                .hint(format!("write `me.{name}` for the node's, or declare it with `let`"))
                .suggest(&name, OWN_NAMES.into_iter().chain(self.bridge.0.globals.borrow().keys().map(String::as_str))),
            Error::ErrorFunctionNotFound(complaint, _) if !complaint.contains('(') => {
                Problem::new(format!("Rhai: {complaint}"))
            }
            Error::ErrorFunctionNotFound(signature, _) => {
                let signature = signature
                    .replace("&str | ImmutableString | String", "text")
                    .replace("i64", "whole number")
                    .replace("f64", "fraction");
                let name = signature.split(' ').next().unwrap_or_default();
                match Usage::hint(Problem::new(format!("there is no function {}", quoted(&signature))), name) {
                    Ok(problem) => problem,
                    Err(problem) => {
                        let ours = Usage::all().map(|usage| -> &str { usage.name() });
                        let known = ours.chain(self.functions.iter().map(String::as_str));
                        let hint = if signature.contains("fraction") {
                            "check its name; if it needs a whole number, use `.to_int()`"
                        } else {
                            "check its name, and the number and types of its arguments"
                        };
                        problem.hint(hint).suggest(
                            name,
                            known.filter(|known| strsim::osa_distance(known, name) < 3 && *known != name),
                        )
                    }
                }
            }
            Error::ErrorMismatchDataType(wanted, found, _) if !wanted.is_empty() && !found.is_empty() => {
                wrong_type(&wanted, &found)
            }
            Error::ErrorAssignmentToConstant(name, _) if OWN_NAMES.contains(&name.as_str()) => {
                Problem::new(format!("{} can only be read", quoted(&name))).hint("copy it to a variable with `let`")
            }
            Error::ErrorAssignmentToConstant(name, _) if !name.is_empty() => {
                Problem::new(format!("{} is a constant", quoted(&name))).hint(USE_A_VARIABLE)
            }
            Error::ErrorNonPureMethodCallOnConstant(..) => plain.hint(USE_A_VARIABLE),
            Error::ErrorArrayBounds(..) => plain.hint("arrays and `event.args` count from 0"),
            _ => plain,
        }
    }
}

/// `wanted` and `found` are Rhai's names for types, and it names numbers as Rust does.
fn wrong_type(wanted: &str, found: &str) -> Problem {
    let problem = Problem::new(format!("expected {}, but found {}", in_words(wanted), in_words(found)));
    match (wanted, found) {
        ("i64", "f64") => problem.hint("make it whole with `.to_int()`"),
        ("bool", _) => problem.hint("compare it, as in `x != 0`"),
        _ => problem,
    }
}

fn in_words(type_name: &str) -> String {
    match type_name {
        "i64" => "a whole number".into(),
        "f64" => "a fraction".into(),
        "string" => "text".into(),
        "bool" => "`true` or `false`".into(),
        _ => quoted(type_name),
    }
}
