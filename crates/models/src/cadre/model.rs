//! A fitted model, and applying it to a series.

use super::adjustment::Adjustment;
use super::equations::Equations;
use super::estimate::{Estimate, Form, Link, Variation};
use super::field::Transport;
use super::hidden::{Driver, Hidden, find, present};
use super::readout::blaming_the_model;
use super::scope::Scope;
use super::stream::{Readout, Stream};
use faer::{Mat, MatRef};
use hindcause_engine::base::{Error, Result};
use hindcause_engine::nn::Weights;
use hindcause_series::{CausalGraph, Column, Edge, Series, Standardised, Warning, list_names, span};
use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

/// The fitted period, over which weights may drift.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Period {
    steps: usize,
    /// Of the fitted data, to know them again.
    fingerprint: u32,
}

/// The number of each fitted column, by name. It follows from the rest of a model, so it never makes two differ.
#[derive(Clone, Debug, Default)]
struct Numbers(OnceLock<HashMap<String, usize>>);

impl PartialEq for Numbers {
    fn eq(&self, _: &Numbers) -> bool {
        true
    }
}

/// A fitted CaDRe model.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Model {
    pub(super) columns: Vec<Column>,
    pub(super) drivers: Vec<Driver>,
    pub(super) form: Form,
    graph: CausalGraph,
    latent_graph: CausalGraph,
    period: Period,
    #[serde(default)]
    pub(super) adjustment: Adjustment,
    /// Of the edges of the graph. Models of the paper estimator and of format 3 have none.
    #[serde(default)]
    probabilities: Vec<f64>,
    /// Only the model of a field has any.
    #[serde(default)]
    transport: Vec<Transport>,
    #[serde(default)]
    pub(super) scope: Scope,
    #[serde(skip)]
    numbers: Numbers,
    #[serde(skip)]
    start: Option<usize>,
    #[serde(skip)]
    pub(super) weights: Weights,
    #[cfg(feature = "files")]
    #[serde(default)]
    pub(super) recipe: hindcause_io::input::Recipe,
}

impl Model {
    /// The model, and what it finds in the series that it was fitted to.
    pub(super) fn new(
        series: &Series,
        columns: &[Column],
        (adjustment, scope): (Adjustment, Scope),
        estimate: &Estimate,
    ) -> Result<(Model, Hidden)> {
        let data = &Standardised::new(&adjustment.apply(series, 0.0), columns)?;
        let found = find(&estimate.form, &estimate.weights, columns, series, data)?;
        let drivers = present(found.0.as_ref(), data);
        let reported = |source: usize| drivers.iter().take_while(|driver| driver.source != source).count();
        let between_reported = |edge: &Edge| {
            let (cause, effect) = (reported(edge.cause), reported(edge.effect));
            let weight = edge.weight * drivers[cause].scale / drivers[effect].scale;
            Edge { cause, effect, weight, standardised_weight: weight, ..*edge }
        };
        // In the order that the graph gives its edges.
        let place = |edge: &Edge| (edge.lag, data.positions[edge.cause], data.positions[edge.effect]);
        let probabilities =
            BTreeMap::from_iter(estimate.edges.iter().map(place).zip(estimate.probabilities.iter().copied()));
        let model = Model {
            graph: in_data_units(&estimate.edges, series, columns, &data.positions),
            period: Period { steps: span(series), fingerprint: fingerprint(data) },
            adjustment,
            scope,
            probabilities: probabilities.into_values().collect(),
            transport: estimate.field.as_ref().map_or(Vec::new(), |field| field.transport.clone()),
            numbers: Numbers::default(),
            start: None,
            latent_graph: CausalGraph::new(
                (0..drivers.len()).map(|k| format!("z{k}")).collect(),
                estimate.latent_edges.iter().map(between_reported).collect(),
            ),
            columns: columns.to_vec(),
            drivers,
            form: estimate.form.clone(),
            weights: estimate.weights.clone(),
            #[cfg(feature = "files")]
            recipe: Default::default(),
        };
        let hidden = model.report(found)?;
        Ok((model, hidden))
    }

