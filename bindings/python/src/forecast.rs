//! A fitted forecaster, its forecasts, and a backtest.

use crate::call::Call;
use crate::error::exception;
use crate::inputs::Request;
use crate::options::Options;
use crate::outputs::{self, Figures, Object, Table, plain};
use crate::state::{self, State};
use hindcause::forecast::{self, Fit, Method, Model, Scores};
use hindcause::task::{Output, Saved, Task};
use hindcause_report::name_of;
use numpy::{Element, IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

#[pyclass(frozen, module = "hindcause._native")]
#[derive(Clone)]
pub struct Forecaster(Arc<State<forecast::Forecaster, Fit, Model>>);

impl Forecaster {
    fn model(&self) -> &Model {
        match &*self.0 {
            State::Fitted(_, fit) => &fit.model,
            State::Loaded(model) => model,
        }
    }
}

#[pymethods]
impl Forecaster {
    #[staticmethod]
    fn fit(call: Call, request: Request, settings: Options) -> PyResult<Self> {
        let (settings, (input, origins)) = (settings.over(forecast::Forecaster::new(0))?, request.open(&call)?);
        call.run(move |progress| {
            let task = Task::forecaster(settings, &input, origins)?;
            let fit = task.fit(progress)?;
            Ok(Forecaster(Arc::new(State::Fitted(Box::new(task), fit))))
        })
    }

    #[staticmethod]
    fn load(call: Call, path: PathBuf) -> PyResult<Self> {
        call.run(move |_| Ok(Forecaster(Arc::new(State::Loaded(Saved::read(&path, Model::from_bytes)?.0)))))
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.model().to_bytes().map_err(exception)
    }

    /// From what `__getnewargs__` gave. A model's paths are only in its own format.
    #[new]
    fn new(py: Python, state: &[u8], model: &[u8]) -> PyResult<Self> {
        let model = Model::from_bytes(model).map_err(exception)?;
        Ok(Forecaster(Arc::new(match state::from_bytes::<State<_, Fit, Model>>(py, state)? {
            State::Fitted(task, fit) => State::Fitted(task, Fit { model, ..fit }),
            State::Loaded(_) => State::Loaded(model),
        })))
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>, Vec<u8>)> {
        Ok((state::to_bytes(py, &*self.0)?, self.to_bytes()?))
    }

    #[getter]
    fn horizon(&self) -> usize {
        self.model().horizon()
    }

    #[getter]
    fn lookback(&self) -> usize {
        self.model().lookback()
    }

    /// In the order of the data, which a loaded model knows only for those that vary.
    #[getter]
    fn names(&self) -> Vec<String> {
        let fitted = self.0.fitted().map(|(task, _)| task.loaded.data.names().to_vec());
        fitted.unwrap_or_else(|_| self.model().columns().map(str::to_owned).collect())
    }

    /// The warnings, the steps of preparation and the choices.
    fn notes<'py>(&self, py: Python<'py>) -> Object<'py> {
        let notes = self
            .0
            .fitted()
            .map(|(task, fit)| (task.warnings(fit, None), task.about_fit(fit).preparation, &fit.choices[..]));
        plain(py, &notes.unwrap_or_default())
    }

    /// From the end of new data, or else of the fitted ones. `given` has the future values of any scenario.
    fn forecast(&self, call: Call, request: Option<Request>, given: Option<Request>) -> PyResult<Forecast> {
        let (by, request) = (self.clone(), request.map(|request| request.open(&call)).transpose()?);
        let given = given.map(|given| given.open(&call)).transpose()?;
        call.run(move |_| {
            let mut new =
                request.map(|(changes, origins)| Task::for_forecast(by.model(), &changes, origins)).transpose()?;
            let (by, given) = match (given, &mut new) {
                (None, _) => (by, None),
                (Some((_, origins)), Some(task)) => (by, Some(task.read_scenario(origins)?)),
                (Some((_, origins)), None) => {
                    let (mut task, fit) = by.0.fitted().map(|(task, fit)| (task.clone(), fit.clone()))?;
                    let given = task.read_scenario(origins)?;
                    (Forecaster(Arc::new(State::Fitted(Box::new(task), fit))), Some(given))
                }
            };
            let loaded = if let Some(task) = &new { &task.loaded } else { &by.0.fitted()?.0.loaded };
            let (forecast, mut trace) =
                (by.model().forecast_given(&loaded.data, given.as_ref())?, loaded.trace.clone());
            // Its steps are no rows of the input.
            trace.rows = None;
            Ok(Forecast(Arc::new(Outlook { by, new, forecast, trace })))
        })
    }

    /// The mean squared error on the rows that follow the fitted ones, and the warnings from reading them.
    fn error<'py>(&self, call: Call<'py>, request: Request) -> PyResult<(f64, Bound<'py, PyAny>)> {
        let (this, (changes, origins)) = (self.clone(), request.open(&call)?);
        let (error, warnings) = call.run(move |_| {
            let ((task, fit), actual) = (this.0.fitted()?, Task::for_forecast(this.model(), &changes, origins)?.loaded);
            Ok((task.error(&fit.model.forecast(&task.loaded.data)?, &actual.data)?, actual.record.warnings))
        })?;
        Ok((error, plain(call.py, &warnings)?))
    }
}

