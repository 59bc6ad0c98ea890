//! Any series as a CF NetCDF file.

use super::time::Steps;
use super::{dataset, layout};
use crate::tables::Digits;
use hindcause_series::Series;
use std::io::{self, Write};

/// An array of the format holds at most 4 GiB.
const MAX_VALUES: usize = 500_000_000;

/// Each field is an array over members, time and its grid or stations, named after it. Variables that have no place share
/// the array `value`. Fails with [`io::ErrorKind::InvalidInput`] for a series that is empty or too large for the format.
pub fn write_series(file: impl Write, series: &Series) -> io::Result<()> {
    let (blocks, steps) = (layout::blocks(series), Steps::of(series));
    let values = steps.rows().saturating_mul(layout::width(&blocks));
    if !(1..=MAX_VALUES).contains(&values) {
        let message = format!("a NetCDF file takes 1 to {MAX_VALUES} values, land included, and there are {values}");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    dataset::write(file, |dataset| {
        let axis = steps.define(dataset)?;
        let frames = layout::frames(dataset, series, &blocks)?;
        blocks.iter().zip(&frames).try_for_each(|(block, frame)| {
            let (name, units) = block.field.map_or(("", ""), |field| (&field.name, &field.units));
            let array = (if name.is_empty() { "value" } else { name }, &[("long_name", name), ("units", units)][..]);
            block.define(dataset, array, (&axis, frame), Digits::All, |step, variable| series.row(step)[variable])
        })
    })
}
