//! Sews what is left of divided faces into a surface without cracks. The leaves of each face merge
//! again, so the result has new points only where the solids really meet.

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::boxes::{Bounds, BoxTree};
use super::edges::{Edge, reversed, sides, unmatched};
use super::facet::Facet;
use super::outline::{close_loops, fill_outline};
use super::{Charge, FACE_BYTES, Face, Solid, Vertex, push};
use crate::diagnostic::Result;

/// Bending an edge through a point can bring it within reach of another.
const MENDING_PASSES: usize = 3;

/// The outline of what is kept of a face.
pub struct Patch {
    pub face: Face,
    pub edges: Vec<Edge>,
}

/// Adds `patches` to the faces of `solid`. Points within `reach` of an edge count as on it.
pub fn stitch(mut solid: Solid, mut patches: Vec<Patch>, reach: f64, charge: Charge) -> Result<Solid> {
    let border = solid.rim();
    for _ in 0..MENDING_PASSES {
        let loose = unmatched(patches.iter().flat_map(|patch| &patch.edges).chain(&border).copied());
        let detours = detours(&loose, &solid.points, reach, charge)?;
        for patch in &mut patches {
            patch.mend(&detours);
        }
        if detours.is_empty() {
            break;
        }
    }
    patches.sort_by_key(|patch| patch.face.origin);
    let families = || patches.chunk_by(|a, b| a.face.origin == b.face.origin);
    let outlines: Vec<_> =
        families().map(|family| unmatched(family.iter().flat_map(|patch| &patch.edges).copied())).collect();
    let needless = needless_points(&outlines, &border, &solid.points, reach);
    let first_new = solid.faces.len();
    for (family, outline) in families().zip(&outlines) {
        solid.fill(family, &without(outline, &needless), charge)?;
    }
    let filled = solid.faces[first_new..].iter().flat_map(|face| sides(solid.corners(*face)));
    let cracks = unmatched(filled.chain(border).map(reversed));
    if !solid.is_open {
        charge(cracks.len() as u64 * FACE_BYTES)?;
        solid.seal(&cracks);
    }
    solid.is_open &= !cracks.is_empty();
    solid.tidy();
    Ok(solid)
}

/// How far along the edge `point` is, from 0 to 1, if it lies on it.
fn share_along([from, to]: [DVec3; 2], point: DVec3, reach: f64) -> Option<f64> {
    let share = (point - from).dot(to - from) / from.distance_squared(to);
    (share > 0.0 && share < 1.0 && from.lerp(to, share).distance(point) <= reach).then_some(share)
}

/// For each loose edge, both ways, the ends of other loose edges that lie along it.
fn detours(loose: &[Edge], points: &[DVec3], reach: f64, charge: Charge) -> Result<FxHashMap<Edge, Vec<u32>>> {
    let mut ends: Vec<_> = loose.iter().map(|[from, _]| *from).collect();
    ends.dedup();
    let boxed = |point: u32| (point, Bounds::around([points[point as usize]]).grown(reach));
    let tree = BoxTree::new(ends.into_iter().map(boxed).collect());
    let mut detours = FxHashMap::default();
    for &edge in loose {
        let [from, to] = edge.map(|point| points[point as usize]);
        let near = tree.search(|bounds| bounds.meets_line(from, to - from, 0.0..=1.0), charge)?;
        let stop = |point: u32| Some((share_along([from, to], points[point as usize], reach)?, point));
        let mut stops: Vec<_> = near.into_iter().filter(|point| !edge.contains(point)).filter_map(stop).collect();
        if !stops.is_empty() {
            stops.sort_by(|a, b| a.0.total_cmp(&b.0));
            detours.insert(edge, stops.iter().map(|(_, point)| *point).collect());
            detours.insert(reversed(edge), stops.iter().rev().map(|(_, point)| *point).collect());
        }
    }
    Ok(detours)
}

