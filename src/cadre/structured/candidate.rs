//! One number of drivers, taken from its linear fit to a settled nonlinear one.

use super::descent::{stage_length, thinned};
use super::drivers::Drivers;
use super::infer::{Inference, infer, residuals};
use super::network::{MIN_VARIANCE, Sizes};
use super::{relaxed, tails};
use crate::base::random::Rng;
use crate::base::{Progress, Result};
use crate::cadre::Problem;
use crate::cadre::linear::{self, Design, LinearFit};
use crate::cadre::search::{self, Evidence, Structure};
use crate::data::Edge;
use crate::linalg::dense::{lagged_rows, regress, standardised, take_rows};

/// Training and searching alternate until two searches in a row agree, within these bounds.
const ROUNDS: std::ops::RangeInclusive<usize> = 3..=6;
const RATE: f64 = 0.007;
/// Perturbations of the causal order that a search tries for each variable.
pub(super) const SHAKES: usize = 10;
/// About how many parameters the networks can fit to noise, for each variable and driver.
const NETWORK_FREEDOM: f64 = 10.0;

pub(super) struct Candidate<'a> {
    pub structure: Structure,
    pub edges: Vec<Edge>,
    /// Nothing when there are no drivers.
    pub drivers: Option<Drivers<'a>>,
    /// A bound on the log likelihood of a step, less the penalties for edges and drivers.
    pub score: f64,
}

impl<'a> Candidate<'a> {
    pub fn fit(problem: &'a Problem, start: &LinearFit, rng: &mut Rng, progress: Progress) -> Result<Self> {
        let (data, field) = (&problem.data, problem.rank.is_degenerate_field());
        let lags = if problem.lags_are_given || field { problem.lags } else { start.structure.longest_lag() };
        let (steps, mut structure) = (data.usable_steps(lags), start.structure.clone());
        let log_jacobian = |structure: &Structure| {
            -0.5 * structure.equations.iter().map(|equation| equation.variance.ln()).sum::<f64>()
        };
        if start.latents() == 0 {
            let design = Design::new(data, lags, steps, problem.rank.noise_floor());
            let evidence = Evidence::pooled(design.covariance, design.steps.len(), data.variables());
            let structure = structure.search(&evidence, SHAKES, rng);
            let misfit = tails::least_misfit(
                take_rows(residuals(data, &structure).as_ref(), &thinned(&design.steps)).as_ref(),
                MIN_VARIANCE,
            );
            let score = log_jacobian(&structure) - misfit - evidence.complexity(&structure, 0);
            return Ok(Candidate { edges: search::edges(&structure, &evidence), structure, drivers: None, score });
        }

        let latent_lags = linear::latent_lags(
            start.lagged_moments.as_ref(),
            start.latents(),
            data.steps(),
            problem.latent_lags.clone(),
        )?;
        let sizes = Sizes { observed: data.variables(), latents: start.latents(), lags, latent_lags };
        let mut drivers = Drivers::new(problem, steps, sizes, &structure, start.drivers.as_ref(), rng)?;
        let part = |round: usize| {
            progress.part(round as f64 / (ROUNDS.end() + 1) as f64, (round + 1) as f64 / (ROUNDS.end() + 1) as f64)
        };
        let (mut round, mut z) = (0, standardised(start.drivers.as_ref()));
        let evidence = loop {
            if !field && sizes.observed <= relaxed::MAX_VARIABLES {
                drivers.relax(&structure, z.as_ref())?;
            }
            drivers.train(stage_length(problem), RATE, rng.split(), part(round))?;
            relaxed::remove(&mut drivers.weights);
            let inference = infer(&drivers.weights, drivers.y.as_ref(), rng.split())?;
            let evidence = given_drivers(problem, &drivers.steps, lags, &inference, rng)?;
            let found = structure.search(&evidence, if field { 0 } else { SHAKES }, rng);
            round += 1;
            let settled = round >= *ROUNDS.start() && found.has_parents_of(&structure);
            structure = found;
            drivers.restructure(&structure, &inference)?;
            z = inference.mean;
            if settled || field || round == *ROUNDS.end() {
                break evidence;
            }
        };
        drivers.train(stage_length(problem), RATE, rng.split(), part(*ROUNDS.end()))?;

        let (counted, freedom) =
            (drivers.steps.len() as f64, NETWORK_FREEDOM * (sizes.observed * sizes.latents) as f64);
        let bound = log_jacobian(&structure) - drivers.loss(rng.split())?;
        let score = bound - evidence.complexity(&structure, sizes.latents) - freedom / counted;
        Ok(Candidate { edges: search::edges(&structure, &evidence), structure, drivers: Some(drivers), score })
    }
}

/// Takes out of every column whatever the decoder could say about it, so that no edge is needed to explain that.
fn given_drivers(
    problem: &Problem,
    steps: &[usize],
    lags: usize,
    inference: &Inference,
    rng: &mut Rng,
) -> Result<Evidence> {
    let steps = thinned(steps);
    let (mut design, features) =
        (lagged_rows(problem.data.values.as_ref(), &steps, lags), take_rows(inference.features.as_ref(), &steps));
    design -= &features * regress(features.as_ref(), design.as_ref(), 1e-3)?;
    let regimes = search::regimes(take_rows(inference.mean.as_ref(), &steps).as_ref(), rng);
    Ok(Evidence::by_regime(design.as_ref(), &regimes, problem.data.variables(), problem.rank.noise_floor()))
}
