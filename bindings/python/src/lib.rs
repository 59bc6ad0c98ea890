//! The native module of the Python package. It only converts: every default and every check lives in the library.

use pyo3::prelude::*;
use std::ffi::OsString;

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| hindcause::cli::run(words))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(main, module)?)
}
