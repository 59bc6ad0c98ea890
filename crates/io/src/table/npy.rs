//! NumPy's `.npy` files.

use super::text::unreadable;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, require_size};
use npyz::{DType, NpyFile, Order, TypeChar};
use std::io::{self, Read};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// The first axis is time. The one variable of a vector is called `name`.
pub(super) fn read(file: impl Read, name: &str) -> Result<Series> {
    let file = NpyFile::new(file).map_err(unreadable)?;
    let shape = Vec::from_iter(file.shape().iter().map(|&length| usize::try_from(length).unwrap_or(usize::MAX)));
    let [steps, rows, columns] = sides(&shape)?;
    let (width, is_fortran) = (rows * columns, file.order() == Order::Fortran);
    let mut values = numbers(file)?;
    if is_fortran {
        let stored = |at: usize| at / width + steps * (at % width / columns + rows * (at % columns));
        values = (0..values.len()).map(|at| values[stored(at)]).collect();
    }
    Series::new(array_names(&shape, name)?, values)
}

/// The steps, rows and columns of an array that is within the limit.
fn sides(shape: &[usize]) -> Result<[usize; 3]> {
    let [steps, rows, columns] = match *shape {
        [steps] => [steps, 1, 1],
        [steps, columns] => [steps, 1, columns],
        [steps, rows, columns] => [steps, rows, columns],
        _ => {
            return Err(Error::Input(format!(
                "the array has the shape {shape:?}; it must be [time], [time, variable] or [time, y, x]"
            )));
        }
    };
    Error::require(!shape.contains(&0), || "the array is empty".into())?;
    require_size(steps, rows.saturating_mul(columns))?;
    Ok([steps, rows, columns])
}

/// What the variables of an array of this shape are called: `x0`, `x1`, … or `y0_x0`, `y0_x1`, …, and the one of a
/// vector `name`. Its first axis is time. Fails for an array that cannot be read.
pub fn array_names(shape: &[usize], name: &str) -> Result<Vec<String>> {
    let [_, rows, columns] = sides(shape)?;
    let name = |cell: usize| match shape.len() {
        1 => name.to_owned(),
        2 => format!("x{cell}"),
        _ => format!("y{}_x{}", cell / columns, cell % columns),
    };
    Ok((0..rows * columns).map(name).collect())
}

/// In the order in which they are stored. Memory grows with what the file really holds, not with what it claims.
fn numbers(file: NpyFile<impl Read>) -> Result<Vec<f64>> {
    fn widened<T: npyz::Deserialize>(file: NpyFile<impl Read>, widen: fn(T) -> f64) -> Result<Vec<f64>> {
        let values = file.data().map_err(unreadable)?.map(|value| value.map(widen));
        values.collect::<io::Result<_>>().map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => Error::Input("the file ends before its array does".into()),
            _ => unreadable(cause),
        })
    }
    let refusal = Error::Input(format!(
        "the array holds {}, and must hold real numbers; save it with .astype(float), or as CSV",
        file.dtype().descr()
    ));
    let DType::Plain(kind) = file.dtype() else { return Err(refusal) };
    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => widened::<f64>(file, f64::from),
        (TypeChar::Float, 4) => widened::<f32>(file, f64::from),
        (TypeChar::Float, 2) => widened::<half::f16>(file, f64::from),
        (TypeChar::Int, 8) => widened::<i64>(file, |value| value as f64),
        (TypeChar::Int, 4) => widened::<i32>(file, f64::from),
        (TypeChar::Int, 2) => widened::<i16>(file, f64::from),
        (TypeChar::Int, 1) => widened::<i8>(file, f64::from),
        (TypeChar::Uint, 8) => widened::<u64>(file, |value| value as f64),
        (TypeChar::Uint, 4) => widened::<u32>(file, f64::from),
        (TypeChar::Uint, 2) => widened::<u16>(file, f64::from),
        (TypeChar::Uint, 1) => widened::<u8>(file, f64::from),
        (TypeChar::Bool, 1) => widened::<bool>(file, f64::from),
        _ => Err(refusal),
    }
}
