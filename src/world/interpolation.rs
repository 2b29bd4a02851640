//! Runs VC's interpolators by their schedules.

use std::rc::Rc;

use super::animation::{Key, blend, from_numbers, key_like, progress};
use super::graph::Activity;
use super::property::Property;
use super::rosters::Role;
use super::script::{Call, Outcome};
use super::{NodeId, Runtime, State};
use crate::scene::{
    Builtin, Fill, Interpolator, Motion, NodeAttribute, PartData, Schedule, Timing, Track, TrackTarget,
};
use crate::value::{SAME_TIME, Value};

#[derive(Default)]
pub struct Progress {
    is_complete: bool,
    /// Its first key has been shown while it waits to begin.
    is_waiting: bool,
    /// It hid its node, and so should show it again.
    is_hiding: bool,
    /// For `-random`: the pass, and the weights of the keys at its start and end.
    wander: Option<(f64, [Vec<f64>; 2])>,
}

impl Progress {
    /// Called when a schedule's attributes change.
    pub fn reconsider(&mut self, starts_afresh: bool) {
        self.is_complete &= !starts_afresh;
    }
}

/// Where among the keys a schedule stands.
enum Mix {
    At(f64),
    Weighted(Vec<f64>),
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Waits,
    Moved,
    Completed,
    Rests,
}

impl State {
    fn schedule(&mut self, node: NodeId, schedule: &Schedule) -> Option<(Timing, &mut Progress)> {
        let live = self.graph[node].parts.get_mut(schedule.part)?;
        match (&live.part.data, &mut live.activity) {
            (PartData::Timing(timing), Activity::Schedule(progress)) => Some((*timing, progress)),
            _ => None,
        }
    }

    /// Moves one schedule on. The `first` holds the first key until it begins.
    fn run_schedule(
        &mut self,
        node: NodeId,
        interpolator: &Interpolator,
        schedule: &Schedule,
        is_first: bool,
    ) -> Option<Step> {
        let (now, mut random) = (self.now(), self.random.clone());
        let (timing, state) = self.schedule(node, schedule)?;
        let [first, last] = [timing.first_key, timing.last_key].map(|key| key.min(interpolator.key_count - 1) as f64);
        let (pass, along, is_over) = progress(now - timing.begin, timing.duration, timing.passes);
        let (step, mix, hides) = if now + SAME_TIME < timing.begin {
            // A variable keeps the value that it was declared with.
            let shows_first_key =
                is_first && !std::mem::replace(&mut state.is_waiting, true) && interpolator.variable.is_none();
            (Step::Waits, shows_first_key.then_some(Mix::At(first)), is_first && timing.hides_before || state.is_hiding)
        } else if is_over && state.is_complete {
            return Some(Step::Rests);
        } else {
            (state.is_complete, state.is_waiting) = (is_over, true);
            let mix = match timing.motion {
                _ if is_over && timing.fill == Fill::Return => Mix::At(first),
                Motion::Random => {
                    Mix::Weighted(wander(state, pass, along, &timing, interpolator.key_count, &mut random))
                }
                Motion::ToAndFro if pass % 2.0 == 1.0 => Mix::At(last + (first - last) * along),
                _ => Mix::At(first + (last - first) * along),
            };
            (if is_over { Step::Completed } else { Step::Moved }, Some(mix), is_over && timing.fill == Fill::Hide)
        };
        if std::mem::replace(&mut state.is_hiding, hides) != hides {
            self.set_attribute(node, NodeAttribute::Displayed, Some(&Value::Bool(!hides))).ok()?;
        }
        self.random = random;
        for (track, mix) in interpolator.tracks.iter().filter_map(|track| Some((track, mix.as_ref()?))) {
            if let Err((problem, span)) = self.move_track(node, track, mix, timing.is_smooth) {
                self.fault(problem, &span);
            }
        }
        Some(step)
    }

