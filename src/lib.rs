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

#[doc(hidden)]
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "files")]
pub mod task;

pub use base::{Error, Progress, Result};
pub use cadre::Cadre;
pub use data::{Moments, Series};
pub use forecast::Forecaster;
pub use hindcause_engine::{Float, Isa, fma_peak_gflops};
pub use hindcause_engine::{autodiff, backend, base, graph, linalg, nn, plan, train};
pub use hindcause_eval::{self as eval, experiments};
pub use hindcause_models::{cadre, forecast, jobs, slcd};
#[cfg(feature = "files")]
pub use hindcause_report as report;
pub use slcd::Slcd;

/// Time series, causal graphs, background knowledge, and reading files.
pub mod data {
    #[cfg(feature = "files")]
    pub use hindcause_io::*;
    pub use hindcause_series::*;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/forecast.md")]
struct ForecastGuide;
