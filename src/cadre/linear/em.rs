//! Fits the linear Gaussian form of the model by expectation-maximisation, with a structure search in the M step.

use super::Design;
use super::smoother::{Dynamics, Posterior, smooth};
use crate::base::Result;
use crate::base::random::Rng;
use crate::cadre::search::{Evidence, Structure};
use crate::linalg::dense::{moments, solve, standardised, take_rows, with_ridge};
use faer::{Mat, MatRef};

const MAX_SEARCHES: usize = 12;
const ITERATIONS_PER_SEARCH: usize = 5;

pub(in crate::cadre) struct LinearFit {
    pub structure: Structure,
    /// Steps by drivers.
    pub drivers: Mat<f64>,
    /// The second moments of `z(t), z(t - 1), …`.
    pub lagged_moments: Mat<f64>,
    /// The log likelihood of a step, less the penalties for edges and drivers.
    pub score: f64,
}

impl LinearFit {
    pub fn latents(&self) -> usize {
        self.drivers.ncols()
    }
}

pub(super) struct Em<'a> {
    pub design: &'a Design<'a>,
    /// The longest lag of an edge, or nothing to allow no edges.
    pub lags: Option<usize>,
    /// The order of the drivers' autoregression.
    pub order: usize,
}

impl Em<'_> {
    /// Starts one driver along each row of `directions`.
    pub fn fit(&self, directions: MatRef<f64>, mut rng: Rng) -> Result<LinearFit> {
        let (design, latents, variables) = (self.design, directions.nrows(), directions.ncols());
        let mean = standardised((&design.data.values * directions.transpose()).as_ref()).transpose().to_owned();
        // Some doubt, or a driver that starts as one variable would be stuck with it.
        let size = latents * (self.order + 1);
        let mut posterior = Posterior { mean, covariance: with_ridge(Mat::zeros(size, size), 0.1), gains: Vec::new() };
        let (mut structure, mut score) = (Structure::empty(variables), f64::NEG_INFINITY);
        for round in 0..=MAX_SEARCHES {
            let (earlier, earlier_score) = (structure.clone(), score);
            for iteration in 0..if latents == 0 { 1 } else { ITERATIONS_PER_SEARCH } {
                let searches = round > 0 && iteration == 0 && self.lags.is_some();
                let lags = if searches { self.lags.unwrap_or(0) } else { structure.longest_lag() };
                let (evidence, slopes) = self.given_drivers(&posterior, lags)?;
                structure =
                    if searches { structure.search(&evidence, 0, &mut rng) } else { structure.refit(&evidence) };
                if latents > 0 {
                    let dynamics = Dynamics::fit(self.lagged_moments(&posterior).as_ref(), latents, self.order)?;
                    posterior = self.expect(&structure, slopes.as_ref(), &dynamics)?;
                }
                score = self.log_likelihood(&structure, &posterior) - evidence.complexity(&structure, latents);
            }
            if round > 0 && score - earlier_score < if structure.has_parents_of(&earlier) { 2e-3 } else { 5e-4 } {
                break;
            }
        }
        Ok(LinearFit {
            structure,
            lagged_moments: self.lagged_moments(&posterior),
            drivers: posterior.mean.transpose().to_owned(),
            score,
        })
    }

    fn lagged_moments(&self, posterior: &Posterior) -> Mat<f64> {
        let (latents, steps) = (posterior.mean.nrows(), posterior.mean.ncols() - self.order);
        let at_lag = |lag: usize| posterior.mean.subcols(self.order - lag, steps).transpose();
        let mut sums = posterior.covariance.clone();
        for (a, b) in (0..=self.order).flat_map(|a| (0..=self.order).map(move |b| (a, b))) {
            let mut block = sums.submatrix_mut(a * latents, b * latents, latents, latents);
            block += moments(at_lag(a), at_lag(b));
        }
        sums
    }

    /// The covariance of the columns up to lag `lags` given the drivers, and their slopes in the drivers as drivers by columns.
    fn given_drivers(&self, posterior: &Posterior, lags: usize) -> Result<(Evidence, Mat<f64>)> {
        let (design, latents) = (self.design, posterior.mean.nrows());
        let counted = take_rows(posterior.mean.transpose(), &design.steps);
        let own = moments(counted.as_ref(), counted.as_ref()) + posterior.covariance.submatrix(0, 0, latents, latents);
        let (variables, width) = (design.data.variables(), design.data.variables() * (lags + 1));
        let shared = design.moments_with(posterior.mean.as_ref(), lags);
        let slopes = solve(own.as_ref(), shared.subrows(0, width).transpose())?;
        let covariance = design.covariance.submatrix(0, 0, width, width) - shared.subrows(0, width) * &slopes;
        Ok((Evidence::pooled(covariance, design.steps.len(), variables), slopes))
    }

    fn expect(&self, structure: &Structure, slopes: MatRef<f64>, dynamics: &Dynamics) -> Result<Posterior> {
        let latents = slopes.nrows();
        let (mut precision, mut information) =
            (Mat::zeros(latents, latents), Mat::<f64>::zeros(latents, self.design.covariance.nrows()));
        for (variable, equation) in structure.equations.iter().enumerate() {
            let terms = structure.residual_terms(variable);
            let loading = faer::Col::from_fn(latents, |k| {
                terms.clone().map(|(column, weight)| weight * slopes[(k, column)]).sum::<f64>()
            });
            precision += &loading * loading.transpose() / equation.variance;
            for (column, weight) in terms {
                (0..latents).for_each(|k| information[(k, column)] += loading[k] * weight / equation.variance);
            }
        }
        smooth(dynamics, precision.as_ref(), self.design.combine(information.as_ref()))
    }

    fn log_likelihood(&self, structure: &Structure, posterior: &Posterior) -> f64 {
        let without_drivers = structure.equations.iter().enumerate().map(|(variable, equation)| {
            let terms = structure.residual_terms(variable);
            let square: f64 = terms
                .clone()
                .flat_map(|a| terms.clone().map(move |b| a.1 * b.1 * self.design.covariance[(a.0, b.0)]))
                .sum();
            -0.5 * (equation.variance.ln() + square / equation.variance)
        });
        let gain: f64 = self.design.steps.iter().filter_map(|&step| posterior.gains.get(step)).sum();
        without_drivers.sum::<f64>() + gain / self.design.steps.len() as f64
    }
}
