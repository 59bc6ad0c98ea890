//! A fitted model, and applying it to a series.

use super::search::Structure;
use super::{paper, structured};
use crate::base::Result;
use crate::data::{CausalGraph, Column, Edge, Series, Standardised};
use crate::linalg::dense::{column_scales, moments, standardised};
use crate::nn::Weights;
use crate::train::Training;
use faer::{Mat, MatRef};

/// Which estimator's networks the weights are for.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    Structured(Structure),
    Paper(paper::Orders),
}

/// What an estimator returns. Variables are standardised and in the problem's order; drivers are in its own units.
pub(super) struct Estimate {
    pub form: Form,
    pub weights: Weights,
    pub edges: Vec<Edge>,
    pub latent_edges: Vec<Edge>,
    pub latent_lags: usize,
    pub training: Training,
    /// The nonlinear model's score for each number of drivers that it tried.
    pub scores: Vec<(usize, f64)>,
}

impl Estimate {
    pub fn new(form: Form) -> Estimate {
        let (edges, latent_edges, scores) = (Vec::new(), Vec::new(), Vec::new());
        Estimate {
            form,
            weights: Weights::new(),
            edges,
            latent_edges,
            latent_lags: 0,
            training: Training::default(),
            scores,
        }
    }
}

/// One reported driver: `(the estimator's driver - mean) / scale`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Driver {
    source: usize,
    mean: f64,
    scale: f64,
}

/// A fitted CaDRe model.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Model {
    columns: Vec<Column>,
    drivers: Vec<Driver>,
    form: Form,
    graph: CausalGraph,
    latent_graph: CausalGraph,
    #[serde(skip)]
    pub(super) weights: Weights,
}

/// What a model finds in a series. Both have one row for each of its rows.
#[derive(Clone, Debug)]
pub struct Hidden {
    /// `z0`, `z1`, …: the posterior means of the drivers.
    pub drivers: Series,
    /// The noise term of each column, in its units. Missing where the column or one of its parents is, and for a
    /// column that was set aside.
    pub sources: Series,
}

impl Model {
    /// The model, and what it finds in the series that it was fitted to.
    pub(super) fn new(series: &Series, columns: &[Column], estimate: &Estimate) -> Result<(Model, Hidden)> {
        let data = &Standardised::new(series, columns)?;
        let found = run(&estimate.form, &estimate.weights, data)?;
        let drivers = present(found.0.as_ref(), data);
        let in_data_units = |edge: &Edge| Edge {
            cause: data.positions[edge.cause],
            effect: data.positions[edge.effect],
            weight: edge.weight * columns[edge.effect].sd / columns[edge.cause].sd,
            ..*edge
        };
        let reported = |source: usize| drivers.iter().take_while(|driver| driver.source != source).count();
        let between_reported = |edge: &Edge| {
            let (cause, effect) = (reported(edge.cause), reported(edge.effect));
            let weight = edge.weight * drivers[cause].scale / drivers[effect].scale;
            Edge { cause, effect, weight, standardised_weight: weight, ..*edge }
        };
        let model = Model {
            graph: CausalGraph::new(series.names().to_vec(), estimate.edges.iter().map(in_data_units).collect()),
            latent_graph: CausalGraph::new(
                (0..drivers.len()).map(|k| format!("z{k}")).collect(),
                estimate.latent_edges.iter().map(between_reported).collect(),
            ),
            columns: columns.to_vec(),
            drivers,
            form: estimate.form.clone(),
            weights: estimate.weights.clone(),
        };
        let hidden = model.report(series, data, found);
        Ok((model, hidden))
    }

    /// The edges among the observed variables.
    pub fn graph(&self) -> &CausalGraph {
        &self.graph
    }

    /// The edges among the drivers.
    pub fn latent_graph(&self) -> &CausalGraph {
        &self.latent_graph
    }

    /// The drivers and noise terms of a series that has the fitted columns, by name and in any order.
    pub fn apply(&self, series: &Series) -> Result<Hidden> {
        let data = Standardised::new(series, &self.columns)?;
        Ok(self.report(series, &data, run(&self.form, &self.weights, &data)?))
    }

    /// From the estimator's own drivers and standardised noise terms.
    fn report(&self, series: &Series, data: &Standardised, (z, s): (Mat<f64>, Mat<f64>)) -> Hidden {
        let drivers = series.alongside(self.latent_graph.names.clone(), |step, k| {
            let Driver { source, mean, scale } = self.drivers[k];
            (z[(step, source)] - mean) / scale
        });

        let variables = self.columns.len();
        let variable_at = Vec::from_iter(
            (0..series.names().len()).map(|position| data.positions.iter().position(|&own| own == position)),
        );
        let is_known = |step: usize, column: usize| {
            let (lag, position) = (column / variables, data.positions[column % variables]);
            lag <= data.history[step] && !series.row(step - lag)[position].is_nan()
        };
        let sources = series.alongside(series.names().to_vec(), |step, position| {
            let has_parents = |variable: usize| match &self.form {
                Form::Structured(structure) => {
                    structure.equations[variable].parents.iter().all(|&parent| is_known(step, parent))
                }
                Form::Paper(orders) => (1..=orders.lags).all(|lag| is_known(step, lag * variables + variable)),
            };
            let known = |&variable: &usize| is_known(step, variable) && has_parents(variable);
            variable_at[position]
                .filter(known)
                .map_or(f64::NAN, |variable| s[(step, variable)] * self.columns[variable].sd)
        });
        Hidden { drivers, sources }
    }

    /// Whether its parts fit together, which a damaged file's may not.
    #[cfg(feature = "files")]
    pub(super) fn is_consistent(&self) -> bool {
        let (variables, latents) = (self.columns.len(), self.drivers.len());
        let in_range =
            |graph: &CausalGraph| graph.edges.iter().all(|edge| edge.cause.max(edge.effect) < graph.names.len());
        let form_fits = match &self.form {
            Form::Structured(structure) => {
                let stored = self.weights.get("axes.linear").map_or(0, |axes| axes.shape[1]);
                structure.equations.len() == variables && stored == latents && self.weights.is_empty() == (latents == 0)
            }
            Form::Paper(orders) => orders.latents == latents && orders.agree_with(&self.weights, variables),
        };
        let drivers_fit =
            self.latent_graph.names.len() == latents && self.drivers.iter().all(|driver| driver.source < latents);
        variables > 0 && form_fits && drivers_fit && in_range(&self.graph) && in_range(&self.latent_graph)
    }
}

fn run(form: &Form, weights: &Weights, data: &Standardised) -> Result<(Mat<f64>, Mat<f64>)> {
    match form {
        Form::Structured(structure) => structured::apply(data, structure, weights),
        Form::Paper(orders) => paper::apply(data, *orders, weights),
    }
}

/// The order, scale and sign of drivers are arbitrary. They are reported with mean 0 and variance 1, the one that
/// explains most of the data first, each rising with the variable that it follows most closely.
fn present(z: MatRef<f64>, data: &Standardised) -> Vec<Driver> {
    let (scales, correlations) = (column_scales(z), moments(data.values.as_ref(), standardised(z).as_ref()));
    let mut order: Vec<usize> = (0..z.ncols()).collect();
    order.sort_by(|&a, &b| correlations.col(b).norm_l2().total_cmp(&correlations.col(a).norm_l2()));
    let driver = |source: usize| {
        let closest =
            correlations.col(source).iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(1.0);
        Driver { source, mean: scales[source].0, scale: scales[source].1.copysign(closest) }
    };
    order.into_iter().map(driver).collect()
}
