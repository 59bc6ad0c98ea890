//! A fitted model on data that arrive one row at a time.

use super::adjustment::Adjustment;
use super::deterministic::Coefficients;
use super::estimate::{Form, Link};
use super::transform::Transform;
use super::{paper, structured};
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use hindcause_engine::nn::Weights;
use hindcause_series::{CausalGraph, Column, Standardised};

/// Turns the latest rows into the drivers and the graph of the last of them, on the calling thread and without
/// allocating. For complete rows these are what [`Model::apply`](super::Model::apply) and
/// [`Model::graph_at`](super::Model::graph_at) give for the last row of the same series.
pub struct Stream {
    readout: Readout,
    estimator: Latest,
    /// The latest rows, standardised and oldest first, with NaN in their gaps.
    recent: Vec<f64>,
    /// How many rows the series has had.
    seen: usize,
    window: Standardised,
    /// Each variable's transform and deterministic terms, and their regressors at the latest row.
    adjustments: Vec<(Option<Transform>, Option<Coefficients>)>,
    regressors: Vec<f64>,
    /// In the estimator's own units.
    own_drivers: Vec<f64>,
    slopes: Vec<f64>,
    drivers: Vec<f64>,
    weights: Vec<f64>,
}

/// What holds at the latest step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Now<'a> {
    /// `z0`, `z1`, …, from the rows so far.
    pub drivers: &'a [f64],
    /// The weight of each edge of [`Stream::graph`], in the data's units.
    pub weights: &'a [f64],
}

/// How a model's own variables relate to those that it is given and reports.
pub(super) struct Readout {
    pub graph: CausalGraph,
    /// Each with its position in a row.
    pub columns: Vec<(Column, usize)>,
    pub drivers: Vec<super::hidden::Driver>,
    /// The edges that vary: each one's place in the graph, and what a standardised weight of 1 is for it.
    pub varying: Vec<(usize, f64)>,
    /// The step of the fitted period at which a series starts, and the steps that the period has.
    pub period: [usize; 2],
    pub adjustment: Adjustment,
    /// That step, if the caller has given it.
    pub start: Option<usize>,
}

enum Latest {
    Structured(structured::Latest),
    Paper(paper::Latest),
}

impl Stream {
    /// There is a link for each edge that varies.
    pub(super) fn new(form: &Form, weights: &Weights, links: Vec<Link>, readout: Readout) -> Result<Stream> {
        let (variables, latents, slopes) = (readout.columns.len(), readout.drivers.len(), vec![0.0; links.len()]);
        let (estimator, rows) = match form {
            Form::Structured(structure) => {
                let latest = structured::Latest::new(structure, weights, links)?;
                let rows = latest.rows();
                (Latest::Structured(latest), rows)
            }
            Form::Paper(orders) => {
                (Latest::Paper(paper::Latest::new(variables, *orders, weights, links)?), orders.reach() + 1)
            }
        };
        let mut regressors = Vec::new();
        let Adjustment { transforms, deterministic } = &readout.adjustment;
        deterministic.regressors_at(0.0, &mut regressors);
        Ok(Stream {
            adjustments: readout
                .columns
                .iter()
                .map(|(Column { name, .. }, _)| {
                    (transforms.get(name).copied(), deterministic.coefficients(name).cloned())
                })
                .collect(),
            regressors,
            estimator,
            recent: vec![0.0; rows * variables],
            seen: 0,
            // With every value missing, it has room for any gaps.
            window: Standardised::from_matrix(Mat::full(rows, variables, f64::NAN), &[]),
            own_drivers: vec![0.0; latents],
            slopes,
            drivers: vec![0.0; latents],
            weights: readout.graph.edges.iter().map(|edge| edge.weight).collect(),
            readout,
        })
    }

    /// The columns of a row: all that the fitted series had, in its order.
    pub fn columns(&self) -> &[String] {
        &self.readout.graph.names
    }

    /// The model's graph, with its mean weights.
    pub fn graph(&self) -> &CausalGraph {
        &self.readout.graph
    }

    /// The number of drivers.
    pub fn latents(&self) -> usize {
        self.drivers.len()
    }

