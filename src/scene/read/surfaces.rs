//! Reads the vertices, faces and curves that a shape lists.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::Reader;
use super::attributes::When;
use crate::diagnostic::{Cause, Problem, Result, Span};
use crate::expand::{Expanded, Site};
use crate::expr::Syntax;
use crate::mesh::{self, Mesh};
use crate::scene::Fields;
use crate::scene::parts::Settings;
use crate::scene::parts::shapes::{MOST_CONTROLS, control_points};
use crate::scene::parts::surfaces::{ControlMesh, count, entry};
use crate::scene::vocabulary::{
    ElementSpec, Key, Tag, bezier, look, path, texture_coord, vertex_coordinate, vertex_index,
};
use crate::value::Value;

/// The numbers at the corners of each triangle, and where they are written.
type Faces = Vec<([f64; 3], Span)>;

#[derive(Default)]
pub struct Surface {
    vertices: Numbered<Vec3>,
    normals: Numbered<Vec3>,
    uvs: Numbered<Vec2>,
    curves: Vec<Vec<Vec3>>,
    pub faces: Faces,
    face_normals: Faces,
    face_uvs: Faces,
    pub particles: Vec<Fields>,
    pub edges: Vec<Fields>,
}

#[derive(Default)]
struct Numbered<T> {
    items: BTreeMap<i64, T>,
    last_number: i64,
}

impl<T: Copy> Numbered<T> {
    fn add(&mut self, number: Option<f64>, item: T) {
        self.last_number = number.map_or(self.last_number.saturating_add(1), |number| number as i64);
        self.items.insert(self.last_number, item);
    }

    fn get(&self, number: f64, noun: &str) -> Result<T> {
        self.items.get(&(number as i64)).copied().filter(|_| number.fract() == 0.0).ok_or_else(|| {
            let plural = if noun == "vertex" { "vertices".into() } else { format!("{noun}s") };
            Problem::new(format!("there is no {noun} {number}"))
                .hint(format!("{plural} count from 1, and {} are written", self.items.len()))
        })
    }
}

impl Surface {
    /// Makes the listed vertices the control points of a `<bezier>`.
    pub fn give_points(&self, curve: &mut Settings) {
        if !self.vertices.items.is_empty() {
            let points = Value::list(self.vertices.items.values().map(|vertex| (*vertex).into()));
            // This cannot fail, because each coordinate was checked when it was read.
            let _ = curve.set(bezier::POINTS.spec, Some(&points));
        }
    }

    pub fn has_corners(&self) -> bool {
        !self.face_normals.is_empty() || !self.face_uvs.is_empty()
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
                self.warn_of_no_effect(
                    site,
                    &[&[bezier::RADIUS.spec], look::ALL].concat(),
                    "a curve in a patch or a path",
                );
                for (spec, child) in children {
                    match matches!(spec.tag, Tag::Tabvertex | Tag::Vertex | Tag::VertexCoordinate) {
                        true => _ = self.surface_piece(spec, child, &mut own),
                        false => self.context.warn(
                            &child.site,
                            Problem::new("this has no effect on a curve in a patch or a path")
                                .hint("move it out of the curve"),
                            child.site.span(),
                        ),
                    }
                }
                own.give_points(&mut curve);
                surface.curves.push(self.or_refuse(site, site.span(), control_points(&curve))?);
                return Some(1);
            }
            Tag::Vertex | Tag::Normal => {
                let list = if spec.tag == Tag::Vertex { &mut surface.vertices } else { &mut surface.normals };
                list.add(
                    fields.get(entry::INDEX),
                    [entry::X, entry::Y, entry::Z].map(|key| fields.get(key) as f32).into(),
                );
                1
            }
            Tag::TextureCoord => {
                let from_the_top = Vec2::new(fields.get(texture_coord::U), 1.0 - fields.get(texture_coord::V));
                surface.uvs.add(fields.get(entry::INDEX), from_the_top);
                1
            }
            Tag::Face => self.face(site, &mut surface.faces).map(|()| 1)?,
            Tag::Facenormal => self.face(site, &mut surface.face_normals).map(|()| 0)?,
            Tag::Facetexture => self.face(site, &mut surface.face_uvs).map(|()| 0)?,
            Tag::VertexCoordinate => self
                .triples(site, &fields, vertex_coordinate::POINT)?
                .into_iter()
                .map(|point| surface.vertices.add(None, point.map(|it| it as f32).into()))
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

