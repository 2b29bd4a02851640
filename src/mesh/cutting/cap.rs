//! Closes a solid where a plane has cut it open. Each shell gets its own cap, because the parts of a model often
//! overlap. A cavity becomes a hole in the cap that surrounds it.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use rustc_hash::FxHashMap;

use super::bvh::{Bounds, Bvh};
use super::edges::{reversed, unmatched};
use super::outline::fill_outline;
use super::union_find::UnionFind;
use super::{Charge, Face, Solid, Vertex, push};
use crate::diagnostic::Result;

type Section = Vec<[Vertex; 2]>;

impl Solid {
    /// Adds the caps. `edges` are the edges of faces that lie in the plane.
    pub(super) fn cap(&mut self, edges: &[[Vertex; 2]], normal: DVec3, charge: Charge) -> Result<()> {
        let mut shells = UnionFind::new(self.points.len(), self.faces.iter().map(|face| self.corners(*face)));
        self.join_cavities(&sections(edges, &mut shells), &mut shells, normal, charge)?;
        let (bounds, (across, up)) = (self.bounds(), normal.any_orthonormal_pair());
        let uv = |place: DVec3| {
            let place = (place - bounds.min.midpoint(bounds.max)) / (bounds.max - bounds.min).max_element();
            (DVec2::new(place.dot(across), -place.dot(up)) + 0.5).as_vec2()
        };
        for section in sections(edges, &mut shells).into_values() {
            let outline = unmatched(section.iter().map(|edge| reversed(edge.map(|vertex| vertex.point))));
            let (tag, origin, mut vertices) = (self.longest_tag(&section), self.new_origin(), FxHashMap::default());
            for corner in section.iter().flatten() {
                let uv = corner.uv.map(|_| uv(self.points[corner.point as usize]));
                let vertex = Vertex { tag, normal: normal.as_vec3(), uv, ..*corner };
                vertices.entry(corner.point).or_insert_with(|| push(&mut self.vertices, vertex));
            }
            let face = |triangle: [u32; 3]| Face { vertices: triangle.map(|point| vertices[&point]), origin };
            self.faces.extend(fill_outline(&self.points, &outline, normal, charge)?.into_iter().map(face));
        }
        Ok(())
    }

    fn join_cavities(
        &self,
        sections: &BTreeMap<u32, Section>,
        shells: &mut UnionFind,
        normal: DVec3,
        charge: Charge,
    ) -> Result<()> {
        let margin = 2.0 * self.bounds().thickness();
        let bounds = |section: &Section| Bounds::around(section.iter().flat_map(|edge| self.ends(edge))).grown(margin);
        let tree = Bvh::new(sections.iter().map(|(shell, section)| (*shell, bounds(section))).collect());
        for (shell, section) in sections {
            let start = self.ends(&section[0])[0];
            let sweeps = section.iter().map(|edge| self.ends(edge)).map(|[from, to]| (to - start).cross(from - start));
            if sweeps.sum::<DVec3>().dot(normal) < 0.0 {
                let cavity = bounds(section);
                tree.search(|other| other.touches(&cavity), charge)?.into_iter().for_each(|it| shells.join(*shell, it));
            }
        }
        Ok(())
    }

    fn ends(&self, edge: &[Vertex; 2]) -> [DVec3; 2] {
        edge.map(|vertex| self.points[vertex.point as usize])
    }

    fn longest_tag(&self, section: &Section) -> u32 {
        let mut lengths = BTreeMap::<u32, f64>::new();
        for edge in section {
            let [from, to] = self.ends(edge);
            *lengths.entry(edge[0].tag).or_default() += from.distance(to);
        }
        lengths.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(tag, _)| tag)
    }
}

fn sections(edges: &[[Vertex; 2]], shells: &mut UnionFind) -> BTreeMap<u32, Section> {
    let mut sections = BTreeMap::<_, Section>::new();
    edges.iter().for_each(|edge| sections.entry(shells.find(edge[0].point)).or_default().push(*edge));
    sections
}
