//! Draws of the equations that the record leaves plausible.
//!
//! Given the drivers, each equation is a linear regression, so its weights are close to normal around the fitted ones.
//! A draw also leaves out each listed edge as often as its probability says, and takes in absent edges under a
//! spike-and-slab prior. The other weights then shift as least squares would shift them.

use super::regression::{Doubts, Regression};
use crate::cadre::structure::{Equation, Structure};
use crate::cadre::system::System;
use faer::{Col, Mat, Scale};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::{product, solve, take_rows, whitener, with_ridge};
use hindcause_engine::linalg::sequential::{Times, dot};
use rayon::prelude::*;

/// The record is cut into so many periods, to see whether the weights vary more between them than chance allows.
const PERIODS: usize = 30;
/// The prior has this many missed edges for each that the fit found.
const MISSED: f64 = 0.5;
/// A regression on drawn drivers takes them as known, but they were estimated from the same rows. Variances beside them
/// are multiplied by this, which calibrates the intervals on simulated series.
const BESIDE_DRIVERS: f64 = 2.0;

/// Absent columns that a draw takes in, each with its weight.
type Added = Vec<(usize, f64)>;

/// One version of the equations.
pub(super) struct Draw {
    pub structure: Structure,
    /// For each variable, the weights of [`System::shared_noise`].
    pub shared_noise: Vec<Vec<f64>>,
}

impl Draw {
    pub fn fitted(system: &System) -> Draw {
        let shared_noise = system.shared_noise.iter().map(|terms| terms.iter().map(|term| term.weight).collect());
        Draw { structure: system.structure.clone(), shared_noise: shared_noise.collect() }
    }
}

/// The posterior of one equation. Covariances are in units of `variance`.
struct Marginal {
    weights: Col<f64>,
    covariance: Mat<f64>,
    /// A square root of the covariance.
    root: Mat<f64>,
    /// Of the noise, times any excess that the weights show between periods, and [`BESIDE_DRIVERS`].
    variance: f64,
    /// The probability of each edge that may be absent, and its terms.
    doubtful: Vec<(f64, Vec<usize>)>,
    /// The regression of each absent column on the terms. What that leaves of them has these products with itself and
    /// with the noise.
    overlap: Mat<f64>,
    gram: Mat<f64>,
    scores: Col<f64>,
}

pub(super) struct Posterior<'a> {
    pub system: System<'a>,
    pub doubts: Doubts,
    marginals: Vec<Marginal>,
    /// The prior odds that an absent edge is real.
    prior_odds: f64,
    rows: usize,
}

impl<'a> Posterior<'a> {
    /// The drivers of `system` must be a draw. Their means would explain too much, and leave correlated residuals.
    pub fn new(system: System<'a>) -> Result<Posterior<'a>> {
        let (doubts, steps) = (Doubts::of(&system)?, system.counted_steps(|_| true)?);
        let marginals = (0..system.variables()).into_par_iter().map(|own| Marginal::new(&system, &doubts, own, &steps));
        let marginals = marginals.collect::<Result<_>>()?;
        let listed = doubts.listed.values().filter(|own| own.edge.cause != own.edge.effect).count();
        let prior_odds = MISSED * (listed + 1) as f64 / (doubts.absent.iter().map(Vec::len).sum::<usize>() + 1) as f64;
        Ok(Posterior { system, doubts, marginals, prior_odds: prior_odds.min(1.0), rows: steps.len() })
    }

    pub fn draw(&self, rng: &mut Rng) -> Result<Draw> {
        // Zellner's g: missed edges may have any size from one standard error to that of the noise.
        let slab = (self.rows as f64).powf(rng.uniform(0.0, 1.0));
        let mut draw = Draw::fitted(&self.system);
        for (variable, marginal) in self.marginals.iter().enumerate() {
            let (weights, added) = marginal.draw(self.prior_odds, slab, rng)?;
            let Equation { parents, weights: linear, basis_terms, innovations, .. } =
                &mut draw.structure.equations[variable];
            let places = linear.iter_mut().chain(innovations.iter_mut().map(|term| &mut term.weight));
            let places = places
                .chain(&mut draw.shared_noise[variable])
                .chain(basis_terms.iter_mut().flat_map(|own| &mut own.weights));
            places.zip(weights.iter()).for_each(|(place, &weight)| *place = weight);
            parents.extend(added.iter().map(|&(at, _)| self.doubts.absent[variable][at]));
            linear.extend(added.iter().map(|&(_, weight)| weight));
        }
        Ok(draw)
    }
}

impl Marginal {
    fn new(system: &System, doubts: &Doubts, variable: usize, steps: &[usize]) -> Result<Marginal> {
        let Regression { steps, terms, regressors, absent, noise } =
            Regression::new(system, variable, &doubts.absent[variable], steps);
        let (x, freedom) = (regressors.transpose(), steps.len().saturating_sub(terms.len() + 1).max(1));
        // A variable that is an exact sum of others still has the noise floor of its fit.
        let variance =
            (noise.squared_norm_l2() / freedom as f64).max(1e-3 * system.structure.equations[variable].variance);
        // The ridge is a standard normal prior on each weight, which bounds those that the record hardly constrains.
        let root =
            whitener(with_ridge(product(x, regressors.as_ref()), variance.max(1e-6)).as_ref())?.transpose().to_owned();
        let covariance = root.times(root.transpose());
        let crossed = product(x, absent.as_ref());
        let overlap = covariance.times(&crossed);
        let gram = product(absent.transpose(), absent.as_ref()) - crossed.transpose().times(&overlap);
        let scores = absent.transpose().times(&noise) - overlap.transpose().times(x.times(&noise));

        let presence = |&column: &usize| {
            // The probability of an arrow within a step is about its direction, which the readings take up.
            let listed = doubts.listed.get(&(column, variable)).filter(|own| own.edge.lag > 0 || !own.edge.oriented)?;
            Some((listed.probability, (0..terms.len()).filter(|&at| terms[at].1 == column).collect()))
        };
        let columns = std::collections::BTreeSet::from_iter(terms.iter().map(|term| term.1));
        Ok(Marginal {
            weights: Col::from_fn(terms.len(), |at| terms[at].2),
            variance: variance
                * if system.variables() > system.observed { BESIDE_DRIVERS } else { 1.0 }
                * excess_variance(&regressors.times(&root), &noise, variance),
            doubtful: columns.iter().filter_map(presence).collect(),
            scores: scores.col(0).to_owned(),
            covariance,
            root,
            overlap,
            gram,
        })
    }

