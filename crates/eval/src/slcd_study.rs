//! The paper's experiments on the data sets of its Table 1: Table 3, and the sweep of Figures 1 to 3.

use crate::{GraphScore, TwoLayers, score_classes, score_graph};
use hindcause_engine::base::{Progress, Result};
use hindcause_models::slcd::smoothed::Smoothing;
use hindcause_models::slcd::{Slcd, Solution, Solver, Verdict};
use hindcause_series::Moments;
use rayon::prelude::*;

/// The values of σ in the sweep.
pub const SIGMAS: [f64; 6] = [0.1, 0.2, 0.3, 0.5, 1.0, 2.0];
/// The values of λ in the sweep.
pub const LAMBDAS: [f64; 6] = [0.5, 1.0, 2.0, 5.0, 10.0, 20.0];

/// One solver on one data set.
pub struct Recovery {
    /// From 1 to 5.
    pub dataset: usize,
    /// With its default settings.
    pub solver: Solver,
    /// A misfit claims no edges.
    pub verdict: Verdict,
    /// As in Table 3, except that a link without a direction counts as both of its edges.
    pub strict: GraphScore,
    /// With interchangeable columns merged.
    pub by_class: GraphScore,
}

/// The errors of the matrix that one descent ends on, before any refit.
pub struct SweepPoint {
    /// From 1 to 5.
    pub dataset: usize,
    /// One of the two that descend.
    pub solver: Solver,
    /// σ.
    pub sigma: f64,
    /// λ.
    pub lambda: f64,
    /// Those of Figures 1, 2 and 3: structure, reconstruction and covariance.
    pub errors: [f64; 3],
}

fn solve(dataset: usize, settings: &Slcd) -> Result<(TwoLayers, Moments, Solution)> {
    let truth = TwoLayers::paper(dataset, TwoLayers::PAPER_ROWS, settings.seed)?;
    let moments = Moments::of(&truth.data)?;
    let solution = settings.solve(&moments, Progress::SILENT)?;
    Ok((truth, moments, solution))
}

/// Table 3's SLCD column, for each solver.
pub fn recoveries(seed: u64) -> Result<Vec<Recovery>> {
    let recovery = |(dataset, solver)| {
        let (truth, _, Solution { graph, verdict, .. }) = solve(dataset, &Slcd { solver, seed, ..Slcd::default() })?;
        Ok(Recovery {
            dataset,
            solver,
            verdict,
            strict: score_graph(&graph, &truth.graph),
            by_class: score_classes(&graph, &truth.graph),
        })
    };
    (1..=5)
        .flat_map(|dataset| [Solver::Exchange, Solver::SmoothedRank, Solver::Published].map(|solver| (dataset, solver)))
        .map(recovery)
        .collect()
}

/// Every σ and λ, in order of solver, data set, σ and λ.
pub fn sweep(seed: u64) -> Result<Vec<SweepPoint>> {
    let panels = [Solver::SmoothedRank, Solver::Published]
        .into_iter()
        .flat_map(|solver| (1..=5).map(move |dataset| (solver, dataset)));
    let points =
        panels.flat_map(|panel| SIGMAS.into_iter().flat_map(move |sigma| LAMBDAS.map(|lambda| (panel, sigma, lambda))));
    let point = |((solver, dataset), sigma, lambda)| {
        let smoothing = Smoothing { sigma, lambda: Some(lambda), ..Smoothing::default() };
        let (truth, moments, solution) = solve(dataset, &Slcd { solver, seed, smoothing, tau: None })?;
        let errors = solution
            .descent
            .and_then(|descent| descent.matrix.error_from(&truth.matrix).zip(descent.matrix.errors(&moments)));
        let (structure, errors) = errors.expect("both solvers descend, on the truth's own columns");
        Ok(SweepPoint { dataset, solver, sigma, lambda, errors: [structure, errors.reconstruction, errors.covariance] })
    };
    Vec::from_iter(points).into_par_iter().map(point).collect()
}
