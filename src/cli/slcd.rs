//! `slcd` and `reproduce slcd`.

use super::console::{Console, to_stdout};
use super::input::Data;
use crate::task::{Output, Task};
use hindcause_engine::base::Result;
use hindcause_eval::slcd_study;
use hindcause_models::slcd::smoothed::Smoothing;
use hindcause_models::slcd::{Slcd, Solver, Verdict};
use hindcause_report::{Folder, Run, name_of, slcd as files};
use serde_json::json;
use std::path::PathBuf;

const SHOWN_IDENTITIES: usize = 10;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to solve
    #[arg(long, value_enum, default_value_t)]
    solver: Solver,
    /// The most parents of a column [default: 12, or 2 as published]
    #[arg(long)]
    tau: Option<usize>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    data: Data,
    #[command(flatten, next_help_heading = "The solvers smoothed-rank and published")]
    smoothing: SmoothingArguments,
}

#[derive(clap::Args)]
struct SmoothingArguments {
    /// The width of the smoothed count; smoothed-rank anneals down to it
    #[arg(long, default_value_t = Smoothing::default().sigma)]
    sigma: f64,
    /// The weight of the diagonal [default: 1, or 5 as published]
    #[arg(long)]
    lambda: Option<f64>,
    /// The most iterations in each stage
    #[arg(long, default_value_t = Smoothing::default().iterations)]
    iterations: usize,
    /// The number of starts [default: 4 up to 20 columns and else 1, or 10 as published]
    #[arg(long)]
    restarts: Option<usize>,
    /// Keep the roots that smoothed-rank finds, without improving them by exchanges
    #[arg(long)]
    no_finish: bool,
    /// As published: how often each start is solved and cut to tau entries a row
    #[arg(long, default_value_t = Smoothing::default().rounds)]
    rounds: usize,
    /// As published: the tolerance on the reconstruction [default: 0.001 n]
    #[arg(long)]
    epsilon1: Option<f64>,
    /// As published: the tolerance on the induced covariance [default: 2 n² / m]
    #[arg(long)]
    epsilon2: Option<f64>,
}

pub(super) fn solve(arguments: &Arguments, seed: u64, console: &Console) -> Result<()> {
    let Arguments { ref data, ref out, solver, tau, output, ref smoothing } = *arguments;
    let SmoothingArguments { sigma, lambda, iterations, restarts, no_finish, rounds, epsilon1, epsilon2 } = *smoothing;
    let smoothing = Smoothing {
        sigma,
        lambda,
        iterations,
        restarts,
        finish: !no_finish,
        rounds,
        reconstruction_tolerance: epsilon1,
        covariance_tolerance: epsilon2,
    };
    let task = Task::slcd(Slcd { solver, tau, seed, smoothing }, &data.input, data.origins())?;
    let (claim, loaded) = (task.claim(out, output)?, &task.loaded);
    let solution = console.with_bar(|progress| task.settings.solve(&loaded.data, progress))?;
    console.tell(&task.write(claim, &solution)?, &loaded.record.steps)?;
    console.say(&format!("Verdict: {}. {}", name_of(solution.verdict), solution.reason))?;
    if solution.verdict == Verdict::Misfit {
        solution
            .identities
            .iter()
            .take(SHOWN_IDENTITIES)
            .try_for_each(|identity| console.say(&format!("  {}", files::equation(identity, loaded.data.names()))))?;
    }
    let [roots, edges, identities] = [solution.roots.len(), solution.graph.edges.len(), solution.identities.len()];
    console.say(&format!(
        "Roots: {roots}. Edges: {edges}. Linear identities: {identities}. The results are in {}.",
        out.display()
    ))
}

#[derive(clap::Args)]
pub(super) struct Reproduce {
    /// The folder for the table, the sweep and the figures
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace results in the folder that came from other settings
    #[arg(long)]
    overwrite: bool,
}

pub(super) fn reproduce(Reproduce { out, overwrite }: &Reproduce, seed: u64, console: &Console) -> Result<()> {
    let run = Run { command: "reproduce slcd", settings: json!({ "seed": seed }), input: None };
    let mut folder = Folder::claim(out, run, &files::study_files(), *overwrite)?;
    let recoveries = slcd_study::recoveries(seed)?;
    files::table3(&recoveries)
        .iter()
        .try_for_each(|row| to_stdout(row.clone().map(|cell| format!("{cell:<16}")).concat().trim_end()))?;
    files::stage_study(&mut folder, &recoveries, &slcd_study::sweep(seed)?)?;
    folder.commit(json!({ "warnings": [] }))?;
    console.say(&format!("The table, the sweep and its figures are in {}.", out.display()))
}
