//! The places of the fitted variables, read back from the NetCDF file of a fit.

use hindcause_engine::base::{Error, Result};
use hindcause_io::netcdf::{self, Selection};
use hindcause_series::Series;
use std::path::Path;

/// What the names of the maps that say which variable each place is start with.
pub(super) const COLUMN: &str = "column";

/// The fitted variables that have a place, with the fit's dates and no values. `names` are the columns of its noise terms.
pub fn read_places(path: &Path, names: &[String]) -> Result<Series> {
    let blame = |cause: &dyn std::fmt::Display| Error::Input(format!("{}: {cause}", path.display()));
    let read =
        |variables| netcdf::read(path, &Selection { variables, ..Default::default() }, &Default::default(), None);
    let file = netcdf_reader::NcFile::open(path).map_err(|cause| blame(&cause))?;
    let all = file.variables().map_err(|cause| blame(&cause))?.iter().map(|variable| variable.name.clone());
    let (times, maps) = (read(vec!["time".into()])?.data, Vec::from_iter(all.filter(|name| name.starts_with(COLUMN))));
    if maps.is_empty() {
        return Ok(times.alongside(Vec::new(), |_, _| f64::NAN));
    }
    let map = read(maps)?.data;
    let fitted = Vec::from_iter((0..map.names().len()).filter(|&place| !map.row(0)[place].is_nan()));
    let map = map.select(&fitted);
    let names = map.row(0).iter().map(|&column| names.get(column as usize).cloned()).collect::<Option<Vec<_>>>();
    let (names, geography) =
        names.zip(map.geography()).ok_or_else(|| blame(&"it does not belong with the tables beside it"))?;
    times.alongside(names, |_, _| f64::NAN).with_geography(geography.clone())
}
