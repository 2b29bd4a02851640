//! Runs `<animate>`, and blends keys for interpolators too.

mod slides;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::BVec3;
use smallvec::SmallVec;

use super::mailbox::{Channel, Event};
use super::property::Property;
use super::script::{Call, Outcome};
use super::{NodeId, Runtime, State};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::Animate;
use crate::value::{Message, SAME_TIME, Text, Value};

use slides::{Slide, axes_of};

pub type Key = SmallVec<[f64; 4]>;

pub struct Running {
    pub animate: Arc<Animate>,
    /// What started it, and when.
    cause: Event,
    property: Property,
    keys: Vec<Key>,
    duration: f64,
    passes: f64,
}

/// At most one for each property of a node.
#[derive(Default)]
pub struct Animations {
    /// Stepped in this order, which is that of their messages and faults.
    ordered: BTreeMap<(NodeId, Text), Running>,
    /// Each with its index in `slides`.
    sliding: BTreeMap<(NodeId, Text), (Running, usize)>,
    slides: Vec<Slide>,
}

fn own<T>(all: &BTreeMap<(NodeId, Text), T>, node: NodeId) -> impl Iterator<Item = (&(NodeId, Text), &T)> {
    all.range((node, Text::default())..).take_while(move |(key, _)| key.0 == node)
}

impl Animations {
    fn insert(&mut self, key: (NodeId, Text), running: Running) {
        self.remove(&key);
        // Of two that move one coordinate, the order decides.
        let axes = axes_of(running.property);
        self.put_in_order(key.0, axes);
        let has_rival = own(&self.ordered, key.0).any(|(_, other)| (axes_of(other.property) & axes).any());
        match Slide::of(key.0, &running).filter(|_| !has_rival) {
            Some(slide) => {
                self.sliding.insert(key, (running, self.slides.len()));
                self.slides.push(slide);
            }
            None => _ = self.ordered.insert(key, running),
        }
    }

    /// Makes ordinary animations of a node's slides along any of `axes`.
    fn put_in_order(&mut self, node: NodeId, axes: BVec3) {
        let along = own(&self.sliding, node).filter(|(_, (_, index))| (self.slides[*index].axes & axes).any());
        for key in along.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            let running = self.remove(&key);
            self.ordered.extend(running.map(|running| (key, running)));
        }
    }

    fn get(&self, key: &(NodeId, Text)) -> Option<&Running> {
        self.ordered.get(key).or_else(|| Some(&self.sliding.get(key)?.0))
    }

    fn remove(&mut self, key: &(NodeId, Text)) -> Option<Running> {
        let Some((running, index)) = self.sliding.remove(key) else { return self.ordered.remove(key) };
        self.slides.swap_remove(index);
        if let Some(moved) = self.slides.get(index) {
            let of_its_node = self.sliding.range_mut((moved.node, Text::default())..);
            of_its_node
                .map(|(_, (_, at))| at)
                .find(|at| **at == self.slides.len())
                .into_iter()
                .for_each(|at| *at = index);
        }
        Some(running)
    }

    pub fn forget(&mut self, node: NodeId) -> Vec<Running> {
        self.put_in_order(node, BVec3::TRUE);
        let keys: Vec<_> = own(&self.ordered, node).map(|(key, _)| key.clone()).collect();
        keys.iter().filter_map(|key| self.ordered.remove(key)).collect()
    }
}

/// The numbers of `value`, as many as `like` has.
pub fn key_like(like: &Value, value: &Value) -> Result<Key> {
    match like {
        Value::Color(_) => Value::Color(value.as_color()?).as_numbers(),
        Value::Bool(_) => {
            Err(Problem::new("only numbers and colours can be animated").hint("set it from an `<on at>` instead"))
        }
        _ => match value.as_numbers()? {
            key if key.len() == like.count() || key.len() == 1 || matches!(like, Value::Text(_)) && !key.is_empty() => {
                Ok(key)
            }
            _ => Err(value
                .is_not(&format!("{} numbers, as what it animates is", like.count()))
                .hint("write that many, or one for all")),
        },
    }
}

/// The key that `position` has passed among `count`, and the share of the way from it to the next.
#[inline]
fn eased(count: usize, position: f64, is_smooth: bool) -> (usize, f64) {
    let index = (position as u32 as usize).min(count.saturating_sub(2));
    let along = (position - index as f64).clamp(0.0, 1.0);
    (index, if is_smooth { (1.0 - libm::cos(along * std::f64::consts::PI)) / 2.0 } else { along })
}

/// The value at `position`, in keys from the first. A key of one number goes with every item of the next.
pub fn blend(keys: &[Key], position: f64, is_smooth: bool) -> Value {
    let (index, along) = eased(keys.len(), position, is_smooth);
    let (from, to) = (&keys[index], &keys[(index + 1).min(keys.len() - 1)]);
    let pairs = from.iter().cycle().zip(to.iter().cycle()).take(from.len().max(to.len()));
    from_numbers(
        &pairs.map(|(from, to)| if from == to { *from } else { from * (1.0 - along) + to * along }).collect::<Key>(),
    )
}

