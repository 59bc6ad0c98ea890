//! Fits the linear Gaussian form of the model by expectation-maximisation, with a structure search in the M step.

use super::Design;
use super::smoother::{Dynamics, Posterior, smooth};
use crate::cadre::constants::{ITERATIONS_PER_SEARCH, MAX_PARENTS, MAX_SEARCHES, PERIODS, SATURATED_ITERATIONS};
use crate::cadre::covariance::Covariance;
use crate::cadre::search::{Evidence, Rules};
use crate::cadre::structure::{Scene, Structure};
use faer::{Mat, MatRef};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::{
    by_columns, column_scales, lagged_rows, moments, solve, standardised, take_rows, whitener, with_ridge,
};
use hindcause_engine::linalg::sequential::{Times, dot};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct LinearFit {
    pub structure: Structure,
    /// Steps by drivers.
    #[serde(with = "by_columns")]
    pub drivers: Mat<f64>,
    /// The second moments of `z(t), z(t - 1), …`.
    #[serde(with = "by_columns")]
    pub lagged_moments: Mat<f64>,
    /// For each delay from 0 on, whether some variable needs the drivers of that many steps ago.
    pub needs_delay: Vec<bool>,
    /// The log likelihood of a step, less the penalties for edges and drivers.
    pub score: f64,
    /// The log likelihood of a step within each of some periods.
    by_period: Vec<f64>,
}

impl LinearFit {
    pub fn latents(&self) -> usize {
        self.drivers.ncols()
    }

    pub fn delay(&self) -> usize {
        self.needs_delay.len() - 1
    }

    /// Takes two standard errors of its gain over `plain` off the score. A driver must help throughout a series: one that
    /// only fits a single episode, such as a flood, gains as much as it varies from period to period.
    pub(super) fn discounted(self, plain: &LinearFit) -> LinearFit {
        let gains = Mat::from_fn(self.by_period.len(), 1, |period, _| self.by_period[period] - plain.by_period[period]);
        LinearFit {
            score: self.score - 2.0 * column_scales(gains.as_ref())[0].1 / (gains.nrows() as f64).sqrt(),
            ..self
        }
    }

