//! Directed edges, where an edge and its reverse cancel. The edges of a surface that remain are its rim. A surface with
//! no rim is closed.

use rustc_hash::FxHashMap;

pub type Edge = [u32; 2];

pub fn sides([a, b, c]: [u32; 3]) -> [Edge; 3] {
    [[a, b], [b, c], [c, a]]
}

pub fn reversed([from, to]: Edge) -> Edge {
    [to, from]
}

/// The edges that no reverse cancels, sorted. An edge appears once for each time that it is left over.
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
    let (mut loops, mut positions) = (Vec::new(), FxHashMap::default());
    for [start, _] in edges {
        let mut path = vec![*start];
        positions.insert(*start, 0);
        while let Some(&here) = path.last() {
            let Some(next) = exits.get_mut(&here).and_then(Vec::pop) else {
                positions.remove(&here);
                path.pop();
                continue;
            };
            if let Some(&place) = positions.get(&next) {
                loops.push(path[place..].to_vec());
                for point in path.drain(place + 1..) {
                    positions.remove(&point);
                }
            } else {
                positions.insert(next, path.len());
                path.push(next);
            }
        }
    }
    loops
}
