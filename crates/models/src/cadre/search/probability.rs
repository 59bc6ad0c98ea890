//! The probability of each link, from how much worse the best model without it scores.

use super::Evidence;
use super::orient::Directions;
use crate::cadre::constants::TEMPERING;
use crate::cadre::structure::Structure;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};

/// What the data say for the terms that one column has in one equation.
#[derive(Clone, Copy)]
pub(in crate::cadre) struct Support {
    /// The probability that the equation needs the column in some form.
    pub link: f64,
    /// The probability that it is also an effect, and runs this way. For a lagged column that is the same.
    pub arrow: f64,
}

impl Structure {
    /// For each column whose value or innovation an equation reads, with that equation's variable.
    ///
    /// A link is compared with the best equation without it, in which other lags or other variables may take its place.
    /// A same-step arrow is also compared with correlated innovations and with its reverse. A difference of penalised
    /// log likelihoods approximates the log odds, once it is divided by the overdispersion of the link's test
    /// statistic.
    pub fn support(&self, evidence: &Evidence, directions: &Directions) -> BTreeMap<(usize, usize), Support> {
        let reversals = HashMap::<_, f64>::from_iter(
            directions.reversals.iter().map(|&(loss, link)| (link, loss * evidence.samples)),
        );
        let mut places = vec![0; self.variables()];
        self.order.iter().enumerate().for_each(|(place, &variable)| places[variable] = place);
        let of_equation = |effect: usize| {
            let (mut family, equation) = (self.family(evidence, effect), &self.equations[effect]);
            let later = family.same_step().into_iter().filter(|&other| places[other] > places[effect]);
            let allowed = later.fold(family.all_parents(), |set, other| set & !family.after(other));
            let support = |column: usize| {
                let (value, both) = (family.only(column), family.after(column));
                let kept = if equation.parents.contains(&column) || both == value { value } else { both ^ value };
                let mut probability = |banned, reversal: Option<&f64>| {
                    family.support(allowed, kept, banned).map_or(1.0, |(log_odds, overdispersion)| {
                        let against = (-log_odds).exp() + reversal.map_or(0.0, |loss| (-loss / overdispersion).exp());
                        1.0 / (1.0 + against.powf(TEMPERING))
                    })
                };
                let link = probability(both, None);
                let is_same_step = column < self.variables();
                let arrow = if is_same_step { probability(value, reversals.get(&(column, effect))) } else { link };
                ((column, effect), Support { link, arrow })
            };
            Vec::from_iter(equation.parents.iter().copied().chain(equation.followed()).map(support))
        };
        (0..self.variables()).into_par_iter().flat_map_iter(of_equation).collect()
    }
}
