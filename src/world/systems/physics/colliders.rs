//! Gives a body its colliders, and says which colliders meet which.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::bodies::{Body, FURTHEST};
use super::seams::Seams;
use super::turntables::bend_friction;
use crate::fluid::Kind;
use crate::mesh::{self, Mesh, rigid_part};
use crate::scene::FluidRule;
use crate::snapshot::shared;
use crate::world::core::{Core, NodeId};
use crate::world::systems::shapes::Shapes;

pub const SOLID: Group = Group::GROUP_1;
pub const GROUND: Group = Group::GROUP_2;
const DETECTOR: Group = Group::GROUP_3;
/// A physical phantom, which only the ground stops.
const GHOST: Group = Group::GROUP_4;

/// A mesh in its body's own space.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    #[serde(with = "shared")]
    pub mesh: Arc<Mesh>,
    pub pose: Affine3A,
}

pub fn groups(member: Group, meets: Group) -> InteractionGroups {
    InteractionGroups::new(member, meets, InteractionTestMode::And)
}

/// A body does not collide with what rides on it. Such colliders have the same `user_data`.
pub fn ride_together(a: &Collider, b: &Collider) -> bool {
    a.user_data == b.user_data
}

/// What rapier asks during a step.
pub struct Hooks<'a>(pub &'a Seams);

impl PhysicsHooks for Hooks<'_> {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        (self.filter_intersection_pair(pair) && !self.0.is_swept_along(pair))
            .then_some(SolverFlags::COMPUTE_RIGID_IMPULSES)
    }

    fn filter_intersection_pair(&self, pair: &PairFilterContext) -> bool {
        !ride_together(&pair.colliders[pair.collider1], &pair.colliders[pair.collider2])
    }

    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        self.0.drop_ghost_contacts(context);
        bend_friction(context);
    }
}

/// Has rapier ask [`Hooks`] more about a collider.
pub fn add_hooks(colliders: &mut ColliderSet, handle: ColliderHandle, wanted: ActiveHooks) {
    let hooks = colliders[handle].active_hooks();
    if !hooks.contains(wanted) {
        colliders[handle].set_active_hooks(hooks | wanted);
    }
}

pub fn add_colliders(rapier: &mut PhysicsWorld, id: NodeId, body: &Body) {
    let (rule, handle) = (body.rule, body.handle);
    let is_absent = rule.phantom && !rule.physical && !rule.detects;
    let solids: Vec<_> = body
        .pieces
        .iter()
        .filter(|_| !is_absent)
        .flat_map(|Piece { mesh, pose }| mesh.solids(pose, rule.physical || rule.detects))
        .collect();
    let volume: f32 = solids.iter().filter(|_| rule.physical).map(|(_, shape)| shape.mass_properties(1.0).mass()).sum();
    let mass = rule.mass as f32;
    let lone_mass = MassProperties::new(Vec3::ZERO, mass, Vec3::splat(mass * 0.01));
    rapier.bodies[handle]
        .set_additional_mass_properties(if volume > 0.0 { MassProperties::default() } else { lone_mass }, true);
    let is_riding = body.carrier.is_some_and(|carrier| carrier != id);
    let mut hooks = ActiveHooks::empty();
    hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS | ActiveHooks::FILTER_INTERSECTION_PAIR, is_riding);
    hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, body.is_turntable);
    for (pose, shape) in solids {
        let collider = ColliderBuilder::new(shape)
            .position(pose)
            .friction(rule.friction as f32)
            .restitution(rule.bounce as f32)
            .restitution_combine_rule(CoefficientCombineRule::Max)
            .active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED)
            .active_events(ActiveEvents::COLLISION_EVENTS)
            .active_hooks(hooks)
            .user_data(u128::from(body.carrier.unwrap_or(id).to_bits()) + 1);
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

/// The meshes that a node's body is made of: the node's own, or all those of a compound.
pub fn pieces(core: &Core, shapes: &Shapes, owner: NodeId, to_body: &Affine3A) -> Vec<Piece> {
    let candidates = match core.inherited(owner).compound {
        Some(compound) if compound == owner => core.nodes().subtree(owner),
        Some(_) => Vec::new(),
        None => vec![owner],
    };
    let is_member = |node: &NodeId| {
        let inherited = core.inherited(*node);
        !core[*node].is_off && inherited.operand_of.is_none() && inherited.compound.unwrap_or(*node) == owner
    };
    let mut pieces = Vec::new();
    for member in candidates.into_iter().filter(is_member) {
        let walls = core[member].fluid().into_iter().flat_map(|rule| tank_walls(rule, core.world(member)));
        pieces.extend(walls.map(|wall| Piece { mesh: mesh::cube(), pose: *to_body * wall }));
        // Cloth is pushed by solids, but is none itself.
        let solids = core[member].shapes().filter(|(_, live, _)| live.part.settings.assets().spring_mesh.is_none());
        for (_, live, shape) in solids {
            let (mesh, pose) = (shapes.mesh(live.id, shape), *to_body * *core.world(member) * shape.fit);
            // A model collides as it stands at rest. A new collider for every frame would take far too long.
            let rest = live.part.settings.assets().mesh.as_ref().filter(|_| Arc::ptr_eq(mesh, &shape.mesh));
            let mesh = rest.unwrap_or(mesh);
            let reach = mesh.bounds_at(&pose);
            let is_usable = !mesh.triangles.is_empty()
                && reach.mins.cmpgt(Vec3::splat(-FURTHEST)).all()
                && reach.maxs.cmplt(Vec3::splat(FURTHEST)).all();
            pieces.extend(is_usable.then(|| Piece { mesh: mesh.clone(), pose }));
        }
    }
    pieces
}

/// The floor and four sides that keep bodies in a tank, as poses of the unit cube.
fn tank_walls(rule: &FluidRule, space: &Affine3A) -> impl Iterator<Item = Affine3A> + use<> {
    let (size, pose) = (rule.layout.size, rigid_part(space));
    let thickness = size.max_element() * 0.02;
    let sides = [Vec3::X, Vec3::NEG_X, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
    let is_water = rule.layout.kind == Kind::Water;
    sides.into_iter().filter(move |_| is_water).map(move |outward| {
        let scale = size * (1.0 - outward.abs()) + thickness * outward.abs();
        Affine3A::from_scale_rotation_translation(scale, pose.rotation, pose * (outward * (size + thickness) / 2.0))
    })
}
