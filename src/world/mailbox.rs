//! The queue of messages, first in first out, and the loop that delivers them.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;

use super::{Effect, NodeId, Runtime, State};
use crate::diagnostic::{Limit, Limits, Problem, Result};
use crate::scene::{Handler, Handlers, Logic, Trigger};
use crate::value::{Message, Text};

/// How many of the last deliveries are searched for the loop to name.
const REMEMBERED: usize = 17;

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
    /// Apart, since few events have one and all are copied often.
    pub key: Option<Rc<Text>>,
    /// When it was exactly due, which for a timer lies between two frames.
    pub time: f64,
    /// How many messages led to it in this frame.
    pub chain: u32,
}

impl Event {
    #[inline]
    pub fn leading_to(&self, message: Message, sender: NodeId) -> Self {
        Self { message, sender: Some(sender), chain: self.chain + 1, key: self.key.clone(), ..*self }
    }
}

#[derive(Clone, Copy)]
pub enum Channel {
    Message,
    /// A message from the hub, which does not go back there whatever its name.
    News,
    /// For `aliasScript` and `<on osc>`.
    Network,
    Key,
    /// The message is named for what changed.
    Change,
    Birth,
}

#[derive(Default)]
pub struct Mailbox {
    queue: VecDeque<(NodeId, Channel, Event)>,
    sent_this_frame: u64,
    /// Of what scripts have sent, printed and logged.
    bytes_this_frame: u64,
    /// Where, among the frame's effects, the last message stands that no other caused.
    chain_start: usize,
    /// How deeply steps, handlers and `execute_message` are nested right now.
    pub depth: u64,
    /// Loop passes of the outermost command.
    pub steps: u64,
}

impl Mailbox {
    pub fn start_frame(&mut self) {
        (self.sent_this_frame, self.bytes_this_frame, self.chain_start) = (0, 0, 0);
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Counts what a script sends against the limits. What sensors send is never counted.
    #[inline]
    pub fn admit(&mut self, event: &Event, limits: &Limits) -> Result<()> {
        self.sent_this_frame += 1;
        limits.check(Limit::Chain, u64::from(event.chain))?;
        limits.check(Limit::Pending, self.sent_this_frame)?;
        self.charge(event.message.weight(), limits)
    }

    #[inline]
    pub fn charge(&mut self, bytes: u64, limits: &Limits) -> Result<()> {
        self.has_room(bytes, limits).map(|()| self.bytes_this_frame += bytes)
    }

    #[inline]
    pub fn has_room(&self, bytes: u64, limits: &Limits) -> Result<()> {
        limits.check(Limit::Memory, self.bytes_this_frame + bytes)
    }

    /// Delivered even if the node is disabled or removed by then.
    #[inline]
    pub fn push(&mut self, node: NodeId, channel: Channel, event: Event) {
        self.queue.push_back((node, channel, event));
    }
}

impl State {
    /// An event with nothing to it but the time.
    #[inline]
    pub(super) fn event(&self) -> Event {
        Event { time: self.now(), ..Event::default() }
    }

    /// Whether a script's message may go. A disabled node hears only itself, as it answers its closing messages.
    #[inline]
    pub(super) fn admit(&mut self, node: NodeId, event: &Event) -> Result<bool> {
        self.mailbox.admit(event, &self.scene.limits).map_err(|problem| self.name_the_loop(problem))?;
        Ok(self.graph.is_on(node) || event.sender == Some(node))
    }

    #[inline]
    pub(super) fn send(&mut self, node: NodeId, event: Event) -> Result<()> {
        if self.admit(node, &event)? {
            self.mailbox.push(node, Channel::Message, event);
        }
        Ok(())
    }

    #[inline]
    fn note_delivery(&mut self, node: NodeId, event: &Event) {
        if event.chain == 0 {
            self.mailbox.chain_start = self.effects.len();
        }
        self.effects.push(Effect::Message(self.named(node), event.message.clone()));
    }

    #[cold]
    pub(super) fn name_the_loop(&self, problem: Problem) -> Problem {
        let mut links = Vec::new();
        let in_chain = self.effects.get(self.mailbox.chain_start..).unwrap_or_default();
        let delivered = in_chain.iter().rev().filter_map(|effect| match effect {
            Effect::Message(node, message) => Some(format!("`{}` to `{}`", message.name, node.label)),
            _ => None,
        });
        for link in delivered.take(REMEMBERED).collect::<Vec<_>>().into_iter().rev() {
            links.extend((!links.contains(&link)).then_some(link));
        }
        if links.is_empty() { problem } else { problem.about(format!("cut a loop of {}", links.join(", "))) }
    }
}

impl Runtime {
    pub(super) fn drain(self: &Rc<Self>) {
        let mut logic = None;
        while let Some((node, channel, event)) = { self.state.borrow_mut().mailbox.queue.pop_front() } {
            self.deliver(node, channel, &event, &mut logic);
        }
    }

    /// `held` keeps the handlers alive while they run. Copies share theirs, so it often serves the next too.
    #[inline]
    pub(super) fn deliver(
        self: &Rc<Self>,
        node: NodeId,
        channel: Channel,
        event: &Event,
        held: &mut Option<Arc<Logic>>,
    ) {
        let mut state = self.state.borrow_mut();
        let Some(receiver) = state.graph.get(node) else { return };
        let has_stream = receiver.has_stream;
        // The state is read once, on arrival, so that two commands can make a toggle.
        let listener = receiver.logic.as_ref().map(|logic| {
            held.take_if(|held| !Arc::ptr_eq(held, logic));
            let node_state = logic.handlers.heed_state().then(|| receiver.attributes.state.clone());
            (&held.get_or_insert_with(|| logic.clone()).handlers, node_state)
        });
        if matches!(channel, Channel::Message | Channel::News | Channel::Network) {
            state.note_delivery(node, event);
        }
        if has_stream && matches!(channel, Channel::Message) {
            state.offer_to_stream(node, &event.message);
        }
        drop(state);
        match (channel, listener) {
            (Channel::Birth, _) => self.bring_to_life(node, event.chain),
            (_, None) => {}
            (_, Some((handlers, node_state))) => self.answer(node, channel, event, handlers, node_state.as_deref()),
        }
    }

    #[inline]
    fn answer(
        self: &Rc<Self>,
        node: NodeId,
        channel: Channel,
        event: &Event,
        handlers: &Handlers,
        state: Option<&str>,
    ) {
        let is_ready = |handler: &Handler| state.is_none_or(|state| handler.accepts_state(state));
        if matches!(channel, Channel::Message | Channel::News) {
            return handlers.for_each_answering(&event.message, |handler| {
                if is_ready(handler) {
                    self.run(node, handler, event);
                }
            });
        }
        for handler in handlers.all().iter().filter(|handler| is_ready(handler)) {
            match (channel, &handler.trigger) {
                (Channel::Network, _) => self.run_if_addressed(node, handler, event),
                (Channel::Key, Trigger::Key(key)) if Some(key) == event.key.as_deref() => {
                    self.run(node, handler, event)
                }
                (Channel::Change, Trigger::Change(name)) if *name == event.message.name => {
                    self.run(node, handler, event)
                }
                _ => {}
            }
        }
    }
}