    fn move_track(&mut self, owner: NodeId, track: &Track, mix: &Mix, is_smooth: bool) -> Outcome<()> {
        let child = |parent: NodeId, rank: &usize| {
            self.graph[parent].children.iter().copied().find(|it| self.graph[*it].rank == Some(*rank as u32))
        };
        let Some(node) = track.path.iter().try_fold(owner, child) else { return Ok(()) };
        let placed = |problem| (problem, track.keys[0].span.clone());
        let property = match &track.target {
            TrackTarget::Variable(name) => self.property(node, name).map_err(placed)?,
            TrackTarget::Attribute(attribute) => Property::Builtin(Builtin::Attribute(*attribute)),
            TrackTarget::Part(index, attribute) => Property::Part(*index, attribute),
        };
        let (current, event) = (self.get(node, property), self.event());
        let mut keys = Vec::with_capacity(track.keys.len());
        for key in &track.keys {
            keys.push(key_like(&current, &self.evaluate(key, Call { node: owner, event: &event })?).map_err(placed)?);
        }
        let value = match mix {
            Mix::At(position) => blend(&keys, *position, is_smooth),
            Mix::Weighted(weights) => {
                let item = |index: usize| {
                    keys.iter().zip(weights).map(|(key, weight)| key.get(index).unwrap_or(&0.0) * weight).sum()
                };
                from_numbers(&(0..keys[0].len()).map(item).collect::<Key>())
            }
        };
        self.set(node, property, &value).map_err(placed)
    }
}

fn wander(
    state: &mut Progress,
    pass: f64,
    along: f64,
    timing: &Timing,
    key_count: usize,
    random: &mut fastrand::Rng,
) -> Vec<f64> {
    let start = || (0..key_count).map(|key| f64::from(key == timing.first_key.min(key_count - 1))).collect::<Vec<_>>();
    let (current, [from, to]) = state.wander.get_or_insert_with(|| (-1.0, [start(), start()]));
    if std::mem::replace(current, pass) != pass {
        let drawn: Vec<_> = (0..key_count).map(|_| -libm::log(1.0 - random.f64()) + f64::MIN_POSITIVE).collect();
        let total: f64 = drawn.iter().sum();
        *from = std::mem::replace(to, drawn.into_iter().map(|weight| weight / total).collect());
    }
    blend(&[from[..].into(), to[..].into()], along, timing.is_smooth).as_numbers().unwrap_or_default().to_vec()
}

impl Runtime {
    pub(super) fn interpolate(self: &Rc<Self>) {
        let awake = self.state.borrow().rosters.list(&Role::Interpolating);
        for node in awake {
            let mut state = self.state.borrow_mut();
            let order = state.graph[node].order;
            // It leaves the roster first, so that a script which starts it again puts it back.
            state.rosters.leave(&Role::Interpolating, order);
            let logic = state.graph[node].prototype.logic.clone().filter(|_| state.graph.is_on(node));
            drop(state);
            let mut goes_on = false;
            for interpolator in logic.iter().flat_map(|logic| &logic.interpolators) {
                goes_on |= self.run_interpolator(node, interpolator);
            }
            if goes_on && self.state.borrow().exists(node) {
                self.state.borrow_mut().rosters.join(Role::Interpolating, order, node);
            }
        }
    }

    /// Returns whether any of its schedules has more to do.
    fn run_interpolator(self: &Rc<Self>, node: NodeId, interpolator: &Interpolator) -> bool {
        let begin = |schedule| self.state.borrow_mut().schedule(node, schedule).map_or(0.0, |(timing, _)| timing.begin);
        let mut schedules: Vec<_> = interpolator.schedules.iter().map(|schedule| (begin(schedule), schedule)).collect();
        // In order of beginning, so that the one which began last has the last word.
        schedules.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut goes_on = false;
        for (rank, (_, schedule)) in schedules.into_iter().enumerate() {
            let step =
                self.state.borrow_mut().run_schedule(node, interpolator, schedule, rank == 0).unwrap_or(Step::Rests);
            let updates = schedule.on_update.iter().filter(|_| matches!(step, Step::Moved | Step::Completed));
            let event = self.state.borrow().event();
            updates
                .chain(schedule.on_completion.iter().filter(|_| step == Step::Completed))
                .for_each(|handler| self.run(node, handler, &event));
            goes_on |= matches!(step, Step::Waits | Step::Moved);
        }
        goes_on
    }
}