    /// The edges among the observed variables.
    pub fn graph(&self) -> &CausalGraph {
        &self.graph
    }

    /// For each edge of [`Model::graph`], the probability that it is real and, if it is oriented, runs this way. The
    /// paper estimator gives none, and nor do models that were stored without them.
    pub fn probabilities(&self) -> Option<&[f64]> {
        (self.is_additive() && self.probabilities.len() == self.graph.edges.len()).then_some(&self.probabilities)
    }

    /// The velocity and the mixing at each cell of a grid, in the order of the names of [`Model::graph`]. It is empty for
    /// any other series, and for a field that was fitted without lags.
    pub fn transport(&self) -> &[Transport] {
        &self.transport
    }

    /// For an edge of [`Model::graph`], the weight of its cause's innovation in the data's units, if the effect follows
    /// that. An innovation is what the past does not predict of a variable. Where the effect does not follow the cause's
    /// value as well, this is also the weight of the edge.
    pub fn innovation_weight(&self, edge: &Edge) -> Option<f64> {
        let (Form::Structured(structure), link) = (&self.form, self.link(edge)?) else { return None };
        Some(structure.equations[link.1].innovation_weight(link.0)? * self.unit(link))
    }

    /// What the equations give for each value of a series, from the noise terms that [`Model::apply`] found in it.
    pub fn explained(&self, series: &Series, sources: &Series) -> Result<Series> {
        Error::require(self.is_additive(), || "the paper estimator's noise terms are no part of a sum".into())?;
        let transforms = Vec::from_iter(series.names().iter().map(|name| self.adjustment.transforms.get(name)));
        Ok(series.alongside(series.names().to_vec(), |step, at| {
            let (value, noise) = (series.row(step)[at], sources.row(step)[at]);
            transforms[at].map_or(value - noise, |own| own.inverse(own.of(value) - noise))
        }))
    }

    /// Its equations and their variables, if they apply to the data as they were given.
    pub(crate) fn equations(&self) -> Option<(Equations, &[Column])> {
        let Form::Structured(structure) = &self.form else { return None };
        (self.adjustment == Adjustment::default()).then(|| (Equations(structure.clone()), &self.columns[..]))
    }

    /// The edges among the drivers.
    pub fn latent_graph(&self) -> &CausalGraph {
        &self.latent_graph
    }

    /// Whether each value is its noise term plus what its parents, the drivers and any trends and cycles give.
    /// For a variable that is fitted as its logarithm or its square root, that holds on that scale.
    pub fn is_additive(&self) -> bool {
        matches!(self.form, Form::Structured(_))
    }

    /// Whether it takes any cycle out of the data by itself.
    pub fn has_cycles(&self) -> bool {
        self.adjustment.deterministic.has_cycles()
    }