    /// The same drivers, under another structure.
    pub fn with_structure(self, structure: Structure) -> LinearFit {
        LinearFit { structure, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Em<'a> {
    pub design: &'a Design<'a>,
    pub rules: Rules<'a>,
    /// The structure to keep, if none is to be searched for.
    pub fixed: Option<&'a Structure>,
    /// The structure that a search starts from, if it is not the one with only the required edges.
    pub start: Option<&'a Structure>,
    /// The order of the drivers' autoregression.
    pub order: usize,
    /// How many steps the drivers go on acting for.
    pub delay: usize,
}

/// The regression of the design's columns on the drivers at each delay.
struct GivenDrivers<'a> {
    /// What it leaves.
    covariance: Covariance<'a>,
    /// Delayed drivers by columns.
    slopes: Mat<f64>,
    /// The second moments of the delayed drivers.
    own: Mat<f64>,
}

impl Em<'_> {
    /// Starts one driver along each row of `directions`, which combine the first columns of the design.
    pub fn fit(&self, directions: MatRef<f64>, mut rng: Rng, progress: Progress) -> Result<LinearFit> {
        let (design, latents, variables) = (self.design, directions.nrows(), self.rules.variables);
        let padded = Mat::from_fn(latents, design.covariance.width(), |k, column| {
            if column < directions.ncols() { directions[(k, column)] } else { 0.0 }
        });
        let seen = standardised(design.combine(padded.as_ref()).transpose());
        let mean = seen.transpose().to_owned();
        // The start has some posterior variance, since a driver that starts exactly as one variable would stay there.
        let size = latents * (self.order.max(self.delay) + 1);
        let mut posterior = Posterior { mean, covariance: with_ridge(Mat::zeros(size, size), 0.1), gains: Vec::new() };
        let (mut structure, mut score) = (
            self.fixed
                .or(self.start)
                .cloned()
                .unwrap_or_else(|| Structure::required(variables, self.rules.constraints)),
            f64::NEG_INFINITY,
        );
        // Drivers that start beside every possible edge can follow only what is predictable, so they take over no edge.
        // With many variables they are in no such danger.
        let is_saturated = latents > 0 && self.fixed.or(self.start).is_none() && variables <= MAX_PARENTS + 1;
        if is_saturated {
            structure = structure.saturated(structure.order.clone(), self.rules);
        }
        let (samples, mut needs_delay) = (design.steps.len(), Vec::new());
        for round in 0..=MAX_SEARCHES {
            progress.report(0.0)?;
            let (earlier, earlier_score) = (structure.clone(), score);
            for iteration in 0..if latents == 0 {
                1
            } else if round == 0 && is_saturated {
                SATURATED_ITERATIONS
            } else {
                ITERATIONS_PER_SEARCH
            } {
                let searches = round > 0 && iteration == 0 && self.fixed.is_none();
                let lags = if searches { self.rules.lags } else { structure.longest_lag() };
                let GivenDrivers { covariance, slopes, own } = self.given_drivers(&posterior, lags)?;
                let covariance = if searches { covariance.worked_out() } else { covariance };
                let evidence = Evidence::pooled(self.rules, covariance, samples, &structure);
                let evidence = if searches { evidence.with_fresh_innovations() } else { evidence };
                structure = if searches {
                    structure.search(&evidence, 0, &mut rng, progress)?
                } else {
                    structure.refit(&evidence)
                };
                let loadings = loadings(&structure, slopes.as_ref());
                if latents > 0 {
                    let dynamics = Dynamics::fit(self.lagged_moments(&posterior).as_ref(), latents, self.order)?;
                    posterior = self.expect(&structure, loadings.as_ref(), &dynamics)?;
                }
                let loading_penalty = evidence.loading_penalty();
                let delays;
                (needs_delay, delays) = self.penalise_delays(loadings.as_ref(), own.as_ref(), loading_penalty)?;
                let complexity = structure.complexity(self.rules, samples, latents * (variables + latents)) + delays;
                score = self.log_likelihood(&structure, &posterior) - complexity;
            }
            let tolerance = if structure.is_like(&earlier) { 1e-4 } else { 3e-5 };
            if round > 0 && score - earlier_score < tolerance * variables.max(20) as f64 {
                break;
            }
        }
        let (lagged_moments, drivers) = (self.lagged_moments(&posterior), posterior.mean.transpose().to_owned());
        let by_period = self.log_likelihoods(&structure, &posterior);
        Ok(LinearFit { structure, lagged_moments, drivers, needs_delay, score, by_period })
    }

    fn lagged_moments(&self, posterior: &Posterior) -> Mat<f64> {
        let (latents, steps) = (posterior.mean.nrows(), posterior.mean.ncols() - self.order);
        let at_lag = |lag: usize| posterior.mean.subcols(self.order - lag, steps).transpose();
        let size = latents * (self.order + 1);
        let mut sums = posterior.covariance.submatrix(0, 0, size, size).to_owned();
        for (a, b) in (0..=self.order).flat_map(|a| (0..=self.order).map(move |b| (a, b))) {
            let mut block = sums.submatrix_mut(a * latents, b * latents, latents, latents);
            block += moments(at_lag(a), at_lag(b));
        }
        sums
    }

