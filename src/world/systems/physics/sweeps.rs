//! Follows fast colliders along their paths, for the meetings that rapier's own sweeps miss. Those sweep only dynamic
//! bodies, never one fast body against another, and not always against a detector that has moved.

use glam::Vec3;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{ShapeCastHit, ShapeCastOptions, cast_shapes, intersection_test};
use rapier3d::prelude::*;
use rustc_hash::FxHashSet;

use super::colliders::ride_together;
use super::collisions::Impact;
use super::simulation::STEP;

/// Where a collider starts a step, and how far it goes in it.
#[derive(Clone, Copy)]
struct Path {
    collider: ColliderHandle,
    start: Pose,
    shift: Vec3,
}

impl Path {
    fn bounds(&self, rapier: &PhysicsWorld) -> Aabb {
        let at_start = rapier.colliders[self.collider].shape().compute_aabb(&self.start);
        at_start.merged(&at_start.translated(self.shift))
    }

    /// The first touch within the step, unless the two overlap at its start.
    fn meets(&self, other: &Self, rapier: &PhysicsWorld) -> Option<ShapeCastHit> {
        let [a, b] = [self, other].map(|path| rapier.colliders[path.collider].shape());
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        let hit = cast_shapes(&self.start, self.shift, a, &other.start, other.shift, b, options).ok()??;
        (hit.time_of_impact > 0.0).then_some(hit)
    }
}

/// How far a body is about to go.
fn next_shift(body: &RigidBody) -> Vec3 {
    if body.is_dynamic() { body.linvel() * STEP } else { body.next_position().translation - body.translation() }
}

/// Where a collider starts the next step. Its own position lags if its body has just been put somewhere.
fn next_start(rapier: &PhysicsWorld, collider: &Collider) -> Pose {
    let on_body = collider.parent().zip(collider.position_wrt_parent());
    on_body.map_or(*collider.position(), |(body, place)| rapier.bodies[body].position() * place)
}

/// The paths of the colliders that are about to move so far that they could step over something.
fn fast_paths(rapier: &PhysicsWorld, moving: Vec<RigidBodyHandle>) -> Vec<Path> {
    let mut paths = Vec::new();
    for body in moving.into_iter().filter_map(|body| rapier.bodies.get(body)).filter(|body| body.is_enabled()) {
        let shift = next_shift(body);
        for (handle, collider) in body.colliders().iter().map(|handle| (*handle, &rapier.colliders[*handle])) {
            if shift != Vec3::ZERO && shift.length() > collider.shape().ccd_thickness() / 2.0 {
                paths.push(Path { collider: handle, start: next_start(rapier, collider), shift });
            }
        }
    }
    paths.sort_unstable_by_key(|path| path.collider.into_raw_parts());
    paths.dedup_by_key(|path| path.collider);
    paths
}

/// Each fast path with each path that it may meet, once. `slow_path` gives that of a collider which is not fast.
fn candidates(
    rapier: &PhysicsWorld,
    fast: &[Path],
    slow_path: impl Fn(ColliderHandle, &Collider) -> Path,
    is_wanted: impl Fn(&Collider, &Collider) -> bool,
) -> Vec<[Path; 2]> {
    let bounds: Vec<_> = fast.iter().map(|path| path.bounds(rapier)).collect();
    let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &bounds);
    let is_fast: FxHashSet<_> = fast.iter().map(|path| path.collider).collect();
    let mut pairs = Vec::new();
    for (index, (path, bounds)) in fast.iter().zip(&bounds).enumerate() {
        let own = &rapier.colliders[path.collider];
        let later =
            tree.intersect_aabb(bounds).filter(|other| *other as usize > index).map(|other| fast[other as usize]);
        let near = rapier.intersect_aabb_conservative(*bounds, QueryFilter::default());
        let slow = near.filter(|(other, _)| !is_fast.contains(other)).map(|(other, it)| slow_path(other, it));
        let can_meet = |other: &Path| {
            let other = &rapier.colliders[other.collider];
            is_wanted(own, other)
                && other.is_enabled()
                && own.collision_groups().test(other.collision_groups())
                && !ride_together(own, other)
        };
        pairs.extend(later.chain(slow).filter(can_meet).map(|other| [*path, other]));
    }
    pairs.sort_by_key(|pair| pair.map(|path| path.collider.into_raw_parts()));
    pairs
}

