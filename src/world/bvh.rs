//! The hierarchy of bounding boxes: parry's, behind the few calls that sensors need. Boxes are
//! kept in one tree for each kind of receptivity, so a ray never enters what is closed to it.

use std::cell::RefCell;

use glam::Vec3;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use smallvec::SmallVec;

use crate::mesh::{Aabb, Ray};

/// The sensors that a box is open to, as bits.
pub type Receptivity = u8;
pub const TESTABLE: Receptivity = 1;
pub const INTERACTABLE: Receptivity = 2;

/// Distances closer than this share of themselves are a tie, whatever rounding did to them.
const TIE: f32 = 2e-6;
/// The trees' own arithmetic cubes lengths, which must stay finite.
const FURTHEST: Vec3 = Vec3::splat(1e10);

pub fn tie_margin(distance: f32) -> f32 {
    distance + distance.max(1e-3) * TIE
}

#[derive(Default)]
pub struct Hierarchy {
    /// Indexed by receptivity, less one.
    trees: [Tree; 3],
    workspace: BvhWorkspace,
}

#[derive(Default)]
struct Tree {
    bvh: Bvh,
    changes: Vec<(u32, Aabb)>,
}

impl Hierarchy {
    /// Takes effect at the next [`commit`](Self::commit). Each leaf may be put once before that.
    pub fn put(&mut self, leaf: u32, receptivity: Receptivity, bounds: &Aabb) {
        // Parry weighs boxes by volume, so flat ones are given some.
        let padding = Vec3::splat(bounds.extents().max_element() * 0.01 + 1e-6);
        let padded = Aabb::new(
            (bounds.mins - padding).min(FURTHEST).max(-FURTHEST),
            (bounds.maxs + padding).max(-FURTHEST).min(FURTHEST),
        );
        self.trees[usize::from(receptivity) - 1].changes.push((leaf, padded));
    }

    pub fn remove(&mut self, leaf: u32, receptivity: Receptivity) {
        self.trees[usize::from(receptivity) - 1].bvh.remove(leaf);
    }

    pub fn commit(&mut self) {
        self.trees.iter_mut().filter(|tree| !tree.changes.is_empty()).for_each(|tree| tree.commit(&mut self.workspace));
    }

    fn open_to(&self, needs: Receptivity) -> impl Iterator<Item = &Bvh> {
        self.trees.iter().zip(1..).filter(move |(_, receptivity)| receptivity & needs != 0).map(|(tree, _)| &tree.bvh)
    }

    /// The leaves that tie for the least `distance_to`, with their distances.
    pub fn closest(
        &self,
        ray: &Ray,
        reach: f32,
        needs: Receptivity,
        distance_to: impl Fn(u32) -> Option<f32>,
    ) -> SmallVec<[(u32, f32); 4]> {
        let met = RefCell::new(SmallVec::<[(u32, f32); 4]>::new());
        let mut horizon = reach;
        for bvh in self.open_to(needs) {
            let entry = |node: &parry3d::partitioning::BvhNode, _| {
                ray.through(&node.aabb()).map_or(f32::MAX, |(enters, _)| enters.max(0.0))
            };
            let visit = |leaf, _| {
                let distance = distance_to(leaf).filter(|distance| *distance <= reach)?;
                met.borrow_mut().push((leaf, distance));
                Some(tie_margin(tie_margin(distance)))
            };
            horizon = bvh.find_best(horizon, entry, visit).map_or(horizon, |(_, cost)| cost);
        }
        let mut met = met.into_inner();
        let least = met.iter().map(|(_, distance)| *distance).fold(f32::MAX, f32::min);
        met.retain(|(_, distance)| *distance <= tie_margin(least));
        met
    }

    /// At least the leaves that overlap `bounds`, in no set order.
    pub fn near<'a>(&'a self, bounds: &'a Aabb, needs: Receptivity) -> impl Iterator<Item = u32> + 'a {
        self.open_to(needs).flat_map(|bvh| bvh.intersect_aabb(bounds))
    }
}

impl Tree {
    fn commit(&mut self, workspace: &mut BvhWorkspace) {
        // Below a few dozen leaves nothing is worth doing in bulk, and parry's bulk build of one or
        // two leaves assumes that they are numbered 0 and 1.
        const FEW: usize = 32;
        let size = self.bvh.leaf_count() as usize;
        let changes = self.changes.drain(..);
        if changes.len() < FEW.max(size / 16) {
            changes.for_each(|(leaf, bounds)| _ = self.bvh.reinsert_or_update_with_change_detection(bounds, leaf, 0.0));
        } else if size == 0 {
            self.bvh = Bvh::from_iter(BvhBuildStrategy::Binned, changes.map(|(leaf, bounds)| (leaf as usize, bounds)));
        } else {
            changes.for_each(|(leaf, bounds)| _ = self.bvh.insert_or_update_partially(bounds, leaf, 0.0));
            self.bvh.refit(workspace);
            // Refitting alone would let the tree decay as boxes drift apart.
            self.bvh.optimize_incremental(workspace);
            self.bvh.refit(workspace);
        }
    }
}
