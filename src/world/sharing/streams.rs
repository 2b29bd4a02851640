//! `<stream>`: which messages go to the hub, and who hears its answers.

use crate::diagnostic::Problem;
use crate::scene::PartData;
use crate::value::hub::Entry;
use crate::value::{Message, Text};
use crate::world::graph::Activity;
use crate::world::mailbox::{Channel, Event};
use crate::world::rosters::Role;
use crate::world::{Effect, NodeId, State};

use super::Presence;

/// Starts the names that poses and shared nodes are kept under, which no script hears of.
const OURS: char = '@';

impl State {
    /// The index of a node's `<stream>`, and the name that it has now.
    pub(super) fn stream_of(&self, node: NodeId) -> Option<(usize, &Text)> {
        let mut parts = self.graph[node].parts.iter().enumerate();
        parts.find_map(
            |(index, live)| if let PartData::Stream(name) = &live.part.data { Some((index, name)) } else { None },
        )
    }

    /// Passes a delivered message to the hub, if it is one for the node's stream.
    pub(in crate::world) fn offer_to_stream(&mut self, node: NodeId, message: &Message) {
        let Some(post) = self.stream_of(node).and_then(|(_, stream)| message.as_post(stream)) else { return };
        // A drone runs its pilot's scripts, which have sent all this already.
        if self.graph[node].presence == Presence::Drone {
            return;
        }
        let unnamed = || Problem::new("this node's stream has no name yet").hint("give its `<stream>` a `name`");
        let post = post.and_then(|post| if post.stream.is_empty() { Err(unnamed()) } else { Ok(post) });
        if let Err(problem) = post.and_then(|post| self.emit(Effect::Post(post.into()))) {
            let span = self.graph[node].prototype.span.clone();
            self.fault(problem, &span);
        }
    }

    /// Moves each node whose stream has another name than it joined by, and tells it what is stored there.
    pub(super) fn join_streams(&mut self) {
        for node in self.rosters.list(&Role::Joining) {
            let (order, is_on) = (self.graph[node].order, self.graph.is_on(node));
            self.rosters.leave(&Role::Joining, order);
            let Some((index, wanted)) = self.stream_of(node) else { continue };
            let wanted = Some(wanted.clone()).filter(|name| is_on && !name.is_empty());
            let Activity::Stream { joined } = &mut self.graph[node].parts[index].activity else { continue };
            let before = std::mem::replace(joined, wanted.clone().map(Box::new)).map(|before| *before);
            if before == wanted {
                continue;
            }
            before.into_iter().for_each(|before| self.rosters.leave(&Role::Stream(before), order));
            let Some(stream) = wanted else { continue };
            for (name, values) in self.sharing.stored.get(&stream).cloned().unwrap_or_default() {
                self.tell_node(node, &Entry { stream: stream.clone(), name, values }, "changed");
            }
            self.rosters.join(Role::Stream(stream), order, node);
        }
    }

    pub(super) fn rejoin_all_streams(&mut self) {
        let streams = self.rosters.roles().filter(|role| matches!(role, Role::Stream(_)));
        for node in self.rosters.union(streams.cloned()) {
            let node_itself = &mut self.graph[node];
            for live in &mut node_itself.parts {
                if let Activity::Stream { joined } = &mut live.activity {
                    joined
                        .take()
                        .into_iter()
                        .for_each(|stream| self.rosters.leave(&Role::Stream(*stream), node_itself.order));
                }
            }
            self.wake(node);
        }
    }

    pub(super) fn tell_stream(&mut self, entry: &Entry, ending: &str) {
        for node in self.rosters.list(&Role::Stream(entry.stream.clone())) {
            self.tell_node(node, entry, ending);
        }
    }

    fn tell_node(&mut self, node: NodeId, Entry { name, values, .. }: &Entry, ending: &str) {
        if !name.starts_with(OURS) && self.graph.is_on(node) {
            let message = Message { name: smol_str::format_smolstr!("{name}_{ending}"), args: values.clone().into() };
            self.mailbox.push(node, Channel::News, Event { message, ..self.event() });
        }
    }
}
