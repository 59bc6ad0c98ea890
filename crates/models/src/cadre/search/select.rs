//! The shortlist of parents for each variable.

use super::Evidence;
use super::partial::Partial;
use crate::cadre::constants::{CORRELATES, MAX_PARENTS, WIDE};
use crate::cadre::structure::Equation;
use faer::Mat;
use std::collections::BTreeSet;
use std::ops::Range;

/// The candidates for the equation of `variable`: columns that may become its parents, and then innovations that may
/// enter it. There are so few that any subset of them and of the basis terms fits into one bit mask.
pub(super) fn candidates(evidence: &Evidence, variable: usize, so_far: &Equation) -> Vec<usize> {
    let parents = &so_far.parents;
    let (rules, near) = (evidence.rules, evidence.rules.constraints.neighbours(variable));
    let lags = 0..evidence.covariance.width() / rules.variables;
    let at_all_lags = lags.flat_map(|lag| near.clone().map(move |cause| lag * rules.variables + cause));
    let mut columns = Vec::from_iter(at_all_lags.filter(|&column| rules.allows(column, variable)));
    if let Some(all) = evidence.covariance.whole().filter(|_| columns.len() > WIDE[0]) {
        columns = promising(all, &columns, parents, variable);
    }
    // From here on a column goes by its number in this list: first those that are allowed, then the present parents.
    let (same_step, allowed) = (columns.partition_point(|&column| column < rules.variables), columns.len());
    columns.extend(parents);
    let least_gains = Vec::from_iter(
        columns.iter().map(|&column| 0.5 * evidence.penalties.of_parent(column, variable).cost / evidence.samples),
    );
    let (covariance, mut places) = evidence.covariance.covering([&columns[..], &[variable]].concat());
    let target = places.pop().expect("the variable is last");
    let untouched = Partial::new(&covariance, &places, target);

    // Adds to the first `taken` of its parents, one at a time, the `offered` column that explains most of what is left.
    let forward = |offered: Range<usize>, taken: usize, most: usize| {
        let mut partial = untouched.clone();
        (0..taken).for_each(|at| partial.take(allowed + at));
        let next = || partial.best(offered.clone(), &least_gains).inspect(|&best| partial.take(best));
        Vec::from_iter(std::iter::from_fn(next).take(most))
    };

    // The shortlist joins three forward selections: among all columns, which estimates the Markov blanket; among the
    // lagged ones; and among all columns given the present parents. It also has the strongest marginal correlates,
    // since conditioning on a common child can hide a parent.
    let (blanket, past, missed) =
        (forward(0..allowed, 0, 16), forward(same_step..allowed, 0, 6), forward(0..allowed, parents.len(), 4));
    let mut correlates = strongest(&untouched, same_step, CORRELATES);
    correlates.retain(|&at| untouched.gain(at) > least_gains[at]);

    // The lagged columns whose innovations it may follow: those that it reads now, and its own last value.
    let mut lagged =
        Vec::from_iter(so_far.followed().chain([rules.variables + variable]).chain(parents.iter().copied()));
    let mut seen = BTreeSet::new();
    let has_innovation = |column| {
        (rules.variables..evidence.covariance.width()).contains(&column) && evidence.may_follow(column, variable)
    };
    lagged.retain(|&column| has_innovation(column) && seen.insert(column));
    lagged.truncate(MAX_PARENTS);

    let mut all = Vec::from_iter([blanket, past, missed, correlates].concat().into_iter().map(|at| columns[at]));
    all.extend(parents);
    all.extend(evidence.offers(variable).iter().flat_map(|&(parent, kind)| kind.parents(parent)));
    all.extend(rules.constraints.required(variable).iter().map(|&(cause, lag)| lag * rules.variables + cause));
    // The innovations that it follows now, those of its same-step candidates, and those that are closest to its own.
    let mut sharers = evidence.shared_variances(variable);
    let is_near = |&(share, other): &(f64, usize)| {
        share > 0.5 * evidence.penalties.of_innovation(other, variable).cost / evidence.samples
    };
    let is_present = |other: usize| so_far.innovation_weight(other).is_some();
    sharers.retain(|sharer| is_present(sharer.1) || all.contains(&sharer.1) || is_near(sharer));
    let rank = |other: usize| (is_present(other), parents.contains(&other), all.contains(&other));
    sharers.sort_by(|a, b| rank(b.1).cmp(&rank(a.1)).then(b.0.total_cmp(&a.0)));
    sharers.truncate(MAX_PARENTS);
    all.extend(sharers.iter().map(|sharer| sharer.1).take(CORRELATES));
    all.extend(sharers.iter().map(|sharer| evidence.innovation_of(sharer.1)));
    all.extend(lagged.iter().map(|&column| evidence.innovation_of(column)));
    all.sort_unstable();
    all.dedup();
    all
}

/// Those of the first `count` columns that would each explain most, in no order.
fn strongest(partial: &Partial, count: usize, most: usize) -> Vec<usize> {
    let mut gains = Vec::from_iter((0..count).map(|at| (partial.gain(at), at)));
    if count > most {
        gains.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    }
    gains.into_iter().take(most).map(|(_, at)| at).collect()
}

/// The columns that say most about the variable by themselves, or beside its present parents, in rising order.
fn promising(covariance: &Mat<f64>, columns: &[usize], parents: &[usize], variable: usize) -> Vec<usize> {
    let mut partial = Partial::new(covariance, &[columns, parents].concat(), variable);
    let mut kept = strongest(&partial, columns.len(), WIDE[1]);
    (0..parents.len()).for_each(|at| partial.take(columns.len() + at));
    kept.extend(strongest(&partial, columns.len(), WIDE[1]));
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|at| columns[at]).collect()
}
