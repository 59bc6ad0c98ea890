//! Identifies the coordinates of the drivers, which the likelihood leaves open up to an invertible map.
//!
//! The likelihood of the data fixes the space that the drivers move in, but not its coordinates. The true ones are
//! those in which each driver has noise of its own and depends on few others (the paper's Theorem A1). So an invertible
//! map is fitted together with one small model for each driver, under a penalty on what each depends on.

use super::descent::{log_penalty, optimiser};
use super::unmixing;
use crate::cadre::constants::{AXES_ACYCLICITY, AXES_ATTEMPTS, AXES_BATCH};
use faer::{Mat, MatRef};
use hindcause_engine::autodiff::grad;
use hindcause_engine::backend::Device;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::graph::{Graph, Program, Tensor};
use hindcause_engine::linalg::dense::{column_scales, moments, regress, whitener, with_ridge};
use hindcause_engine::linalg::sequential::{Lu, Times, thin_q};
use hindcause_engine::nn::structure::{layer_jacobian, off_diagonal, polynomial_acyclicity};
use hindcause_engine::nn::{Adam, Array, Noise, Parameters, ResidualMlp, Weights, standard_log_density};
use hindcause_engine::train::train_in;
use rayon::prelude::*;

/// How the drivers are mapped to their axes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Map {
    /// By a matrix, which has fewer local optima.
    Linear,
    /// By a network too, which undoes what a nonlinear mixing has left in them.
    Bent,
}

pub(super) fn are_fitted(parameters: &Parameters) -> bool {
    parameters.has("axes.linear")
}

pub(super) fn initialise_map(weights: &mut Weights, latents: usize, rng: &mut Rng) {
    ResidualMlp::initialise(weights, "axes", 1, [latents, 16, latents], latents, rng);
}

/// The drivers on their axes.
pub(super) fn apply<'g>(parameters: &Parameters<'g>, z: Tensor<'g>, map: Map) -> Tensor<'g> {
    match map {
        Map::Linear => parameters.get("axes.linear").matmul(z) + parameters.get("axes.b1"),
        Map::Bent => ResidualMlp::new(parameters, "axes", z).direct,
    }
}

/// The log density of `z[0]` given the earlier `z[1..]`, for each sample, and the penalty.
pub(super) fn log_density<'g>(parameters: &Parameters<'g>, z: &[Tensor<'g>], map: Map) -> (Tensor<'g>, Tensor<'g>) {
    let ([_, k, samples], mut jacobian) = (z[0].shape(), parameters.get("axes.linear"));
    let on_axes: Vec<_> = z.iter().map(|&z| apply(parameters, z, map)).collect();
    if map == Map::Bent {
        let slopes = 1.0 - ResidualMlp::new(parameters, "axes", z[0]).hidden.square();
        jacobian = jacobian + layer_jacobian(parameters.get("axes.w1"), slopes, parameters.get("axes.w0"));
    }
    let same_step = off_diagonal(parameters.get("axes.same_step"));
    let unmixing = parameters.graph().identity(k) - same_step;

    let past = on_axes[1].concat(1, &on_axes[2..]);
    let own_past = past.broadcast([k, past.shape()[1], samples]).watch();
    let predicted = ResidualMlp::new(parameters, "axes.dynamics", own_past);
    let precision = (-predicted.rest()).exp();
    let noise = (unmixing.matmul(on_axes[0]).reshape([k, 1, samples]) - predicted.direct) * precision;
    let volume = jacobian.log_det().reshape([1, 1, jacobian.shape()[0]]) + unmixing.log_det();
    let log_density = (standard_log_density(noise) - predicted.rest()).sum_along(0) + volume;

    // The change in each driver's noise for one standard deviation of each input. It has no units, so rescaling a
    // driver cannot lower the penalty.
    let mean = |values: Tensor<'g>| values.sum_along(2) * (1.0 / samples as f64);
    let variance = |values: Tensor<'g>| mean((values - mean(values)).square());
    let lagged = mean(grad(noise, &[own_past])[0].square()) * variance(past);
    let at_once = same_step.square().reshape([k, k, 1]) * mean(precision.square()) * variance(on_axes[0]);
    let strengths = (lagged.concat(1, &[at_once]) + 1e-6).sqrt();
    (log_density, log_penalty(strengths) + polynomial_acyclicity(same_step) * AXES_ACYCLICITY)
}