    /// The columns that it was fitted to, in their order there.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.graph.names.iter().map(String::as_str).filter(|name| self.variable(name).is_some())
    }

    /// What the weight of an edge of [`Model::graph`] depends on. Where it depends on anything, that graph has its mean.
    pub fn variation(&self, edge: &Edge) -> Variation {
        self.link(edge).map_or(Variation::default(), |link| self.form.variation(link))
    }

    /// For trends, cycles and weights that drift in time: series start at this step of the fitted one. Without this,
    /// the fitted series starts at 0, and any other is taken to come after it, where trends and such weights keep their
    /// last values. Trends and cycles go by the dates instead, if both series have them.
    pub fn starting_at(self, step: usize) -> Model {
        Model { start: Some(step), ..self }
    }

    /// The drivers and noise terms of a series that has the fitted columns, by name and in any order.
    pub fn apply(&self, series: &Series) -> Result<Hidden> {
        let (data, _) = self.standardise(series)?;
        self.report(find(&self.form, &self.weights, &self.columns, series, &data)?)
    }

    /// The weight of each edge that varies, at these steps of a series, which must rise. The columns are in the order of
    /// [`Model::graph`], with names such as `a -> b (lag 0)`.
    pub fn varying_weights(&self, series: &Series, steps: &[usize]) -> Result<Series> {
        Error::require(steps.is_sorted() && steps.last().is_none_or(|&last| last < series.steps()), || {
            format!(
                "the series has the rows 0 to {}, and they must be asked for in order",
                series.steps().saturating_sub(1)
            )
        })?;
        let edges = Vec::from_iter(self.graph.edges.iter().filter(|edge| self.variation(edge) != Variation::default()));
        let links = Vec::from_iter(edges.iter().filter_map(|edge| self.link(edge)));
        let slopes = self.form.slopes(&self.weights, &self.standardise(series)?.0, &links, steps)?;
        let name = |edge: &&Edge| {
            format!("{} -> {} (lag {})", self.graph.names[edge.cause], self.graph.names[edge.effect], edge.lag)
        };
        let weight = |row, at| slopes[(row, at)] * self.unit(links[at]);
        finite(series.alongside_at(steps, edges.iter().map(name).collect(), weight), "an edge's weight")
    }

    /// The graph with its weights at one step of a series: the Jacobian of the structural equations there.
    pub fn graph_at(&self, series: &Series, step: usize) -> Result<CausalGraph> {
        let (weights, mut graph) = (self.varying_weights(series, &[step])?, self.graph.clone());
        let varying = graph.edges.iter_mut().filter(|edge| self.variation(edge) != Variation::default());
        for (edge, &weight) in varying.zip(weights.row(0)) {
            (edge.weight, edge.standardised_weight) =
                (weight, weight / self.link(edge).map_or(1.0, |link| self.unit(link)));
        }
        Ok(graph)
    }

    /// For rows that arrive one by one. They must be prepared as the fitted series was, so a model whose recipe takes
    /// out a cycle or a trend is refused; [`Model::stream_prepared`] leaves that to the caller.
    pub fn stream(&self) -> Result<Stream> {
        #[cfg(feature = "files")]
        Error::require(!self.recipe.has_baseline(), || {
            "a cycle or a trend was taken out of the fitted data, which a stream has no dates to do; take it out of the rows, and ask for a stream of prepared rows".into()
        })?;
        self.stream_prepared()
    }

    /// For rows that the caller prepares as the fitted series was.
    pub fn stream_prepared(&self) -> Result<Stream> {
        let mut columns = Vec::from_iter(self.columns.iter().map(|column| (column.clone(), 0)));
        for (position, name) in self.graph.names.iter().enumerate() {
            self.variable(name).into_iter().for_each(|variable| columns[variable].1 = position);
        }
        let varying =
            self.graph.edges.iter().enumerate().filter(|(_, edge)| self.variation(edge) != Variation::default());
        let (links, varying) =
            varying.filter_map(|(at, edge)| self.link(edge).map(|link| (link, (at, self.unit(link))))).unzip();
        let period = [self.start.unwrap_or(self.period.steps), self.period.steps.max(1)];
        let readout = Readout {
            graph: self.graph.clone(),
            columns,
            drivers: self.drivers.clone(),
            varying,
            period,
            adjustment: self.adjustment.clone(),
            start: self.start,
        };
        Stream::new(&self.form, &self.weights, links, readout).map_err(blaming_the_model)
    }

    /// What to be wary of when applying the model to this series.
    pub fn warnings_for(&self, series: &Series) -> Result<Vec<Warning>> {
        const FAR: f64 = 3.0;
        let ((data, start), mut warnings) = (self.standardise(series)?, Vec::new());
        if start.saturating_add(span(series)) > self.period.steps
            && self.graph.edges.iter().any(|edge| self.variation(edge).time)
        {
            let message = "Some weights drift in time. For rows after the fitted period they keep their last values; if these rows lie within it, say where they start.";
            warnings.push(Warning::new("drift-held", message.into()));
        }
        if self.is_placed_at_end(series, start) {
            let message = "The model has trends or cycles, and no dates to place these rows by, so they are taken to follow straight after the fitted ones. If they do not, say where they start.";
            warnings.push(Warning::new("start-assumed", message.into()));
        }
        let is_far = |&(variable, _): &(usize, &Column)| {
            data.values.col(variable).squared_norm_l2() > FAR * FAR * data.steps() as f64
        };
        let far = Vec::from_iter(self.columns.iter().enumerate().filter(is_far).map(|(_, column)| &column.name));
        if !far.is_empty() {
            let message = format!(
                "These columns lie far outside the range that was fitted; are their units the same? {}.",
                list_names(&far)
            );
            warnings.push(Warning::new("outside-fitted-range", message));
        }
        Ok(warnings)
    }

    /// Also gives the step of the fitted period at which the series starts.
    pub(super) fn standardise(&self, series: &Series) -> Result<(Standardised, usize)> {
        Error::require(series.steps() > 0, || "the series has no rows".into())?;
        let from = |time: f64| Standardised::new(&self.adjustment.apply(series, time), &self.columns);
        let (mut data, period) = (from(self.start.unwrap_or(0) as f64)?, self.period);
        let start = self.start.unwrap_or(if self.was_fitted_to(&data) { 0 } else { period.steps });
        if self.is_placed_at_end(series, start) {
            data = from(self.adjustment.deterministic.end())?;
        }
        data.set_ages(series.ages(), start, period.steps.max(1));
        Ok((data, start))
    }

    /// Whether these are the standardised rows of its fit.
    pub(super) fn was_fitted_to(&self, data: &Standardised) -> bool {
        fingerprint(data) == self.period.fingerprint
    }

    /// Whether the trends and cycles of a series that starts at this step are taken to go on from the fitted ones.
    fn is_placed_at_end(&self, series: &Series, start: usize) -> bool {
        self.start.is_none() && start > 0 && self.adjustment.deterministic.needs_start(series)
    }

    /// The trends, cycles and levels of a series that starts at this step, as steps by fitted columns.
    pub(super) fn calendar(&self, series: &Series, start: usize) -> Mat<f64> {
        let (deterministic, names) = (&self.adjustment.deterministic, self.columns.iter().map(|own| own.name.clone()));
        let time =
            if self.is_placed_at_end(series, start) { deterministic.end() } else { self.start.unwrap_or(0) as f64 };
        let mut negated = std::borrow::Cow::Owned(series.alongside(names.collect(), |_, _| 0.0));
        deterministic.subtract(&mut negated, &series.ages(), time);
        Mat::from_fn(series.steps(), self.columns.len(), |step, variable| -negated.row(step)[variable])
    }

    /// The drivers as they are reported, from the estimator's own. Both are steps by drivers.
    pub(super) fn reported(&self, z: &Mat<f64>) -> Mat<f64> {
        Mat::from_fn(z.nrows(), z.ncols(), |step, k| self.drivers[k].report(z[(step, self.drivers[k].source)]))
    }

    /// The reverse of [`Model::reported`].
    pub(super) fn on_axes(&self, reported: MatRef<f64>) -> Mat<f64> {
        let mut z = Mat::zeros(reported.nrows(), reported.ncols());
        for (driver, values) in self.drivers.iter().zip(reported.col_iter()) {
            z.col_mut(driver.source)
                .iter_mut()
                .zip(values.iter())
                .for_each(|(own, &value)| *own = driver.on_axis(value));
        }
        z
    }

    pub(super) fn variable(&self, name: &str) -> Option<usize> {
        let numbers = || self.columns.iter().map(|column| column.name.clone()).zip(0..).collect();
        self.numbers.0.get_or_init(numbers).get(name).copied()
    }

    pub(super) fn link(&self, edge: &Edge) -> Option<Link> {
        let [cause, effect] = [edge.cause, edge.effect].map(|position| self.variable(self.graph.names.get(position)?));
        Some((edge.lag.checked_mul(self.columns.len())?.checked_add(cause?)?, effect?))
    }

    /// What a standardised weight of 1 is in the data's units.
    fn unit(&self, (parent, effect): Link) -> f64 {
        self.columns[effect].sd / self.columns[parent % self.columns.len()].sd
    }

    fn report(&self, (z, mut sources): (Mat<f64>, Series)) -> Result<Hidden> {
        let (reported, in_season) = (self.reported(&z), self.scope.in_season(&sources)?);
        let drivers = sources.alongside(self.latent_graph.names.clone(), |step, k| reported[(step, k)]);
        sources.rows_mut().zip(in_season).filter(|(_, is_within)| !is_within).for_each(|(row, _)| row.fill(f64::NAN));
        Ok(Hidden { drivers: finite(drivers, "a driver")?, sources })
    }

    /// Whether its parts fit together, which a damaged file's may not.
    #[cfg(feature = "files")]
    pub(super) fn is_consistent(&self) -> bool {
        let (variables, latents) = (self.columns.len(), self.drivers.len());
        let in_range =
            |graph: &CausalGraph| graph.edges.iter().all(|edge| edge.cause.max(edge.effect) < graph.names.len());
        let form_fits = || match &self.form {
            Form::Structured(structure) => {
                structure.is_consistent(variables, latents)
                    && super::structured::weights_fit(&self.weights, variables, latents)
            }
            Form::Paper(orders) => {
                self.graph.edges.iter().all(|edge| edge.lag <= orders.lags)
                    && orders.latents == latents
                    && orders.agree_with(&self.weights, variables)
            }
        };
        let drivers_fit =
            self.latent_graph.names.len() == latents && self.drivers.iter().all(|driver| driver.source < latents);
        variables > 0
            && self.columns.iter().all(Column::is_possible)
            && form_fits()
            && drivers_fit
            && self.scope.cancelled.iter().all(|&(column, effect)| {
                effect < variables && (1..super::constants::MAX_MOMENTS.isqrt()).contains(&(column / variables))
            })
            && self.adjustment.deterministic.is_consistent()
            && self.graph.edges.iter().all(|edge| self.link(edge).is_some())
            && self.transport.iter().all(|cell| cell.variable < self.graph.names.len() && cell.position.is_valid())
            && in_range(&self.latent_graph)
    }
}

