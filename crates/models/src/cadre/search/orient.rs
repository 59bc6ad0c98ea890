//! Decides which same-step edges of a structure have a direction that the data support.
//!
//! An edge has one when background knowledge gives it, when reversing it fits clearly worse, when it is part of a clear
//! collider, or when Meek's rules derive it from such edges.

use super::family::Family;
use super::{Evidence, logistic};
use crate::cadre::constants::{CLEAR_COLLIDER, ODDS_FOR_A_CATEGORY};
use crate::cadre::structure::Structure;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// What the data say about the directions of a structure's links, each of which is a parent and its child.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct Directions {
    pub known: BTreeSet<(usize, usize)>,
    /// The links that could be reversed, each paired with the log likelihood per step that reversing it would lose. The
    /// smallest loss is first.
    pub reversals: Vec<(f64, (usize, usize))>,
}

pub(in crate::cadre) fn directions(structure: &Structure, evidence: &Evidence) -> Directions {
    let discrete = evidence.rules.discrete;
    let parents = |column: usize| structure.equations.get(column).map_or(&[][..], |equation| &equation.parents);
    let adjacent = |a: usize, b: usize| parents(a).contains(&b) || parents(b).contains(&a);
    let is_reversible =
        |&(cause, effect): &(usize, usize)| cause < structure.variables() && evidence.rules.allows(effect, cause);
    let with_costs = |(cause, effect)| {
        let [causes, effects] = [cause, effect].map(|own| discrete.indicators(own));
        let involved = [cause, effect].into_iter().chain(causes.clone()).chain(effects.clone());
        let shared = involved.flat_map(|own| evidence.candidates_of(&structure.equations[own])).collect();
        let costs = match () {
            _ if discrete.are_siblings(cause, effect) => [0.0; 2],
            _ if !causes.is_empty() => [advantage_as_cause(evidence, &causes, effect, shared) + ODDS_FOR_A_CATEGORY; 2],
            _ if !effects.is_empty() => {
                [-advantage_as_cause(evidence, &effects, cause, shared) - ODDS_FOR_A_CATEGORY; 2]
            }
            _ => costs_of_reversing(evidence, cause, effect, shared),
        };
        ((cause, effect), costs)
    };
    let costs: BTreeMap<_, _> =
        Vec::from_iter(structure.links().filter(is_reversible)).into_par_iter().map(with_costs).collect();
    let is_evident = |&(cause, effect): &(usize, usize)| {
        let in_collider = parents(effect).iter().any(|&other| other != cause && !adjacent(other, cause));
        costs.get(&(cause, effect)).is_none_or(|&[by_noise, in_all]| {
            by_noise > evidence.penalties.of_direction() || in_collider && in_all > CLEAR_COLLIDER
        })
    };
    let mut directed: BTreeSet<_> = structure.links().filter(is_evident).collect();
    let mut reversals = Vec::from_iter(costs.iter().map(|(&link, costs)| (costs[1] / evidence.samples, link)));
    reversals.sort_by(|a, b| a.0.total_cmp(&b.0));
    loop {
        let follows = |&(cause, effect): &(usize, usize)| {
            let known = |from: usize, to: usize| directed.contains(&(from, to));
            let would_collide =
                parents(cause).iter().any(|&earlier| known(earlier, cause) && !adjacent(earlier, effect));
            let would_cycle = parents(effect).iter().any(|&between| known(cause, between) && known(between, effect));
            let colliding: Vec<usize> = parents(effect)
                .iter()
                .copied()
                .filter(|&other| known(other, effect) && adjacent(other, cause))
                .collect();
            let either = colliding.iter().any(|&a| colliding.iter().any(|&b| a != b && !adjacent(a, b)));
            // Meek's first and third rules assume that all colliders have been found. With weak evidence that may be
            // false, so the collider that they rule out must also fit clearly worse.
            let is_clear = costs[&(cause, effect)][1] > CLEAR_COLLIDER;
            !known(cause, effect) && (would_cycle || (would_collide || either) && is_clear)
        };
        let derived: Vec<_> = costs.keys().copied().filter(follows).collect();
        if derived.is_empty() {
            directed.retain(|&link| {
                !costs.contains_key(&link) || !may_be_measurement_noise(evidence, structure, link.0, link.1)
            });
            return Directions { known: directed, reversals };
        }
        directed.extend(derived);
    }
}

