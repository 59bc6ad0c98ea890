//! The innovations that a search offers to the equations, beside the columns of the design.

use super::Evidence;
use super::partial::{Partial, solve_small};
use crate::cadre::constants::MAX_PARENTS;
use crate::cadre::structure::Innovation;
use faer::Mat;
use hindcause_engine::linalg::sequential::Times;
use rayon::prelude::*;

impl Evidence<'_> {
    /// Predicts each variable from the past by forward selection among the lagged columns. This uses no graph, so it
    /// favours none. A lagged column gets the same predictors, shifted by its lag, except for those that would pass the
    /// longest lag.
    pub(in crate::cadre) fn with_fresh_innovations(mut self) -> Self {
        let Some(all) = self.covariance.whole() else { return self };
        let (variables, width) = (self.rules.variables, self.covariance.width());
        let lagged = Vec::from_iter(variables..width);
        let predictors = |variable: usize| {
            let least = Vec::from_iter(
                lagged.iter().map(|&column| 2.0 * self.penalties.of_parent(column, variable).cost / self.samples),
            );
            let mut partial = Partial::new(all, &lagged, variable);
            let next = || partial.best(0..lagged.len(), &least).inspect(|&best| partial.take(best));
            Vec::from_iter(std::iter::from_fn(next).take(MAX_PARENTS).map(|at| lagged[at]))
        };
        let predictors: Vec<_> = (0..variables).into_par_iter().map(predictors).collect();
        let innovation = |column: usize| {
            let shifted =
                predictors[column % variables].iter().map(|predictor| predictor + column - column % variables);
            let columns = Vec::from_iter(shifted.filter(|&predictor| predictor < width));
            let row = |&i: &usize| columns.iter().chain([&column]).map(move |&j| all[(i, j)]);
            let mut weights = vec![0.0; columns.len()];
            solve_small(&mut Vec::from_iter(columns.iter().flat_map(row)), &mut weights);
            Innovation { column, past: columns.into_iter().zip(weights).collect() }
        };
        self.innovations = (0..width).map(innovation).collect();
        self
    }

    /// The candidate that stands for a column's innovation. These are numbered after the columns of the design.
    pub(super) fn innovation_of(&self, column: usize) -> usize {
        self.covariance.width() + column
    }

    /// The innovation that a candidate stands for, if it is not a column of the design.
    pub(super) fn as_innovation(&self, candidate: usize) -> Option<&Innovation> {
        self.innovations.get(candidate.checked_sub(self.covariance.width())?)
    }

    /// Whether `effect` may follow the innovation of a column. Where the past predicts nothing of the column, that
    /// would be the same term as its value.
    pub(super) fn may_follow(&self, column: usize, effect: usize) -> bool {
        let rules = self.rules;
        let is_required = rules.requires(column, effect) || column < rules.variables && rules.requires(effect, column);
        !self.innovations[column].past.is_empty() && rules.allows(column, effect) && !is_required
    }

    /// The second moments of some candidates.
    pub(super) fn among(&self, candidates: &[usize]) -> Mat<f64> {
        if candidates.iter().all(|&candidate| self.as_innovation(candidate).is_none()) {
            return self.covariance.among(candidates);
        }
        let terms = |&candidate: &usize| {
            self.as_innovation(candidate).map_or(vec![(candidate, 1.0)], |own| own.terms().collect())
        };
        let terms = Vec::from_iter(candidates.iter().map(terms));
        let mut columns = Vec::from_iter(terms.iter().flatten().map(|term| term.0));
        columns.sort_unstable();
        columns.dedup();
        let mut combining = Mat::<f64>::zeros(columns.len(), candidates.len());
        for (at, own) in terms.iter().enumerate() {
            own.iter().for_each(|&(column, weight)| {
                combining[(columns.partition_point(|&other| other < column), at)] = weight
            });
        }
        combining.transpose().times(self.covariance.among(&columns)).times(&combining)
    }

    /// The squared correlation of this variable's innovation with each one that it may share.
    pub(super) fn shared_variances(&self, variable: usize) -> Vec<(f64, usize)> {
        let Some(all) = self.covariance.whole() else { return Vec::new() };
        let product = |a: usize, b: usize| -> f64 {
            let (a, b) = (&self.innovations[a], &self.innovations[b]);
            a.terms().flat_map(|(i, first)| b.terms().map(move |(j, second)| first * second * all[(j, i)])).sum()
        };
        let (others, own) =
            ((0..self.rules.variables).filter(|&other| self.may_follow(other, variable)), product(variable, variable));
        others.map(|other| (product(variable, other).powi(2) / (own * product(other, other)), other)).collect()
    }
}