struct Outlook {
    by: Forecaster,
    new: Option<Task<()>>,
    forecast: forecast::Forecast,
    trace: hindcause::data::input::Trace,
}

#[pyclass(frozen, module = "hindcause._native")]
pub struct Forecast(Arc<Outlook>);

#[pymethods]
impl Forecast {
    /// The means, the lower bounds and the upper.
    fn tables(&self) -> [Table; 3] {
        let Outlook { forecast, trace, .. } = &*self.0;
        [&forecast.mean, &forecast.lower, &forecast.upper].map(|part| Table::new(part.clone(), trace))
    }

    /// Each with its probability.
    fn quantiles(&self) -> Vec<(f64, Table)> {
        let Outlook { forecast, trace, .. } = &*self.0;
        forecast.quantiles.iter().map(|(level, part)| (*level, Table::new(part.clone(), trace))).collect()
    }

    #[getter]
    fn coverage(&self) -> f64 {
        self.0.forecast.coverage
    }

    /// Those that the fit has not given already.
    fn warnings<'py>(&self, py: Python<'py>) -> Object<'py> {
        let Outlook { new, forecast, .. } = &*self.0;
        plain(py, &new.as_ref().map_or_else(|| forecast.warnings.clone(), |task| task.forecast_warnings(forecast)))
    }

    fn report(&self, call: Call) -> PyResult<(String, Figures)> {
        let this = self.0.clone();
        call.run(move |_| {
            Ok(outputs::report(match &this.new {
                Some(task) => task.forecast_page(this.by.model(), &this.forecast),
                None => this.by.0.fitted().map(|(task, fit)| task.page(fit, &this.forecast))?,
            }))
        })
    }

    fn write(&self, call: Call, folder: PathBuf, overwrite: bool, report: bool) -> PyResult<()> {
        let (this, output) = (self.0.clone(), Output { overwrite, no_report: !report });
        call.run(move |_| {
            let (Outlook { by, new, forecast, .. }, model) = (&*this, this.by.model());
            if let Some(task) = new {
                let claim = task.claim_forecast(&folder, &Saved::of(&model.to_bytes()?)?, output)?;
                return task.write_forecast(claim, model, forecast);
            }
            let (task, fit) = by.0.fitted()?;
            task.write(task.claim(&folder, output)?, fit, forecast)
        })
    }
}

#[pyclass(frozen, module = "hindcause._native")]
pub struct Backtest(Arc<(Task<forecast::Forecaster>, forecast::Backtest)>);

/// For each method: its name, its four errors, and the model's coverage. None if no value was scored.
fn rows(scores: &Scores) -> Vec<(String, f64, f64, f64, f64, f64)> {
    let row = |method: Method| {
        let (score, coverage) = (scores.of(method), if method == Method::Model { scores.coverage() } else { f64::NAN });
        (name_of(method), score.mse, score.mae, score.mse_in_units, score.mae_in_units, coverage)
    };
    Method::ALL.into_iter().filter(|_| scores.values() > 0).map(row).collect()
}

