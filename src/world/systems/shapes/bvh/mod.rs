//! The bounding volume hierarchy. Each branch has eight lanes, which a ray tests at once. A lane
//! holds a leaf or another branch, with its box and the sensors that anything in it is open to.

mod building;
mod queries;

use bytemuck::cast;
use glam::Vec3A;
use serde::{Deserialize, Serialize};
use wide::f32x4;

use crate::mesh::Aabb;
use crate::world::core::{DirtySet, LOOK_AHEAD, prefetch};

#[cfg(test)]
pub use queries::tie_margin;

/// The sensors that a box is open to, as bits.
pub type SensorMask = u8;
pub const TESTABLE: SensorMask = 1;
pub const INTERACTABLE: SensorMask = 2;

const LANES: usize = 8;
/// Marks what a lane holds as a leaf's number, and not a branch's.
const LEAF: u32 = 1 << 31;
/// The tree is built again when a ray would enter this many times as many branches as when it was new.
/// The higher figure holds until there have been as many changes as there are leaves.
const WORN: f64 = 1.3;
const RUINED: f64 = 4.0;
/// Boxes that arrive on one spot would make a chain of branches, which each of them has to walk.
const DEEPEST: usize = 64;
/// One box far from the rest hides wear from that measure, so age alone also calls for a build.
const MOST_CHANGES_A_LEAF: usize = 256;

#[derive(Clone, Copy)]
struct Extent {
    low: Vec3A,
    high: Vec3A,
}

