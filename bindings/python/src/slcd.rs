//! An SLCD solution.

use crate::call::Call;
use crate::inputs::Request;
use crate::options::Options;
use crate::outputs::{self, Edges, Figures, Object, Table, plain};
use crate::state;
use hindcause::data::input::Loaded;
use hindcause::data::{Moments, Series};
use hindcause::slcd::{self, Solution};
use hindcause::task::{Output, Task};
use hindcause_report::slcd::describe;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

type Solved = (Task<slcd::Slcd, Moments>, Solution);

#[pyclass(frozen, module = "hindcause._native")]
pub struct Slcd(Arc<Solved>);

impl Slcd {
    /// Reads new data as the fit's were read. Also gives the warnings from that.
    fn on_new_data<'py, T: Send + 'static>(
        &self,
        call: Call<'py>,
        request: Request,
        compute: fn(&Solved, &Loaded<Series>) -> hindcause::Result<T>,
    ) -> PyResult<(T, Bound<'py, PyAny>)> {
        let (this, (changes, origins)) = (self.0.clone(), request.open(&call)?);
        let (result, warnings) = call.run(move |_| {
            let fitted = &this.0.loaded;
            let loaded = fitted.recipe.load(origins, fitted.data.names().to_vec(), &changes)?;
            Ok((compute(&this, &loaded)?, loaded.record.warnings))
        })?;
        Ok((result, plain(call.py, &warnings)?))
    }
}

#[pymethods]
impl Slcd {
    #[staticmethod]
    fn fit(call: Call, request: Request, settings: Options) -> PyResult<Self> {
        let (settings, (input, origins)) = (settings.over(slcd::Slcd::default())?, request.open(&call)?);
        call.run(move |progress| {
            let task = Task::slcd(settings, &input, origins)?;
            let solution = task.settings.solve(&task.loaded.data, progress)?;
            Ok(Slcd(Arc::new((task, solution))))
        })
    }

    /// From what `__getnewargs__` gave.
    #[new]
    fn new(py: Python, state: &[u8]) -> PyResult<Self> {
        Ok(Slcd(Arc::new(state::from_bytes(py, state)?)))
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        Ok((state::to_bytes(py, &*self.0)?,))
    }

    fn edges<'py>(&self, py: Python<'py>) -> PyResult<Edges<'py>> {
        Edges::of(py, &self.0.1.graph)
    }

    /// The warnings, the steps of preparation, and no choices.
    fn notes<'py>(&self, py: Python<'py>) -> Object<'py> {
        let (task, solution) = &*self.0;
        plain(py, &(task.warnings(solution), &task.loaded.record.steps, [(); 0]))
    }

    /// As in `summary.json`.
    fn summary<'py>(&self, call: Call<'py>) -> Object<'py> {
        let (task, solution) = &*self.0;
        plain(call.py, &call.install(|| describe(solution, &task.loaded.data, &[]))?)
    }

    /// For each effect, its causes and their weights.
    fn matrix(&self) -> Option<Vec<Vec<(usize, f64)>>> {
        self.0.1.matrix.as_ref().map(|matrix| matrix.rows.clone())
    }

    fn reconstruct<'py>(&self, call: Call<'py>, request: Request) -> PyResult<(Table, Bound<'py, PyAny>)> {
        self.on_new_data(call, request, |(task, solution), new| {
            Ok(Table::new(task.reconstruct(solution, &new.data)?, &new.trace))
        })
    }

    fn explained<'py>(&self, call: Call<'py>, request: Request) -> PyResult<(f64, Bound<'py, PyAny>)> {
        self.on_new_data(call, request, |(task, solution), new| task.explained(solution, &new.data))
    }

    fn report(&self, call: Call) -> PyResult<(String, Figures)> {
        let this = self.0.clone();
        call.run(move |_| Ok(outputs::report(this.0.page(&this.1))))
    }

    /// Returns the warnings.
    fn write<'py>(&self, call: Call<'py>, folder: PathBuf, overwrite: bool, report: bool) -> Object<'py> {
        let (this, output) = (self.0.clone(), Output { overwrite, no_report: !report });
        plain(call.py, &call.run(move |_| this.0.write(this.0.claim(&folder, output)?, &this.1))?)
    }
}
