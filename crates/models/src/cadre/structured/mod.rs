//! The default estimator. Given the drivers, the map from noise to data is invertible (Corollary 2.1), so the noise
//! needs no encoder: its likelihood is exact, and only the drivers are variational.
//!
//! 1. The linear form of the model ranks the numbers of drivers, chooses the lags, and sketches the graph.
//! 2. Networks learn how the drivers move the means and the noise scales. In turn with that, the graph is searched again
//!    under the noise's changing scale and its shape, which orient it, and edges may be nonlinear. Other numbers of drivers and
//!    other causal orders are then proposed and refitted, and the best model is kept.
//! 3. The drivers are turned to their axes, and the graph among them is searched in the same way.

mod axes;
mod candidate;
mod decode;
mod descent;
mod example;
mod improve;
mod infer;
mod latent;
mod latest;
mod linear;
mod modulation;
mod network;
mod noise;
mod padding;
mod readout;
mod relaxed;
mod start;
mod training;
mod unmixing;

pub(super) use decode::{decode, delay};
pub use example::example_steps;
pub(super) use latest::Latest;
pub(super) use linear::linear_weights;
#[cfg(feature = "files")]
pub(super) use network::weights_fit;
pub(super) use readout::{apply, completed, slopes};

use super::estimate::Warm;
use super::estimate::{Estimate, Form};
use super::linear::LinearFit;
use super::problem::Problem;
use super::structure::Structure;
use candidate::Candidate;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_series::Edge;

pub(super) fn fit(problem: &Problem, starts: &[LinearFit], rng: &mut Rng, progress: Progress) -> Result<Estimate> {
    let (mut best, scores) =
        improve::best(problem, starts, rng, progress.part(0.0, 0.7).doing("fitting drivers and edges"))?;
    let merit = if problem.has_rivals { best.clone().score()? } else { 0.0 };
    let conclusion = best.conclude(rng)?;
    let resampling = rng.split();
    let warm = (problem.replicates > 0).then(|| best.warm(resampling));

    let (shapes, mut latent_edges) = (best.shapes(), Vec::new());
    if shapes.latents > 0 {
        latent_edges = latent::identify(&mut best, rng, progress.part(0.7, 1.0).doing("finding the drivers' axes"))?;
    } else {
        best.weights.clear();
    }
    let edges = best.edges()?;
    let probability =
        |edge: &Edge| conclusion.probabilities[&(edge.lag * problem.data.variables() + edge.cause, edge.effect)];
    Ok(Estimate {
        probabilities: edges.iter().map(probability).collect(),
        weights: best.weights,
        edges,
        corrections: conclusion.cancelling_terms,
        warm,
        merit,
        latent_edges,
        latent_lags: best.latent_lags,
        delay: shapes.delay,
        inflation: best.findings.inflation,
        training: best.training,
        scores: scores.into_iter().collect(),
        ..Estimate::new(Form::Structured(best.structure))
    })
}

/// The edges of a bootstrap replicate.
pub(super) fn refit(
    problem: &Problem,
    (structure, warm): (&Structure, &Warm),
    steps: Vec<usize>,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Vec<Edge>> {
    let mut replicate = Candidate::resumed(problem, structure, warm, steps);
    replicate.descend(descent::stage_length(problem), 1.0, rng, progress)?;
    replicate.search(None, rng, progress)?;
    replicate.conclude(rng)?;
    replicate.edges()
}
