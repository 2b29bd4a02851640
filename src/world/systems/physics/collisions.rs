//! Turns rapier's contacts between colliders into messages between nodes. What each node has been
//! told is kept apart from what touches, so starts and ends alternate whatever is rebuilt.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use glam::Vec3;
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::bodies::Body;
use super::seams::Landing;
use super::simulation::STEP;
use crate::value::{Message, Text, Value};
use crate::world::core::{Channel, Core, Event, NodeId};

/// Rapier makes contacts between colliders that are this many metres apart.
const CONTACT_MARGIN: f32 = 0.02;

/// A node and what it touches: another node, or with `None` the ground.
type Pair = (NodeId, Option<NodeId>);

/// Gives the same pair whichever of the two is named first.
fn unordered(a: Option<NodeId>, b: Option<NodeId>) -> Option<Pair> {
    Some((a.max(b)?, a.min(b)))
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Impact {
    pub point: Vec3,
    pub speed: f32,
}

struct Start {
    bodies: [Option<RigidBodyHandle>; 2],
    impact: Impact,
    landing: Option<Landing>,
}

/// Two colliders and how they started to touch, or `None` if they have stopped.
type Contact = ([ColliderHandle; 2], Option<Start>);

#[derive(Default)]
pub struct Events(Mutex<Vec<Contact>>);

impl Events {
    pub fn take_landings(&mut self) -> impl Iterator<Item = Landing> {
        let contacts = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        contacts.iter_mut().filter_map(|(_, start)| start.as_mut()?.landing.take())
    }
}

impl EventHandler for Events {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        contacts: Option<&ContactPair>,
    ) {
        let handles = [event.collider1(), event.collider2()];
        // This comes before the solver, so the speeds are still those of the approach.
        let start = colliders.get(handles[0]).zip(colliders.get(handles[1])).filter(|_| event.started()).map(
            |(first, second)| {
                let deepest =
                    contacts.and_then(|pair| Some((colliders.get(pair.collider1)?, pair.find_deepest_contact()?)));
                let (point, normal) = match deepest {
                    Some((collider, (manifold, contact))) => (
                        collider.position()
                            * manifold.subshape_pos1().map_or(contact.local_p1, |piece| piece * contact.local_p1),
                        Some(manifold.data.normal),
                    ),
                    None => (meeting_point(first, second), None),
                };
                let velocity = |collider: &Collider| {
                    collider.parent().map_or(Vec3::ZERO, |body| bodies[body].velocity_at_point(point))
                };
                let approach = velocity(first) - velocity(second);
                let speed = normal.map_or(approach.length(), |normal| approach.dot(normal).abs());
                let parents = [first.parent(), second.parent()];
                // Fast bodies make contact ahead of time, while they still have a way to go to the point.
                let point = match deepest {
                    Some((collider, (_, contact))) if contact.dist > CONTACT_MARGIN && speed > 0.0 => {
                        point + velocity(collider) * (contact.dist / speed).min(STEP)
                    }
                    _ => point,
                };
                let landing =
                    contacts.zip(normal).and_then(|(pair, normal)| Landing::of(pair, normal, bodies, colliders));
                Start { bodies: parents, impact: Impact { point, speed }, landing }
            },
        );
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((handles, start));
    }

    fn handle_contact_force_event(&self, _: Real, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: Real) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

/// A detector has no contacts of its own to say where it was entered.
fn meeting_point(first: &Collider, second: &Collider) -> Vec3 {
    let contact = parry3d::query::contact(first.position(), first.shape(), second.position(), second.shape(), 0.1);
    contact
        .ok()
        .flatten()
        .map(|contact| contact.point1)
        .filter(|point| point.is_finite())
        .unwrap_or(first.translation())
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Collisions {
    by_colliders: FxHashMap<[(u32, u32); 2], Pair>,
    /// For each pair of nodes, how many pairs of their colliders touch, and how the first of those met.
    touching: FxHashMap<Pair, (u32, Impact)>,
    changed: Vec<Pair>,
    /// The pairs that met and parted within the last step.
    crossed: Vec<(Pair, Impact)>,
    /// The collisions that the first of each pair has been told of, with the name that the other had then.
    told: BTreeMap<Pair, (Text, Impact)>,
}

impl Collisions {
    pub fn take(&mut self, events: Events, owners: &FxHashMap<RigidBodyHandle, NodeId>) {
        for (colliders, start) in events.0.into_inner().unwrap_or_else(PoisonError::into_inner) {
            let mut key = colliders.map(ColliderHandle::into_raw_parts);
            key.sort_unstable();
            if let Some(pair) = self.by_colliders.remove(&key) {
                self.touching.entry(pair).and_modify(|(count, _)| *count -= 1);
                self.changed.push(pair);
            }
            let Some(Start { bodies, impact, .. }) = start else { continue };
            let [a, b] = bodies.map(|body| owners.get(&body?).copied());
            let Some(pair) = unordered(a, b) else { continue };
            self.by_colliders.insert(key, pair);
            self.touching.entry(pair).or_insert((0, impact)).0 += 1;
            self.changed.push(pair);
        }
    }

    pub fn take_crossing(&mut self, [a, b]: [Option<NodeId>; 2], impact: Impact) {
        self.crossed.extend(unordered(a, b).map(|pair| (pair, impact)));
    }

    /// Tells nodes of the collisions that have started and ended. With no `bodies`, nobody hears.
    pub fn tell(&mut self, core: &mut Core, bodies: Option<&FxHashMap<NodeId, Body>>) {
        let mut changes = Vec::new();
        for pair in std::mem::take(&mut self.changed) {
            let impact = self.touching.get(&pair).filter(|(count, _)| *count > 0).map(|(_, impact)| *impact);
            if impact.is_none() {
                self.touching.remove(&pair);
            }
            changes.push((pair, impact));
        }
        self.tell_changes(core, bodies, changes);
        let mut crossed = std::mem::take(&mut self.crossed);
        crossed.retain(|(pair, _)| !self.touching.contains_key(pair));
        self.tell_changes(core, bodies, crossed.iter().map(|(pair, impact)| (*pair, Some(*impact))));
        self.tell_changes(core, bodies, crossed.iter().map(|(pair, _)| (*pair, None)));
    }

    /// Each pair comes with how it has met, or with `None` if it is apart.
    fn tell_changes(
        &mut self,
        core: &mut Core,
        bodies: Option<&FxHashMap<NodeId, Body>>,
        changes: impl IntoIterator<Item = (Pair, Option<Impact>)>,
    ) {
        let mut news = Vec::new();
        for (pair, impact) in changes {
            for (hearer, other) in [Some(pair), pair.1.map(|other| (other, Some(pair.0)))].into_iter().flatten() {
                let rule = |node| bodies?.get(&node).map(|body| body.rule);
                // A shared node's collisions are heard only in its owner's copy, by the node and by what it meets.
                let judge = [Some(hearer), other]
                    .into_iter()
                    .flatten()
                    .filter_map(|node| core.nodes().get(node))
                    .find(|node| node.attributes.shared);
                let hears = judge.is_none_or(|node| !node.is_remote)
                    && rule(hearer).is_some_and(|rule| rule.detects || !rule.phantom)
                    && other.is_none_or(|other| rule(other).is_some_and(|rule| !rule.phantom));
                news.push(((hearer, other), impact.filter(|_| hears)));
            }
        }
        // Ends go before starts, and each in file order, whatever order rapier found them in.
        let order = |node: NodeId| core.nodes().get(node).map(|node| node.order);
        news.sort_by_key(|((hearer, other), impact)| (impact.is_some(), order(*hearer), other.and_then(order)));
        for (pair, impact) in news {
            match impact {
                Some(impact) if !self.told.contains_key(&pair) => {
                    let name = pair.1.map(|other| core.label(other)).unwrap_or_default();
                    announce(core, pair, "start", &name, impact);
                    self.told.insert(pair, (name, impact));
                }
                Some(_) => {}
                None => self.end(pair, core),
            }
        }
    }

    pub fn reconsider(&mut self, node: NodeId) {
        self.changed.extend(self.touching.keys().filter(|(one, other)| *one == node || *other == Some(node)));
    }

    pub fn end_closed(&mut self, core: &mut Core) {
        let is_closed = |node: NodeId| core.clock.is_ending || !core.nodes().is_on(node);
        let closed: Vec<_> = self
            .told
            .keys()
            .copied()
            .filter(|(hearer, other)| is_closed(*hearer) || other.is_some_and(is_closed))
            .collect();
        // A node that is enabled again before the next step still touches, and must be told so anew.
        self.changed.extend(closed.iter().filter_map(|&(hearer, other)| unordered(Some(hearer), other)));
        closed.into_iter().for_each(|pair| self.end(pair, core));
    }

    fn end(&mut self, pair: Pair, core: &mut Core) {
        if let Some((name, impact)) = self.told.remove(&pair) {
            announce(core, pair, "end", &name, Impact { speed: 0.0, ..impact });
        }
    }
}

fn announce(core: &mut Core, (hearer, other): Pair, edge: &str, name: &Text, Impact { point, speed }: Impact) {
    let message = match other {
        Some(_) => Message::new(format!("collision_{edge}"), [Value::Text(name.clone())]),
        None => Message::named(format!("land_collision_{edge}")),
    };
    core.mailbox.push(hearer, Channel::Message, Event { message, sender: other, other, point, speed, ..core.event() });
}
