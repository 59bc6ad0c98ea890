//! Runs the networks over a whole series.

use super::axes::{self, Map};
use super::network::{self, Posterior, Shapes};
use super::padding::Padding;
use super::{linear, modulation, noise};
use crate::cadre::gaps::Expectation;
use crate::cadre::structure::{Scene, Structure};
use faer::Mat;
use hindcause_engine::backend::{Backend, Cpu};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::graph::Graph;
use hindcause_engine::nn::{Adam, Array, Noise, Parameters, ResidualMlp, Weights};
use hindcause_series::Standardised;

/// What the networks say about every step, each as steps by variables.
pub(in crate::cadre) struct Inference {
    /// The posterior mean of the drivers, on their axes once those have been fitted.
    pub mean: Mat<f64>,
    /// A draw from the posterior likewise, or the mean again. The rest is at these values.
    pub drivers: Mat<f64>,
    pub bounded_drivers: Mat<f64>,
    /// What the decoder's mean is linear in: the drivers at each delay, its hidden units, and 1.
    pub features: Mat<f64>,
    /// The mean and the variance of each residual of the structure.
    pub explained: Mat<f64>,
    pub variances: Mat<f64>,
}

impl Inference {
    pub fn scene<'a>(&'a self, data: &'a Standardised) -> Scene<'a> {
        Scene { data, bounded_drivers: self.bounded_drivers.as_ref() }
    }

    pub fn expectation(&self) -> Expectation<'_> {
        Expectation {
            bounded_drivers: self.bounded_drivers.as_ref(),
            means: self.explained.as_ref(),
            variances: self.variances.as_ref(),
        }
    }
}

/// Draws the drivers if there is an `rng`.
pub(super) fn infer(
    data: &Standardised,
    structure: &Structure,
    weights: &Weights,
    rng: Option<Rng>,
) -> Result<Inference> {
    let Some(shapes) = Shapes::of(weights) else {
        let [mean, drivers, bounded_drivers] = [(); 3].map(|()| Mat::zeros(data.steps(), 0));
        let [features, explained, variances] = [(1, 1.0), (data.variables(), 0.0), (data.variables(), 1.0)]
            .map(|(columns, value)| Mat::full(data.steps(), columns, value));
        return Ok(Inference { mean, drivers, bounded_drivers, features, explained, variances });
    };
    let residuals = (!linear::reads_values(weights)).then(|| structure.residuals(Scene::without_drivers(data)));
    let (y, before) = (residuals.as_ref().unwrap_or(&data.values), shapes.context() + shapes.delay);
    let padding = Padding::new(data, before, shapes.context());
    let chunk = (padding.steps.len() - before - shapes.context()).min(2048);
    let (graph, window) = (Graph::new(), [1, y.ncols(), before + chunk + shapes.context()]);
    let (parameters, step, draws) = (Parameters::new(&graph, weights), Adam::step(&graph), rng.is_some());
    let noise = &mut Noise::new(step, rng.unwrap_or(Rng::new(0)));
    let posterior = Posterior::new(&parameters, shapes, graph.variable("y", window), 1, noise);
    let z = network::lagged(if draws { posterior.draw } else { posterior.mean }, 1, shapes.delay, chunk);
    let on_axes = |z| if axes::are_fitted(&parameters) { axes::apply(&parameters, z, Map::Bent) } else { z };
    let delayed = z[0].concat(1, &z[1..]);
    let decoded = ResidualMlp::new(&parameters, "decoder", delayed);
    let outputs = [
        on_axes(posterior.mean.columns(shapes.delay..shapes.delay + chunk)),
        on_axes(z[0]),
        modulation::bounded_drivers(z[0]),
        delayed.concat(1, &[decoded.hidden, graph.fill(1.0, [1, 1, chunk])]),
        decoded.direct,
        noise::variance(decoded.rest()),
    ];
    outputs.iter().enumerate().for_each(|(index, &value)| graph.output(&index.to_string(), value));
    graph.assign(step, step + 1.0);

    let mut backend = Cpu::new(&graph.finish()?);
    let (mut results, mut done) = (outputs.map(|value| Mat::zeros(y.nrows(), value.shape()[1])), 0);
    while let Some(&first) = padding.places.get(done) {
        let places = &padding.places[done..padding.places.partition_point(|&place| place < first + chunk)];
        let step_at = |offset: usize| padding.steps[(first - before + offset).min(padding.steps.len() - 1)];
        backend.write("y", &Array::from_fn(window, |[_, i, offset]| y[(step_at(offset), i)]).values)?;
        backend.run(1)?;
        for (index, result) in results.iter_mut().enumerate() {
            for (column, values) in backend.read(&index.to_string())?.chunks(chunk).enumerate() {
                let targets = result.col_as_slice_mut(column)[done..].iter_mut();
                targets.zip(places).for_each(|(target, place)| *target = f64::from(values[place - first]));
            }
        }
        done += places.len();
    }
    let [mean, drivers, bounded_drivers, features, explained, variances] = results;
    Ok(Inference { mean, drivers, bounded_drivers, features, explained, variances })
}
