//! `simulate` and `score`.

use super::console::{Console, to_stderr, to_stdout};
use super::options::Options;
use crate::task;
use clap::Args;
use hindcause_engine::base::Result;
use hindcause_eval::{Physics, TwoLayers, World};
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Simulate {
    /// The folder for data.csv and the truth
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Rows [default: 10000, or 1000 with --table]
    #[arg(long, alias = "rows")]
    steps: Option<usize>,
    /// Write this data set of the SLCD paper's Table 1, from 1 to 5, in place of a world of time series
    #[arg(long, conflicts_with_all = Options::<World>::names())]
    table: Option<usize>,
    /// Replace results in the folder that came from other settings
    #[arg(long)]
    overwrite: bool,
    #[command(flatten, next_help_heading = "A world of time series")]
    world: Options<World>,
}

#[derive(Args)]
pub(super) struct Score {
    /// A folder that `cadre` or `slcd` wrote
    results: PathBuf,
    /// A folder that `simulate` wrote, or a CSV file with the columns cause, effect and optionally lag
    #[arg(long, required_unless_present_any = ["known", "wind"])]
    truth: Option<PathBuf>,
    #[command(flatten)]
    physics: Options<Physics>,
}

pub(super) fn simulate(arguments: &Simulate, seed: u64, console: &Console) -> Result<()> {
    let Simulate { ref out, steps, table, overwrite, ref world } = *arguments;
    if let Some(number) = table {
        task::simulate_table(number, steps.unwrap_or(TwoLayers::PAPER_ROWS), seed, out, overwrite)?;
    } else {
        let world = world.over(World::of(world.generator));
        task::simulate_world(&World { steps: steps.unwrap_or(world.steps), ..world }, seed, out, overwrite)?;
    }
    console.say(&format!("The data and its truth are in {}.", out.display()))
}

pub(super) fn score(Score { results, truth, physics }: &Score, console: &Console) -> Result<()> {
    let task::Scored { scores, warnings, sentences } = task::score(results, truth.as_deref(), physics)?;
    console.warn(&warnings);
    sentences.iter().filter(|_| !console.quiet).for_each(|sentence| to_stderr(sentence));
    to_stdout(&scores.to_string())
}
