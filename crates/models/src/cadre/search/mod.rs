//! Finds sparse structural equations by searching over causal orders. An order fixes which same-step columns may be a
//! variable's parents, so every result is acyclic.

mod dispersion;
mod evidence;
mod family;
mod innovations;
mod logistic;
mod noise;
mod offers;
mod order;
mod orient;
mod partial;
mod penalties;
mod probability;
mod regimes;
mod rows;
mod rules;
mod select;

pub(super) use evidence::{Evidence, Sample};
pub(super) use orient::{Directions, directions};
pub(super) use partial::Partial;
pub(super) use penalties::Inflation;
pub(super) use probability::Support;
pub(super) use regimes::regimes;
pub(super) use rules::Rules;

use super::constants::{MAX_PARENTS, MAX_PENALTY_UPDATES};
use super::structure::{Equation, Structure};
use family::Family;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use rayon::prelude::*;

impl Structure {
    /// With every same-step edge that this order allows.
    pub fn saturated(&self, order: Vec<usize>, rules: Rules) -> Structure {
        self.with_same_step(order, |cause, effect| rules.allows(cause, effect))
    }

    /// With only the same-step edges that are required.
    pub fn stripped(&self, rules: Rules) -> Structure {
        self.with_same_step(self.order.clone(), |cause, effect| rules.requires(cause, effect))
    }

    /// With only the required edges, and each variable's last value if it has that as a parent.
    pub fn with_own_pasts(&self, rules: Rules) -> Structure {
        let mut own = self.stripped(rules);
        for (effect, equation) in own.equations.iter_mut().enumerate() {
            equation.parents.retain(|&parent| parent == rules.variables + effect || rules.requires(parent, effect));
            equation.weights.truncate(equation.parents.len());
        }
        own
    }

    /// The lagged parents stay. There are no basis terms and no innovation terms, and all weights are zero.
    fn with_same_step(&self, order: Vec<usize>, has: impl Fn(usize, usize) -> bool) -> Structure {
        let mut equations = self.equations.clone();
        for (position, &effect) in order.iter().enumerate() {
            let Equation { parents, weights, basis_terms, innovations, .. } = &mut equations[effect];
            parents.retain(|&parent| parent >= self.variables());
            let room = MAX_PARENTS - parents.len();
            parents.extend(order[..position].iter().filter(|&&cause| has(cause, effect)).take(room));
            parents.sort_unstable();
            (*weights, *basis_terms, *innovations) = (vec![0.0; parents.len()], Vec::new(), Vec::new());
        }
        Structure { order, equations }
    }

    /// The same terms, with the weights that this evidence gives them.
    pub fn refit(&self, evidence: &Evidence) -> Structure {
        let equation = |(variable, old): (usize, &Equation)| {
            let basis_terms =
                Vec::from_iter(old.basis_terms.iter().map(|basis_term| (basis_term.parent, basis_term.kind)));
            Family::new(evidence, variable, evidence.candidates_of(old), &basis_terms).full_equation()
        };
        Structure {
            order: self.order.clone(),
            equations: self.equations.par_iter().with_min_len(64).enumerate().map(equation).collect(),
        }
    }

    /// Searches thoroughly, until the penalties are about those that the result implies.
    pub fn search_until_penalties_settle(
        &self,
        evidence: &mut Evidence,
        rng: &mut Rng,
        progress: Progress,
    ) -> Result<Structure> {
        let perturbations = evidence.rules.perturbations();
        let mut found = self.search(evidence, perturbations, rng, progress)?;
        for _ in 0..MAX_PENALTY_UPDATES {
            if !evidence.update_penalties(&found) {
                break;
            }
            found = found.search(evidence, perturbations / 5, rng, progress)?;
        }
        Ok(found)
    }

    /// The best structure found from this one, trying up to `perturbations` perturbations of the order.
    pub fn search(
        &self,
        evidence: &Evidence,
        perturbations: usize,
        rng: &mut Rng,
        progress: Progress,
    ) -> Result<Structure> {
        order::search(self.families(evidence), &self.order, Some(perturbations), rng, progress)
    }

    /// The best structure that has this causal order.
    pub fn search_in_order(&self, evidence: &Evidence, order: &[usize], rng: &mut Rng) -> Result<Structure> {
        order::search(self.families(evidence), order, None, rng, Progress::SILENT)
    }

    fn families<'a>(&self, evidence: &'a Evidence) -> Vec<Family<'a>> {
        (0..self.variables()).into_par_iter().map(|variable| self.family(evidence, variable)).collect()
    }

    fn family<'a>(&self, evidence: &'a Evidence, variable: usize) -> Family<'a> {
        let candidates = select::candidates(evidence, variable, &self.equations[variable]);
        Family::new(evidence, variable, candidates, evidence.offers(variable))
    }
}

#[cfg(test)]
mod tests;
