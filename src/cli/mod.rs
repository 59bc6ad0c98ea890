//! The command line. It only converts: every default and every check lives in the library.

mod answers;
mod apply;
mod arguments;
mod bench;
mod cadre;
mod console;
mod demo;
mod forecast;
#[cfg(feature = "cuda")]
mod gpu;
mod input;
mod options;
mod prepare;
mod reproduce;
mod resumable;
mod slcd;
mod truth;

pub use options::Options;

use crate::task::Question;
use arguments::{Arguments, Command, Paper};
use bench::Bench;
use clap::Parser;
use console::Console;
use hindcause_engine::base::{Error, Result};
use hindcause_models::cadre::Cadre;
use hindcause_models::cadre::effects::{Effect, WhatIf};
use hindcause_models::forecast::Forecaster;
use std::ffi::OsString;

/// Runs the program and returns its exit status: 0, 2 for bad usage or bad input, or 1 for any other failure.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(message) => {
            // There is nowhere left to report a failure to print.
            let _ = message.print();
            return if message.use_stderr() { 2 } else { 0 };
        }
    };
    match execute(&arguments) {
        Ok(()) => 0,
        Err(error) => {
            console::to_stderr(&format!("hindcause: {}", error.to_string().replace(['\n', '\r'], " ")));
            if matches!(error, Error::Input(_)) { 2 } else { 1 }
        }
    }
}

fn execute(arguments: &Arguments) -> Result<()> {
    arguments.device.check()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from)).build();
    let pool = pool.map_err(|cause| Error::Input(format!("cannot start the threads: {cause}")))?;
    let (seed, console) = (arguments.seed, &Console { quiet: arguments.quiet });
    let common = || Cadre { seed, device: arguments.device, ..Cadre::default() };
    let forecaster = || Forecaster { seed, device: arguments.device, ..Forecaster::default() };
    pool.install(|| match &arguments.command {
        Command::Demo(demo) => demo::run(demo, &common(), console),
        Command::Cadre(fit) => cadre::fit(fit, common(), console),
        Command::Apply(apply) => apply::apply(apply, console),
        Command::Effect(ask) => {
            answers::ask(ask, Question::Effect(Effect { seed, ..(*ask.question).clone() }), console)
        }
        Command::WhatIf(ask) => {
            answers::ask(ask, Question::WhatIf(WhatIf { seed, ..(*ask.question).clone() }), console)
        }
        Command::Attribute(ask) => answers::ask(ask, Question::Attribution((*ask.question).clone()), console),
        Command::Compare(sides) => answers::compare(sides, common(), console),
        Command::Forecast(ahead) => forecast::forecast(ahead, forecaster(), console),
        Command::Backtest(test) => forecast::backtest(test, forecaster(), console),
        Command::Slcd(solve) => slcd::solve(solve, seed, console),
        Command::Prepare(table) => prepare::prepare(table, console),
        Command::Reproduce(Paper::Cadre(study)) => reproduce::cadre(study, seed, console),
        Command::Reproduce(Paper::Slcd(paper)) => slcd::reproduce(paper, seed, console),
        Command::Simulate(simulate) => truth::simulate(simulate, seed, console),
        Command::Score(score) => truth::score(score, console),
        Command::Bench(Bench::Step(step)) => bench::step(step, seed, arguments.device),
        #[cfg(feature = "cuda")]
        Command::Bench(Bench::Gpu { schedule: true, .. }) => gpu::schedules(),
        #[cfg(feature = "cuda")]
        Command::Bench(Bench::Gpu { quick, .. }) => gpu::run(*quick),
        #[cfg(not(feature = "cuda"))]
        Command::Bench(Bench::Gpu { .. }) => hindcause_engine::backend::Device::Cuda.check(),
    })
}
