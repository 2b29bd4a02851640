//! Takes sequences from step to step.

use std::rc::Rc;

use super::expressions::{evaluate, number};
use super::{Call, Outcome, Runtime, report};
use crate::diagnostic::{Problem, Span, one_of, quoted};
use crate::scene::sequence_variable::{FIRST_COLUMN, PASS, STEP};
use crate::scene::{Duty, NodeAttribute, SequenceRule, id_key};
use crate::value::{FRAMES_PER_SECOND, Message, SAME_TIME, Value};
use crate::world::core::{Channel, Core, Dial, Event, NodeId};
use crate::world::state::State;
use crate::world::systems::sequences::{Fade, Progress};
use crate::world::systems::timers::Task;

/// A step's index, and the pass that it is in.
type Place = (usize, u64);

fn steps_of(core: &Core, sequence: NodeId) -> Vec<NodeId> {
    core[sequence]
        .children
        .iter()
        .copied()
        .filter(|child| matches!(core[*child].duty(), Some(Duty::Step { .. })))
        .collect()
}

fn rule_of(core: &Core, sequence: NodeId) -> Option<SequenceRule> {
    if let Some(Duty::Sequence(rule)) = core.nodes().get(sequence)?.duty() { Some(rule.clone()) } else { None }
}

fn progress(state: &mut State, sequence: NodeId) -> &mut Progress {
    state.systems.sequences.by_node.entry(sequence).or_default()
}

fn current_step(state: &State, sequence: NodeId) -> Option<NodeId> {
    state.systems.sequences.by_node.get(&sequence)?.step.filter(|step| state.exists(*step))
}

impl Runtime {
    /// Enters the first step, if the node is a sequence.
    pub(super) fn start_sequence(self: &Rc<Self>, call: Call) {
        if rule_of(&self.state().core, call.node).is_some() {
            progress(&mut self.state_mut(), call.node).order.clear();
            let dial = self.state().core.dial(self.state().core.timebase(call.node));
            // Inside a step that has just been entered, it starts exactly with that step.
            let time = Some(dial.when(0.0)).filter(|time| is_in_this_frame(&self.state().core, *time));
            self.go_to(
                Call { event: &Event { time: time.unwrap_or(call.event.time), ..call.event.clone() }, ..call },
                (0, 0),
            );
        }
    }

    /// Answers `go`, `go ID` or `back`.
    pub(super) fn answer_sequence(self: &Rc<Self>, call: Call, span: &Span) -> Outcome<()> {
        let (mut state, message) = (self.state_mut(), &call.event.message);
        let (steps, current) = (steps_of(&state.core, call.node), current_step(&state, call.node));
        let (index, pass) =
            (steps.iter().position(|step| Some(*step) == current), progress(&mut state, call.node).pass);
        let last = steps.len().saturating_sub(1);
        let named = |id: &Value| steps.iter().position(|step| id_key(&state.core[*step].id) == id_key(&id.to_text()));
        let place = match (message.args.first(), index) {
            // A button sends 1 when it is pressed, and 0 when it is let go.
            (Some(argument), _) if named(argument).is_none() && argument.as_bool() == Ok(false) => return Ok(()),
            (_, None) if message.name == "back" => (last, pass),
            (_, Some(0)) if message.name == "back" => pass.checked_sub(1).map_or((0, 0), |pass| (last, pass)),
            (_, Some(index)) if message.name == "back" => (index - 1, pass),
            (Some(id), _) if let Some(index) = named(id) => (index, pass),
            (Some(Value::Text(id)), _) => {
                let ids = || steps.iter().map(|step| &state.core[*step].id).filter(|id| !id.is_empty());
                let problem = Problem::missing(format!("this sequence has no step {}", quoted(id)));
                return Err((
                    problem.hint(format!("write {}", one_of(ids().take(12)))).suggest(id, ids()),
                    span.clone(),
                ));
            }
            (_, Some(index)) => (index + 1, pass),
            (_, None) => return Ok(()),
        };
        drop(state);
        self.nested(
            1,
            || span.clone(),
            || {
                self.go_to(call, place);
                Ok(())
            },
        )
    }

    /// Goes on from a step whose `dur` is over. A sequence that is disabled waits.
    pub(super) fn end_step(self: &Rc<Self>, step: NodeId, time: f64) {
        let mut state = self.state_mut();
        let Some(node) = state.core[step].parent.filter(|sequence| current_step(&state, *sequence) == Some(step))
        else {
            return;
        };
        if state.core[node].is_off {
            let State { core, systems, .. } = &mut *state;
            return systems.timers.add(core, step, None, core.clock.now(), Task::EndStep);
        }
        let index = steps_of(&state.core, node).iter().position(|it| *it == step).unwrap_or(0);
        let place = (index + 1, progress(&mut state, node).pass);
        drop(state);
        self.go_to(Call { node, event: &Event { time, ..Event::default() } }, place);
    }

