//! What waits for a time: timed triggers, delayed actions and Rhai's `after`.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::mailbox::{Channel, Event};
use super::rosters::Role;
use super::script::{Call, Outcome};
use super::{NodeId, Runtime, State};
use crate::diagnostic::{Limit, Problem, Result};
use crate::scene::{Act, Formula, Handler, Trigger};
use crate::value::{FRAMES_PER_SECOND, SAME_TIME};

/// A shorter period would spend every frame on its ticks.
const SHORTEST_PERIOD: f64 = 1e-4;

/// The microsecond that it is due, and then the order of asking.
type Key = (i64, u64);

pub enum Waiting {
    Trigger { handler: Arc<Handler>, beat: Beat },
    Act(Arc<Act>, Event),
    Message(Event),
}

impl Waiting {
    fn weight(&self) -> u64 {
        match self {
            Self::Trigger { .. } => 0,
            Self::Act(_, event) | Self::Message(event) => event.message.weight(),
        }
    }
}

/// Ticks are counted from where the period last changed, so that rounding never adds up.
#[derive(Clone, Copy)]
pub struct Beat {
    since: f64,
    period: f64,
    ticks: f64,
}

impl Beat {
    fn time(self) -> f64 {
        self.since + self.period * self.ticks
    }

    fn next(self, period: f64) -> Self {
        if period == self.period {
            Self { ticks: self.ticks + 1.0, ..self }
        } else {
            Self { since: self.time(), period, ticks: 1.0 }
        }
    }
}

#[derive(Default)]
pub struct Timers {
    waiting: BTreeMap<Key, (NodeId, f64, Waiting)>,
    by_node: BTreeSet<(NodeId, Key)>,
    asked: u64,
    /// Of the messages that wait.
    pub bytes: u64,
}

impl Timers {
    fn add(&mut self, node: NodeId, due: f64, waiting: Waiting) {
        self.asked += 1;
        self.add_in_turn(node, due, self.asked, waiting);
    }

    fn add_in_turn(&mut self, node: NodeId, due: f64, turn: u64, waiting: Waiting) {
        let key = ((due / SAME_TIME).round() as i64, turn);
        self.bytes += waiting.weight();
        self.waiting.insert(key, (node, due, waiting));
        self.by_node.insert((node, key));
    }

    /// The next after `taken` that is due by `now`, among those asked for up to the turn `last`.
    fn take_due(&mut self, taken: &mut Key, now: f64, last: u64) -> Option<(u64, NodeId, f64, Waiting)> {
        let mut due = self.waiting.range(*taken..).take_while(|(_, (_, due, _))| *due <= now + SAME_TIME);
        *taken = *due.find(|(key, _)| key.1 <= last)?.0;
        self.remove(*taken).map(|(node, due, waiting)| (taken.1, node, due, waiting))
    }

    fn remove(&mut self, key: Key) -> Option<(NodeId, f64, Waiting)> {
        let (node, due, waiting) = self.waiting.remove(&key)?;
        self.by_node.remove(&(node, key));
        self.bytes -= waiting.weight();
        Some((node, due, waiting))
    }

    /// Drops those of a node's timers that `ends` says. It may change the others.
    pub fn cancel(&mut self, node: NodeId, mut ends: impl FnMut(&mut Waiting) -> bool) {
        let keys: Vec<_> =
            self.by_node.range((node, (i64::MIN, 0))..=(node, (i64::MAX, u64::MAX))).map(|entry| entry.1).collect();
        for key in keys {
            if self.waiting.get_mut(&key).is_some_and(|(_, _, waiting)| ends(waiting)) {
                self.remove(key);
            }
        }
    }

    pub fn cancel_all_delayed(&mut self) {
        self.bytes = 0;
        self.waiting.retain(|key, (node, _, waiting)| {
            matches!(waiting, Waiting::Trigger { .. }) || !self.by_node.remove(&(*node, *key))
        });
    }
}

impl State {
    /// Counts from when the `cause` was exactly due, so that a chain of delays does not drift.
    pub(super) fn delay(&mut self, node: NodeId, cause: &Event, seconds: f64, waiting: Waiting) -> Result<()> {
        self.scene.limits.check(Limit::Pending, self.timers.waiting.len() as u64 + 1)?;
        self.afford(waiting.weight())?;
        let start = cause.time.max(self.now() - 1.0 / FRAMES_PER_SECOND);
        self.timers.add(node, start + seconds.max(0.0), waiting);
        Ok(())
    }