/// Whether noise in the measurement of `effect` could be all that is behind its arrow. A noisy variable is predicted well
/// from its own later effects, which gives a loop with positive feedback. The last values of the two cannot then tell
/// an arrow from shared noise, so they are free, and the arrow must win on other evidence.
fn may_be_measurement_noise(evidence: &Evidence, structure: &Structure, cause: usize, effect: usize) -> bool {
    let last_values = [cause, effect].map(|variable| structure.variables() + variable);
    let feedback = structure.equations[cause].weight(last_values[1]) * structure.equations[effect].weight(cause);
    if feedback <= 0.0 || !evidence.may_follow(cause, effect) {
        return false;
    }
    let mut candidates = evidence.candidates_of(&structure.equations[effect]);
    candidates.extend(last_values.into_iter().chain([evidence.innovation_of(cause)]));
    candidates.sort_unstable();
    candidates.dedup();
    let mut family = Family::new(evidence, effect, candidates, evidence.offers(effect));
    let (all, arrow, free) = (family.all_parents(), family.only(cause), last_values.map(|own| family.only(own)));
    let kept = free[0] | free[1];
    family.best_keeping(all, kept | arrow).0 > family.best_keeping(all ^ arrow, kept).0
}

/// By how much the log likelihood favours a column of categories as the cause of another variable, and not as its
/// effect. Its `indicators` are reversed all together. Both models have the `shared` parents and equally many weights.
fn advantage_as_cause(evidence: &Evidence, indicators: &[usize], other: usize, mut shared: Vec<usize>) -> f64 {
    let Some(rows) = &evidence.rows else { return 0.0 };
    let is_own = |column: usize| column == other || indicators.contains(&column);
    shared.retain(|&candidate| !is_own(evidence.as_innovation(candidate).map_or(candidate, |own| own.column)));
    shared.sort_unstable();
    shared.dedup();
    let mut family = Family::new(evidence, other, [&shared[..], indicators].concat(), &[]);
    let (all, links) = (family.all_parents(), indicators.iter().map(|&own| family.only(own)).sum());
    let as_cause =
        family.best_keeping(all ^ links, all ^ links).0 - family.best_keeping(all, all).0 + family.penalty(links);
    let classes = evidence.rules.discrete.classes(indicators, &rows.steps);
    let regressors = Vec::from_iter([other].into_iter().chain(shared).map(|candidate| evidence.values(candidate)));
    as_cause - (logistic::cost(&classes, &regressors[1..]) - logistic::cost(&classes, &regressors))
}

/// The penalised log likelihood that is lost by reversing an edge, in two comparisons. In the first, both variables
/// keep all the `shared` parents, so the loss is exactly zero for linear edges and Gaussian noise of constant variance.
/// In the second, each variable selects its own parents among those.
fn costs_of_reversing(evidence: &Evidence, cause: usize, effect: usize, mut shared: Vec<usize>) -> [f64; 2] {
    shared.retain(|&parent| parent != cause && parent != evidence.innovation_of(cause));
    shared.sort_unstable();
    shared.dedup();
    let costs_of_link = |from: usize, to: usize| {
        let mut family = Family::new(evidence, to, [&shared[..], &[from]].concat(), evidence.offers(to));
        let (all, link) = (family.all_parents(), family.only(from));
        let allowed = shared
            .iter()
            .filter(|&&column| evidence.as_innovation(column).is_some() || evidence.rules.allows(column, to))
            .map(|&column| family.only(column));
        let allowed = allowed.fold(link, |set, member| set | member);
        let mut cost = |allowed, kept| family.best_keeping(allowed, kept).0;
        [cost(all, all) - cost(all ^ link, all ^ link), cost(allowed, link) - cost(allowed ^ link, 0)]
    };
    let (reversed, present) = (costs_of_link(effect, cause), costs_of_link(cause, effect));
    [0, 1].map(|way| reversed[way] - present[way])
}
