//! Keeps each `<clock>` and its variables in agreement, and each `<hours>` with the local time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::animations::Animations;
use super::timers::Timers;
use crate::diagnostic::Problem;
use crate::scene::clock_variable::{BPM, RATE, RUNNING, TIME};
use crate::scene::{Duty, local_time};
use crate::value::Value;
use crate::world::core::{Change, Core, Cursor, Dial, NodeId, Role};

/// A faster clock would spend every frame on the ticks of its timers.
const FASTEST_RATE: f64 = 1e4;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Clocks {
    changes: Cursor,
    variables: Cursor,
    shown: BTreeMap<NodeId, Shown>,
    /// The clocks whose time has been set, and whose triggers are yet to be armed from there.
    jumped: Vec<NodeId>,
}

/// What a clock's variables last held. What differs from this has been set.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Shown {
    rate: f64,
    bpm: f64,
    time: f64,
}

impl Clocks {
    pub fn read_log(&mut self, core: &mut Core, timers: &mut Timers, animations: &mut Animations) {
        while let Some(change) = core.log.changes.next(&mut self.changes) {
            match change {
                Change::Added(node) if let Some(Duty::Clock) = core[node].duty() => {
                    self.follow(core, node, timers, animations)
                }
                Change::Added(node) if core[node].duty().is_none() && self.shown.remove(&node).is_some() => {
                    core.dials.remove(&node);
                }
                Change::Toggled(node) if self.shown.contains_key(&node) => self.follow(core, node, timers, animations),
                Change::Freed(node) => _ = (self.shown.remove(&node), core.dials.remove(&node)),
                _ => {}
            }
        }
        while let Some(node) = core.log.variables.next(&mut self.variables) {
            if self.shown.contains_key(&node) {
                self.follow(core, node, timers, animations);
            }
        }
    }

    /// Shows each clock's time for this frame.
    pub fn tick(&mut self, core: &mut Core) {
        for (node, shown) in &mut self.shown {
            shown.time = core.dial(Some(*node)).at(core.clock.now());
            core.show_variable(*node, TIME, Value::Number(shown.time));
        }
    }

    pub fn has_jumped(&self, clock: NodeId) -> bool {
        self.jumped.contains(&clock)
    }

    pub fn take_jumped(&mut self) -> Vec<NodeId> {
        std::mem::take(&mut self.jumped)
    }

    fn follow(&mut self, core: &mut Core, node: NodeId, timers: &mut Timers, animations: &mut Animations) {
        let Some(Duty::Clock) = core[node].duty() else { return };
        let [rate, bpm, time] = [RATE, BPM, TIME].map(|index| core[node].variables[index].as_number().unwrap_or(0.0));
        let (now, before) = (core.clock.now(), *self.shown.entry(node).or_insert(Shown { rate, bpm, time }));
        let asked = if rate == before.rate && bpm != before.bpm { bpm / 60.0 } else { rate };
        let rate = asked.clamp(0.0, FASTEST_RATE);
        if rate != asked {
            let problem = Problem::new(format!("a clock's rate must be from 0 to {FASTEST_RATE}"));
            core.fault_at_node(problem.hint("to go back, set its `time`"), node);
        }
        let bpm = if bpm / 60.0 == rate { bpm } else { rate * 60.0 };
        self.shown.insert(node, Shown { rate, bpm, time });
        core.show_variable(node, RATE, Value::Number(rate));
        core.show_variable(node, BPM, Value::Number(bpm));

        let rate = if core[node].variables[RUNNING] == Value::Bool(true) && !core[node].is_off { rate } else { 0.0 };
        let dial = core.dials.entry(node).or_insert(Dial { reading: time, since: now, rate, follows: None });
        let has_new_rate = dial.rate != rate;
        if time != before.time {
            let from = dial.at(now);
            (dial.reading, dial.since) = (time, now);
            timers.jump(core, node, from, time);
            animations.jump(node, from, time);
            self.jumped.extend((!self.jumped.contains(&node)).then_some(node));
        }
        if has_new_rate {
            // The steps that count on this clock change their rate with it.
            let led = core.dials.iter_mut().filter(|(owner, dial)| **owner == node || dial.follows == Some(node));
            let mut retimed = Vec::new();
            for (owner, dial) in led {
                *dial = Dial { reading: dial.at(now), since: now, rate, ..*dial };
                retimed.push(*owner);
            }
            retimed.into_iter().for_each(|owner| timers.retime(core, owner));
        }
    }
}

/// Sets each `<hours>` for the present wall time.
pub fn follow_hours(core: &mut Core) {
    let nodes = core.roles().list(&Role::Hours);
    let Some(time) = nodes.first().map(|_| local_time(core.zone(), core.clock.wall_time())) else { return };
    for node in nodes {
        for (variable, hours) in core[node].logic.clone().iter().flat_map(|logic| &logic.hours) {
            core.show_variable(node, *variable, Value::Bool(hours.include(time)));
        }
    }
}
