//! Data from Python as the library's inputs. Nothing here writes to the caller's arrays.

use crate::call::{Call, Watch};
use crate::error::exception;
use crate::options::InputOptions;
use hindcause::Error;
use hindcause::data::Series;
use hindcause::data::input::{InMemory, Input, Origin};
use hindcause::data::netcdf::{Dataset, Tiles, Values};
use hindcause::data::table::{self, Cells, Frame};
use numpy::{Ix1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::path::PathBuf;
use std::sync::Arc;

/// In row-major order.
type Numbers<'py> = PyReadonlyArrayDyn<'py, f64>;

/// A `hindcause._inputs.Request`.
#[derive(FromPyObject)]
pub struct Request<'py>(Vec<Given<'py>>, InputOptions);

#[derive(FromPyObject)]
enum Given<'py> {
    Array { label: String, names: Vec<String>, values: Numbers<'py> },
    Frame { label: String, columns: Vec<(String, Column)>, levels: usize },
    Parquet { label: String, contents: PyBackedBytes },
    Dataset { label: String, arrays: Vec<Array> },
    File(PathBuf),
}

#[derive(FromPyObject)]
enum Column {
    /// Copied at once, since borrowing many views of one array takes quadratic time.
    Numbers(#[pyo3(from_py_with = copy_of)] Vec<f64>),
    Texts(Vec<String>),
}

#[derive(FromPyObject)]
struct Array {
    name: String,
    shape: Vec<(String, usize)>,
    attributes: Vec<(String, String)>,
    values: ArrayValues,
}

#[derive(FromPyObject)]
enum ArrayValues {
    Numbers { read: Py<PyAny>, is_single: bool, chunk: Option<Vec<usize>> },
    Texts(Vec<String>),
}

fn copy_of(array: &Bound<PyAny>) -> PyResult<Vec<f64>> {
    let numbers: Numbers = array.extract()?;
    let view = numbers.as_array();
    Ok(match view.view().into_dimensionality::<Ix1>() {
        Ok(column) => column.to_vec(),
        Err(_) => view.as_standard_layout().into_owned().into_raw_vec_and_offset().0,
    })
}

/// A lazy array is then loaded only where it is needed.
fn tiles(read: Py<PyAny>, watch: Arc<Watch>) -> Tiles {
    Box::new(move |ranges| {
        if watch.is_stopped() {
            return Err(Error::Cancelled);
        }
        let ends = Vec::from_iter(ranges.iter().map(|range| (range.start, range.end)));
        Python::attach(|py| {
            let tile = read.bind(py).call1((ends,)).and_then(|tile| copy_of(&tile));
            tile.map_err(|cause| Error::Input(format!("an array cannot be read: {cause}")))
        })
    })
}

impl Request<'_> {
    pub fn open(self, call: &Call) -> PyResult<(Input, Vec<Origin>)> {
        let input = self.1.into_input()?;
        Ok((input, self.0.into_iter().map(|given| given.into_origin(call)).collect::<PyResult<_>>()?))
    }
}

impl Given<'_> {
    fn into_origin(self, call: &Call) -> PyResult<Origin> {
        Ok(match self {
            Given::File(path) => Origin::File(path),
            Given::Array { label, names, values } => {
                let values = values.as_slice()?;
                let series = call.py.detach(|| Series::new(names, values.to_vec())).map_err(exception)?;
                Origin::Memory(label, InMemory::Series(series))
            }
            Given::Frame { label, columns, levels } => {
                let cells = |(name, column)| match column {
                    Column::Numbers(numbers) => (name, Cells::Numbers(numbers)),
                    Column::Texts(texts) => (name, Cells::Texts(texts)),
                };
                let frame = Frame { columns: columns.into_iter().map(cells).collect(), index: levels };
                Origin::Memory(label, InMemory::Frame(frame))
            }
            Given::Parquet { label, contents } => Origin::Memory(label, InMemory::Parquet(contents.to_vec())),
            Given::Dataset { label, arrays } => {
                let mut dataset = Dataset::default();
                for Array { name, shape, attributes, values } in arrays {
                    let values = match values {
                        ArrayValues::Numbers { read, is_single, chunk } => {
                            Values::Numbers { tiles: tiles(read, call.watch.clone()), is_single, chunk }
                        }
                        ArrayValues::Texts(texts) => Values::Texts(texts),
                    };
                    dataset.add(name, shape, attributes, values);
                }
                Origin::Memory(label, InMemory::Dataset(dataset))
            }
        })
    }
}

/// What the variables of an array are called. Refuses a shape that the library cannot take.
#[pyfunction]
pub fn array_names(shape: Vec<usize>) -> PyResult<Vec<String>> {
    table::array_names(&shape, "x0").map_err(exception)
}

/// Refuses a table that is past the limit, before it is converted.
#[pyfunction]
pub fn require_size(rows: usize, columns: usize) -> PyResult<()> {
    table::require_size(rows, columns).map_err(exception)
}
