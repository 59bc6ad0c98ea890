//! Reading NetCDF files, tables and data in memory as one prepared series. [`input`] is the way in.

pub mod input;
pub mod netcdf;
pub mod region;
mod rules;
pub mod table;
mod timeline;

pub use rules::read_rules;
use timeline::Timeline;
