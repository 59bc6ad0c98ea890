//! One column as a sparse combination of others.

/// The most parents that a row may keep.
pub(super) const MAX_PARENTS: usize = 12;
/// A residual variance at or below this is exact.
pub(super) const EXACT: f64 = 1e-8;
/// With fewer rows, the search's penalty hides weak parents, and the verdict's tests have little power.
pub(super) const FEW_ROWS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Row {
    pub(super) count: usize,
    pub(super) parents: [usize; MAX_PARENTS],
    pub(super) weights: [f64; MAX_PARENTS],
    /// What the parents leave of a unit variance.
    pub variance: f64,
    pub cost: f64,
}

impl Row {
    /// A root costs nothing.
    pub const ROOT: Row =
        Row { count: 0, parents: [0; MAX_PARENTS], weights: [0.0; MAX_PARENTS], variance: 1.0, cost: 0.0 };

    pub fn parents(&self) -> &[usize] {
        &self.parents[..self.count]
    }

    /// The exact relation between `column` and its parents, solved for whichever of them varies most: for a sum, its total.
    pub fn solved_for_largest(mut self, column: usize) -> (usize, Row) {
        let (largest, weight) = (self.parents[0], self.weights[0]);
        if self.variance > EXACT || weight.abs() <= 1.0 {
            return (column, self);
        }
        (self.parents[0], self.weights[0], self.variance) = (column, -1.0, self.variance / (weight * weight));
        self.weights.iter_mut().for_each(|other| *other /= -weight);
        (largest, self)
    }

    /// Each parent with its weight, the strongest first in a fitted row.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.parents().iter().copied().zip(self.weights)
    }
}
