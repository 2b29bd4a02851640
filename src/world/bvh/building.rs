//! Builds the hierarchy from all its leaves, and adds single leaves to it.

use glam::Vec3A;

use super::{Branch, Extent, Hierarchy, LANES, LEAF, NOWHERE, Place, Receptivity};

/// A box's centre, and its index among those being placed.
type Centre = ([f32; 3], u32);

impl Hierarchy {
    pub(super) fn build(&mut self) {
        let mut leaves = std::mem::take(&mut self.arrivals);
        for branch in &self.branches {
            let held = (0..LANES).filter(|lane| branch.receptivities[*lane] != 0 && branch.contents[*lane] & LEAF != 0);
            leaves.extend(
                held.map(|lane| (branch.contents[lane] & !LEAF, branch.lane(lane), branch.receptivities[lane])),
            );
        }
        let centre =
            |(index, (_, extent, _)): (u32, &(u32, Extent, _))| ((extent.low / 2.0 + extent.high / 2.0).into(), index);
        let mut centres: Vec<Centre> = (0..).zip(&leaves).map(centre).collect();
        self.changed.clear();
        self.branches.clear();
        self.branches.reserve(leaves.len() / 2);
        (self.leaves, self.area) = (0, 0.0);
        self.grow(NOWHERE, &mut centres, &leaves);
        self.built = (self.cost(), 0);
    }

    fn grow(&mut self, place: Place, centres: &mut [Centre], leaves: &[(u32, Extent, Receptivity)]) {
        let number = self.add_branch(place);
        let (left, right) = halves(centres);
        for (lane, group) in <[_; 2]>::from(halves(left)).into_iter().chain(<[_; 2]>::from(halves(right))).enumerate() {
            let place = (number * LANES + lane) as Place;
            match group {
                [] => {}
                [(_, only)] => self.hang(place, leaves[*only as usize]),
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

    fn hang(&mut self, place: Place, (leaf, extent, receptivity): (u32, Extent, Receptivity)) {
        let (branch, lane) = (&mut self.branches[place as usize / LANES], place as usize % LANES);
        branch.contents[lane] = leaf | LEAF;
        branch.set_lane(lane, extent, receptivity);
        self.places.resize(self.places.len().max(leaf as usize + 1), NOWHERE);
        self.leaves += 1;
        self.places[leaf as usize] = place;
    }

    /// Goes down where the boxes grow least, to a free lane or else a leaf to share a new branch with.
    pub(super) fn insert(&mut self, leaf: u32, extent: Extent, receptivity: Receptivity) {
        let mut number = 0;
        let lane = loop {
            let branch = self.branches[number];
            let growth = |lane: &usize| branch.lane(*lane).with(extent).area() - branch.lane(*lane).area();
            let taken = (0..LANES).filter(|lane| branch.receptivities[*lane] != 0);
            let best = taken.min_by(|a, b| growth(a).total_cmp(&growth(b))).unwrap_or(0);
            let holds_branch = branch.receptivities[best] != 0 && branch.contents[best] & LEAF == 0;
            match branch.receptivities.iter().position(|receptivity| *receptivity == 0) {
                Some(free) if !holds_branch || growth(&best) > branch.lane(best).area() => break free,
                _ if holds_branch => number = branch.contents[best] as usize,
                _ => {
                    number = self.add_branch((number * LANES + best) as Place);
                    self.leaves -= 1;
                    let moved = (branch.contents[best] & !LEAF, branch.lane(best), branch.receptivities[best]);
                    self.hang((number * LANES) as Place, moved);
                    break 1;
                }
            }
        };
        self.hang((number * LANES + lane) as Place, (leaf, extent, receptivity));
        self.climb(number);
    }
}

/// Split across their longest side, near the middle but so that the lowest branches come out full.
fn halves(centres: &mut [Centre]) -> (&mut [Centre], &mut [Centre]) {
    let count = centres.len();
    if count <= LANES {
        return centres.split_at_mut(count.div_ceil(2));
    }
    let unit = if count > LANES * LANES { LANES * LANES } else { LANES };
    let middle = count.div_ceil(unit).div_ceil(2) * unit;
    let point = |(centre, _): &Centre| Extent { low: Vec3A::from(*centre), high: Vec3A::from(*centre) };
    // A sample finds the longest side nearly as well.
    let spread = centres.iter().step_by(count.div_ceil(256)).map(point).fold(Extent::NONE, Extent::with);
    let axis = (spread.high - spread.low).max_position();
    centres.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    centres.split_at_mut(middle)
}
