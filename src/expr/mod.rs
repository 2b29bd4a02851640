//! Expressions, and the texts that they are spliced into. Parsing happens once, at load, and folds constants. The value
//! of a reference is never parsed again.

mod arithmetic;
mod eval;
mod function;
mod noise;
mod prepared;
mod template;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Limits, Problem, Result, one_of, quoted};
use crate::value::{Arithmetic, Text, Value};

pub use function::{FUNCTIONS, Function, VC_FUNCTIONS};
pub use prepared::PreparedTexts;
pub use template::{Syntax, is_literal, parse, parse_with};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Constant(Value),
    /// The concatenation of texts.
    Join(Box<[Expr]>),
    List(Box<[Expr]>),
    /// Operators of equal precedence, applied left to right. The chain is flat, so a long sum needs no deep recursion.
    Chain(Box<Expr>, Box<[(Arithmetic, Expr)]>),
    Call(&'static Function, Box<[Expr]>),
    Variable(Box<Variable>),
    Fact(Fact),
    Parameter(Box<Parameter>),
    /// A list, and a position in it counted from 1.
    Item(Box<[Expr; 2]>),
}

/// `{$node:name}`, either part of which may be computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub node: Option<Expr>,
    pub name: Expr,
}

/// `{#name}` in the copy of a component that `create` makes. Its value is a variable of that copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Text,
    pub default: Option<Expr>,
}

impl From<Value> for Expr {
    fn from(value: Value) -> Self {
        Self::Constant(value)
    }
}

/// A built-in value that depends on the current event or on the state of the run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// An argument of the current message, counted from 1.
    Argument(usize),
    Now,
    Frame,
    Sender,
    Other,
    Point,
    Delta,
    Key,
    Speed,
    DueTime,
    Stamp,
    IsRepeat,
    Matches,
    MouseX,
    MouseY,
    MouseButton,
    MouseModifier,
    WindowWidth,
    WindowHeight,
    WallTime,
    Seed,
    LateFrames,
}

impl Fact {
    pub const OF_EVENT: &[(&str, Self)] = &[
        ("sender", Self::Sender),
        ("other", Self::Other),
        ("point", Self::Point),
        ("delta", Self::Delta),
        ("key", Self::Key),
        ("speed", Self::Speed),
        ("time", Self::DueTime),
        ("stamp", Self::Stamp),
        ("repeat", Self::IsRepeat),
        ("matches", Self::Matches),
    ];

    pub const OF_CONFIG: &[(&str, Self)] = &[
        ("current_frame", Self::Frame),
        ("mouse_x", Self::MouseX),
        ("mouse_y", Self::MouseY),
        ("mouse_button", Self::MouseButton),
        ("mouse_modifier", Self::MouseModifier),
        ("window_width", Self::WindowWidth),
        ("window_height", Self::WindowHeight),
        ("wall_time", Self::WallTime),
        ("seed", Self::Seed),
        ("late_frames", Self::LateFrames),
    ];

    /// Rhai's `event` has `name` and `args` too, which are no facts.
    pub fn of_event(name: &str) -> Result<Self> {
        Self::required(name, "an event", Self::OF_EVENT, &["name", "args"])
    }

    pub fn of_config(name: &str) -> Result<Self> {
        Self::required(name, "`config`", Self::OF_CONFIG, &[])
    }

    fn required(name: &str, owner: &str, facts: &[(&str, Self)], others: &[&str]) -> Result<Self> {
        let names = || others.iter().copied().chain(facts.iter().map(|(name, _)| *name));
        Self::named(name, facts).ok_or_else(|| {
            Problem::new(format!("{owner} has no {}", quoted(name)))
                .hint(format!("write {}", one_of(names())))
                .suggest(name, names())
        })
    }

    pub fn named(name: &str, among: &[(&str, Self)]) -> Option<Self> {
        among.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, fact)| *fact)
    }
}

/// What an expression can ask of its surroundings.
pub trait Scope {
    /// Reads a variable or attribute. With no `node`, it belongs to the script's own node.
    fn variable(&mut self, node: Option<&str>, name: &str) -> Result<Value>;
    fn fact(&mut self, fact: Fact) -> Result<Value>;
    fn parameter(&mut self, parameter: &Parameter) -> Result<Value>;
    /// What a reference gives if it could not be read.
    fn recover(&self, problem: Problem) -> Result<Value> {
        Err(problem)
    }
    /// A random number from 0 up to 1.
    fn random(&mut self) -> f64;
    fn limits(&self) -> &Limits;
}

