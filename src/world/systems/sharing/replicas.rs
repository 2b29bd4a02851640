//! `shared="true"`. A write takes effect here at once, and is posted. Until the hub has echoed it,
//! what others wrote is passed over, since ours comes later in the hub's order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::poses::{FRAMES_BETWEEN_POSES, POSE, Pose, PoseSmoother};
use super::room::{Room, post};
use crate::scene::{Holds, NodeAttribute};
use crate::value::hub::{Entry, HubRequest, Session, Values};
use crate::value::{Text, Value};
use crate::world::core::{Core, Node, NodeId, Property, Role};
use crate::world::systems::sensors::Sensors;

/// The names under which a node's stream stores its state, and who holds it.
const STATE: &str = "@state";
const HOLDER: &str = "@holder";
/// A variable is stored under this and its name.
const VARIABLE: &str = "@$";

/// What a replica works on.
pub struct Context<'a> {
    pub core: &'a mut Core,
    pub sensors: &'a mut Sensors,
    pub room: &'a Room,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Replicas {
    by_stream: BTreeMap<Text, Replica>,
    /// The replicas may no longer match the scene or the room.
    is_outdated: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Replica {
    node: NodeId,
    stream: Text,
    /// The node's state and variables, as they were when last posted or taken.
    known: BTreeMap<Text, Value>,
    /// The session that dragged the node last, and whether it still does.
    holder: Option<(Session, bool)>,
    /// In the owner's copy, this rests at the pose that was last posted.
    smoother: PoseSmoother,
    /// The last write under each name that the hub has not echoed yet.
    unconfirmed: BTreeMap<Text, Values>,
}

impl Replicas {
    pub fn outdate(&mut self) {
        self.is_outdated = true;
    }

    /// Keeps a replica for each written node that is shared. What the room has stored wins over a new one's values.
    pub fn match_nodes(&mut self, context: &mut Context) {
        // What scripts do in frame 0 gives starting values, however soon the hub has answered.
        if context.core.clock.frame == 0 || context.room.session.is_none() || !std::mem::take(&mut self.is_outdated) {
            return;
        }
        let mut earlier = std::mem::take(&mut self.by_stream);
        let mut nodes = context.core.roles().list(&Role::Shared);
        nodes.retain(|node| context.core.nodes().is_written(*node));
        for node in nodes {
            let stream = Text::from(format!("Node_{}", context.core.address(node)));
            let kept = earlier.remove(&stream).filter(|replica| replica.node == node);
            self.by_stream.insert(stream.clone(), kept.unwrap_or_else(|| Replica::new(context, node, stream)));
        }
        for unshared in earlier.into_values() {
            if context.core.nodes().exists(unshared.node) {
                context.core.set_remote(unshared.node, false);
            }
        }
        self.live(context.core).for_each(|replica| replica.settle_owner(context));
    }

    /// Drops the replicas of removed nodes, and returns the rest.
    fn live(&mut self, core: &Core) -> impl Iterator<Item = &mut Replica> + use<'_> {
        self.by_stream.retain(|_, replica| core.nodes().exists(replica.node));
        self.by_stream.values_mut()
    }

    pub fn take_change(&mut self, context: &mut Context, author: Session, entry: &Entry) {
        if let Some(replica) = self.by_stream.get_mut(&entry.stream).filter(|it| context.core.nodes().exists(it.node)) {
            replica.take_change(context, author, entry);
        }
    }

    /// A refusal does not say which write it was about, so all go back to what the room has.
    pub fn revert_unconfirmed(&mut self, context: &mut Context) {
        for replica in self.live(context.core) {
            for name in std::mem::take(&mut replica.unconfirmed).into_keys().filter(|name| name != POSE) {
                if let Some(values) = context.room.get(&replica.stream, &name) {
                    replica.take_value(context, &name, values);
                }
            }
        }
    }

    /// An owner posts its pose only when the frame `is_closing`.
    pub fn post_writes(&mut self, context: &mut Context, is_closing: bool) {
        self.live(context.core).for_each(|replica| replica.post_writes(context, is_closing));
    }

    pub fn follow_owners(&mut self, Context { core, .. }: &mut Context) {
        for replica in self.live(core) {
            if core[replica.node].is_remote {
                replica.smoother.advance().apply(core, replica.node);
                replica.smoother.shown = Pose::of(core, replica.node);
            }
        }
    }

    /// Whether a user who is still in the room drags the node.
    pub fn is_dragged(&self, room: &Room, node: NodeId) -> bool {
        let is_dragging = |(session, drags): (Session, bool)| drags && room.users.contains_key(&session);
        self.by_stream.values().any(|replica| replica.node == node && replica.holder.is_some_and(is_dragging))
    }
}

/// A node's variables and state, under the names that they are stored by.
fn shared_values(node: &Node) -> impl Iterator<Item = (Text, Value)> {
    let variables = node.prototype.variables().iter().zip(&node.variables);
    let variables =
        variables.map(|(spec, value)| (smol_str::format_smolstr!("{VARIABLE}{}", spec.name), value.clone()));
    variables.chain([(Text::new_static(STATE), Value::Text(node.attributes.state.clone()))])
}

