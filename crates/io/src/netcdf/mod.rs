//! Reads NetCDF 3 and 4 by the CF conventions.

mod assemble;
mod axes;
mod catalogue;
mod choose;
mod clock;
mod file;
mod levels;
mod memory;
mod names;
mod packing;
mod places;
mod plain;
mod plan;
mod selection;
mod steps;
mod store;
mod survey;
mod tiles;
mod trace;
mod units;

pub(super) use assemble::read_map;
pub(crate) use levels::Levels;
pub use memory::{Dataset, Tiles, Values};
pub use selection::Selection;
pub use store::Store;
pub(crate) use store::first_bytes;
pub use store::is_netcdf;
pub use survey::{Survey, survey};
pub use trace::{Arrangement, Trace};

use crate::region::Region;
use crate::table::{Missing, Source, Table};
use assemble::Period;
use hindcause_engine::base::Result;
use hindcause_series::{Series, Span};
use std::path::Path;
use store::{with_catalogue, with_file};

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
