//! Finds the pockets of fluid that are sealed on every side. Nothing can flow out of a pocket, so its pressure equation
//! has a solution only after its net inflow is spread over its cells.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::grid::Grid;

/// Consecutive fluid cells in one row. Runs form a union-find forest, whose roots hold the totals of their pockets.
#[derive(Clone, Serialize, Deserialize)]
struct Run {
    cells: Range<usize>,
    parent: usize,
    is_vented: bool,
    total: f64,
    count: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pockets {
    runs: Vec<Run>,
    /// The runs of each row.
    rows: Vec<Range<usize>>,
}

impl Pockets {
    pub fn find(&mut self, grid: &Grid, is_fluid: &[f32], anchors: &[f32]) {
        self.runs.clear();
        self.rows.clear();
        for (row, mut start) in grid.rows().enumerate() {
            let first = self.runs.len();
            for stretch in is_fluid[start..][..grid.counts.x].split(|is_fluid| *is_fluid == 0.0) {
                let cells = start..start + stretch.len();
                start = cells.end + 1;
                if !cells.is_empty() {
                    let is_vented = anchors[cells.clone()].iter().any(|anchor| *anchor > 0.0);
                    self.runs.push(Run { cells, parent: self.runs.len(), is_vented, total: 0.0, count: 0 });
                }
            }
            self.rows.push(first..self.runs.len());
            if row % grid.counts.y > 0 {
                self.join_rows(row, row - 1, grid.strides[1]);
            }
            if row >= grid.counts.y {
                self.join_rows(row, row - grid.counts.y, grid.strides[2]);
            }
        }
        for run in 0..self.runs.len() {
            let root = self.root(run);
            self.runs[run].parent = root;
            self.runs[root].count += self.runs[run].cells.len();
        }
    }

    fn join_rows(&mut self, row: usize, earlier: usize, stride: usize) {
        for run in self.rows[row].clone() {
            for other in self.rows[earlier].clone() {
                let (own, beside) = (&self.runs[run].cells, &self.runs[other].cells);
                if own.start < beside.end + stride && beside.start + stride < own.end {
                    let (first, second) = (self.root(run), self.root(other));
                    let (root, child) = (first.min(second), first.max(second));
                    self.runs[child].parent = root;
                    self.runs[root].is_vented |= self.runs[child].is_vented;
                }
            }
        }
    }

    fn root(&mut self, mut run: usize) -> usize {
        while self.runs[run].parent != run {
            self.runs[run].parent = self.runs[self.runs[run].parent].parent;
            run = self.runs[run].parent;
        }
        run
    }

    /// Brings the mean of `field` to zero in each sealed pocket.
    pub fn remove_mean(&mut self, field: &mut [f32]) {
        // A root comes before the rest of its pocket.
        for run in 0..self.runs.len() {
            self.runs[run].total = 0.0;
            let root = self.runs[run].parent;
            if !self.runs[root].is_vented {
                self.runs[root].total += f64::from(field[self.runs[run].cells.clone()].iter().sum::<f32>());
            }
        }
        for run in &self.runs {
            let root = &self.runs[run.parent];
            if !root.is_vented {
                let mean = (root.total / root.count as f64) as f32;
                field[run.cells.clone()].iter_mut().for_each(|value| *value -= mean);
            }
        }
    }
}
