//! Turns the drivers to their axes, and searches the graph among them.

use super::candidate::Candidate;
use super::descent::stage_length;
use super::{axes, readout};
use crate::cadre::linear;
use crate::cadre::search::{self, Evidence, Rules, Sample};
use crate::cadre::structure::{Scene, Structure};
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::{column_scales, lagged_rows, moments, standardised};
use hindcause_series::{Constraints, Edge};

/// Returns the edges among the drivers.
pub(super) fn identify(candidate: &mut Candidate, rng: &mut Rng, progress: Progress) -> Result<Vec<Edge>> {
    let (problem, k) = (candidate.problem, candidate.shapes().latents);
    let (steps, length) = (problem.data.usable_steps(candidate.latent_lags), stage_length(problem));
    let draws = candidate.infer(Some(rng.split()))?.drivers;
    // A lag that the linear fit wanted may only have made up for its graph.
    let history = standardised(lagged_rows(draws.as_ref(), &steps, candidate.latent_lags).as_ref());
    let allowed = *problem.latent_lags.start()..=candidate.latent_lags;
    let lags = linear::latent_lags(moments(history.as_ref(), history.as_ref()).as_ref(), k, steps.len(), allowed)?;
    candidate.latent_lags = lags;

    let design = lagged_rows(draws.as_ref(), &steps, lags);
    candidate.weights.extend(axes::fit(design.as_ref(), k, length, problem.device, rng, progress.part(0.0, 0.6))?);
    candidate.weights.retain(|name, _| !name.starts_with("prior."));
    candidate.train(length * 3 / 2, 0.005, rng.split(), progress.part(0.6, 1.0))?;
    let draws = candidate.infer(Some(rng.split()))?.drivers;
    axes::unmix_same_step(&mut candidate.weights, lagged_rows(draws.as_ref(), &steps, lags).as_ref())?;

    let draws = candidate.infer(Some(rng.split()))?.drivers;
    let (scales, drivers) = (column_scales(draws.as_ref()), problem.data.alongside(standardised(draws.as_ref())));
    let rules = Rules {
        variables: k,
        constraints: &Constraints::none(k),
        discrete: &Default::default(),
        deterministic: draws.subcols(0, 0),
        screened_lags: 0,
        most_neighbours: k,
        lags,
        nonlinear: false,
        varying: false,
        in_time: false,
    };
    let regimes = search::regimes(lagged_rows(drivers.values.as_ref(), &steps, 1).subcols(k, k), rng);
    let (scene, ones) = (Scene::without_drivers(&drivers), Mat::full(drivers.steps(), 1, 1.0));
    let evidence = |so_far: &Structure| {
        let sample =
            Sample { scene, steps: &steps, regimes: &regimes, features: ones.as_ref(), lags, noise_floor: 1e-8 };
        Evidence::of_sample(rules, sample, so_far)
    };
    // The second search has the penalties that the first one's graph sets.
    let empty = Structure::required(k, rules.constraints);
    let sketch = empty.search(&evidence(&empty)?, 0, rng, Progress::SILENT)?;
    let evidence = evidence(&sketch)?;
    let structure = sketch.search(&evidence, rules.perturbations(), rng, Progress::SILENT)?;
    let edges = readout::edges(&structure, &search::directions(&structure, &evidence).known, scene, &steps).into_iter();
    Ok(edges.map(|edge| Edge { weight: edge.weight * scales[edge.effect].1 / scales[edge.cause].1, ..edge }).collect())
}
