//! The default estimator. Given the drivers, the map from noise to data is invertible (Corollary 2.1), so the noise
//! needs no encoder: its likelihood is exact, and only the drivers are variational.
//!
//! 1. The linear form of the model ranks the numbers of drivers, chooses the lags, and sketches the graph.
//! 2. Networks learn how the drivers move the means and the noise scales. In turn with that, the graph is searched again
//!    under the changing noise scales, which orients it. Close calls on the number of drivers are settled here.
//! 3. The drivers are turned to their axes, and the graph among them is searched in the same way.

mod axes;
mod candidate;
mod descent;
mod drivers;
mod example;
mod infer;
mod network;
mod relaxed;
mod tails;

pub(crate) use example::example_steps;

use super::linear::{self, LinearFit};
use super::search::{self, Evidence, Structure};
use super::{Estimate, Form, Problem};
use crate::base::random::Rng;
use crate::base::{Progress, Result};
use crate::data::{Edge, Standardised};
use crate::linalg::dense::{column_scales, lagged_rows, moments, standardised};
use crate::nn::Weights;
use candidate::{Candidate, SHAKES};
use descent::{stage_length, thinned};
use faer::{Mat, MatRef};
use infer::{infer, residuals};
use rayon::prelude::*;

/// A linear fit whose score is within this of the best is worth trying in the nonlinear model. With few variables,
/// the linear model can hardly tell a driver from a few edges; the changing noise scales can.
const CLOSE_CALL: f64 = 0.15;
/// With fewer steps the networks fit too much noise for their scores to settle anything.
const MIN_STEPS_TO_ARBITRATE: usize = 1000;

pub(super) fn fit(problem: &Problem, starts: &[LinearFit], rng: &mut Rng, progress: Progress) -> Result<Estimate> {
    let (best, scores) = choose(problem, starts, rng, progress.part(0.0, 0.7).doing("fitting drivers and edges"))?;
    let Candidate { structure, edges, drivers, .. } = best;
    let mut estimate = Estimate { edges, scores, ..Estimate::new(Form::Structured(structure)) };
    let Some(mut drivers) = drivers else { return Ok(estimate) };

    let (mut sizes, steps, progress) =
        (drivers.sizes, stage_length(problem), progress.part(0.7, 1.0).doing("finding the drivers' axes"));
    let continuing = thinned(&Vec::from_iter(
        (0..problem.data.steps()).filter(|&step| problem.data.history[step] >= sizes.latent_lags),
    ));
    let draws = infer(&drivers.weights, drivers.y.as_ref(), rng.split())?.draw;
    // A lag that the linear fit wanted may only have made up for its graph.
    let history = standardised(lagged_rows(draws.as_ref(), &continuing, sizes.latent_lags).as_ref());
    let allowed = *problem.latent_lags.start()..=sizes.latent_lags;
    sizes.latent_lags = linear::latent_lags(
        moments(history.as_ref(), history.as_ref()).as_ref(),
        sizes.latents,
        continuing.len(),
        allowed,
    )?;
    drivers.sizes = sizes;
    let design = lagged_rows(draws.as_ref(), &continuing, sizes.latent_lags);
    drivers.weights.extend(axes::fit(
        design.as_ref(),
        sizes.latents,
        steps,
        problem.device,
        rng,
        progress.part(0.0, 0.6),
    )?);
    drivers.weights.retain(|name, _| !name.starts_with("prior."));
    drivers.train(steps * 3 / 2, 0.005, rng.split(), progress.part(0.6, 1.0))?;

    let draws = infer(&drivers.weights, drivers.y.as_ref(), rng.split())?.draw;
    estimate.latent_edges = latent_edges(draws.as_ref(), &continuing, sizes.latent_lags, rng);
    Ok(Estimate { weights: drivers.weights, training: drivers.training, latent_lags: sizes.latent_lags, ..estimate })
}

/// Climbs from the best linear fit to a neighbouring number of drivers for as long as that scores higher.
/// Also returns each number that it tried, with its score.
fn choose<'a>(
    problem: &'a Problem,
    starts: &[LinearFit],
    rng: &mut Rng,
    progress: Progress,
) -> Result<(Candidate<'a>, Vec<(usize, f64)>)> {
    let first = linear::best(starts);
    let arbitrates =
        problem.data.usable_steps(problem.lags).len() >= MIN_STEPS_TO_ARBITRATE && !problem.rank.is_degenerate_field();
    let is_close =
        |start: usize| start == first || arbitrates && starts[start].score > starts[first].score - CLOSE_CALL;
    let (mut best, mut scores) = (None::<(usize, Candidate)>, Vec::new());
    loop {
        let centre = best.as_ref().map_or(first, |(start, _)| *start);
        let is_new = |start: usize| scores.iter().all(|&(latents, _)| latents != starts[start].latents());
        let around =
            (centre.saturating_sub(1)..starts.len().min(centre + 2)).filter(|&start| is_close(start) && is_new(start));
        let jobs: Vec<(usize, Rng)> = around.map(|start| (start, rng.split())).collect();
        if jobs.is_empty() {
            scores.sort_by_key(|&(latents, _)| latents);
            return Ok((best.expect("the first round has a job").1, scores));
        }
        let fit =
            |(start, mut rng): (usize, Rng)| Ok((start, Candidate::fit(problem, &starts[start], &mut rng, progress)?));
        for (start, candidate) in jobs.into_par_iter().map(fit).collect::<Result<Vec<_>>>()? {
            scores.push((starts[start].latents(), candidate.score));
            if best.as_ref().is_none_or(|(_, best)| candidate.score > best.score) {
                best = Some((start, candidate));
            }
        }
    }
}

/// The drivers and the noise terms of a series, each as steps by variables.
pub(super) fn apply(data: &Standardised, structure: &Structure, weights: &Weights) -> Result<(Mat<f64>, Mat<f64>)> {
    let mut y = residuals(data, structure);
    let mut drivers = Mat::zeros(data.steps(), 0);
    if !weights.is_empty() {
        let inference = infer(weights, y.as_ref(), Rng::new(0))?;
        y -= inference.explained;
        drivers = inference.mean;
    }
    Ok((drivers, Mat::from_fn(y.nrows(), y.ncols(), |step, i| y[(step, i)] * structure.equations[i].variance.sqrt())))
}

fn latent_edges(draws: MatRef<f64>, steps: &[usize], lags: usize, rng: &mut Rng) -> Vec<Edge> {
    let (k, scales, design) =
        (draws.ncols(), column_scales(draws), lagged_rows(standardised(draws).as_ref(), steps, lags));
    let evidence = Evidence::by_regime(design.as_ref(), &search::regimes(design.subcols(k, k), rng), k, 1e-8);
    let edges = search::edges(&Structure::empty(k).search(&evidence, SHAKES, rng), &evidence);
    edges
        .into_iter()
        .map(|edge| Edge { weight: edge.weight * scales[edge.effect].1 / scales[edge.cause].1, ..edge })
        .collect()
}
