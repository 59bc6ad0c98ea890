//! Reads drivers, noise terms and graphs from trained networks, at the posterior means.

use super::edges::Summary;
use super::{Batch, Forward, Orders};
use crate::cadre::estimate::Link;
use crate::cadre::problem::Problem;
use faer::{Mat, MatRef};
use hindcause_engine::backend::{Backend, Cpu};
use hindcause_engine::base::{Error, Result};
use hindcause_engine::graph::{Graph, Program, Tensor};
use hindcause_engine::nn::{Parameters, Weights};
use hindcause_series::{Constraints, Edge, Standardised};

const CHUNK: usize = 256;

type Select<const N: usize> = for<'g> fn(Forward<'g>) -> [Tensor<'g>; N];

/// The names of what is selected.
const OUTPUTS: [&str; 2] = ["first", "second"];

/// Runs the networks on so many samples at a time. Each selected tensor has one group for each sample.
fn program<const N: usize>(
    [n, samples]: [usize; 2],
    orders: Orders,
    weights: &Weights,
    select: Select<N>,
) -> Result<Program> {
    let graph = Graph::new();
    let batch = Batch {
        x_past: graph.variable("x_past", [1, n * orders.reach(), samples]),
        x: graph.variable("x", [1, n, samples]),
        noise_z_past: graph.fill(0.0, [1, orders.latents * orders.latent_lags, samples]),
        noise_z: graph.fill(0.0, [1, orders.latents, samples]),
        noise_s: graph.fill(0.0, [1, n, samples]),
    };
    for (tensor, name) in select(Forward::new(&Parameters::new(&graph, weights), batch)).into_iter().zip(OUTPUTS) {
        graph.output(name, tensor);
    }
    graph.finish()
}

/// Runs such a program on these steps, which are repeated to fill its samples.
fn run(backend: &mut Cpu, samples: usize, data: &Standardised, steps: &[usize]) -> Result<()> {
    for (name, first) in [("x", 0), ("x_past", data.variables())] {
        for (column, inputs) in backend.values_mut(name)?.chunks_mut(samples).enumerate() {
            for inputs in inputs.chunks_mut(steps.len()) {
                inputs
                    .iter_mut()
                    .zip(data.lagged(first + column, steps))
                    .for_each(|(input, value)| *input = value as f32);
            }
        }
    }
    backend.run(1)
}

/// Calls `visit` with each of `steps`, and what `select` makes of it.
fn for_each_step<const N: usize>(
    data: &Standardised,
    steps: &[usize],
    orders: Orders,
    weights: &Weights,
    select: Select<N>,
    mut visit: impl FnMut(usize, [&[f32]; N]),
) -> Result<()> {
    let mut backend = Cpu::new(&program([data.variables(), CHUNK], orders, weights, select)?);
    for chunk in steps.chunks(CHUNK) {
        run(&mut backend, CHUNK, data, chunk)?;
        let outputs = OUTPUTS[..N].iter().map(|name| backend.values(name)).collect::<Result<Vec<_>>>()?;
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

/// The drivers and slopes at the last step of a short window, without allocating.
pub(in crate::cadre) struct Latest {
    backend: Cpu,
    /// Where each link is in the graph at all lags.
    entries: Vec<usize>,
}

impl Latest {
    pub fn new(variables: usize, orders: Orders, weights: &Weights, links: Vec<Link>) -> Result<Latest> {
        let program =
            program([variables, 1], orders, weights, |forward| [forward.z.value, forward.graph_at_all_lags()])?;
        let entries = links.iter().map(|&(parent, effect)| effect * variables * (orders.lags + 1) + parent).collect();
        Ok(Latest { backend: Cpu::on_one_thread(&program), entries })
    }

    pub fn read(&mut self, window: &Standardised, drivers: &mut [f64], slopes: &mut [f64]) -> Result<()> {
        run(&mut self.backend, 1, window, &[window.steps() - 1])?;
        let (z, graph) = (self.backend.values(OUTPUTS[0])?, self.backend.values(OUTPUTS[1])?);
        drivers.iter_mut().zip(z).for_each(|(driver, &z)| *driver = f64::from(z));
        slopes.iter_mut().zip(&self.entries).for_each(|(slope, &entry)| *slope = f64::from(graph[entry]));
        Ok(())
    }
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
