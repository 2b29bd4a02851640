//! The queue of messages, first in first out, and the loop that delivers them.

use std::collections::VecDeque;
use std::rc::Rc;

use glam::Vec3;

use super::{Effect, NodeId, Runtime, State};
use crate::diagnostic::{Limit, Limits, Problem, Result};
use crate::scene::Trigger;
use crate::value::{Message, Text};

/// How many of the last deliveries are searched for the loop to name.
const REMEMBERED: usize = 16;

/// Why a script runs.
#[derive(Clone, Default)]
pub struct Event {
    pub message: Message,
    pub sender: Option<NodeId>,
    pub other: Option<NodeId>,
    pub point: Vec3,
    pub delta: Vec3,
    /// Of a drag, or of an impact along its normal.
    pub speed: f32,
    pub key: Text,
    /// When it was exactly due, which for a timer lies between two frames.
    pub time: f64,
    /// How many messages led to it in this frame.
    pub chain: u32,
}

impl Event {
    pub fn leading_to(&self, message: Message, sender: NodeId) -> Self {
        Self { message, sender: Some(sender), chain: self.chain + 1, ..self.clone() }
    }
}

#[derive(Clone, PartialEq)]
pub enum Channel {
    Message,
    /// A message from the hub, which does not go back there whatever its name.
    News,
    /// For `aliasScript` and `<on osc>`.
    Network,
    Key,
    Change(Text),
    Birth,
}

#[derive(Default)]
pub struct Mailbox {
    queue: VecDeque<(NodeId, Channel, Event)>,
    sent_this_frame: u64,
    recent: VecDeque<(NodeId, Text)>,
    /// How deeply steps, handlers and `execute_message` are nested right now.
    pub depth: u64,
    /// Loop passes of the outermost command.
    pub steps: u64,
}

impl Mailbox {
    pub fn start_frame(&mut self) {
        self.sent_this_frame = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Counts what a script sends against the limits. What sensors send is never counted.
    pub fn admit(&mut self, event: &Event, limits: &Limits) -> Result<()> {
        self.sent_this_frame += 1;
        limits.check(Limit::Chain, u64::from(event.chain))?;
        limits.check(Limit::Pending, self.sent_this_frame)
    }

    /// Delivered even if the node is disabled or removed by then.
    pub fn push(&mut self, node: NodeId, channel: Channel, event: Event) {
        self.queue.push_back((node, channel, event));
    }
}

impl State {
    /// An event with nothing to it but the time.
    pub(super) fn event(&self) -> Event {
        Event { time: self.now(), ..Event::default() }
    }

    /// Whether a script's message may go. A disabled node hears only itself, as it answers its closing messages.
    pub(super) fn admit(&mut self, node: NodeId, event: &Event) -> Result<bool> {
        self.mailbox.admit(event, &self.scene.limits).map_err(|problem| self.name_the_loop(problem))?;
        Ok(self.graph.is_on(node) || event.sender == Some(node))
    }

    pub(super) fn send(&mut self, node: NodeId, event: Event) -> Result<()> {
        if self.admit(node, &event)? {
            self.mailbox.push(node, Channel::Message, event);
        }
        Ok(())
    }

    pub(super) fn name_the_loop(&self, problem: Problem) -> Problem {
        let mut links = Vec::new();
        for (node, name) in self.mailbox.recent.iter().filter(|(node, _)| self.graph.get(*node).is_some()) {
            let link = format!("`{name}` to `{}`", self.label(*node));
            links.extend((!links.contains(&link)).then_some(link));
        }
        if links.is_empty() { problem } else { problem.about(format!("cut a loop of {}", links.join(", "))) }
    }
}

impl Runtime {
    pub(super) fn drain(self: &Rc<Self>) {
        while let Some((node, channel, event)) = { self.state.borrow_mut().mailbox.queue.pop_front() } {
            self.deliver(node, &channel, &event);
        }
    }

    pub(super) fn deliver(self: &Rc<Self>, node: NodeId, channel: &Channel, event: &Event) {
        let mut state = self.state.borrow_mut();
        let Some(receiver) = state.graph.get(node) else { return };
        // The state is read once, on arrival, so that two commands can make a toggle.
        let logic = receiver.prototype.logic.clone();
        let node_state = if logic.is_some() { receiver.attributes.state.clone() } else { Text::default() };
        if matches!(channel, Channel::Message | Channel::News | Channel::Network) {
            let effect = Effect::Message(state.named(node), event.message.clone());
            state.effects.push(effect);
            let recent = &mut state.mailbox.recent;
            while recent.len() > if event.chain == 0 { 0 } else { REMEMBERED } {
                recent.pop_front();
            }
            recent.push_back((node, event.message.name.clone()));
        }

        if *channel == Channel::Message {
            state.offer_to_stream(node, &event.message);
        }
        drop(state);
        let handlers = logic.as_ref().map(|logic| &logic.handlers);
        let ready = handlers
            .into_iter()
            .flat_map(|handlers| handlers.all())
            .filter(|handler| handler.accepts_state(&node_state));
        match channel {
            Channel::Message | Channel::News => {
                let answering = handlers.into_iter().flat_map(|handlers| handlers.answering(&event.message));
                answering
                    .filter(|handler| handler.accepts_state(&node_state))
                    .for_each(|handler| self.run(node, handler, event));
            }
            Channel::Network => ready.for_each(|handler| self.run_if_addressed(node, handler, event)),
            Channel::Key => ready
                .filter(|it| matches!(&it.trigger, Trigger::Key(key) if *key == event.key))
                .for_each(|it| self.run(node, it, event)),
            Channel::Change(name) => ready
                .filter(|it| matches!(&it.trigger, Trigger::Change(watched) if watched == name))
                .for_each(|it| self.run(node, it, event)),
            Channel::Birth => self.bring_to_life(node, event.chain),
        }
    }
}
