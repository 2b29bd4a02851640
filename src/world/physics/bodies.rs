//! Keeps a body and colliders for each node that has shapes, and moves physical nodes to their bodies.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};
use rapier3d::prelude::*;

use super::Physics;
use crate::diagnostic::{Problem, quoted};
use crate::mesh::{Mesh, rigid_part};
use crate::scene::{BodyRule, PartData};
use crate::world::fluids::tank_walls;
use crate::world::graph::Activity;
use crate::world::{NodeId, State};

pub const SOLID: Group = Group::GROUP_1;
pub const GROUND: Group = Group::GROUP_2;
const DETECTOR: Group = Group::GROUP_3;
const GHOST: Group = Group::GROUP_4;

/// A node that jumps further than this in a frame is put there, and flings nothing on the way.
const LONGEST_PUSH: f32 = 1.0;
/// Above this speed a body is also swept against what moves; all are swept against what does not.
const SWEPT_SPEED: f32 = 3.0;
/// Soft contacts keep piles calm, but let a shot sink through a thin wall. They harden while one flies.
const SHOT_SPEED: f32 = 20.0;
const SHOT_HARDNESS: f32 = 8.0;
/// How far below the scene a falling body is parked.
const DEEPEST_FALL: f32 = 1000.0;
/// Past this, single precision is too coarse to collide anything.
const FURTHEST: f32 = 1e6;

/// A mesh in its body's own space.
type Piece = (Arc<Mesh>, Affine3A);

pub struct Body {
    pub handle: RigidBodyHandle,
    /// As the body has it, less any change of speed that the simulation itself made.
    pub rule: BodyRule,
    pieces: Vec<Piece>,
    /// Worked out when a fluid first needs it.
    pub whole: Option<super::obstacles::Whole>,
    /// The nearest physical node at or above it. What rides on a body does not collide with it.
    carrier: Option<NodeId>,
    /// From the node's inner space to the body's: the scale, shear and mirror that a body cannot have.
    stretch: Affine3A,
}

/// These leave rapier only after all that is new has come. Its broad phase keeps a removed collider's
/// pairs for ever if another collider takes that slot within the same step.
#[derive(Default)]
pub struct Discarded {
    bodies: Vec<RigidBodyHandle>,
    colliders: Vec<ColliderHandle>,
}

pub fn groups(member: Group, meets: Group) -> InteractionGroups {
    InteractionGroups::new(member, meets, InteractionTestMode::And)
}

fn affine(pose: &Pose) -> Affine3A {
    Affine3A::from_rotation_translation(pose.rotation, pose.translation)
}

struct Riders;

impl PhysicsHooks for Riders {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        self.filter_intersection_pair(pair).then_some(SolverFlags::COMPUTE_RIGID_IMPULSES)
    }

    fn filter_intersection_pair(&self, pair: &PairFilterContext) -> bool {
        pair.colliders[pair.collider1].user_data != pair.colliders[pair.collider2].user_data
    }
}

impl Physics {
    pub(super) fn set_surroundings(&mut self, gravity: Vec3, ground: Option<f32>) {
        let has_changed =
            std::mem::replace(&mut self.rapier.gravity, gravity) != gravity || self.ground.map(|it| it.0) != ground;
        if !has_changed {
            return;
        }
        self.discarded.colliders.extend(self.ground.take().map(|(_, collider)| collider));
        self.ground = ground.map(|y| {
            let floor = ColliderBuilder::new(SharedShape::halfspace(Vec3::Y))
                .translation(Vec3::Y * y)
                .collision_groups(groups(GROUND, Group::ALL));
            (y, self.rapier.insert_collider(floor, None))
        });
        self.rapier.bodies.iter_mut().filter(|(_, body)| body.is_dynamic()).for_each(|(_, body)| body.wake_up(true));
    }

    pub(super) fn allow_sleep(&mut self, is_allowed: bool) {
        if std::mem::replace(&mut self.keeps_awake, !is_allowed) == is_allowed {
            self.rapier.bodies.iter_mut().for_each(|(_, body)| {
                body.wake_up(true);
                *body.activation_mut() =
                    if is_allowed { RigidBodyActivation::active() } else { RigidBodyActivation::cannot_sleep() };
            });
        }
    }

