//! `reproduce cadre`.

use super::console::{Console, to_stdout};
use super::options::Options;
use hindcause_engine::base::Result;
use hindcause_eval::experiments::Study;
use hindcause_report::{Folder, Run, experiments as files};
use serde_json::json;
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
    let run = Run { command: "reproduce cadre", settings: json!(study), input: None };
    let mut folder = Folder::claim(out, run, &files::files(), overwrite)?;
    let cells = console.with_bar(|progress| study.run(progress))?;

    let notes = files::notes(&study, &cells);
    files::stage(&mut folder, &study, &cells)?;
    folder.commit(json!({ "notes": notes, "warnings": [] }))?;
    files::tables(&cells).iter().chain(&notes).try_for_each(|line| to_stdout(line))?;
    console.say(&format!("The results are in {}.", out.display()))
}
