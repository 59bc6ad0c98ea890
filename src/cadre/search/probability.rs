//! The probability of each link, from how much worse the best model without it scores.

use super::orient::Directions;
use super::{Evidence, Family};
use crate::cadre::structure::Structure;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};

impl Structure {
    /// For each parent with its child, and each variable with one that shares its noise.
    ///
    /// A link has two rivals: the best equation without it, in which other lags, other variables or shared noise may
    /// take its place; and, if it is an arrow within a step, its reverse. Differences of penalised likelihood
    /// approximate log odds, once they are divided by the overdispersion of the link's test statistic.
    pub fn probabilities(&self, evidence: &Evidence, directions: &Directions) -> BTreeMap<(usize, usize), f64> {
        let reversals = HashMap::<_, f64>::from_iter(
            directions.reversals.iter().map(|&(loss, link)| (link, loss * evidence.samples)),
        );
        let mut places = vec![0; self.variables()];
        self.order.iter().enumerate().for_each(|(place, &variable)| places[variable] = place);
        let of_equation = |(effect, mut family): (usize, Family)| {
            let later = family.same_step().into_iter().filter(|&other| places[other] > places[effect]);
            let allowed = later.fold(family.all_parents(), |set, other| set & !family.after(other));
            let equation = &self.equations[effect];
            // A parent comes after any shared noise with the same variable, and so replaces it in the map.
            let links = equation
                .sharers()
                .map(|other| (other, evidence.innovation_of(other)))
                .chain(equation.parents.iter().map(|&parent| (parent, parent)));
            let probability = |(parent, candidate): (usize, usize)| {
                let is_arrow = parent == candidate && directions.known.contains(&(parent, effect));
                let kept = if family.only(candidate) == 0 { family.only(parent) } else { family.only(candidate) };
                let banned = if is_arrow { kept } else { family.after(parent) };
                let Some((log_odds, overdispersion)) = family.support(allowed, kept, banned) else {
                    return ((parent, effect), 1.0);
                };
                let reverse = reversals
                    .get(&(parent, effect))
                    .filter(|_| is_arrow)
                    .map_or(0.0, |loss| (-loss / overdispersion).exp());
                ((parent, effect), 1.0 / (1.0 + (-log_odds).exp() + reverse))
            };
            Vec::from_iter(links.map(probability))
        };
        (0..self.variables())
            .into_par_iter()
            .flat_map_iter(|effect| of_equation((effect, self.family(evidence, effect))))
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }
}
