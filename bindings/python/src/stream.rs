//! A fitted model on rows that arrive one at a time. It is all in Rust, since a call lasts only microseconds.

use crate::error::{exception, refusal};
use hindcause::cadre::{self, Now};
use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Pair<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

/// Turns the latest rows into the drivers and the edge weights of the last of them. It comes from `CaDRe.stream()`.
#[pyclass(frozen, module = "hindcause")]
pub struct Stream {
    /// Never held while Python code runs.
    stream: Mutex<cadre::Stream>,
    /// Makes a row-major array of f64 from anything else.
    convert: Py<PyAny>,
}

impl Stream {
    pub fn new(stream: cadre::Stream, convert: Py<PyAny>) -> Stream {
        Stream { stream: Mutex::new(stream), convert }
    }

    fn lock(&self) -> MutexGuard<'_, cadre::Stream> {
        self.stream.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn rows_of<'py>(&self, given: &Bound<'py, PyAny>) -> PyResult<PyReadonlyArrayDyn<'py, f64>> {
        // A subclass may have a mask.
        match given.cast_exact::<PyArrayDyn<f64>>() {
            Ok(array) if array.is_c_contiguous() && array.is_aligned() => Ok(array.try_readonly()?),
            _ => Ok(self.convert.bind(given.py()).call1((given,))?.extract()?),
        }
    }

    /// The outputs are checked first, so that a call that is refused changes nothing.
    fn step<'py>(
        &self,
        given: &Bound<'py, PyAny>,
        outputs: [Option<Bound<'py, PyAny>>; 2],
        step: for<'a> fn(&'a mut cadre::Stream, &[f64]) -> hindcause::Result<Now<'a>>,
    ) -> PyResult<Pair<'py>> {
        let rows = self.rows_of(given)?;
        let (width, lengths) = {
            let stream = self.lock();
            (stream.columns().len(), [stream.latents(), stream.graph().edges.len()])
        };
        if rows.ndim() > 2 || rows.shape().last() != Some(&width) {
            return Err(refusal(format!("a row has {width} values, and the shape of these is {:?}", rows.shape())));
        }
        let [drivers, weights] = outputs;
        let output = |name: &str, array: Option<Bound<'py, PyAny>>, length: usize| {
            let array = array.unwrap_or_else(|| PyArray1::<f64>::zeros(given.py(), length, false).into_any());
            let fits =
                |array: &&Bound<PyArray1<f64>>| array.len() == length && array.is_c_contiguous() && array.is_aligned();
            let place = array.cast::<PyArray1<f64>>().ok().filter(fits).and_then(|array| array.try_readwrite().ok());
            let needed =
                || format!("{name} must be a writable, contiguous array of {length} float64 that overlaps no other");
            place.map(|place| (array, place)).ok_or_else(|| refusal(needed()))
        };
        let (mut drivers, mut weights) =
            (output("drivers", drivers, lengths[0])?, output("weights", weights, lengths[1])?);
        let (rows, places) = (rows.as_slice()?, (drivers.1.as_slice_mut()?, weights.1.as_slice_mut()?));
        let outcome = step(&mut self.lock(), rows).map(|now| {
            places.0.copy_from_slice(now.drivers);
            places.1.copy_from_slice(now.weights);
        });
        outcome.map_err(exception)?;
        Ok((drivers.0, weights.0))
    }
}

#[pymethods]
impl Stream {
    /// The names of the columns of a row.
    #[getter]
    fn columns(&self) -> Vec<String> {
        self.lock().columns().to_vec()
    }

    /// How many of the latest rows it reads.
    #[getter]
    fn rows(&self) -> usize {
        self.lock().rows()
    }

    /// Starts afresh from a window of rows, oldest first. Returns the drivers, and a weight for each of `edges_`,
    /// in any arrays that are given for them.
    #[pyo3(signature = (window, drivers = None, weights = None))]
    fn update<'py>(
        &self,
        window: &Bound<'py, PyAny>,
        drivers: Option<Bound<'py, PyAny>>,
        weights: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Pair<'py>> {
        self.step(window, [drivers, weights], cadre::Stream::update)
    }

    /// Adds one row to those given so far. Returns what `update` does.
    #[pyo3(signature = (row, drivers = None, weights = None))]
    fn push<'py>(
        &self,
        row: &Bound<'py, PyAny>,
        drivers: Option<Bound<'py, PyAny>>,
        weights: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Pair<'py>> {
        self.step(row, [drivers, weights], cadre::Stream::push)
    }
}
