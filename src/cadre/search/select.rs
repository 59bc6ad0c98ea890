//! The shortlist of parents for each variable.

use super::Evidence;
use super::partial::Partial;

/// The columns that may become parents of `variable`: few enough that, with its bends, a set of them is a bit mask.
pub(super) fn candidates(evidence: &Evidence, variable: usize, parents: &[usize]) -> Vec<usize> {
    let (covariance, rules) = (&evidence.covariance, evidence.rules);
    let others: Vec<usize> = (0..covariance.nrows()).filter(|&column| rules.allows(column, variable)).collect();
    let (same_step, earlier) = others.split_at(others.partition_point(|&column| column < rules.variables));
    let least_gain = |column: usize| 0.5 * evidence.prices.of_parent(column, variable) / evidence.samples;

    // Adds to `start`, one at a time, the allowed column that explains most of what is left.
    let forward = |start: &[usize], allowed: &[usize], most: usize| {
        let (mut partial, mut added) = (Partial::new(covariance, &[allowed, start].concat(), variable), Vec::new());
        (0..start.len()).for_each(|at| partial.take(allowed.len() + at));
        let least_gains = Vec::from_iter(allowed.iter().map(|&column| least_gain(column)));
        while added.len() < most {
            let merits = least_gains.iter().enumerate().map(|(at, least)| (at, partial.gain(at) - least));
            let Some((best, _)) = merits.filter(|merit| merit.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            partial.take(best);
            added.push(allowed[best]);
        }
        added
    };

    // Its Markov blanket; its past alone; what its present parents miss; and plain correlates, since a shared
    // child can cancel a parent out of the blanket.
    let (blanket, past, missed) = (forward(&[], &others, 16), forward(&[], earlier, 6), forward(parents, &others, 4));
    let explained = |column: usize| {
        covariance[(column, variable)].powi(2) / covariance[(column, column)] / covariance[(variable, variable)]
    };
    let mut correlates =
        Vec::from_iter(same_step.iter().copied().filter(|&column| explained(column) > least_gain(column)));
    correlates.sort_by(|&a, &b| explained(b).total_cmp(&explained(a)));
    correlates.truncate(8);

    let mut all = [parents, &blanket, &past, &missed, &correlates].concat();
    all.extend(evidence.offers(variable).iter().flat_map(|&(parent, kind)| kind.parents(parent)));
    all.extend(rules.constraints.required(variable).iter().map(|&(cause, lag)| lag * rules.variables + cause));
    all.sort_unstable();
    all.dedup();
    all
}
