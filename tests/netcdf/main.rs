//! Reading NetCDF, and cutting, masking and coarsening fields.

mod coarsen;
mod damage;
mod geography;
mod layout;
mod levels;
mod mask;
mod shared;
mod support;
mod time;
mod values;
