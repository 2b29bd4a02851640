//! `shared="true"`. A write takes effect here at once, and is posted. Until the hub has echoed it,
//! what others wrote is passed over, since ours comes later in the hub's order.

use std::collections::BTreeMap;

use super::poses::{FRAMES_BETWEEN_POSES, Glide, POSE, Pose};
use crate::scene::{Holds, NodeAttribute};
use crate::value::hub::{Entry, HubRequest, Session, Values};
use crate::value::{Text, Value};
use crate::world::property::Property;
use crate::world::rosters::Role;
use crate::world::{NodeId, State};

const STATE: &str = "@state";
/// The session that dragged it last, and whether that still does.
const HOLDER: &str = "@holder";
/// Followed by a variable's name.
const VARIABLE: &str = "@$";

pub struct Replica {
    node: NodeId,
    /// The state and variables, as they were when last posted or taken.
    known: BTreeMap<Text, Value>,
    holder: Option<(Session, bool)>,
    /// The owner's rests at what it last posted.
    glide: Glide,
    /// The last write under each name that the hub has not echoed yet.
    unconfirmed: BTreeMap<Text, Values>,
}

impl State {
    /// Keeps a replica for each written node that is shared. What the room has stored wins over a new one's values.
    pub(super) fn match_replicas(&mut self) {
        // What scripts do in frame 0 gives starting values, however soon the hub has answered.
        if self.frame == 0 || self.sharing.session.is_none() || !std::mem::take(&mut self.sharing.is_stale) {
            return;
        }
        let last_written = self.graph[NodeId::ROOT].last_order;
        let mut earlier = std::mem::take(&mut self.sharing.replicas);
        for node in self
            .rosters
            .list(&Role::Shared)
            .into_iter()
            .filter(|node| self.graph[*node].order <= last_written)
            .collect::<Vec<_>>()
        {
            let stream = Text::from(format!("Node_{}", self.address(node)));
            let replica = earlier.remove(&stream).filter(|replica| replica.node == node).unwrap_or_else(|| {
                let (known, holder, unconfirmed) = Default::default();
                let mut replica =
                    Replica { node, known, holder, glide: Glide::resting_at(self.pose(node)), unconfirmed };
                self.catch_up(&stream, &mut replica);
                replica
            });
            self.sharing.replicas.insert(stream, replica);
        }
        earlier
            .into_values()
            .filter(|gone| self.exists(gone.node))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|gone| self.set_remote(gone.node, false));
        self.with_each_replica(|state, _, replica| state.settle_owner(replica));
    }

    fn with_each_replica(&mut self, mut work: impl FnMut(&mut Self, &Text, &mut Replica)) {
        let mut replicas = std::mem::take(&mut self.sharing.replicas);
        replicas.retain(|_, replica| self.exists(replica.node));
        replicas.iter_mut().for_each(|(stream, replica)| work(self, stream, replica));
        self.sharing.replicas = replicas;
    }

    /// Takes all that is stored. The owner fills in what is not, so that values drawn at random end up alike.
    fn catch_up(&mut self, stream: &Text, replica: &mut Replica) {
        let stored = self.sharing.stored.get(stream).cloned().unwrap_or_default();
        stored.iter().for_each(|(name, values)| self.take_value(replica, name, values));
        replica.glide = Glide::resting_at(replica.glide.target);
        self.take_pose(replica.node, replica.glide.target);
        if !self.owns(replica) {
            replica.known = self.shared_values(replica.node).collect();
        } else if !stored.contains_key(POSE) {
            self.write(stream, replica, POSE, HubRequest::Refresh(replica.glide.target.to_values()));
        }
    }

    /// A refusal does not say which write it was, so all go back to what the room has.
    pub(super) fn give_up_waiting(&mut self) {
        self.with_each_replica(|state, stream, replica| {
            for name in std::mem::take(&mut replica.unconfirmed).into_keys().filter(|name| name != POSE) {
                state.sharing.stored(stream, &name).cloned().inspect(|values| state.take_value(replica, &name, values));
            }
        });
    }

    fn owns(&self, replica: &Replica) -> bool {
        let holder =
            replica.holder.map(|(session, _)| session).filter(|session| self.sharing.users.contains_key(session));
        holder.or(self.sharing.users.keys().next().copied()) == self.sharing.session
    }

    fn settle_owner(&mut self, replica: &mut Replica) {
        let is_remote = !self.owns(replica);
        if is_remote && !self.graph[replica.node].is_remote {
            // How far it has gone since its last post is no script's write, and the new owner's word counts.
            replica.glide.shown = self.pose(replica.node);
        }
        self.set_remote(replica.node, is_remote);
    }

    pub(in crate::world) fn is_dragged_elsewhere(&self, node: NodeId) -> bool {
        let is_held = |(session, drags): (Session, bool)| drags && self.sharing.users.contains_key(&session);
        self.graph[node].is_remote
            && self.sharing.replicas.values().any(|it| it.node == node && it.holder.is_some_and(is_held))
    }

    fn shared_values(&self, node: NodeId) -> impl Iterator<Item = (Text, Value)> {
        let node = &self.graph[node];
        let variables = node.prototype.variables().iter().zip(&node.variables);
        let variables =
            variables.map(|(spec, value)| (smol_str::format_smolstr!("{VARIABLE}{}", spec.name), value.clone()));
        variables.chain([(Text::new_static(STATE), Value::Text(node.attributes.state.clone()))])
    }

    pub(super) fn take_replica_change(&mut self, author: Session, Entry { stream, name, values }: &Entry) {
        let Some(mut replica) = self.sharing.replicas.remove(stream).filter(|it| self.exists(it.node)) else { return };
        // A write of this frame must be on its way before it can be known to come later.
        self.post_writes(stream, &mut replica, false);
        let (is_ours, awaited) = (self.sharing.session == Some(author), replica.unconfirmed.get(name));
        // The owner of what moves is always waiting, and would otherwise never hear of a script's write elsewhere.
        let redirects = name == POSE && !is_ours && self.owns(&replica);
        match awaited {
            Some(awaited) if is_ours && awaited == values => _ = replica.unconfirmed.remove(name),
            _ if redirects => self.redirect(stream, &mut replica, values),
            Some(_) => {}
            None if name == POSE && self.owns(&replica) => {}
            None => self.take_value(&mut replica, name, values),
        }
        self.settle_owner(&mut replica);
        self.sharing.replicas.insert(stream.clone(), replica);
    }

    /// The owner takes another's pose unless it drags. It says where the node is, since its own earlier ones may still be on their way.
    fn redirect(&mut self, stream: &Text, replica: &mut Replica, values: &Values) {
        let pose =
            Pose::from_values(values).filter(|_| !self.drags(replica.node)).unwrap_or_else(|| self.pose(replica.node));
        self.take_pose(replica.node, pose);
        replica.glide = Glide::resting_at(pose);
        self.write(stream, replica, POSE, HubRequest::Refresh(pose.to_values()));
    }

    fn take_value(&mut self, replica: &mut Replica, name: &Text, values: &Values) {
        let node = replica.node;
        let variable = name.strip_prefix(VARIABLE).and_then(|name| self.graph[node].prototype.variable_index(name));
        let (property, value) = match (name.as_str(), &values[..], variable) {
            (POSE, ..) => return Pose::from_values(values).into_iter().for_each(|pose| replica.glide.aim(pose)),
            (HOLDER, [Value::Int(session), Value::Bool(drags)], _) => {
                replica.holder = Some((*session as Session, *drags));
                if *drags && !self.owns(replica) && self.drags(node) {
                    self.release(node);
                }
                return;
            }
            (STATE, [state], _) => {
                (Property::Builtin(crate::scene::Builtin::Attribute(NodeAttribute::State)), state.clone())
            }
            (_, [one], Some(index)) if self.graph[node].prototype.variables()[index].shape == Holds::One => {
                (Property::Variable(index), one.clone())
            }
            (.., Some(index)) => (Property::Variable(index), Value::List(values.clone())),
            // It is of another version of the scene.
            _ => return,
        };
        if let Err(problem) = self.set(node, property, &value) {
            let span = self.graph[node].prototype.span.clone();
            self.fault(problem.about("a value from the hub does not fit"), &span);
        }
        replica.known.insert(name.clone(), self.value_of(node, property));
    }

    fn write(&mut self, stream: &Text, replica: &mut Replica, name: &str, request: HubRequest) {
        replica.unconfirmed.insert(name.into(), request.values().into());
        self.post(stream, name, request);
    }

    /// Posts what has changed here. The owner's pose waits for its turn unless `is_closing`.
    fn post_writes(&mut self, stream: &Text, replica: &mut Replica, is_closing: bool) {
        let (node, Some(session)) = (replica.node, self.sharing.session) else { return };
        let drags = self.drags(node);
        if replica.holder != Some((session, drags))
            && (drags || replica.holder.is_some_and(|(holder, _)| holder == session))
        {
            replica.holder = Some((session, drags));
            self.write(
                stream,
                replica,
                HOLDER,
                HubRequest::Set([Value::Int(session as i64), Value::Bool(drags)].into()),
            );
        }
        let changed: Vec<_> =
            self.shared_values(node).filter(|(name, value)| replica.known.get(name) != Some(value)).collect();
        for (name, value) in changed {
            self.write(stream, replica, &name, HubRequest::Set(value.items().collect()));
            replica.known.insert(name, value);
        }
        let pose = self.pose(node);
        let is_due = self.graph[node].is_remote || is_closing && self.frame.is_multiple_of(FRAMES_BETWEEN_POSES);
        if is_due && pose != replica.glide.shown {
            replica.glide = Glide::resting_at(pose);
            self.write(stream, replica, POSE, HubRequest::Refresh(pose.to_values()));
        }
        self.settle_owner(replica);
    }

    pub(in crate::world) fn post_shared_writes(&mut self, is_closing: bool) {
        self.with_each_replica(|state, stream, replica| state.post_writes(stream, replica, is_closing));
    }

    /// It comes after animation, so that only the owner's counts.
    pub(in crate::world) fn follow_owners(&mut self) {
        self.with_each_replica(|state, _, replica| {
            if state.graph[replica.node].is_remote {
                state.take_pose(replica.node, replica.glide.advance());
                replica.glide.shown = state.pose(replica.node);
            }
        });
    }
}
