//! A fitted CaDRe model, and what it finds in new data.

use crate::answers::{self, Answer, Answered, Asked};
use crate::call::Call;
use crate::error::exception;
use crate::inputs::Request;
use crate::options::Options;
use crate::outputs::{self, Edges, Figures, Object, Table, plain};
use crate::state::{self, State};
use crate::stream::Stream;
use hindcause::cadre::{self, Confidence, Fit, Model};
use hindcause::data::table::Source;
use hindcause::data::{CausalGraph, Geography, Series};
use hindcause::eval::Physics;
use hindcause::report::figures::{self, Loadings};
use hindcause::task::{Output, Saved, Task};
use hindcause_report::cadre::variations;
use hindcause_report::transport::{measures, step_seconds};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;

#[pyclass(frozen, module = "hindcause._native")]
#[derive(Clone)]
pub struct Cadre(Arc<State<cadre::Cadre, Fit, Model>>);

impl Cadre {
    fn model(&self) -> &Model {
        match &*self.0 {
            State::Fitted(_, fit) => &fit.model,
            State::Loaded(model) => model,
        }
    }

    /// Rows of numbers, one for each fitted variable, with the way back to the input.
    fn maps(&self, rows: Vec<Vec<f64>>) -> PyResult<Table> {
        let loaded = &self.0.fitted().map_err(exception)?.0.loaded;
        let series = Series::new(loaded.data.names().to_vec(), rows.concat()).map_err(exception)?;
        Ok(Table::new(series, &loaded.trace))
    }

    fn confidence(&self) -> Option<&[Confidence]> {
        self.0.fitted().ok()?.1.confidence.as_deref()
    }
}

fn add_confidence(edges: &Edges, rows: &[Confidence]) -> PyResult<()> {
    edges.add("frequency", rows, |row| row.frequency)?;
    edges.add("weight_low", rows, |row| row.interval[0])?;
    edges.add("weight_high", rows, |row| row.interval[1])
}

/// `graph` has the model's edges, with any weights.
fn edges_of<'py>(py: Python<'py>, model: &Model, graph: &CausalGraph) -> PyResult<Edges<'py>> {
    let edges = Edges::of(py, graph)?;
    edges.1.set_item("varies_with", variations(model))?;
    Ok(edges)
}

fn with_knowledge(
    mut settings: cadre::Cadre,
    max_distance: Option<f64>,
    rules: Option<PathBuf>,
) -> hindcause::Result<cadre::Cadre> {
    settings.knowledge.max_distance = max_distance;
    if let Some(path) = rules {
        settings.knowledge.add_rules(hindcause::data::read_rules(Source::Path(&path))?);
    }
    Ok(settings)
}

#[pymethods]
impl Cadre {
    /// `max_distance` goes around the other settings, since it may be infinite. `rules` is a file of further ones.
    #[staticmethod]
    fn fit(
        call: Call,
        request: Request,
        settings: Options,
        max_distance: Option<f64>,
        rules: Option<PathBuf>,
    ) -> PyResult<Self> {
        let (settings, (input, origins)) = (settings.over(cadre::Cadre::default())?, request.open(&call)?);
        call.run(move |progress| {
            let task = Task::cadre(with_knowledge(settings, max_distance, rules)?, &input, origins)?;
            let fit = task.fit(progress)?;
            Ok(Cadre(Arc::new(State::Fitted(Box::new(task), fit))))
        })
    }

    /// The sides are the data of `other`, or else two periods, or else two seasons. The rest is as for `fit`.
    #[staticmethod]
    fn compare(
        call: Call,
        request: Request,
        settings: (Options, Option<f64>, Option<PathBuf>),
        sides: (Option<Request>, Option<[String; 2]>, Option<[String; 2]>),
    ) -> PyResult<Answer> {
        let ((settings, max_distance, rules), (other, periods, seasons)) = (settings, sides);
        let (settings, (input, origins)) = (settings.over(cadre::Cadre::default())?, request.open(&call)?);
        let (others, sides) = (other.map(|other| other.open(&call)).transpose()?, answers::sides(periods, seasons)?);
        call.run(move |progress| {
            let settings = with_knowledge(settings, max_distance, rules)?;
            let (task, sides) = match (others, sides) {
                (Some((_, others)), _) => Task::cadre_of_two(settings, &input, [origins, others])?,
                (None, Some(sides)) => (Task::cadre(settings, &input, origins)?, sides),
                (None, None) => return Err(hindcause::Error::Input("a comparison needs two sides".into())),
            };
            let (answer, data) = (task.compare(&sides, progress)?, task.without_settings());
            Ok(Answer(Arc::new(Answered { asked: Asked::Comparison(Box::new(task), sides), task: data, answer })))
        })
    }

