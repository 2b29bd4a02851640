//! Runs handlers and the steps of VC commands. A fault stops one command; something that is
//! missing costs only the action or step that named it.

mod actions;
mod scope;
mod setters;

use std::rc::Rc;
use std::sync::Arc;

use super::mailbox::Event;
use super::rosters::Role;
use super::timers::Waiting;
use super::{NodeId, Runtime, State};
use crate::diagnostic::{Cause, Limit, Problem, Span};
use crate::scene::{Act, Action, Body, Condition, Formula, Handler, Step, Trigger};
use crate::value::Counter;

pub use actions::typed_arguments;

pub type Fault = (Problem, Span);
pub type Outcome<T> = Result<T, Fault>;

/// Whose script is running, and why.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub node: NodeId,
    pub event: &'a Event,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
}

impl Runtime {
    pub(super) fn run(self: &Rc<Self>, node: NodeId, handler: &Handler, event: &Event) {
        let call = Call { node, event };
        self.guarded(|| match &handler.body {
            Body::Steps(steps) => self.steps(steps, call, &handler.span).map(|_| ()),
            Body::Rhai(code, moment) => self.run_rhai(code, *moment, call),
            Body::Start(animate) => self.state.borrow_mut().start_animation(animate, call),
            Body::Stop(animate) => self.state.borrow_mut().stop_animation(animate, call),
        });
    }

    /// Runs a handler if its node is on and in the right state.
    pub(super) fn run_if_ready(self: &Rc<Self>, node: NodeId, handler: &Handler, event: &Event) {
        let is_ready = self
            .state
            .borrow()
            .graph
            .get(node)
            .is_some_and(|node| !node.is_off && handler.accepts_state(&node.attributes.state));
        if is_ready {
            self.run(node, handler, event);
        }
    }

    /// Runs each of a node's handlers that has this trigger, with the state read once.
    pub(super) fn run_all(self: &Rc<Self>, id: NodeId, trigger: &Trigger, event: &Event) {
        let state = self.state.borrow();
        let Some(node) = state.graph.get(id).filter(|node| !node.is_off) else { return };
        let (Some(logic), node_state) = (node.logic.clone(), node.attributes.state.clone()) else { return };
        drop(state);
        let handlers = logic
            .handlers
            .all()
            .iter()
            .filter(|handler| handler.trigger == *trigger && handler.accepts_state(&node_state));
        handlers.for_each(|handler| self.run(id, handler, event));
    }

    pub(super) fn run_roster(self: &Rc<Self>, role: &Role, trigger: &Trigger) {
        let (nodes, event) = (self.state.borrow().rosters.list(role), self.state.borrow().event());
        nodes.into_iter().for_each(|node| self.run_all(node, trigger, &event));
    }

    /// Runs an action whose delay is over.
    pub(super) fn run_act(self: &Rc<Self>, node: NodeId, act: &Act, event: &Event) {
        self.guarded(|| self.perform_all(&act.actions, act.target.as_ref(), Call { node, event }));
    }

    /// Runs an action from the network, on the root.
    pub(super) fn run_foreign_act(self: &Rc<Self>, act: Act, event: &Event) {
        let root = self.state.borrow().find("root", NodeId::ROOT).unwrap_or(NodeId::ROOT);
        self.guarded(|| self.act(&Arc::new(act), Call { node: root, event }));
    }

