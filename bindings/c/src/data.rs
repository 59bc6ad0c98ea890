//! The caller's data, as inputs of the library's input layer.

use super::matrix::{Source, hc_input};
use super::pointers::{array, column_names, need, paths, texts};
use super::status::{Outcome, bad_input};
use hindcause::data::Series;
use hindcause::data::input::{InMemory, Origin};
use hindcause::data::table::{Cells, Frame, require_size};
use std::ffi::c_char;

/// Either numbers in memory, or files. Both are taken as the command line takes files. Leave the other fields 0.
#[repr(C)]
#[derive(Default)]
pub struct hc_data {
    /// A row for each step, oldest first, and a column for each variable. NaN marks a missing value.
    pub values: hc_input,
    /// One for each column, or NULL for x0, x1 and so on. Names such as "lat-7.5_lon180" place their columns.
    pub names: *const *const c_char,
    /// One for each row, such as "2001-02-28" or "2001-02-28 06:00", or NULL. No lag reaches across a jump in them.
    pub times: *const *const c_char,
    /// Without times: the rows that do not follow on from the one before, such as the first of a second run.
    pub seams: *const usize,
    /// How many there are.
    pub seam_count: usize,
    /// NetCDF, CSV, TSV, Parquet, .npy or monthly index files; several are joined on time.
    pub paths: *const *const c_char,
    /// How many there are.
    pub path_count: usize,
}

/// Copies the data, whose pointers must follow the header's rules.
pub(crate) unsafe fn origins(data: Option<&hc_data>) -> Outcome<Vec<Origin>> {
    let data = need(data, "data")?;
    if data.paths.is_null() && data.path_count == 0 {
        // SAFETY: the same contract.
        return Ok(vec![Origin::Memory("data".into(), unsafe { in_memory(data) }?)]);
    }
    if data.values.rows > 0 || data.seam_count > 0 || !data.names.is_null() || !data.times.is_null() {
        return Err(bad_input("data with paths can have no values, names, times or seams".into()));
    }
    // SAFETY: the same contract.
    Ok(unsafe { paths(data.paths, data.path_count) }?.into_iter().map(Origin::File).collect())
}

/// As for `origins`.
unsafe fn in_memory(data: &hc_data) -> Outcome<InMemory> {
    // SAFETY: the same contract.
    let (source, seams) =
        unsafe { (Source::new(Some(&data.values), 1, "values")?, array(data.seams, data.seam_count, "seams")?) };
    let [rows, columns] = source.shape();
    require_size(rows, columns)?;
    // SAFETY: the same contract.
    let (values, names) = (source.to_vec()?, unsafe { column_names(data.names, columns) }?);
    if data.times.is_null() {
        return Ok(InMemory::Series(Series::new(names, values)?.with_seams(seams.to_vec())?));
    }
    if !seams.is_empty() {
        return Err(bad_input("the times tell the seams, so give only one of the two".into()));
    }
    // SAFETY: the same contract.
    let times = ("time".to_owned(), Cells::Texts(unsafe { texts(data.times, rows, "the times") }?));
    let numbers =
        (0..columns).map(|column| Cells::Numbers(values[column..].iter().step_by(columns).copied().collect()));
    Ok(InMemory::Frame(Frame {
        columns: [times].into_iter().chain(names.into_iter().zip(numbers)).collect(),
        index: 1,
    }))
}
