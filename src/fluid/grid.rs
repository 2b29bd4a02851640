//! The layout of a staggered (MAC) grid, in memory and in the box. Cells count from 1, inside a layer of ghost cells. A
//! face has the index of the cell above it. So every field has the same shape, and a neighbour is at a fixed offset.

use glam::{USizeVec3, Vec3};
use serde::{Deserialize, Serialize};

pub type Field = Vec<f32>;
/// One field for the faces across each axis. Velocities are in cells a second.
pub type Faces = [Field; 3];

/// The width of a SIMD vector. Rows are padded to a whole number of vectors.
pub const LANES: usize = 4;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Grid {
    pub counts: USizeVec3,
    pub strides: [usize; 3],
    /// The size of one cell, in metres.
    pub cell: Vec3,
}

impl Grid {
    pub fn new(counts: USizeVec3, size: Vec3) -> Self {
        let row = counts.x.next_multiple_of(LANES) + 2;
        Self { counts, strides: [1, row, row * (counts.y + 2)], cell: size / counts.as_vec3() }
    }

    /// Allocates a field. Its spare planes let a stencil read past the last faces.
    pub fn filled<T: Clone>(&self, value: T) -> Vec<T> {
        vec![value; self.strides[2] * (self.counts.z + 4)]
    }

    pub fn field(&self) -> Field {
        self.filled(0.0)
    }

    pub fn faces(&self) -> Faces {
        std::array::from_fn(|_| self.field())
    }

    pub fn size(&self) -> Vec3 {
        self.cell * self.counts.as_vec3()
    }

    pub fn cell_volume(&self) -> f32 {
        self.cell.element_product()
    }

    pub fn index(&self, cell: USizeVec3) -> usize {
        cell.x + cell.y * self.strides[1] + cell.z * self.strides[2]
    }

    pub fn cell_at(&self, index: usize) -> USizeVec3 {
        let [_, row, plane] = self.strides;
        USizeVec3::new(index % row, index % plane / row, index / plane)
    }

    /// Converts a point in metres to a place: grid coordinates, in which the centres of cells are whole numbers.
    pub fn place_of(&self, point: Vec3) -> Vec3 {
        point / self.cell + (self.counts.as_vec3() + 1.0) * 0.5
    }

    pub fn point_at(&self, place: Vec3) -> Vec3 {
        (place - (self.counts.as_vec3() + 1.0) * 0.5) * self.cell
    }

    pub fn contains(&self, place: Vec3) -> bool {
        place.cmpge(Vec3::splat(0.5)).all() && place.cmple(self.counts.as_vec3() + 0.5).all()
    }

    pub fn neighbours(&self, index: usize) -> [usize; 6] {
        let [_, row, plane] = self.strides;
        [index - 1, index + 1, index - row, index + row, index - plane, index + plane]
    }

    /// The first cell in each row.
    pub fn row_starts(&self) -> impl Iterator<Item = USizeVec3> + use<> {
        block(USizeVec3::ONE, self.counts.with_x(1))
    }

    /// The index of the first cell in each row.
    pub fn rows(&self) -> impl Iterator<Item = usize> + use<> {
        let grid = *self;
        self.row_starts().map(move |cell| grid.index(cell))
    }

    /// Visits one slice of cells across an axis, ghosts included.
    pub fn for_layer(&self, axis: usize, layer: usize, mut visit: impl FnMut(usize)) {
        let (inner, outer) = [(1, 2), (0, 2), (0, 1)][axis];
        for line in 0..self.counts[outer] + 2 {
            let start = layer * self.strides[axis] + line * self.strides[outer];
            (0..self.counts[inner] + 2).for_each(|step| visit(start + step * self.strides[inner]));
        }
    }

    /// Gives each ghost the value of the nearest cell.
    pub fn extend_to_ghosts(&self, field: &mut [f32]) {
        for (axis, stride) in self.strides.into_iter().enumerate() {
            self.for_layer(axis, 0, |ghost| field[ghost] = field[ghost + stride]);
            self.for_layer(axis, self.counts[axis] + 1, |ghost| field[ghost] = field[ghost - stride]);
        }
    }

    /// The offsets of the eight cells that meet at a corner; bit 0 of the position is x.
    pub fn corners(&self) -> [usize; 8] {
        let [_, row, plane] = self.strides;
        [0, 1, row, row + 1, plane, plane + 1, plane + row, plane + row + 1]
    }

    /// The weights that sample cells at `place`, or the faces across `face_axis`. A place outside is clamped to the
    /// edge.
    pub fn trilinear(&self, place: Vec3, face_axis: Option<usize>) -> Trilinear {
        let shift = face_axis.map_or(Vec3::ZERO, |axis| Vec3::AXES[axis]);
        Trilinear::new(self, (place + shift * 0.5).max(Vec3::ONE).min(self.counts.as_vec3() + shift))
    }

    /// The centroid of a field's contents, in metres. `None` if the field is empty.
    pub fn centre_of(&self, amount_at: impl Fn(usize) -> f32) -> Option<Vec3> {
        let (mut total, mut moment) = (0.0, glam::DVec3::ZERO);
        for start in self.row_starts() {
            let (row, mut amount, mut along) = (self.index(start), 0.0, 0.0);
            for x in 0..self.counts.x {
                amount += amount_at(row + x);
                along += amount_at(row + x) * x as f32;
            }
            total += f64::from(amount);
            moment += (start.as_vec3() * amount + Vec3::X * along).as_dvec3();
        }
        (total > 0.0).then(|| self.point_at((moment / total).as_vec3()))
    }
}

/// Every cell from `first` to `last`, both included, with x changing fastest.
pub fn block(first: USizeVec3, last: USizeVec3) -> impl Iterator<Item = USizeVec3> {
    let rows = (first.z..last.z + 1).flat_map(move |z| (first.y..last.y + 1).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| (first.x..last.x + 1).map(move |x| USizeVec3::new(x, y, z)))
}

/// Trilinear weights, in the order of `Grid::corners`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Trilinear {
    pub first: usize,
    pub weights: [f32; 8],
}

impl Trilinear {
    pub fn new(grid: &Grid, place: Vec3) -> Self {
        let first = place.as_uvec3();
        let high = place - first.as_vec3();
        let low = 1.0 - high;
        let [a, b, c, d] = [low.x * low.y, high.x * low.y, low.x * high.y, high.x * high.y];
        let weights = [a * low.z, b * low.z, c * low.z, d * low.z, a * high.z, b * high.z, c * high.z, d * high.z];
        Self { first: grid.index(first.as_usizevec3()), weights }
    }

    pub fn read(&self, grid: &Grid, field: &[f32]) -> f32 {
        grid.corners().iter().zip(&self.weights).map(|(corner, weight)| field[self.first + corner] * weight).sum()
    }

    pub fn add(&self, grid: &Grid, field: &mut [f32], amount: f32) {
        for (corner, weight) in grid.corners().iter().zip(&self.weights) {
            field[self.first + corner] += amount * weight;
        }
    }
}
