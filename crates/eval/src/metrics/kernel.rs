//! Whether the estimated drivers span the true ones, whatever their axes.

use super::align::complete_steps;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{column_scales, solve, standardised, take_rows, with_ridge};
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::Series;

/// Neighbouring rows are alike, so whole stretches are held out: every second one of these.
const BLOCKS: usize = 20;
/// The most rows that are fitted, and the most that are scored.
const MAX_ROWS: [usize; 2] = [1000, 4000];
const RIDGE: f64 = 0.1;

/// The mean R² of the true drivers on held-out rows, as Gaussian-kernel ridge regression predicts them from the
/// estimated ones. `None` without true drivers, or with fewer than 20 complete rows.
pub fn kernel_r2(found: &Series, truth: &Series) -> Result<Option<f64>> {
    let steps = complete_steps(found, truth)?;
    if truth.names().is_empty() || steps.len() < BLOCKS {
        return Ok(None);
    }
    let [inputs, targets] = [found, truth].map(|series| {
        standardised(Mat::from_fn(steps.len(), series.names().len(), |row, k| series.row(steps[row])[k]).as_ref())
    });
    let [fitted, held_out] = [0, 1].map(|side| {
        let rows = Vec::from_iter((0..steps.len()).filter(|row| row * BLOCKS / steps.len() % 2 == side));
        Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(MAX_ROWS[side])))
    });
    // The mean squared distance between two rows.
    let width = 2.0 * inputs.ncols().max(1) as f64;
    let kernel = |rows: &[usize]| {
        Mat::from_fn(rows.len(), fitted.len(), |a, b| {
            let distance: f64 = inputs.col_iter().map(|column| (column[rows[a]] - column[fitted[b]]).powi(2)).sum();
            (-distance / width).exp()
        })
    };
    let weights = solve(with_ridge(kernel(&fitted), RIDGE).as_ref(), take_rows(targets.as_ref(), &fitted).as_ref())?;
    let actual = take_rows(targets.as_ref(), &held_out);
    let errors = kernel(&held_out).times(weights) - &actual;
    let unexplained = errors.col_iter().zip(column_scales(actual.as_ref()));
    let unexplained = unexplained.map(|(errors, (_, sd))| errors.squared_norm_l2() / held_out.len() as f64 / (sd * sd));
    Ok(Some(1.0 - unexplained.sum::<f64>() / targets.ncols() as f64))
}
