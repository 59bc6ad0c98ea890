//! What reading a table gives.

use super::options::SERIES;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning};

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

/// [Stacks](Series::stack) series whose results can be told apart.
pub(crate) fn stack(parts: Vec<(String, Series)>) -> Result<Series> {
    let all = Series::stack(parts)?;
    Error::require(all.member(0).is_none() || all.names().iter().all(|name| name != SERIES), || {
        format!("results label several series in a column named {SERIES:?}, so no variable may be; rename or drop it")
    })?;
    Ok(all)
}
