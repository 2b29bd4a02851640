//! Expressions, and the texts that they are spliced into. Parsing happens once, at load, and folds constants. The value
//! of a reference is never parsed again.

mod arithmetic;
mod eval;
mod function;
mod template;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Limits, Result};
use crate::value::{Arithmetic, Value};

pub use function::{FUNCTIONS, Function};
pub use template::{Syntax, parse};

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
    /// A list, and a position in it counted from 1.
    Item(Box<[Expr; 2]>),
}

/// `{$node:name}`, either part of which may be computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub node: Option<Expr>,
    pub name: Expr,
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
    MouseX,
    MouseY,
    MouseButton,
    MouseModifier,
    WindowWidth,
    WindowHeight,
    WallTime,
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
    ];

    pub fn named(name: &str, among: &[(&str, Self)]) -> Option<Self> {
        among.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, fact)| *fact)
    }
}

/// What an expression can ask of its surroundings.
pub trait Scope {
    /// Reads a variable or attribute. With no `node`, it belongs to the script's own node.
    fn variable(&mut self, node: Option<&str>, name: &str) -> Result<Value>;
    fn fact(&mut self, fact: Fact) -> Result<Value>;
    /// A random number from 0 up to 1.
    fn random(&mut self) -> f64;
    fn limits(&self) -> &Limits;
}

/// The scope of a scene that is still loading. It has random numbers, but no variables and no time.
pub struct LoadScope {
    pub random: fastrand::Rng,
    pub limits: Limits,
}

impl LoadScope {
    fn too_early<T>() -> Result<T> {
        Err(crate::diagnostic::Problem::new("this value is fixed at load, before there are variables or time")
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
        let mut is_live = false;
        self.visit(&mut |expr| is_live |= matches!(expr, Self::Variable(_) | Self::Fact(_)));
        is_live
    }

    /// Calls `visitor` on this expression and on every one inside it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        self.for_each_operand(&mut |operand| operand.visit(visitor));
    }

    fn for_each_operand<'a>(&'a self, visitor: &mut dyn FnMut(&'a Expr)) {
        match self {
            Self::Constant(_) | Self::Fact(_) => {}
            Self::Join(items) | Self::List(items) | Self::Call(_, items) => items.iter().for_each(visitor),
            Self::Chain(first, rest) => [&**first].into_iter().chain(rest.iter().map(|link| &link.1)).for_each(visitor),
            Self::Variable(variable) => variable.node.iter().chain([&variable.name]).for_each(visitor),
            Self::Item(operands) => operands.iter().for_each(visitor),
        }
    }
}
