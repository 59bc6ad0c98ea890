//! The training step of a candidate: which windows of the series it reads, and its loss on them.

use super::candidate::Candidate;
use super::network::{self, Batch, Shapes};
use super::padding::Padding;
use super::{modulation, noise, relaxed};
use crate::cadre::constants::{JITTER, MAX_RELAXED_LAG, WINDOW_LENGTH, WINDOWS};
use crate::cadre::structure::Scene;
use hindcause_engine::base::Result;
use hindcause_engine::base::random::{Distribution, Rng};
use hindcause_engine::graph::{Graph, Program, Tensor};
use hindcause_engine::nn::{Adam, Array, Noise, Parameters};

/// Windows are random, or else cross the series once in `sweep` steps.
pub(super) fn program(candidate: &Candidate, adam: Adam, sweep: Option<usize>, rng: Rng) -> Result<Program> {
    let Candidate { data, structure, weights, latent_lags, .. } = candidate;
    let shapes = Shapes::of(weights);
    let (context, reach) = shapes.map_or((0, 0), |shapes| (shapes.context(), shapes.delay.max(*latent_lags)));
    let Padding { steps, places } = Padding::new(data, context + reach, context);
    let frames = context + reach + WINDOW_LENGTH + context;

    let counting = candidate.steps.iter().filter(|&&step| data.history[step] >= reach);
    let mut counts = Array::from_fn([1, 1, steps.len()], |_| 0.0);
    // Windows hang over both ends, so that every step is in equally many. Gathering there repeats the nearest place.
    let starts = steps.len() + WINDOW_LENGTH - 1;
    let weight = starts as f32 / counting.clone().count() as f32;
    counting.for_each(|&step| counts.values[places[step]] += weight);

    let graph = Graph::new();
    let (parameters, mut noise) = (Parameters::new(&graph, weights), Noise::new(Adam::step(&graph), rng));
    let first = match sweep {
        None => noise.draw(Distribution::Below(starts as u32), [1, 1, WINDOWS]),
        Some(sweep) => {
            let all = Array::from_fn([1, WINDOWS, sweep], |[_, window, step]| {
                ((window * sweep + step) * starts / (WINDOWS * sweep)) as f64
            });
            all.variable(&graph, "starts").gather(Adam::step(&graph)).t()
        }
    };
    let offsets =
        Array::from_fn([1, frames, 1], |[_, frame, _]| frame as f64 - (context + reach + WINDOW_LENGTH - 1) as f64);
    let index = (first + offsets.variable(&graph, "offsets")).reshape([1, 1, frames * WINDOWS]);
    let counted = index.columns((context + reach) * WINDOWS..(context + reach + WINDOW_LENGTH) * WINDOWS);
    let table = |name: &str, columns: usize, value: &dyn Fn(usize, usize) -> f64| -> Tensor {
        Array::from_fn([1, steps.len(), columns], |[_, place, column]| value(steps[place], column))
            .variable(&graph, name)
            .t()
    };

    let (mut residuals, mut jitter) = (structure.residuals(Scene::without_drivers(data)), Rng::new(0));
    for &variable in &candidate.problem.rules().discrete.tied {
        residuals.col_mut(variable).iter_mut().for_each(|value| *value += JITTER * jitter.normal());
    }
    let y = table("y", data.variables(), &|step, variable| residuals[(step, variable)]).gather(index);
    let inside = (counted + 1.0)
        .select((steps.len() as f64 - counted).select(graph.number(1.0), graph.number(0.0)), graph.number(0.0));
    let counts = counts.variable(&graph, "counts").gather(counted) * inside;
    let loss = match shapes {
        None => {
            let misfit = noise::misfit(&parameters, y - parameters.get("centre"), parameters.get("log_scale"));
            (misfit.sum_along(1) * counts).mean()
        }
        Some(shapes) => {
            let past = (relaxed::is_on(&parameters) && candidate.lags > 0).then(|| {
                let series = table("x", data.variables(), &|step, variable| data.values[(step, variable)]);
                let lagged: Vec<_> =
                    (1..=candidate.lags.min(MAX_RELAXED_LAG)).map(|lag| series.gather(counted - lag as f64)).collect();
                lagged[0].concat(1, &lagged[1..])
            });
            let basis_terms = modulation::basis_terms(structure);
            let modulated = (!basis_terms.is_empty()).then(|| {
                let causes = table("causes", basis_terms.len(), &|step, edge| {
                    data.lagged(basis_terms[edge].0.parent, &[step]).sum()
                });
                [causes.gather(counted), modulation::targets(structure).variable(&graph, "targets")]
            });
            let batch = Batch { windows: WINDOWS, y, weights: counts, past, modulated };
            network::loss(&parameters, shapes, *latent_lags, batch, &mut noise)
        }
    };
    adam.minimise(loss, &parameters.used());
    graph.finish()
}