impl Extent {
    const NONE: Self = Self { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    /// The extent is a hair larger than the box, so that no ray runs exactly along a face of what it holds.
    #[inline]
    fn around(bounds: &Aabb) -> Self {
        let lanes = |corner: glam::Vec3| f32x4::from_array(corner.extend(0.0).into());
        let (low, high) = (lanes(bounds.mins), lanes(bounds.maxs));
        let hair = low.abs().fast_max(high.abs()) * (2.0 * f32::EPSILON) + 1e-30;
        Self { low: cast(low - hair), high: cast(high + hair) }
    }

    fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Half the surface, which is in proportion to how likely a ray is to meet it.
    #[inline]
    fn area(self) -> f64 {
        let size = (self.high - self.low).max(Vec3A::ZERO).as_dvec3();
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

pub trait Leaf {
    /// The sensors that it is open to, and its box.
    fn sensors_and_box(&self) -> (SensorMask, Aabb);
}

type Lane = (u32, Extent, SensorMask);

#[inline]
fn lane_for(leaf: u32, leaves: &[impl Leaf]) -> Lane {
    let (mask, bounds) = leaves[leaf as usize].sensors_and_box();
    (leaf, if mask == 0 { Extent::NONE } else { Extent::around(&bounds) }, mask)
}

/// A branch's number, times the lanes, plus the lane.
type Place = u32;
const NOWHERE: Place = u32::MAX;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[repr(C, align(64))]
struct Branch {
    /// The low and high side along each axis, by lane.
    sides: [[[f32; LANES]; 2]; 3],
    contents: [u32; LANES],
    /// An empty lane has the mask 0.
    masks: [SensorMask; LANES],
    /// The lane that holds this branch. Its branch has a lower number.
    place: Place,
    area: f64,
}

impl Branch {
    fn at(place: Place) -> Self {
        let sides = [[[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]]; 3];
        Self { sides, contents: [0; LANES], masks: [0; LANES], place, area: 0.0 }
    }

    #[inline]
    fn lane(&self, lane: usize) -> Extent {
        let [x, y, z] = &self.sides;
        let corner = |side: usize| Vec3A::new(x[side][lane], y[side][lane], z[side][lane]);
        Extent { low: corner(0), high: corner(1) }
    }

    #[inline]
    fn set_lane(&mut self, lane: usize, extent: Extent, mask: SensorMask) {
        let (low, high) = (extent.low.to_array(), extent.high.to_array());
        for (axis, sides) in self.sides.iter_mut().enumerate() {
            (sides[0][lane], sides[1][lane]) = (low[axis], high[axis]);
        }
        self.masks[lane] = mask;
    }

    #[inline]
    fn whole(&self) -> (Extent, SensorMask) {
        let corner = |side: usize, pick: fn(f32x4, f32x4) -> f32x4| {
            let halved = |axis: usize| {
                let [first, second]: [f32x4; 2] = cast(self.sides[axis][side]);
                pick(first, second)
            };
            let [a, b, c, d] = f32x4::transpose([halved(0), halved(1), halved(2), f32x4::ZERO]);
            cast(pick(pick(a, b), pick(c, d)))
        };
        let extent = Extent { low: corner(0, f32x4::fast_min), high: corner(1, f32x4::fast_max) };
        (extent, self.masks.into_iter().fold(0, |all, one| all | one))
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bvh {
    /// The root comes first. A branch that has lost all its leaves stays until the next build.
    branches: Vec<Branch>,
    /// The lane that holds each leaf.
    places: Vec<Place>,
    leaves: usize,
    /// The sum of all branches' areas.
    area: f64,
    cost_when_built: f64,
    changes_since_built: usize,
    /// What an update has yet to visit. It is kept only to save allocating it.
    #[serde(skip)]
    pending: DirtySet,
}

impl Bvh {
    /// Takes up the leaves that have `changed`, each named once. A leaf that is open to nothing is taken out.
    pub fn update(&mut self, changed: &[u32], leaves: &[impl Leaf]) {
        let mut arrivals = Vec::new();
        self.pending.grow(self.branches.len() * LANES);
        for &leaf in changed {
            match self.place_of(leaf) {
                Some(place) => self.pending.insert(place as usize),
                None => arrivals.extend((leaves[leaf as usize].sensors_and_box().0 != 0).then_some(leaf)),
            }
        }
        let places = self.pending.take_all();
        if places.is_empty() && arrivals.is_empty() {
            return;
        }
        self.changes_since_built += places.len() + arrivals.len();
        if arrivals.len() > self.leaves / 4 {
            return self.build(arrivals, leaves);
        }
        self.refit_leaves(&places, leaves);
        while let Some(leaf) = arrivals.pop() {
            if self.insert(lane_for(leaf, leaves)) > DEEPEST {
                return self.build(arrivals, leaves);
            }
        }
        // Waiting for as many changes as there are leaves keeps the cost of building in line with them.
        let allowed = if self.changes_since_built >= self.leaves { WORN } else { RUINED };
        let is_old = self.changes_since_built > self.leaves * MOST_CHANGES_A_LEAF;
        if is_old || self.cost() > self.cost_when_built * allowed || self.branches.len() > self.leaves + LANES {
            self.build(arrivals, leaves);
        }
    }

    /// Gives the leaves at these places their new boxes, and refits each branch above them once.
    fn refit_leaves(&mut self, places: &[Place], leaves: &[impl Leaf]) {
        // Counting from the last branch brings children before their parents.
        let last = self.branches.len() - 1;
        for (index, &place) in places.iter().enumerate() {
            // A leaf is found through its branch, so that is asked for first.
            if let Some(&later) = places.get(index + 2 * LOOK_AHEAD) {
                prefetch(self.branches.get(later as usize / LANES));
            }
            if let Some(&soon) = places.get(index + LOOK_AHEAD) {
                let leaf = self.branches[soon as usize / LANES].contents[soon as usize % LANES] & !LEAF;
                prefetch(leaves.get(leaf as usize));
            }
            let (number, lane) = (place as usize / LANES, place as usize % LANES);
            let branch = &mut self.branches[number];
            let (leaf, extent, mask) = lane_for(branch.contents[lane] & !LEAF, leaves);
            branch.set_lane(lane, extent, mask);
            self.pending.insert(last - number);
            if mask == 0 {
                (self.places[leaf as usize], self.leaves) = (NOWHERE, self.leaves - 1);
            }
        }
        let mut from_last = 0;
        while let Some(next) = self.pending.pop_first(from_last) {
            from_last = next;
            if let Some(above) = self.refit(last - from_last) {
                self.pending.insert(last - above);
            }
        }
    }

    #[inline]
    fn place_of(&self, leaf: u32) -> Option<Place> {
        self.places.get(leaf as usize).copied().filter(|place| *place != NOWHERE)
    }

    /// How many branches a ray through the whole tree can expect to enter.
    fn cost(&self) -> f64 {
        self.area / self.branches[0].area.max(f64::MIN_POSITIVE)
    }

    /// Fits a branch's box to its lanes. Returns the branch above, if there is one and that has changed.
    #[inline(always)]
    fn refit(&mut self, number: usize) -> Option<usize> {
        let branch = &mut self.branches[number];
        let ((extent, mask), place) = (branch.whole(), branch.place);
        self.area += extent.area() - std::mem::replace(&mut branch.area, extent.area());
        let (above, lane) = (self.branches.get_mut(place as usize / LANES)?, place as usize % LANES);
        if above.contents[lane] != number as u32 {
            return None;
        }
        let (before, was_open_to) = (above.lane(lane), above.masks[lane]);
        above.set_lane(lane, extent, mask);
        ((before.low, before.high, was_open_to) != (extent.low, extent.high, mask)).then_some(place as usize / LANES)
    }

    fn climb(&mut self, mut branch: usize) {
        while let Some(above) = self.refit(branch) {
            branch = above;
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use proptest::prelude::*;

    use super::*;
    use crate::mesh::Ray;

    impl Leaf for (SensorMask, Aabb) {
        fn sensors_and_box(&self) -> Self {
            *self
        }
    }

    #[test]
    fn boxes_that_arrive_on_one_spot_make_no_long_chain() {
        let (boxes, mut bvh) = (vec![(TESTABLE, Aabb::new(Vec3::ZERO, Vec3::ONE)); 12_000], Bvh::default());
        bvh.update(&Vec::from_iter(0..10_000), &boxes);
        for leaf in 10_000..12_000 {
            bvh.update(&[leaf], &boxes);
        }
        assert!(bvh.insert(lane_for(0, &boxes)) <= DEEPEST + 1);
    }

    proptest! {
        #![proptest_config(crate::seeded(60))]

        #[test]
        fn it_finds_what_a_search_of_every_box_finds(seed: u64, count in 1..600_usize, size in prop::sample::select(&[1e-3_f32, 1.0, 1e6])) {
            let (mut random, mut bvh) = (fastrand::Rng::with_seed(seed), Bvh::default());
            let mut boxes = vec![(0, Aabb::new_invalid()); count];
            // On a grid, so that rays run along faces.
            let point = |random: &mut fastrand::Rng| Vec3::from([(); 3].map(|()| random.i32(-8..=8) as f32)) * size;
            for _ in 0..40 {
                let (share, leaving) = ([0.003, 0.02, 0.2, 1.0][random.usize(..4)], random.f32());
                let mut changed = Vec::new();
                for (leaf, (mask, bounds)) in (0..).zip(&mut boxes) {
                    if random.f32() < share {
                        *mask = if random.f32() < leaving { 0 } else { random.u8(1..=3) };
                        *bounds = Aabb::from_half_extents(point(&mut random), point(&mut random).abs() / 8.0);
                        changed.push(leaf);
                    }
                }
                bvh.update(&changed, &boxes);
                for sensor in [TESTABLE, INTERACTABLE] {
                    let ray = Ray { origin: point(&mut random), direction: (point(&mut random) / size / 5.0).round().normalize_or(Vec3::X) };
                    let open = || (0..count as u32).filter(|leaf| boxes[*leaf as usize].0 & sensor != 0);
                    let distance = |leaf: u32| ray.meets_box(&boxes[leaf as usize].1);
                    let least = open().filter_map(distance).fold(f32::MAX, f32::min);
                    let mut tied: Vec<_> = bvh.closest(&ray, f32::MAX, sensor, distance).into_iter().map(|it| it.0).collect();
                    tied.sort_unstable();
                    prop_assert_eq!(tied, open().filter(|leaf| distance(*leaf).is_some_and(|it| it <= tie_margin(least))).collect::<Vec<_>>());
                    let near = bvh.near(&Aabb::new(ray.origin, ray.origin), sensor);
                    prop_assert!(open().all(|leaf| near.contains(&leaf) || !boxes[leaf as usize].1.contains_local_point(ray.origin)));
                }
            }
        }
    }
}
