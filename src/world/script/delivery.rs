//! Takes events out of the mailbox, and runs the handlers that answer them.

use std::rc::Rc;
use std::sync::Arc;

use super::udp::typed_arguments;
use super::{Call, Runtime, Writer, animate, widgets};
use crate::scene::{Body, Handler, Handlers, Logic, Trigger};
use crate::value::pattern::rooted;
use crate::value::{ANY_KEY, Text};
use crate::world::core::{Channel, Event, Node, NodeId, Role};
use crate::world::state::State;
use crate::world::systems::sharing::offer_to_stream;

impl Runtime {
    /// Delivers until the mailbox is empty, including what the handlers send meanwhile.
    pub fn deliver_messages(self: &Rc<Self>) {
        let mut logic = None;
        while let Some((node, channel, event)) = { self.state_mut().core.mailbox.pop() } {
            self.deliver(node, channel, &event, &mut logic);
        }
    }

    /// `held` keeps the handlers alive while they run. Copies share theirs, so it often serves the next delivery too.
    #[inline]
    pub(super) fn deliver(
        self: &Rc<Self>,
        node: NodeId,
        channel: Channel,
        event: &Event,
        held: &mut Option<Arc<Logic>>,
    ) {
        let mut state = self.state_mut();
        let Some(receiver) = state.core.nodes().get(node) else { return };
        let has_stream = receiver.has_stream;
        // The node's state is read once, on arrival, so that two commands can make a toggle.
        let listener = receiver.logic.as_ref().map(|logic| {
            held.take_if(|held| !Arc::ptr_eq(held, logic));
            let node_state = logic.handlers.heed_state().then(|| receiver.attributes.state.clone());
            (&held.get_or_insert_with(|| logic.clone()).handlers, node_state)
        });
        if matches!(channel, Channel::Message | Channel::Hub | Channel::Network) {
            state.core.note_delivery(node, event);
        }
        if has_stream && matches!(channel, Channel::Message) {
            offer_to_stream(&mut state.core, node, &event.message);
        }
        drop(state);
        match (channel, listener) {
            (Channel::Initialize, _) => self.initialize_subtree(node, event.chain),
            (_, None) => {}
            (_, Some((handlers, node_state))) => {
                self.answer(Call { node, event }, channel, handlers, node_state.as_deref())
            }
        }
    }

    #[inline]
    fn answer(self: &Rc<Self>, call: Call, channel: Channel, handlers: &Handlers, node_state: Option<&str>) {
        let is_ready = |handler: &Handler| node_state.is_none_or(|state| handler.accepts_state(state));
        let Call { event: Event { message, details, .. }, .. } = call;
        if matches!(channel, Channel::Message | Channel::Hub) {
            return handlers.for_each_answering(message, |handler| match &handler.trigger {
                _ if !is_ready(handler) => {}
                Trigger::Message { name, types, .. } if !types.is_empty() => {
                    self.run_typed(handler, types, call.event.matched_by(name, false), call.node)
                }
                Trigger::Message { name, .. } if *name != message.name || details.is_some() => {
                    self.run(handler, Call { event: &call.event.matched_by(name, false), ..call })
                }
                _ => self.run(handler, call),
            });
        }
        if let Channel::Network = channel {
            return handlers.for_each_taking(&rooted(&message.name), message, |handler| {
                if let (true, Trigger::Address { pattern, types, .. }) = (is_ready(handler), &handler.trigger) {
                    self.run_typed(handler, types, call.event.matched_by(pattern, true), call.node);
                }
            });
        }
        let is_for = |key: &Text| {
            details.as_ref().is_some_and(|it| it.key.as_ref() == Some(key) || it.is_for_any_key && key == ANY_KEY)
        };
        let is_repeat = details.as_ref().is_some_and(|details| details.is_repeat);
        for handler in handlers.all().iter().filter(|handler| is_ready(handler)) {
            match (channel, &handler.trigger) {
                (Channel::Key, Trigger::Key { key, takes_repeats })
                    if is_for(key) && (*takes_repeats || !is_repeat) =>
                {
                    self.run(handler, call)
                }
                (Channel::KeyUp, Trigger::KeyUp(key)) if is_for(key) => self.run(handler, call),
                (Channel::Change, Trigger::Change(name)) if *name == message.name => self.run(handler, call),
                _ => {}
            }
        }
    }

