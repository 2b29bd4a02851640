//! The hierarchy of bounding boxes. Each branch has four lanes, which a ray tests at once. A lane
//! holds a leaf or another branch, with its box and the sensors that anything in it is open to.

mod building;
mod queries;

use glam::Vec3A;

use crate::mesh::Aabb;

#[cfg(test)]
pub use queries::tie_margin;

/// The sensors that a box is open to, as bits.
pub type Receptivity = u8;
pub const TESTABLE: Receptivity = 1;
pub const INTERACTABLE: Receptivity = 2;

const LANES: usize = 4;
/// Marks what a lane holds as a leaf's number, and not a branch's.
const LEAF: u32 = 1 << 31;
/// Past this share of its leaves, one sweep over the tree is quicker than a climb from each.
const SWEPT_SHARE: usize = 16;
/// The tree is built again when a ray would enter this many times as many branches as when it was new.
const WORN: f64 = 1.3;
const RUINED: f64 = 4.0;
/// One box far from the rest hides any wear from that measure.
const MOST_CHANGES_A_LEAF: usize = 256;

#[derive(Clone, Copy)]
struct Extent {
    low: Vec3A,
    high: Vec3A,
}

impl Extent {
    const NONE: Self = Self { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    /// A hair larger, so that no ray runs exactly along a face of what it holds.
    fn around(bounds: &Aabb) -> Self {
        let (low, high) = (Vec3A::from(bounds.mins), Vec3A::from(bounds.maxs));
        let hair = low.abs().max(high.abs()) * 2.0 * f32::EPSILON + 1e-30;
        Self { low: low - hair, high: high + hair }
    }

    fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// How likely a ray is to meet it.
    fn area(self) -> f64 {
        let size = (self.high - self.low).max(Vec3A::ZERO).as_dvec3();
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

/// A branch's number, times the lanes, plus the lane.
type Place = u32;
const NOWHERE: Place = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Branch {
    /// The low and high side along each axis, by lane.
    sides: [[[f32; LANES]; 2]; 3],
    contents: [u32; LANES],
    /// 0 for a lane that is empty.
    receptivities: [Receptivity; LANES],
    /// In a branch with a lower number.
    place: Place,
    area: f64,
}

impl Branch {
    fn at(place: Place) -> Self {
        let sides = [[[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]]; 3];
        Self { sides, contents: [0; LANES], receptivities: [0; LANES], place, area: 0.0 }
    }

    #[inline]
    fn lane(&self, lane: usize) -> Extent {
        let [x, y, z] = &self.sides;
        let corner = |side: usize| Vec3A::new(x[side][lane], y[side][lane], z[side][lane]);
        Extent { low: corner(0), high: corner(1) }
    }

    #[inline]
    fn set_lane(&mut self, lane: usize, extent: Extent, receptivity: Receptivity) {
        let (low, high) = (extent.low.to_array(), extent.high.to_array());
        for (axis, sides) in self.sides.iter_mut().enumerate() {
            (sides[0][lane], sides[1][lane]) = (low[axis], high[axis]);
        }
        self.receptivities[lane] = receptivity;
    }

    #[inline]
    fn whole(&self) -> (Extent, Receptivity) {
        let extent = self.lane(0).with(self.lane(1)).with(self.lane(2).with(self.lane(3)));
        (extent, self.receptivities.into_iter().fold(0, |all, one| all | one))
    }
}

#[derive(Default)]
pub struct Hierarchy {
    /// The root comes first. One that has lost all its leaves stays until the next build.
    branches: Vec<Branch>,
    /// By leaf.
    places: Vec<Place>,
    leaves: usize,
    /// Leaves that wait for a place, and branches whose own box is out of date.
    arrivals: Vec<(u32, Extent, Receptivity)>,
    changed: Vec<u32>,
    /// Of all branches.
    area: f64,
    /// The cost when it was last built, and how many changes there have been since.
    built: (f64, usize),
}

impl Hierarchy {
    /// Takes effect at the next [`commit`](Self::commit). A `receptivity` of 0 takes the leaf out.
    #[inline]
    pub fn put(&mut self, leaf: u32, receptivity: Receptivity, bounds: &Aabb) {
        let extent = if receptivity == 0 { Extent::NONE } else { Extent::around(bounds) };
        match self.places.get(leaf as usize).copied().filter(|place| *place != NOWHERE) {
            Some(place) => {
                self.branches[place as usize / LANES].set_lane(place as usize % LANES, extent, receptivity);
                self.changed.push(place / LANES as u32);
                if receptivity == 0 {
                    (self.places[leaf as usize], self.leaves) = (NOWHERE, self.leaves - 1);
                }
            }
            None if receptivity == 0 => {}
            None => self.arrivals.push((leaf, extent, receptivity)),
        }
    }

    /// Each leaf may have been put once since the last.
    pub fn commit(&mut self) {
        if self.changed.is_empty() && self.arrivals.is_empty() {
            return;
        }
        self.built.1 += self.changed.len() + self.arrivals.len();
        if self.arrivals.len() > self.leaves / 4 {
            return self.build();
        }
        if self.changed.len() > self.leaves / SWEPT_SHARE {
            self.changed.clear();
            (0..self.branches.len()).rev().for_each(|branch| _ = self.refit(branch));
        }
        while let Some(branch) = self.changed.pop() {
            self.climb(branch as usize);
        }
        while let Some((leaf, extent, receptivity)) = self.arrivals.pop() {
            self.insert(leaf, extent, receptivity);
        }
        // Waiting for as many changes as there are leaves keeps the cost of building in line with them.
        let allowed = if self.built.1 >= self.leaves { WORN } else { RUINED };
        let is_old = self.built.1 > self.leaves * MOST_CHANGES_A_LEAF;
        if is_old || self.cost() > self.built.0 * allowed || self.branches.len() > self.leaves + LANES {
            self.build();
        }
    }

    /// How many branches a ray through the whole tree can expect to enter.
    fn cost(&self) -> f64 {
        self.area / self.branches[0].area.max(f64::MIN_POSITIVE)
    }

    /// Fits a branch's box to its lanes. Returns the branch above, if there is one and that has changed.
    #[inline]
    fn refit(&mut self, number: usize) -> Option<usize> {
        let branch = &mut self.branches[number];
        let ((extent, receptivity), place) = (branch.whole(), branch.place);
        self.area += extent.area() - std::mem::replace(&mut branch.area, extent.area());
        let (above, lane) = (self.branches.get_mut(place as usize / LANES)?, place as usize % LANES);
        if above.contents[lane] != number as u32 {
            return None;
        }
        let (before, was_open_to) = (above.lane(lane), above.receptivities[lane]);
        above.set_lane(lane, extent, receptivity);
        ((before.low, before.high, was_open_to) != (extent.low, extent.high, receptivity))
            .then_some(place as usize / LANES)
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

    proptest! {
        #![proptest_config(crate::seeded(60))]

        #[test]
        fn it_finds_what_a_search_of_every_box_finds(seed: u64, count in 1..600_usize, size in prop::sample::select(&[1e-3_f32, 1.0, 1e6])) {
            let (mut random, mut hierarchy) = (fastrand::Rng::with_seed(seed), Hierarchy::default());
            let mut boxes = vec![(0, Aabb::new_invalid()); count];
            // On a grid, so that rays run along faces.
            let point = |random: &mut fastrand::Rng| Vec3::from([(); 3].map(|()| random.i32(-8..=8) as f32)) * size;
            for _ in 0..40 {
                let (share, leaving) = ([0.003, 0.03, 0.2, 1.0][random.usize(..4)], random.f32());
                for (leaf, (receptivity, bounds)) in (0..).zip(&mut boxes) {
                    if random.f32() < share {
                        *receptivity = if random.f32() < leaving { 0 } else { random.u8(1..=3) };
                        *bounds = Aabb::from_half_extents(point(&mut random), point(&mut random).abs() / 8.0);
                        hierarchy.put(leaf, *receptivity, bounds);
                    }
                }
                hierarchy.commit();
                for needs in [TESTABLE, INTERACTABLE] {
                    let ray = Ray { origin: point(&mut random), direction: (point(&mut random) / size / 5.0).round().normalize_or(Vec3::X) };
                    let open = || (0..count as u32).filter(|leaf| boxes[*leaf as usize].0 & needs != 0);
                    let distance = |leaf: u32| ray.meets_box(&boxes[leaf as usize].1);
                    let least = open().filter_map(distance).fold(f32::MAX, f32::min);
                    let mut tied: Vec<_> = hierarchy.closest(&ray, f32::MAX, needs, distance).into_iter().map(|it| it.0).collect();
                    tied.sort_unstable();
                    prop_assert_eq!(tied, open().filter(|leaf| distance(*leaf).is_some_and(|it| it <= tie_margin(least))).collect::<Vec<_>>());
                    let near = hierarchy.near(&Aabb::new(ray.origin, ray.origin), needs);
                    prop_assert!(open().all(|leaf| near.contains(&leaf) || !boxes[leaf as usize].1.contains_local_point(ray.origin)));
                }
            }
        }
    }
}
