//! Axis-aligned boxes in f64, and a bounding volume hierarchy over them.

use std::ops::{Range, RangeInclusive};

use glam::DVec3;

use super::{Charge, STEP_BYTES};
use crate::diagnostic::Result;

const MAX_LEAF_ITEMS: usize = 4;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        let mut points = points.into_iter();
        let first = points.next().unwrap_or_default();
        let grow = |it: Self, point| Self { min: it.min.min(point), max: it.max.max(point) };
        points.fold(Self { min: first, max: first }, grow)
    }

    pub fn size(&self) -> f64 {
        self.min.distance(self.max)
    }

    /// The distance within which a point counts as on a plane. It is a few times the f32 rounding error for a shape of
    /// this size and position, but at most a thousandth of the size.
    pub fn thickness(&self) -> f64 {
        let furthest = self.min.abs().max(self.max.abs()).max_element();
        (self.size() * 5e-7 + furthest * 2.5e-7).min(self.size() * 1e-3)
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn touches(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Whether `origin + direction * t` is inside for some `t` in `span`.
    pub fn intersects_line(&self, origin: DVec3, direction: DVec3, span: RangeInclusive<f64>) -> bool {
        let direction = direction.map(|part| if part == 0.0 { f64::MIN_POSITIVE } else { part });
        let (first, second) = ((self.min - origin) / direction, (self.max - origin) / direction);
        first.min(second).max_element().max(*span.start()) <= first.max(second).min_element().min(*span.end())
    }
}

pub struct Bvh {
    items: Vec<(u32, Bounds)>,
    /// The nodes in depth-first order, so that a search needs no stack.
    nodes: Vec<Node>,
}

struct Node {
    bounds: Bounds,
    items: Range<usize>,
    /// The index of the first node after this node's subtree.
    next: usize,
}

impl Bvh {
    pub fn new(mut items: Vec<(u32, Bounds)>) -> Self {
        let (mut nodes, mut waiting) = (Vec::new(), Vec::new());
        waiting.push(0..items.len());
        while let Some(range) = waiting.pop() {
            let (held, half) = (&mut items[range.clone()], range.len() / 2);
            let bounds = Bounds::around(held.iter().flat_map(|(_, it)| [it.min, it.max]));
            if held.len() > MAX_LEAF_ITEMS {
                let middles = Bounds::around(held.iter().map(|(_, it)| it.min + it.max));
                let axis = (middles.max - middles.min).max_position();
                let middle = |bounds: &Bounds| bounds.min[axis] + bounds.max[axis];
                held.select_nth_unstable_by(half, |a, b| middle(&a.1).total_cmp(&middle(&b.1)).then(a.0.cmp(&b.0)));
                waiting.extend([range.start + half..range.end, range.start..range.start + half]);
            }
            nodes.push(Node { bounds, items: range, next: nodes.len() + 1 });
        }
        for index in (0..nodes.len()).rev() {
            if nodes[index].items.len() > MAX_LEAF_ITEMS {
                nodes[index].next = nodes[nodes[index + 1].next].next;
            }
        }
        Self { items, nodes }
    }

    /// The items whose boxes pass `is_wanted`, in ascending order. Any box that contains a passing box must pass too.
    pub fn search(&self, is_wanted: impl Fn(&Bounds) -> bool, charge: Charge) -> Result<Vec<u32>> {
        let (mut found, mut index, mut steps) = (Vec::new(), 0, 0);
        while let Some(node) = self.nodes.get(index) {
            let enters = is_wanted(&node.bounds);
            if enters && node.items.len() <= MAX_LEAF_ITEMS {
                found.extend(self.items[node.items.clone()].iter().filter(|it| is_wanted(&it.1)).map(|it| it.0));
            }
            index = if enters { index + 1 } else { node.next };
            steps += 1;
        }
        charge((steps + found.len() as u64) * STEP_BYTES)?;
        found.sort_unstable();
        Ok(found)
    }
}
