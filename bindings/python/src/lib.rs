//! The native module of the Python package. It only converts: every default and every check lives in the library.

mod algebra;
mod answers;
mod cadre;
mod call;
mod error;
mod forecast;
mod inputs;
mod options;
mod outputs;
mod simulate;
mod slcd;
mod state;
mod stream;

// The module has not been made safe for free-threaded Python, so it declares that it needs the GIL.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    use crate::call::Call;
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use crate::{
        algebra::batched,
        answers::Answer,
        cadre::{Applied, Cadre},
        forecast::{Backtest, Forecast, Forecaster},
        inputs::{array_names, require_size},
        outputs::Table,
        simulate::{two_layers, world},
        slcd::Slcd,
        stream::Stream,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const COVERAGE: f64 = hindcause::forecast::COVERAGE;

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| hindcause::cli::run(words))
    }

    /// Runs one of the jobs that a fit has handed to an executor.
    #[pyfunction]
    fn run_job(call: Call, work: &[u8], number: usize) -> PyResult<Vec<u8>> {
        let work = work.to_vec();
        call.run(move |progress| hindcause::jobs::run(&work, number, progress))
    }
}
