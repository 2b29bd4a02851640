//! `<stream>`: which messages go to the hub, and which nodes hear its answers.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::room::Room;
use crate::diagnostic::Problem;
use crate::scene::PartKind;
use crate::value::hub::{Entry, Values};
use crate::value::{Message, Text};
use crate::world::core::{AvatarRole, Change, Channel, Core, Effect, Event, NodeId, NodeSet, PartId};

/// Poses and shared nodes are stored under names that start with this, and no script hears of them.
const INTERNAL: char = '@';

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Streams {
    /// The nodes that may have to join or leave a stream.
    awake: NodeSet,
    /// The name under which each `<stream>` has joined.
    joined: FxHashMap<PartId, Text>,
    members: BTreeMap<Text, NodeSet>,
}

/// The id of a node's `<stream>`, and the name that it has now.
fn stream_of(core: &Core, node: NodeId) -> Option<(PartId, &Text)> {
    core[node].stream().map(|(index, name)| (core[node].parts[index].id, name))
}

impl Streams {
    pub fn follow(&mut self, change: Change, core: &Core) {
        self.awake.wake(PartKind::Stream, change, core);
        match change {
            Change::PartRemoved(node, part) => self.leave(core, node, part),
            Change::Reloaded => self.members.clear(),
            // A node that a reload has kept is still on its stream.
            Change::Added(node) if core[node].has_stream => {
                if let Some(stream) = stream_of(core, node).and_then(|(part, _)| self.joined.get(&part)) {
                    self.members.entry(stream.clone()).or_default().insert(node, &core[node]);
                }
            }
            _ => {}
        }
    }

    fn leave(&mut self, core: &Core, node: NodeId, part: PartId) {
        let Some(stream) = self.joined.remove(&part) else { return };
        let Some(members) = self.members.get_mut(&stream) else { return };
        members.remove(&core[node]);
        if members.is_empty() {
            self.members.remove(&stream);
        }
    }

    /// Has every node join afresh, and so hear again what is stored.
    pub fn leave_all(&mut self, core: &Core) {
        self.joined.clear();
        for members in std::mem::take(&mut self.members).into_values() {
            members.iter().for_each(|node| self.awake.insert(node, &core[node]));
        }
    }

    /// Moves each node whose stream has changed its name, and tells it what is stored under the new one.
    pub fn join(&mut self, core: &mut Core, room: &Room) {
        for node in std::mem::take(&mut self.awake).iter() {
            let Some((part, name)) = stream_of(core, node) else { continue };
            let wanted = Some(name.clone()).filter(|name| !core[node].is_off && !name.is_empty());
            if self.joined.get(&part) == wanted.as_ref() {
                continue;
            }
            self.leave(core, node, part);
            let Some(stream) = wanted else { continue };
            room.on_stream(&stream).for_each(|(name, values)| tell_node(core, node, name, values, "changed"));
            self.members.entry(stream.clone()).or_default().insert(node, &core[node]);
            self.joined.insert(part, stream);
        }
    }

    /// Sends the nodes on an entry's stream the message `NAME_ENDING`.
    pub fn tell(&self, core: &mut Core, Entry { stream, name, values }: &Entry, ending: &str) {
        for node in self.members.get(stream).into_iter().flat_map(NodeSet::iter) {
            tell_node(core, node, name, values, ending);
        }
    }
}

fn tell_node(core: &mut Core, node: NodeId, name: &str, values: &Values, ending: &str) {
    if !name.starts_with(INTERNAL) && !core[node].is_off {
        let message = Message { name: smol_str::format_smolstr!("{name}_{ending}"), args: values.clone().into() };
        core.mailbox.push(node, Channel::Hub, Event { message, ..core.event() });
    }
}

/// Posts a delivered message to the hub, if it is one for the node's stream.
pub fn offer_to_stream(core: &mut Core, node: NodeId, message: &Message) {
    let Some(post) = core[node].stream().and_then(|(_, stream)| message.as_post(stream)) else { return };
    // A drone runs the same scripts as its pilot, which has posted all this already.
    if core[node].avatar_role == AvatarRole::Drone {
        return;
    }
    let unnamed = || Problem::new("this node's stream has no name yet").hint("give its `<stream>` a `name`");
    let post = post.and_then(|post| if post.stream.is_empty() { Err(unnamed()) } else { Ok(post) });
    if let Err(problem) = post.and_then(|post| core.emit(Effect::Post(post.into()))) {
        core.fault_at_node(problem, node);
    }
}
