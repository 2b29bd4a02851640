//! Cuts a solid with one thick plane and caps the cut, in one pass over its faces.

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::edges::{Edge, sides};
use super::union_find::UnionFind;
use super::{Charge, FACE_BYTES, Face, Solid, Vertex, push};
use crate::diagnostic::Result;

struct Clipping {
    kept: Solid,
    /// The height of each point above the plane. It is exactly zero within the plane's thickness.
    heights: Vec<f64>,
    /// The points and vertices made where edges cross the plane, keyed by the edge's ends below and above it.
    points: FxHashMap<Edge, u32>,
    vertices: FxHashMap<Edge, u32>,
}

impl Solid {
    /// Cuts away what lies on the normal's side of the plane `normalize(normal)·p = offset`. A plane
    /// with no direction cuts nothing. Only parts that are closed get a cap.
    pub fn clip(&self, normal: DVec3, offset: f64, charge: Charge) -> Result<Self> {
        charge(self.faces.len() as u64 * FACE_BYTES)?;
        let Some(normal) = normal.try_normalize().filter(|_| !offset.is_nan()) else { return Ok(self.clone()) };
        let thickness = self.bounds().thickness();
        let height = |point: &DVec3| Some(normal.dot(*point) - offset).filter(|it| it.abs() > thickness).unwrap_or(0.0);
        let mut clipping = Clipping {
            kept: Self {
                points: self.points.clone(),
                vertices: self.vertices.clone(),
                origins: self.origins,
                ..Self::default()
            },
            heights: self.points.iter().map(height).collect(),
            points: FxHashMap::default(),
            vertices: FxHashMap::default(),
        };
        let (closed, open) = self.closed_and_open_faces();
        for face in closed {
            let [a, b, c] = self.positions_of(face);
            // A face in the plane stays if the solid is below it.
            clipping.cut(face, || (b - a).cross(c - a).dot(normal) > 0.0);
        }
        let in_plane = clipping.edges_in_plane();
        clipping.kept.cap(&in_plane, normal, charge)?;
        let capped = clipping.kept.faces.len();
        open.into_iter().for_each(|face| clipping.cut(face, || true));
        clipping.kept.is_open = clipping.kept.faces.len() > capped;
        clipping.kept.remove_unused();
        Ok(clipping.kept)
    }

    fn closed_and_open_faces(&self) -> (Vec<Face>, Vec<Face>) {
        if !self.is_open {
            return (self.faces.clone(), Vec::new());
        }
        let mut components = UnionFind::new(self.points.len(), self.faces.iter().map(|face| self.corners(*face)));
        let open: FxHashSet<_> = self.rim().into_iter().map(|[point, _]| components.find(point)).collect();
        self.faces.iter().partition(|face| !open.contains(&components.find(self.corners(**face)[0])))
    }
}

impl Clipping {
    fn height(&self, vertex: u32) -> f64 {
        self.heights[self.kept.vertices[vertex as usize].point as usize]
    }

    fn cut(&mut self, face: Face, stays_in_plane: impl Fn() -> bool) {
        let heights = DVec3::from(face.vertices.map(|vertex| self.height(vertex)));
        if heights.max_element() <= 0.0 {
            if heights.min_element() < 0.0 || stays_in_plane() {
                self.kept.faces.push(face);
            }
        } else if heights.min_element() < 0.0 {
            let mut ring = SmallVec::<[u32; 4]>::new();
            for [from, to] in sides(face.vertices) {
                let (start, end) = (self.height(from), self.height(to));
                ring.extend((start <= 0.0).then_some(from));
                if start.min(end) < 0.0 && start.max(end) > 0.0 {
                    ring.push(self.crossing(if start < 0.0 { [from, to] } else { [to, from] }));
                }
            }
            self.kept
                .faces
                .extend(ring[1..].windows(2).map(|pair| Face { vertices: [ring[0], pair[0], pair[1]], ..face }));
        }
    }

    fn crossing(&mut self, edge: Edge) -> u32 {
        let [below, above] = edge.map(|vertex| self.height(vertex));
        let share = below / (below - above);
        let ends = edge.map(|vertex| self.kept.vertices[vertex as usize]);
        let point = *self.points.entry(ends.map(|end| end.point)).or_insert_with(|| {
            let [from, to] = ends.map(|end| self.kept.points[end.point as usize]);
            self.heights.push(0.0);
            push(&mut self.kept.points, from.lerp(to, share))
        });
        let blend = || Vertex::blend(ends, [1.0 - share as f32, share as f32], point);
        *self.vertices.entry(edge).or_insert_with(|| push(&mut self.kept.vertices, blend()))
    }

    fn edges_in_plane(&self) -> Vec<[Vertex; 2]> {
        let is_in_plane = |edge: &Edge| edge.iter().all(|vertex| self.height(*vertex) == 0.0);
        let edges = self.kept.faces.iter().flat_map(|face| sides(face.vertices)).filter(is_in_plane);
        edges.map(|edge| edge.map(|vertex| self.kept.vertices[vertex as usize])).collect()
    }
}
