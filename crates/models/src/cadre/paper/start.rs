//! The weights that a fit starts from.

use super::{LAG_WEIGHTS, Orders, PaperSettings, initial_weights};
use crate::cadre::problem::Problem;
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::{lagged_rows, moments, solve, with_ridge};
use hindcause_engine::linalg::sequential::{Lu, Times};
use hindcause_engine::nn::{Array, Weights};
use std::collections::BTreeMap;

/// Enough to solve with more regressors than rows.
const RIDGE: f64 = 0.01;
/// The most that the sizes of a variable's same-step weights may add up to. Below 1, the mixing cannot be singular.
const MAX_ROW_SUM: f64 = 0.8;

/// Random networks. Lagged effects start from least squares, and so does the same-step graph under a distance mask.
pub(super) fn weights(
    problem: &Problem,
    orders: Orders,
    steps: &[usize],
    settings: &PaperSettings,
    rng: &mut Rng,
) -> Result<Weights> {
    let n = problem.data.variables();
    let mut weights = initial_weights(n, orders.latents, orders.latent_lags, settings, rng);
    if orders.lags == 0 && problem.constraints.reach().is_none() {
        return Ok(weights);
    }
    let design = lagged_rows(problem.data.values.as_ref(), steps, orders.lags);
    let (mut now, past) = (design.subcols(0, n).to_owned(), design.subcols(n, n * orders.lags));
    let allows = |cause, effect, lag| problem.constraints.allows(cause, effect, lag);
    if orders.lags > 0 {
        let lagged = least_squares(past, now.as_ref(), |column, effect| allows(column % n, effect, 1 + column / n))?;
        now -= past.times(lagged.transpose());
        weights.insert(LAG_WEIGHTS.into(), Array::from_matrix(lagged.as_ref()));
    }
    if problem.constraints.reach().is_some() {
        start_at_graph(
            &mut weights,
            least_squares(now.as_ref(), now.as_ref(), |cause, effect| allows(cause, effect, 0))?,
        );
    }
    Ok(weights)
}

/// The coefficients of each target, in a row, on the features that `allows(feature, target)`.
fn least_squares(
    features: MatRef<f64>,
    targets: MatRef<f64>,
    allows: impl Fn(usize, usize) -> bool,
) -> Result<Mat<f64>> {
    // Targets with the same features share one factorisation.
    let mut groups = BTreeMap::<Vec<usize>, Vec<usize>>::new();
    for target in 0..targets.ncols() {
        let allowed = (0..features.ncols()).filter(|&feature| allows(feature, target)).collect();
        groups.entry(allowed).or_default().push(target);
    }
    let (among, with_targets) = (with_ridge(moments(features, features), RIDGE), moments(features, targets));
    let part = |of: &Mat<f64>, rows: &[usize], columns: &[usize]| {
        Mat::from_fn(rows.len(), columns.len(), |i, j| of[(rows[i], columns[j])])
    };
    let mut coefficients = Mat::zeros(targets.ncols(), features.ncols());
    for (allowed, group) in &groups {
        let solved = solve(part(&among, allowed, allowed).as_ref(), part(&with_targets, allowed, group).as_ref())?;
        for (j, &target) in group.iter().enumerate() {
            allowed.iter().enumerate().for_each(|(i, &feature)| coefficients[(target, feature)] = solved[(i, j)]);
        }
    }
    Ok(coefficients)
}

/// The spatial autoregression x = W x + s of C.2.2: the encoder first applies I - W, and the decoder last undoes it.
///
/// Least squares gives each link in full to both of its directions, which leaves I - W nearly singular on a smooth
/// field. So W is halved.
fn start_at_graph(weights: &mut Weights, fitted: Mat<f64>) {
    let n = fitted.nrows();
    let shares = Vec::from_iter(fitted.row_iter().map(|row| (MAX_ROW_SUM / row.norm_l1()).min(0.5)));
    let unmixing = Mat::from_fn(n, n, |i, j| f64::from(i == j) - shares[i] * fitted[(i, j)]);
    let mut change = |name: &str, to: &dyn Fn(Mat<f64>) -> Mat<f64>| {
        let array = &weights[name];
        let changed = to(Mat::from_fn(array.shape[1], array.shape[2], |i, j| array.at([0, i, j])));
        weights.insert(name.to_owned(), Array::from_matrix(changed.as_ref()));
    };
    change("s_encoder.w0", &|first| first.times(&unmixing));
    change("decoder.w1", &|last| Lu::of(unmixing.as_ref()).inverse().times(last));
}
