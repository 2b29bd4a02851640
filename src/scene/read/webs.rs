//! Reads VC's `<graph>`, and the `<physical>` child of a shape.

use glam::DVec3;

use super::Reader;
use super::attributes::When;
use super::nodes::Draft;
use super::surfaces::Surface;
use crate::diagnostic::{Problem, Span};
use crate::expand::{Expanded, Site};
use crate::scene::body::{Edge, Particle, SpringMesh};
use crate::scene::vocabulary::ElementSpec;
use crate::scene::{Fields, NodeAttribute};
use crate::value::Value;

fn vector(fields: &Fields, names: [&str; 3]) -> DVec3 {
    names.map(|name| fields.number(name).unwrap_or_default()).into()
}

impl<'a> Reader<'a, '_> {
    pub(super) fn physical(&mut self, element: &Expanded<'a>, draft: &mut Draft) -> Option<()> {
        let fields = self.leaf(ElementSpec::of("physical"), element, When::Load)?;
        let velocity = vector(&fields, ["dx_phys", "dy_phys", "dz_phys"]);
        let spin = vector(&fields, ["axis1", "axis2", "axis3"]).normalize_or_zero()
            * fields.number("angular_speed").unwrap_or_default();
        if spin == DVec3::ZERO && fields.number("angular_speed").is_some_and(|speed| speed != 0.0) {
            self.warn_of_idle(&element.site, &["angular_speed"], "a body with no axis to spin about");
        }
        let unless_still = |vector| (vector != DVec3::ZERO).then_some(Value::Vector(vector));
        let values = [
            (NodeAttribute::Mass, fields.value("mass")),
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
            web.particles.push(Particle {
                index: fields.number("index")? as i64,
                position: vector(&fields, ["x", "y", "z"]).as_vec3(),
                velocity: vector(&fields, ["dx", "dy", "dz"]).as_vec3(),
                mass: fields.number("m")? as f32,
                damping: fields.number("damp")? as f32,
                is_free: fields.flag("updatable"),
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
            let [from, to] = ["ini", "end"].map(|end| find(&web, fields.number(end)?, fields.span_of(end)));
            let (ends, number) = ([from?, to?], |name| fields.number(name).map(|number| number as f32));
            let rest =
                number("lIni").unwrap_or(web.particles[ends[0]].position.distance(web.particles[ends[1]].position));
            // VC files write 0 for no limit.
            let longest = number("lMax").filter(|longest| *longest > 0.0).unwrap_or(f32::INFINITY);
            web.edges.push(Edge { ends, stiffness: number("k")?, rest, longest });
        }
        for (corners, span) in surface.faces {
            let [a, b, c] = corners.map(|corner| find(&web, corner, span.clone()).map(|index| index as u32));
            web.faces.push([a?, b?, c?]);
        }
        Some(web)
    }
}
