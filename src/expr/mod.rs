//! Expressions and the texts they are spliced into. Parsing happens once, at load, and folds
//! whatever is constant. What a reference yields is a value: it is never parsed again.

mod arithmetic;
mod eval;
mod function;
mod template;
#[cfg(test)]
mod tests;

use crate::diagnostic::{Limits, Result};
use crate::value::{Arithmetic, Value};

pub use function::{FUNCTIONS, Function};
pub use template::{Syntax, parse};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Constant(Value),
    /// Texts, run together.
    Join(Box<[Expr]>),
    List(Box<[Expr]>),
    /// Operators of one precedence, left to right. Being flat, a long sum needs no deep recursion.
    Chain(Box<Expr>, Box<[(Arithmetic, Expr)]>),
    Call(&'static Function, Box<[Expr]>),
    Variable(Box<Variable>),
    Fact(Fact),
    /// A list, and a position in it counted from 1.
    Item(Box<[Expr; 2]>),
}

/// `{$node:name}`, either part of which may be computed.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub node: Option<Expr>,
    pub name: Expr,
}

/// Something about the moment at which an expression is evaluated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    /// Counted from 1.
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
    /// With no `node`, a variable or attribute of the script's own.
    fn variable(&mut self, node: Option<&str>, name: &str) -> Result<Value>;
    fn fact(&mut self, fact: Fact) -> Result<Value>;
    /// From 0 up to 1.
    fn random(&mut self) -> f64;
    fn limits(&self) -> &Limits;
}

/// The scope of a scene that is still loading: there is chance, but no variables and no time.
pub struct AtLoad {
    pub random: fastrand::Rng,
    pub limits: Limits,
}

impl AtLoad {
    fn too_early<T>() -> Result<T> {
        Err(crate::diagnostic::Problem::new("this value is fixed at load, before there are variables or time")
            .hint("use a constant, as in `{#name}`"))
    }
}

impl Scope for AtLoad {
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

    /// Whether it reads variables or the moment, and so needs a running scene.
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