    /// For the columns up to lag `lags`.
    fn given_drivers(&self, posterior: &Posterior, lags: usize) -> Result<GivenDrivers<'_>> {
        let design = self.design;
        let delayed = lagged_rows(posterior.mean.transpose(), &design.steps, self.delay);
        let doubt = posterior.covariance.submatrix(0, 0, delayed.ncols(), delayed.ncols());
        let (own, shared) = (moments(delayed.as_ref(), delayed.as_ref()) + doubt, design.moments_with(&delayed, lags));
        let slopes = solve(own.as_ref(), shared.transpose())?;
        Ok(GivenDrivers { covariance: design.covariance.given(&shared, &slopes), slopes, own })
    }

    fn expect(&self, structure: &Structure, loadings: MatRef<f64>, dynamics: &Dynamics) -> Result<Posterior> {
        let mut information = Mat::<f64>::zeros(loadings.nrows(), self.design.covariance.width());
        for (variable, equation) in structure.equations.iter().enumerate() {
            for (column, weight) in structure.residual_terms(variable) {
                let mut sum = information.col_mut(column);
                sum += loadings.col(variable) * faer::Scale(weight / equation.variance.sqrt());
            }
        }
        let (precision, mut information) =
            (loadings.times(loadings.transpose()), self.design.combine(information.as_ref()));
        self.temper(&mut information, &precision)?;
        smooth(dynamics, precision.as_ref(), information.as_ref())
    }

    /// An excluded step lacks some of its lags, so its residuals can be huge, and the likelihood does not count them.
    /// The drivers must not be credited for explaining those, so such a step's information is capped at that of an
    /// average step.
    fn temper(&self, information: &mut Mat<f64>, precision: &Mat<f64>) -> Result<()> {
        const SAMPLE: usize = 256;
        let (white, counted) = (whitener(with_ridge(precision.clone(), 1.0).as_ref())?, &self.design.steps);
        let sample = Vec::from_iter(counted.iter().copied().step_by(counted.len().div_ceil(SAMPLE)));
        let sizes = |steps: &[usize]| take_rows(information.transpose(), steps).times(white.transpose());
        let usual = sizes(&sample).norm_l2() / (sample.len() as f64).sqrt();
        for (&step, size) in self.design.uncounted.iter().zip(sizes(&self.design.uncounted).row_iter()) {
            let mut column = information.col_mut(step);
            column *= faer::Scale((usual / size.norm_l2()).min(1.0));
        }
        Ok(())
    }

    /// Most variables feel the drivers at few delays. So the loadings of one variable at one delay cost their penalty only
    /// if they earn it, and otherwise what they gained, as if they were left out. Also says which delays are needed.
    fn penalise_delays(&self, loadings: MatRef<f64>, own: MatRef<f64>, penalty: f64) -> Result<(Vec<bool>, f64)> {
        let k = own.nrows() / (self.delay + 1);
        let (precision, penalty) = (solve(own, Mat::identity(own.nrows(), own.nrows()).as_ref())?, penalty * k as f64);
        let (mut needed, mut total) = (Vec::new(), 0.0);
        for delay in 0..=self.delay {
            let block = loadings.subrows(delay * k, k);
            let weighed = solve(precision.submatrix(delay * k, delay * k, k, k), block)?;
            let gains = Vec::from_iter((0..block.ncols()).map(|i| 0.5 * dot(block.col(i), weighed.col(i))));
            needed.push(gains.iter().any(|&gain| gain > 2.0 * penalty));
            total += gains.iter().map(|gain| gain.min(penalty)).sum::<f64>() * f64::from(delay > 0);
        }
        Ok((needed, total))
    }

    /// [`Em::log_likelihood`] for each period, which takes a pass over the series.
    fn log_likelihoods(&self, structure: &Structure, posterior: &Posterior) -> Vec<f64> {
        let (residuals, steps) = (structure.residuals(Scene::without_drivers(self.design.data)), &self.design.steps);
        let of_period = |steps: &[usize]| {
            let squares: f64 =
                residuals.col_iter().map(|column| steps.iter().map(|&step| column[step].powi(2)).sum::<f64>()).sum();
            let gain: f64 = steps.iter().filter_map(|&step| posterior.gains.get(step)).sum();
            structure.log_jacobian() + (gain - 0.5 * squares) / steps.len() as f64
        };
        (0..PERIODS)
            .map(|period| of_period(&steps[period * steps.len() / PERIODS..(period + 1) * steps.len() / PERIODS]))
            .collect()
    }

    fn log_likelihood(&self, structure: &Structure, posterior: &Posterior) -> f64 {
        let squares = structure.equations.iter().enumerate().map(|(variable, equation)| {
            let (columns, weights): (Vec<_>, Vec<_>) = structure.residual_terms(variable).unzip();
            let (among, terms) = (self.design.covariance.among(&columns), weights.iter().enumerate());
            let square: f64 = terms
                .clone()
                .flat_map(|a| terms.clone().map(move |b| (a, b)))
                .map(|(a, b)| a.1 * b.1 * among[(a.0, b.0)])
                .sum();
            square / equation.variance
        });
        let gain: f64 = self.design.steps.iter().filter_map(|&step| posterior.gains.get(step)).sum();
        structure.log_jacobian() - 0.5 * squares.sum::<f64>() + gain / self.design.steps.len() as f64
    }
}

/// The slopes of each variable's residual, in units of its noise: delayed drivers by variables.
fn loadings(structure: &Structure, slopes: MatRef<f64>) -> Mat<f64> {
    Mat::from_fn(slopes.nrows(), structure.variables(), |k, variable| {
        let terms = structure.residual_terms(variable).map(|(column, weight)| weight * slopes[(k, column)]);
        terms.sum::<f64>() / structure.equations[variable].variance.sqrt()
    })
}