/// Fits the map and the models to draws of the drivers, from several random axes. Each row of `design` has the `k`
/// drivers at one step and then at the steps before.
pub(super) fn fit(
    design: MatRef<f64>,
    k: usize,
    steps: usize,
    device: Device,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Weights> {
    let table = Array::from_matrix(design);
    // Every attempt sees the same batches, so that their losses can be compared.
    let batches = rng.split();
    let descend = |weights: &mut Weights, steps, map, rng: Rng, progress: Progress| {
        train_in(progress.slot(&rng), &program(&table, weights, steps, map, rng)?, steps, weights, device, progress)
    };
    let attempt = |(number, mut rng): (usize, Rng)| {
        let (mut weights, progress) = (random_start(design, k, &mut rng)?, progress.part(0.0, 0.6).branch(number));
        Ok((descend(&mut weights, steps, Map::Linear, batches.clone(), progress)?.mean_loss(3), weights))
    };
    let attempts = [(); AXES_ATTEMPTS]
        .map(|()| rng.split())
        .into_par_iter()
        .enumerate()
        .map(attempt)
        .collect::<Result<Vec<_>>>()?;
    let (_, mut weights) = attempts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are several attempts");
    let axes = weights["axes.linear"].matrix();
    unmix_same_step(&mut weights, each_lag(design, axes.as_ref()).as_ref())?;
    descend(&mut weights, steps * 3 / 2, Map::Bent, rng.split(), progress.part(0.6, 1.0))?;
    Ok(weights)
}

/// Maps the drivers at every lag of a design.
fn each_lag(design: MatRef<f64>, map: MatRef<f64>) -> Mat<f64> {
    let k = map.nrows();
    design.times(Mat::from_fn(
        design.ncols(),
        design.ncols(),
        |i, j| if i / k == j / k { map[(j % k, i % k)] } else { 0.0 },
    ))
}

/// Changes to the sparsest of the axes that describe the same process. `design` is on the present ones.
pub(super) fn unmix_same_step(weights: &mut Weights, design: MatRef<f64>) -> Result<()> {
    let (k, old) = (weights["axes.linear"].shape[1], weights["axes.same_step"].matrix());
    let unmixing = Mat::from_fn(k, k, |i, j| if i == j { 1.0 } else { -old[(i, j)] });
    let same_step = unmixing::same_step(each_lag(design, unmixing.as_ref()).as_ref(), k)?;
    let change = Lu::of((Mat::<f64>::identity(k, k) - &same_step).as_ref()).solve(unmixing);
    let undo = Lu::of(change.as_ref()).inverse().transpose().to_owned();
    for name in ["axes.linear", "axes.w1", "axes.b1"] {
        weights.insert(name.into(), Array::from_matrix(change.times(weights[name].matrix()).as_ref()));
    }
    for name in ["axes.dynamics.linear", "axes.dynamics.w0"] {
        let values = Array::from_matrix(each_lag(weights[name].matrix().as_ref(), undo.as_ref()).as_ref()).values;
        weights.insert(name.into(), Array { values, ..weights[name] });
    }
    weights.insert("axes.same_step".into(), Array::from_matrix(same_step.as_ref()));
    Ok(())
}

fn random_start(design: MatRef<f64>, k: usize, rng: &mut Rng) -> Result<Weights> {
    let past = design.ncols() - k;
    let means = column_scales(design);
    let centred = Mat::from_fn(design.nrows(), design.ncols(), |row, column| design[(row, column)] - means[column].0);
    let white = whitener(with_ridge(moments(centred.subcols(0, k), centred.subcols(0, k)), 1e-6).as_ref())?;
    let axes = thin_q(Mat::from_fn(k, k, |_, _| rng.normal()).as_ref()).times(white);
    let rotated = each_lag(centred.as_ref(), axes.as_ref());
    let slopes = regress(rotated.subcols(k, past), rotated.subcols(0, k), 1e-4)?;
    let innovations = column_scales((rotated.subcols(0, k) - rotated.subcols(k, past).times(&slopes)).as_ref());

    let mut weights = Weights::new();
    initialise_map(&mut weights, k, rng);
    ResidualMlp::initialise(&mut weights, "axes.dynamics", k, [past, 8, 2], 1, rng);
    let mut set = |name: &str, array| weights.insert(name.to_owned(), array);
    set("axes.linear", Array::from_matrix(axes.as_ref()));
    set("axes.b1", Array::from_fn([1, k, 1], |[_, i, _]| -(0..k).map(|j| axes[(i, j)] * means[j].0).sum::<f64>()));
    set("axes.same_step", Array::from_fn([1, k, k], |_| 0.0));
    set("axes.dynamics.linear", Array::from_fn([k, 1, past], |[i, _, j]| slopes[(j, i)]));
    set(
        "axes.dynamics.b1",
        Array::from_fn([k, 2, 1], |[i, output, _]| if output == 1 { innovations[i].1.ln() } else { 0.0 }),
    );
    Ok(weights)
}

pub(super) fn program(table: &Array, weights: &Weights, steps: usize, map: Map, rng: Rng) -> Result<Program> {
    let (graph, k) = (Graph::new(), weights["axes.linear"].shape[1]);
    let parameters = Parameters::new(&graph, weights);
    let batch = Noise::new(Adam::step(&graph), rng).columns(table.variable(&graph, "draws").t(), AXES_BATCH);
    let z: Vec<_> = (0..table.shape[2] / k).map(|lag| batch.rows(lag * k..(lag + 1) * k)).collect();
    let (log_density, penalty) = log_density(&parameters, &z, map);
    optimiser(if map == Map::Linear { 0.02 } else { 0.01 }, steps)
        .minimise(penalty - log_density.mean(), &parameters.used());
    graph.finish()
}
