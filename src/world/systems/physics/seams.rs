//! Makes solids that lie flush side by side act as one surface. Rapier meets each alone, so a body that crosses from
//! one tile to the next would strike that tile's edge. Such ghost contacts are dropped.
//!
//! Seams are looked for only around the places where bodies land, so a scene pays nothing for the rest.

use std::collections::VecDeque;

use glam::Vec3;
use parry3d::shape::PolygonalFeature;
use rapier3d::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::colliders::{SOLID, add_hooks, groups};

/// A gap or a step of up to this many metres is no obstacle.
const TOLERANCE: f32 = 0.001;
/// A body that reaches further below the surface than this meets a real edge.
const DEEPEST_DIP: f32 = 0.02;
/// Normals whose dot product is above this are the same.
const SAME_DIRECTION: f32 = 0.999_999;
/// One landing explores this many tiles, nearest first. That keeps ahead of a fast body.
const MOST_EXPLORED: usize = 64;
/// This bounds the work where many solids are written on one spot.
const MOST_NEIGHBOURS: usize = 64;

/// A body has touched a solid that is not physical, on the side with this outward normal.
pub struct Landing {
    pub solid: ColliderHandle,
    pub normal: Vec3,
    pub body: RigidBodyHandle,
    /// The body's pose, velocity and spin before the step.
    pub before: (Pose, Vec3, Vec3),
}

