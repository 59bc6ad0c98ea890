//! The hidden drivers of a system, in a form that reads the past alone.
//!
//! What the equations leave of each variable is noise, plus the part of the drivers. The leading principal components of
//! those residuals estimate the drivers at each step. A vector autoregression on the last few estimates then stands in
//! for a Kalman filter.

use crate::forecast::panel::spread;
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{by_columns, eigen, lagged_rows, moments, regress, take_rows};
use hindcause_engine::linalg::sequential::Times;

/// With more variables than this, the components come from this many rows.
const LARGEST_EIGENPROBLEM: usize = 512;
/// A component with less than this share of the first one's variance is rounding error.
const NEGLIGIBLE: f64 = 1e-6;
const RIDGE: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Drivers {
    /// From residuals to drivers, as variables by drivers.
    #[serde(with = "by_columns")]
    filter: Mat<f64>,
    /// From all drivers at lag 1, then all at lag 2 and so on, to their next values.
    #[serde(with = "by_columns")]
    dynamics: Mat<f64>,
    /// From those to each variable's next residual, as variables by drivers.
    #[serde(with = "by_columns")]
    loadings: Mat<f64>,
}

/// Up to so many principal components of centred residuals, as weights that give each a variance of 1.
pub(super) fn components(residuals: MatRef<f64>, most: usize) -> Result<Mat<f64>> {
    let (variances, weights) = if residuals.ncols() <= LARGEST_EIGENPROBLEM {
        eigen(moments(residuals, residuals).as_ref())?
    } else {
        let rows = take_rows(residuals, &spread(&Vec::from_iter(0..residuals.nrows()), LARGEST_EIGENPROBLEM));
        let (squares, scores) = eigen(rows.times(rows.transpose()).as_ref())?;
        let mut weights = rows.transpose().times(scores.subcols(0, most.min(rows.nrows())));
        weights.col_iter_mut().zip(&squares).for_each(|(mut own, square)| own /= faer::Scale(square.sqrt()));
        (squares.iter().map(|square| square / rows.nrows() as f64).collect(), weights)
    };
    let count = variances.iter().take(most).take_while(|&&own| own > NEGLIGIBLE * variances[0]).count();
    Ok(Mat::from_fn(residuals.ncols(), count, |variable, k| weights[(variable, k)] / variances[k].sqrt()))
}

impl Drivers {
    /// `steps` are the rows of the residuals that have all their lags.
    pub fn fit(residuals: MatRef<f64>, filter: Mat<f64>, steps: &[usize], lags: usize) -> Result<Drivers> {
        let count = filter.ncols();
        if count == 0 {
            return Ok(Drivers { loadings: filter.clone(), filter, dynamics: Mat::new() });
        }
        let design = lagged_rows(residuals.times(&filter).as_ref(), steps, lags);
        let (now, past) = design.split_at_col(count);
        let dynamics = regress(past, now, RIDGE)?;
        let loadings = regress(past.times(&dynamics).as_ref(), take_rows(residuals, steps).as_ref(), RIDGE)?;
        Ok(Drivers { filter, dynamics, loadings: loadings.transpose().to_owned() })
    }

    pub fn count(&self) -> usize {
        self.filter.ncols()
    }

    pub fn lags(&self) -> usize {
        self.dynamics.nrows().checked_div(self.count()).unwrap_or(0)
    }

    /// The state from which [`Drivers::advance`] starts. `residuals` gives those at a lag, as origins by variables.
    pub fn state(&self, origins: usize, residuals: impl Fn(usize) -> Mat<f64>) -> Mat<f64> {
        let mut state = Mat::zeros(origins, self.dynamics.nrows());
        for lag in 0..self.lags() {
            state.subcols_mut(lag * self.count(), self.count()).copy_from(residuals(lag + 1).times(&self.filter));
        }
        state
    }

    /// Moves the state on by a step, and returns the residuals that are expected there, as origins by variables.
    pub fn advance(&self, state: &mut Mat<f64>) -> Mat<f64> {
        let next = state.times(&self.dynamics);
        *state = faer::concat![[&next, state.subcols(0, state.ncols() - self.count())]];
        next.times(self.loadings.transpose())
    }

    /// Whether its parts fit together, which those from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn is_consistent(&self, variables: usize) -> bool {
        [self.filter.shape(), self.loadings.shape()] == [(variables, self.count()); 2]
            && self.dynamics.shape() == (self.lags() * self.count(), self.count())
            && (self.count() == 0 || self.lags() > 0)
    }
}
