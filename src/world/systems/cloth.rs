//! VC's `<graph>`: particles on springs. It is solved by positions, so that no stiffness can blow it up.
//! Solids and the ground push its particles aside, but do not feel them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use super::physics::Physics;
use crate::diagnostic::Result;
use crate::mesh::inverse;
use crate::scene::{Particle, ParticleProperty, SpringMesh};
use crate::snapshot::shared;
use crate::value::{FRAMES_PER_SECOND, Value};
use crate::world::core::{Change, Core, Cursor, NodeId, ParticleField, ParticleWrite, Role};

const SUBSTEPS: usize = 12;
/// Particles keep this far from solids, so that the faces between them seldom cut in.
const CLEARANCE: f32 = 0.04;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cloth {
    changes: Cursor,
    writes: Cursor,
    by_node: BTreeMap<NodeId, LiveMesh>,
}

#[derive(Clone, Serialize, Deserialize)]
struct LiveMesh {
    #[serde(with = "shared")]
    mesh: Arc<SpringMesh>,
    /// The particles are in the world, so that the free ones trail behind a node that moves.
    particles: Vec<Particle>,
    /// The node's world transform when the pinned particles were last placed.
    space: Affine3A,
}

impl Cloth {
    pub fn read_log(&mut self, core: &Core) {
        for change in core.log.changes.read(&mut self.changes) {
            if let Change::Freed(node) = change {
                self.by_node.remove(node);
            }
        }
        for write in core.log.particle_writes.read(&mut self.writes) {
            // The core has converted the value, so it fits.
            let _ = self.follow(core, write.node, write.space).map(|live| live.write(write));
        }
    }

    pub fn step(&mut self, core: &mut Core, physics: &Physics) {
        for node in core.roles().list(&Role::Cloth) {
            let Some((index, _)) = core[node].spring_mesh().filter(|_| !core[node].is_off) else { continue };
            core.refresh();
            let Some(live) = self.follow(core, node, *core.world(node)) else { continue };
            if core.clock.frame > 0 {
                live.step(physics);
            }
            if let Some(to_node) = inverse(&live.space) {
                let positions = live.particles.iter().map(|particle| to_node.transform_point3(particle.position));
                core.set_mesh(node, index, Arc::new(live.mesh.mesh(positions.collect())));
            }
        }
    }

    /// Moves the pinned particles to the node's `space`. If the node has another graph than it had, that starts afresh.
    fn follow(&mut self, core: &Core, node: NodeId, space: Affine3A) -> Option<&mut LiveMesh> {
        let (_, mesh) = core[node].spring_mesh()?;
        let live = self.by_node.entry(node).or_insert_with(|| LiveMesh::new(mesh.clone(), space));
        if !Arc::ptr_eq(&live.mesh, mesh) && std::mem::replace(&mut live.mesh, mesh.clone()) != *mesh {
            *live = LiveMesh::new(mesh.clone(), space);
        }
        live.carry_pinned(space);
        Some(live)
    }

    /// Reads a particle, in its node's space.
    pub fn particle(&self, core: &Core, node: NodeId, index: usize, field: ParticleField) -> Option<Value> {
        let (_, mesh) = core[node].spring_mesh()?;
        let live = self.by_node.get(&node).filter(|live| live.mesh.particles.len() == mesh.particles.len());
        let to_node = live.and_then(|live| inverse(&live.space)).unwrap_or(Affine3A::IDENTITY);
        let particle = transformed(live.map_or(&mesh.particles, |live| &live.particles).get(index)?, &to_node);
        Some(match field.and_then(ParticleProperty::of) {
            None => particle.position.into(),
            Some(ParticleProperty::IsFree) => Value::Bool(particle.is_free),
            Some(ParticleProperty::Mass) => Value::from_f32(particle.mass),
            Some(ParticleProperty::Damping) => Value::from_f32(particle.damping),
            Some(ParticleProperty::Position(axis)) => Value::from_f32(particle.position[axis]),
            Some(ParticleProperty::Velocity(axis)) => Value::from_f32(particle.velocity[axis]),
        })
    }
}

fn transformed(particle: &Particle, space: &Affine3A) -> Particle {
    let (position, velocity) = (space.transform_point3(particle.position), space.transform_vector3(particle.velocity));
    Particle { position, velocity, ..*particle }
}

impl LiveMesh {
    fn new(mesh: Arc<SpringMesh>, space: Affine3A) -> Self {
        Self { particles: mesh.particles.iter().map(|particle| transformed(particle, &space)).collect(), mesh, space }
    }

    fn write(&mut self, ParticleWrite { index, field, value, .. }: &ParticleWrite) -> Result<()> {
        let Some(in_world) = self.particles.get_mut(*index) else { return Ok(()) };
        let mut particle = transformed(in_world, &inverse(&self.space).unwrap_or(Affine3A::IDENTITY));
        match field.and_then(ParticleProperty::of) {
            None => particle.position = value.as_vector()?.as_vec3(),
            Some(ParticleProperty::IsFree) => particle.is_free = value.as_bool()?,
            Some(ParticleProperty::Mass) => particle.mass = value.as_number()? as f32,
            Some(ParticleProperty::Damping) => particle.damping = value.as_number()? as f32,
            Some(ParticleProperty::Position(axis)) => particle.position[axis] = value.as_number()? as f32,
            Some(ParticleProperty::Velocity(axis)) => particle.velocity[axis] = value.as_number()? as f32,
        }
        *in_world = transformed(&particle, &self.space);
        Ok(())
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

    fn step(&mut self, physics: &Physics) {
        let (time, gravity) = (1.0 / (FRAMES_PER_SECOND as f32 * SUBSTEPS as f32), physics.gravity());
        // What a particle may run into is looked up once a frame, and then treated as a plane.
        let reach = |particle: &Particle| 0.5 + particle.velocity.length() / FRAMES_PER_SECOND as f32;
        let wall = |it: &Particle| it.is_free.then(|| physics.nearest_surface(it.position, reach(it)))?;
        let walls: Vec<_> = self.particles.iter().map(wall).collect();
        let mut before = Vec::new();
        for _ in 0..SUBSTEPS {
            before.splice(.., self.particles.iter().map(|particle| particle.position));
            for particle in self.particles.iter_mut().filter(|particle| particle.is_free) {
                particle.velocity =
                    (particle.velocity + gravity * time) / (1.0 + particle.damping / particle.mass * time);
                particle.position += particle.velocity * time;
            }
            for edge in &self.mesh.edges {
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
                    // The particle keeps most of its sliding, and is not flung off by being pushed out.
                    particle.velocity = particle.velocity.reject_from_normalized(normal) * 0.97;
                }
                if !particle.position.is_finite() {
                    (particle.position, particle.velocity) = (*before, Vec3::ZERO);
                }
            }
        }
    }
}
