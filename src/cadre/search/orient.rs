//! Decides which same-step edges of a structure have a direction that the data support.
//!
//! An edge has one when background knowledge gives it, when reversing it fits clearly worse, when it is part of a clear
//! collider, or when Meek's rules derive it from such edges.

use super::Evidence;
use super::family::Family;
use crate::cadre::structure::Structure;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The log likelihood by which a collider must beat its absence: odds of twenty to one.
const CLEAR_COLLIDER: f64 = 3.0;

/// What the data say about the directions of a structure's links, each of which is a parent and its child.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct Directions {
    pub known: BTreeSet<(usize, usize)>,
    /// The links that could be reversed, each after what that would lose of the log likelihood of a step; least first.
    pub reversals: Vec<(f64, (usize, usize))>,
}

pub(in crate::cadre) fn directions(structure: &Structure, evidence: &Evidence) -> Directions {
    let parents = |column: usize| structure.equations.get(column).map_or(&[][..], |equation| &equation.parents);
    let adjacent = |a: usize, b: usize| parents(a).contains(&b) || parents(b).contains(&a);
    let is_reversible =
        |&(cause, effect): &(usize, usize)| cause < structure.variables() && evidence.rules.allows(effect, cause);
    let with_costs = |(cause, effect)| {
        let candidates = [cause, effect].map(|own: usize| evidence.candidates_of(&structure.equations[own]));
        ((cause, effect), costs_of_reversing(evidence, cause, effect, candidates.concat()))
    };
    let costs: BTreeMap<_, _> =
        Vec::from_iter(structure.links().filter(is_reversible)).into_par_iter().map(with_costs).collect();
    let is_evident = |&(cause, effect): &(usize, usize)| {
        let in_collider = parents(effect).iter().any(|&other| other != cause && !adjacent(other, cause));
        costs.get(&(cause, effect)).is_none_or(|&[by_noise, in_all]| {
            by_noise > evidence.prices.of_direction() || in_collider && in_all > CLEAR_COLLIDER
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
            // The rules take for granted that there is no other collider, which weak evidence may not bear out.
            let is_clear = costs[&(cause, effect)][1] > CLEAR_COLLIDER;
            !known(cause, effect) && (would_cycle || (would_collide || either) && is_clear)
        };
        let derived: Vec<_> = costs.keys().copied().filter(follows).collect();
        if derived.is_empty() {
            return Directions { known: directed, reversals };
        }
        directed.extend(derived);
    }
}

/// How much the pair loses if its edge is reversed. First when both have all the `shared` parents: for linear edges
/// and Gaussian noise of constant variance, that is exactly nothing. Then when each may choose among those.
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