    /// How many of the latest rows it reads. Until there are so many, the first stands in for those before it.
    pub fn rows(&self) -> usize {
        self.window.steps()
    }

    /// Starts afresh from a window of one or more rows, oldest first. NaN marks a missing value. A window can
    /// lie anywhere in a cycle, so a model that has one must have been told [where it starts](super::Model::starting_at).
    pub fn update(&mut self, window: &[f64]) -> Result<Now<'_>> {
        let Readout { adjustment: Adjustment { deterministic, .. }, start, drivers, varying, .. } = &self.readout;
        Error::require(
            start.is_some() || !deterministic.has_cycles() || drivers.is_empty() && varying.is_empty(),
            || {
                "the model has cycles, and a window has no dates to place it in them; push the rows that follow the fitted ones, say where the window starts, or fit with keep-trends".into()
            },
        )?;
        let width = self.columns().len();
        Error::require(!window.is_empty() && window.len().is_multiple_of(width), || {
            format!("{} values do not fill rows of {width} columns", window.len())
        })?;
        let unread = (window.len() / width).saturating_sub(self.rows());
        self.require_finite(&window[unread * width..])?;
        self.seen = unread;
        window[unread * width..].chunks(width).for_each(|row| self.append(row));
        self.now()
    }

    /// Adds one row to those given so far. NaN marks a missing value. A row that is refused is not added.
    pub fn push(&mut self, row: &[f64]) -> Result<Now<'_>> {
        let width = self.columns().len();
        Error::require(row.len() == width, || format!("a row has {width} values, not {}", row.len()))?;
        self.require_finite(row)?;
        self.append(row);
        self.now()
    }

    /// Beyond this many deviations, squares overflow the networks' f32.
    fn require_finite(&self, rows: &[f64]) -> Result<()> {
        const FARTHEST: f64 = 1e12;
        for row in rows.chunks(self.columns().len()) {
            let is_wild = |(column, at): &&(Column, usize)| column.standardise(row[*at]).abs() > FARTHEST;
            if let Some((column, at)) = self.readout.columns.iter().find(is_wild) {
                return Err(Error::Input(format!(
                    "column {:?} is {:e}, far beyond all that was fitted",
                    column.name, row[*at]
                )));
            }
        }
        Ok(())
    }

    fn append(&mut self, row: &[f64]) {
        let variables = self.readout.columns.len();
        self.recent.copy_within(variables.., 0);
        let first = if self.seen == 0 { 0 } else { self.recent.len() - variables };
        let Readout { adjustment: Adjustment { deterministic, .. }, start, columns, .. } = &self.readout;
        deterministic.regressors_at(
            start.map_or(deterministic.end(), |start| start as f64) + self.seen as f64,
            &mut self.regressors,
        );
        for place in self.recent[first..].chunks_mut(variables) {
            for ((value, (column, at)), (transform, own)) in place.iter_mut().zip(columns).zip(&self.adjustments) {
                let scaled = transform.map_or(row[*at], |transform| transform.of(row[*at]));
                *value = column.standardise(scaled - own.as_ref().map_or(0.0, |own| own.at(&self.regressors)));
            }
        }
        self.seen += 1;
    }

    fn now(&mut self) -> Result<Now<'_>> {
        let Stream { readout, estimator, recent, seen, window, own_drivers, slopes, drivers, weights, .. } = self;
        let ([start, span], rows) = (readout.period, window.steps());
        window.refill(recent);
        window.set_ages((0..rows).map(|row| (*seen + row).saturating_sub(rows)), start, span);
        match estimator {
            Latest::Structured(latest) => latest.read(window, own_drivers, slopes)?,
            Latest::Paper(latest) => latest.read(window, own_drivers, slopes)?,
        }
        for (value, driver) in drivers.iter_mut().zip(&readout.drivers) {
            *value = driver.report(own_drivers[driver.source]);
        }
        readout.varying.iter().zip(slopes).for_each(|(&(edge, unit), slope)| weights[edge] = *slope * unit);
        if !drivers.iter().chain(&*weights).all(|value| value.is_finite()) {
            return Err(Error::overflow("a driver or an edge's weight"));
        }
        Ok(Now { drivers, weights })
    }
}
