//! Shares for several forecasts, from the sums of products of their errors in the folds.

use faer::{Col, Mat, Scale};
use hindcause_engine::linalg::sequential::Times;

/// How fast a forecast's log odds fall with its error relative to the best, for each trial.
const SHARPNESS: f64 = 2.0;
/// The trials at which shares move halfway to the best mix: for all variables, and for one.
const HALFWAY: [f64; 2] = [10.0, 100.0];

/// How much each variable's errors count, given the least that it can reach. None counts for more than a typical one, or
/// a few that were nearly constant in the training rows would choose for all.
pub(super) fn says(least: impl Iterator<Item = f64>) -> Vec<f64> {
    let least = Vec::from_iter(least);
    let mut sorted = least.clone();
    sorted.sort_by(f64::total_cmp);
    let typical = sorted[sorted.len() / 2];
    least.iter().map(|&own| if own > typical { typical / own } else { 1.0 }).collect()
}

/// The shares for all variables. `trials` is the number of windows that fit into the judged rows without overlap.
/// With few, the best mix there says little, and every forecast that did nearly as well as the best gets a share.
pub(super) fn overall(errors: &Mat<f64>, trials: f64) -> Col<f64> {
    let least = errors.diagonal().column_vector().min().unwrap_or(1.0);
    let odds =
        Col::from_fn(errors.nrows(), |at| (-SHARPNESS * (trials + 4.0) * (errors[(at, at)] / least - 1.0)).exp());
    toward_best(&odds / Scale(odds.sum()), errors, trials / (trials + HALFWAY[0]))
}

/// The shares for one variable, which gives less evidence still.
pub(super) fn own(overall: &Col<f64>, errors: &Mat<f64>, trials: f64) -> Col<f64> {
    toward_best(overall.clone(), errors, trials / (trials + HALFWAY[1]))
}

fn toward_best(start: Col<f64>, errors: &Mat<f64>, way: f64) -> Col<f64> {
    let mut best = start.clone();
    // Moves a share from the forecast that hurts most at the margin to the one that helps most.
    for _ in 0..100 {
        let (slopes, all) = (errors.times(&best), 0..best.nrows());
        let by_slope = |a: &usize, b: &usize| slopes[*a].total_cmp(&slopes[*b]);
        let Some((from, to)) = all.clone().filter(|&at| best[at] > 0.0).max_by(by_slope).zip(all.min_by(by_slope))
        else {
            break;
        };
        let curvature = errors[(from, from)] + errors[(to, to)] - 2.0 * errors[(from, to)];
        let moved = if curvature > 0.0 { ((slopes[from] - slopes[to]) / curvature).min(best[from]) } else { 0.0 };
        best[from] -= moved;
        best[to] += moved;
    }
    start * Scale(1.0 - way) + best * Scale(way)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn independent_errors_are_mixed_by_their_precision_and_a_worse_copy_is_dropped() {
        let errors = faer::mat![[1.0, 0.0, 2.0], [0.0, 3.0, 0.0], [2.0, 0.0, 5.0]];
        assert!((overall(&errors, 1e9) - faer::col![0.75, 0.25, 0.0]).norm_max() < 1e-6);
    }
}
