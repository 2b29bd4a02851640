//! VC's `graph`: particles on springs, solved by positions so that no stiffness can blow it up.
//! Solids and the ground push its particles aside, but do not feel them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rapier3d::prelude::{Group, PhysicsWorld, QueryFilter};

use super::bodies::{GROUND, SOLID, groups};
use crate::diagnostic::{Problem, Result};
use crate::mesh::inverse;
use crate::scene::vocabulary::{AttributeSpec, Kind};
use crate::scene::{Part, PartData, Particle, ParticleProperty, SpringMesh};
use crate::value::{FRAMES_PER_SECOND, Value};
use crate::world::rosters::Role;
use crate::world::{NodeId, State};

const SUBSTEPS: usize = 12;
/// Particles keep this far from solids, so that the faces between them seldom cut in.
const CLEARANCE: f32 = 0.04;

pub type Webs = BTreeMap<NodeId, LiveWeb>;

pub struct LiveWeb {
    web: Arc<SpringMesh>,
    /// In the world, so that the free ones trail behind a node that moves.
    particles: Vec<Particle>,
    /// The node's pose when the pinned ones were last placed.
    space: Affine3A,
}

/// One attribute of a `<particle>`, or with `None` its whole place.
pub type ParticleField = Option<&'static AttributeSpec>;

impl LiveWeb {
    fn new(web: Arc<SpringMesh>, space: Affine3A) -> Self {
        let place = |it: &Particle| Particle {
            position: space.transform_point3(it.position),
            velocity: space.transform_vector3(it.velocity),
            ..*it
        };
        Self { particles: web.particles.iter().map(place).collect(), web, space }
    }

    fn carry_pinned(&mut self, space: Affine3A) {
        if let Some(shift) = inverse(&self.space).filter(|_| space != self.space).map(|back| space * back) {
            self.particles
                .iter_mut()
                .filter(|it| !it.is_free)
                .for_each(|it| it.position = shift.transform_point3(it.position));
        }
        self.space = space;
    }

    fn step(&mut self, gravity: Vec3, rapier: Option<&PhysicsWorld>) {
        let time = 1.0 / (FRAMES_PER_SECOND as f32 * SUBSTEPS as f32);
        // What each may run into is looked up once a frame, and then treated as a plane.
        let walls: Vec<_> = self.particles.iter().map(|it| nearest_wall(rapier.filter(|_| it.is_free)?, it)).collect();
        let mut before = Vec::new();
        for _ in 0..SUBSTEPS {
            before.splice(.., self.particles.iter().map(|particle| particle.position));
            for particle in self.particles.iter_mut().filter(|particle| particle.is_free) {
                particle.velocity =
                    (particle.velocity + gravity * time) / (1.0 + particle.damping / particle.mass * time);
                particle.position += particle.velocity * time;
            }
            for edge in &self.web.edges {
                let [a, b] = edge.ends.map(|end| self.particles[end]);
                let weights = [a, b].map(|end| if end.is_free { 1.0 / end.mass } else { 0.0 });
                let ((direction, length), weight) =
                    ((b.position - a.position).normalize_and_length(), weights[0] + weights[1]);
                if weight > 0.0 && length > 0.0 {
                    let springy = (length - edge.rest) * weight / (weight + 1.0 / (edge.stiffness * time * time));
                    let pull = direction * springy.max(length - edge.longest) / weight;
                    self.particles[edge.ends[0]].position += pull * weights[0];
                    self.particles[edge.ends[1]].position -= pull * weights[1];
                }
            }
            for ((particle, before), wall) in
                self.particles.iter_mut().zip(&before).zip(&walls).filter(|it| it.0.0.is_free)
            {
                let depth = wall.map_or(0.0, |(point, normal)| CLEARANCE - (particle.position - point).dot(normal));
                particle.velocity = (particle.position - *before) / time;
                if let Some((_, normal)) = wall.filter(|_| depth > 0.0) {
                    particle.position += normal * depth;
                    // It keeps most of its sliding, and is not flung off by being pushed out.
                    particle.velocity = particle.velocity.reject_from_normalized(normal) * 0.97;
                }
                if !particle.position.is_finite() {
                    (particle.position, particle.velocity) = (*before, Vec3::ZERO);
                }
            }
        }
    }
}

/// A point on the nearest solid, and the way out there.
fn nearest_wall(rapier: &PhysicsWorld, particle: &Particle) -> Option<(Vec3, Vec3)> {
    let reach = 0.5 + particle.velocity.length() / FRAMES_PER_SECOND as f32;
    let filter = QueryFilter::default().groups(groups(Group::ALL, SOLID | GROUND));
    let (_, nearest) = rapier.project_point(particle.position, reach, false, filter)?;
    let outward = (particle.position - nearest.point).try_normalize()?;
    Some((nearest.point, if nearest.is_inside { -outward } else { outward }))
}