    /// Runs a handler with the event's arguments converted to `types`.
    fn run_typed(self: &Rc<Self>, handler: &Handler, types: &str, event: Event, node: NodeId) {
        match typed_arguments(&event.message, types) {
            Ok(message) => self.run(handler, Call { node, event: &Event { message, ..event } }),
            Err(problem) => self.state_mut().core.fault(problem, &handler.span),
        }
    }

    pub(super) fn run(self: &Rc<Self>, handler: &Handler, call: Call) {
        let Some(name) = &handler.clock else { return self.run_body(handler, call) };
        let chosen = self.state().core.named_clock(name, call.node).ok();
        let outer = std::mem::replace(&mut self.state_mut().systems.timers.chosen, chosen);
        self.run_body(handler, call);
        self.state_mut().systems.timers.chosen = outer;
    }

    fn run_body(self: &Rc<Self>, handler: &Handler, call: Call) {
        let outer = self.blame_from_now(|| Writer::Script(handler.span.clone()));
        self.guarded(|| match &handler.body {
            Body::Steps(steps) => self.run_command(steps, call, &handler.span),
            Body::Rhai(code, moment) => self.run_rhai(code, *moment, call),
            Body::Start(animate) => animate::start(&mut self.state_mut(), animate, call),
            Body::Stop(animate) => animate::stop(&mut self.state_mut(), animate, call),
            Body::Advance => self.answer_sequence(call, &handler.span),
            Body::Burst => {
                let State { core, systems, .. } = &mut *self.state_mut();
                systems.particles.burst(core, call.node, &call.event.message).map_err(|it| (it, handler.span.clone()))
            }
            Body::Operate => widgets::answer(&mut self.state_mut(), call).map_err(|it| (it, handler.span.clone())),
        });
        if let Some(outer) = outer {
            self.blame_from_now(|| outer);
        }
    }

    pub(super) fn logic_if_enabled(&self, node: NodeId) -> Option<Arc<Logic>> {
        let state = self.state();
        state.core[node].logic.clone().filter(|_| !state.core[node].is_off)
    }

    /// Runs a handler if its node is enabled and in the right state.
    pub(super) fn run_if_ready(self: &Rc<Self>, handler: &Handler, call: Call) {
        let is_ready = |node: &Node| !node.is_off && handler.accepts_state(&node.attributes.state);
        if self.state().core.nodes().get(call.node).is_some_and(is_ready) {
            self.run(handler, call);
        }
    }

    /// Runs each of a node's handlers that has this trigger. The node's state is read once, before the first.
    pub(super) fn run_triggered(self: &Rc<Self>, trigger: &Trigger, call: Call) {
        let state = self.state();
        let Some(node) = state.core.nodes().get(call.node).filter(|node| !node.is_off) else { return };
        let (Some(logic), node_state) = (node.logic.clone(), node.attributes.state.clone()) else { return };
        drop(state);
        let is_due = |handler: &&Arc<Handler>| handler.trigger == *trigger && handler.accepts_state(&node_state);
        logic.handlers.all().iter().filter(is_due).for_each(|handler| self.run(handler, call));
    }

    /// Runs the handlers with this trigger on every node in a role.
    pub(super) fn run_role(self: &Rc<Self>, role: &Role, trigger: &Trigger) {
        let (nodes, event) = (self.state().core.roles().list(role), self.state().core.event());
        nodes.into_iter().for_each(|node| self.run_triggered(trigger, Call { node, event: &event }));
    }
}