    /// Without a request, the question is about the data of the fit.
    fn ask(
        &self,
        call: Call,
        kind: &str,
        question: Options,
        request: Option<Request>,
        prepared: bool,
    ) -> PyResult<Answer> {
        let (this, question) = (self.clone(), answers::question(kind, &question)?);
        let opened = request.map(|request| request.open(&call)).transpose()?;
        call.run(move |progress| {
            let (model, as_given) = (this.model().clone(), this.model().recipe().for_prepared());
            let recipe = if prepared { &as_given } else { model.recipe() };
            let task = match opened {
                Some((changes, origins)) => Task::reusing(recipe, model.columns(), &changes, origins)?,
                None => this.0.fitted()?.0.without_settings(),
            };
            let answer = task.ask(&model, question.clone(), progress)?;
            let asked = Asked::Model(Box::new(model), question, json!({ "prepared": prepared, "start": null }));
            Ok(Answer(Arc::new(Answered { asked, task, answer })))
        })
    }

    #[staticmethod]
    fn load(call: Call, path: PathBuf) -> PyResult<Self> {
        call.run(move |_| Ok(Cadre(Arc::new(State::Loaded(Saved::read(&path, Model::from_bytes)?.0)))))
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.model().to_bytes().map_err(exception)
    }

    /// From what `__getnewargs__` gave. A model's networks are only in its own format.
    #[new]
    fn new(py: Python, state: &[u8], model: &[u8]) -> PyResult<Self> {
        let model = Model::from_bytes(model).map_err(exception)?;
        Ok(Cadre(Arc::new(match state::from_bytes::<State<_, Fit, Model>>(py, state)? {
            State::Fitted(task, fit) => State::Fitted(task, Fit { model, ..fit }),
            State::Loaded(_) => State::Loaded(model),
        })))
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>, Vec<u8>)> {
        Ok((state::to_bytes(py, &*self.0)?, self.to_bytes()?))
    }

    fn edges<'py>(&self, py: Python<'py>) -> PyResult<Edges<'py>> {
        let graph = self.model().graph();
        let edges = edges_of(py, self.model(), graph)?;
        self.confidence().map(|rows| add_confidence(&edges, &rows[..graph.edges.len()])).transpose()?;
        if let Some(all) = self.model().probabilities() {
            edges.add("probability", all, |&own| own)?;
            edges.add("innovation_weight", &graph.edges, |edge| self.model().innovation_weight(edge).unwrap_or(0.0))?;
        }
        Ok(edges)
    }

    fn latent_edges<'py>(&self, py: Python<'py>) -> PyResult<Edges<'py>> {
        Edges::of(py, self.model().latent_graph())
    }

    fn bootstrap_edges<'py>(&self, py: Python<'py>) -> PyResult<Option<Edges<'py>>> {
        let Some(rows) = self.confidence() else { return Ok(None) };
        let (names, edges) = (self.model().graph().names.clone(), rows.iter().map(|row| row.edge).collect());
        let edges = Edges::of(py, &CausalGraph { names, edges })?;
        add_confidence(&edges, rows)?;
        Ok(Some(edges))
    }

    /// The warnings, the steps of preparation and the choices.
    fn notes<'py>(&self, py: Python<'py>) -> Object<'py> {
        let notes =
            self.0.fitted().map(|(task, fit)| (task.warnings(fit), &task.loaded.record.steps[..], &fit.choices[..]));
        plain(py, &notes.unwrap_or_default())
    }

    fn drivers(&self) -> PyResult<Table> {
        let (task, fit) = self.0.fitted().map_err(exception)?;
        Ok(Table::new(fit.hidden.drivers.clone(), &task.loaded.trace))
    }

    fn sources(&self) -> PyResult<Table> {
        let (task, fit) = self.0.fitted().map_err(exception)?;
        Ok(Table::new(fit.hidden.sources.clone(), &task.loaded.trace))
    }

    /// For each driver, its correlation with each variable, or else its pattern in the data's units.
    fn loadings(&self, call: Call, in_data_units: bool) -> PyResult<Table> {
        let (task, fit) = self.0.fitted().map_err(exception)?;
        let (drivers, data) = (&fit.hidden.drivers, &task.loaded.data);
        self.maps(call.install(|| match Loadings::of(drivers, data) {
            all if in_data_units => Loadings::patterns(&all, drivers, data),
            all => all.into_iter().map(|own| own.0).collect(),
        })?)
    }

    /// The columns of `transport.csv` by name, with the variables as numbers. A loaded model has no speeds in m/s.
    fn transport<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (cells, columns) = (self.model().transport(), PyDict::new(py));
        columns.set_item("variable", PyArray1::from_iter(py, cells.iter().map(|cell| cell.variable as i64)))?;
        columns.set_item("lat", PyArray1::from_iter(py, cells.iter().map(|cell| cell.position.lat)))?;
        columns.set_item("lon", PyArray1::from_iter(py, cells.iter().map(|cell| cell.position.lon)))?;
        let seconds = self.0.fitted().ok().and_then(|(task, _)| step_seconds(&task.loaded.data));
        for measure in measures(cells, seconds) {
            columns.set_item(measure.name, PyArray1::from_vec(py, measure.values))?;
            if measure.name == "north" {
                columns.set_item("significant", PyArray1::from_iter(py, cells.iter().map(|cell| cell.significant)))?;
            }
        }
        Ok(columns)
    }

    fn apply(&self, call: Call, request: Request, prepared: bool, start: Option<usize>) -> PyResult<Applied> {
        let (this, (changes, origins)) = (self.clone(), request.open(&call)?);
        call.run(move |_| {
            let (model, as_given) = (this.model().clone(), this.model().recipe().for_prepared());
            let model = if let Some(start) = start { model.starting_at(start) } else { model };
            let recipe = if prepared { &as_given } else { model.recipe() };
            let task = Task::reusing(recipe, model.columns(), &changes, origins)?;
            let (hidden, warnings) = (model.apply(&task.loaded.data)?, task.applied_warnings(&model)?);
            Ok(Applied(Arc::new(Findings { task, model, hidden, warnings, prepared, start })))
        })
    }

    fn stream(&self, call: Call, convert: Py<PyAny>) -> PyResult<Stream> {
        Ok(Stream::new(call.install(|| self.model().stream())?.map_err(exception)?, convert))
    }

    fn report(&self, call: Call) -> PyResult<(String, Figures)> {
        let this = self.clone();
        call.run(move |_| this.0.fitted().and_then(|(task, fit)| task.page(fit)).map(outputs::report))
    }

    /// A loaded model has those of its graphs.
    fn figures(&self, call: Call) -> PyResult<Figures> {
        let State::Loaded(model) = &*self.0 else { return Ok(self.report(call)?.1) };
        call.install(|| {
            let geography = Geography::from_names(&model.graph().names);
            let mut all =
                Vec::from_iter(geography.as_ref().and_then(|own| figures::of_transport(model, own, None, None)));
            all.extend(figures::of_model(model, geography.as_ref(), None));
            all.extend(figures::of_latent_graph(model.latent_graph()));
            outputs::figures(&all)
        })
    }

    /// Returns the warnings.
    fn write<'py>(&self, call: Call<'py>, folder: PathBuf, overwrite: bool, report: bool) -> Object<'py> {
        let this = self.clone();
        let warnings = call.run(move |_| {
            let ((task, fit), physics) = (this.0.fitted()?, Physics::default());
            let claim = task.claim(&folder, Output { overwrite, no_report: !report })?;
            Ok(task.write(claim, fit, physics.read(&task.loaded.data, None)?)?.0)
        })?;
        plain(call.py, &warnings)
    }
}

