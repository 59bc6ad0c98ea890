//! `slcd` and `reproduce slcd`.

use super::console::{Console, to_stdout};
use super::input::Data;
use super::options::Options;
use crate::task::{Output, Task, reproduce_slcd};
use hindcause_engine::base::Result;
use hindcause_models::slcd::{Slcd, Verdict};
use hindcause_report::{name_of, slcd as files};
use std::path::PathBuf;

const SHOWN_IDENTITIES: usize = 10;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    settings: Options<Slcd>,
    #[command(flatten)]
    output: Options<Output>,
    #[command(flatten)]
    data: Data,
}

pub(super) fn solve(arguments: &Arguments, seed: u64, console: &Console) -> Result<()> {
    let Arguments { data, out, settings, output } = arguments;
    let task = Task::slcd(settings.over(Slcd { seed, ..Slcd::default() }), &data.input, data.origins())?;
    let (claim, loaded) = (task.claim(out, **output)?, &task.loaded);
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
    reproduce_slcd(seed, out, *overwrite)?.iter().try_for_each(|line| to_stdout(line))?;
    console.say(&format!("The table, the sweep and its figures are in {}.", out.display()))
}
