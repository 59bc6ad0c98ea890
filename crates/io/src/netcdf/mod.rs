//! Reads NetCDF 3 and 4 by the CF conventions.

mod assemble;
mod axes;
mod catalogue;
mod clock;
mod file;
mod levels;
mod memory;
mod packing;
mod places;
mod plain;
mod plan;
mod selection;
mod steps;
mod survey;
mod tiles;
mod units;

pub(crate) use levels::Levels;
pub use memory::{Arrangement, Dataset, Tiles, Trace, Values};
pub use selection::Selection;
pub use survey::{Survey, survey};

use crate::region::Region;
use crate::table::{Missing, Source, Table};
use assemble::Period;
use catalogue::Catalogue;
use file::File;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Position, Series, Span};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

/// A variable of a file that holds data, rather than coordinates, bounds, areas or masks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataVariable {
    /// As [`Selection::variables`] takes it.
    pub name: String,
    /// From the CF table; empty if the file gives none.
    pub standard_name: String,
    /// Empty if the file gives none.
    pub units: String,
}

/// Whether a file that starts with these bytes, of which 8 are enough, is NetCDF.
pub fn is_netcdf(first_bytes: &[u8]) -> bool {
    matches!(first_bytes, [b'C', b'D', b'F', 1 | 2 | 5, ..]) || first_bytes.starts_with(HDF5_SIGNATURE)
}

/// The first 8 bytes of a file, after any HDF5 user block. That has 512 bytes, or 1024, 2048 and so on.
pub(crate) fn first_bytes(mut file: std::fs::File) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let mut read = |offset: u64| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset))?;
        (&file).take(8).read_to_end(&mut bytes).map(|_| bytes)
    };
    for offset in (9..u64::BITS).map(|power| 1 << power).take_while(|&offset| offset < length) {
        if read(offset)? == HDF5_SIGNATURE {
            return Ok(HDF5_SIGNATURE.to_vec());
        }
    }
    read(0)
}

/// The data variables of a file, in its order.
pub fn variables(path: &Path) -> Result<Vec<DataVariable>> {
    with_file(path, |catalogue| {
        let describe = |variable: &file::Variable| DataVariable {
            name: variable.path.clone(),
            standard_name: variable.text("standard_name").into(),
            units: variable.text("units").into(),
        };
        Ok(catalogue.data().into_iter().map(describe).collect())
    })
}

/// Reads the selected part of a file as a series, oldest step first. Cells without any value, such as land, are
/// columns of NaN. The hash is that of the names, time stamps and values that were read, so it costs nothing for the rest
/// of the file. Every error is an [`Error::Input`] that names the file.
pub fn read(path: &Path, selection: &Selection, region: &Region, span: Option<Span>) -> Result<Table<Series>> {
    read_without_codes(path, selection, region, span, Missing::None)
}

/// [`read`], which also takes codes such as -9999 that the file does not declare as missing, before any averaging.
pub fn read_without_codes(
    path: &Path,
    selection: &Selection,
    region: &Region,
    span: Option<Span>,
    missing: Missing,
) -> Result<Table<Series>> {
    let read = read_store(Store::File(path), selection, region, span, missing);
    read.map(|(table, _)| table).map_err(|cause| Source::Path(path).blame(cause))
}

/// What holds some variables.
#[derive(Clone, Copy)]
pub enum Store<'a> {
    /// A NetCDF file.
    File(&'a Path),
    /// A dataset in memory.
    Memory(&'a Dataset),
}

/// [`read_without_codes`], whose errors name no file. For arrays in memory, it also says where the steps and variables lie.
pub(crate) fn read_store(
    store: Store,
    selection: &Selection,
    region: &Region,
    span: Option<Span>,
    missing: Missing,
) -> Result<(Table<Series>, Trace)> {
    with_catalogue(store, |catalogue| {
        let variables = catalogue.choose(&selection.variables)?;
        assemble::read(catalogue, &variables, selection, region, span.map_or(Period::All, Period::Within), missing)
    })
}

/// The first step of a variable at each of its places; by default, of the one that looks like a mask.
pub(super) fn read_map(path: &Path, name: Option<&str>) -> Result<Vec<(Position, f64)>> {
    with_file(path, |catalogue| {
        let variable = name.map_or_else(|| catalogue.mask(), |name| catalogue.named(name))?;
        let (selection, region) = Default::default();
        let map = assemble::read(catalogue, &[variable], &selection, &region, Period::First, Missing::None)?.0.data;
        let geography =
            map.geography().ok_or_else(|| Error::Input("the mask has no latitudes and longitudes".into()))?;
        Ok(geography.sites.iter().flatten().map(|site| site.position).zip(map.row(0).iter().copied()).collect())
    })
}

fn with_catalogue<T>(store: Store, read: impl FnOnce(&Catalogue) -> Result<T>) -> Result<T> {
    match store {
        Store::File(path) => read(&Catalogue::new(File::open(path)?.variables()?)),
        Store::Memory(dataset) => read(&Catalogue::new(dataset.variables())),
    }
}

/// Every error names the file.
fn with_file<T>(path: &Path, read: impl FnOnce(&Catalogue) -> Result<T>) -> Result<T> {
    with_catalogue(Store::File(path), read).map_err(|cause| Source::Path(path).blame(cause))
}
