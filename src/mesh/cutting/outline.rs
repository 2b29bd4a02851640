//! Triangulates outlines. The rim of the triangles is exactly the outline, even if it crosses itself. That keeps a cut
//! solid closed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, DVec3};
use rustc_hash::FxHashMap;
use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::edges::{Edge, loops, reversed, sides, unmatched};
use super::{Charge, STEP_BYTES};
use crate::diagnostic::Result;

type Delaunay = ConstrainedDelaunayTriangulation<Point2<f64>>;
/// How much the winding number rises from the right of an edge to its left.
type WindingSteps = FxHashMap<[FixedVertexHandle; 2], i32>;

/// An edge that needs more detours than this is left to `close_loops`.
const MAX_DETOURS: usize = 64;
const BYTES_PER_EDGE: u64 = 512;

/// Triangulates the loops in `edges`. They run anticlockwise about `normal`, and clockwise around holes.
pub fn fill_outline(points: &[DVec3], edges: &[Edge], normal: DVec3, charge: Charge) -> Result<Vec<[u32; 3]>> {
    charge(edges.len() as u64 * BYTES_PER_EDGE)?;
    let mut triangles = if edges.len() > 3 { fill_flat(points, edges, normal, charge)? } else { Vec::new() };
    let filled = triangles.iter().flat_map(|triangle| sides(*triangle)).map(reversed);
    let left_over = unmatched(edges.iter().copied().chain(filled));
    triangles.extend(close_loops(points, &left_over));
    Ok(triangles)
}

fn fill_flat(points: &[DVec3], edges: &[Edge], normal: DVec3, charge: Charge) -> Result<Vec<[u32; 3]>> {
    // Project by dropping an axis. That is exact, so collinear points stay collinear.
    let axis = normal.abs().max_position();
    let (across, up) = if normal[axis] > 0.0 { (axis + 1, axis + 2) } else { (axis + 2, axis + 1) };
    let flat = |point: DVec3| spade::mitigate_underflow(Point2::new(point[across % 3], point[up % 3]));
    let mut ends: Vec<_> = edges.iter().flatten().copied().collect();
    // A scattered order avoids the quadratic cost of inserting along a curve.
    ends.sort_unstable_by_key(|point| point.wrapping_mul(0x9E37_79B9));
    ends.dedup();
    let (mut delaunay, mut handles, mut names) = (Delaunay::new(), FxHashMap::default(), Vec::new());
    for point in ends {
        let Ok(handle) = delaunay.insert(flat(points[point as usize])) else { return Ok(Vec::new()) };
        handles.insert(point, handle);
        if handle.index() == names.len() {
            names.push(point);
        }
    }
    let mut steps = WindingSteps::default();
    for edge in edges {
        constrain(&mut delaunay, edge.map(|point| handles[&point]), &mut steps, charge)?;
    }
    let windings = windings(&delaunay, &steps);
    charge(windings.iter().map(|winding| u64::from(winding.unsigned_abs()) * STEP_BYTES).sum())?;
    let copies = delaunay.inner_faces().flat_map(|face| {
        let ([a, b, c], winding) = (face.vertices().map(|it| names[it.index()]), windings[face.index()]);
        std::iter::repeat_n(if winding > 0 { [a, b, c] } else { [a, c, b] }, winding.unsigned_abs() as usize)
    });
    Ok(copies.collect())
}

