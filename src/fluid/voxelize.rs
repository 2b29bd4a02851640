//! Voxelises a shape. It fills the cells whose centres it contains. It also fills enough other cells that fluid cannot
//! leak through it, however thin it is.

use glam::{USizeVec3, Vec3};
use parry3d::math::Pose;
use parry3d::shape::Shape;

use super::grid::{Grid, block};

/// Appends the shape's cells to `cells`, ghost cells included. A cell may be appended twice.
pub fn voxelize(grid: &Grid, shape: &dyn Shape, pose: &Pose, cells: &mut Vec<usize>) {
    if let Some(compound) = shape.as_compound() {
        return compound.shapes().iter().for_each(|(place, part)| voxelize(grid, &**part, &(*pose * *place), cells));
    }
    let (mut first, mut last) = (Vec3::ZERO, grid.counts.as_vec3() + 1.0);
    if shape.as_halfspace().is_none() {
        let bounds = shape.compute_aabb(pose);
        first = first.max(grid.place_of(bounds.mins).floor());
        last = last.min(grid.place_of(bounds.maxs).ceil());
    }
    if first.cmpgt(last).any() {
        return;
    }
    let (first, last) = (first.as_usizevec3(), last.as_usizevec3());
    // A wall that passes between two centres comes at least this close to one of them.
    let near = grid.cell.max_element() * 0.501;
    let is_convex = shape.as_support_map().is_some() || shape.as_halfspace().is_some();
    let offset_to_shape = |point: Vec3| {
        let nearest = shape.project_point(pose, point, true);
        (!nearest.is_inside).then_some(nearest.point - point)
    };
    for mut cell in block(first, USizeVec3::new(first.x, last.y, last.z)) {
        while cell.x <= last.x {
            let centre = grid.point_at(cell.as_vec3());
            let offset = offset_to_shape(centre).unwrap_or_default();
            let distance = offset.length();
            // A thick convex shape contains the next cell's centre, so it blocks the flow without being thickened.
            let passes_before_next = |axis: usize| {
                let step = Vec3::AXES[axis] * grid.cell * offset[axis].signum();
                offset[axis].abs() > distance * 1e-3
                    && offset_to_shape(centre + step).is_some_and(|back| back[axis] * offset[axis] <= 0.0)
            };
            if distance <= near * 1e-3 || distance <= near && (!is_convex || (0..3).any(passes_before_next)) {
                cells.push(grid.index(cell));
            }
            cell.x += (((distance - near) / grid.cell.x) as usize).clamp(1, grid.counts.x + 2);
        }
    }
}
