//! The library's results as plain Python values, for the package to shape.

use hindcause::data::input::Trace;
use hindcause::data::{CausalGraph, Series};
use hindcause::report::Page;
use hindcause::report::figures::Figure;
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Serialize;

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// Structs become dicts.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> Object<'py> {
    Ok(pythonize::pythonize(py, value)?)
}

/// Variables over steps, and the way back to the input that those came from.
#[pyclass(frozen, module = "hindcause._native")]
pub struct Table {
    series: Series,
    trace: Trace,
}

impl Table {
    pub fn new(series: Series, trace: &Trace) -> Table {
        Table { series, trace: trace.clone() }
    }
}

#[pymethods]
impl Table {
    #[getter]
    fn names(&self) -> &[String] {
        self.series.names()
    }

    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let shape = [self.series.steps(), self.series.names().len()];
        Vec::from_iter((0..shape[0]).map(|step| self.series.row(step))).concat().into_pyarray(py).reshape(shape)
    }

    fn labels(&self) -> Vec<String> {
        (0..self.series.steps()).map(|step| self.series.time(step)).collect()
    }

    fn members(&self) -> Option<Vec<&str>> {
        (0..self.series.steps()).map(|step| self.series.member(step)).collect()
    }

    /// The calendar, and each step's year, month, day and second.
    fn dates<'py>(&self, py: Python<'py>) -> PyResult<Option<(String, Bound<'py, PyArray2<i64>>)>> {
        let Some(dates) = self.series.dates() else { return Ok(None) };
        let parts =
            dates.steps.iter().flat_map(|at| [at.year.into(), at.month.into(), at.day.into(), at.second.into()]);
        let parts = Vec::<i64>::from_iter(parts).into_pyarray(py).reshape([dates.steps.len(), 4])?;
        Ok(Some((hindcause_report::name_of(dates.calendar), parts)))
    }

    fn rows<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<isize>>> {
        self.trace.rows.as_ref().map(|rows| PyArray1::from_iter(py, rows.iter().map(|row| row.cast_signed())))
    }

    fn arrangements<'py>(&self, py: Python<'py>) -> Object<'py> {
        plain(py, &self.trace.arrays)
    }
}

/// The names of a graph's variables, and the columns of `edges.csv` by name, with causes and effects as numbers.
#[derive(IntoPyObject)]
pub struct Edges<'py>(Vec<String>, pub Bound<'py, PyDict>);

impl<'py> Edges<'py> {
    pub fn of(py: Python<'py>, graph: &CausalGraph) -> PyResult<Self> {
        let (edges, all) = (Edges(graph.names.clone(), PyDict::new(py)), &graph.edges);
        edges.add("cause", all, |edge| edge.cause as i64)?;
        edges.add("effect", all, |edge| edge.effect as i64)?;
        edges.add("lag", all, |edge| edge.lag as i64)?;
        edges.add("weight", all, |edge| edge.weight)?;
        edges.add("oriented", all, |edge| edge.oriented)?;
        edges.add("standardised_weight", all, |edge| edge.standardised_weight)?;
        Ok(edges)
    }

    pub fn add<R, T: Element>(&self, name: &str, rows: &[R], cell: impl Fn(&R) -> T) -> PyResult<()> {
        self.1.set_item(name, PyArray1::from_iter(self.1.py(), rows.iter().map(cell)))
    }
}

/// Each one's file name, caption and SVG.
pub type Figures = Vec<(String, String, String)>;

pub fn figures(figures: &[Figure]) -> Figures {
    figures.iter().cloned().map(|Figure { file, caption, svg }| (file, caption, svg)).collect()
}

pub fn report(page: Page) -> (String, Figures) {
    (page.html(), figures(page.all_figures()))
}
