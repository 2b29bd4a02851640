//! Reads the vertex and face tables of a `<subdivision>`, and gathers those of a `<graph>`.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::Reader;
use super::attributes::When;
use crate::diagnostic::{Problem, Span};
use crate::expand::{Expanded, Site};
use crate::expr::Syntax;
use crate::mesh::Mesh;
use crate::scene::Fields;
use crate::scene::vocabulary::ElementSpec;

#[derive(Default)]
pub struct Surface {
    vertices: FxHashMap<i64, Vec3>,
    last_index: i64,
    pub faces: Vec<([f64; 3], Span)>,
    pub particles: Vec<Fields>,
    pub edges: Vec<Fields>,
}

impl Surface {
    fn add_vertex(&mut self, index: Option<f64>, position: [f64; 3]) {
        self.last_index = index.map_or(self.last_index.saturating_add(1), |index| index as i64);
        self.vertices.insert(self.last_index, position.map(|coordinate| coordinate as f32).into());
    }
}

impl<'a> Reader<'a, '_> {
    /// Returns how many vertices or faces the element holds.
    pub(super) fn surface_piece(
        &mut self,
        spec: &'static ElementSpec,
        element: &Expanded<'a>,
        surface: &mut Surface,
    ) -> Option<usize> {
        let site = &element.site;
        let fields = self.fields(spec, site, When::Load)?;
        let children = self.children(spec, &element.children);
        let count = match spec.name {
            "particle" | "edge" => {
                if spec.name == "edge" { &mut surface.edges } else { &mut surface.particles }.push(fields);
                return Some(1);
            }
            "vertex" => {
                surface.add_vertex(
                    fields.number("index"),
                    ["x", "y", "z"].map(|name| fields.number(name).unwrap_or_default()),
                );
                1
            }
            "face" => self.face(site, surface).map(|()| 1)?,
            "vertexCoordinate" => {
                self.triples(site, &fields, "point")?.into_iter().map(|point| surface.add_vertex(None, point)).count()
            }
            "vertexIndex" => {
                let faces = self.triples(site, &fields, "index")?;
                surface.faces.extend(faces.iter().map(|face| (*face, fields.span_of("index"))));
                faces.len()
            }
            _ => children.into_iter().filter_map(|(spec, child)| self.surface_piece(spec, child, surface)).sum(),
        };
        self.check_size(site, &fields, count);
        Some(count)
    }

    fn face(&mut self, site: &Site<'a>, surface: &mut Surface) -> Option<()> {
        let text = site.element.text.as_deref();
        let span = text.map_or(site.span(), |text| site.file.span(text.locate(None)));
        let listed = self.context.parse(site, text.map_or("", |text| &text.text), Syntax::List);
        let corners =
            listed.and_then(|list| list.eval(&mut self.context.scope)?.as_numbers()).and_then(|corners| match corners
                .len()
            {
                3.. => Ok(corners),
                count => Err(Problem::new(format!("a face needs three vertices, not {count}"))
                    .hint("write it as `<face>1 2 3</face>`")),
            });
        let corners = self.or_refuse(
            site,
            span.clone(),
            corners.map_err(|problem| problem.caused_by(crate::diagnostic::Cause::Fault)),
        )?;
        surface.faces.extend(corners[1..].windows(2).map(|edge| ([corners[0], edge[0], edge[1]], span.clone())));
        Some(())
    }

    fn triples(&mut self, site: &Site<'a>, fields: &Fields, name: &str) -> Option<Vec<[f64; 3]>> {
        let numbers = fields.value(name)?.as_numbers().ok()?;
        let triples = match numbers.as_chunks() {
            (triples, []) => Ok(triples.to_vec()),
            _ => {
                Err(Problem::new(format!("`{name}` holds {} numbers", numbers.len())).hint("they must come in threes"))
            }
        };
        self.or_refuse(site, fields.span_of(name), triples)
    }

    pub(super) fn surface_mesh(&mut self, site: &Site<'a>, surface: Surface) -> Option<Mesh> {
        self.charge(site, (surface.faces.len() * size_of::<[Vec3; 7]>()) as u64)?;
        let vertex = |index: f64| {
            let found = surface.vertices.get(&(index as i64)).filter(|_| index.fract() == 0.0).copied();
            found.ok_or_else(|| {
                Problem::new(format!("there is no vertex {index}"))
                    .hint(format!("vertices count from 1, and {} are written", surface.vertices.len()))
            })
        };
        let mut faces = Vec::with_capacity(surface.faces.len());
        for ([a, b, c], span) in &surface.faces {
            let face = vertex(*a).and_then(|a| Ok([a, vertex(*b)?, vertex(*c)?]));
            faces.push(self.or_refuse(site, span.clone(), face)?);
        }
        Some(Mesh::faceted(faces))
    }
}
