//! Local search over causal orders: move one variable at a time to its best place, then shake a neighbourhood of
//! the order and settle again, keeping the result if it is better.

use super::family::{Family, Set};
use crate::base::random::Rng;
use crate::cadre::structure::Structure;
use std::collections::VecDeque;

/// Differences of cost below this are rounding.
const TOLERANCE: f64 = 1e-4;
/// Shaking stops when twice for each variable, and at least this often, it has gained no more than the second.
const MIN_PATIENCE: usize = 100;
const WORTHWHILE: f64 = 1.0;

struct Search<'a> {
    families: Vec<Family<'a>>,
    /// For each variable, those that it is a same-step candidate of, or that are its own.
    neighbours: Vec<Vec<usize>>,
    order: Vec<usize>,
    position: Vec<usize>,
    /// The cost and the parents of each variable in this order.
    chosen: Vec<(f64, Set)>,
}

/// Without `shakes`, the order stays as it is.
pub(super) fn search(families: Vec<Family>, order: Vec<usize>, shakes: Option<usize>, rng: &mut Rng) -> Structure {
    let variables = order.len();
    let mut neighbours = vec![Vec::new(); variables];
    for (variable, family) in families.iter().enumerate() {
        for &candidate in family.candidates.iter().filter(|&&candidate| candidate < variables) {
            if !neighbours[variable].contains(&candidate) {
                neighbours[variable].push(candidate);
                neighbours[candidate].push(variable);
            }
        }
    }
    let mut search = Search { families, neighbours, position: vec![0; variables], order, chosen: Vec::new() };
    search.index();
    search.chosen = (0..variables).map(|variable| search.best(variable)).collect();
    if shakes.is_some() {
        search.settle(rng.permutation(variables).into());
    }
    let (mut left, mut in_vain) = (shakes.unwrap_or(0), 0);
    while left > 0 && in_vain < MIN_PATIENCE.max(2 * variables) {
        let (order, chosen, cost) = (search.order.clone(), search.chosen.clone(), search.cost());
        let shaken = search.shake(rng);
        search.settle(shaken);
        (left, in_vain) = (left - 1, if search.cost() < cost - WORTHWHILE { 0 } else { in_vain + 1 });
        if search.cost() > cost + TOLERANCE {
            (search.order, search.chosen) = (order, chosen);
            search.index();
        }
    }
    let equations =
        search.families.iter().zip(&search.chosen).map(|(family, &(_, set))| family.equation(set)).collect();
    Structure { order: search.order, equations }
}

impl Search<'_> {
    fn index(&mut self) {
        self.order.iter().enumerate().for_each(|(position, &variable)| self.position[variable] = position);
    }

    fn cost(&self) -> f64 {
        self.chosen.iter().map(|(cost, _)| cost).sum()
    }

    /// The candidates that are lagged or come earlier.
    fn allowed(&self, variable: usize) -> Set {
        let precedes =
            |candidate: usize| self.position.get(candidate).is_none_or(|&position| position < self.position[variable]);
        self.families[variable]
            .candidates
            .iter()
            .enumerate()
            .fold(0, |set, (bit, &candidate)| set | Set::from(precedes(candidate)) << bit)
    }

    fn best(&mut self, variable: usize) -> (f64, Set) {
        let allowed = self.allowed(variable);
        self.families[variable].best(allowed)
    }

    fn only(&self, variable: usize, candidate: usize) -> Set {
        self.families[variable].only(candidate)
    }

    fn are_linked(&self, a: usize, b: usize) -> bool {
        (self.chosen[a].1 & self.only(a, b)) | (self.chosen[b].1 & self.only(b, a)) != 0
    }

    /// Moves `variable` to just after another one, or to the front. Returns those whose parents changed.
    fn place(&mut self, variable: usize, after: Option<usize>) -> Vec<usize> {
        let from = self.position[variable];
        let to = after.map_or(0, |other| self.position[other] + usize::from(self.position[other] < from));
        self.order.remove(from);
        self.order.insert(to, variable);
        self.index();
        let mut affected = [&self.neighbours[variable][..], &[variable]].concat();
        affected.retain(|&other| {
            let best = self.best(other);
            std::mem::replace(&mut self.chosen[other], best).1 != best.1
        });
        affected
    }

    /// Slides `variable` from the front past each of its neighbours. Returns the best place, if it is not there now.
    fn better_place(&mut self, variable: usize) -> Option<Option<usize>> {
        let mut neighbours = self.neighbours[variable].clone();
        neighbours.sort_by_key(|&other| self.position[other]);
        let mut own = neighbours.iter().fold(self.allowed(variable), |set, &other| set & !self.only(variable, other));
        let (mut others, mut present) = (0.0, self.families[variable].best(own).0);
        let mut best = (present, None);
        for other in neighbours {
            let (allowed, bit) = (self.allowed(other), self.only(other, variable));
            others += self.families[other].best(allowed & !bit).0 - self.families[other].best(allowed | bit).0;
            own |= self.only(variable, other);
            let cost = others + self.families[variable].best(own).0;
            if self.position[other] < self.position[variable] {
                present = cost;
            }
            if cost < best.0 {
                best = (cost, Some(other));
            }
        }
        (best.0 < present - TOLERANCE).then_some(best.1)
    }

    fn settle(&mut self, mut queue: VecDeque<usize>) {
        while let Some(variable) = queue.pop_front() {
            let Some(after) = self.better_place(variable) else { continue };
            for changed in self.place(variable, after) {
                for &other in self.neighbours[changed].iter().chain([&changed]) {
                    if (other == changed || self.are_linked(changed, other)) && !queue.contains(&other) {
                        queue.push_back(other);
                    }
                }
            }
        }
    }

    /// Scatters a few linked variables over the order. Returns who should look for a better place.
    fn shake(&mut self, rng: &mut Rng) -> VecDeque<usize> {
        let (variables, mut queue) = (self.order.len(), VecDeque::new());
        let mut variable = rng.below(variables);
        for _ in 0..2 + rng.below(4) {
            let linked: Vec<usize> =
                self.neighbours[variable].iter().copied().filter(|&other| self.are_linked(variable, other)).collect();
            let after = Some(rng.below(variables)).filter(|&other| other != variable);
            for changed in self.place(variable, after) {
                if !queue.contains(&changed) {
                    queue.push_back(changed);
                }
            }
            let Some(&next) = linked.get(rng.below(linked.len())) else { break };
            variable = next;
        }
        queue
    }
}
