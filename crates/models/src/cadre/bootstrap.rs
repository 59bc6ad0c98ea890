//! The moving-block bootstrap: how often each edge is found again in a resampled series, and with what weights.

use super::estimate::{Estimate, Form, Origin, Warm};
use super::excerpt::Excerpt;
use super::problem::Problem;
use super::settings::Cadre;
use super::{field, paper, starts, structured};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::work::{self, Kind, Work};
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::sequential::dot;
use hindcause_series::{Edge, Standardised};
use std::collections::BTreeSet;
use std::ops::Range;

/// The share of the weights that lies beyond either end of an interval.
const TAIL: f64 = 0.025;

/// What the replicates of a bootstrap say of one edge.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Confidence {
    /// As in the fit; or, if that lacks it, oriented and with its median weight.
    pub edge: Edge,
    /// The share of the replicates that have the edge. One that cannot tell its direction counts half. For a link that
    /// is itself unoriented, either direction counts in full.
    pub frequency: f64,
    /// The middle 95% of its weights in the data's units, where a replicate without the edge has zero. It is NaN for an
    /// unoriented link that every replicate has the other way round.
    pub interval: [f64; 2],
}

impl Warm {
    fn refit(
        &self,
        settings: &Cadre,
        problem: &Problem,
        numbers: Range<usize>,
        progress: Progress,
    ) -> Result<Vec<Vec<Edge>>> {
        let steps = problem.data.usable_steps(self.lags);
        let block = block_length(&problem.data, steps.len());
        progress.side_by_side(numbers, |number, progress| {
            let rng = &mut self.rng.nth_split(number);
            progress.slot(rng).remember(|| {
                let (drawn, progress) = (resample(&steps, block, rng), progress.part(0.0, 0.0).keeping_nothing());
                match &self.form {
                    _ if let Some(mesh) = &problem.mesh => field::refit(problem, mesh, &drawn, progress),
                    Form::Structured(structure) => structured::refit(problem, (structure, self), drawn, rng, progress),
                    Form::Paper(orders) => {
                        paper::refit(problem, &settings.paper, (*orders, &self.weights), &drawn, rng, progress)
                    }
                }
            })
        })
    }
}

