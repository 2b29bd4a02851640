//! Arms timed triggers, and runs what is due.

use std::rc::Rc;
use std::sync::Arc;

use super::expressions::number;
use super::{Call, Outcome, Runtime, report};
use crate::diagnostic::Problem;
use crate::expr::Expr;
use crate::scene::{Formula, Handler, Trigger};
use crate::value::{FRAMES_PER_SECOND, SAME_TIME};
use crate::world::core::{Channel, Event, Role};
use crate::world::state::State;
use crate::world::systems::timers::{Round, Task, Tick, Timer};

/// A shorter period would spend every frame on its ticks.
const SHORTEST_PERIOD: f64 = 1e-4;

impl Runtime {
    /// Arms a node's timed triggers. One whose only time is past runs at once.
    pub(super) fn start_timers(self: &Rc<Self>, call: Call) {
        let prototype = self.state().core[call.node].prototype.clone();
        for handler in prototype.handlers() {
            let is_past = arm(&mut self.state_mut(), handler, call).is_some();
            if is_past {
                self.run_if_ready(handler, call);
            }
        }
    }

    /// Runs the timers that are due, and then the handlers of every frame.
    pub fn fire_timers(self: &Rc<Self>) {
        let last_frame = self.state().now() - 1.0 / FRAMES_PER_SECOND;
        follow_periods(&mut self.state_mut(), last_frame);
        let (mut round, mut first_change) = (self.state().systems.timers.start_round(), None);
        while let Some(Timer { node, due: time, turn, task }) = self.take_due(&mut round) {
            match task {
                Task::Trigger(handler, tick) => {
                    let call = Call { node, event: &Event { time, ..Event::default() } };
                    self.run_if_ready(&handler, call);
                    let has_changed = rearm(&mut self.state_mut(), &handler, tick, turn, call);
                    first_change = first_change.or(has_changed.then_some(time));
                }
                _ if self.state().core[node].is_off => {}
                Task::Act(act, cause) => {
                    let call = Call { node, event: &Event { time, chain: 0, ..cause } };
                    self.guarded(|| self.perform_all(&act.actions, act.target.as_ref(), call));
                }
                Task::Message(event) => {
                    self.state_mut().core.mailbox.push(node, Channel::Message, Event { time, chain: 0, ..event })
                }
            }
        }
        // A tick that changes the tempo does so at its exact time for all, and not only for its own timer.
        first_change.into_iter().for_each(|time| follow_periods(&mut self.state_mut(), time));
        if self.state().frame() > 0 {
            self.run_role(&Role::Frame, &Trigger::Frame);
        }
    }

    fn take_due(&self, round: &mut Round) -> Option<Timer> {
        let state = &mut *self.state_mut();
        state.systems.timers.take_due(&mut state.core, round)
    }
}

/// Starts a timed trigger. If it fires once and that time is past, this returns the time instead.
pub fn arm(state: &mut State, handler: &Arc<Handler>, call: Call) -> Option<f64> {
    let armed = try_to_arm(state, handler, call);
    report(&mut state.core, armed)?
}

fn try_to_arm(state: &mut State, handler: &Arc<Handler>, call: Call) -> Outcome<Option<f64>> {
    let Trigger::Timer { begin, period, .. } = &handler.trigger else { return Ok(None) };
    let (now, begin) = (state.now(), begin.as_ref().map(|begin| number(state, begin, call)).transpose()?);
    let tick = match (begin, period) {
        (Some(begin), None) if state.frame() > 0 && begin <= now + SAME_TIME => return Ok(Some(begin)),
        (Some(begin), Some(period)) if begin < now => {
            let period = seconds(state, period, call)?;
            Tick { since: begin, period, count: ((now - begin - SAME_TIME) / period).ceil(), draw: None }
        }
        (None, Some(period)) if reads_a_variable(period) => {
            let (draw, period) = (Some(state.core.random.get_seed()), seconds(state, period, call));
            // The timer waits until its period is usable.
            Tick { since: now, period: report(&mut state.core, period).unwrap_or(f64::INFINITY), count: 1.0, draw }
        }
        (None, Some(period)) => Tick { since: now, period: seconds(state, period, call)?, count: 1.0, draw: None },
        (begin, _) => Tick { since: begin.unwrap_or(now), period: 0.0, count: 0.0, draw: None },
    };
    add_tick(state, handler, tick, None, call).map(|()| None)
}

/// Waits for a trigger's next tick. Returns whether its period follows variables and has changed.
fn rearm(state: &mut State, handler: &Arc<Handler>, tick: Tick, turn: u64, call: Call) -> bool {
    let Trigger::Timer { period: Some(period), .. } = &handler.trigger else { return false };
    let (draw, period) = (tick.draw.map(|_| state.core.random.get_seed()), seconds(state, period, call));
    // A period that is bad for a moment must not silence the timer for the rest of the show.
    let period = report(&mut state.core, period).unwrap_or(tick.period.max(1.0 / FRAMES_PER_SECOND));
    let added = add_tick(state, handler, Tick { draw, ..tick.next(period) }, Some(turn), call);
    report(&mut state.core, added);
    draw.is_some() && period != tick.period
}

/// Gives each `every` that reads a variable the period that it has now, as of the time `at`.
fn follow_periods(state: &mut State, at: f64) {
    for Timer { node, turn, task, .. } in state.systems.timers.followers() {
        let Task::Trigger(handler, tick) = task else { continue };
        let (Trigger::Timer { period: Some(period), .. }, Some(draw)) = (&handler.trigger, tick.draw) else { continue };
        // A `rand` in the period keeps the number that it drew for this tick.
        let random = std::mem::replace(&mut state.core.random, fastrand::Rng::with_seed(draw));
        let period = seconds(state, period, Call { node, event: &Event { time: at, ..Event::default() } });
        state.core.random = random;
        if let Some(period) = period.ok().filter(|period| *period != tick.period) {
            state.systems.timers.remove_follower(&mut state.core, turn);
            state.systems.timers.add_tick(node, &handler, tick.retimed(period, at), Some(turn));
        }
    }
}

fn reads_a_variable(formula: &Formula) -> bool {
    let mut does = false;
    formula.expr.visit(&mut |expr| does |= matches!(expr, Expr::Variable(_)));
    does
}

/// Waits for a tick, unless that lies past the trigger's `end`.
fn add_tick(state: &mut State, handler: &Arc<Handler>, tick: Tick, turn: Option<u64>, call: Call) -> Outcome<()> {
    if let Trigger::Timer { end: Some(end), .. } = &handler.trigger
        && tick.time() > number(state, end, call)? + SAME_TIME
    {
        return Ok(());
    }
    state.systems.timers.add_tick(call.node, handler, tick, turn);
    Ok(())
}

fn seconds(state: &mut State, period: &Formula, call: Call) -> Outcome<f64> {
    match number(state, period, call)? {
        seconds if seconds >= SHORTEST_PERIOD => Ok(seconds),
        seconds => {
            let problem = Problem::new(format!("a period of {seconds} s is too short"));
            Err((problem.hint(format!("make it {SHORTEST_PERIOD} or more")), period.span.clone()))
        }
    }
}
