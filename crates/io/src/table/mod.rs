//! Reads one table: delimited text as people save it, a monthly index, a workbook, Parquet or `.npy`.

mod as_moments;
mod clock;
mod coding;
mod column;
mod columns;
mod convert;
mod formula;
mod frame;
mod hash;
mod index;
mod labels;
mod layout;
mod long;
mod missing;
mod npy;
mod number;
mod options;
mod pace;
mod parquet;
mod profile;
mod records;
mod result;
mod rows;
mod scan;
mod sheet;
mod stamp;
mod text;
mod thousands;
mod time;
mod vocabulary;
mod workbook;

pub(crate) use coding::Raw;
pub(crate) use coding::{Categories, Codings};
pub use formula::{as_text, from_text};
pub use frame::{Cells, Frame};
pub(crate) use hash::hash;
pub(super) use missing::Extent;
pub use missing::Missing;
pub use npy::array_names;
pub use number::Decimal;
pub use options::SERIES;
pub use options::TableOptions;
pub use records::{for_each_record, parse_small_number, read_text_rows};
pub use result::Table;
pub(crate) use result::stack;
pub use text::Source;
pub(crate) use text::{hexadecimal, unreadable};
pub(crate) use workbook::is_workbook;

pub use hindcause_series::require_size;
use hindcause_series::{Moments, Series};

use as_moments::Scanned;
use coding::Outline;
use hindcause_engine::base::{Error, Result};
use sheet::Sheet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

impl Raw {
    pub fn outline(&self) -> Outline<'_> {
        (self.table.data.names(), &self.texts)
    }

    fn hashed_by_values(self) -> Raw {
        let sha256 = hash::with_words(&self.table.data, &self.texts);
        self.hashed(sha256)
    }

    fn hashed(mut self, sha256: String) -> Raw {
        self.table.sha256 = sha256;
        self
    }
}

/// Reads a text table as a series, oldest row first. Every error is a [`hindcause_root::Error::Input`] that names the file.
/// [`Input`](super::input::Input) also reads the other formats, and several files.
pub fn read_series(source: Source, options: &TableOptions) -> Result<Table<Series>> {
    let checked = read_text(source, &source.stem(), options).and_then(|raw| {
        let codings = Codings::choose(&[raw.outline()], options, Categories::All);
        let mut table = codings.apply(raw, options)?;
        table.warnings.extend(codings.warning());
        options.require_known(&Vec::from_iter(table.data.known_names().chain(&table.unused)))?;
        Ok(table)
    });
    checked.map_err(|cause| source.blame(cause))
}

/// Reads the moments of a text table's complete rows, however many there are. Errors are as for [`read_series`]. A
/// long table is taken as it is.
pub fn read_moments(source: Source, options: &TableOptions) -> Result<Table<Moments>> {
    let read = Scanned::new(source, options).and_then(|scanned| scanned.moments());
    Ok(read.map_err(|cause| source.blame(cause))?.0)
}

/// The same, with the coding of its text. There is nothing for a long table, which must be read whole.
pub(crate) fn read_moments_unless_long(
    path: &Path,
    options: &TableOptions,
) -> Result<Option<(Table<Moments>, Codings)>> {
    let read = || {
        let scanned = Scanned::new(Source::Path(path), options)?;
        if path.is_file() && scanned.is_long()? { Ok(None) } else { scanned.moments().map(Some) }
    };
    read().map_err(|cause| Source::Path(path).blame(cause))
}

/// Reads a table in the format that the bytes at its `start` show. Names in the options that it lacks are passed over,
/// and choosing among the variables is left to the caller.
pub(crate) fn read_any(path: &Path, start: &[u8], options: &TableOptions) -> Result<Raw> {
    let (source, open) = (Source::Path(path), || File::open(path).map_err(unreadable));
    let raw = if start.starts_with(parquet::MAGIC) {
        parquet::read(open()?, options)?
    } else if is_workbook(start) {
        let text = workbook::as_csv(&std::fs::read(path).map_err(unreadable)?, options)?;
        read_text(
            Source::Bytes(&text),
            &source.stem(),
            &TableOptions { decimal: Some(Decimal::Point), ..options.clone() },
        )?
    } else if start.starts_with(npy::MAGIC) {
        numbers(npy::read(BufReader::new(open()?), &source.stem())?, options)
    } else {
        return read_text(source, &source.stem(), options);
    };
    Ok(raw.hashed(source.sha256()?))
}

/// As [`read_any`] takes a `.npy` file.
pub(crate) fn take_series(data: Series, options: &TableOptions) -> Result<Raw> {
    Error::require(data.steps() > 0 && !data.names().is_empty(), || "the series is empty".into())?;
    let sha256 = hash(&data);
    Ok(numbers(data, options).hashed(sha256))
}

/// A table of nothing but variables, without its hash.
fn numbers(mut data: Series, options: &TableOptions) -> Raw {
    let mut warnings = Vec::new();
    options.missing.blank(&mut data, &mut warnings);
    Table { data: data.categorised_by_names(), unused: Vec::new(), warnings, sha256: String::new() }.into()
}

/// As [`read_any`] takes a Parquet file.
pub(crate) fn take_frame(frame: Frame, options: &TableOptions) -> Result<Raw> {
    Ok(frame.into_sheet(options)?.into_table(options, Vec::new())?.hashed_by_values())
}

/// The same for the contents of one.
pub(crate) fn take_parquet(contents: Vec<u8>, options: &TableOptions) -> Result<Raw> {
    Ok(parquet::read(bytes::Bytes::from(contents), options)?.hashed_by_values())
}

/// Whether [`read_moments`] can read a file that has these bytes at its `start`. It is so for a pipe, which has none.
pub(crate) fn is_plain_text(path: &Path, start: &[u8], options: &TableOptions) -> bool {
    let is_index = || Source::Path(path).with_text(|start, _| Ok(index::recognise(start, options).is_some()));
    start.is_empty()
        || ![parquet::MAGIC, npy::MAGIC].iter().any(|magic| start.starts_with(magic))
            && !is_workbook(start)
            && !matches!(is_index(), Ok((true, _)))
}

/// A text that holds one series and no name for it is named after the `stem` of its file.
fn read_text(source: Source, stem: &str, options: &TableOptions) -> Result<Raw> {
    let mut warnings = Vec::new();
    let (raw, sha256) = source.with_text(|start, text| match index::recognise(start, options) {
        Some(evidence) => {
            let data = index::read(text, stem, evidence, options.missing, &mut warnings)?;
            Ok(Table { data, unused: Vec::new(), warnings, sha256: String::new() }.into())
        }
        None => Sheet::from_text(source, stem, start, text, options, &mut warnings)?.into_table(options, warnings),
    })?;
    Ok(raw.hashed(sha256))
}
