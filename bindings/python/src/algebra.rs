//! The batched algebra, on stacks of matrices that the package has laid out in row-major order.

use crate::call::Call;
use crate::error::{exception, refusal};
use hindcause::linalg::{Acyclicity, Batch};
use hindcause::{Error, Float};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum Stack<'py> {
    Double(PyReadonlyArrayDyn<'py, f64>),
    Single(PyReadonlyArrayDyn<'py, f32>),
}

/// One number for each matrix, one matrix for each, and the error about those that have neither.
type Results<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Option<PyErr>);

/// Runs a routine by name. What it does not give is empty, and so is a gradient that was not asked for.
#[pyfunction]
pub fn batched<'py>(
    call: Call<'py>,
    routine: &str,
    stack: Stack<'py>,
    gradient: bool,
    s: Option<f64>,
) -> PyResult<Results<'py>> {
    match stack {
        Stack::Double(stack) => run(call, routine, stack, gradient, s),
        Stack::Single(stack) => run(call, routine, stack, gradient, s),
    }
}

fn run<'py, T: Float + Element>(
    call: Call<'py>,
    routine: &str,
    stack: PyReadonlyArrayDyn<'py, T>,
    gradient: bool,
    s: Option<f64>,
) -> PyResult<Results<'py>> {
    let n = match *stack.shape() {
        [.., rows, columns] if rows == columns => rows,
        ref shape => return Err(refusal(format!("the shape must end in that of a square matrix, and is {shape:?}"))),
    };
    let batch = Batch::new(stack.as_slice()?, n).map_err(exception)?;
    let gives_values = matches!(routine, "log_det" | "acyclicity");
    let lengths = [batch.count() * usize::from(gives_values), stack.len() * usize::from(gradient || !gives_values)];
    let [values, matrices] = lengths.map(|length| PyArray1::<T>::zeros(call.py, length, false));
    let (mut own_values, mut own_matrices) = (values.try_readwrite()?, matrices.try_readwrite()?);
    let (numbers, out) = (own_values.as_slice_mut()?, own_matrices.as_slice_mut()?);
    let measure = s.map_or(Acyclicity::Polynomial, |s| Acyclicity::LogDet { s });
    let work = move || match routine {
        "inverse" => batch.inverse(out),
        "causal_graph" => batch.causal_graph(out),
        "log_det" => batch.log_det(numbers, gradient.then_some(out)),
        _ => batch.acyclicity(measure, numbers, gradient.then_some(out)),
    };
    let failure = match if batch.uses_threads() { call.install(work)? } else { call.py.detach(work) } {
        Ok(()) => None,
        Err(some @ (Error::Singular(_) | Error::OutOfDomain(_))) => Some(exception(some)),
        Err(all) => return Err(exception(all)),
    };
    Ok((values.into_any(), matrices.into_any(), failure))
}
