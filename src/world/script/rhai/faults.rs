//! Turns an error in a running script into a message that says where, and what to write.

use std::sync::Arc;

use rhai::{AST, EvalAltResult as Error, Position};

use super::Interpreter;
use super::functions::USAGES;
use super::handles::OWN_NAMES;
use crate::diagnostic::{Limit, Limits, Problem, quoted};
use crate::scene::Code;
use crate::world::script::Fault;

impl Interpreter {
    pub(super) fn explain(&self, mut error: Error, handler: &Arc<Code>, ast: &AST) -> Fault {
        let (mut code, mut place) = (handler, (handler, error.position()));
        while let Error::ErrorInFunctionCall(name, _, inner, _) = error {
            let is_own = ast.iter_functions().any(|function| function.name == name);
            code = if is_own { handler } else { self.homes.get(&name).unwrap_or(code) };
            error = *inner;
            if error.position() != Position::NONE {
                place = (code, error.position());
            }
        }
        let limits = self.bridge.0.runtime.upgrade().map(|runtime| runtime.state().scene().limits).unwrap_or_default();
        (self.reword(error, &limits), super::span_at(place.0, place.1))
    }

    fn reword(&self, mut error: Error, limits: &Limits) -> Problem {
        let plain = Problem::new(format!("Rhai: {}", error.clear_position()));
        match error {
            Error::ErrorRuntime(thrown, _) => thrown.try_cast().unwrap_or(plain),
            Error::ErrorTooManyOperations(_) => limits.refusal(Limit::Steps),
            Error::ErrorDataTooLarge(..) => limits.refusal(Limit::TextBytes),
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
                let name_in = |usage: &'static str| usage.split('(').next().unwrap_or(usage);
                let problem = Problem::new(format!("there is no function {}", quoted(&signature)));
                match USAGES.iter().find(|usage| name_in(usage) == name) {
                    Some(usage) if name == "send" => problem.hint(format!("call it on a node, as `me.{usage}`")),
                    Some(usage) => problem.hint(format!("call it as `{usage}`")),
                    None => {
                        let known = USAGES
                            .iter()
                            .map(|usage| -> &str { name_in(usage) })
                            .chain(self.homes.keys().map(String::as_str));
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
            Error::ErrorMismatchDataType(wanted, found, _) if wanted == "i64" && found == "f64" => {
                plain.hint("make it whole with `.to_int()`")
            }
            Error::ErrorMismatchDataType(wanted, ..) if wanted == "bool" => plain.hint("compare it, as in `x != 0`"),
            Error::ErrorArrayBounds(..) => plain.hint("arrays and `event.args` count from 0"),
            _ => plain,
        }
    }
}
