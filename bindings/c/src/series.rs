//! Named variables over time: prepared data, drivers, noise terms and forecasts.

use super::data::{hc_data, origins};
use super::matrix::{Target, hc_output};
use super::notes::hc_notes;
use super::pointers::{Names, create, fill, need, require_below};
use super::pool::{self, hc_pool};
use super::settings::hc_settings;
use super::status::{c_text, guard, hc_status};
use hindcause::data::Series;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Named variables over time, one row for each step and oldest first. NaN marks a missing value.
pub struct hc_series {
    data: Series,
    names: Names,
    notes: hc_notes,
}

impl hc_series {
    pub(crate) fn new(data: Series, notes: hc_notes) -> hc_series {
        hc_series { names: Names::new(data.names()), data, notes }
    }
}

/// Data as a model would get them under the input options of `settings`, which may be NULL: `hindcause prepare`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_series_prepare(
    settings: Option<&hc_settings>,
    data: Option<&hc_data>,
    pool: Option<&hc_pool>,
    out: Option<&mut MaybeUninit<Option<Box<hc_series>>>>,
) -> hc_status {
    create(out, || {
        // SAFETY: the header's rules for pointers.
        let (input, origins) = (hc_settings::input_of(settings), unsafe { origins(data) }?);
        let loaded = pool::run(pool, || input.load(origins))?;
        Ok(hc_series::new(loaded.data, hc_notes::new(&loaded.record.steps, &[], &loaded.record.warnings)))
    })
}

/// The number of steps.
#[unsafe(no_mangle)]
pub extern "C" fn hc_series_rows(series: Option<&hc_series>) -> usize {
    series.map_or(0, |series| series.data.steps())
}

/// The number of variables.
#[unsafe(no_mangle)]
pub extern "C" fn hc_series_columns(series: Option<&hc_series>) -> usize {
    series.map_or(0, |series| series.names.count())
}

/// A column's name, or NULL if there is no such column.
#[unsafe(no_mangle)]
pub extern "C" fn hc_series_name(series: Option<&hc_series>, column: usize) -> *const c_char {
    Names::get(series.map(|series| &series.names), column)
}

/// Copies a row's date or other label, or else its number. `capacity` and `count` include the zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_series_time(
    series: Option<&hc_series>,
    row: usize,
    text: *mut c_char,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> hc_status {
    guard(|| {
        let series = &need(series, "series")?.data;
        require_below(row, series.steps(), "row")?;
        // SAFETY: the header's rules for pointers.
        unsafe { fill(c_text(&series.time(row)).as_bytes_with_nul(), text.cast(), capacity, count) }
    })
}

/// Copies all rows and columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hc_series_values(series: Option<&hc_series>, values: Option<&hc_output>) -> hc_status {
    guard(|| {
        let series = &need(series, "series")?.data;
        // SAFETY: the header's rules for pointers.
        let target =
            unsafe { Target::new(need(values, "values")?, [1, series.steps(), series.names().len()], "values") }?;
        target.write((0..series.steps()).flat_map(|step| series.row(step)));
        Ok(())
    })
}

/// The steps of preparation and the warnings of the call that made it.
#[unsafe(no_mangle)]
pub extern "C" fn hc_series_notes(series: Option<&hc_series>) -> Option<&hc_notes> {
    series.map(|series| &series.notes)
}

/// Frees a series that came through an `out`.
#[unsafe(no_mangle)]
pub extern "C" fn hc_series_free(series: Option<Box<hc_series>>) {
    drop(series);
}
