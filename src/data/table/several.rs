//! Several series, from several files or from the labelled rows of one.

use super::as_series::MAX_CELLS;
use super::text::hexadecimal;
use super::{SERIES, Source, Table, TableOptions, read_series};
use crate::base::{Error, Result};
use crate::data::series::require_distinct;
use crate::data::{Series, Warning, list_names};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::path::PathBuf;

/// The rows of a table by their label.
#[derive(Default)]
pub(super) struct Members(HashMap<String, Vec<usize>>);

impl Members {
    pub fn add(&mut self, label: &str, row: usize) {
        match self.0.get_mut(label) {
            Some(rows) => rows.push(row),
            None => _ = self.0.insert(label.to_owned(), vec![row]),
        }
    }

    /// In the order of their first rows.
    pub fn into_rows(self) -> Vec<(String, Vec<usize>)> {
        let mut members = Vec::from_iter(self.0);
        members.sort_by_key(|(_, rows)| rows[0]);
        members
    }
}

/// Stacks labelled series. Each kind of warning is given once, with the series that it is about.
pub(super) fn stack(parts: Vec<(String, Series, Vec<Warning>)>, warnings: &mut Vec<Warning>) -> Result<Series> {
    let mut kinds: Vec<(&Warning, Vec<&String>)> = Vec::new();
    for (label, warning) in parts.iter().flat_map(|(label, _, own)| own.iter().map(move |warning| (label, warning))) {
        match kinds.iter_mut().find(|(first, _)| first.code == warning.code) {
            Some((_, labels)) => labels.push(label),
            None => kinds.push((warning, vec![label])),
        }
    }
    warnings.extend(kinds.into_iter().map(|(Warning { code, message }, labels)| {
        let message = match &labels[1..] {
            _ if parts.len() == 1 => message.clone(),
            [] => format!("In {:?}: {message}", labels[0]),
            others => format!("In {:?}: {message} Likewise in {}.", labels[0], list_names(others)),
        };
        Warning::new(code, message)
    }));
    let all = Series::stack(parts.into_iter().map(|(label, series, _)| (label, series)).collect())?;
    Error::require(all.member(0).is_none() || all.names().iter().all(|name| name != SERIES), || {
        format!("results label several series in a column named {SERIES:?}, so no variable may be; rename or drop it")
    })?;
    Ok(all)
}

pub(super) fn read(paths: &[PathBuf], options: &TableOptions) -> Result<Table<Series>> {
    if let [path] = paths {
        return read_series(Source::Path(path), options);
    }
    let (mut parts, mut unused, mut hash, mut cells) = (Vec::new(), Vec::new(), Sha256::new(), 0);
    for (path, label) in paths.iter().zip(labels(paths)) {
        let table = read_series(Source::Path(path), options)?;
        cells += table.data.steps() * table.data.names().len();
        Error::require(cells <= MAX_CELLS, || {
            format!("the tables have more than {MAX_CELLS} cells together, which is the limit")
        })?;
        hash.update(&table.sha256);
        unused.extend(table.unused);
        parts.push((label, table.data, table.warnings));
    }
    unused.sort();
    unused.dedup();
    let mut warnings = Vec::new();
    Ok(Table { data: stack(parts, &mut warnings)?, unused, warnings, sha256: hexadecimal(hash) })
}

/// The files' names, with as few of their folders as tell them apart.
fn labels(paths: &[PathBuf]) -> Vec<String> {
    let ends = |length: usize| {
        let end = |path: &PathBuf| PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(length)));
        Vec::from_iter(paths.iter().map(|path| end(path).display().to_string()))
    };
    let longest = paths.iter().map(|path| path.iter().count()).max().unwrap_or(1);
    (1..=longest).map(ends).find(|labels| require_distinct(labels).is_ok()).unwrap_or_else(|| ends(longest))
}