    /// After a reload, a sequence follows its new rows and times. If its step is gone, it enters the step that now has
    /// that index.
    pub(super) fn mend_sequences(self: &Rc<Self>) {
        let (known, event) = (self.state().systems.sequences.by_node.clone(), self.state().core.event());
        for (node, Progress { step, index, pass, .. }) in known {
            let mut state = self.state_mut();
            let Some(step) = step.filter(|_| state.exists(node)) else { continue };
            let steps = steps_of(&state.core, node);
            if steps.contains(&step) {
                show_row(&mut state, node, pass);
                follow_duration(&mut state, step);
            } else {
                progress(&mut state, node).step = None;
                drop(state);
                self.go_to(Call { node, event: &event }, (index.min(steps.len().saturating_sub(1)), pass));
            }
        }
    }

    /// An index past the last step means the first of the next pass.
    fn go_to(self: &Rc<Self>, call: Call, (index, pass): Place) {
        let Some(rule) = rule_of(&self.state().core, call.node) else { return };
        let time = call.event.time.max(self.state().now() - 1.0 / FRAMES_PER_SECOND);
        let event = Event { time, chain: call.event.chain + 1, ..Event::default() };
        let left = self.leave(call.node, &event);
        let mut state = self.state_mut();
        let steps = steps_of(&state.core, call.node);
        let (index, next_pass) = if index < steps.len() { (index, pass) } else { (0, pass + 1) };
        let passes = pass_count(&mut state, &rule, call);
        let Some(&step) = steps.get(index).filter(|_| (next_pass as f64) < passes) else {
            drop(state);
            if let Some(left) = left {
                self.close(left, &event);
            }
            let mut state = self.state_mut();
            state.change(|core| core.show_variable(call.node, STEP, Value::NOTHING));
            let event = Event { message: Message::named("sequence_end"), ..event };
            return state.core.mailbox.push(call.node, Channel::Message, event);
        };
        show_row(&mut state, call.node, next_pass);
        let label = state.label(step);
        state.change(|core| core.show_variable(call.node, STEP, Value::Text(label)));
        let own = progress(&mut state, call.node);
        (own.step, own.index, own.pass) = (Some(step), index, next_pass);
        drop(state);
        self.enter(call.node, step, left, &event);
    }

    /// Tells the current step that it ends, while its row is still there to be logged. Returns that step.
    fn leave(self: &Rc<Self>, sequence: NodeId, event: &Event) -> Option<NodeId> {
        let step = current_step(&self.state(), sequence);
        progress(&mut self.state_mut(), sequence).step = None;
        let fade = progress(&mut self.state_mut(), sequence).fade.take();
        if let Some((fading, _)) = fade.and_then(|fade| fade.from) {
            self.close(fading, event);
        }
        let step = step?;
        self.deliver(
            step,
            Channel::Message,
            &Event { message: Message::named("step_end"), ..event.clone() },
            &mut None,
        );
        let state = &mut *self.state_mut();
        state.systems.timers.cancel(&mut state.core, step, |task| matches!(task, Task::EndStep));
        state.exists(step).then_some(step)
    }

    /// Disables a step, and ends all that runs in it.
    fn close(self: &Rc<Self>, step: NodeId, event: &Event) {
        let nodes = if self.state().exists(step) { self.state().core.nodes().subtree(step) } else { return };
        for &node in &nodes {
            if self.state().systems.sequences.by_node.contains_key(&node) {
                self.leave(node, event).into_iter().for_each(|inner| self.close(inner, event));
            }
        }
        let state = &mut *self.state_mut();
        for node in nodes {
            state.systems.timers.cancel(&mut state.core, node, |_| true);
            state.systems.animations.take_all_of(node);
        }
        set_enabled(state, step, false);
    }

    fn enter(self: &Rc<Self>, sequence: NodeId, step: NodeId, left: Option<NodeId>, event: &Event) {
        let Some(Duty::Step { duration, fade }) = self.state().core[step].duty().cloned() else { return };
        let call = Call { node: step, event };
        let [duration, fade] = [duration, Some(fade)].map(|formula| {
            let state = &mut *self.state_mut();
            let seconds = number(state, &formula?, call);
            report(&mut state.core, seconds).map(|seconds| seconds.max(0.0))
        });
        let fade = fade.filter(|fade| *fade > 0.0);
        let fading = left.filter(|left| fade.is_some() && *left != step);
        if let Some(left) = left.filter(|_| fading.is_none()) {
            self.close(left, event);
        }
        let mut state = self.state_mut();
        if !state.exists(step) {
            return;
        }
        let from = fading.map(|fading| (fading, state.core.nodes().fade(fading).opacity));
        progress(&mut state, sequence).fade = fade.map(|duration| Fade { from, duration });
        if let Some((fading, opacity)) = from {
            state.core.set_fade(fading, opacity, true);
        }
        state.core.set_fade(step, if fade.is_some() { 0.0 } else { 1.0 }, false);
        start_dial(&mut state.core, sequence, step, event.time);
        set_enabled(&mut state, step, true);
        let State { core, systems, .. } = &mut *state;
        if let Some(duration) = duration {
            systems.timers.add(core, step, Some(step), duration, Task::EndStep);
        }
        // Nodes that have run before are not initialized again, so their timers are started here.
        let mut again = core.nodes().subtree(step);
        again.retain(|node| core[*node].is_initialized && !core[*node].is_off && core[*node].logic.is_some());
        core.mailbox.push(step, Channel::Message, Event { message: Message::named("step_start"), ..event.clone() });
        let event = &Event { chain: event.chain, ..core.event() };
        drop(state);
        self.initialize_subtree(step, event.chain);
        again.into_iter().for_each(|node| self.start_timers(Call { node, event }));
    }

