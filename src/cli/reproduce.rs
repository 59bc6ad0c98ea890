//! `reproduce cadre`.

use super::console::{Console, to_stdout};
use super::options::Options;
use crate::task::reproduce_cadre;
use hindcause_engine::base::Result;
use hindcause_eval::experiments::Study;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for the runs, their means and the figure
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    study: Options<Study>,
    /// Replace results in the folder that came from other settings
    #[arg(long)]
    overwrite: bool,
}

pub(super) fn cadre(arguments: &Arguments, seed: u64, console: &Console) -> Result<()> {
    let Arguments { ref out, ref study, overwrite } = *arguments;
    let study = study.over(Study { seed, ..Study::default() });
    let lines = console.with_bar(|progress| reproduce_cadre(&study, out, overwrite, progress))?;
    lines.iter().try_for_each(|line| to_stdout(line))?;
    console.say(&format!("The results are in {}.", out.display()))
}
