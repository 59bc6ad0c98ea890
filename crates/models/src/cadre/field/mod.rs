//! The default estimator for fields on a grid. It is linear, and its cost grows in proportion to the cells.
//!
//! 1. The drivers are the leading patterns of the field, rotated so that each has a region of its own.
//! 2. Each cell follows its own past, the drivers, and the four cells on its sides a step before. Its noise is weather
//!    that it shares with the cells around it, so nothing within a step is an arrow.
//! 3. The weights of the sides are pooled over nearby cells. The part of them that changes sign when time is reversed
//!    is transport, and the rest is mixing.
//! 4. Other lagged parents, such as other fields and indices, are selected for each variable.
//!
//! The result has the form of a structured fit, so it is stored and applied in the same way.

mod constants;
mod equations;
mod mesh;
mod modes;
mod pooling;
mod regression;
mod sample;
mod transport;
mod weather;

pub(super) use constants::MAX_LAGS;
pub(super) use mesh::Mesh;
pub use transport::Transport;

use super::choice::Choice;
use super::estimate::{Estimate, Form, Warm};
use super::limits::MAX_DENSE_VARIABLES;
use super::problem::Problem;
use super::settings::{Cadre, Estimator};
use super::structure::{Scene, Structure};
use super::structured;
use constants::{FEWEST_CELLS, FEWEST_CELLS_WITHIN_A_DISTANCE, NOISE_FLOOR};
use equations::Fitted;
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::{lagged_rows, regress, take_rows};
use hindcause_engine::linalg::sequential::Times;
use hindcause_engine::nn::Weights;
use hindcause_series::{Constraints, Edge, Geography, Series};
use modes::Modes;
use sample::Sample;

/// The mesh of variables that are to be fitted as a field: they are mostly cells of a grid, or too many for any other fit.
pub(super) fn mesh(settings: &Cadre, geography: Option<&Geography>, constraints: &Constraints) -> Option<Mesh> {
    let is_allowed = settings.estimator == Estimator::Structured && !settings.independent_rows;
    let mesh = Mesh::new(geography.filter(|_| is_allowed && constraints.reach().is_some())?, constraints);
    let variables = constraints.variables();
    (is_mostly_cells(settings, mesh.cells.len(), variables) || variables > MAX_DENSE_VARIABLES).then_some(mesh)
}

/// Whether a series is likely to be fitted as a field, which can be told before its usable columns are known.
pub(super) fn is_expected(settings: &Cadre, series: &Series) -> bool {
    let cells =
        series.geography().map_or(0, |own| own.sites.iter().flatten().filter(|site| site.cell.is_some()).count());
    is_mostly_cells(settings, cells, series.names().len()) && settings.knowledge.max_distance != Some(f64::INFINITY)
}

fn is_mostly_cells(settings: &Cadre, cells: usize, variables: usize) -> bool {
    let fewest = if settings.knowledge.max_distance.is_some() { FEWEST_CELLS_WITHIN_A_DISTANCE } else { FEWEST_CELLS };
    cells >= fewest.max(variables.div_ceil(2))
}

/// What a fit to a field has beyond any other estimate.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Summary {
    /// In the order of the series.
    pub transport: Vec<Transport>,
    /// The share of the variance in each of the leading principal components.
    shares: Vec<f64>,
    /// For each grid, the passes by which its flow was pooled.
    passes: Vec<usize>,
}

impl Summary {
    /// Why there are so many drivers.
    pub fn reason_for_drivers(&self) -> String {
        let shares = Vec::from_iter(self.shares.iter().map(|share| format!("{:.1}%", 100.0 * share)));
        format!(
            "The drivers end at the last clear drop in the variance of the leading principal components, whose shares are {}.",
            shares.join(", ")
        )
    }

    /// How far the evidence was pooled, if any was.
    pub fn pooling(&self) -> Option<Choice> {
        let widths = Vec::from_iter(self.passes.iter().map(|&passes| format!("{:.1}", (passes as f64).sqrt() / 2.0)));
        let reason = format!(
            "After so many passes of pooling between neighbours, the transport best predicts periods that were left out. On each grid, the evidence of a cell has then spread with a standard deviation, in cells, of {}.",
            widths.join(", ")
        );
        Some(Choice { setting: "pooling", value: *self.passes.iter().max()?, reason })
    }
}

