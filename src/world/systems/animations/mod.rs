//! Runs `<animate>`. A node has at most one running animation for each property name.

mod keys;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::scene::Animate;
use crate::snapshot::shared;
use crate::value::{Ease, Message, Text};
use crate::world::core::{Change, Channel, Core, Cursor, Event, LOOK_AHEAD, NodeId, Property, Timebase, prefetch};

pub use keys::{Key, Progress, blend, blend_weighted, key_for};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Animations {
    changes: Cursor,
    /// Sorted by node and then by name. That is the order of their writes, messages and faults.
    running: Vec<Entry>,
    /// Animations that have started since the last step. Sorting each in at once would move all the rest.
    started: BTreeMap<(NodeId, Text), Animation>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    animation: Animation,
    /// The next step drops the entry.
    has_ended: bool,
}

/// What a step reads, with the rest behind a pointer.
#[derive(Clone, Serialize, Deserialize)]
pub struct Animation {
    pub node: NodeId,
    pub property: Property,
    pub keys: SmallVec<[Key; 2]>,
    pub timebase: Timebase,
    /// On its timebase.
    pub start: f64,
    pub duration: f64,
    pub passes: f64,
    pub ease: Ease,
    pub origin: Box<Origin>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    /// The name of the animated property.
    pub name: Text,
    #[serde(with = "shared")]
    pub animate: Arc<Animate>,
    /// The event that started the animation. A reload works the keys out from it again.
    pub cause: Event,
}

impl Animation {
    fn order(&self) -> (NodeId, &str) {
        (self.node, &self.origin.name)
    }

    /// Sets the property for the present time, and returns whether the animation goes on.
    #[inline(always)]
    fn advance(&self, core: &mut Core, now: f64, chain: u32) -> bool {
        // A clock that has jumped back may stand before the start.
        let reading = if self.timebase.is_some() { core.dial(self.timebase).at(now).max(self.start) } else { now };
        let Progress { along, is_over, .. } = Progress::after(reading - self.start, self.duration, self.passes);
        let value = blend(&self.keys, along * (self.keys.len() - 1) as f64, self.ease);
        if let Err(problem) = core.set(self.node, self.property, &value) {
            core.fault(problem, &self.origin.animate.property.span);
            return false;
        }
        if is_over {
            self.announce_end(
                core,
                core.dial(self.timebase).when(self.start + self.duration * self.passes).min(now),
                chain,
            );
        }
        !is_over
    }

    #[cold]
    fn announce_end(&self, core: &mut Core, time: f64, chain: u32) {
        let animate = &self.origin.animate;
        if animate.id.is_empty() {
            return;
        }
        let message = Message::named(format!("{}_end", animate.id));
        let event = Event { message, time, chain: chain + 1, ..Event::default() };
        // Without the limit, an animation of no length that starts on its own end would never let the frame finish.
        match core.mailbox.admit(&event, &core.scene.limits) {
            Ok(()) => core.mailbox.push(self.node, Channel::Message, event),
            Err(problem) => core.fault(core.name_the_loop(problem), &animate.property.span),
        }
    }
}

impl Animations {
    pub fn read_log(&mut self, core: &Core) {
        for change in core.log.changes.read(&mut self.changes) {
            if let Change::Freed(node) = *change {
                self.take_all_of(node);
            }
        }
    }

    pub fn step(&mut self, core: &mut Core) {
        self.sort_in_started();
        let now = core.clock.now();
        let mut have_some_ended = false;
        for index in 0..self.running.len() {
            prefetch(self.running.get(index + 2 * LOOK_AHEAD));
            self.running.get(index + LOOK_AHEAD).inspect(|soon| core.prefetch_for_writing(soon.animation.node));
            let Entry { animation, has_ended } = &mut self.running[index];
            if *has_ended || !core[animation.node].is_off && !animation.advance(core, now, 0) {
                (*has_ended, have_some_ended) = (true, true);
            }
        }
        if have_some_ended {
            self.running.retain(|entry| !entry.has_ended);
        }
    }

