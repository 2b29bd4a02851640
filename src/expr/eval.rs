//! Evaluates expressions, at load to fold constants and at run time for the rest.

use std::fmt::Write;

use smallvec::SmallVec;

use super::function::multiply_matrices;
use super::{Expr, LoadScope, Scope, Variable};
use crate::diagnostic::{Cause, Limit, Limits, Result};
use crate::value::{Arithmetic, Value};

impl Expr {
    #[inline]
    pub fn eval(&self, scope: &mut impl Scope) -> Result<Value> {
        match self {
            Self::Constant(value) => Ok(value.clone()),
            _ => self.compute(scope),
        }
    }

    /// As [`eval`](Self::eval), but the scope is not asked to recover from a reference that cannot be read.
    #[inline]
    fn look_up(&self, scope: &mut impl Scope) -> Result<Value> {
        match self {
            Self::Fact(fact) => scope.fact(*fact),
            Self::Variable(variable) => variable.read(scope),
            _ => self.eval(scope),
        }
    }

    fn compute(&self, scope: &mut impl Scope) -> Result<Value> {
        match self {
            Self::Constant(value) => Ok(value.clone()),
            Self::Fact(_) | Self::Variable(_) => self.look_up(scope).or_else(|problem| scope.recover(problem)),
            Self::Parameter(parameter) => scope.parameter(parameter),
            Self::Item(operands) => match operands[0].look_up(scope) {
                Ok(list) => list.item_at(&operands[1].eval(scope)?),
                Err(problem) => scope.recover(problem),
            },
            Self::Join(pieces) => {
                let mut text = String::with_capacity(32);
                for piece in pieces {
                    let _ = write!(text, "{}", piece.eval(scope)?);
                    scope.limits().check(Limit::TextBytes, text.len() as u64)?;
                }
                Ok(Value::text(text))
            }
            Self::List(parts) => {
                let mut items = SmallVec::<[Value; 4]>::new();
                for part in parts {
                    match part.eval(scope)? {
                        several if several.is_several() => items.extend(several.items()),
                        single => items.push(single),
                    }
                    scope.limits().check(Limit::TextBytes, size_of_val(&items[..]) as u64)?;
                }
                Ok(Value::List(items.into_iter().collect()))
            }
            Self::Chain(first, rest) => rest.iter().try_fold(first.eval(scope)?, |left, (operator, right)| {
                let right = right.eval(scope)?;
                match operator {
                    Arithmetic::Multiply if left.count() == 16 && right.is_several() => {
                        multiply_matrices(&left, &right)
                    }
                    _ => operator.apply(&left, &right),
                }
            }),
            Self::Call(function, operands) => {
                let mut values = SmallVec::<[Value; 3]>::new();
                for operand in operands {
                    values.push(operand.eval(scope)?);
                }
                function.call(&values, || scope.random())
            }
        }
    }

    /// Folds the expression to a constant if all its operands are constant. If that fails, the error is left for run
    /// time, unless a limit was exceeded.
    pub(super) fn folded(self, limits: &Limits) -> Result<Self> {
        let mut is_constant = !matches!(&self, Self::Variable(_) | Self::Fact(_) | Self::Parameter(_));
        is_constant &= !matches!(&self, Self::Call(function, _) if function.is_random());
        self.for_each_operand(&mut |operand| is_constant &= operand.constant().is_some());
        if !is_constant {
            return Ok(self);
        }
        match self.eval(&mut LoadScope::new(0, *limits)) {
            Ok(value) => Ok(Self::Constant(value)),
            Err(problem) if problem.cause == Cause::Limit => Err(problem),
            Err(_) => Ok(self),
        }
    }
}

impl Variable {
    fn read(&self, scope: &mut impl Scope) -> Result<Value> {
        let node = self.node.as_ref().map(|node| node.eval(scope)).transpose()?.map(|node| node.to_text());
        let name = self.name.eval(scope)?.to_text();
        scope.variable(node.as_deref(), &name)
    }
}
