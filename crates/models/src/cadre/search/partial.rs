//! The small regressions of a search, from a covariance matrix: partial correlations, and adding or dropping a regressor.

use crate::regression::{ForwardSelection, sweep};
use faer::Mat;
use std::ops::Range;

/// Forward selection among some columns of a covariance matrix.
#[derive(Clone)]
pub(in crate::cadre) struct Partial<'a> {
    covariance: &'a Mat<f64>,
    /// The target is last. Methods take positions in this list.
    columns: Vec<usize>,
    /// A column with less variance left than this is a combination of those taken.
    negligible: Vec<f64>,
    selection: ForwardSelection,
}

impl<'a> Partial<'a> {
    pub fn new(covariance: &'a Mat<f64>, columns: &[usize], target: usize) -> Self {
        Partial::ending_in_target(covariance, [columns, &[target]].concat())
    }

    /// The last column is the target.
    pub fn of_all(covariance: &'a Mat<f64>) -> Self {
        Partial::ending_in_target(covariance, (0..covariance.nrows()).collect())
    }

    fn ending_in_target(covariance: &'a Mat<f64>, columns: Vec<usize>) -> Self {
        let of_target = covariance.col_as_slice(columns[columns.len() - 1]);
        let mut selection = ForwardSelection::default();
        selection.start(
            columns.iter().map(|&column| covariance[(column, column)]),
            columns.iter().map(|&column| of_target[column]),
        );
        let negligible = selection.variances.iter().map(|variance| 1e-10 * variance).collect();
        Partial { covariance, columns, negligible, selection }
    }

    fn is_new(&self, at: usize, variance: f64) -> bool {
        variance > self.negligible[at]
    }

    fn unexplained(&self) -> f64 {
        self.selection.unexplained().max(1e-14)
    }

    pub fn take(&mut self, at: usize) {
        if self.is_new(at, self.selection.variances[at]) {
            let covariances = self.covariance.col_as_slice(self.columns[at]);
            self.selection.take(at, self.columns.iter().map(|&other| covariances[other]));
        }
    }

    /// The share of what is left of the target that one more column would explain.
    pub fn gain(&self, at: usize) -> f64 {
        let variance = self.selection.variances[at];
        if self.is_new(at, variance) {
            self.selection.with_target[at].powi(2) / (variance * self.unexplained())
        } else {
            0.0
        }
    }

    /// The column in `among` whose gain exceeds its threshold in `least` by most, if any does.
    pub fn best(&self, among: Range<usize>, least: &[f64]) -> Option<usize> {
        let (unexplained, mut best, mut merit) = (self.unexplained(), None, 0.0);
        let ForwardSelection { variances, with_target, .. } = &self.selection;
        let all = with_target[among.clone()].iter().zip(&variances[among.clone()]).zip(&least[among.clone()]);
        for (((shared, &variance), least), at) in all.zip(among) {
            // Nearly all fail this test, which needs no division.
            if shared * shared >= (least + merit) * variance * unexplained && self.is_new(at, variance) {
                (best, merit) = (Some(at), self.gain(at) - least);
            }
        }
        best
    }

    /// The regression coefficient that this column would get if it were taken next.
    pub fn slope(&self, at: usize) -> f64 {
        self.selection.with_target[at] / self.selection.variances[at]
    }

    /// [`Partial::gain`] for several together.
    pub fn joint_gain(&self, group: &[usize]) -> f64 {
        let left =
            |a: usize, b: usize| self.covariance[(self.columns[a], self.columns[b])] - self.selection.explained(a, b);
        let (size, mut explained) = (group.len(), 0.0);
        let mut rows = vec![0.0; size * (size + 1)];
        for (i, (row, &a)) in rows.chunks_mut(size + 1).zip(group).enumerate() {
            (i..size).for_each(|j| row[j] = left(a, group[j]));
            row[size] = self.selection.with_target[a];
        }
        for (k, &at) in group.iter().enumerate() {
            let (pivot, right) = (rows[k * (size + 2)], rows[k * (size + 1) + size]);
            if self.is_new(at, pivot) {
                explained += right * right / pivot;
                eliminate_below(&mut rows, size, k);
            }
        }
        explained / self.unexplained()
    }
}

/// A regression from which columns can be dropped at little cost: Goodnight's sweep operator.
pub(super) struct Regression {
    size: usize,
    swept: Vec<f64>,
}

impl Regression {
    /// Of the last column on these. Methods take positions in that list.
    pub fn new(covariance: &Mat<f64>, columns: &[usize]) -> Self {
        let (all, size) = (columns.iter().copied().chain([covariance.nrows() - 1]), columns.len() + 1);
        let mut regression = Regression { size, swept: Vec::with_capacity(size * size) };
        for column in all.clone().map(|column| covariance.col_as_slice(column)) {
            regression.swept.extend(all.clone().map(|other| column[other]));
        }
        (0..columns.len()).for_each(|at| regression.toggle(at));
        regression
    }

    /// Takes a column in, or out again.
    pub fn toggle(&mut self, at: usize) {
        sweep(&mut self.swept, self.size, at);
    }

    pub fn unexplained(&self) -> f64 {
        self.swept[self.size * self.size - 1].max(1e-14)
    }

    /// The share by which [`Regression::unexplained`] would grow without a column.
    pub fn loss(&self, at: usize) -> f64 {
        let row = &self.swept[at * self.size..][..self.size];
        row[self.size - 1].powi(2) / (row[at] * self.unexplained())
    }
}

/// One step of Gaussian elimination on the upper triangle of `size` symmetric equations, whose rows end with their
/// right-hand side.
fn eliminate_below(rows: &mut [f64], size: usize, k: usize) {
    let (done, rest) = rows.split_at_mut((k + 1) * (size + 1));
    let pivot = &done[k * (size + 1)..];
    for (i, row) in (k + 1..size).zip(rest.chunks_mut(size + 1)) {
        let factor = pivot[i] / pivot[k];
        row[i..].iter_mut().zip(&pivot[i..]).for_each(|(value, above)| *value -= factor * above);
    }
}

/// Solves positive definite equations in that form. A search solves millions of these, of two or three unknowns, where
/// a library call would be nearly all overhead.
pub(super) fn solve_small(rows: &mut [f64], solution: &mut [f64]) {
    let size = solution.len();
    (0..size).for_each(|k| eliminate_below(rows, size, k));
    for k in (0..size).rev() {
        let row = &rows[k * (size + 1)..][..size + 1];
        solution[k] = (row[size] - (k + 1..size).map(|j| row[j] * solution[j]).sum::<f64>()) / row[k];
    }
}