impl Landing {
    /// Returns `None` unless the pair is a physical body and another. `normal` points away from the first.
    pub fn of(pair: &ContactPair, normal: Vec3, bodies: &RigidBodySet, colliders: &ColliderSet) -> Option<Self> {
        let [first, second] = [pair.collider1, pair.collider2].map(|it| colliders.get(it)?.parent());
        let (solid, normal, body) = match (bodies[first?].is_dynamic(), bodies[second?].is_dynamic()) {
            (false, true) => (pair.collider1, normal, second?),
            (true, false) => (pair.collider2, -normal, first?),
            _ => return None,
        };
        let rigid = &bodies[body];
        Some(Self { solid, normal, body, before: (*rigid.position(), rigid.linvel(), rigid.angvel()) })
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Face {
    /// In the tile's own space.
    normal: Vec3,
    /// The solids that touch the tile and are flush with this face.
    neighbours: Vec<ColliderHandle>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seams {
    /// The faces that have neighbours.
    faces: FxHashMap<ColliderHandle, Vec<Face>>,
    /// The tiles that have been landed on, each with the normal in thousandths.
    landed_on: FxHashSet<(ColliderHandle, [i16; 3])>,
}

/// How far a convex collider reaches in a direction.
fn reach(collider: &Collider, direction: Vec3) -> Option<f32> {
    Some(collider.shape().as_support_map()?.support_point(collider.position(), direction).dot(direction))
}

fn are_flush(tile: &Collider, other: &Collider, normal: Vec3) -> bool {
    reach(tile, normal).zip(reach(other, normal)).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE)
}

/// Whether the collider has a flat face with this normal, and not just an edge or a curve.
fn has_face(collider: &Collider, normal: Vec3) -> bool {
    let Some((shape, _)) = collider.shape().as_polygonal_feature_map() else { return false };
    let (normal, mut nearest) = (collider.rotation().inverse() * normal, PolygonalFeature::default());
    shape.local_support_feature(normal, &mut nearest);
    let [a, b, c, _] = nearest.vertices;
    nearest.num_vertices >= 3 && (b - a).cross(c - a).normalize_or_zero().dot(normal).abs() > SAME_DIRECTION
}

/// How far a body reaches below the face of a tile.
fn dip(tile: &Collider, body: &Collider, up: Vec3) -> Option<f32> {
    Some(reach(tile, up)? + reach(body, -up)?)
}

fn is_shallow(dip: f32, body: &Collider) -> bool {
    dip <= DEEPEST_DIP.min(body.shape().ccd_thickness())
}

impl Seams {
    /// Call this when a solid is added, since it may continue a surface.
    pub fn look_again(&mut self) {
        self.landed_on.clear();
    }

    pub fn forget(&mut self, collider: ColliderHandle) {
        self.faces.remove(&collider);
    }

    /// Call this after each step. A body that has tripped on a seam before that was known takes its step again.
    pub fn take_landings(&mut self, rapier: &mut PhysicsWorld, landings: Vec<Landing>) {
        let on_unknown: Vec<_> = landings.iter().filter(|it| !self.faces.contains_key(&it.solid)).collect();
        landings.iter().for_each(|landing| self.explore(rapier, landing));
        for Landing { solid, normal, body, before: (pose, velocity, spin) } in on_unknown {
            let is_met_flat =
                |face: &Face| (rapier.colliders[*solid].rotation() * face.normal).dot(*normal) > SAME_DIRECTION;
            if self.faces.get(solid).is_some_and(|faces| !faces.iter().any(is_met_flat)) {
                let body = &mut rapier.bodies[*body];
                body.set_position(*pose, true);
                body.set_linvel(*velocity, true);
                body.set_angvel(*spin, true);
            }
        }
    }

    fn explore(&mut self, rapier: &mut PhysicsWorld, &Landing { solid, normal, .. }: &Landing) {
        let mut unvisited = VecDeque::from([solid]);
        let mut seen = vec![solid];
        let side = (normal * 1000.0).round().as_i16vec3().to_array();
        if self.landed_on.contains(&(solid, side)) || !has_face(&rapier.colliders[solid], normal) {
            return;
        }
        while let Some(tile) = unvisited.pop_front() {
            let neighbours = flush_neighbours(rapier, tile, normal);
            if neighbours.is_empty() {
                continue;
            }
            self.landed_on.insert((solid, side));
            for &neighbour in &neighbours {
                if seen.len() < MOST_EXPLORED && !seen.contains(&neighbour) {
                    seen.push(neighbour);
                    unvisited.push_back(neighbour);
                }
            }
            let normal = rapier.colliders[tile].rotation().inverse() * normal;
            let faces = self.faces.entry(tile).or_default();
            faces.retain(|face| face.normal.dot(normal) < SAME_DIRECTION);
            faces.push(Face { normal, neighbours });
            add_hooks(
                &mut rapier.colliders,
                tile,
                ActiveHooks::MODIFY_SOLVER_CONTACTS | ActiveHooks::FILTER_CONTACT_PAIRS,
            );
        }
    }

    /// Whether rapier is sweeping a fast body that only skims a tile. The sweep would stop it at the tile's edge.
    pub fn is_swept_along(&self, pair: &PairFilterContext) -> bool {
        // In a sweep the fast body comes first, and already has its next position.
        let Some(body) = pair.rigid_body1.map(|body| &pair.bodies[body]) else { return false };
        let (fast, tile) = (&pair.colliders[pair.collider1], &pair.colliders[pair.collider2]);
        let shift = body.next_position().translation - body.translation();
        let skims = |face: &Face| {
            let up = tile.rotation() * face.normal;
            dip(tile, fast, up).is_some_and(|dip| is_shallow(dip - shift.dot(up).min(0.0), fast))
        };
        body.is_dynamic() && shift != Vec3::ZERO && self.faces.get(&pair.collider2).into_iter().flatten().any(skims)
    }

    pub fn drop_ghost_contacts(&self, context: &mut ContactModificationContext) {
        let (colliders, pair) = (context.colliders, [context.collider1, context.collider2]);
        let Some(manifold) = context.rigid_mut() else { return };
        for (side, outward) in [(0, *manifold.normal), (1, -*manifold.normal)] {
            let (tile, body) = (&colliders[pair[side]], &colliders[pair[1 - side]]);
            for face in self.faces.get(&pair[side]).into_iter().flatten() {
                let up = tile.rotation() * face.normal;
                let is_on_top = dip(tile, body, up).is_some_and(|dip| is_shallow(dip, body));
                let Some(top) = reach(tile, up).filter(|_| is_on_top && outward.dot(up) <= SAME_DIRECTION) else {
                    continue;
                };
                // The contact is a ghost if the surface goes on in the direction that its normal leans in.
                let leaning = outward.reject_from_normalized(up).normalize_or_zero();
                manifold.solver_contacts.retain(|contact| {
                    let point = [contact.anchor1, contact.anchor2][side];
                    let beyond = point + up * (top - point.dot(up)) + leaning * 3.0 * TOLERANCE;
                    !face.neighbours.iter().filter_map(|it| colliders.get(*it)).any(|neighbour| {
                        are_flush(tile, neighbour, up)
                            && neighbour.shape().distance_to_point(neighbour.position(), beyond, true) <= TOLERANCE
                    })
                });
            }
        }
    }
}

fn flush_neighbours(rapier: &PhysicsWorld, handle: ColliderHandle, normal: Vec3) -> Vec<ColliderHandle> {
    let Some(tile) = rapier.colliders.get(handle) else { return Vec::new() };
    let bounds = tile.compute_aabb().loosened(TOLERANCE);
    let filter = QueryFilter::exclude_dynamic().exclude_collider(handle).groups(groups(SOLID, SOLID));
    let mut found: Vec<_> = rapier
        .intersect_aabb_conservative(bounds, filter)
        .filter(|(_, other)| are_flush(tile, other, normal) && other.compute_aabb().intersects(&bounds))
        .map(|(other, _)| other)
        .collect();
    found.sort_unstable_by_key(|other| other.into_raw_parts());
    found.truncate(MOST_NEIGHBOURS);
    found
}
