//! Scores the equations that one variable could have.

mod choose;
mod growth;

use super::dispersion::UNIT_RIDGE;
use super::offers::Offer;
use super::partial::solve_small;
use super::penalties::Penalty;
use super::{Evidence, logistic};
use crate::cadre::structure::{BasisTerm, Equation, InnovationTerm};
use faer::Mat;
pub(super) use growth::Set;
use hindcause_engine::linalg::dense::{moments, with_ridge};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

fn members(mut set: Set) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(member)
    })
}

struct Term {
    features: Range<usize>,
    penalty: Penalty,
    /// The terms that must be in the equation with this one: itself and, for a basis term, the parents that it
    /// involves.
    brings: Set,
}

/// A variable, its candidate parents, and the basis terms that they may have.
pub(super) struct Family<'a> {
    evidence: &'a Evidence<'a>,
    variable: usize,
    candidates: Vec<usize>,
    offers: Vec<Offer>,
    terms: Vec<Term>,
    required: Set,
    /// The hidden units of all basis terms, given the drivers.
    units: Mat<f64>,
    /// Second moments among the features: the candidates, the units and, last, the variable.
    pooled: Mat<f64>,
    /// The same within each regime, with its size.
    regimes: Vec<(f64, Mat<f64>)>,
    gaussian_costs: FxHashMap<Set, f64>,
    row_costs: FxHashMap<Set, f64>,
    growth: growth::Growth,
}

/// A least-squares fit whose weights all regimes share, while each has its own variance.
struct Fitted {
    features: Vec<usize>,
    weights: Vec<f64>,
    variances: Vec<f64>,
}

impl<'a> Family<'a> {
    /// Offers that involve others than these candidates are passed over.
    pub fn new(evidence: &'a Evidence<'a>, variable: usize, candidates: Vec<usize>, offers: &[Offer]) -> Self {
        let bit = |column: usize| candidates.iter().position(|&own| own == column).map(|at| 1 << at);
        let dispersion = evidence.dispersion(variable);
        let of_parent = |(at, &column): (usize, &usize)| Term {
            features: at..at + 1,
            penalty: evidence.penalty(column, variable, dispersion.as_ref()),
            brings: 1 << at,
        };
        let mut terms: Vec<Term> = candidates.iter().enumerate().map(of_parent).collect();
        let (mut kept, mut blocks, mut features) = (Vec::new(), Vec::new(), candidates.len());
        for &(parent, kind) in offers {
            if let (Some(rows), [Some(a), Some(b)]) = (&evidence.rows, kind.parents(parent).map(bit)) {
                let block = rows.given_drivers(kind.units(parent, rows.scene, &rows.steps));
                let overdispersion = dispersion.as_ref().map_or(1.0, |own| own.of_all(&block));
                let (penalty, brings): (_, Set) = (
                    evidence.penalties.of_basis_term(kind, block.ncols()).dispersed(overdispersion),
                    a | b | 1 << terms.len(),
                );
                terms.push(Term { features: features..features + block.ncols(), penalty, brings });
                features += block.ncols();
                kept.push((parent, kind));
                blocks.push(block);
            }
        }
        let columns = Vec::from_iter(blocks.iter().flat_map(|block| block.col_iter()));
        let units = Mat::from_fn(columns.first().map_or(0, |first| first.nrows()), columns.len(), |i, j| columns[j][i]);
        let required = candidates
            .iter()
            .filter(|&&column| evidence.rules.requires(column, variable) && evidence.as_innovation(column).is_none());
        let mut family = Family {
            evidence,
            variable,
            required: required.filter_map(|&column| bit(column)).sum(),
            candidates,
            offers: kept,
            terms,
            units,
            pooled: Mat::new(),
            regimes: Vec::new(),
            gaussian_costs: FxHashMap::default(),
            row_costs: FxHashMap::default(),
            growth: growth::Growth::default(),
        };
        family.regimes = family.moments_by_regime();
        let shares = family.regimes.iter().map(|(size, moments)| moments * faer::Scale(size / evidence.samples));
        family.pooled = shares.reduce(|sum, share| sum + share).expect("there is a regime");
        family
    }

    fn target(&self) -> usize {
        self.candidates.len() + self.units.ncols()
    }

    /// The values of a feature, if the evidence has rows.
    fn values(&self, feature: usize) -> &[f64] {
        let design = |column: usize| self.evidence.values(column);
        match self.candidates.get(feature) {
            Some(&column) => design(column),
            None if feature == self.target() => design(self.variable),
            None => self.units.col_as_slice(feature - self.candidates.len()),
        }
    }

