//! Directions along which drivers may start.

use super::Design;
use crate::cadre::constants::{MAX_LATENTS, PASSES, PATTERNS};
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::{eigen, lagged_rows, moments, product, solve, take_rows, whitener, with_ridge};
use hindcause_engine::linalg::sequential::{Times, thin_q};
use std::borrow::Cow;

/// Each method gives directions as rows, which combine the first columns of the design.
pub(super) struct Directions<'a> {
    design: &'a Design<'a>,
    /// For a large field: an orthonormal basis, as columns, of its leading patterns.
    patterns: Option<Mat<f64>>,
    /// Among the patterns, or else the variables, at all lags.
    covariance: Cow<'a, Mat<f64>>,
}

/// As rows, those of these columns that a driver could start along.
fn leading(vectors: &Mat<f64>) -> MatRef<'_, f64> {
    vectors.subcols(0, vectors.ncols().min(MAX_LATENTS)).transpose()
}

impl<'a> Directions<'a> {
    pub fn new(design: &'a Design) -> Self {
        if let Some(covariance) = design.covariance.whole() {
            return Directions { design, patterns: None, covariance: Cow::Borrowed(covariance) };
        }
        let (rng, rows) = (&mut Rng::new(0), take_rows(design.data.values.as_ref(), &design.steps));
        let mut patterns = Mat::from_fn(rows.ncols(), PATTERNS.min(rows.ncols()), |_, _| rng.normal());
        for _ in 0..PASSES {
            patterns = thin_q(rows.transpose().times(rows.times(patterns)).as_ref());
        }
        let lagged = lagged_rows(design.data.values.times(&patterns).as_ref(), &design.steps, design.lags);
        let covariance = Cow::Owned(with_ridge(moments(lagged.as_ref(), lagged.as_ref()), 1e-6));
        Directions { design, patterns: Some(patterns), covariance }
    }

    fn width(&self) -> usize {
        self.covariance.nrows() / (self.design.lags + 1)
    }

    /// The variables at this many lags, for each step.
    fn scarcity(&self, lags: usize) -> f64 {
        (self.design.data.variables() * lags) as f64 / self.design.steps.len() as f64
    }

    fn among_variables(&self, directions: Mat<f64>) -> Mat<f64> {
        if let Some(patterns) = &self.patterns { directions.times(patterns.transpose()) } else { directions }
    }

    /// Those with most variance first.
    pub fn principal(&self) -> Result<Mat<f64>> {
        let now = self.width();
        Ok(self.among_variables(leading(&eigen(self.covariance.submatrix(0, 0, now, now))?.1).to_owned()))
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
        Ok(self.among_variables(leading(&vectors).times(white_now)))
    }

    /// The same, for what the past does not predict. A driver is news only once, whatever its delays.
    pub fn surprising(&self) -> Result<Mat<f64>> {
        let (now, lags) = (self.width(), self.design.lags);
        let (past, ridge) = (now * lags, 1e-4 + self.scarcity(lags).powi(2));
        let with_past = self.covariance.submatrix(now, 0, past, now);
        let slopes =
            solve(with_ridge(self.covariance.submatrix(now, now, past, past).to_owned(), ridge).as_ref(), with_past)?;
        let news = self.covariance.submatrix(0, 0, now, now) - product(with_past.transpose(), slopes.as_ref());
        // Every variable's news counts alike, but a pattern's counts by its size.
        let unit = |i: usize| if self.patterns.is_some() { 1.0 } else { news[(i, i)].sqrt() };
        let scales = faer::Col::from_fn(now, |i| unit(i).recip());
        let scales = scales.as_diagonal();
        let directions = leading(&eigen((scales * news * scales).as_ref())?.1) * scales;
        let count = directions.nrows();
        let earlier = -directions.times(slopes.transpose());
        let by_lag = [directions].into_iter().chain((0..lags).map(|lag| earlier.subcols(lag * now, now).to_owned()));
        let (by_lag, variables) =
            (Vec::from_iter(by_lag.map(|part| self.among_variables(part))), self.design.data.variables());
        Ok(Mat::from_fn(count, variables * (lags + 1), |k, column| by_lag[column / variables][(k, column % variables)]))
    }
}
