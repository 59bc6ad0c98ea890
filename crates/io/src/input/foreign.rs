//! Formats that only xarray reads for us.

use crate::netcdf::is_netcdf;
use hindcause_engine::base::{Error, Result};
use std::path::Path;

const GRIB_ENDINGS: [&str; 6] = ["grib", "grb", "grib1", "grb1", "grib2", "grb2"];
/// A folder with one of these is a Zarr store.
const ZARR_FILES: [&str; 4] = ["zarr.json", ".zgroup", ".zarray", ".zmetadata"];

/// Refuses GRIB and Zarr with the Python that does read them. `start` is the first bytes of a file.
pub(super) fn refuse(path: &Path, start: &[u8]) -> Result<()> {
    // The eighth byte is the edition. A bulletin's header may come first, and then only the name tells.
    let is_grib = start.starts_with(b"GRIB") && matches!(start.get(7), Some(1 | 2))
        || !is_netcdf(start)
            && path.is_file()
            && path.extension().is_some_and(|own| GRIB_ENDINGS.iter().any(|&ending| own == ending));
    let (format, engine) = match () {
        _ if is_grib => ("GRIB", "cfgrib"),
        _ if ZARR_FILES.iter().any(|name| path.join(name).is_file()) => ("Zarr", "zarr"),
        _ => return Ok(()),
    };
    Err(Error::Input(format!(
        "{}: this is {format}, which is read through Python, with xarray and {engine} installed: hindcause.CaDRe().fit(xarray.open_dataset({path:?}, engine={engine:?}))",
        path.display()
    )))
}