    pub(super) fn step(&mut self) {
        let is_shot = |(_, body): (_, &RigidBody)| body.linvel().length() > SHOT_SPEED;
        let hardness = if self.rapier.active_bodies().any(is_shot) { SHOT_HARDNESS } else { 1.0 };
        let mut parameters = IntegrationParameters::default();
        for softness in [&mut parameters.contact_softness, &mut parameters.static_contact_softness] {
            softness.natural_frequency *= hardness;
            softness.damping_ratio *= hardness;
        }
        self.rapier.integration_parameters = parameters;
        let events = super::collisions::Events::default();
        self.rapier.step_with_events(&Riders, &events);
        self.collisions.take(events, &self.owners);
    }

    pub(super) fn follow_nodes(&mut self, state: &mut State) {
        let mut changed = state.graph.changed.replace(Vec::new()).unwrap_or_default();
        changed.sort_by_key(|node| (state.graph.get(*node).map(|node| node.order), *node));
        changed.dedup();
        let newcomers: Vec<_> = changed.iter().copied().filter(|node| !self.bodies.contains_key(node)).collect();
        for node in changed {
            self.follow_node(node, state, false);
        }
        self.take_out_discarded();
        self.thin_out(&newcomers, state);
    }

    pub(super) fn take_out_discarded(&mut self) {
        self.discarded.colliders.drain(..).for_each(|collider| _ = self.rapier.remove_collider(collider));
        self.discarded.bodies.drain(..).for_each(|body| _ = self.rapier.remove_body(body));
    }

    /// A node with nothing to collide has a body only if it falls, or `is_jointed`.
    pub(super) fn follow_node(&mut self, id: NodeId, state: &mut State, is_jointed: bool) -> Option<RigidBodyHandle> {
        let world = state.graph.is_on(id).then(|| state.graph.placement(id).world);
        let Some(world) = world.filter(|world| world.to_cols_array().iter().all(|number| number.abs() < FURTHEST))
        else {
            self.remove_body(id);
            if !state.exists(id) {
                self.homes.remove(&id);
            }
            return None;
        };
        let (mut rule, pose) = (state.graph[id].attributes.body(), rigid_part(&world));
        let is_remote = state.graph[id].is_remote;
        rule.physical &= !is_remote;
        let to_body = affine(&pose.inverse());
        let pieces = state.pieces(id, &to_body);
        if pieces.is_empty() && !rule.physical && !is_jointed && !self.bodies.contains_key(&id) {
            return None;
        }
        self.joints_are_stale |= self.homes.insert(id, self.homes.get(&id).copied().unwrap_or(world)).is_none();
        let is_new = !self.bodies.contains_key(&id);
        let body = self.bodies.entry(id).or_insert_with(|| {
            let handle = self.rapier.insert_body(RigidBodyBuilder::fixed().pose(pose).can_sleep(!self.keeps_awake));
            self.owners.insert(handle, id);
            self.joints_are_stale = true;
            Body {
                handle,
                rule: BodyRule::default(),
                pieces: Vec::new(),
                whole: None,
                carrier: None,
                stretch: Affine3A::IDENTITY,
            }
        });
        let rigid = &mut self.rapier.bodies[body.handle];
        let type_before = rigid.body_type();
        if rule.physical {
            let is_placed = state.graph[id].simulated.replace(Box::new(world)).is_none();
            drive(rigid, &rule, &body.rule, is_placed.then_some(pose));
        } else {
            push(rigid, pose);
            if body.rule.physical && !is_remote {
                (rule.velocity, rule.spin) = (DVec3::ZERO, DVec3::ZERO);
                state.graph[id].attributes.shared_mut().body = Some(Box::new(rule));
            }
        }
        let carrier = state.graph.ancestors(id).find(|above| state.graph[*above].attributes.body().physical);
        let at_rest = |rule: BodyRule| BodyRule { velocity: DVec3::ZERO, spin: DVec3::ZERO, damping: 0.0, ..rule };
        let tolerance = 1e-4 + 1e-6 * pose.translation.length();
        let is_same = |(a, b): (&Piece, &Piece)| Arc::ptr_eq(&a.0, &b.0) && a.1.abs_diff_eq(b.1, tolerance);
        let is_intact = !is_new
            && (type_before, carrier, at_rest(rule), pieces.len())
                == (rigid.body_type(), body.carrier, at_rest(body.rule), body.pieces.len())
            && pieces.iter().zip(&body.pieces).all(is_same);
        (body.rule, body.carrier, body.stretch) = (rule, carrier, to_body * world);
        if !is_intact {
            (body.pieces, body.whole) = (pieces, None);
            self.discarded.colliders.extend(rigid.colliders());
            add_colliders(&mut self.rapier, id, body);
        }
        Some(body.handle)
    }

