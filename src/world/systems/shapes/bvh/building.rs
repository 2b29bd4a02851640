//! Builds the BVH from all its leaves, and adds single leaves to it.

use glam::Vec3A;
use smallvec::SmallVec;

use super::{Branch, Bvh, Extent, LANES, LEAF, Lane, Leaf, NOWHERE, Place, lane_for};

/// A box's centre, and its leaf.
type Centre = ([f32; 3], u32);

impl Bvh {
    pub(super) fn build(&mut self, mut all: Vec<u32>, leaves: &[impl Leaf]) {
        all.extend((0..).zip(&self.places).filter(|(_, place)| **place != NOWHERE).map(|(leaf, _)| leaf));
        let centre = |leaf| {
            let (mask, bounds) = leaves[leaf as usize].sensors_and_box();
            (mask != 0).then(|| ((bounds.mins / 2.0 + bounds.maxs / 2.0).into(), leaf))
        };
        let mut centres = Vec::<Centre>::with_capacity(all.len());
        centres.extend(all.into_iter().filter_map(centre));
        self.places.fill(NOWHERE);
        self.branches.clear();
        self.branches.reserve(centres.len() / (LANES - 1) + LANES);
        (self.leaves, self.area) = (0, 0.0);
        self.grow(NOWHERE, &mut centres, leaves);
        (self.cost_when_built, self.changes_since_built) = (self.cost(), 0);
    }

    fn grow(&mut self, place: Place, centres: &mut [Centre], leaves: &[impl Leaf]) {
        let number = self.add_branch(place);
        let mut groups = SmallVec::<[_; LANES]>::new();
        // Each lane but the last is given a full tree, so that no branch is nearly empty.
        let a_lane = LANES.pow(centres.len().saturating_sub(1).max(1).ilog(LANES));
        divide(centres, a_lane, &mut groups);
        for (lane, group) in groups.into_iter().enumerate() {
            let place = (number * LANES + lane) as Place;
            match group {
                [(_, only)] => self.put_leaf(place, lane_for(*only, leaves)),
                _ => self.grow(place, group, leaves),
            }
        }
        self.refit(number);
    }

    fn add_branch(&mut self, place: Place) -> usize {
        let number = self.branches.len();
        if let Some(above) = self.branches.get_mut(place as usize / LANES) {
            above.contents[place as usize % LANES] = number as u32;
        }
        self.branches.push(Branch::at(place));
        number
    }

    fn put_leaf(&mut self, place: Place, (leaf, extent, mask): Lane) {
        let (branch, lane) = (&mut self.branches[place as usize / LANES], place as usize % LANES);
        branch.contents[lane] = leaf | LEAF;
        branch.set_lane(lane, extent, mask);
        self.places.resize(self.places.len().max(leaf as usize + 1), NOWHERE);
        self.leaves += 1;
        self.places[leaf as usize] = place;
    }

    /// Descends where the boxes grow least. The leaf takes a free lane, or shares a new branch with another leaf.
    /// Returns how deep it went.
    pub(super) fn insert(&mut self, (leaf, extent, mask): Lane) -> usize {
        let (mut number, mut depth) = (0, 0);
        let lane = loop {
            depth += 1;
            let branch = self.branches[number];
            let growth = |lane: &usize| branch.lane(*lane).with(extent).area() - branch.lane(*lane).area();
            let taken = (0..LANES).filter(|lane| branch.masks[*lane] != 0);
            let best = taken.min_by(|a, b| growth(a).total_cmp(&growth(b))).unwrap_or(0);
            let holds_branch = branch.masks[best] != 0 && branch.contents[best] & LEAF == 0;
            match branch.masks.iter().position(|mask| *mask == 0) {
                Some(free) if !holds_branch || growth(&best) > branch.lane(best).area() => break free,
                _ if holds_branch => number = branch.contents[best] as usize,
                _ => {
                    number = self.add_branch((number * LANES + best) as Place);
                    self.leaves -= 1;
                    let moved = (branch.contents[best] & !LEAF, branch.lane(best), branch.masks[best]);
                    self.put_leaf((number * LANES) as Place, moved);
                    break 1;
                }
            }
        };
        self.put_leaf((number * LANES + lane) as Place, (leaf, extent, mask));
        self.climb(number);
        depth
    }
}

/// Divides leaves into groups of `size`, by halving across the longest side.
fn divide<'a>(centres: &'a mut [Centre], size: usize, groups: &mut SmallVec<[&'a mut [Centre]; LANES]>) {
    let count = centres.len();
    if count <= size || size == 1 {
        return groups.extend(centres.chunks_mut(size));
    }
    let middle = count.div_ceil(size).div_ceil(2) * size;
    let point = |(centre, _): &Centre| Extent { low: Vec3A::from(*centre), high: Vec3A::from(*centre) };
    // A sample finds the longest side nearly as well.
    let spread = centres.iter().step_by(count.div_ceil(256)).map(point).fold(Extent::NONE, Extent::with);
    let axis = (spread.high - spread.low).max_position();
    centres.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (before, after) = centres.split_at_mut(middle);
    divide(before, size, groups);
    divide(after, size, groups);
}