    fn period(&mut self, period: &Formula, call: Call) -> Outcome<f64> {
        match self.number(period, call)? {
            seconds if seconds >= SHORTEST_PERIOD => Ok(seconds),
            seconds => {
                let problem = Problem::new(format!("a period of {seconds} s is too short"))
                    .hint(format!("make it {SHORTEST_PERIOD} or more"));
                Err((problem, period.span.clone()))
            }
        }
    }

    fn add_tick(&mut self, call: Call, handler: &Arc<Handler>, beat: Beat, turn: Option<u64>) -> Outcome<()> {
        if let Trigger::Timer { end: Some(end), .. } = &handler.trigger
            && beat.time() > self.number(end, call)? + SAME_TIME
        {
            return Ok(());
        }
        let waiting = Waiting::Trigger { handler: handler.clone(), beat };
        match turn {
            Some(turn) => self.timers.add_in_turn(call.node, beat.time(), turn, waiting),
            None => self.timers.add(call.node, beat.time(), waiting),
        }
        Ok(())
    }

    /// Starts a timed trigger. Returns its time instead, if it fires once and that is past.
    pub(super) fn arm(&mut self, call: Call, handler: &Arc<Handler>) -> Option<f64> {
        self.try_to_arm(call, handler).unwrap_or_else(|(problem, span)| {
            self.fault(problem, &span);
            None
        })
    }

    fn try_to_arm(&mut self, call: Call, handler: &Arc<Handler>) -> Outcome<Option<f64>> {
        let Trigger::Timer { begin, period, .. } = &handler.trigger else { return Ok(None) };
        let (now, begin) = (self.now(), begin.as_ref().map(|begin| self.number(begin, call)).transpose()?);
        let beat = match (begin, period) {
            (Some(begin), None) if self.frame > 0 && begin <= now + SAME_TIME => return Ok(Some(begin)),
            (Some(begin), Some(period)) if begin < now => {
                let period = self.period(period, call)?;
                Beat { since: begin, period, ticks: ((now - begin - SAME_TIME) / period).ceil() }
            }
            (None, Some(period)) => Beat { since: now, period: self.period(period, call)?, ticks: 1.0 },
            (begin, _) => Beat { since: begin.unwrap_or(now), period: 0.0, ticks: 0.0 },
        };
        self.add_tick(call, handler, beat, None).map(|()| None)
    }

    fn rearm(&mut self, call: Call, handler: &Arc<Handler>, beat: Beat, turn: u64) {
        let Trigger::Timer { period: Some(period), .. } = &handler.trigger else { return };
        // A period that is bad for a moment must not silence the timer for the rest of the show.
        let seconds = self.period(period, call).unwrap_or_else(|(problem, span)| {
            self.fault(problem, &span);
            beat.period.max(1.0 / FRAMES_PER_SECOND)
        });
        if let Err((problem, span)) = self.add_tick(call, handler, beat.next(seconds), Some(turn)) {
            self.fault(problem, &span);
        }
    }
}

impl Runtime {
    pub(super) fn start_timers(self: &Rc<Self>, node: NodeId, event: &Event) {
        let prototype = self.state.borrow().graph[node].prototype.clone();
        for handler in prototype.handlers() {
            let is_past = self.state.borrow_mut().arm(Call { node, event }, handler).is_some();
            if is_past {
                self.run_if_ready(node, handler, event);
            }
        }
    }

    /// What is asked for during this stage waits for the next frame, however soon it is due.
    pub(super) fn fire_timers(self: &Rc<Self>) {
        let (now, last, frame) = {
            let state = self.state.borrow();
            (state.now(), state.timers.asked, state.frame)
        };
        let mut taken = (i64::MIN, 0);
        while let Some((turn, node, time, waiting)) = { self.state.borrow_mut().timers.take_due(&mut taken, now, last) }
        {
            match waiting {
                Waiting::Trigger { handler, beat } => {
                    let event = Event { time, ..Event::default() };
                    self.run_if_ready(node, &handler, &event);
                    self.state.borrow_mut().rearm(Call { node, event: &event }, &handler, beat, turn);
                }
                Waiting::Act(act, cause) if self.state.borrow().graph.is_on(node) => {
                    self.run_act(node, &act, &Event { time, chain: 0, ..cause })
                }
                Waiting::Message(event) if self.state.borrow().graph.is_on(node) => {
                    self.state.borrow_mut().mailbox.push(node, Channel::Message, Event { time, chain: 0, ..event });
                }
                _ => {}
            }
        }
        if frame > 0 {
            self.run_roster(&Role::Frame, &Trigger::Frame);
        }
    }
}
