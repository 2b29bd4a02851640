//! Stitches the kept parts of split faces into a watertight surface. The leaves of each face merge again, so the result
//! has new points only where the solids really meet.

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bvh::{Bounds, Bvh};
use super::edges::{Edge, reversed, sides, unmatched};
use super::facet::Facet;
use super::outline::{close_loops, fill_outline};
use super::{Charge, FACE_BYTES, Face, Solid, Vertex, push};
use crate::diagnostic::Result;

/// Removing T-junctions takes several passes, because bending an edge through one point can bring it near another.
const T_JUNCTION_PASSES: usize = 3;

/// The outline of what is kept of a face.
pub struct Patch {
    pub face: Face,
    pub edges: Vec<Edge>,
}

/// Adds `patches` to the faces of `solid`. Points within `reach` of an edge count as on it.
pub fn stitch(mut solid: Solid, mut patches: Vec<Patch>, reach: f64, charge: Charge) -> Result<Solid> {
    let border = solid.rim();
    for _ in 0..T_JUNCTION_PASSES {
        let open_edges = unmatched(patches.iter().flat_map(|patch| &patch.edges).chain(&border).copied());
        let detours = detours(&open_edges, &solid.points, reach, charge)?;
        for patch in &mut patches {
            patch.split_edges_at(&detours);
        }
        if detours.is_empty() {
            break;
        }
    }
    patches.sort_by_key(|patch| patch.face.origin);
    let sibling_groups = || patches.chunk_by(|a, b| a.face.origin == b.face.origin);
    let outlines: Vec<_> =
        sibling_groups().map(|siblings| unmatched(siblings.iter().flat_map(|patch| &patch.edges).copied())).collect();
    let redundant = redundant_points(&outlines, &border, &solid.points, reach);
    let first_new = solid.faces.len();
    for (siblings, outline) in sibling_groups().zip(&outlines) {
        solid.fill(siblings, &without(outline, &redundant), charge)?;
    }
    let filled = solid.faces[first_new..].iter().flat_map(|face| sides(solid.corners(*face)));
    let cracks = unmatched(filled.chain(border).map(reversed));
    if !solid.is_open {
        charge(cracks.len() as u64 * FACE_BYTES)?;
        solid.seal(&cracks);
    }
    solid.is_open &= !cracks.is_empty();
    solid.remove_unused();
    Ok(solid)
}

/// How far along the edge `point` is, from 0 to 1, if it lies on it.
fn share_along([from, to]: [DVec3; 2], point: DVec3, reach: f64) -> Option<f64> {
    let share = (point - from).dot(to - from) / from.distance_squared(to);
    (share > 0.0 && share < 1.0 && from.lerp(to, share).distance(point) <= reach).then_some(share)
}

/// Finds T-junctions. For each unmatched edge and its reverse, it lists the ends of other unmatched edges that lie
/// along it.
fn detours(open_edges: &[Edge], points: &[DVec3], reach: f64, charge: Charge) -> Result<FxHashMap<Edge, Vec<u32>>> {
    let mut ends: Vec<_> = open_edges.iter().map(|[from, _]| *from).collect();
    ends.dedup();
    let boxed = |point: u32| (point, Bounds::around([points[point as usize]]).grown(reach));
    let tree = Bvh::new(ends.into_iter().map(boxed).collect());
    let mut detours = FxHashMap::default();
    for &edge in open_edges {
        let [from, to] = edge.map(|point| points[point as usize]);
        let near = tree.search(|bounds| bounds.intersects_line(from, to - from, 0.0..=1.0), charge)?;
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

/// The redundant points: those that only subdivide a straight edge between two outlines.
fn redundant_points(outlines: &[Vec<Edge>], border: &[Edge], points: &[DVec3], reach: f64) -> FxHashSet<u32> {
    let mut links: Vec<_> = outlines.iter().flatten().flat_map(|edge| [*edge, reversed(*edge)]).collect();
    links.sort_unstable();
    links.dedup();
    let pinned: FxHashSet<_> = border.iter().flatten().collect();
    let groups = || links.chunk_by(|a, b| a[0] == b[0]).filter(|group| group.len() == 2);
    let mut neighbours: FxHashMap<_, _> = groups().map(|group| (group[0][0], [group[0][1], group[1][1]])).collect();
    let mut redundant = FxHashSet::default();
    for point in groups().map(|group| group[0][0]).filter(|point| !pinned.contains(point)) {
        let [before, after] = neighbours[&point];
        if share_along([before, after].map(|end| points[end as usize]), points[point as usize], reach).is_some() {
            redundant.insert(point);
            for (end, other) in [(before, after), (after, before)] {
                neighbours.entry(end).and_modify(|pair| *pair = pair.map(|it| if it == point { other } else { it }));
            }
        }
    }
    redundant
}

impl Patch {
    fn split_edges_at(&mut self, detours: &FxHashMap<Edge, Vec<u32>>) {
        self.edges = unmatched(self.edges.iter().flat_map(|edge| {
            let stops = detours.get(edge).into_iter().flatten().copied();
            let starts = std::iter::once(edge[0]).chain(stops.clone());
            starts.zip(stops.chain([edge[1]])).map(Edge::from)
        }));
    }
}

fn without(outline: &[Edge], redundant: &FxHashSet<u32>) -> Vec<Edge> {
    let (skipped, kept): (Vec<_>, Vec<_>) = outline.iter().partition(|[from, _]| redundant.contains(from));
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
    fn fill(&mut self, siblings: &[Patch], outline: &[Edge], charge: Charge) -> Result<()> {
        let triangles = siblings.iter().map(|patch| self.positions_of(patch.face));
        let normal = triangles.map(|[a, b, c]| (b - a).cross(c - a)).sum();
        let sources = siblings.iter().flat_map(|patch| patch.edges.iter().map(|[point, _]| (*point, patch.face)));
        let sources: FxHashMap<_, _> = sources.collect();
        let corners = siblings.iter().flat_map(|patch| self.corners(patch.face).into_iter().zip(patch.face.vertices));
        let mut known: FxHashMap<_, _> = corners.collect();
        for triangle in fill_outline(&self.points, outline, normal, charge)? {
            let vertices =
                triangle.map(|point| *known.entry(point).or_insert_with(|| self.add_vertex(sources[&point], point)));
            self.faces.push(Face { vertices, ..siblings[0].face });
        }
        Ok(())
    }

    fn add_vertex(&mut self, face: Face, point: u32) -> u32 {
        let weights = Facet::new(self.positions_of(face)).weights(self.points[point as usize]);
        let vertex = Vertex::blend(face.vertices.map(|vertex| self.vertices[vertex as usize]), weights, point);
        push(&mut self.vertices, vertex)
    }

    /// Closes the hairline gaps that are left where several faces pass within a thickness of each other.
    fn seal(&mut self, cracks: &[Edge]) {
        if cracks.is_empty() {
            return;
        }
        let used = self.faces.iter().flat_map(|face| face.vertices).map(|vertex| self.vertices[vertex as usize]);
        let vertex_at: FxHashMap<_, _> = used.map(|vertex| (vertex.point, vertex)).collect();
        for triangle in close_loops(&self.points, cracks) {
            let (tag, origin) = (vertex_at[&triangle[0]].tag, self.new_origin());
            let vertices = triangle.map(|point| push(&mut self.vertices, Vertex { tag, ..vertex_at[&point] }));
            self.faces.push(Face { vertices, origin });
        }
    }
}
