//! Second moments among the columns of a lagged design.

use faer::{Mat, MatRef};
use hindcause_engine::linalg::dense::{
    add_lower_gram, add_product, columns_in_parallel, mirrored, moments, with_ridge,
};
use hindcause_engine::linalg::sequential::dot;
use hindcause_series::Constraints;
use rayon::prelude::*;
use std::borrow::Cow;

#[derive(Clone)]
pub(super) struct Covariance<'a> {
    stored: Cow<'a, Mat<f64>>,
    /// The columns that count.
    width: usize,
    /// The second moments are those stored, less `aᵀ b`. Each has a column for each of the design.
    less: Option<[Mat<f64>; 2]>,
}

impl Covariance<'_> {
    /// Of the rows in all these parts of a design, `rows` in all, with `ridge` on the diagonal.
    pub fn new<'m>(parts: impl Iterator<Item = Cow<'m, Mat<f64>>>, [rows, width]: [usize; 2], ridge: f64) -> Self {
        let mut sums = Mat::zeros(width, width);
        parts.for_each(|part| add_lower_gram(sums.as_mut(), Mat::as_ref(&part), 1.0 / rows as f64));
        Covariance::of(with_ridge(mirrored(sums), ridge))
    }

    fn of(all: Mat<f64>) -> Self {
        Covariance { width: all.ncols(), stored: Cow::Owned(all), less: None }
    }

    /// What is left of the first columns after a regression. `shared` has their second moments with the regressors,
    /// a row for each, and `slopes` their slopes, a column for each.
    pub fn given(&self, shared: &Mat<f64>, slopes: &Mat<f64>) -> Covariance<'_> {
        let less = (shared.ncols() > 0).then(|| [shared.transpose().to_owned(), slopes.clone()]);
        Covariance { stored: Cow::Borrowed(&*self.stored), width: shared.nrows(), less }
    }

    /// The same, for a search, which reads all of them many times.
    pub fn worked_out(self) -> Self {
        let (all, Some([a, b])) = (&self.stored, &self.less) else { return self };
        let mut left = Mat::zeros(self.width, self.width);
        columns_in_parallel(&mut left).for_each(|(at, own)| own.copy_from_slice(&all.col_as_slice(at)[..self.width]));
        add_product(left.as_mut(), a.transpose(), b.as_ref(), -1.0);
        Covariance::of(left)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// A matrix that starts with all of them, if one is at hand.
    pub fn whole(&self) -> Option<&Mat<f64>> {
        self.less.is_none().then_some(&self.stored)
    }

    /// Among some columns.
    pub fn among(&self, columns: &[usize]) -> Mat<f64> {
        let size = columns.len();
        let mut among = Mat::from_fn(size, size, |i, j| self.stored[(columns[i], columns[j])]);
        if let Some(factors) = &self.less {
            let [a, b] = factors.each_ref().map(|all| Mat::from_fn(all.nrows(), size, |k, at| all[(k, columns[at])]));
            add_product(among.as_mut(), a.transpose(), b.as_ref(), -1.0);
        }
        among
    }

    /// A matrix that covers these columns, and where each is in it. This saves copying most of them.
    pub fn covering(&self, columns: Vec<usize>) -> (Cow<'_, Mat<f64>>, Vec<usize>) {
        match self.whole() {
            Some(all) => (Cow::Borrowed(all), columns),
            None => (Cow::Owned(self.among(&columns)), (0..columns.len()).collect()),
        }
    }
}

/// The second moment of each effect with each of its neighbours among `causes`, as the cause, the effect and the value.
pub(super) fn with_neighbours<'a>(
    constraints: &'a Constraints,
    causes: MatRef<'a, f64>,
    effects: MatRef<'a, f64>,
) -> impl Iterator<Item = (usize, usize, f64)> {
    let all = constraints.reach().is_none().then(|| moments(causes, effects));
    let pairs =
        (0..effects.ncols()).flat_map(|effect| constraints.neighbours(effect).map(move |cause| (cause, effect)));
    pairs.map(move |(cause, effect)| {
        let own = || dot(causes.col(cause), effects.col(effect)) / effects.nrows() as f64;
        (cause, effect, all.as_ref().map_or_else(own, |all| all[(cause, effect)]))
    })
}
