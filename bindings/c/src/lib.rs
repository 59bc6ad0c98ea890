//! The C interface. It only converts: every default and every check of data and settings lives in the library.
//!
//! The documentation of the `hc_` items is that of the header, which `cbindgen.toml` opens with the rules for pointers.
//! Those rules are what makes each `unsafe` call here sound. A pointer to a single value is taken as an `Option` of a
//! reference or of a `Box`, which has the same ABI.

// The names are those of C, and the contract for safety is the same for all functions.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

#[cfg(not(panic = "unwind"))]
compile_error!("a panic must unwind, so that it can be caught before it reaches C");

pub mod status;

pub mod matrix;
mod pointers;

pub mod pool;

pub mod graph;
pub mod notes;

pub mod settings;

pub mod data;
pub mod series;

pub mod cadre;
pub mod effect;
pub mod stream;

pub mod slcd;

pub mod forecaster;

pub mod backtest;

pub mod batch;