impl State {
    fn web_of(&self, node: NodeId) -> Option<(usize, &Arc<SpringMesh>)> {
        self.graph[node]
            .parts
            .iter()
            .enumerate()
            .find_map(|(index, live)| Some((index, live.part.settings.assets().spring_mesh.as_ref()?)))
    }

    /// Starts it afresh if the node has another graph than it had.
    fn live_web(&mut self, node: NodeId) -> Option<&mut LiveWeb> {
        self.refresh_placements();
        let (web, space) = (self.web_of(node)?.1.clone(), self.graph.placement(node).world);
        let live = self.webs.entry(node).or_insert_with(|| LiveWeb::new(web.clone(), space));
        if !Arc::ptr_eq(&live.web, &web) && std::mem::replace(&mut live.web, web.clone()) != web {
            *live = LiveWeb::new(web, space);
        }
        live.carry_pinned(space);
        Some(live)
    }

    pub(super) fn move_webs(&mut self) {
        for node in self.rosters.list(&Role::Web) {
            if !self.graph.is_on(node) || self.live_web(node).is_none() {
                continue;
            }
            let (Some((index, _)), rapier) = (
                self.web_of(node),
                self.physics.as_ref().filter(|physics| physics.is_asked_for).map(|physics| &physics.rapier),
            ) else {
                continue;
            };
            let Some(live) = self.webs.get_mut(&node) else { continue };
            if self.frame > 0 {
                live.step(rapier.map_or(Vec3::ZERO, |rapier| rapier.gravity), rapier);
            }
            let Some(to_node) = inverse(&live.space) else { continue };
            let mesh = live
                .web
                .mesh(live.particles.iter().map(|particle| to_node.transform_point3(particle.position)).collect());
            let part = &mut self.graph[node].parts[index].part;
            if let PartData::Shape(shape) = &part.data
                && *shape.mesh != mesh
            {
                let shape = crate::scene::Shape { mesh: Arc::new(mesh), ..shape.clone() };
                *part = Arc::new(Part { settings: part.settings.clone(), data: PartData::Shape(shape) });
                self.graph.mark_stale(node);
            }
        }
    }

    pub(in crate::world) fn particle_slot(&self, node: NodeId, index: i64) -> Result<usize> {
        self.web_of(node).and_then(|(_, web)| web.find(index)).ok_or_else(|| {
            Problem::missing(format!("`{}` has no particle {index}", self.label(node)))
                .hint("use the `index` of one in its `<graph>`")
        })
    }

    /// In its node's space.
    pub(in crate::world) fn particle(&self, node: NodeId, slot: usize, field: ParticleField) -> Option<Value> {
        let (_, web) = self.web_of(node)?;
        let live = self.webs.get(&node).filter(|live| live.web.particles.len() == web.particles.len());
        let to_node = live.and_then(|live| inverse(&live.space)).unwrap_or(Affine3A::IDENTITY);
        let particle = live.map_or(&web.particles, |live| &live.particles).get(slot)?;
        let (position, velocity) =
            (to_node.transform_point3(particle.position), to_node.transform_vector3(particle.velocity));
        Some(match field.and_then(ParticleProperty::of) {
            None => position.into(),
            Some(ParticleProperty::IsFree) => Value::Bool(particle.is_free),
            Some(ParticleProperty::Mass) => Value::from_f32(particle.mass),
            Some(ParticleProperty::Damping) => Value::from_f32(particle.damping),
            Some(ParticleProperty::Position(axis)) => Value::from_f32(position[axis]),
            Some(ParticleProperty::Velocity(axis)) => Value::from_f32(velocity[axis]),
        })
    }

    pub(in crate::world) fn set_particle(
        &mut self,
        node: NodeId,
        slot: usize,
        field: ParticleField,
        value: &Value,
    ) -> Result<()> {
        let value = field.map_or(Kind::Vector, |field| field.kind).convert(value)?;
        let Some((space, particle)) =
            self.live_web(node).and_then(|live| Some((live.space, live.particles.get_mut(slot)?)))
        else {
            return Ok(());
        };
        let to_node = inverse(&space).unwrap_or(Affine3A::IDENTITY);
        let (mut position, mut velocity) =
            (to_node.transform_point3(particle.position), to_node.transform_vector3(particle.velocity));
        match field.and_then(ParticleProperty::of) {
            None => position = value.as_vector()?.as_vec3(),
            Some(ParticleProperty::IsFree) => particle.is_free = value.as_bool()?,
            Some(ParticleProperty::Mass) => particle.mass = value.as_number()? as f32,
            Some(ParticleProperty::Damping) => particle.damping = value.as_number()? as f32,
            Some(ParticleProperty::Position(axis)) => position[axis] = value.as_number()? as f32,
            Some(ParticleProperty::Velocity(axis)) => velocity[axis] = value.as_number()? as f32,
        }
        (particle.position, particle.velocity) = (space.transform_point3(position), space.transform_vector3(velocity));
        Ok(())
    }
}
