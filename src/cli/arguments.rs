use super::options::choice;
use super::{answers, apply, bench, cadre, demo, forecast, prepare, reproduce, slcd, truth};
use clap::{Parser, Subcommand};
use hindcause_engine::backend::Device;
use hindcause_models::cadre::effects::{Attribution, Effect, WhatIf};

/// Causal discovery in time series and tables
#[derive(Parser)]
#[command(name = "hindcause", version)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The same seed gives the same results
    #[arg(long, global = true, default_value_t = 0, help_heading = "Common options")]
    pub seed: u64,
    /// Threads to use; results do not depend on it [default: one for each core]
    #[arg(long, global = true, value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Common options")]
    pub threads: Option<u16>,
    /// Where to train
    #[arg(long, global = true, value_parser = choice::<Device>(), default_value = "auto", help_heading = "Common options")]
    pub device: Device,
    /// Show no progress and no closing summary; warnings still appear
    #[arg(long, global = true, help_heading = "Common options")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Fit a simulated ocean, and say how well its truth was recovered
    Demo(demo::Arguments),
    /// Find hidden drivers and causal graphs in time series
    Cadre(Box<cadre::Arguments>),
    /// Find the drivers, noise terms and graph of new data under a fitted model
    Apply(Box<apply::Arguments>),
    /// Follow the response of every variable to a change of one, with intervals
    Effect(Box<answers::Ask<Effect>>),
    /// Replay the record with a variable or a driver changed for a time
    WhatIf(Box<answers::Ask<WhatIf>>),
    /// Split a variable's departure into the drivers and shocks that it came from
    Attribute(Box<answers::Ask<Attribution>>),
    /// Test whether the edges differ between two periods, seasons or data sets
    Compare(Box<answers::Compare>),
    /// Forecast the steps after the data, with intervals
    Forecast(Box<forecast::Forecast>),
    /// Score forecasts on rows that the fit has not seen, beside the usual baselines
    Backtest(Box<forecast::Backtest>),
    /// Find sparse linear structure in a table
    Slcd(Box<slcd::Arguments>),
    /// Write the table that the models would get from these files and options
    Prepare(Box<prepare::Arguments>),
    /// Write data whose drivers and graph are known
    Simulate(truth::Simulate),
    /// Compare results with a truth, and print one line of JSON
    Score(truth::Score),
    /// Rerun a paper's experiments
    #[command(subcommand)]
    Reproduce(Paper),
    /// Time the engine
    #[command(subcommand)]
    Bench(bench::Bench),
}

#[derive(Subcommand)]
pub(super) enum Paper {
    /// Our versions of Figure 4 and Tables 2, A8 and A10 to A13 of the CaDRe paper
    Cadre(reproduce::Arguments),
    /// Table 3 and Figures 1 to 3 of the SLCD paper
    Slcd(slcd::Reproduce),
}
