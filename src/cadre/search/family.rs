//! Scores one variable's parent sets.

use super::{Equation, Evidence, select};
use faer::Mat;
use std::collections::HashMap;

pub(in crate::cadre) const MAX_PARENTS: usize = 16;

/// A set of positions among a family's candidates.
pub(super) type Set = u64;

fn members(set: Set) -> Vec<usize> {
    (0..(Set::BITS - set.leading_zeros()) as usize).filter(|bit| set >> bit & 1 == 1).collect()
}

/// A variable and its candidate parents.
pub(super) struct Family {
    pub candidates: Vec<usize>,
    /// Among the candidates and, last, the variable.
    pooled: Mat<f64>,
    regimes: Vec<(f64, Mat<f64>)>,
    penalty: f64,
    samples: f64,
    costs: HashMap<Set, f64>,
    best_within: HashMap<Set, (f64, Set)>,
}

impl Family {
    pub fn new(evidence: &Evidence, variable: usize, candidates: Vec<usize>) -> Family {
        let columns = [&candidates[..], &[variable]].concat();
        let (pooled, regimes) = (evidence.pooled_among(&columns), evidence.regimes_among(&columns));
        let (penalty, samples) = (evidence.penalty, evidence.samples);
        Family { candidates, pooled, regimes, penalty, samples, costs: HashMap::new(), best_within: HashMap::new() }
    }

    /// The cheapest subset of `allowed` that growing and then shrinking finds, with its cost.
    pub fn best(&mut self, allowed: Set) -> (f64, Set) {
        if let Some(&best) = self.best_within.get(&allowed) {
            return best;
        }
        // Growth uses the pooled moments, which is cheap, and half the threshold. The true cost decides what stays.
        let grown = select::forward(
            &self.pooled,
            self.candidates.len(),
            &[],
            &members(allowed),
            MAX_PARENTS,
            self.penalty / self.samples,
        );
        let mut set = grown.into_iter().fold(0, |set, member| set | 1 << member);
        let mut cost = self.cost(set);
        loop {
            let smaller = members(set)
                .into_iter()
                .map(|member| set & !(1 << member))
                .map(|smaller| (self.cost(smaller), smaller));
            match smaller.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some(better) if better.0 < cost => (cost, set) = better,
                _ => break,
            }
        }
        self.best_within.insert(allowed, (cost, set));
        (cost, set)
    }

    fn cost(&mut self, set: Set) -> f64 {
        if let Some(&cost) = self.costs.get(&set) {
            return cost;
        }
        let cost = self.fit(&members(set)).0 + self.penalty * f64::from(set.count_ones());
        self.costs.insert(set, cost);
        cost
    }

    /// The negative log likelihood and the weights. All regimes share the weights, and each has its own variance.
    pub fn fit(&self, parents: &[usize]) -> (f64, Vec<f64>) {
        let (count, target) = (parents.len(), self.candidates.len());
        let mut weights = vec![0.0; count];
        let mut variances = vec![1.0; self.regimes.len()];
        for _ in 0..if self.regimes.len() > 1 { 3 } else { 1 } {
            let mut normal = vec![0.0; count * (count + 1)];
            for ((size, moments), variance) in self.regimes.iter().zip(&variances) {
                for (row, &parent) in normal.chunks_mut(count + 1).zip(parents) {
                    let (moments, precision) = (moments.col_as_slice(parent), size / variance);
                    row.iter_mut()
                        .zip(parents.iter().chain([&target]))
                        .for_each(|(sum, &other)| *sum += precision * moments[other]);
                }
            }
            eliminate(&mut normal, &mut weights);
            for ((_, moments), variance) in self.regimes.iter().zip(&mut variances) {
                *variance = self.residual_variance(moments, parents, &weights);
            }
        }
        (self.regimes.iter().zip(variances).map(|((size, _), variance)| 0.5 * size * variance.ln()).sum(), weights)
    }

    fn residual_variance(&self, moments: &Mat<f64>, parents: &[usize], weights: &[f64]) -> f64 {
        let target = self.candidates.len();
        let predicted = |column: usize| {
            let moments = moments.col_as_slice(column);
            parents.iter().zip(weights).map(|(&parent, weight)| weight * moments[parent]).sum::<f64>()
        };
        let square: f64 = parents.iter().zip(weights).map(|(&parent, weight)| weight * predicted(parent)).sum();
        (moments[(target, target)] - 2.0 * predicted(target) + square).max(1e-14)
    }

    pub fn equation(&self, set: Set) -> Equation {
        let members = members(set);
        let weights = self.fit(&members).1;
        let variance = self.residual_variance(&self.pooled, &members, &weights);
        Equation { parents: members.iter().map(|&member| self.candidates[member]).collect(), weights, variance }
    }

    /// With every candidate as a parent.
    pub fn full_equation(&self) -> Equation {
        self.equation((1 << self.candidates.len()) - 1)
    }
}

/// Solves positive definite equations whose rows end with their right-hand side. A search solves millions of these,
/// of two or three unknowns, where a library call would be nearly all overhead.
fn eliminate(rows: &mut [f64], solution: &mut [f64]) {
    let (n, width) = (solution.len(), solution.len() + 1);
    for k in 0..n {
        let (done, rest) = rows.split_at_mut((k + 1) * width);
        let pivot = &done[k * width..];
        for (i, row) in (k + 1..n).zip(rest.chunks_mut(width)) {
            let factor = pivot[i] / pivot[k];
            row[i..].iter_mut().zip(&pivot[i..]).for_each(|(value, above)| *value -= factor * above);
        }
    }
    for k in (0..n).rev() {
        let row = &rows[k * width..][..width];
        solution[k] = (row[n] - (k + 1..n).map(|j| row[j] * solution[j]).sum::<f64>()) / row[k];
    }
}