    /// Moves each crossfade on, and closes the steps that have faded out.
    pub fn fade_steps(self: &Rc<Self>) {
        let fading = |(node, it): (&NodeId, &Progress)| Some((*node, it.step?, it.fade?));
        let fades: Vec<_> = self.state().systems.sequences.by_node.iter().filter_map(fading).collect();
        for (sequence, step, Fade { from, duration }) in fades {
            let mut state = self.state_mut();
            let elapsed = state.core.dial(Some(step)).at(state.now());
            let is_over = elapsed + SAME_TIME >= duration;
            let share = if is_over { 1.0 } else { (elapsed / duration) as f32 };
            state.core.set_fade(step, share, false);
            if let Some((fading, opacity)) = from {
                state.core.set_fade(fading, opacity * (1.0 - share), true);
            }
            if is_over {
                progress(&mut state, sequence).fade = None;
                let event = state.core.event();
                drop(state);
                if let Some((fading, _)) = from {
                    self.close(fading, &event);
                }
            }
        }
    }
}

/// Whether a scene time lies between the last frame and this one.
pub fn is_in_this_frame(core: &Core, time: f64) -> bool {
    (-SAME_TIME..=1.0 / FRAMES_PER_SECOND + SAME_TIME).contains(&(core.clock.now() - time))
}

fn set_enabled(state: &mut State, step: NodeId, is_enabled: bool) {
    let disabled = Value::Bool(!is_enabled);
    state
        .change(|core| core.set_attribute(step, NodeAttribute::Disabled, Some(&disabled)))
        .expect("a flag takes a boolean");
}

/// Ends a running step at the `dur` that it has after a reload. One that is computed stays as it was at the entry.
fn follow_duration(State { core, systems, .. }: &mut State, step: NodeId) {
    let Some(Duty::Step { duration, .. }) = core[step].duty() else { return };
    let end = duration.as_ref().and_then(|formula| formula.expr.constant()?.as_number().ok());
    if duration.is_some() && end.is_none() {
        return;
    }
    systems.timers.cancel(core, step, |task| matches!(task, Task::EndStep));
    if let Some(end) = end {
        systems.timers.add(core, step, Some(step), end, Task::EndStep);
    }
}

/// Starts a step's time at 0, at the rate of the clock that it is on.
fn start_dial(core: &mut Core, sequence: NodeId, step: NodeId, since: f64) {
    let own = core[step].attributes.clock.as_ref().and_then(|name| core.named_clock(name, step).ok());
    let outer = own.unwrap_or_else(|| core.timebase(sequence));
    let Dial { rate, follows, .. } = core.dial(outer);
    let is_clock = |node: &NodeId| matches!(core[*node].duty(), Some(Duty::Clock));
    let follows = outer.filter(is_clock).or(follows);
    core.dials.insert(step, Dial { reading: 0.0, since, rate, follows });
}

fn pass_count(state: &mut State, rule: &SequenceRule, call: Call) -> f64 {
    let rows = rule.rows.as_ref().and_then(|id| state.scene().data.get(id)).map_or(1, |table| table.rows.len());
    let repeats = evaluate(state, &rule.repeats, call);
    let repeats = report(&mut state.core, repeats).map_or(1.0, |count| count.as_number().unwrap_or(f64::INFINITY));
    if rows == 0 { 0.0 } else { repeats * rows as f64 }
}

/// Gives the sequence the variables of a pass: its number, and the cells of its row.
fn show_row(state: &mut State, sequence: NodeId, pass: u64) {
    let Some(rule) = rule_of(&state.core, sequence) else { return };
    state.core.show_variable(sequence, PASS, Value::Int(pass as i64 + 1));
    let table = rule.rows.and_then(|id| state.scene().data.get(&id).cloned()).filter(|table| !table.rows.is_empty());
    if let Some(table) = table {
        let (count, State { core, systems, .. }) = (table.rows.len() as u64, &mut *state);
        let own = systems.sequences.by_node.entry(sequence).or_default();
        if (own.order.len() as u64, own.repeat) != (count, pass / count) {
            (own.order, own.repeat) = ((0..count as u32).collect(), pass / count);
            if rule.is_shuffled {
                core.shuffle(&mut own.order);
            }
        }
        let row = &table.rows[own.order[(pass % count) as usize] as usize];
        (FIRST_COLUMN..).zip(row).for_each(|(variable, cell)| core.show_variable(sequence, variable, cell.clone()));
    }
    state.read_log();
}
