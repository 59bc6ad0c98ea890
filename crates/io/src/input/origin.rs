//! Where data come from, and how a result leads back to them.

use crate::netcdf::{Dataset, Trace};
use crate::table::Frame;
use hindcause_series::Series;
use std::path::PathBuf;

/// One input. Data in memory are taken just as the same data in a file would be.
#[allow(clippy::large_enum_variant, reason = "there is one for each input, and it is moved once")]
pub enum Origin {
    /// A file of any format.
    File(PathBuf),
    /// Data in memory, after the name by which messages and results know them.
    Memory(String, InMemory),
}

/// The forms of data in memory.
pub enum InMemory {
    /// As a `.npy` file: every column is a variable.
    Series(Series),
    /// As a Parquet file: columns may also tell the time, or label series.
    Frame(Frame),
    /// The contents of a Parquet file.
    Parquet(Vec<u8>),
    /// As a NetCDF file.
    Dataset(Dataset),
}

impl Origin {
    /// One for each path.
    pub fn files(paths: &[PathBuf]) -> Vec<Origin> {
        paths.iter().cloned().map(Origin::File).collect()
    }

    /// That of a file.
    pub fn path(&self) -> Option<&PathBuf> {
        match self {
            Origin::File(path) => Some(path),
            Origin::Memory(..) => None,
        }
    }
}

/// Tells a step from the others, save those whose time repeats.
pub(super) fn keys(series: &Series) -> impl Iterator<Item = (Option<String>, String)> {
    (0..series.steps()).map(|step| (series.member(step).map(str::to_owned), series.time(step)))
}

impl Trace {
    /// Keeps the rows of those steps that are `left` of all that had these keys.
    pub(super) fn cut(&mut self, all: Vec<(Option<String>, String)>, left: &Series) {
        self.rows = self.rows.take().and_then(|rows| {
            let mut all = all.into_iter().zip(rows);
            keys(left).map(|key| Some(all.find(|(own, _)| *own == key)?.1)).collect()
        });
    }
}
