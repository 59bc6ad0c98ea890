use crate::cadre::covariance::Covariance;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use hindcause_engine::linalg::dense::lagged_rows;
use hindcause_series::Standardised;
use std::borrow::Cow;

/// A series beside its own past, as the search numbers the columns. Only its covariance is ever stored.
pub(in crate::cadre) struct Design<'a> {
    pub data: &'a Standardised,
    pub lags: usize,
    /// The steps that count, and the others.
    pub steps: Vec<usize>,
    pub uncounted: Vec<usize>,
    /// With the noise floor on its diagonal.
    pub covariance: Covariance<'a>,
}

impl<'a> Design<'a> {
    pub fn new(data: &'a Standardised, lags: usize, steps: Vec<usize>, noise_floor: f64) -> Self {
        let parts = steps.chunks(1024).map(|chunk| Cow::Owned(lagged_rows(data.values.as_ref(), chunk, lags)));
        let covariance = Covariance::new(parts, [steps.len(), data.variables() * (lags + 1)], noise_floor);
        let uncounted = (0..data.steps()).filter(|step| steps.binary_search(step).is_err()).collect();
        Design { data, lags, steps, uncounted, covariance }
    }

    /// Each lag with its part of the series, and the first step that has it.
    fn shifted(&self) -> impl Iterator<Item = (usize, MatRef<'a, f64>)> {
        let values = self.data.values.as_ref();
        (0..=self.lags).map(move |lag| (lag, values.subrows(0, values.nrows() - lag)))
    }

    /// Linear combinations of the columns at every step: `weights` is combinations by columns, the result combinations by steps.
    pub fn combine(&self, weights: MatRef<f64>) -> Mat<f64> {
        let mut sums = Mat::zeros(self.data.steps(), weights.nrows());
        for (lag, values) in self.shifted() {
            let weights = weights.subcols(lag * values.ncols(), values.ncols());
            if weights.norm_max() > 0.0 {
                matmul(sums.subrows_mut(lag, values.nrows()), Accum::Add, values, weights.transpose(), 1.0, Par::Seq);
            }
        }
        sums.transpose().to_owned()
    }

    /// The second moments of the columns up to lag `lags` with those of `other`, which has a row for each step that counts.
    pub fn moments_with(&self, other: &Mat<f64>, lags: usize) -> Mat<f64> {
        let mut counted = Mat::zeros(self.data.steps(), other.ncols());
        for column in 0..other.ncols() {
            let (counted, other) = (counted.col_as_slice_mut(column), other.col_as_slice(column));
            self.steps.iter().zip(other).for_each(|(&step, &value)| counted[step] = value);
        }
        let mut moments = Mat::zeros(self.data.variables() * (lags + 1), other.ncols());
        for (lag, values) in self.shifted().take(lags + 1) {
            let (part, scale) =
                (moments.subrows_mut(lag * values.ncols(), values.ncols()), 1.0 / self.steps.len() as f64);
            matmul(part, Accum::Replace, values.transpose(), counted.subrows(lag, values.nrows()), scale, Par::Seq);
        }
        moments
    }
}
