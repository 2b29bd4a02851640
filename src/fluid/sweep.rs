//! Parallel passes over whole fields, written so that the compiler vectorises them. Work is split at fixed indices and
//! sums are added in a fixed order, so no result depends on the number of threads.

use std::ops::Range;

use rayon::prelude::*;
use wide::f32x4;

use super::grid::{Grid, LANES};

const CHUNK: usize = 2048;
/// Fewer cells than this are not worth handing to another thread.
const MIN_TASK_CELLS: usize = 4 * CHUNK;

/// A range of indices. All slices taken through it have the same length, so the compiler drops a kernel's bounds
/// checks.
#[derive(Clone, Copy)]
pub struct Span {
    start: usize,
    length: usize,
}

impl Span {
    #[inline(always)]
    pub fn of<T>(self, field: &[T]) -> &[T] {
        self.above(field, 0)
    }

    #[inline(always)]
    pub fn above<T>(self, field: &[T], offset: usize) -> &[T] {
        &field[self.start + offset..][..self.length]
    }

    #[inline(always)]
    pub fn below<T>(self, field: &[T], offset: usize) -> &[T] {
        &field[self.start - offset..][..self.length]
    }

    /// The slices of the six neighbours, in the order of `Grid::neighbours`.
    #[inline(always)]
    pub fn around<'a, T>(self, grid: &Grid, field: &'a [T]) -> [&'a [T]; 6] {
        let [_, row, plane] = grid.strides;
        let (below, above) = (|offset| self.below(field, offset), |offset| self.above(field, offset));
        [below(1), above(1), below(row), above(row), below(plane), above(plane)]
    }
}

impl Grid {
    /// The indices that a pass covers: every cell and face, and the ghost cells that lie between them in memory.
    pub fn swept(&self) -> Range<usize> {
        let start = self.index(glam::USizeVec3::ONE);
        start..start + (self.index(self.counts) + self.strides[2] + 1 - start).next_multiple_of(LANES)
    }

    /// Replaces each swept value. `prepare` slices its inputs and returns the kernel, which is given a
    /// position in those slices and the old value.
    #[inline(always)]
    pub fn update<T: Copy + Send, Kernel: Fn(usize, T) -> T>(
        &self,
        field: &mut [T],
        prepare: impl Fn(Span) -> Kernel + Sync,
    ) {
        let swept = self.swept();
        let chunks = field[swept.clone()].par_chunks_mut(CHUNK).enumerate();
        chunks.with_min_len(MIN_TASK_CELLS / CHUNK).for_each(|(number, chunk)| {
            run_kernel(chunk, swept.start + number * CHUNK, &prepare);
        });
    }

    /// Like `update`, for a kernel that branches too much to vectorise. The kernel receives the index into the whole
    /// field.
    pub fn update_each(&self, field: &mut [f32], kernel: impl Fn(usize, f32) -> f32 + Sync) {
        let kernel = &kernel;
        self.update(field, |span| move |at, old| kernel(span.start + at, old));
    }

    /// The planes that hold cells, each with its z.
    pub fn planes<'a>(&self, field: &'a mut [f32]) -> impl IndexedParallelIterator<Item = (usize, &'a mut [f32])> {
        let plane = self.strides[2];
        let planes = field[plane..][..plane * self.counts.z].par_chunks_mut(plane).enumerate();
        planes.map(|(number, plane)| (number + 1, plane)).with_min_len(MIN_TASK_CELLS.div_ceil(plane))
    }

    pub fn dot(&self, first: &[f32], second: &[f32]) -> f64 {
        let part = |range: Range<usize>| {
            let pairs = vectors(&first[range.clone()]).zip(vectors(&second[range]));
            let sums = pairs.fold(f32x4::ZERO, |sums, (first, second)| sums + first * second);
            sums.to_array().into_iter().map(f64::from).sum()
        };
        reduce(self.swept(), &part, |first, second| first + second)
    }

    /// The largest magnitude.
    pub fn max_abs(&self, field: &[f32]) -> f32 {
        let part = |range: Range<usize>| {
            let max_abs = vectors(&field[range]).fold(f32x4::ZERO, |max_abs, values| max_abs.fast_max(values.abs()));
            max_abs.to_array().into_iter().fold(0.0, f32::max)
        };
        reduce(self.swept(), &part, f32::max)
    }
}

/// This is a separate function so that the compiler knows that `chunk` aliases none of the kernel's inputs.
#[inline(never)]
fn run_kernel<T: Copy, Kernel: Fn(usize, T) -> T>(chunk: &mut [T], start: usize, prepare: &impl Fn(Span) -> Kernel) {
    let kernel = prepare(Span { start, length: chunk.len() });
    let mut at = 0;
    while at < chunk.len() {
        chunk[at] = kernel(at, chunk[at]);
        at += 1;
    }
}

fn vectors(values: &[f32]) -> impl Iterator<Item = f32x4> {
    values.as_chunks::<LANES>().0.iter().map(|lanes| f32x4::from_array(*lanes))
}

fn reduce<T: Send>(range: Range<usize>, part: &(impl Fn(Range<usize>) -> T + Sync), join: fn(T, T) -> T) -> T {
    if range.len() <= CHUNK {
        return part(range);
    }
    let middle = range.start + (range.len() / 2).next_multiple_of(LANES);
    let (first, second) = (|| reduce(range.start..middle, part, join), || reduce(middle..range.end, part, join));
    let (first, second) =
        if range.len() > 4 * MIN_TASK_CELLS { rayon::join(first, second) } else { (first(), second()) };
    join(first, second)
}

/// `f32::clamp` without its checks, so that it vectorises. NaN becomes `low`.
#[inline(always)]
pub fn fast_clamp(value: f32, low: f32, high: f32) -> f32 {
    let raised = if value > low { value } else { low };
    if raised < high { raised } else { high }
}
