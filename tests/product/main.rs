//! The models, the reader and the command line, as users meet them.

mod awkward;
mod baselines;
mod cadre;
mod categories;
mod cli;
#[cfg(unix)]
mod crashes;
mod dates;
mod effects;
mod formats;
mod forms;
#[cfg(target_os = "linux")]
mod fuzz;
mod jobs;
mod joining;
mod knowledge;
#[cfg(target_os = "linux")]
mod limits;
mod loading;
mod long;
#[allow(dead_code, unused_imports, reason = "the tests of the NetCDF reader use the rest")]
#[path = "../netcdf/support.rs"]
mod nc;
mod paper;
mod periods;
mod prepare;
mod properties;
mod real_series;
mod renaming;
mod reuse;
mod several;
mod shell;
mod slcd;
mod stream;
mod support;
mod table;
mod trust;
