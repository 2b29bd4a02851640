//! Splits a polygon, which may be concave, into triangles.

use glam::DVec3;

use super::Import;
use super::assembly::Vertex;
use crate::diagnostic::Result;
use crate::mesh::cutting::fill_outline;

/// There must be at least three corners.
pub fn triangulate(corners: &[Vertex], import: &mut Import) -> Result<Vec<[u32; 3]>> {
    let count = corners.len() as u32;
    let points: Vec<_> = corners.iter().map(|it| it.position.as_dvec3() - corners[0].position.as_dvec3()).collect();
    let fan = || points[1..].windows(2).map(|pair| pair[0].cross(pair[1]));
    let normal = fan().sum::<DVec3>().normalize_or_zero();
    if normal == DVec3::ZERO || fan().all(|facing| facing.dot(normal) > 0.0) {
        return Ok((2..count).map(|last| [0, last - 1, last]).collect());
    }
    let edges: Vec<_> = (0..count).map(|from| [from, (from + 1) % count]).collect();
    let mut triangles = fill_outline(&points, &edges, normal, import.charge)?;
    // The seam that joins a hole to its outline has no area.
    triangles.retain(|picks| (0..3).all(|at| points[picks[at] as usize] != points[picks[(at + 1) % 3] as usize]));
    Ok(triangles)
}
