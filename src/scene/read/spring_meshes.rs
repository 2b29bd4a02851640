//! Builds the spring mesh of VC's `<graph>` from the particles, edges and faces that it lists.

use glam::Vec3;

use super::Reader;
use super::surfaces::Surface;
use crate::diagnostic::{Problem, Span};
use crate::expand::Site;
use crate::scene::parts::spring_meshes::{Edge, Particle, SpringMesh};
use crate::scene::vocabulary::{edge, particle};

impl<'a> Reader<'a, '_> {
    pub(super) fn spring_mesh(&mut self, site: &Site<'a>, surface: Surface) -> Option<SpringMesh> {
        let mut mesh = SpringMesh::default();
        for fields in surface.particles {
            use particle::{DAMP, DX, DY, DZ, INDEX, M, UPDATABLE, X, Y, Z};
            mesh.particles.push(Particle {
                index: fields.get(INDEX) as i64,
                position: Vec3::from([X, Y, Z].map(|key| fields.get(key))),
                velocity: Vec3::from([DX, DY, DZ].map(|key| fields.get(key))),
                mass: fields.get(M),
                damping: fields.get(DAMP),
                is_free: fields.get(UPDATABLE),
            });
        }
        mesh.particles.sort_by_key(|particle| particle.index);
        if let Some(duplicates) = mesh.particles.windows(2).find(|pair| pair[0].index == pair[1].index) {
            let problem =
                Problem::new(format!("two particles have the index {}", duplicates[0].index)).hint("give each its own");
            return self.or_refuse(site, site.span(), Err(problem));
        }
        let mut find = |mesh: &SpringMesh, index: f64, span: Span| {
            let found = mesh
                .find(index as i64)
                .ok_or_else(|| Problem::new(format!("there is no particle {index}")).hint("use the `index` of one"));
            self.or_refuse(site, span, found)
        };
        for fields in surface.edges {
            let [from, to] = [edge::INI, edge::END].map(|end| find(&mesh, fields.get(end), fields.span_of(end)));
            let ends = [from?, to?];
            let rest = fields
                .get(edge::REST_LENGTH)
                .unwrap_or(mesh.particles[ends[0]].position.distance(mesh.particles[ends[1]].position));
            // VC files write 0 for no limit.
            let longest = fields.get(edge::MAX_LENGTH).filter(|longest| *longest > 0.0).unwrap_or(f32::INFINITY);
            mesh.edges.push(Edge { ends, stiffness: fields.get(edge::K), rest, longest });
        }
        for (corners, span) in surface.faces {
            let [a, b, c] = corners.map(|corner| find(&mesh, corner, span.clone()).map(|index| index as u32));
            mesh.faces.push([a?, b?, c?]);
        }
        Some(mesh)
    }
}
