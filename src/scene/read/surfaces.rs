//! Reads the vertices, faces and curves that a shape lists.

use std::collections::BTreeMap;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::Reader;
use super::attributes::When;
use crate::diagnostic::{Problem, Span};
use crate::expand::{Expanded, Site};
use crate::expr::Syntax;
use crate::mesh::{self, Mesh};
use crate::scene::Fields;
use crate::scene::parts::Settings;
use crate::scene::parts::shapes::{MOST_CONTROLS, control_points};
use crate::scene::parts::surfaces::{ControlMesh, count};
use crate::scene::vocabulary::{ElementSpec, Key, Tag, bezier, look, vertex, vertex_coordinate, vertex_index};
use crate::value::Value;

#[derive(Default)]
pub struct Surface {
    vertices: BTreeMap<i64, Vec3>,
    curves: Vec<Vec<Vec3>>,
    last_index: i64,
    pub faces: Vec<([f64; 3], Span)>,
    pub particles: Vec<Fields>,
    pub edges: Vec<Fields>,
}

impl Surface {
    /// Makes the listed vertices the control points of a `<bezier>`.
    pub fn give_points(&self, curve: &mut Settings) {
        if !self.vertices.is_empty() {
            // This cannot fail, because each coordinate was checked when it was read.
            let _ = curve
                .set(bezier::POINTS.spec, Some(&Value::list(self.vertices.values().map(|vertex| (*vertex).into()))));
        }
    }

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
        let count = match spec.tag {
            Tag::Particle | Tag::Edge => {
                if spec.tag == Tag::Edge { &mut surface.edges } else { &mut surface.particles }.push(fields);
                return Some(1);
            }
            Tag::Bezier => {
                let (mut curve, mut own) = (Settings::new(spec), Surface::default());
                fields
                    .written
                    .iter()
                    .for_each(|(attribute, formula)| _ = curve.set(attribute, formula.expr.constant()));
                self.warn_of_no_effect(site, &[&[bezier::RADIUS.spec], look::ALL].concat(), "a curve in a patch");
                for (spec, child) in children {
                    match matches!(spec.tag, Tag::Tabvertex | Tag::Vertex | Tag::VertexCoordinate) {
                        true => _ = self.surface_piece(spec, child, &mut own),
                        false => self.context.warn(
                            &child.site,
                            Problem::new("this has no effect on a curve in a patch").hint("move it into the `<patch>`"),
                            child.site.span(),
                        ),
                    }
                }
                own.give_points(&mut curve);
                surface.curves.push(self.or_refuse(site, site.span(), control_points(&curve))?);
                return Some(1);
            }
            Tag::Vertex => {
                surface.add_vertex(
                    fields.get(vertex::INDEX),
                    [vertex::X, vertex::Y, vertex::Z].map(|key| fields.get(key)),
                );
                1
            }
            Tag::Face => self.face(site, surface).map(|()| 1)?,
            Tag::VertexCoordinate => self
                .triples(site, &fields, vertex_coordinate::POINT)?
                .into_iter()
                .map(|point| surface.add_vertex(None, point))
                .count(),
            Tag::VertexIndex => {
                let faces = self.triples(site, &fields, vertex_index::INDEX)?;
                surface.faces.extend(faces.iter().map(|face| (*face, fields.span_of(vertex_index::INDEX))));
                faces.len()
            }
            _ => children.into_iter().filter_map(|(spec, child)| self.surface_piece(spec, child, surface)).sum(),
        };
        self.check_size(site, &fields, count::SIZE, count);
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

    fn triples(&mut self, site: &Site<'a>, fields: &Fields, key: Key<Vec<f64>>) -> Option<Vec<[f64; 3]>> {
        let (name, numbers) = (key.spec.name, fields.get(key));
        let triples = match numbers.as_chunks() {
            (triples, []) => Ok(triples.to_vec()),
            _ => {
                Err(Problem::new(format!("`{name}` holds {} numbers", numbers.len())).hint("they must come in threes"))
            }
        };
        self.or_refuse(site, fields.span_of(key), triples)
    }

    /// The faces, and only the vertices that they use.
    pub(super) fn control_mesh(&mut self, site: &Site<'a>, surface: &Surface) -> Option<ControlMesh> {
        let (mut control_mesh, mut places) = (ControlMesh::default(), FxHashMap::default());
        for (corners, span) in &surface.faces {
            let mut place = |index: f64| {
                let position =
                    surface.vertices.get(&(index as i64)).filter(|_| index.fract() == 0.0).ok_or_else(|| {
                        Problem::new(format!("there is no vertex {index}"))
                            .hint(format!("vertices count from 1, and {} are written", surface.vertices.len()))
                    })?;
                Ok(*places.entry(index as i64).or_insert_with(|| {
                    control_mesh.positions.push(*position);
                    control_mesh.positions.len() as u32 - 1
                }))
            };
            let face = place(corners[0]).and_then(|first| Ok([first, place(corners[1])?, place(corners[2])?]));
            control_mesh.triangles.push(self.or_refuse(site, span.clone(), face)?);
        }
        Some(control_mesh)
    }

    pub(super) fn strip(&mut self, site: &Site<'a>, surface: &Surface) -> Option<Mesh> {
        self.charge(site, ((surface.vertices.len() + surface.faces.len()) * size_of::<[Vec3; 4]>()) as u64)?;
        if surface.faces.is_empty() {
            let is_enough = (surface.vertices.len() >= 3).then_some(());
            let problem =
                || Problem::missing("a strip needs three vertices or more").hint("list them in a `<tabvertex>`");
            self.or_refuse(site, site.span(), is_enough.ok_or_else(problem))?;
            return Some(mesh::strip(surface.vertices.values().copied().collect()));
        }
        self.control_mesh(site, surface)
            .map(|control_mesh| Mesh::smooth(control_mesh.positions, control_mesh.triangles))
    }

    pub(super) fn patch(&mut self, site: &Site<'a>, surface: &Surface) -> Option<Mesh> {
        let curves =
            Some(&surface.curves).filter(|curves| (2..=MOST_CONTROLS).contains(&curves.len())).ok_or_else(|| {
                Problem::missing(format!("a patch needs 2 to {MOST_CONTROLS} curves"))
                    .hint("write each as a `<bezier>` inside it")
            });
        let patch = mesh::patch(self.or_refuse(site, site.span(), curves)?);
        self.charge(site, patch.bytes()).map(|()| patch)
    }
}
