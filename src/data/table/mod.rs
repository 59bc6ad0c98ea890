//! Reads a series from delimited text, plain or gzipped, as people save it.

mod columns;
mod layout;
mod number;
mod scan;
mod text;
mod time;

use super::{Series, Warning};
use crate::base::{Error, Result};
use layout::Layout;
use sha2::{Digest, Sha256};
use std::path::Path;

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
}

/// A series, and what reading it brought up.
#[derive(Clone, Debug)]
pub struct Table {
    /// The variables, oldest row first.
    pub series: Series,
    /// What was set aside, reordered or taken as missing.
    pub warnings: Vec<Warning>,
    /// Of the file's bytes, in hexadecimal.
    pub sha256: String,
}

/// Reads a file. Every error is an [`Error::Input`] that names it.
pub fn read(path: &Path, options: &TableOptions) -> Result<Table> {
    text::read_bytes(path).and_then(|bytes| parse(bytes, options)).map_err(in_file(path))
}

/// The rows of a table of text, from the first that has a cell named `heading` on.
pub(crate) fn read_text_rows(path: &Path, heading: &str) -> Result<Vec<Vec<String>>> {
    let text = text::read_bytes(path).and_then(text::decode).map_err(in_file(path))?;
    Ok(layout::rows_from_heading(&text, heading))
}

fn in_file(path: &Path) -> impl Fn(Error) -> Error {
    move |cause| Error::Input(format!("{}: {cause}", path.display()))
}

/// Reads the contents of a file.
pub fn parse(bytes: Vec<u8>, options: &TableOptions) -> Result<Table> {
    let sha256 = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    let text = text::decode(bytes)?;
    let mut warnings = Vec::new();
    let layout = Layout::detect(&text, &mut warnings)?;
    let series = columns::read(&text, &layout, options, &mut warnings)?;
    Ok(Table { series, warnings, sha256 })
}
