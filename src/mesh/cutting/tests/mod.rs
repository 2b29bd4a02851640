//! What the tests of cutting measure, always on the f32 meshes that callers get.

mod cases;
mod properties;

use std::collections::BTreeMap;

use glam::{DAffine3, DQuat, DVec3};

use super::{Charge, Operation, Solid, combine};
use crate::diagnostic::Result;
use crate::mesh::{Mesh, cube};

impl Solid {
    fn new(mesh: &Mesh, pose: &DAffine3, tag: u32) -> Self {
        Self::from_parts([(mesh, *pose, tag)])
    }

    fn union(&self, other: &Self, charge: Charge) -> Result<Self> {
        combine(self, other, Operation::Union, charge)
    }

    fn difference(&self, other: &Self, charge: Charge) -> Result<Self> {
        combine(self, other, Operation::Difference, charge)
    }

    fn intersection(&self, other: &Self, charge: Charge) -> Result<Self> {
        combine(self, other, Operation::Intersection, charge)
    }
}

fn free(_: u64) -> Result<()> {
    Ok(())
}

fn placed(mesh: &Mesh, scale: f64, position: [f64; 3], tag: u32) -> Solid {
    let pose = DAffine3::from_scale_rotation_translation(DVec3::splat(scale), DQuat::IDENTITY, position.into());
    Solid::new(mesh, &pose, tag)
}

fn block(size: f64, position: [f64; 3]) -> Solid {
    placed(&cube(), size, position, 0)
}

fn triangles(solid: &Solid) -> Vec<[DVec3; 3]> {
    let pieces = solid.clone().into_pieces();
    let positions_of =
        |mesh: &Mesh, corners: &[u32; 3]| corners.map(|corner| mesh.positions[corner as usize].as_dvec3());
    pieces.iter().flat_map(|(_, mesh)| mesh.triangles.iter().map(|corners| positions_of(mesh, corners))).collect()
}

fn volume(solid: &Solid) -> f64 {
    triangles(solid).iter().map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0).sum()
}

fn area(solid: &Solid) -> f64 {
    triangles(solid).iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

fn is_closed(solid: &Solid) -> bool {
    let mut balances = BTreeMap::<_, i32>::new();
    for corners in triangles(solid) {
        let [a, b, c] = corners.map(|corner| (corner + 0.0).to_array().map(f64::to_bits));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balances.entry((from.min(to), from.max(to))).or_default() += if from < to { 1 } else { -1 };
        }
    }
    balances.values().all(|balance| *balance == 0)
}

#[track_caller]
fn assert_holds(solid: &Solid, expected: f64) {
    assert!(is_closed(solid), "it is not closed");
    assert!((volume(solid) - expected).abs() < 1e-4, "it holds {}, not {expected}", volume(solid));
}