    /// Follows a jump of a clock's time. An animation goes to where it stands at the new time, unless the clock has gone
    /// back before it began. One with a `begin` in time then waits for that again, and any other keeps its place.
    pub fn jump(&mut self, clock: NodeId, from: f64, to: f64) {
        self.sort_in_started();
        for Entry { animation, has_ended } in self.running.iter_mut().filter(|it| it.animation.timebase == Some(clock))
        {
            match animation.origin.cause.message.name.is_empty() {
                _ if to >= animation.start => {}
                true => *has_ended = true,
                false => animation.start += to - from,
            }
        }
    }

    fn sort_in_started(&mut self) {
        let Some(first) = self.started.values().next() else { return };
        let unmoved = self.running.partition_point(|entry| entry.animation.order() < first.order());
        let started = std::mem::take(&mut self.started).into_values();
        self.running.extend(started.map(|animation| Entry { animation, has_ended: false }));
        // The stable sort merges two sorted runs in linear time.
        self.running[unmoved..].sort_by(|a, b| a.animation.order().cmp(&b.animation.order()));
    }

    /// Takes the first step at once, so that the property does not show its old value for one more frame.
    pub fn start(&mut self, core: &mut Core, animation: Animation) {
        match animation.advance(core, core.clock.now(), animation.origin.cause.chain) {
            true => self.resume(animation),
            false => _ = self.take(animation.node, &animation.origin.name, |_| true),
        }
    }

    /// Takes the place of any other animation of the same property.
    pub fn resume(&mut self, animation: Animation) {
        // New nodes mostly start theirs in order, and then nothing needs sorting.
        if self.started.is_empty() && self.running.last().is_none_or(|last| last.animation.order() < animation.order())
        {
            return self.running.push(Entry { animation, has_ended: false });
        }
        match self.index_of(animation.node, &animation.origin.name) {
            Some(index) => self.running[index] = Entry { animation, has_ended: false },
            None => _ = self.started.insert((animation.node, animation.origin.name.clone()), animation),
        }
    }

    /// Stops a property where it is now, if it is `animate` that moves it.
    pub fn stop(&mut self, core: &mut Core, node: NodeId, name: &Text, animate: &Animate, cause: &Event) {
        if let Some(animation) = self.take(node, name, |animation| *animation.origin.animate == *animate)
            && animation.advance(core, core.clock.now(), cause.chain)
        {
            animation.announce_end(core, cause.time, cause.chain);
        }
    }

    /// Ends all of a node's animations without a message, and returns them in order.
    pub fn take_all_of(&mut self, node: NodeId) -> Vec<Animation> {
        let first = self.running.partition_point(|entry| entry.animation.node < node);
        let running = self.running[first..].iter().map(|entry| &entry.animation).take_while(|it| it.node == node);
        let started = self.started.range((node, Text::default())..).map(|(_, it)| it).take_while(|it| it.node == node);
        let mut names: Vec<_> = running.chain(started).map(|animation| animation.origin.name.clone()).collect();
        names.sort_unstable();
        names.iter().filter_map(|name| self.take(node, name, |_| true)).collect()
    }

    fn take(&mut self, node: NodeId, name: &Text, is_wanted: impl Fn(&Animation) -> bool) -> Option<Animation> {
        let Some(index) = self.index_of(node, name) else {
            let key = (node, name.clone());
            return self.started.get(&key).is_some_and(is_wanted).then(|| self.started.remove(&key))?;
        };
        let entry = Some(&mut self.running[index]).filter(|entry| !entry.has_ended && is_wanted(&entry.animation))?;
        entry.has_ended = true;
        Some(entry.animation.clone())
    }

    fn index_of(&self, node: NodeId, name: &str) -> Option<usize> {
        let compare = |Entry { animation, .. }: &Entry| {
            animation.node.cmp(&node).then_with(|| animation.origin.name.as_str().cmp(name))
        };
        self.running.binary_search_by(compare).ok()
    }
}
