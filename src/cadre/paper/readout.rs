//! Reads drivers, noise terms and graphs from trained networks, at the posterior means.

use super::edges::Summary;
use super::{Batch, Forward, Orders};
use crate::backend::{Backend, Cpu};
use crate::base::{Error, Result};
use crate::cadre::Problem;
use crate::cadre::estimate::Link;
use crate::data::{Constraints, Edge, Standardised};
use crate::graph::{Graph, Tensor};
use crate::nn::{Array, Parameters, Weights};
use faer::{Mat, MatRef};

const CHUNK: usize = 256;

/// Calls `visit` with each of `steps`, and what `select` makes of it. Each selected tensor has one group for each sample.
fn for_each_step<const N: usize>(
    data: &Standardised,
    steps: &[usize],
    orders: Orders,
    weights: &Weights,
    select: for<'g> fn(Forward<'g>) -> [Tensor<'g>; N],
    mut visit: impl FnMut(usize, [&[f32]; N]),
) -> Result<()> {
    let (graph, n) = (Graph::new(), data.variables());
    let (now, past) = ([1, n, CHUNK], [1, n * orders.reach(), CHUNK]);
    let batch = Batch {
        x_past: graph.variable("x_past", past),
        x: graph.variable("x", now),
        noise_z_past: graph.fill(0.0, [1, orders.latents * orders.latent_lags, CHUNK]),
        noise_z: graph.fill(0.0, [1, orders.latents, CHUNK]),
        noise_s: graph.fill(0.0, now),
    };
    for (index, tensor) in select(Forward::new(&Parameters::new(&graph, weights), batch)).into_iter().enumerate() {
        graph.output(&index.to_string(), tensor);
    }
    let mut backend = Cpu::new(&graph.finish()?);
    for chunk in steps.chunks(CHUNK) {
        for (name, first_lag, shape) in [("x", 0, now), ("x_past", 1, past)] {
            let input = Array::from_fn(shape, |[_, i, sample]| {
                let step = chunk[sample % chunk.len()];
                data.values[(step - (first_lag + i / n).min(data.history[step]), i % n)]
            });
            backend.write(name, &input.values)?;
        }
        backend.run(1)?;
        let outputs = (0..N).map(|index| backend.read(&index.to_string())).collect::<Result<Vec<_>>>()?;
        for (sample, &step) in chunk.iter().enumerate() {
            visit(
                step,
                std::array::from_fn(|index| {
                    &outputs[index][sample * outputs[index].len() / CHUNK..][..outputs[index].len() / CHUNK]
                }),
            );
        }
    }
    Ok(())
}

/// The drivers and the noise terms of a series, each as steps by variables.
pub(in crate::cadre) fn apply(data: &Standardised, orders: Orders, weights: &Weights) -> Result<(Mat<f64>, Mat<f64>)> {
    let mut results = [orders.latents, data.variables()].map(|columns| Mat::zeros(data.steps(), columns));
    let all = Vec::from_iter(0..data.steps());
    for_each_step(
        data,
        &all,
        orders,
        weights,
        |forward| [forward.z.value, forward.s.value].map(|value| value.permute([2, 0, 1])),
        |step, rows| {
            for (result, row) in results.iter_mut().zip(rows) {
                row.iter().enumerate().for_each(|(column, &value)| result[(step, column)] = f64::from(value));
            }
        },
    )?;
    Ok(results.into())
}

/// The entries of the graph, as steps by links.
pub(in crate::cadre) fn slopes(
    data: &Standardised,
    orders: Orders,
    weights: &Weights,
    links: &[Link],
    steps: &[usize],
) -> Result<Mat<f64>> {
    let (width, mut values) = (data.variables() * (orders.lags + 1), Vec::new());
    for_each_step(
        data,
        steps,
        orders,
        weights,
        |forward| [forward.graph_at_all_lags()],
        |_, [graph]| {
            values.extend(links.iter().map(|&(parent, effect)| f64::from(graph[effect * width + parent])));
        },
    )?;
    Ok(MatRef::from_row_major_slice(&values, steps.len(), links.len()).to_owned())
}

/// The edges among the variables and among the drivers.
pub(super) fn graphs(
    problem: &Problem,
    steps: &[usize],
    orders: Orders,
    weights: &Weights,
    threshold: f64,
) -> Result<(Vec<Edge>, Vec<Edge>)> {
    let Orders { latents, lags, latent_lags } = orders;
    let (mut observed, mut latent) = (Summary::new(problem.data.variables(), lags), Summary::new(latents, latent_lags));
    for_each_step(
        &problem.data,
        steps,
        orders,
        weights,
        |forward| [forward.graph_at_all_lags(), forward.latent_same_step.concat(2, &[forward.latent_lagged])],
        |_, [graph, slopes]| {
            // The latent Jacobians are those of each driver's noise r. Holding r fixed, dzᵢ/dzⱼ = -(∂rᵢ/∂zⱼ) / (∂rᵢ/∂zᵢ).
            observed.add(graph, |_| 1.0);
            latent.add(slopes, |driver| -slopes[driver * latents * (latent_lags + 1) + driver].signum());
        },
    )?;
    if observed.steps == 0.0 {
        return Err(Error::Numerical("the decoder's Jacobian is singular at every step, so there is no graph".into()));
    }
    Ok((
        observed.edges(&problem.constraints, threshold, |_| 1.0),
        latent.edges(&Constraints::none(latents), threshold, |driver| latent.mean_size(driver, driver, 0)),
    ))
}
