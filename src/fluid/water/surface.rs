//! Meshes the water's surface with surface nets. Each cube of eight partly wet cells gets a vertex, and each wet cell
//! gets a quad towards each dry neighbour. The mesh is closed, and flat against the box.

use glam::{USizeVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::surface_between;
use crate::fluid::grid::{Field, Grid, block};
use crate::fluid::sweep::fast_clamp;

/// Spray is drawn as drops once it fills this share of a cell.
const MIN_DROP: f32 = 0.08;

/// A triangle mesh of the water. Reuse one between frames to avoid allocating.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Surface {
    pub positions: Vec<Vec3>,
    /// Unit normals that point out of the water. The box's sides have their own vertices, so edges are sharp.
    pub normals: Vec<Vec3>,
    /// The triangles, anticlockwise as seen from outside.
    pub triangles: Vec<[u32; 3]>,
    visible_fill: Field,
    /// The vertex of each cube of eight cells, indexed by the cube's first cell.
    vertices: Vec<u32>,
}

impl Surface {
    pub(in crate::fluid) fn clear(&mut self) {
        self.positions.clear();
        self.normals.clear();
        self.triangles.clear();
    }

    pub(super) fn build(&mut self, grid: &Grid, fill: &[f32]) {
        self.compute_visible_fill(grid, fill);
        self.vertices.resize(fill.len(), 0);
        let corners = grid.corners();
        // Every quad is made at the last of its four vertices.
        for mut cell in block(USizeVec3::ZERO, grid.counts.with_x(0)) {
            let row = grid.index(cell);
            let wet_end = |visible_fill: &[f32], index: usize| {
                [0, 2, 4, 6]
                    .iter()
                    .fold(0_u8, |wet, corner| wet | u8::from(visible_fill[index + corners[*corner]] >= 0.5) << corner)
            };
            let mut low_end = 0;
            for index in row..=row + grid.counts.x {
                let high_end = wet_end(&self.visible_fill, index + 1);
                let wet = std::mem::replace(&mut low_end, high_end) | high_end << 1;
                if wet != 0 && wet != u8::MAX {
                    cell.x = index - row;
                    self.add_vertex(grid, cell, wet);
                    (0..3)
                        .filter(|axis| wet & 1 != wet >> (1 << axis) & 1)
                        .for_each(|axis| self.add_quad(grid, cell, axis));
                }
            }
        }
        self.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    }

    /// Computes `visible_fill` from `fill`. Spray is enlarged until it is visible, and the outside of the box is made
    /// dry.
    fn compute_visible_fill(&mut self, grid: &Grid, fill: &[f32]) {
        self.visible_fill.clear();
        self.visible_fill.resize(fill.len(), 0.0);
        grid.update(&mut self.visible_fill, |span| {
            let (around, own) = (span.around(grid, fill), span.of(fill));
            move |at, _| {
                let fullest = around.iter().fold(0.0, |fullest, side| fast_clamp(side[at], fullest, 1.0));
                let as_drop = fast_clamp(own[at] * (0.5 / MIN_DROP), 0.0, 0.6 + 0.4 * own[at]);
                own[at] + (as_drop - own[at]) * fast_clamp((0.95 - fast_clamp(own[at], fullest, 1.0)) * 5.0, 0.0, 1.0)
            }
        });
        for axis in 0..3 {
            grid.for_layer(axis, 0, |ghost| self.visible_fill[ghost] = 0.0);
            grid.for_layer(axis, grid.counts[axis] + 1, |ghost| self.visible_fill[ghost] = 0.0);
        }
    }

    fn add_vertex(&mut self, grid: &Grid, cell: USizeVec3, wet: u8) {
        let (index, corners) = (grid.index(cell), grid.corners());
        let (mut sum, mut count) = (Vec3::ZERO, 0.0);
        for corner in (0..8).filter(|corner| wet >> corner & 1 == 1) {
            let offset = USizeVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
            for axis in (0..3).filter(|axis| wet >> (corner ^ 1 << axis) & 1 == 0 && !is_wall(grid, cell, *axis)) {
                let dry = corner ^ 1 << axis;
                let way = surface_between(
                    self.visible_fill[index + corners[corner]],
                    self.visible_fill[index + corners[dry]],
                );
                sum += offset.as_vec3() + Vec3::AXES[axis] * if dry > corner { way } else { -way };
                count += 1.0;
            }
        }
        let mut offset = if count > 0.0 { sum / count } else { Vec3::splat(0.5) };
        (0..3).filter(|axis| is_wall(grid, cell, *axis)).for_each(|axis| offset[axis] = 0.5);
        self.vertices[index] = self.push(grid.point_at(cell.as_vec3() + offset), Vec3::ZERO);
    }

    /// Adds the quad between `cell` and the next cell along `axis`.
    fn add_quad(&mut self, grid: &Grid, cell: USizeVec3, axis: usize) {
        let (index, next, last) = (grid.index(cell), grid.strides[(axis + 1) % 3], grid.strides[(axis + 2) % 3]);
        let mut quad = [index - next - last, index - last, index, index - next].map(|first| self.vertices[first]);
        let mut outwards = Vec3::AXES[axis];
        if self.visible_fill[index] < 0.5 {
            quad.reverse();
            outwards = -outwards;
        }
        let points = quad.map(|vertex| self.positions[vertex as usize]);
        if is_wall(grid, cell, axis) {
            quad = points.map(|point| self.push(point, outwards));
        } else {
            let area = (points[2] - points[0]).cross(points[3] - points[1]) / grid.cell.length_squared();
            quad.iter().for_each(|vertex| self.normals[*vertex as usize] += area);
        }
        self.triangles.extend([[quad[0], quad[1], quad[2]], [quad[0], quad[2], quad[3]]]);
    }

    fn push(&mut self, position: Vec3, normal: Vec3) -> u32 {
        self.positions.push(position);
        self.normals.push(normal);
        self.positions.len() as u32 - 1
    }
}

/// Whether a side of the box lies between `cell` and the next one along `axis`.
fn is_wall(grid: &Grid, cell: USizeVec3, axis: usize) -> bool {
    cell[axis] == 0 || cell[axis] == grid.counts[axis]
}
