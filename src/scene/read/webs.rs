//! Reads VC's `<graph>`, and the `<physical>` child of a shape.

use glam::{DVec3, Vec3};

use super::Reader;
use super::attributes::When;
use super::nodes::Draft;
use super::surfaces::Surface;
use crate::diagnostic::{Problem, Span};
use crate::expand::{Expanded, Site};
use crate::scene::NodeAttribute;
use crate::scene::parts::spring_meshes::{Edge, Particle, SpringMesh};
use crate::scene::vocabulary::{Tag, edge, particle, physical};
use crate::value::Value;

impl<'a> Reader<'a, '_> {
    pub(super) fn physical(&mut self, element: &Expanded<'a>, draft: &mut Draft) -> Option<()> {
        use physical::{ANGULAR_SPEED, AXIS1, AXIS2, AXIS3, DX_PHYS, DY_PHYS, DZ_PHYS, MASS};
        let fields = self.leaf(Tag::Physical.spec(), element, When::Load)?;
        let number = |key| fields.get::<Option<f64>>(key).unwrap_or_default();
        let velocity = DVec3::from([DX_PHYS, DY_PHYS, DZ_PHYS].map(number));
        let spin = DVec3::from([AXIS1, AXIS2, AXIS3].map(number)).normalize_or_zero() * number(ANGULAR_SPEED);
        if spin == DVec3::ZERO && number(ANGULAR_SPEED) != 0.0 {
            self.warn_of_no_effect(&element.site, &[ANGULAR_SPEED.spec], "a body with no axis to spin about");
        }
        let unless_still = |vector| (vector != DVec3::ZERO).then_some(Value::Vector(vector));
        let values = [
            (NodeAttribute::Mass, fields.get(MASS).map(Value::Number)),
            (NodeAttribute::Velocity, unless_still(velocity)),
            (NodeAttribute::Spin, unless_still(spin)),
        ];
        values
            .iter()
            .filter(|(_, value)| value.is_some())
            .try_for_each(|(attribute, value)| draft.attributes.set(*attribute, value.as_ref()).ok())
    }

    pub(super) fn web(&mut self, site: &Site<'a>, surface: Surface) -> Option<SpringMesh> {
        let mut web = SpringMesh::default();
        for fields in surface.particles {
            use particle::{DAMP, DX, DY, DZ, INDEX, M, UPDATABLE, X, Y, Z};
            web.particles.push(Particle {
                index: fields.get(INDEX) as i64,
                position: Vec3::from([X, Y, Z].map(|key| fields.get(key))),
                velocity: Vec3::from([DX, DY, DZ].map(|key| fields.get(key))),
                mass: fields.get(M),
                damping: fields.get(DAMP),
                is_free: fields.get(UPDATABLE),
            });
        }
        web.particles.sort_by_key(|particle| particle.index);
        if let Some(twins) = web.particles.windows(2).find(|pair| pair[0].index == pair[1].index) {
            let problem =
                Problem::new(format!("two particles have the index {}", twins[0].index)).hint("give each its own");
            return self.or_refuse(site, site.span(), Err(problem));
        }
        let mut find = |web: &SpringMesh, index: f64, span: Span| {
            let found = web
                .find(index as i64)
                .ok_or_else(|| Problem::new(format!("there is no particle {index}")).hint("use the `index` of one"));
            self.or_refuse(site, span, found)
        };
        for fields in surface.edges {
            let [from, to] = [edge::INI, edge::END].map(|end| find(&web, fields.get(end), fields.span_of(end)));
            let ends = [from?, to?];
            let rest = fields
                .get(edge::REST_LENGTH)
                .unwrap_or(web.particles[ends[0]].position.distance(web.particles[ends[1]].position));
            // VC files write 0 for no limit.
            let longest = fields.get(edge::MAX_LENGTH).filter(|longest| *longest > 0.0).unwrap_or(f32::INFINITY);
            web.edges.push(Edge { ends, stiffness: fields.get(edge::K), rest, longest });
        }
        for (corners, span) in surface.faces {
            let [a, b, c] = corners.map(|corner| find(&web, corner, span.clone()).map(|index| index as u32));
            web.faces.push([a?, b?, c?]);
        }
        Some(web)
    }
}
