//! Forward selection, and the shortlist of parents that it gives each variable.

use super::Evidence;
use faer::Mat;

/// Adds to `start`, one at a time, the allowed column that explains most of what is left of `target`. Stops after
/// `most`, or when none would explain the share `min_gain`. Returns only the additions.
pub(super) fn forward(
    covariance: &Mat<f64>,
    target: usize,
    start: &[usize],
    allowed: &[usize],
    most: usize,
    min_gain: f64,
) -> Vec<usize> {
    let columns = [start, allowed, &[target]].concat();
    let last = columns.len() - 1;
    let with_all = |column: usize| -> Vec<f64> {
        let covariances = covariance.col_as_slice(column);
        columns.iter().map(|&other| covariances[other]).collect()
    };
    // What remains of each column's variance, and of its covariance with the target, given those taken.
    let (mut variance, mut shared): (Vec<f64>, _) =
        (columns.iter().map(|&column| covariance[(column, column)]).collect(), with_all(target));
    let (mut factors, mut added): (Vec<Vec<f64>>, _) = (Vec::new(), Vec::new());
    for round in 0..start.len() + most {
        let is_new = |&i: &usize| variance[i] > 1e-10 * covariance[(columns[i], columns[i])];
        let gains = (start.len()..last).filter(is_new).map(|i| (i, shared[i] * shared[i] / variance[i]));
        let next = match gains.max_by(|a, b| a.1.total_cmp(&b.1)) {
            _ if round < start.len() && is_new(&round) => round,
            _ if round < start.len() => continue,
            Some((best, gain)) if gain > min_gain * variance[last] => best,
            _ => break,
        };
        let mut factor = with_all(columns[next]);
        for earlier in &factors {
            factor.iter_mut().zip(earlier).for_each(|(value, part)| *value -= part * earlier[next]);
        }
        let scale = variance[next].sqrt().recip();
        factor.iter_mut().for_each(|value| *value *= scale);
        for i in 0..=last {
            variance[i] -= factor[i] * factor[i];
            shared[i] -= factor[i] * factor[last];
        }
        variance[next] = 0.0;
        factors.push(factor);
        added.extend((round >= start.len()).then_some(columns[next]));
    }
    added
}

/// The columns that may become parents of `variable`: at most [`super::MAX_PARENTS`] + 34, so that a set of them is a bit mask.
pub(super) fn candidates(evidence: &Evidence, variables: usize, variable: usize, parents: &[usize]) -> Vec<usize> {
    let (covariance, min_gain) = (&evidence.covariance, 0.5 * evidence.penalty / evidence.samples);
    let others: Vec<usize> = (0..covariance.nrows()).filter(|&column| column != variable).collect();
    let (same_step, earlier) = others.split_at(variables - 1);

    // Its Markov blanket; its past alone; what its present parents miss; and plain correlates, since a shared
    // child can cancel a parent out of the blanket.
    let blanket = forward(covariance, variable, &[], &others, 16, min_gain);
    let past = forward(covariance, variable, &[], earlier, 6, min_gain);
    let missed = forward(covariance, variable, parents, &others, 4, min_gain);
    let explained = |column: usize| {
        covariance[(column, variable)].powi(2) / covariance[(column, column)] / covariance[(variable, variable)]
    };
    let mut correlates: Vec<usize> = same_step.iter().copied().filter(|&column| explained(column) > min_gain).collect();
    correlates.sort_by(|&a, &b| explained(b).total_cmp(&explained(a)));
    correlates.truncate(8);

    let mut all = [parents, &blanket, &past, &missed, &correlates].concat();
    all.sort_unstable();
    all.dedup();
    all
}
