use crate::base::Result;
use crate::data::Standardised;
use crate::linalg::dense::{eigen, lagged_rows, solve, whitener, with_ridge};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

/// A series beside its own past, as the search numbers the columns. Only its covariance is ever stored.
pub(in crate::cadre) struct Design<'a> {
    pub data: &'a Standardised,
    pub lags: usize,
    /// The steps that count.
    pub steps: Vec<usize>,
    /// With the noise floor on its diagonal.
    pub covariance: Mat<f64>,
}

impl<'a> Design<'a> {
    pub fn new(data: &'a Standardised, lags: usize, steps: Vec<usize>, noise_floor: f64) -> Self {
        let width = data.variables() * (lags + 1);
        let mut covariance = Mat::zeros(width, width);
        for chunk in steps.chunks(1024) {
            let rows = lagged_rows(data.values.as_ref(), chunk, lags);
            matmul(&mut covariance, Accum::Add, rows.transpose(), &rows, 1.0 / steps.len() as f64, Par::Seq);
        }
        Design { data, lags, steps, covariance: with_ridge(covariance, noise_floor) }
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

    /// Directions among the variables, as rows: those that the last two steps predict best, first (canonical correlation).
    pub fn predictable_directions(&self) -> Result<Mat<f64>> {
        let (now, past) = (self.data.variables(), self.data.variables() * self.lags.min(2));
        // Shrinking more as steps get scarce turns this gradually into principal components.
        let ridge = 0.01 + (now + past) as f64 / self.steps.len() as f64;
        let white = |start, size| {
            whitener(with_ridge(self.covariance.submatrix(start, start, size, size).to_owned(), ridge).as_ref())
        };
        let white_now = white(0, now)?;
        let correlation = &white_now * self.covariance.submatrix(0, now, now, past) * white(now, past)?.transpose();
        Ok(eigen((&correlation * correlation.transpose()).as_ref())?.1.transpose() * white_now)
    }

    /// The same, for what the past does not predict. A driver is news only once, whatever its delays.
    pub fn surprising_directions(&self) -> Result<Mat<f64>> {
        let (now, past) = (self.data.variables(), self.data.variables() * self.lags);
        let ridge = 1e-4 + (past as f64 / self.steps.len() as f64).powi(2);
        let with_past = self.covariance.submatrix(now, 0, past, now);
        let slopes =
            solve(with_ridge(self.covariance.submatrix(now, now, past, past).to_owned(), ridge).as_ref(), with_past)?;
        let news = self.covariance.submatrix(0, 0, now, now) - with_past.transpose() * &slopes;
        let scales = Mat::from_fn(now, now, |i, j| f64::from(i == j) / news[(i, i)].sqrt());
        let directions = eigen((&scales * news * &scales).as_ref())?.1.transpose() * scales;
        let earlier = -(&directions * slopes.transpose());
        Ok(faer::concat![[directions, earlier]])
    }

    /// Directions among the variables, as rows: those with most variance first.
    pub fn principal_directions(&self) -> Result<Mat<f64>> {
        let now = self.data.variables();
        Ok(eigen(self.covariance.submatrix(0, 0, now, now))?.1.transpose().to_owned())
    }
}
