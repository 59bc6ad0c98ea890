//! Reads drivers, noise terms and graphs from trained networks, at the posterior means.

use super::{Batch, Forward};
use crate::backend::{Backend, Cpu};
use crate::base::{Error, Result};
use crate::data::{Edge, Standardised};
use crate::graph::{Graph, Tensor};
use crate::nn::{Array, Parameters, Weights};
use faer::Mat;

const CHUNK: usize = 256;

/// Calls `visit` with each of `steps`, and what `select` makes of it. Each selected tensor has one group for each sample.
fn for_each_step<const N: usize>(
    data: &Standardised,
    steps: &[usize],
    latents: usize,
    weights: &Weights,
    select: for<'g> fn(Forward<'g>) -> [Tensor<'g>; N],
    mut visit: impl FnMut(usize, [&[f32]; N]),
) -> Result<()> {
    let (graph, shape) = (Graph::new(), [1, data.variables(), CHUNK]);
    let (noise_z, noise_s) = (graph.fill(0.0, [1, latents, CHUNK]), graph.fill(0.0, shape));
    let batch = Batch {
        x_past: graph.variable("x_past", shape),
        x: graph.variable("x", shape),
        noise_z_past: noise_z,
        noise_z,
        noise_s,
    };
    for (index, tensor) in select(Forward::new(&Parameters::new(&graph, weights), batch)).into_iter().enumerate() {
        graph.output(&index.to_string(), tensor);
    }
    let mut backend = Cpu::new(&graph.finish()?);
    for chunk in steps.chunks(CHUNK) {
        for (name, lag) in [("x", 0), ("x_past", 1)] {
            let input = Array::from_fn(shape, |[_, i, sample]| {
                data.values[(chunk[sample % chunk.len()].saturating_sub(lag), i)]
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
pub(in crate::cadre) fn apply(data: &Standardised, latents: usize, weights: &Weights) -> Result<(Mat<f64>, Mat<f64>)> {
    let mut results = [latents, data.variables()].map(|columns| Mat::zeros(data.steps(), columns));
    let all = Vec::from_iter(0..data.steps());
    for_each_step(
        data,
        &all,
        latents,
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

/// The mean of a Jacobian over time, and of its absolute value.
struct Summary {
    signed: Mat<f64>,
    size: Mat<f64>,
    steps: f64,
}

impl Summary {
    fn new(n: usize) -> Summary {
        Summary { signed: Mat::zeros(n, n), size: Mat::zeros(n, n), steps: 0.0 }
    }

    /// Steps at which the decoder's Jacobian is singular have no graph, and are left out.
    fn add(&mut self, jacobian: &[f32], sign_of_row: impl Fn(usize) -> f32) {
        let n = self.size.nrows();
        if jacobian.iter().all(|value| value.is_finite()) {
            self.steps += 1.0;
            for (at, value) in jacobian.iter().enumerate() {
                self.signed[(at / n, at % n)] += f64::from(value * sign_of_row(at / n));
                self.size[(at / n, at % n)] += f64::from(value.abs());
            }
        }
    }

    /// Eq. A46: an entry is an edge when its size exceeds the threshold. A same-step pair that does so in both directions
    /// is one link without a direction. Weights are the means, divided by `unit` of the effect.
    fn edges(&self, lag: usize, threshold: f64, unit: impl Fn(usize) -> f64) -> Vec<Edge> {
        let (n, strong) =
            (self.size.nrows(), |effect: usize, cause: usize| self.size[(effect, cause)] > threshold * self.steps);
        let edge = |(effect, cause): (usize, usize)| {
            let both_ways = lag == 0 && strong(cause, effect);
            let is_listed = !both_ways || (self.size[(effect, cause)], effect) > (self.size[(cause, effect)], cause);
            let weight = self.signed[(effect, cause)] / self.steps / unit(effect);
            (strong(effect, cause) && is_listed).then_some(Edge {
                cause,
                effect,
                lag,
                weight,
                standardised_weight: weight,
                oriented: !both_ways,
            })
        };
        (0..n * n).map(|at| (at / n, at % n)).filter_map(edge).collect()
    }
}

/// The edges among the variables and among the drivers.
pub(super) fn graphs(
    data: &Standardised,
    steps: &[usize],
    latents: usize,
    weights: &Weights,
    threshold: f64,
) -> Result<(Vec<Edge>, Vec<Edge>)> {
    let [mut observed, mut same_step, mut lagged] = [data.variables(), latents, latents].map(Summary::new);
    for_each_step(
        data,
        steps,
        latents,
        weights,
        |forward| [forward.graph, forward.latent_same_step, forward.latent_lagged],
        |_, [graph, now, before]| {
            // The latent Jacobians are those of each driver's noise r. Holding r fixed, dzᵢ/dzⱼ = -(∂rᵢ/∂zⱼ) / (∂rᵢ/∂zᵢ).
            let against_own_slope = |driver: usize| -now[driver * (latents + 1)].signum();
            observed.add(graph, |_| 1.0);
            same_step.add(now, against_own_slope);
            lagged.add(before, against_own_slope);
        },
    )?;
    if observed.steps == 0.0 {
        return Err(Error::Numerical("the decoder's Jacobian is singular at every step, so there is no graph".into()));
    }
    let own_slope = |driver: usize| same_step.size[(driver, driver)] / same_step.steps;
    Ok((
        observed.edges(0, threshold, |_| 1.0),
        [same_step.edges(0, threshold, own_slope), lagged.edges(1, threshold, own_slope)].concat(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_entries_whose_mean_size_passes_the_threshold() {
        let mut summary = Summary::new(3);
        summary.add(&[0.0, 0.25, 0.0, 0.5, 0.0, 0.0, 0.125, -0.5, 0.0], |_| 1.0);
        summary.add(&[0.0, 0.25, 0.0, 1.0, 0.0, 0.0, 0.125, 0.25, 0.0], |_| 1.0);
        summary.add(&[f32::NAN; 9], |_| 1.0);
        let found: Vec<_> = summary
            .edges(0, 0.15, |_| 1.0)
            .iter()
            .map(|edge| (edge.cause, edge.effect, edge.weight, edge.oriented))
            .collect();
        assert_eq!(found, [(0, 1, 0.75, false), (1, 2, -0.125, true)]);
    }
}