/// Each variable's equation from the rows that end at these steps.
fn dynamics(
    problem: &Problem,
    mesh: &Mesh,
    modes: &Modes,
    steps: &[usize],
    progress: Progress,
) -> Result<(Vec<Fitted>, Summary)> {
    let sample = Sample::new(&problem.data, modes.series.as_ref(), steps, problem.lags);
    let pooled = if problem.lags > 0 { pooling::fit(mesh, &sample, progress.part(0.0, 0.8))? } else { Vec::new() };
    let of_field = |(cells, pooled)| transport::stencils(cells, pooled, &problem.data.positions);
    let stencils = Vec::from_iter(mesh.fields().zip(&pooled).flat_map(of_field));
    let mut transport = Vec::from_iter(stencils.iter().map(|stencil| stencil.transport));
    transport.sort_by_key(|cell| cell.variable);
    let passes = pooled.iter().map(|own| own.passes).collect();
    let fitted = equations::of_variables(&sample, &problem.constraints, mesh, &stencils)?;
    Ok((fitted, Summary { transport, shares: modes.shares.clone(), passes }))
}

/// Gives each equation the variance that the drivers leave in it. Returns their loadings in units of that noise, as
/// variables by drivers at each delay.
fn loadings(problem: &Problem, structure: &mut Structure, modes: &Modes, delay: usize) -> Result<Mat<f64>> {
    let steps = problem.data.usable_steps(problem.lags.max(delay));
    let residuals = take_rows(structure.residuals(Scene::without_drivers(&problem.data)).as_ref(), &steps);
    let drivers = lagged_rows(modes.series.as_ref(), &steps, delay);
    let slopes = regress(drivers.as_ref(), residuals.as_ref(), NOISE_FLOOR)?;
    for (variable, equation) in structure.equations.iter_mut().enumerate() {
        let noise = residuals.col(variable) - drivers.times(slopes.col(variable));
        equation.variance = noise.squared_norm_l2() / steps.len() as f64 + NOISE_FLOOR;
    }
    Ok(Mat::from_fn(slopes.ncols(), slopes.nrows(), |i, at| slopes[(at, i)] / structure.equations[i].variance.sqrt()))
}

pub(super) fn fit(problem: &Problem, mesh: &Mesh, rng: &mut Rng, progress: Progress) -> Result<Estimate> {
    progress.doing("finding the drivers").report(0.0)?;
    let modes = Modes::find(problem, mesh)?;
    let steps = problem.data.usable_steps(problem.lags);
    let (fitted, summary) =
        dynamics(problem, mesh, &modes, &steps, progress.part(0.2, 0.9).doing("fitting the transport"))?;
    let (edges, probabilities) = fitted.iter().flat_map(|own| own.edges.iter().copied()).unzip();
    let mut structure = Structure::required(problem.data.variables(), &problem.constraints);
    structure.equations = fitted.into_iter().map(|own| own.equation).collect();

    let has_drivers = modes.series.ncols() > 0;
    // A cell's own past holds the drivers of that step, so its equation needs those too.
    let delay = if has_drivers { 1.clamp(*problem.delays.start(), *problem.delays.end()) } else { 0 };
    let loadings = loadings(problem, &mut structure, &modes, delay)?;
    let weights = if has_drivers {
        structured::linear_weights(modes.filter.transpose(), loadings.as_ref())
    } else {
        Weights::new()
    };
    let latent_edges = equations::among_drivers(&problem.data.alongside(modes.series), *problem.latent_lags.end())?;
    let form = Form::Structured(structure);
    Ok(Estimate {
        warm: (problem.replicates > 0).then(|| Warm::new(form.clone(), Weights::new(), problem.lags, rng.split())),
        weights,
        edges,
        probabilities,
        latent_lags: latent_edges.iter().map(|edge| edge.lag).max().unwrap_or(0),
        latent_edges,
        delay,
        field: Some(summary),
        ..Estimate::new(form)
    })
}

/// The edges of a bootstrap replicate. The drivers stay those of the fit.
pub(super) fn refit(problem: &Problem, mesh: &Mesh, steps: &[usize], progress: Progress) -> Result<Vec<Edge>> {
    let (fitted, _) = dynamics(problem, mesh, &Modes::find(problem, mesh)?, steps, progress)?;
    Ok(fitted.into_iter().flat_map(|own| own.edges).map(|(edge, _)| edge).collect())
}