/// Adds `edge` as a constraint. Where it crosses another, the one that needs less bending detours around an end of the
/// other.
fn constrain(
    delaunay: &mut Delaunay,
    edge: [FixedVertexHandle; 2],
    steps: &mut WindingSteps,
    charge: Charge,
) -> Result<()> {
    let (mut waiting, mut detours) = (vec![(edge, 1)], 0);
    while let Some(([from, to], step)) = waiting.pop() {
        if from == to || step == 0 {
            continue;
        }
        let made = delaunay.try_add_constraint(from, to);
        for part in &made {
            let [start, end] = delaunay.directed_edge(*part).vertices().map(|vertex| vertex.fix());
            *steps.entry([start, end]).or_default() += step;
            *steps.entry([end, start]).or_default() -= step;
        }
        if !made.is_empty() || detours == MAX_DETOURS {
            continue;
        }
        detours += 1;
        charge(delaunay.num_vertices() as u64 * 8)?;
        let Some(blocking) = delaunay.get_conflicting_edges_between_vertices(from, to).next() else { continue };
        let ([start, end], blocking) = (blocking.vertices().map(|vertex| vertex.fix()), blocking.fix());
        let (own_bend, own_via) = least_bend(delaunay, [from, to], [start, end]);
        let (its_bend, its_via) = least_bend(delaunay, [start, end], [from, to]);
        if own_bend <= its_bend {
            waiting.extend([([own_via, to], step), ([from, own_via], step)]);
        } else {
            delaunay.remove_constraint_edge(blocking.as_undirected());
            steps.remove(&[end, start]);
            let its_step = steps.remove(&[start, end]).unwrap_or(0);
            waiting.extend([([from, to], step), ([its_via, end], its_step), ([start, its_via], its_step)]);
        }
    }
    Ok(())
}

/// Returns the squared distance to `edge` of the nearer of `vias`, and that vertex.
fn least_bend(
    delaunay: &Delaunay,
    edge: [FixedVertexHandle; 2],
    vias: [FixedVertexHandle; 2],
) -> (f64, FixedVertexHandle) {
    let place = |vertex| DVec2::from_array(delaunay.vertex(vertex).position().into());
    let [from, to] = edge.map(place);
    let [first, second] = vias.map(|via| {
        let share = (place(via) - from).dot(to - from) / from.distance_squared(to);
        (from.lerp(to, share.clamp(0.0, 1.0)).distance_squared(place(via)), via)
    });
    if first.0 <= second.0 { first } else { second }
}

/// The winding number of each face, found by a flood fill from the outer face.
fn windings(delaunay: &Delaunay, steps: &WindingSteps) -> Vec<i32> {
    let mut windings = vec![None; delaunay.num_all_faces()];
    windings[delaunay.outer_face().index()] = Some(0);
    let mut waiting: Vec<_> = delaunay.convex_hull().map(|edge| (edge.rev(), 0)).collect();
    while let Some((edge, on_right)) = waiting.pop() {
        if windings[edge.face().index()].is_none() {
            let winding = on_right + steps.get(&edge.vertices().map(|vertex| vertex.fix())).unwrap_or(&0);
            windings[edge.face().index()] = Some(winding);
            waiting.extend([edge.next(), edge.prev()].map(|side| (side.rev(), winding)));
        }
    }
    windings.into_iter().map(Option::unwrap_or_default).collect()
}

/// Fills loops that need not be planar, by ear clipping. Taking the smallest ear first closes a crack along its length.
pub fn close_loops(points: &[DVec3], edges: &[Edge]) -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    for ring in loops(edges) {
        let count = ring.len();
        let mut links: Vec<_> = (0..count).map(|at| Some([(at + count - 1) % count, (at + 1) % count])).collect();
        let ear = |at: usize, [before, after]: [usize; 2]| {
            let [a, b, c] = [before, at, after].map(|place| points[ring[place] as usize]);
            Reverse(((b - a).cross(c - a).length_squared().to_bits(), at, [before, after]))
        };
        let mut ears: BinaryHeap<_> = links.iter().flatten().enumerate().map(|(at, link)| ear(at, *link)).collect();
        while let Some(Reverse((_, at, [before, after]))) = ears.pop() {
            if links[at] != Some([before, after]) || before == after {
                continue;
            }
            triangles.push([before, at, after].map(|place| ring[place]));
            links[at] = None;
            for (place, side, neighbour) in [(before, 1, after), (after, 0, before)] {
                if let Some(link) = &mut links[place] {
                    link[side] = neighbour;
                    ears.push(ear(place, *link));
                }
            }
        }
    }
    triangles
}
