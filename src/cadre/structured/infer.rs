//! Runs a fitted structure and its networks over a whole series.

use super::axes::{self, Map};
use super::network::{CONTEXT, Posterior};
use crate::backend::{Backend, Cpu};
use crate::base::Result;
use crate::base::random::Rng;
use crate::cadre::search::Structure;
use crate::data::Standardised;
use crate::graph::Graph;
use crate::nn::{Adam, Array, Noise, Parameters, Shortcut, Weights};
use faer::{Mat, MatRef};

/// Each variable less its parents' effects, in units of its noise, as steps by variables. Where a lag reaches
/// before the start of a run, the first step stands in.
pub(super) fn residuals(data: &Standardised, structure: &Structure) -> Mat<f64> {
    let mut y = Mat::zeros(data.steps(), data.variables());
    for (variable, equation) in structure.equations.iter().enumerate() {
        for (column, weight) in structure.residual_terms(variable) {
            let (lag, source, weight) = (
                column / data.variables(),
                data.values.col_as_slice(column % data.variables()),
                weight / equation.variance.sqrt(),
            );
            for (step, value) in y.col_as_slice_mut(variable).iter_mut().enumerate() {
                *value += weight * source[step - lag.min(data.history[step])];
            }
        }
    }
    y
}

/// What the networks say about every step, each as steps by variables.
pub(super) struct Inference {
    /// The posterior mean of the drivers, on their axes once those have been fitted.
    pub mean: Mat<f64>,
    /// A draw from the posterior, likewise.
    pub draw: Mat<f64>,
    /// What the decoder's mean is linear in, at the draw: the drivers, its hidden units, and 1.
    pub features: Mat<f64>,
    /// The decoder's mean at the posterior mean.
    pub explained: Mat<f64>,
}

pub(super) fn infer(weights: &Weights, y: MatRef<f64>, rng: Rng) -> Result<Inference> {
    let (graph, chunk) = (Graph::new(), y.nrows().clamp(1, 2048));
    let (parameters, step) = (Parameters::new(&graph, weights), Adam::step(&graph));
    let posterior = Posterior::new(
        &parameters,
        graph.variable("y", [1, y.ncols(), chunk + 2 * CONTEXT]),
        1,
        &mut Noise::new(step, rng),
    );
    let on_axes = |z| if axes::are_fitted(&parameters) { axes::apply(&parameters, z, Map::Bent) } else { z };
    let hidden = Shortcut::new(&parameters, "decoder", posterior.draw).hidden;
    let features = posterior.draw.concat(1, &[hidden, graph.fill(1.0, [1, 1, chunk])]);
    let explained = Shortcut::new(&parameters, "decoder", posterior.mean).direct;
    let outputs = [
        ("mean", on_axes(posterior.mean)),
        ("draw", on_axes(posterior.draw)),
        ("features", features),
        ("explained", explained),
    ];
    outputs.iter().for_each(|&(name, value)| graph.output(name, value));
    graph.assign(step, step + 1.0);

    let mut backend = Cpu::new(&graph.finish()?);
    let mut results = outputs.map(|(_, value)| Mat::zeros(y.nrows(), value.shape()[1]));
    for start in (0..y.nrows()).step_by(chunk) {
        let padded = Array::from_fn([1, y.ncols(), chunk + 2 * CONTEXT], |[_, i, t]| {
            y[((start + t).saturating_sub(CONTEXT).min(y.nrows() - 1), i)]
        });
        backend.write("y", &padded.values)?;
        backend.run(1)?;
        for ((name, _), result) in outputs.iter().zip(&mut results) {
            for (column, values) in backend.read(name)?.chunks(chunk).enumerate() {
                result.col_as_slice_mut(column)[start..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(place, &value)| *place = f64::from(value));
            }
        }
    }
    let [mean, draw, features, explained] = results;
    Ok(Inference { mean, draw, features, explained })
}