/// The edges of each replicate, if any were asked for.
pub(super) fn replicates(
    settings: &Cadre,
    excerpt: &Excerpt,
    problem: &Problem,
    estimate: &Estimate,
    progress: Progress,
) -> Result<Vec<Vec<Edge>>> {
    let Some(warm) = &estimate.warm else { return Ok(Vec::new()) };
    let describe = || Replicates {
        settings: settings.clone(),
        excerpt: excerpt.to_owned(),
        origin: estimate.origin,
        warm: warm.clone(),
    };
    Ok(work::share(settings.bootstrap, progress, describe, |all| warm.refit(settings, problem, all, progress))?
        .concat())
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Replicates {
    settings: Cadre,
    excerpt: Excerpt<'static>,
    origin: Origin,
    warm: Warm,
}

impl Work for Replicates {
    const KIND: Kind = Kind::CadreReplicates;
    type Outcome = Vec<Vec<Edge>>;

    fn run(&self, numbers: Range<usize>, progress: Progress) -> Result<Self::Outcome> {
        self.warm.refit(
            &self.settings,
            &starts::problem(self.origin, &self.settings, &self.excerpt)?,
            numbers,
            progress,
        )
    }
}

/// As many steps again, in order and with repeats. Blocks wrap round, so that every step is equally likely.
fn resample(steps: &[usize], block: usize, rng: &mut Rng) -> Vec<usize> {
    let starts = Vec::from_iter((0..steps.len().div_ceil(block)).map(|_| rng.below(steps.len())));
    let mut drawn = Vec::from_iter((0..steps.len()).map(|at| steps[(starts[at / block] + at % block) % steps.len()]));
    drawn.sort_unstable();
    drawn
}

/// Carlstein's rule for an autoregression with the data's mean memory, but short enough for twenty blocks.
fn block_length(data: &Standardised, steps: usize) -> usize {
    let (values, pairs) = (&data.values, data.steps() - 1);
    let products = (0..data.variables()).map(|i| dot(values.col(i).subrows(0, pairs), values.col(i).subrows(1, pairs)));
    let memory = (products.map(f64::abs).sum::<f64>() / (pairs * data.variables()) as f64).min(0.999);
    let length = (steps as f64 * (2.0 * memory / (1.0 - memory * memory)).powi(2)).cbrt();
    (length.round() as usize).min(steps / 20).max(1)
}

/// For each edge of the fit, in order, and then for each other that some replicate has, commonest first.
pub(super) fn summarise(fitted: &[Edge], replicates: &[Vec<Edge>]) -> Vec<Confidence> {
    let key = |edge: &Edge| (edge.lag, edge.cause, edge.effect);
    let mut all = replicates.concat();
    all.sort_by(|a, b| key(a).cmp(&key(b)).then(a.weight.total_cmp(&b.weight)));
    let found =
        |wanted| &all[all.partition_point(|edge| key(edge) < wanted)..all.partition_point(|edge| key(edge) <= wanted)];
    let confidence = |edge: Edge| {
        let (same, reversed) =
            (found(key(&edge)), if edge.lag == 0 { found((0, edge.effect, edge.cause)) } else { &[] });
        let unoriented = |edges: &[Edge]| edges.iter().filter(|edge| !edge.oriented).count() as f64;
        let count = same.len() as f64
            + if edge.oriented { 0.5 * (unoriented(reversed) - unoriented(same)) } else { reversed.len() as f64 };
        // A replicate that has the same link the other way round has no weight that compares.
        let absent = replicates.len().saturating_sub(same.len() + if edge.oriented { 0 } else { reversed.len() });
        let mut weights = Vec::from_iter(same.iter().map(|edge| edge.weight).chain(std::iter::repeat_n(0.0, absent)));
        weights.sort_by(f64::total_cmp);
        // The k-th smallest of n values has, on average, the share k / (n + 1) below it.
        let outer = ((TAIL * (weights.len() + 1) as f64) as usize).saturating_sub(1);
        let interval =
            [weights.get(outer), weights.iter().rev().nth(outer)].map(|end| end.copied().unwrap_or(f64::NAN));
        Confidence { edge, frequency: count / replicates.len() as f64, interval }
    };

    let links = fitted.iter().filter(|edge| !edge.oriented).map(|edge| (0, edge.effect, edge.cause));
    let known = BTreeSet::from_iter(fitted.iter().map(key).chain(links));
    let others = all.chunk_by(|a, b| key(a) == key(b)).filter(|same| !known.contains(&key(&same[0])));
    let mut others = Vec::from_iter(others.map(|same| confidence(Edge { oriented: true, ..same[same.len() / 2] })));
    others.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    fitted.iter().copied().map(confidence).chain(others).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frequencies_weigh_directions() {
        let edge = |cause, effect, weight, oriented| Edge {
            cause,
            effect,
            lag: 0,
            weight,
            standardised_weight: weight,
            oriented,
        };
        let replicates = [
            vec![edge(0, 1, 0.5, true), edge(2, 3, 1.0, true)],
            vec![edge(0, 1, 0.7, false), edge(3, 2, 2.0, true)],
            vec![edge(1, 0, 0.1, false)],
            vec![edge(1, 0, 0.2, true), edge(2, 3, 3.0, false)],
        ];
        let found = summarise(&[edge(0, 1, 0.6, true), edge(2, 3, 1.5, false)], &replicates);
        let found = Vec::from_iter(found.iter().map(|found| (found.edge.cause, found.frequency, found.interval)));
        assert_eq!(found, [(0, 0.5, [0.0, 0.7]), (2, 0.75, [0.0, 3.0]), (1, 0.5, [0.0, 0.2])]);
    }
}