    fn moments_by_regime(&self) -> Vec<(f64, Mat<f64>)> {
        let (Evidence { rows, samples, .. }, size) = (self.evidence, self.target() + 1);
        let Some(rows) = rows else {
            return vec![(*samples, self.evidence.among(&[&self.candidates[..], &[self.variable]].concat()))];
        };
        let mut all = Mat::zeros(rows.steps.len(), size);
        (0..size).for_each(|feature| all.col_as_slice_mut(feature).copy_from_slice(self.values(feature)));
        rows.weigh(self.variable, &mut all);
        let in_regime = |regime: &Range<usize>| {
            let part = all.subrows(regime.start, regime.len());
            let mut moments = with_ridge(moments(part, part), rows.noise_floor);
            (self.candidates.len()..self.target()).for_each(|unit| moments[(unit, unit)] += UNIT_RIDGE);
            (regime.len() as f64, moments)
        };
        rows.noise.regimes().iter().map(in_regime).collect()
    }

    /// The set that holds just this candidate; empty if it is none.
    pub fn only(&self, column: usize) -> Set {
        self.candidates.iter().position(|&own| own == column).map_or(0, |at| 1 << at)
    }

    /// The candidates that need this variable to come earlier in the causal order: its value, and its innovation.
    pub fn after(&self, variable: usize) -> Set {
        self.only(variable) | self.only(self.evidence.innovation_of(variable))
    }

    /// The variables for which [`Family::after`] is not empty.
    pub fn same_step(&self) -> BTreeSet<usize> {
        let variable = |&candidate: &usize| self.evidence.as_innovation(candidate).map_or(candidate, |own| own.column);
        self.candidates.iter().map(variable).filter(|&own| own < self.evidence.rules.variables).collect()
    }

    pub fn all_parents(&self) -> Set {
        (1 << self.candidates.len()) - 1
    }

    fn features(&self, set: Set) -> impl Iterator<Item = usize> {
        members(set).flat_map(|term| self.terms[term].features.clone())
    }

    pub fn penalty(&self, set: Set) -> f64 {
        members(set).map(|term| self.terms[term].penalty.cost).sum()
    }

    fn hurdle(&self, set: Set) -> f64 {
        members(set).map(|term| self.terms[term].penalty.hurdle).sum()
    }

    /// The log odds for the `kept` candidate against the best equation without the `banned` ones, and the overdispersion
    /// that went into them. There are none for a required parent.
    pub fn support(&mut self, allowed: Set, kept: Set, banned: Set) -> Option<(f64, f64)> {
        let Some(term) = members(kept).next() else { return Some((0.0, 1.0)) };
        let penalty = (banned & self.required == 0).then_some(self.terms[term].penalty)?;
        // Overdispersion scales down the difference in likelihood, but not the penalties, which are prior odds.
        let [with, without] =
            [(allowed, self.required | kept), (allowed & !banned, self.required)].map(|(allowed, kept)| {
                let (cost, set) = self.shrunk(allowed, kept);
                let nominal: f64 = members(set).map(|term| self.terms[term].penalty.nominal).sum();
                (cost - self.penalty(set)) * penalty.nominal / penalty.hurdle + nominal
            });
        Some((without - with, penalty.overdispersion))
    }

    /// The negative log likelihood, plus the penalties.
    fn gaussian_cost(&mut self, set: Set) -> f64 {
        if let Some(&cost) = self.gaussian_costs.get(&set) {
            return cost;
        }
        let regimes = self.regimes.iter().zip(self.fit(set).variances);
        let cost = regimes.map(|((size, _), variance)| 0.5 * size * variance.ln()).sum::<f64>() + self.penalty(set);
        self.gaussian_costs.insert(set, cost);
        cost
    }

    /// The same under the full model of the noise, if the evidence has rows.
    fn row_cost(&mut self, set: Set) -> Option<f64> {
        if let Some(&cost) = self.row_costs.get(&set) {
            return Some(cost);
        }
        self.cost_on_rows(set).inspect(|&cost| _ = self.row_costs.insert(set, cost))
    }

    fn lacks_row_cost(&self, set: Set) -> bool {
        self.evidence.rows.is_some() && !self.row_costs.contains_key(&set)
    }