/// The points that only divide a straight edge between two outlines.
fn needless_points(outlines: &[Vec<Edge>], border: &[Edge], points: &[DVec3], reach: f64) -> FxHashSet<u32> {
    let mut links: Vec<_> = outlines.iter().flatten().flat_map(|edge| [*edge, reversed(*edge)]).collect();
    links.sort_unstable();
    links.dedup();
    let pinned: FxHashSet<_> = border.iter().flatten().collect();
    let groups = || links.chunk_by(|a, b| a[0] == b[0]).filter(|group| group.len() == 2);
    let mut neighbours: FxHashMap<_, _> = groups().map(|group| (group[0][0], [group[0][1], group[1][1]])).collect();
    let mut needless = FxHashSet::default();
    for point in groups().map(|group| group[0][0]).filter(|point| !pinned.contains(point)) {
        let [before, after] = neighbours[&point];
        if share_along([before, after].map(|end| points[end as usize]), points[point as usize], reach).is_some() {
            needless.insert(point);
            for (end, other) in [(before, after), (after, before)] {
                neighbours.entry(end).and_modify(|pair| *pair = pair.map(|it| if it == point { other } else { it }));
            }
        }
    }
    needless
}

impl Patch {
    fn mend(&mut self, detours: &FxHashMap<Edge, Vec<u32>>) {
        self.edges = unmatched(self.edges.iter().flat_map(|edge| {
            let stops = detours.get(edge).into_iter().flatten().copied();
            let starts = std::iter::once(edge[0]).chain(stops.clone());
            starts.zip(stops.chain([edge[1]])).map(Edge::from)
        }));
    }
}

fn without(outline: &[Edge], needless: &FxHashSet<u32>) -> Vec<Edge> {
    let (skipped, kept): (Vec<_>, Vec<_>) = outline.iter().partition(|[from, _]| needless.contains(from));
    let onward: FxHashMap<_, _> = skipped.into_iter().map(|[from, to]: Edge| (from, to)).collect();
    unmatched(kept.into_iter().map(|[from, mut to]: Edge| {
        while let Some(next) = onward.get(&to) {
            to = *next;
        }
        [from, to]
    }))
}

impl Solid {
    /// Fills the joint outline of patches that have one origin.
    fn fill(&mut self, family: &[Patch], outline: &[Edge], charge: Charge) -> Result<()> {
        let places = family.iter().map(|patch| self.places(patch.face));
        let normal = places.map(|[a, b, c]| (b - a).cross(c - a)).sum();
        let sources = family.iter().flat_map(|patch| patch.edges.iter().map(|[point, _]| (*point, patch.face)));
        let sources: FxHashMap<_, _> = sources.collect();
        let corners = family.iter().flat_map(|patch| self.corners(patch.face).into_iter().zip(patch.face.vertices));
        let mut known: FxHashMap<_, _> = corners.collect();
        for triangle in fill_outline(&self.points, outline, normal, charge)? {
            let vertices =
                triangle.map(|point| *known.entry(point).or_insert_with(|| self.add_vertex(sources[&point], point)));
            self.faces.push(Face { vertices, ..family[0].face });
        }
        Ok(())
    }

    fn add_vertex(&mut self, face: Face, point: u32) -> u32 {
        let weights = Facet::new(self.places(face)).weights(self.points[point as usize]);
        let vertex = Vertex::blend(face.vertices.map(|vertex| self.vertices[vertex as usize]), weights, point);
        push(&mut self.vertices, vertex)
    }

    /// Closes the hairline gaps that are left where several faces pass within a thickness of each other.
    fn seal(&mut self, cracks: &[Edge]) {
        if cracks.is_empty() {
            return;
        }
        let used = self.faces.iter().flat_map(|face| face.vertices).map(|vertex| self.vertices[vertex as usize]);
        let looks: FxHashMap<_, _> = used.map(|vertex| (vertex.point, vertex)).collect();
        for triangle in close_loops(&self.points, cracks) {
            let (tag, origin) = (looks[&triangle[0]].tag, self.new_origin());
            let vertices = triangle.map(|point| push(&mut self.vertices, Vertex { tag, ..looks[&point] }));
            self.faces.push(Face { vertices, origin });
        }
    }
}
