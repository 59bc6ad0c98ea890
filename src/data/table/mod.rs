//! Reads one table: delimited text as people save it, a monthly index, Parquet or `.npy`.

mod as_moments;
mod clock;
mod columns;
mod frame;
mod hash;
mod index;
mod layout;
mod missing;
mod npy;
mod number;
mod parquet;
mod profile;
mod records;
mod rows;
mod scan;
mod sheet;
mod stamp;
mod text;
mod time;

pub use frame::{Cells, Frame};
pub(crate) use hash::hash;
pub(super) use missing::Extent;
pub use missing::Missing;
pub use npy::array_names;
pub(crate) use records::{for_each_record, parse_small_number, read_text_rows};
pub use text::Source;
pub(crate) use text::{hexadecimal, unreadable};

use super::{Moments, Series, Warning, list_names};
use crate::base::{Error, Result};
use sheet::Sheet;
use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

/// The column of results that says which of several series a row belongs to.
pub(crate) const SERIES: &str = "series";
const MAX_CELLS: usize = 250_000_000;

/// How to read a table.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct TableOptions {
    /// Use only these variables
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B,…", value_delimiter = ','))]
    pub columns: Vec<String>,
    /// Ignore these columns
    #[cfg_attr(feature = "cli", arg(long, value_name = "A,B,…", value_delimiter = ','))]
    pub drop: Vec<String>,
    /// The number that marks a missing value; `none` takes every number at face value
    #[cfg_attr(feature = "cli", arg(long, value_name = "CODE", default_value = "auto", allow_hyphen_values = true))]
    pub missing: Missing,
    /// The column that says which series, such as a run or an ensemble member, each row belongs to
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub series: Option<String>,
}

impl TableOptions {
    /// Refuses a name that is not among those of the columns.
    pub(crate) fn require_known(&self, names: &[impl AsRef<str>]) -> Result<()> {
        let known = HashSet::<&str>::from_iter(names.iter().map(AsRef::as_ref));
        match self.columns.iter().chain(&self.drop).chain(&self.series).find(|name| !known.contains(name.as_str())) {
            Some(name) => {
                Err(Error::Input(format!("there is no column {name:?}; the columns are {}", list_names(names))))
            }
            None => Ok(()),
        }
    }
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
    /// Of the file's bytes, or else of the values, in hexadecimal.
    pub sha256: String,
}

/// Reads a text table as a series, oldest row first. Every error is a [`crate::Error::Input`] that names the file.
/// [`Input`](super::input::Input) also reads the other formats, and several files.
pub fn read_series(source: Source, options: &TableOptions) -> Result<Table<Series>> {
    let checked = read_text(source, options).and_then(|table| {
        options.require_known(&[table.data.names(), &table.unused].concat())?;
        Ok(table)
    });
    checked.map_err(|cause| source.blame(cause))
}

/// Reads the moments of a text table's complete rows, however many there are. Errors are as for [`read_series`].
pub fn read_moments(source: Source, options: &TableOptions) -> Result<Table<Moments>> {
    as_moments::read(source, options).map_err(|cause| source.blame(cause))
}

/// Reads a table in the format that the bytes at its `start` show. Names in the options that it lacks are passed over,
/// and choosing among the variables is left to the caller.
pub(crate) fn read_any(path: &Path, start: &[u8], options: &TableOptions) -> Result<Table<Series>> {
    let (source, mut warnings, open) = (Source::Path(path), Vec::new(), || File::open(path).map_err(unreadable));
    let (data, unused) = if start.starts_with(parquet::MAGIC) {
        parquet::read(open()?, options)?.into_series(options, &mut warnings)?
    } else if start.starts_with(npy::MAGIC) {
        let mut series = npy::read(BufReader::new(open()?), &source.stem())?;
        options.missing.blank(&mut series, &mut warnings);
        (series, Vec::new())
    } else {
        return read_text(source, options);
    };
    Ok(Table { data, unused, warnings, sha256: source.sha256()? })
}

/// As [`read_any`] takes a `.npy` file.
pub(crate) fn take_series(mut data: Series, options: &TableOptions) -> Result<Table<Series>> {
    Error::require(data.steps() > 0 && !data.names().is_empty(), || "the series is empty".into())?;
    let (sha256, mut warnings) = (hash(&data), Vec::new());
    options.missing.blank(&mut data, &mut warnings);
    Ok(Table { data, unused: Vec::new(), warnings, sha256 })
}

/// As [`read_any`] takes a Parquet file. Also gives the row of each step.
pub(crate) fn take_frame(frame: Frame, options: &TableOptions) -> Result<(Table<Series>, Vec<usize>)> {
    let (mut rows, mut warnings) = (Vec::new(), Vec::new());
    let (data, unused) = frame.into_sheet(options)?.into_traced_series(options, &mut rows, &mut warnings)?;
    Ok((Table { sha256: hash(&data), data, unused, warnings }, rows))
}

/// Whether [`read_moments`] can read a file that has these bytes at its `start`. It is so for a pipe, which has none.
pub(crate) fn is_plain_text(path: &Path, start: &[u8], options: &TableOptions) -> bool {
    let is_index = || Source::Path(path).with_text(|start, _| Ok(index::recognise(start, options).is_some()));
    start.is_empty()
        || ![parquet::MAGIC, npy::MAGIC].iter().any(|magic| start.starts_with(magic))
            && !matches!(is_index(), Ok((true, _)))
}

fn read_text(source: Source, options: &TableOptions) -> Result<Table<Series>> {
    let mut warnings = Vec::new();
    let ((data, unused), sha256) = source.with_text(|start, text| match index::recognise(start, options) {
        Some(evidence) => {
            Ok((index::read(text, &source.stem(), evidence, options.missing, &mut warnings)?, Vec::new()))
        }
        None => Sheet::from_text(source, start, text, options, &mut warnings)?.into_series(options, &mut warnings),
    })?;
    Ok(Table { data, unused, warnings, sha256 })
}

/// Refuses data that would take more memory than the limit.
pub fn require_size(rows: usize, columns: usize) -> Result<()> {
    Error::require(rows.saturating_mul(columns) <= MAX_CELLS, || {
        format!("the data have more than {MAX_CELLS} cells, which is the limit")
    })
}

/// [Stacks](Series::stack) series whose results can be told apart.
pub(crate) fn stack(parts: Vec<(String, Series)>) -> Result<Series> {
    let all = Series::stack(parts)?;
    Error::require(all.member(0).is_none() || all.names().iter().all(|name| name != SERIES), || {
        format!("results label several series in a column named {SERIES:?}, so no variable may be; rename or drop it")
    })?;
    Ok(all)
}

/// Whether a spreadsheet would run this text, which our own tables prevent with an apostrophe before it.
pub(crate) fn looks_like_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err()
}

/// Takes that apostrophe off again.
pub(crate) fn from_text(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell)
}