/// The scope of a scene that is still loading. It has random numbers, but no variables and no time.
pub struct LoadScope {
    pub random: fastrand::Rng,
    pub limits: Limits,
    /// The parameters whose values were needed at load, with their defaults. `create` cannot change those.
    pub fixed_parameters: Vec<(Text, Option<Value>)>,
}

impl LoadScope {
    pub fn new(seed: u64, limits: Limits) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), limits, fixed_parameters: Vec::new() }
    }

    fn too_early<T>() -> Result<T> {
        Err(Problem::new("this value is fixed at load, before there are variables or time")
            .hint("use a constant, as in `{#name}`"))
    }
}

impl Scope for LoadScope {
    fn variable(&mut self, _: Option<&str>, _: &str) -> Result<Value> {
        Self::too_early()
    }

    fn fact(&mut self, fact: Fact) -> Result<Value> {
        match fact {
            Fact::Now | Fact::Frame => Ok(Value::Int(0)),
            _ => Self::too_early(),
        }
    }

    fn parameter(&mut self, Parameter { name, default }: &Parameter) -> Result<Value> {
        let default = default.as_ref().map(|default| default.eval(self)).transpose()?;
        if !self.fixed_parameters.iter().any(|(fixed, _)| fixed == name) {
            self.fixed_parameters.push((name.clone(), default.clone()));
        }
        default.ok_or_else(|| Problem::new(format!("the parameter {} is needed at load", quoted(name))))
    }

    fn random(&mut self) -> f64 {
        self.random.f64()
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }
}

impl Expr {
    pub fn constant(&self) -> Option<&Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    /// Whether the expression reads a variable or a [`Fact`], and so needs a running scene.
    pub fn is_live(&self) -> bool {
        self.any(|expr| matches!(expr, Self::Variable(_) | Self::Fact(_) | Self::Parameter(_)))
    }

    /// Whether only parameters keep it from being known at load.
    pub fn waits_for_parameters(&self) -> bool {
        self.is_live() && !self.any(|expr| matches!(expr, Self::Variable(_) | Self::Fact(_)))
    }

    /// Whether this expression or one inside it passes the test.
    pub fn any(&self, test: impl Fn(&Self) -> bool) -> bool {
        let mut is_found = false;
        self.visit(&mut |expr| is_found |= test(expr));
        is_found
    }

    /// Takes out all that is read from the running scene. Each such expression goes to `inputs`, and the argument of
    /// that position takes its place.
    pub fn lift_inputs(&mut self, inputs: &mut Vec<Self>) {
        match self {
            Self::Constant(_) => {}
            Self::Variable(_) | Self::Fact(_) | Self::Parameter(_) => {
                let argument = Self::Fact(Fact::Argument(inputs.len() + 1));
                inputs.push(std::mem::replace(self, argument));
            }
            Self::Join(items) | Self::List(items) | Self::Call(_, items) => {
                items.iter_mut().for_each(|item| item.lift_inputs(inputs))
            }
            Self::Chain(first, rest) => {
                first.lift_inputs(inputs);
                rest.iter_mut().for_each(|(_, operand)| operand.lift_inputs(inputs));
            }
            Self::Item(operands) => operands.iter_mut().for_each(|operand| operand.lift_inputs(inputs)),
        }
    }

    /// Calls `visitor` on this expression and on every one inside it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        self.for_each_operand(&mut |operand| operand.visit(visitor));
    }

    fn for_each_operand<'a>(&'a self, visitor: &mut dyn FnMut(&'a Expr)) {
        match self {
            Self::Constant(_) | Self::Fact(_) | Self::Parameter(_) => {}
            Self::Join(items) | Self::List(items) | Self::Call(_, items) => items.iter().for_each(visitor),
            Self::Chain(first, rest) => [&**first].into_iter().chain(rest.iter().map(|link| &link.1)).for_each(visitor),
            Self::Variable(variable) => variable.node.iter().chain([&variable.name]).for_each(visitor),
            Self::Item(operands) => operands.iter().for_each(visitor),
        }
    }
}