impl Replica {
    /// Takes all that is stored. The owner fills in what is not, so that values drawn at random end up alike.
    fn new(context: &mut Context, node: NodeId, stream: Text) -> Self {
        let (smoother, room) = (PoseSmoother::resting_at(Pose::of(context.core, node)), context.room);
        let (known, holder, unconfirmed) = Default::default();
        let mut replica = Self { node, stream: stream.clone(), known, holder, smoother, unconfirmed };
        room.on_stream(&stream).for_each(|(name, values)| replica.take_value(context, name, values));
        let pose = replica.smoother.target;
        replica.smoother = PoseSmoother::resting_at(pose);
        pose.apply(context.core, node);
        if !replica.is_ours(room) {
            replica.known = shared_values(&context.core[node]).collect();
        } else if room.get(&stream, POSE).is_none() {
            replica.write_pose(context.core, pose);
        }
        replica
    }

    /// The owner is whoever dragged the node last, or else the oldest user in the room.
    fn is_ours(&self, room: &Room) -> bool {
        let holder = self.holder.map(|(session, _)| session).filter(|session| room.users.contains_key(session));
        holder.or(room.users.keys().next().copied()) == room.session
    }

    fn settle_owner(&mut self, Context { core, room, .. }: &mut Context) {
        let is_remote = !self.is_ours(room);
        if is_remote && !core[self.node].is_remote {
            // The node has moved on since its last post. That must not be taken for a script's write.
            self.smoother.shown = Pose::of(core, self.node);
        }
        core.set_remote(self.node, is_remote);
    }

    fn take_change(&mut self, context: &mut Context, author: Session, Entry { name, values, .. }: &Entry) {
        // A write of this frame must be on its way before it can be known to come later.
        self.post_writes(context, false);
        let is_echo = context.room.session == Some(author);
        let is_our_pose = name == POSE && self.is_ours(context.room);
        match self.unconfirmed.get(name) {
            Some(awaited) if is_echo && awaited == values => _ = self.unconfirmed.remove(name),
            // The owner of a moving node always waits for an echo, and would never hear of a script's write elsewhere.
            _ if is_our_pose && !is_echo => self.redirect(context, values),
            None if !is_our_pose => self.take_value(context, name, values),
            _ => {}
        }
        self.settle_owner(context);
    }

    /// The owner takes another copy's pose, unless it drags the node. Either way it posts where the node is,
    /// since its own earlier poses may still be on their way.
    fn redirect(&mut self, Context { core, sensors, .. }: &mut Context, values: &Values) {
        let theirs = Pose::from_values(values).filter(|_| !sensors.mouse().drags(self.node));
        let pose = theirs.unwrap_or_else(|| Pose::of(core, self.node));
        pose.apply(core, self.node);
        self.write_pose(core, pose);
    }

    fn take_value(&mut self, Context { core, sensors, room }: &mut Context, name: &Text, values: &Values) {
        let (node, prototype) = (self.node, &core[self.node].prototype);
        let variable = name.strip_prefix(VARIABLE).and_then(|name| prototype.variable_index(name));
        let value = match (name.as_str(), &values[..], variable) {
            (POSE, ..) => return Pose::from_values(values).into_iter().for_each(|pose| self.smoother.aim(pose)),
            (HOLDER, [Value::Int(session), Value::Bool(drags)], _) => {
                self.holder = Some((*session as Session, *drags));
                if *drags && !self.is_ours(room) && sensors.mouse().drags(node) {
                    sensors.release(core, node);
                }
                return;
            }
            (STATE, [state], _) => state.clone(),
            (_, [one], Some(index)) if prototype.variables()[index].shape == Holds::One => one.clone(),
            (.., Some(_)) => Value::List(values.clone()),
            // The value comes from another version of the scene.
            _ => return,
        };
        if let Err(problem) = core.set(node, variable.map_or(NodeAttribute::State.into(), Property::Variable), &value) {
            core.fault_at_node(problem.about("a value from the hub does not fit"), node);
        }
        let state = || Value::Text(core[node].attributes.state.clone());
        self.known.insert(name.clone(), variable.map_or_else(state, |index| core[node].variables[index].clone()));
    }

    fn write(&mut self, core: &mut Core, name: &str, request: HubRequest) {
        self.unconfirmed.insert(name.into(), request.values().into());
        post(core, &self.stream, name, request);
    }

    fn write_pose(&mut self, core: &mut Core, pose: Pose) {
        self.smoother = PoseSmoother::resting_at(pose);
        self.write(core, POSE, HubRequest::Refresh(pose.to_values()));
    }

    /// Posts what has changed in this copy.
    fn post_writes(&mut self, context: &mut Context, is_closing: bool) {
        let (core, Some(session)) = (&mut *context.core, context.room.session) else { return };
        let drags = context.sensors.mouse().drags(self.node);
        if self.holder != Some((session, drags)) && (drags || self.holder.is_some_and(|(holder, _)| holder == session))
        {
            self.holder = Some((session, drags));
            self.write(core, HOLDER, HubRequest::Set([Value::Int(session as i64), Value::Bool(drags)].into()));
        }
        let changed = shared_values(&core[self.node]).filter(|(name, value)| self.known.get(name) != Some(value));
        for (name, value) in changed.collect::<Vec<_>>() {
            self.write(core, &name, HubRequest::Set(value.items().collect()));
            self.known.insert(name, value);
        }
        let pose = Pose::of(core, self.node);
        let is_due = core[self.node].is_remote || is_closing && core.clock.frame.is_multiple_of(FRAMES_BETWEEN_POSES);
        if is_due && pose != self.smoother.shown {
            self.write_pose(core, pose);
        }
        self.settle_owner(context);
    }
}
