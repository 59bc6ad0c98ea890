//! The shortlist of parents for each variable.

use super::Evidence;
use super::partial::Partial;
use std::ops::Range;

/// The columns that may become parents of `variable`: few enough that, with its bends, a set of them is a bit mask.
pub(super) fn candidates(evidence: &Evidence, variable: usize, parents: &[usize]) -> Vec<usize> {
    let (rules, near) = (evidence.rules, evidence.rules.constraints.neighbours(variable));
    let lags = 0..evidence.covariance.width() / rules.variables;
    let at_all_lags = lags.flat_map(|lag| near.clone().map(move |cause| lag * rules.variables + cause));
    // From here on a column goes by its number in this list: first those that are allowed, then the present parents.
    let mut columns = Vec::from_iter(at_all_lags.filter(|&column| rules.allows(column, variable)));
    let (same_step, allowed) = (columns.partition_point(|&column| column < rules.variables), columns.len());
    columns.extend(parents);
    let least_gains = Vec::from_iter(
        columns.iter().map(|&column| 0.5 * evidence.prices.of_parent(column, variable) / evidence.samples),
    );
    let (covariance, mut places) = evidence.covariance.covering([&columns[..], &[variable]].concat());
    let target = places.pop().expect("the variable is last");

    // Adds to those that are `taken`, one at a time, the `offered` column that explains most of what is left.
    let forward = |offered: Range<usize>, taken: usize, most: usize| {
        let (mut partial, mut added) =
            (Partial::new(&covariance, &places[offered.start..offered.end + taken], target), Vec::new());
        (0..taken).for_each(|at| partial.take(offered.len() + at));
        while added.len() < most {
            let merits =
                least_gains[offered.clone()].iter().enumerate().map(|(at, least)| (at, partial.gain(at) - least));
            let Some((best, _)) = merits.filter(|merit| merit.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            partial.take(best);
            added.push(offered.start + best);
        }
        added
    };

    // Its Markov blanket; its past alone; what its present parents miss; and plain correlates, since a shared
    // child can cancel a parent out of the blanket.
    let (blanket, past, missed) =
        (forward(0..allowed, 0, 16), forward(same_step..allowed, 0, 6), forward(0..allowed, parents.len(), 4));
    let explained = |at: usize| {
        covariance[(places[at], target)].powi(2) / covariance[(places[at], places[at])] / covariance[(target, target)]
    };
    let mut correlates = Vec::from_iter((0..same_step).filter(|&at| explained(at) > least_gains[at]));
    correlates.sort_by(|&a, &b| explained(b).total_cmp(&explained(a)));
    correlates.truncate(8);

    let mut all = Vec::from_iter([blanket, past, missed, correlates].concat().into_iter().map(|at| columns[at]));
    all.extend(parents);
    all.extend(evidence.offers(variable).iter().flat_map(|&(parent, kind)| kind.parents(parent)));
    all.extend(rules.constraints.required(variable).iter().map(|&(cause, lag)| lag * rules.variables + cause));
    all.sort_unstable();
    all.dedup();
    all
}