    fn cost_on_rows(&self, set: Set) -> Option<f64> {
        let rows = self.evidence.rows.as_ref()?;
        let discrete = self.evidence.rules.discrete;
        if discrete.outcomes.contains_key(&self.variable) {
            let classes = discrete.classes(&[self.variable], &rows.steps);
            let cost = |set: Set| {
                logistic::cost(&classes, &Vec::from_iter(self.features(set).map(|feature| self.values(feature))))
                    + self.penalty(set)
            };
            // A linear equation for a two-valued variable needs spline terms to stay between those values. A logistic
            // one does so without any.
            let linear = set & self.all_parents();
            return Some(if linear == set { cost(set) } else { cost(set).min(cost(linear)) });
        }
        let scaled = rows.noise.scale(self.values(self.target()), &self.predict(&self.fit(set)), rows.noise_floor);
        Some(rows.noise.cost(scaled) + self.penalty(set))
    }

    fn predict(&self, fitted: &Fitted) -> Vec<f64> {
        let mut sums = vec![0.0; self.values(self.target()).len()];
        for (&feature, weight) in fitted.features.iter().zip(&fitted.weights) {
            sums.iter_mut().zip(self.values(feature)).for_each(|(sum, value)| *sum += weight * value);
        }
        sums
    }

    fn fit(&self, set: Set) -> Fitted {
        let (features, target) = (Vec::from_iter(self.features(set)), self.target());
        let count = features.len();
        let mut fitted = Fitted { features, weights: vec![0.0; count], variances: vec![1.0; self.regimes.len()] };
        for _ in 0..if self.regimes.len() > 1 { 3 } else { 1 } {
            let mut normal = vec![0.0; count * (count + 1)];
            for ((size, moments), variance) in self.regimes.iter().zip(&fitted.variances) {
                for (at, row) in normal.chunks_mut(count + 1).enumerate() {
                    let (moments, precision) = (moments.col_as_slice(fitted.features[at]), size / variance);
                    row[at..]
                        .iter_mut()
                        .zip(&fitted.features[at..])
                        .for_each(|(sum, &other)| *sum += precision * moments[other]);
                    row[count] += precision * moments[target];
                }
            }
            solve_small(&mut normal, &mut fitted.weights);
            for (regime, (_, moments)) in self.regimes.iter().enumerate() {
                fitted.variances[regime] = fitted.residual_variance(moments);
            }
        }
        fitted
    }

    pub fn equation(&self, set: Set) -> Equation {
        let (fitted, parents) = (self.fit(set), set & self.all_parents());
        let mut weights = fitted.weights.iter().copied();
        let (mut columns, mut linear, mut innovations) = (Vec::new(), Vec::new(), Vec::new());
        for (candidate, weight) in members(parents).map(|member| self.candidates[member]).zip(weights.by_ref()) {
            if let Some(innovation) = self.evidence.as_innovation(candidate) {
                innovations.push(InnovationTerm { innovation: innovation.clone(), weight });
            } else {
                columns.push(candidate);
                linear.push(weight);
            }
        }
        let basis_term = |term: usize| {
            let (parent, kind) = self.offers[term - self.candidates.len()];
            BasisTerm { parent, kind, weights: weights.by_ref().take(self.terms[term].features.len()).collect() }
        };
        Equation {
            parents: columns,
            innovations,
            weights: linear,
            basis_terms: members(set & !parents).map(basis_term).collect(),
            variance: self.evidence.rows.as_ref().map_or(fitted.residual_variance(&self.pooled), |rows| {
                let errors =
                    self.predict(&fitted).into_iter().zip(self.values(self.target())).map(|(a, b)| (a - b).powi(2));
                errors.sum::<f64>() / self.evidence.samples + rows.noise_floor
            }),
        }
    }

    /// With every term.
    pub fn full_equation(&self) -> Equation {
        self.equation((1 << self.terms.len()) - 1)
    }
}

impl Fitted {
    fn residual_variance(&self, moments: &Mat<f64>) -> f64 {
        let (target, terms) = (moments.nrows() - 1, self.features.iter().zip(&self.weights));
        let predicted = |column: usize| {
            let moments = moments.col_as_slice(column);
            terms.clone().map(|(&feature, weight)| weight * moments[feature]).sum::<f64>()
        };
        let square: f64 = terms.clone().map(|(&feature, weight)| weight * predicted(feature)).sum();
        (moments[(target, target)] - 2.0 * predicted(target) + square).max(1e-14)
    }
}
