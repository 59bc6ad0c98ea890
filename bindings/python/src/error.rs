//! The library's errors as Python's exceptions.

use hindcause::Error;
use pyo3::prelude::*;

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    Python::attach(|py| {
        let made = py.import("hindcause._errors").and_then(|errors| match error {
            Error::Input(_) => errors.call_method1("refusal", (message,)),
            Error::Singular(positions) | Error::OutOfDomain(positions) => {
                errors.call_method1("MatrixError", (message, positions))
            }
            Error::Numerical(_) => errors.call_method1("NumericalError", (message,)),
            Error::Device(_) => errors.call_method1("DeviceError", (message,)),
            Error::Write { .. } => errors.call_method1("WriteError", (message,)),
            _ => errors.call_method1("Error", (message,)),
        });
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub fn refusal(cause: impl Into<String>) -> PyErr {
    exception(Error::Input(cause.into()))
}
