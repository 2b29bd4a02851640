//! The steps of a VC command: actions, loops and conditions.

use std::rc::Rc;
use std::sync::Arc;

use super::expressions::{evaluate, number};
use super::{Call, Outcome, Runtime};
use crate::diagnostic::{Limit, Span};
use crate::expr::Expr;
use crate::scene::{Act, Action, Condition, Formula, Step};
use crate::value::Counter;
use crate::world::core::NodeId;
use crate::world::systems::timers::Task;

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
}

impl Runtime {
    #[inline]
    pub(super) fn run_command(self: &Rc<Self>, steps: &[Step], call: Call, span: &Span) -> Outcome<()> {
        self.steps(steps, call, span).map(|_| ())
    }

    /// Runs an `<action>` from the network, on the root.
    pub fn run_received_act(self: &Rc<Self>, act: Act) {
        let (node, event) = (self.state().core.named_root(), self.state().core.event());
        self.guarded(|| self.act(&Arc::new(act), Call { node, event: &event }));
    }

    /// Carries out actions that belong to no command, so that a fault in one spares the rest.
    pub(super) fn perform_each<'a>(self: &Rc<Self>, node: NodeId, actions: impl IntoIterator<Item = &'a Action>) {
        let event = self.state().core.event();
        for action in actions {
            self.guarded(|| self.perform_all(std::slice::from_ref(action), None, Call { node, event: &event }));
        }
    }

    fn steps(self: &Rc<Self>, steps: &[Step], call: Call, span: &Span) -> Outcome<Flow> {
        let run_all = || {
            for step in steps {
                if self.forgive_missing(self.step(step, call))? == Some(Flow::Break) {
                    return Ok(Flow::Break);
                }
            }
            Ok(Flow::Next)
        };
        self.nested(1, || span.clone(), run_all)
    }

    #[inline]
    fn step(self: &Rc<Self>, step: &Step, call: Call) -> Outcome<Flow> {
        match step {
            Step::Act(act) => self.act(act, call)?,
            Step::Break => return Ok(Flow::Break),
            Step::If { condition, then, otherwise } => {
                let steps = if self.holds(condition, call)? { then } else { otherwise };
                return self.steps(steps, call, &condition.left.span);
            }
            Step::While { condition, steps } => {
                while self.holds(condition, call)? && self.pass(steps, call, &condition.left.span)? == Flow::Next {}
            }
            Step::Repeat { counter, range, steps } => {
                let placed = |problem| (problem, counter.span.clone());
                let name = evaluate(&mut self.state_mut(), counter, call)?.to_text();
                let [begin, end, step] = range.each_ref().map(|bound| number(&mut self.state_mut(), bound, call));
                for value in Counter::new(begin?, end?, step?).map_err(placed)?.values() {
                    self.state_mut().set_named(call.node, &name, &value).map_err(placed)?;
                    if self.pass(steps, call, &counter.span)? == Flow::Break {
                        break;
                    }
                }
            }
        }
        Ok(Flow::Next)
    }

    fn holds(&self, condition: &Condition, call: Call) -> Outcome<bool> {
        /// Numbers this close are equal, so that 0.1 + 0.2 equals 0.3.
        const TOLERANCE: f64 = 1e-9;
        let state = &mut *self.state_mut();
        let (left, right) = (evaluate(state, &condition.left, call)?, evaluate(state, &condition.right, call)?);
        condition.comparison.holds(&left, &right, TOLERANCE).map_err(|problem| (problem, condition.left.span.clone()))
    }

    /// Runs one pass of a loop, which counts against the `steps` limit.
    fn pass(self: &Rc<Self>, steps: &[Step], call: Call, span: &Span) -> Outcome<Flow> {
        self.passes.update(|passes| passes + 1);
        self.state()
            .scene()
            .limits
            .check(Limit::Steps, self.passes.get())
            .map_err(|problem| (problem, span.clone()))?;
        self.steps(steps, call, span)
    }

    #[inline]
    fn act(self: &Rc<Self>, act: &Arc<Act>, call: Call) -> Outcome<()> {
        if let Some(delay) = &act.delay {
            let seconds = number(&mut self.state_mut(), delay, call)?;
            if seconds > 0.0 {
                return self.act_later(act, seconds, &delay.span, call);
            }
        }
        self.perform_all(&act.actions, act.target.as_ref(), call)
    }

    fn act_later(&self, act: &Arc<Act>, seconds: f64, span: &Span, call: Call) -> Outcome<()> {
        let act = if act.is_immediate { Arc::new(self.evaluated_now(act, call)?) } else { act.clone() };
        let (state, task) = (&mut *self.state_mut(), Task::Act(act, call.event.clone()));
        let delayed = state.systems.timers.delay(&mut state.core, call.node, call.event, seconds, task);
        delayed.map_err(|problem| (problem, span.clone()))
    }

    /// A copy of an `<action>` in which every expression has become its present value.
    fn evaluated_now(&self, act: &Act, call: Call) -> Outcome<Act> {
        let fix = |formula: &mut Formula| {
            let value = evaluate(&mut self.state_mut(), formula, call);
            value.map(|value| formula.expr = Expr::Constant(value))
        };
        let mut fixed = Act { actions: Vec::new(), ..act.clone() };
        fixed.target.iter_mut().try_for_each(|target| fix(&mut target.name))?;
        for mut action in act.actions.iter().cloned() {
            if self.forgive_missing(action.operands.iter_mut().try_for_each(fix))?.is_some() {
                fixed.actions.push(action);
            }
        }
        Ok(fixed)
    }
}