    /// Carries out actions that belong to no command, so that a fault in one spares the rest.
    pub(super) fn perform_alone<'a>(self: &Rc<Self>, node: NodeId, actions: impl IntoIterator<Item = &'a Action>) {
        let event = self.state.borrow().event();
        for action in actions {
            self.guarded(|| self.perform_all(std::slice::from_ref(action), None, Call { node, event: &event }));
        }
    }

    /// Gives an outermost script a fresh budget, and reports its fault.
    #[inline]
    fn guarded(&self, script: impl FnOnce() -> Outcome<()>) {
        {
            let mailbox = &mut self.state.borrow_mut().mailbox;
            if mailbox.depth == 0 {
                mailbox.steps = 0;
            }
        }
        if let Err((problem, span)) = script() {
            self.state.borrow_mut().fault(problem, &span);
        }
    }

    /// Runs `inner` one level deeper. A `weight` above 1 stands for more stack than a step takes.
    #[inline]
    pub(super) fn nested<T>(
        &self,
        weight: u64,
        span: impl FnOnce() -> Span,
        inner: impl FnOnce() -> Outcome<T>,
    ) -> Outcome<T> {
        {
            let state = &mut *self.state.borrow_mut();
            let fits = state.scene.limits.check(Limit::Depth, state.mailbox.depth + 1);
            fits.map_err(|problem| (state.name_the_loop(problem), span()))?;
            state.mailbox.depth += weight;
        }
        let outcome = inner();
        self.state.borrow_mut().mailbox.depth -= weight;
        outcome
    }

    fn steps(self: &Rc<Self>, steps: &[Step], call: Call, span: &Span) -> Outcome<Flow> {
        self.nested(
            1,
            || span.clone(),
            || {
                for step in steps {
                    if self.let_off(self.step(step, call))? == Some(Flow::Break) {
                        return Ok(Flow::Break);
                    }
                }
                Ok(Flow::Next)
            },
        )
    }

    /// Reports something missing and carries on; any other fault goes up.
    #[inline]
    fn let_off<T>(&self, outcome: Outcome<T>) -> Outcome<Option<T>> {
        match outcome {
            Err((problem, span)) if problem.cause == Cause::Missing => {
                self.state.borrow_mut().fault(problem, &span);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    #[inline]
    fn step(self: &Rc<Self>, step: &Step, call: Call) -> Outcome<Flow> {
        match step {
            Step::Act(act) => self.act(act, call)?,
            Step::Break => return Ok(Flow::Break),
            Step::If { condition, then, otherwise } => {
                let holds = self.state.borrow_mut().holds(condition, call)?;
                return self.steps(if holds { then } else { otherwise }, call, &condition.left.span);
            }
            Step::While { condition, steps } => {
                let span = &condition.left.span;
                while { self.state.borrow_mut().holds(condition, call)? } && self.pass(steps, call, span)? == Flow::Next
                {
                }
            }
            Step::Repeat { counter, range, steps } => {
                let placed = |problem| (problem, counter.span.clone());
                let name = self.state.borrow_mut().evaluate(counter, call)?.to_text();
                let [begin, end, step] = range.each_ref().map(|bound| self.state.borrow_mut().number(bound, call));
                for value in Counter::new(begin?, end?, step?).map_err(placed)?.values() {
                    self.state.borrow_mut().set_named(call.node, &name, &value).map_err(placed)?;
                    if self.pass(steps, call, &counter.span)? == Flow::Break {
                        break;
                    }
                }
            }
        }
        Ok(Flow::Next)
    }

    fn pass(self: &Rc<Self>, steps: &[Step], call: Call, span: &Span) -> Outcome<Flow> {
        {
            let state = &mut *self.state.borrow_mut();
            state.mailbox.steps += 1;
            state.scene.limits.check(Limit::Steps, state.mailbox.steps).map_err(|problem| (problem, span.clone()))?;
        }
        self.steps(steps, call, span)
    }

    #[inline]
    fn act(self: &Rc<Self>, act: &Arc<Act>, call: Call) -> Outcome<()> {
        if let Some(delay) = &act.delay {
            let seconds = self.state.borrow_mut().number(delay, call)?;
            if seconds > 0.0 {
                return self.act_later(act, seconds, &delay.span, call);
            }
        }
        self.perform_all(&act.actions, act.target.as_ref(), call)
    }

    fn act_later(&self, act: &Arc<Act>, seconds: f64, span: &Span, call: Call) -> Outcome<()> {
        let act = if act.is_immediate { Arc::new(self.evaluated_now(act, call)?) } else { act.clone() };
        let waiting = Waiting::Act(act, call.event.clone());
        self.state
            .borrow_mut()
            .delay(call.node, call.event, seconds, waiting)
            .map_err(|problem| (problem, span.clone()))
    }

    fn evaluated_now(&self, act: &Act, call: Call) -> Outcome<Act> {
        let fix = |formula: &mut Formula| {
            let value = self.state.borrow_mut().evaluate(formula, call);
            value.map(|value| formula.expr = crate::expr::Expr::Constant(value))
        };
        let mut fixed = Act { actions: Vec::new(), ..act.clone() };
        fixed.target.iter_mut().try_for_each(|target| fix(&mut target.name))?;
        for mut action in act.actions.iter().cloned() {
            if self.let_off(action.operands.iter_mut().try_for_each(fix))?.is_some() {
                fixed.actions.push(action);
            }
        }
        Ok(fixed)
    }
}

impl State {
    fn holds(&mut self, condition: &Condition, call: Call) -> Outcome<bool> {
        /// So that 0.1 + 0.2 equals 0.3.
        const TOLERANCE: f64 = 1e-9;
        let (left, right) = (self.evaluate(&condition.left, call)?, self.evaluate(&condition.right, call)?);
        condition.comparison.holds(&left, &right, TOLERANCE).map_err(|problem| (problem, condition.left.span.clone()))
    }
}