fn finite(series: Series, what: &str) -> Result<Series> {
    let is_finite = (0..series.steps()).flat_map(|step| series.row(step)).all(|value| value.is_finite());
    if is_finite { Ok(series) } else { Err(Error::overflow(what)) }
}

/// An estimator's edges as a graph over the columns of `series`, where its variables have these positions.
pub(super) fn in_data_units(edges: &[Edge], series: &Series, columns: &[Column], positions: &[usize]) -> CausalGraph {
    let convert = |edge: &Edge| Edge {
        cause: positions[edge.cause],
        effect: positions[edge.effect],
        weight: edge.weight * columns[edge.effect].sd / columns[edge.cause].sd,
        ..*edge
    };
    CausalGraph::new(series.names().to_vec(), edges.iter().map(convert).collect())
}

/// FNV-1a over the sums of a few rows, rounded so that a copy with fewer digits has the same.
fn fingerprint(data: &Standardised) -> u32 {
    let sample = (0..data.steps()).step_by(data.steps().div_ceil(16)).map(|step| data.values.row(step).sum());
    let numbers = sample.map(|sum| (sum * 1e3).round() as i64 as u32).chain([data.steps() as u32]);
    numbers.fold(0x811c_9dc5, |hash, number| (hash ^ number).wrapping_mul(0x0100_0193))
}
