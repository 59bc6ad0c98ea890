//! A numerical engine for causal discovery.
//!
//! - [`cadre`] finds hidden drivers and causal graphs in a [`data::Series`].
//! - [`forecast`] forecasts a series with their help, and backtests that.
//! - [`slcd`] finds sparse linear structure in the [`data::Moments`] of a table.
//! - [`eval`] simulates data and scores results, and [`experiments`] reruns the CaDRe paper with them.
//! - [`graph`], [`autodiff`], [`nn`], [`plan`] and [`backend`] are the engine that it runs on, for objectives of your own.
//! - [`linalg`] has the batched inverse, log-determinant and acyclicity routines.
//!
//! The examples in `docs/library.md` run as tests.

pub mod autodiff;
pub mod backend;
pub mod base;
pub mod cadre;
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
pub mod data;
pub mod eval;
pub mod experiments;
pub mod forecast;
pub mod graph;
pub mod linalg;
pub mod nn;
pub mod plan;
#[cfg(feature = "files")]
pub mod report;
mod simd;
pub mod slcd;
#[cfg(feature = "files")]
pub mod task;
pub mod train;

pub use base::{Error, Result};
pub use simd::{Float, Isa, fma_peak_gflops};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/forecast.md")]
struct ForecastGuide;
