//! A numerical engine for causal discovery.
//!
//! # The models
//!
//! Each is a struct of settings, with one method that does the work on the current rayon pool.
//!
//! | Settings | Takes | Finds |
//! |---|---|---|
//! | [`Cadre`] | A [`Series`] | Hidden drivers and causal graphs, and a [`cadre::Model`] for new data and for a [`cadre::Stream`] |
//! | [`Forecaster`] | A [`Series`] | A [`forecast::Model`], or a backtest |
//! | [`Slcd`] | The [`Moments`] of a table | Sparse linear structure |
//!
//! They fail with an [`Error`]. A [`Progress`] carries any callback, which can cancel, any checkpoint, and any executor
//! for [`jobs`]. [`data`] reads and prepares input, and [`eval`] simulates it and scores results.
//!
//! # The engine
//!
//! For an objective of your own: build a [`graph`], differentiate it with [`autodiff`], add networks and an optimiser
//! from [`nn`], and [`train`] it or run it on a [`backend`]. [`linalg`] has the batched inverse, log-determinant and
//! acyclicity routines on plain slices.
//!
//! `docs/library.md` and `examples/` show both levels.
//!
//! # What stays stable
//!
//! This crate is a facade. What it documents is the API, and the rest of the crates behind it may change in any release.
//! A release may add a field to a struct of settings, with a default that keeps the earlier behaviour. So end each
//! literal with `..Default::default()`, or set options by name with [`Settings::set`].

#[doc(hidden)]
pub mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "files")]
pub mod task;

pub use base::settings::Settings;
pub use base::{Error, Progress, Result};
pub use cadre::Cadre;
pub use data::{Moments, Series};
pub use forecast::Forecaster;
#[doc(inline)]
pub use hindcause_engine::{Float, Isa, autodiff, backend, fma_peak_gflops, graph, nn, train};
#[doc(inline)]
pub use hindcause_eval::{self as eval, experiments};
#[doc(inline)]
pub use hindcause_models::{cadre, forecast, jobs, slcd};
pub use slcd::Slcd;

/// Errors, shapes, random numbers, progress, checkpoints and the schema of settings.
pub mod base {
    pub use hindcause_engine::base::{Checkpoint, Error, Executor, Observer, Progress, Result, Shape};
    pub use hindcause_engine::base::{random, settings, shape};
}

/// Inverses, log-determinants and acyclicity measures of batches of matrices.
pub mod linalg {
    pub use hindcause_engine::linalg::{Acyclicity, Batch};
}

/// Time series, causal graphs, background knowledge, and reading files.
pub mod data {
    #[cfg(feature = "files")]
    pub use hindcause_io::{input, read_rules, region};
    pub use hindcause_series::{Calendar, Column, Date, Dates, Series, Span, Warning};
    pub use hindcause_series::{CausalGraph, Edge, Errors, Knowledge, NamedEdge, StructuralMatrix};
    pub use hindcause_series::{Field, Geography, Grid, Position, Site, Wind, is_land};
    pub use hindcause_series::{Moments, MomentsBuilder};

    /// Preparation in time: periods, seasons, means, anomalies and trends.
    pub mod prepare {
        pub use hindcause_series::prepare::{Average, Baseline, Preparation, Record, Season, cycles_left};
    }

    /// One NetCDF file, or a dataset in memory, as a series.
    #[cfg(feature = "files")]
    pub mod netcdf {
        pub use hindcause_io::netcdf::{Arrangement, DataVariable, Dataset, Selection, Tiles, Trace, Values};
        pub use hindcause_io::netcdf::{is_netcdf, read, variables};
    }

    /// One table as a series or as moments.
    #[cfg(feature = "files")]
    pub mod table {
        pub use hindcause_io::table::{Cells, Decimal, Frame, Missing, Source, Table, TableOptions};
        pub use hindcause_io::table::{array_names, read_moments, read_series, require_size};
    }
}

/// Figures, report pages and exports.
#[cfg(feature = "files")]
pub mod report {
    pub use hindcause_report::{About, Page, answers, export, figures};
}

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/forecast.md")]
struct ForecastGuide;