/// What is noted before a step, to be used after it.
pub struct Sweeps {
    fast: Vec<Path>,
    /// The bodies that look ahead for contacts in this step.
    forewarned: Vec<RigidBodyHandle>,
}

impl Sweeps {
    /// Has solids that are about to pass through each other make contact ahead of time. `moving` may name a
    /// body twice.
    pub fn before_step(rapier: &mut PhysicsWorld, moving: Vec<RigidBodyHandle>) -> Self {
        let fast = fast_paths(rapier, moving);
        let body_of = |collider: &Collider| collider.parent().map(|body| &rapier.bodies[body]);
        let is_left_to_us = |a: &Collider, b: &Collider| {
            let Some((one, other)) = body_of(a).zip(body_of(b)) else { return false };
            let is_swept = |body: &RigidBody| body.is_dynamic() && body.is_ccd_enabled();
            // `a` is fast. Rapier sweeps it against what is fixed, and if it is swept, against all that is not.
            !a.is_sensor()
                && !b.is_sensor()
                && !other.is_fixed()
                && (one.is_dynamic() || other.is_dynamic())
                && is_swept(one) == is_swept(other)
        };
        let slow_path = |collider, it: &Collider| Path {
            collider,
            start: next_start(rapier, it),
            shift: body_of(it).map_or(Vec3::ZERO, next_shift),
        };
        // Rapier itself stops a pair that would end the step only partly inside each other.
        let passes_through = |[a, b]: &[Path; 2]| {
            let thickness: f32 =
                [a, b].map(|path| rapier.colliders[path.collider].shape().ccd_thickness()).iter().sum();
            let closing = a.shift.distance(b.shift);
            closing > thickness / 2.0
                && a.meets(b, rapier).is_some_and(|hit| closing * (1.0 - hit.time_of_impact) > thickness / 2.0)
        };
        let mut meeting = candidates(rapier, &fast, slow_path, is_left_to_us);
        meeting.retain(passes_through);
        let mut forewarned = Vec::new();
        for path in meeting.into_iter().flatten() {
            let collider = &mut rapier.colliders[path.collider];
            let Some((body, place)) = collider.parent().zip(collider.position_wrt_parent().copied()) else { continue };
            // Setting the place again has the broad phase take up the longer reach at once.
            collider.set_position_wrt_parent(place);
            rapier.bodies[body].set_soft_ccd_prediction(2.0 * path.shift.length());
            forewarned.push(body);
        }
        Self { fast, forewarned }
    }

    /// With `has_detectors`, returns the colliders that went right through a detector in the step, and how they met it.
    pub fn after_step(mut self, rapier: &mut PhysicsWorld, has_detectors: bool) -> Vec<([ColliderHandle; 2], Impact)> {
        self.forewarned.into_iter().for_each(|body| rapier.bodies[body].set_soft_ccd_prediction(0.0));
        if !has_detectors {
            return Vec::new();
        }
        for path in &mut self.fast {
            path.shift = rapier.colliders[path.collider].translation() - path.start.translation;
        }
        let slow_path = |collider, it: &Collider| {
            let shift = it.parent().map_or(Vec3::ZERO, |body| rapier.bodies[body].linvel() * STEP);
            Path { collider, start: it.position().append_translation(-shift), shift }
        };
        let crossing = |[a, b]: [Path; 2]| {
            let (hit, [one, other]) = (a.meets(&b, rapier)?, [a, b].map(|path| &rapier.colliders[path.collider]));
            // Rapier finds those that overlap now, at the start of the next step.
            let overlap = intersection_test(one.position(), one.shape(), other.position(), other.shape()).ok()?;
            let point = a.start * hit.witness1 + a.shift * hit.time_of_impact;
            let impact = Impact { point, speed: a.shift.distance(b.shift) / STEP };
            (!overlap.intersecting).then_some(([a.collider, b.collider], impact))
        };
        let pairs = candidates(rapier, &self.fast, slow_path, |a, b| a.is_sensor() != b.is_sensor());
        pairs.into_iter().filter_map(crossing).collect()
    }
}