struct Findings {
    task: Task<()>,
    model: Model,
    hidden: cadre::Hidden,
    warnings: Vec<hindcause::data::Warning>,
    prepared: bool,
    start: Option<usize>,
}

#[pyclass(frozen, module = "hindcause._native")]
pub struct Applied(Arc<Findings>);

#[pymethods]
impl Applied {
    fn warnings<'py>(&self, py: Python<'py>) -> Object<'py> {
        plain(py, &self.0.warnings)
    }

    fn drivers(&self) -> Table {
        Table::new(self.0.hidden.drivers.clone(), &self.0.task.loaded.trace)
    }

    fn sources(&self) -> Table {
        Table::new(self.0.hidden.sources.clone(), &self.0.task.loaded.trace)
    }

    fn explained(&self) -> PyResult<Table> {
        let Findings { task, model, hidden, .. } = &*self.0;
        Ok(Table::new(task.explained(model, hidden).map_err(exception)?, &task.loaded.trace))
    }

    fn varying_weights(&self, call: Call) -> PyResult<Table> {
        let this = self.0.clone();
        call.run(move |_| {
            let loaded = &this.task.loaded;
            hindcause::data::table::require_size(
                loaded.data.steps(),
                variations(&this.model).iter().filter(|words| !words.is_empty()).count(),
            )?;
            let weights = this.model.varying_weights(&loaded.data, &Vec::from_iter(0..loaded.data.steps()))?;
            Ok(Table::new(weights, &loaded.trace))
        })
    }

    fn edges_at<'py>(&self, call: Call<'py>, step: usize) -> PyResult<Edges<'py>> {
        let Findings { task, model, .. } = &*self.0;
        edges_of(call.py, model, &call.install(|| model.graph_at(&task.loaded.data, step))?.map_err(exception)?)
    }

    /// Returns the warnings.
    fn write<'py>(&self, call: Call<'py>, folder: PathBuf, overwrite: bool, graph_at: Option<usize>) -> Object<'py> {
        let this = self.0.clone();
        let warnings = call.run(move |_| {
            let Findings { task, model, prepared, start, .. } = &*this;
            let settings = json!({ "prepared": prepared, "graph_at": graph_at, "start": start });
            let claim = task.claim_applied(&folder, &Saved::of(&model.to_bytes()?)?, settings, overwrite)?;
            task.write_applied(claim, model, graph_at)
        })?;
        plain(call.py, &warnings)
    }
}