    fn face(&mut self, site: &Site<'a>, faces: &mut Faces) -> Option<()> {
        let text = site.element.text.as_deref();
        let span = text.map_or(site.span(), |text| site.file.span(text.locate(None)));
        let listed = self.context.parse(site, text.map_or("", |text| &text.text), Syntax::List);
        let numbers = listed.and_then(|list| list.eval(&mut self.context.scope)?.as_numbers());
        let corners = numbers.and_then(|corners| match corners.len() {
            3.. => Ok(corners),
            count => Err(Problem::new(format!("a face needs three vertices, not {count}"))
                .hint("write it as `<face>1 2 3</face>`")),
        });
        let corners = self.or_refuse(site, span.clone(), corners.map_err(|problem| problem.caused_by(Cause::Fault)))?;
        faces.extend(corners[1..].windows(2).map(|edge| ([corners[0], edge[0], edge[1]], span.clone())));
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
            let mut place = |number: f64| {
                let position = surface.vertices.get(number, "vertex")?;
                Ok(*places.entry(number as i64).or_insert_with(|| {
                    control_mesh.positions.push(position);
                    control_mesh.positions.len() as u32 - 1
                }))
            };
            let face = place(corners[0]).and_then(|first| Ok([first, place(corners[1])?, place(corners[2])?]));
            control_mesh.triangles.push(self.or_refuse(site, span.clone(), face)?);
        }
        let faces = &surface.faces;
        control_mesh.normals = self.at_corners(site, &surface.normals, [&surface.face_normals, faces], "normal");
        control_mesh.uvs = self.at_corners(site, &surface.uvs, [&surface.face_uvs, faces], "texture coordinate");
        Some(control_mesh)
    }

    /// The items that `own` numbers for each face, or else those of the vertices' numbers. A mistake costs only them.
    fn at_corners<T: Copy>(
        &mut self,
        site: &Site<'a>,
        items: &Numbered<T>,
        [own, faces]: [&Faces; 2],
        noun: &str,
    ) -> Vec<[T; 3]> {
        if let Some((_, span)) = own.last().filter(|_| own.len() != faces.len()) {
            let problem = Problem::new(format!("{} triangles are given a {noun}, of {}", own.len(), faces.len()));
            self.context.warn(
                site,
                problem.hint("write one of these for each `<face>`, with as many numbers"),
                span.clone(),
            );
            return Vec::new();
        }
        let numbered = if own.is_empty() && !items.items.is_empty() { faces } else { own };
        let look_up = |([a, b, c], span): &([f64; 3], Span)| {
            let found = items.get(*a, noun).and_then(|a| Ok([a, items.get(*b, noun)?, items.get(*c, noun)?]));
            self.leniently(|reader| reader.or_refuse(site, span.clone(), found))
        };
        numbered.iter().map(look_up).collect::<Option<_>>().unwrap_or_default()
    }

    pub(super) fn strip(&mut self, site: &Site<'a>, mut surface: Surface) -> Option<Mesh> {
        let vertices = &surface.vertices.items;
        self.charge(site, ((vertices.len() + surface.faces.len()) * size_of::<[Vec3; 4]>()) as u64)?;
        if surface.faces.is_empty() {
            let problem =
                || Problem::missing("a strip needs three vertices or more").hint("list them in a `<tabvertex>`");
            self.or_refuse(site, site.span(), (vertices.len() >= 3).then_some(()).ok_or_else(problem))?;
            let strip = mesh::strip(vertices.values().copied().collect());
            if surface.normals.items.is_empty() && surface.uvs.items.is_empty() {
                return Some(strip);
            }
            let numbers: Vec<_> = vertices.keys().map(|number| *number as f64).collect();
            let face = |corners: &[u32; 3]| (corners.map(|corner| numbers[corner as usize]), site.span());
            surface.faces = strip.triangles.iter().map(face).collect();
        }
        self.control_mesh(site, &surface).map(|control_mesh| control_mesh.smooth())
    }

    /// Makes the listed curves the `points` of a `<path>`.
    pub(super) fn path(
        &mut self,
        site: &Site<'a>,
        fields: &Fields,
        surface: &Surface,
        path: &mut Settings,
    ) -> Option<()> {
        if surface.curves.is_empty() {
            return Some(());
        }
        self.check_size(site, fields, path::SIZE, surface.curves.len());
        let cubic = |controls: &Vec<Vec3>| match controls[..] {
            [a, d] => Ok([a, a.lerp(d, 1.0 / 3.0), a.lerp(d, 2.0 / 3.0), d]),
            [a, middle, d] => Ok([a, a.lerp(middle, 2.0 / 3.0), d.lerp(middle, 2.0 / 3.0), d]),
            [a, b, c, d] => Ok([a, b, c, d]),
            _ => Err(Problem::missing("a curve in a path has four control points at most").hint("split it in two")),
        };
        let pieces = self.or_refuse(site, site.span(), surface.curves.iter().map(cubic).collect::<Result<Vec<_>>>())?;
        path.set(path::POINTS.spec, Some(&Value::list(pieces.into_iter().flatten().map(Value::from)))).ok()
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
