//! The exports, the scores against a wind and against known indices, and the demo's ocean.

mod demo;
mod exports;
mod known;
mod round_trip;
#[path = "../product/shell.rs"]
#[allow(dead_code, reason = "the product's tests use the rest")]
mod shell;
mod support;
mod wind;
mod wind_files;