impl Backtest {
    fn predictions_as<'py, T: Element + Copy + 'static>(
        &self,
        call: Call<'py>,
        origins: (usize, usize),
        with_bounds: bool,
        number: fn(f64) -> T,
    ) -> Object<'py> {
        let (this, [steps, width]) = (self.0.clone(), [self.0.1.by_step.len(), self.0.1.by_variable.len()]);
        let parts = call.run(move |progress| {
            hindcause::data::table::require_size(origins.1.saturating_sub(origins.0), steps * width)?;
            let mut parts = vec![Vec::new(); if with_bounds { 3 } else { 1 }];
            for block in this.1.predictions_f64(origins.0..origins.1, with_bounds) {
                progress.report(0.0)?;
                for (all, own) in parts.iter_mut().zip([block.mean, block.lower, block.upper]) {
                    all.extend(own.into_iter().map(number));
                }
            }
            Ok(parts)
        })?;
        let shaped = |part: Vec<T>| {
            let shape = [part.len() / (steps * width), steps, width];
            part.into_pyarray(call.py).reshape(shape)
        };
        parts.into_iter().map(shaped).collect::<PyResult<Vec<_>>>()?.into_pyobject(call.py)
    }
}

#[pymethods]
impl Backtest {
    #[new]
    fn new(call: Call, request: Request, settings: Options) -> PyResult<Self> {
        let (settings, (input, origins)) = (settings.over(forecast::Forecaster::new(0))?, request.open(&call)?);
        call.run(move |progress| {
            let task = Task::forecaster(settings, &input, origins)?;
            let backtest = task.settings.backtest(&task.loaded.data, progress)?;
            Ok(Backtest(Arc::new((task, backtest))))
        })
    }

    #[getter]
    fn names(&self) -> &[String] {
        self.0.0.loaded.data.names()
    }

    /// The first, and the one after the last.
    #[getter]
    fn origins(&self) -> (usize, usize) {
        (self.0.1.origins().start, self.0.1.origins().end)
    }

    /// The first row of each origin's window.
    #[getter]
    fn rows(&self) -> Vec<usize> {
        self.0.1.origins().map(|origin| self.0.1.row(origin)).collect()
    }

    /// The warnings, the steps of preparation and the choices.
    fn notes<'py>(&self, py: Python<'py>) -> Object<'py> {
        let (task, fit) = (&self.0.0, &self.0.1.fit);
        plain(py, &(task.warnings(fit, None), task.about_fit(fit).preparation, &fit.choices))
    }

    /// Overall, by step and by variable.
    fn scores<'py>(&self, py: Python<'py>) -> Object<'py> {
        let forecast::Backtest { overall, by_step, by_variable, .. } = &self.0.1;
        plain(
            py,
            &(rows(overall), Vec::from_iter(by_step.iter().map(rows)), Vec::from_iter(by_variable.iter().map(rows))),
        )
    }

    /// The means and any bounds, by origin, step and variable, with the type of `predictions.npy`.
    fn predictions<'py>(&self, call: Call<'py>, origins: (usize, usize), with_bounds: bool) -> Object<'py> {
        if self.0.1.needs_f64() {
            return self.predictions_as(call, origins, with_bounds, |value| value);
        }
        self.predictions_as(call, origins, with_bounds, |value| value as f32)
    }

    fn report(&self, call: Call) -> PyResult<(String, Figures)> {
        let this = self.0.clone();
        call.run(move |_| Ok(outputs::report(this.0.backtest_page(&this.1))))
    }

    fn write(&self, call: Call, folder: PathBuf, overwrite: bool, report: bool, intervals: bool) -> PyResult<()> {
        let (this, output) = (self.0.clone(), Output { overwrite, no_report: !report });
        call.run(move |_| this.0.write_backtest(this.0.claim_backtest(&folder, output)?, &this.1, intervals))
    }
}