    fn remove_body(&mut self, node: NodeId) {
        if let Some(body) = self.bodies.remove(&node) {
            self.owners.remove(&body.handle);
            self.discarded.bodies.push(body.handle);
            self.joints_are_stale = true;
        }
    }

    pub(super) fn move_nodes(&mut self, state: &mut State) {
        let awake: Vec<_> = self
            .rapier
            .active_bodies()
            .filter(|(_, body)| body.is_dynamic())
            .map(|(handle, _)| self.owners[&handle])
            .collect();
        // Those that have just fallen asleep are told that they are still.
        let mut moved = std::mem::replace(&mut self.awake, awake);
        if moved != self.awake {
            let is_asleep = |body: &Body| body.rule.physical && self.rapier.bodies[body.handle].is_sleeping();
            moved.retain(|node| self.bodies.get(node).is_some_and(is_asleep));
            moved.extend(&self.awake);
        }
        let (down, scene) = (self.rapier.gravity.normalize_or_zero(), state.framed_bounds());
        for id in moved {
            let Some(body) = self.bodies.get_mut(&id) else { continue };
            // Rapier looks over every body that was borrowed to be changed.
            let (bodies, handle) = (&mut self.rapier.bodies, body.handle);
            let rigid = &bodies[handle];
            let world = affine(rigid.position()) * body.stretch;
            let from_scene = rigid.translation() - scene.center();
            if !(from_scene.dot(down) < DEEPEST_FALL + scene.half_extents().length()
                && from_scene.length() < FURTHEST / 2.0)
            {
                park(&mut bodies[handle]);
                let problem =
                    Problem::new(format!("{} has left the scene for good, and is parked", quoted(state.label(id))));
                let span = state.graph[id].prototype.span.clone();
                state.fault(
                    problem.hint("add a `<ground/>`, or remove the node; setting its `position` brings it back"),
                    &span,
                );
            }
            let rigid = &bodies[handle];
            (body.rule.velocity, body.rule.spin) =
                (rigid.linvel().as_dvec3(), rigid.angvel().as_dvec3().map(f64::to_degrees));
            let is_fast = rigid.linvel().length() > SWEPT_SPEED;
            if is_fast != rigid.is_ccd_enabled() {
                bodies[handle].enable_ccd(is_fast);
            }
            let node = &mut state.graph[id];
            node.attributes.shared_mut().body.iter_mut().for_each(|rule| **rule = body.rule);
            node.simulated.iter_mut().filter(|_| world.is_finite()).for_each(|simulated| **simulated = world);
            state.graph.mark_stale(id);
        }
        state.refresh_placements();
        // What the simulation did to its own bodies is no news to it; what rides on them has moved too,
        // and a clip may have cut them anew.
        if let Some(mut changed) = state.graph.changed.take() {
            let is_news = |id: &NodeId| {
                state
                    .graph
                    .get(*id)
                    .is_none_or(|node| node.simulated.is_none() || state.graph.placement(*id).is_clipped)
            };
            changed.retain(is_news);
            state.graph.changed = Some(changed);
        }
    }
}

pub(super) fn park(rigid: &mut RigidBody) {
    rigid.set_linvel(Vec3::ZERO, false);
    rigid.set_angvel(Vec3::ZERO, false);
    rigid.set_enabled(false);
}

/// Gives a physical body whatever scripts have set since `before`.
fn drive(rigid: &mut RigidBody, rule: &BodyRule, before: &BodyRule, placed: Option<Pose>) {
    let is_kicked = !rigid.is_dynamic() || (rule.velocity, rule.spin) != (before.velocity, before.spin);
    if !rigid.is_dynamic() {
        rigid.set_body_type(RigidBodyType::Dynamic, true);
    }
    if let Some(pose) = placed {
        rigid.set_enabled(true);
        rigid.set_position(pose, true);
    }
    if is_kicked {
        rigid.set_linvel(rule.velocity.as_vec3(), true);
        rigid.set_angvel(rule.spin.map(f64::to_radians).as_vec3(), true);
        rigid.enable_ccd(rigid.linvel().length() > SWEPT_SPEED);
    }
    rigid.set_linear_damping(rule.damping as f32);
    rigid.set_angular_damping(rule.damping as f32);
}

