//! Chooses the terms of an equation by forward selection (growing) and then backward elimination (shrinking). The order
//! search does this for thousands of sets of allowed parents, which mostly select the same terms first, so the
//! selections are cached as a tree.

use super::growth::{Branch, Growth, Node};
use super::{Family, Set, members};
use crate::cadre::constants::{MAX_BASIS_TERMS, MAX_PARENTS, ROWS_PER_WEIGHT};
use crate::cadre::search::partial::{Partial, Regression};
use rayon::prelude::*;

/// The cost of an order that leaves out a required parent. It is finite so that two are worse than one.
const UNMET_REQUIREMENT: f64 = 1e9;

impl Family<'_> {
    /// The cheapest terms that growing and then shrinking finds among the `allowed` candidates, with their cost.
    pub fn best(&mut self, allowed: Set) -> (f64, Set) {
        let (cost, set) = self.best_keeping(allowed, self.required & allowed);
        (cost + self.unmet(allowed), set)
    }

    /// The costs that [`Family::best`] gives some families under some allowed sets. Passes over the rows, which take most of
    /// the time, run side by side.
    pub fn best_costs(families: &mut [Family], wanted: &[(usize, Set)]) -> Vec<f64> {
        let shrunk = |&(at, allowed): &(usize, Set)| {
            let kept = families[at].required & allowed;
            families[at].shrunk(allowed, kept)
        };
        let found = Vec::from_iter(wanted.iter().map(shrunk));
        let sets = wanted.iter().zip(&found).map(|(&(at, _), &(_, set))| (at, set));
        let mut unknown = Vec::from_iter(sets.filter(|&(at, set)| families[at].lacks_row_cost(set)));
        unknown.sort_unstable();
        unknown.dedup();
        if unknown.len() > 1 {
            let costs: Vec<_> = unknown.par_iter().map(|&(at, set)| families[at].cost_on_rows(set)).collect();
            unknown
                .into_iter()
                .zip(costs)
                .for_each(|((at, set), cost)| families[at].row_costs.extend(cost.map(|cost| (set, cost))));
        }
        let cost = |(&(at, allowed), (cost, set))| {
            let family: &mut Family = &mut families[at];
            family.row_cost(set).unwrap_or(cost) + family.unmet(allowed)
        };
        wanted.iter().zip(found).map(cost).collect()
    }

    fn unmet(&self, allowed: Set) -> f64 {
        UNMET_REQUIREMENT * f64::from((self.required & !allowed).count_ones())
    }

    /// As [`Family::best`], where the `kept` ones must stay.
    pub fn best_keeping(&mut self, allowed: Set, kept: Set) -> (f64, Set) {
        let (cost, set) = self.shrunk(allowed, kept);
        // Only the best set under the Gaussian cost is scored under the full model of the noise, which takes a pass
        // over the rows. That is accurate enough to compare orders.
        (self.row_cost(set).unwrap_or(cost), set)
    }

    /// Growth is greedy, so it can take two terms where one would do. This bans each chosen candidate in turn, and
    /// keeps any better set that growth then finds.
    pub fn improved(&mut self, mut allowed: Set) -> Set {
        let required = self.required & allowed;
        let (mut cost, mut set) = self.shrunk(allowed, required);
        loop {
            let rivals = members(set & self.all_parents() & !required)
                .map(|term| (self.shrunk(allowed & !(1 << term), required), term));
            match rivals.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
                Some((rival, term)) if rival.0 < cost => ((cost, set), allowed) = (rival, allowed & !(1 << term)),
                _ => return set,
            }
        }
    }

    pub(super) fn shrunk(&mut self, allowed: Set, kept: Set) -> (f64, Set) {
        let mut growth = std::mem::take(&mut self.growth);
        let (node, grown) = self.grow(&mut growth, allowed, kept);
        let best = *growth.nodes[node].shrunk.get_or_insert_with(|| self.shrink(grown, kept));
        self.growth = growth;
        best
    }

    /// Forward selection uses the moments of all regimes together, which is cheap, and half the penalties. Backward
    /// elimination then applies the full cost.
    fn grow(&self, growth: &mut Growth, allowed: Set, kept: Set) -> (usize, Set) {
        let (barred, mut set) = (self.all_parents() & !allowed, kept);
        // The regression is set up only once the selection leaves the cached tree. It is paired with the terms that it
        // holds.
        let mut partial = None;
        let mut expand = |growth: &mut Growth, set: Set| {
            let (partial, taken) = partial.get_or_insert_with(|| (Partial::of_all(&self.pooled), 0));
            self.features(set & !std::mem::replace(taken, set)).for_each(|feature| partial.take(feature));
            self.expand(growth, set, partial)
        };
        let mut node = growth.roots.iter().find(|root| root.0 == kept).map(|root| root.1).unwrap_or_else(|| {
            let node = expand(growth, kept);
            growth.roots.push((kept, node));
            node
        });
        while let Some(at) = growth.nodes[node].branches.clone().find(|&at| growth.branches[at].added & barred == 0) {
            set |= growth.branches[at].added;
            node = growth.branches[at].node.unwrap_or_else(|| expand(growth, set));
            growth.branches[at].node = Some(node);
        }
        (node, set)
    }

    /// Adds the node of a set that `partial` has taken.
    fn expand(&self, Growth { nodes, branches, .. }: &mut Growth, set: Set, partial: &Partial) -> usize {
        let (parents, samples, start) = (self.all_parents(), self.evidence.samples, branches.len());
        let (weights, most_weights) = (self.weights(set), samples as usize / ROWS_PER_WEIGHT);
        let has_room = |new: Set| {
            let count = |kind: Set| ((set | new) & kind).count_ones() as usize;
            count(parents) <= MAX_PARENTS
                && count(!parents) <= MAX_BASIS_TERMS
                && weights + self.weights(new) <= most_weights
        };
        for (at, term) in self.terms.iter().enumerate().rev().filter(|&(at, _)| set >> at & 1 == 0) {
            let added = term.brings & !set;
            if !has_room(added) {
                continue;
            }
            let share = if at < self.candidates.len() {
                partial.gain(at)
            } else {
                partial.joint_gain(&Vec::from_iter(self.features(added)))
            };
            let merit = share * samples - self.penalty(added);
            branches.extend((share * samples > self.hurdle(added)).then_some(Branch { added, merit, node: None }));
        }
        branches[start..].sort_by(|a, b| b.merit.total_cmp(&a.merit));
        nodes.push(Node { branches: start..branches.len(), shrunk: None });
        nodes.len() - 1
    }

    fn weights(&self, set: Set) -> usize {
        members(set).map(|term| self.terms[term].features.len()).sum()
    }

    /// Drops one term after another, for as long as one gains less than its hurdle.
    fn shrink(&mut self, mut set: Set, kept: Set) -> (f64, Set) {
        if self.regimes.len() == 1 && set & !self.all_parents() == 0 {
            return self.shrink_plain(set, kept);
        }
        let mut cost = self.gaussian_cost(set);
        loop {
            let without = |gone: usize| {
                members(set).filter(|&term| self.terms[term].brings >> gone & 1 == 0).map(|term| 1 << term).sum()
            };
            let smaller: Vec<Set> = members(set & !kept).map(without).collect();
            let judged = |smaller: Set| {
                (self.gaussian_cost(smaller) + self.penalty(set ^ smaller) - self.hurdle(set ^ smaller), smaller)
            };
            match smaller.into_iter().map(judged).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((judged, smaller)) if judged < cost => (cost, set) = (self.gaussian_cost(smaller), smaller),
                _ => return (cost, set),
            }
        }
    }

    /// With one regime and no basis terms, one sweep of the covariance matrix gives the loss from dropping each parent.
    fn shrink_plain(&self, mut set: Set, kept: Set) -> (f64, Set) {
        let (parents, half) = (Vec::from_iter(members(set)), 0.5 * self.evidence.samples);
        let mut regression = Regression::new(&self.pooled, &parents);
        loop {
            let droppable = parents.iter().enumerate().filter(|&(_, &term)| (set & !kept) >> term & 1 == 1);
            let savings =
                droppable.map(|(at, &term)| (self.terms[term].penalty.hurdle - half * regression.loss(at).ln_1p(), at));
            let Some((_, at)) = savings.filter(|saving| saving.0 > 0.0).min_by(|a, b| b.0.total_cmp(&a.0)) else {
                return (half * regression.unexplained().ln() + self.penalty(set), set);
            };
            regression.toggle(at);
            set ^= 1 << parents[at];
        }
    }
}
