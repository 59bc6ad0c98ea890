//! Directions along which drivers may start.

use super::Design;
use crate::cadre::constants::MAX_LATENTS;
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{eigen, product, solve, whitener, with_ridge};
use hindcause_engine::linalg::sequential::Times;

/// Each method gives directions as rows, which combine the first columns of the design.
pub(super) struct Directions<'a> {
    design: &'a Design<'a>,
    /// Among the variables at all lags.
    covariance: &'a Mat<f64>,
}

/// As rows, those of these columns that a driver could start along.
fn leading(vectors: &Mat<f64>) -> MatRef<'_, f64> {
    vectors.subcols(0, vectors.ncols().min(MAX_LATENTS)).transpose()
}

impl<'a> Directions<'a> {
    pub fn new(design: &'a Design) -> Self {
        Directions { design, covariance: design.covariance.whole().expect("nothing is taken out of a design") }
    }

    fn width(&self) -> usize {
        self.covariance.nrows() / (self.design.lags + 1)
    }

    /// The variables at this many lags, for each step.
    fn scarcity(&self, lags: usize) -> f64 {
        (self.design.data.variables() * lags) as f64 / self.design.steps.len() as f64
    }

    /// Those with most variance first.
    pub fn principal(&self) -> Result<Mat<f64>> {
        let now = self.width();
        Ok(leading(&eigen(self.covariance.submatrix(0, 0, now, now))?.1).to_owned())
    }

    /// Those that the last two steps predict best first (canonical correlation).
    pub fn predictable(&self) -> Result<Mat<f64>> {
        let (now, lags) = (self.width(), self.design.lags.min(2));
        // Shrinking more as steps get scarce turns this gradually into principal components.
        let (past, ridge) = (now * lags, 0.01 + self.scarcity(lags + 1));
        let white = |start, size| {
            whitener(with_ridge(self.covariance.submatrix(start, start, size, size).to_owned(), ridge).as_ref())
        };
        let white_now = white(0, now)?;
        let with_past = product(white_now.as_ref(), self.covariance.submatrix(0, now, now, past));
        let correlation = product(with_past.as_ref(), white(now, past)?.transpose());
        let (_, vectors) = eigen(product(correlation.as_ref(), correlation.transpose()).as_ref())?;
        Ok(leading(&vectors).times(white_now))
    }

    /// The same, for what the past does not predict. A driver is news only once, whatever its delays.
    pub fn surprising(&self) -> Result<Mat<f64>> {
        let (now, lags) = (self.width(), self.design.lags);
        let (past, ridge) = (now * lags, 1e-4 + self.scarcity(lags).powi(2));
        let with_past = self.covariance.submatrix(now, 0, past, now);
        let slopes =
            solve(with_ridge(self.covariance.submatrix(now, now, past, past).to_owned(), ridge).as_ref(), with_past)?;
        let news = self.covariance.submatrix(0, 0, now, now) - product(with_past.transpose(), slopes.as_ref());
        let unit = |i: usize| news[(i, i)].sqrt();
        let scales = faer::Col::from_fn(now, |i| unit(i).recip());
        let scales = scales.as_diagonal();
        let directions = leading(&eigen((scales * news * scales).as_ref())?.1) * scales;
        let count = directions.nrows();
        let earlier = -directions.times(slopes.transpose());
        let by_lag = [directions].into_iter().chain((0..lags).map(|lag| earlier.subcols(lag * now, now).to_owned()));
        let (by_lag, variables) = (Vec::from_iter(by_lag), self.design.data.variables());
        Ok(Mat::from_fn(count, variables * (lags + 1), |k, column| by_lag[column / variables][(k, column % variables)]))
    }
}
