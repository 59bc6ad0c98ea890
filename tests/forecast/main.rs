//! Forecasts and backtests, through the library and the program.

mod awkward;
#[path = "../report/support.rs"]
#[allow(dead_code, reason = "the report's tests use the rest")]
mod drawing;
mod members;
mod pages;
mod past_only;
mod possible;
#[path = "../product/support.rs"]
#[allow(dead_code, reason = "the product's tests use the rest")]
mod samples;
mod saved;
mod scenarios;
mod scores;
#[path = "../product/shell.rs"]
mod shell;
mod skill;
mod stamps;
mod support;
