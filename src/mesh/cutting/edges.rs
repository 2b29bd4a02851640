//! Directed edges that cancel their reverses. What is left of a surface's edges is its rim, and a
//! surface with no rim is closed.

use rustc_hash::FxHashMap;

pub type Edge = [u32; 2];

pub fn sides([a, b, c]: [u32; 3]) -> [Edge; 3] {
    [[a, b], [b, c], [c, a]]
}

pub fn reversed([from, to]: Edge) -> Edge {
    [to, from]
}

/// The edges that no reverse cancels, in sorted order, each as often as it is left over.
pub fn unmatched(edges: impl IntoIterator<Item = Edge>) -> Vec<Edge> {
    let mut balances = FxHashMap::<Edge, i32>::default();
    for [from, to] in edges {
        *balances.entry([from.min(to), from.max(to)]).or_default() += to.cmp(&from) as i32;
    }
    let left_over = |(edge, balance): (Edge, i32)| {
        std::iter::repeat_n(if balance > 0 { edge } else { reversed(edge) }, balance.unsigned_abs() as usize)
    };
    let mut edges: Vec<_> = balances.into_iter().flat_map(left_over).collect();
    edges.sort_unstable();
    edges
}

/// Joins edges into loops that pass no point twice. Edges that lead nowhere are dropped.
pub fn loops(edges: &[Edge]) -> Vec<Vec<u32>> {
    let mut exits = FxHashMap::<u32, Vec<u32>>::default();
    edges.iter().for_each(|[from, to]| exits.entry(*from).or_default().push(*to));
    let (mut loops, mut places) = (Vec::new(), FxHashMap::default());
    for [start, _] in edges {
        let mut path = vec![*start];
        places.insert(*start, 0);
        while let Some(&here) = path.last() {
            let Some(next) = exits.get_mut(&here).and_then(Vec::pop) else {
                places.remove(&here);
                path.pop();
                continue;
            };
            if let Some(&place) = places.get(&next) {
                loops.push(path[place..].to_vec());
                for point in path.drain(place + 1..) {
                    places.remove(&point);
                }
            } else {
                places.insert(next, path.len());
                path.push(next);
            }
        }
    }
    loops
}

/// Which points are joined to each other.
pub struct Islands(Vec<u32>);

impl Islands {
    pub fn new(points: usize, triangles: impl IntoIterator<Item = [u32; 3]>) -> Self {
        let mut islands = Self((0..points as u32).collect());
        for [a, b, c] in triangles {
            islands.join(a, b);
            islands.join(a, c);
        }
        islands
    }

    pub fn join(&mut self, first: u32, second: u32) {
        let (first, second) = (self.of(first), self.of(second));
        self.0[first.max(second) as usize] = first.min(second);
    }

    /// The point that stands for all those joined to `point`.
    pub fn of(&mut self, mut point: u32) -> u32 {
        while self.0[point as usize] != point {
            self.0[point as usize] = self.0[self.0[point as usize] as usize];
            point = self.0[point as usize];
        }
        point
    }
}
