//! `reproduce cadre`.

use super::console::{Console, to_stdout};
use hindcause_engine::base::Result;
use hindcause_eval::experiments::{Experiment, Study};
use hindcause_models::cadre::Estimator;
use hindcause_report::{Folder, Run, experiments as files};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for the runs, their means and the figure
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Run only these experiments, separated by commas [default: all]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "A,B")]
    only: Vec<Experiment>,
    /// Run only this estimator [default: both]
    #[arg(long, value_enum)]
    estimator: Option<Estimator>,
    /// Worlds in each setting, with consecutive seeds from --seed on
    #[arg(long, value_name = "N", default_value_t = Study::default().seeds)]
    seeds: usize,
    /// Training steps of the paper estimator
    #[arg(long, value_name = "N", default_value_t = Study::default().paper_steps)]
    paper_steps: usize,
    /// Skip worlds with more variables than this
    #[arg(long, value_name = "D")]
    max_observed: Option<usize>,
    /// The same for the paper estimator alone, which is very slow from 100 variables on
    #[arg(long, value_name = "D")]
    paper_max_observed: Option<usize>,
    /// Replace results in the folder that came from other settings
    #[arg(long)]
    overwrite: bool,
}

pub(super) fn cadre(arguments: &Arguments, seed: u64, console: &Console) -> Result<()> {
    let Arguments { ref out, ref only, estimator, seeds, paper_steps, max_observed, paper_max_observed, overwrite } =
        *arguments;
    let study = Study { only: only.clone(), estimator, seed, seeds, paper_steps, max_observed, paper_max_observed };
    let run = Run { command: "reproduce cadre", settings: json!(study), input: None };
    let mut folder = Folder::claim(out, run, &files::files(), overwrite)?;
    let cells = console.with_bar(|progress| study.run(progress))?;

    let notes = files::notes(&study, &cells);
    files::stage(&mut folder, &study, &cells)?;
    folder.commit(json!({ "notes": notes, "warnings": [] }))?;
    files::tables(&cells).iter().chain(&notes).try_for_each(|line| to_stdout(line))?;
    console.say(&format!("The results are in {}.", out.display()))
}
