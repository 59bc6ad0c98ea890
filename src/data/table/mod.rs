//! Reads delimited text, plain or gzipped, as people save it.

mod as_moments;
mod as_series;
mod columns;
mod layout;
mod number;
mod rows;
mod scan;
mod several;
mod text;
mod time;

pub use text::Source;

use super::{Moments, Series, Warning};
use crate::base::Result;
use rows::{DELIMITERS, Dialect};
use std::path::PathBuf;

/// The column of results that says which of several series a row belongs to.
pub(crate) const SERIES: &str = "series";

/// Which numbers stand for a missing value, besides empty cells and words such as `NA`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// The customary codes, such as -9999, where they lie far outside the rest of their column.
    #[default]
    Auto,
    /// None: every number is taken at face value.
    None,
    /// Just this one.
    Code(f64),
}

/// How to read a table.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct TableOptions {
    /// Use only these variables; all if empty.
    pub columns: Vec<String>,
    /// Ignore these columns.
    pub drop: Vec<String>,
    /// See [`Missing`].
    pub missing: Missing,
    /// The column that labels which of several series each row belongs to. It is not a variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
}

/// A table's data, and what reading it brought up.
#[derive(Clone, Debug)]
pub struct Table<T> {
    /// The variables.
    pub data: T,
    /// The names of the other columns.
    pub unused: Vec<String>,
    /// What was set aside, reordered or taken as missing.
    pub warnings: Vec<Warning>,
    /// Of the file's bytes, in hexadecimal.
    pub sha256: String,
}

/// Reads a table as a series, oldest row first. Every error is a [`crate::Error::Input`] that names the file.
pub fn read_series(source: Source, options: &TableOptions) -> Result<Table<Series>> {
    as_series::read(source, options).map_err(|cause| source.blame(cause))
}

/// Reads tables with the same variables as one [stack](Series::stack) of series, each labelled by its file's name. The
/// hash of several is that of their hashes, one after another.
pub fn read_several(paths: &[PathBuf], options: &TableOptions) -> Result<Table<Series>> {
    several::read(paths, options)
}

/// Reads the moments of a table's complete rows, however many there are. Errors are as for [`read_series`].
pub fn read_moments(source: Source, options: &TableOptions) -> Result<Table<Moments>> {
    as_moments::read(source, options).map_err(|cause| source.blame(cause))
}

/// The rows of a table of text, from the first that has a cell named `heading` on; none if there is no such row.
pub(crate) fn read_text_rows(source: Source, heading: &str) -> Result<Vec<Vec<String>>> {
    let is_header = |row: &rows::Row| row.cells.iter().any(|cell| cell.eq_ignore_ascii_case(heading));
    let read = source.with_text(|start, text| {
        let mut dialects = DELIMITERS.into_iter().rev().map(|delimiter| Dialect::new(start, delimiter));
        let Some(dialect) = dialects.find(|dialect| dialect.filled_rows(start).any(|row| is_header(&row))) else {
            return Ok(Vec::new());
        };
        let rows = dialect.rows(text).collect::<Result<Vec<_>>>()?.into_iter().filter(|row| !row.is_blank());
        Ok(rows.skip_while(|row| !is_header(row)).map(|row| row.cells.iter().map(str::to_owned).collect()).collect())
    });
    read.map(|(rows, _)| rows).map_err(|cause| source.blame(cause))
}
