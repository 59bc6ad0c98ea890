//! `apply`.

use super::console::Console;
use super::input::Data;
use crate::task::{Saved, Task};
use hindcause_engine::base::Result;
use hindcause_models::cadre::Model;
use serde_json::{Value, json};
use std::path::PathBuf;

/// A fitted model, and data for it. It ends with the input options, so it comes after a command's other options.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct Reuse {
    /// A model.safetensors, or the folder that holds it
    model: PathBuf,
    /// The data are prepared already, so do not repeat the fit's preparation
    #[arg(long)]
    prepared: bool,
    /// For weights that drift: the row of the fitted series at which these data start [default: after its end]
    #[arg(long, value_name = "ROW")]
    start: Option<usize>,
    #[command(flatten)]
    data: Data,
}

impl Reuse {
    pub fn open(&self) -> Result<(Model, Saved, Task<()>)> {
        let (mut model, saved) = Saved::read(&self.model, Model::from_bytes)?;
        if let Some(start) = self.start {
            model = model.starting_at(start);
        }
        let as_given = model.recipe().for_prepared();
        let recipe = if self.prepared { &as_given } else { model.recipe() };
        let task = Task::reusing(recipe, model.columns(), &self.data.input, self.data.origins())?;
        Ok((model, saved, task))
    }

    /// For a summary.
    pub fn settings(&self) -> Value {
        json!({ "prepared": self.prepared, "start": self.start })
    }
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write the graph at this row, counted from 0, and not the mean graph of the fit
    #[arg(long, value_name = "ROW")]
    graph_at: Option<usize>,
    /// Replace results in the folder that came from another input or other settings
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    reuse: Reuse,
}

pub(super) fn apply(Arguments { out, graph_at, overwrite, reuse }: &Arguments, console: &Console) -> Result<()> {
    let (model, saved, task) = reuse.open()?;
    let settings = json!({ "prepared": reuse.prepared, "graph_at": graph_at, "start": reuse.start });
    let claim = task.claim_applied(out, &saved, settings, *overwrite)?;
    console.tell(&task.write_applied(claim, &model, *graph_at)?, &task.loaded.record.steps)?;
    let rows = task.loaded.data.steps();
    console.say(&format!("The drivers, noise terms and graphs of {rows} rows are in {}.", out.display()))
}