    /// The weights of the terms, and some absent columns with theirs.
    fn draw(&self, prior_odds: f64, slab: f64, rng: &mut Rng) -> Result<(Col<f64>, Added)> {
        let left_out = self.doubtful.iter().filter(|(probability, _)| rng.uniform(0.0, 1.0) > *probability);
        let zeros = Vec::from_iter(left_out.flat_map(|(_, terms)| terms.iter().copied()));
        let of_zeros = |weights: &Col<f64>| Col::from_fn(zeros.len(), |at| weights[zeros[at]]);
        let normal = Col::from_fn(self.weights.nrows(), |_| self.variance.sqrt() * rng.normal());
        let mut weights = &self.weights + self.root.times(normal);
        let mut take_in = |gram: &Mat<f64>, scores: &Col<f64>, weights: &mut Col<f64>| {
            let added = sweep(gram, scores, self.variance, [prior_odds, slab], rng);
            added.iter().for_each(|&(at, weight)| *weights -= self.overlap.col(at) * Scale(weight));
            added
        };
        if zeros.is_empty() {
            let added = take_in(&self.gram, &self.scores, &mut weights);
            return Ok((weights, added));
        }

        // What the terms that are left out explained is free again, so that a rival such as another lag can take it.
        let among = Mat::from_fn(zeros.len(), zeros.len(), |i, j| self.covariance[(zeros[i], zeros[j])]);
        let precision = solve(among.as_ref(), Mat::identity(zeros.len(), zeros.len()).as_ref())?;
        let overlap = take_rows(self.overlap.as_ref(), &zeros);
        let freed = overlap.transpose().times(&precision);
        let (gram, scores) = (&self.gram + freed.times(&overlap), &self.scores + freed.times(of_zeros(&self.weights)));
        let added = take_in(&gram, &scores, &mut weights);
        let pull = precision.times(of_zeros(&weights));
        zeros.iter().zip(pull.iter()).for_each(|(&term, &pull)| weights -= self.covariance.col(term) * Scale(pull));
        zeros.iter().for_each(|&term| weights[term] = 0.0);
        Ok((weights, added))
    }
}

/// Some columns with their weights under a spike-and-slab prior, by one sweep of a Gibbs sampler from a random place.
/// `gram` and `scores` have their products with each other and with the noise.
fn sweep(gram: &Mat<f64>, scores: &Col<f64>, variance: f64, [prior_odds, slab]: [f64; 2], rng: &mut Rng) -> Added {
    let (mut added, count) = (Added::new(), scores.nrows());
    let (shrinkage, odds, first) = (slab / (1.0 + slab), prior_odds / (1.0 + slab).sqrt(), rng.below(count));
    for at in (first..count).chain(0..first) {
        let score = scores[at] - added.iter().map(|&(own, weight)| gram[(at, own)] * weight).sum::<f64>();
        // This is the same ridge as on the other weights. Without it a column that they span could get any weight.
        let information = gram[(at, at)].max(0.0) + variance;
        let against = (-0.5 * shrinkage * score * score / (information * variance)).exp();
        if rng.uniform(0.0, odds + against) < odds {
            let spread = (shrinkage * variance / information).sqrt();
            added.push((at, shrinkage * score / information + spread * rng.normal()));
        }
    }
    added
}

/// How many times more the scores of these orthonormal regressors vary between periods than they would under
/// independent noise of constant variance, and at least 1. Noise with memory and weights that wander both raise it.
fn excess_variance(orthonormal: &Mat<f64>, noise: &Mat<f64>, variance: f64) -> f64 {
    let (rows, terms) = orthonormal.shape();
    let between_periods = |term: usize| {
        let score = |period: usize| {
            let [start, end] = [period, period + 1].map(|bound| bound * rows / PERIODS);
            dot(orthonormal.col(term).subrows(start, end - start), noise.col(0).subrows(start, end - start))
        };
        let scores = Vec::from_iter((0..PERIODS).map(score));
        let mean = scores.iter().sum::<f64>() / PERIODS as f64;
        scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>()
    };
    ((0..terms).map(between_periods).sum::<f64>() / (terms as f64 * variance)).max(1.0)
}
