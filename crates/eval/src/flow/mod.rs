//! A wind or a current where the variables of a series are, and the graph that it suggests.

mod nearest;
mod neighbours;
#[cfg(feature = "files")]
mod read;
#[cfg(feature = "files")]
mod regrid;

pub(super) use neighbours::Neighbours;
#[cfg(feature = "files")]
pub use read::{MeanFlow, WindFiles};

use hindcause_engine::base::{Error, Result};
use hindcause_series::{Geography, Series};

pub(super) fn require_places(series: &Series) -> Result<&Geography> {
    series.geography().ok_or_else(|| {
        Error::Input("a wind needs data that have places: a NetCDF grid or stations, names such as \"lat-7.5_lon180\", or --coordinates".into())
    })
}