pub fn from_numbers(numbers: &[f64]) -> Value {
    match *numbers {
        [number] => Value::Number(number),
        [x, y, z] => Value::Vector([x, y, z].into()),
        _ => Value::List(numbers.iter().copied().map(Value::Number).collect()),
    }
}

/// Whole passes made and the share of the next, or the end of the last; and whether it is over.
#[inline]
pub fn progress(elapsed: f64, duration: f64, passes: f64) -> (f64, f64, bool) {
    if duration <= 0.0 || elapsed + SAME_TIME >= duration * passes {
        let passes = if passes.is_finite() { passes } else { 1.0 };
        let whole = (passes.ceil() - 1.0).max(0.0);
        return (whole, passes - whole, true);
    }
    let made = (elapsed + SAME_TIME) / duration;
    // A cast floors what is small and not negative, and is no call to the maths library.
    let whole = if (0.0..1e15).contains(&made) { made as i64 as f64 } else { made.floor() };
    (whole, (elapsed / duration - whole).max(0.0), false)
}

impl State {
    pub(super) fn start_animation(&mut self, animate: &Arc<Animate>, call: Call) -> Outcome<()> {
        let (name, running) = self.plan_animation(animate, call)?;
        // Taking its first step now keeps it from showing the old value for one more frame.
        match self.advance(call.node, &running, call.event.chain) {
            true => self.animations.insert((call.node, name), running),
            false => _ = self.animations.remove(&(call.node, name)),
        }
        Ok(())
    }

    fn plan_animation(&mut self, animate: &Arc<Animate>, call: Call) -> Outcome<(Text, Running)> {
        let name = self.evaluate(&animate.property, call)?.to_text();
        let about_property = |problem| (problem, animate.property.span.clone());
        let property = self.property(call.node, &name).map_err(about_property)?;
        let current = self.get(call.node, property);
        let mut keys = Vec::new();
        if animate.starts_from_current {
            keys.push(key_like(&current, &current).map_err(|problem| about_property(problem.about(quoted(&name))))?);
        }
        for key in &animate.keys {
            keys.push(key_like(&current, &self.evaluate(key, call)?).map_err(|problem| (problem, key.span.clone()))?);
        }
        let passes = if animate.is_endless() { f64::INFINITY } else { self.number(&animate.passes, call)? };
        let duration = self.number(&animate.duration, call)?;
        Ok((name, Running { animate: animate.clone(), cause: call.event.clone(), property, keys, duration, passes }))
    }

    pub(super) fn stop_animation(&mut self, animate: &Arc<Animate>, call: Call) -> Outcome<()> {
        let key = (call.node, self.evaluate(&animate.property, call)?.to_text());
        if self.animations.get(&key).is_some_and(|running| running.animate == *animate)
            && let Some(running) = self.animations.remove(&key)
            && self.advance(call.node, &running, call.event.chain)
        {
            self.announce_end(call.node, animate, call.event.time, call.event.chain);
        }
        Ok(())
    }

    /// Carries on after a reload, from the same start, as `animate` now has it.
    pub(super) fn resume_animation(&mut self, node: NodeId, animate: &Arc<Animate>, before: &Running) {
        match self.plan_animation(animate, Call { node, event: &before.cause }) {
            Ok((name, mut running)) => {
                if *animate == before.animate {
                    (running.keys, running.duration, running.passes) =
                        (before.keys.clone(), before.duration, before.passes);
                } else if animate.starts_from_current {
                    running.keys[0] = before.keys[0].clone();
                }
                self.animations.insert((node, name), running);
            }
            Err((problem, span)) => self.fault(problem, &span),
        }
    }

    /// Returns whether it goes on.
    fn advance(&mut self, node: NodeId, running: &Running, chain: u32) -> bool {
        let (_, along, is_over) = progress(self.now() - running.cause.time, running.duration, running.passes);
        let value = blend(&running.keys, along * (running.keys.len() - 1) as f64, running.animate.is_smooth);
        if let Err(problem) = self.set(node, running.property, &value) {
            self.fault(problem, &running.animate.property.span);
            return false;
        }
        if is_over {
            self.announce_end(
                node,
                &running.animate,
                (running.cause.time + running.duration * running.passes).min(self.now()),
                chain,
            );
        }
        !is_over
    }

    fn announce_end(&mut self, node: NodeId, animate: &Animate, time: f64, chain: u32) {
        if animate.id.is_empty() {
            return;
        }
        let event = Event {
            message: Message::named(format!("{}_end", animate.id)),
            time,
            chain: chain + 1,
            ..Event::default()
        };
        // One of no length that starts on its own end would never let the frame finish.
        match self.mailbox.admit(&event, &self.scene.limits) {
            Ok(()) => self.mailbox.push(node, Channel::Message, event),
            Err(problem) => self.fault(self.name_the_loop(problem), &animate.property.span),
        }
    }
}

impl Runtime {
    pub(super) fn animate(self: &Rc<Self>) {
        {
            let state = &mut *self.state.borrow_mut();
            let mut all = std::mem::take(&mut state.animations);
            state.advance_slides(&all.slides).into_iter().for_each(|(node, axes)| all.put_in_order(node, axes));
            all.ordered.retain(|(node, _), running| state.graph[*node].is_off || state.advance(*node, running, 0));
            state.animations = all;
        }
        self.interpolate();
    }
}
