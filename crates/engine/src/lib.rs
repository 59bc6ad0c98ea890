//! The engine of hindcause. It knows nothing of series, files or causality.
//!
//! Build a [`graph`], differentiate it with [`autodiff`], add networks and an optimiser from [`nn`], and [`train`] it or
//! run it on a [`backend`]. [`linalg`] has the batched inverse, log-determinant and acyclicity routines on plain slices.

// The derive macros name this crate, also where it uses them itself.
extern crate self as hindcause_engine;

pub mod autodiff;
pub mod backend;
pub mod base;
pub mod graph;
pub mod linalg;
pub mod nn;
pub mod plan;
mod simd;
pub mod train;

pub use simd::{Float, Isa, fma_peak_gflops};