/// Moves a body that is not physical. It is fixed until it first moves, so that things which are
/// merely written to overlap never collide.
fn push(rigid: &mut RigidBody, pose: Pose) {
    let distance = pose.translation.distance(rigid.translation());
    let has_moved = distance > 0.0 || !pose.rotation.abs_diff_eq(*rigid.rotation(), 1e-6);
    if rigid.is_dynamic() || has_moved && rigid.is_fixed() {
        rigid.set_enabled(true);
        rigid.set_body_type(RigidBodyType::KinematicPositionBased, true);
    }
    if distance > LONGEST_PUSH {
        rigid.set_position(pose, true);
    } else if has_moved {
        rigid.set_next_kinematic_position(pose);
    }
}

fn add_colliders(rapier: &mut PhysicsWorld, id: NodeId, body: &Body) {
    let (rule, handle) = (body.rule, body.handle);
    let is_absent = rule.phantom && !rule.physical && !rule.detects;
    let solids: Vec<_> = body
        .pieces
        .iter()
        .filter(|_| !is_absent)
        .flat_map(|(mesh, pose)| mesh.solids(pose, rule.physical || rule.detects))
        .collect();
    let volume: f32 = solids.iter().filter(|_| rule.physical).map(|(_, shape)| shape.mass_properties(1.0).mass()).sum();
    let mass = rule.mass as f32;
    let lone_mass = MassProperties::new(Vec3::ZERO, mass, Vec3::splat(mass * 0.01));
    rapier.bodies[handle]
        .set_additional_mass_properties(if volume > 0.0 { MassProperties::default() } else { lone_mass }, true);
    let is_riding = body.carrier.is_some_and(|carrier| carrier != id);
    for (pose, shape) in solids {
        let collider = ColliderBuilder::new(shape)
            .position(pose)
            .friction(rule.friction as f32)
            .restitution(rule.bounce as f32)
            .restitution_combine_rule(CoefficientCombineRule::Max)
            .active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED)
            .active_events(ActiveEvents::COLLISION_EVENTS)
            .active_hooks(if is_riding {
                ActiveHooks::FILTER_CONTACT_PAIRS | ActiveHooks::FILTER_INTERSECTION_PAIR
            } else {
                ActiveHooks::empty()
            })
            .user_data(u128::from(body.carrier.unwrap_or(id).number()) + 1);
        if rule.detects {
            let meets = if rule.physical { SOLID } else { SOLID | GROUND };
            rapier.insert_collider(
                collider.clone().sensor(true).density(0.0).collision_groups(groups(DETECTOR, meets)),
                Some(handle),
            );
        }
        if rule.physical || !rule.phantom {
            let meets = if rule.phantom { groups(GHOST, GROUND) } else { groups(SOLID, SOLID | GROUND | DETECTOR) };
            rapier.insert_collider(
                collider.density(if volume > 0.0 { mass / volume } else { 0.0 }).collision_groups(meets),
                Some(handle),
            );
        }
    }
    rapier.bodies[handle].wake_up(true);
}

impl State {
    /// The meshes that a node answers for: its own, or all those of a compound.
    fn pieces(&self, owner: NodeId, to_body: &Affine3A) -> Vec<Piece> {
        let members = match self.graph.placement(owner).compound {
            Some(compound) if compound == owner => self.graph.subtree(owner),
            Some(_) => Vec::new(),
            None => vec![owner],
        };
        let mut pieces = Vec::new();
        for member in members
            .into_iter()
            .filter(|it| self.graph.placement(*it).operand_of.is_none())
            .filter(|it| self.graph.is_on(*it) && self.graph.placement(*it).compound.unwrap_or(*it) == owner)
        {
            let walls = self
                .fluid_rule(member)
                .into_iter()
                .flat_map(|rule| tank_walls(rule, &self.graph.placement(member).world));
            pieces.extend(walls.map(|wall| (crate::mesh::cube(), *to_body * wall)));
            for live in self.graph[member].parts.iter().filter(|live| live.part.settings.assets().spring_mesh.is_none())
            {
                let (Activity::Shape(id), PartData::Shape(shape)) = (&live.activity, &live.part.data) else { continue };
                let (mesh, pose) =
                    (self.shapes.mesh(*id, shape), *to_body * self.graph.placement(member).world * shape.fit);
                let reach = mesh.bounds_at(&pose);
                let is_usable = !mesh.triangles.is_empty()
                    && reach.mins.cmpgt(Vec3::splat(-FURTHEST)).all()
                    && reach.maxs.cmplt(Vec3::splat(FURTHEST)).all();
                pieces.extend(is_usable.then(|| (mesh.clone(), pose)));
            }
        }
        pieces
    }
}
