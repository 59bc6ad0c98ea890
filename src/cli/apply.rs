//! `apply`.

use super::console::Console;
use super::input::Data;
use crate::task::{Saved, Task};
use hindcause_engine::base::Result;
use hindcause_models::cadre::Model;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A model.safetensors, or the folder that holds it
    model: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The data are prepared already, so do not repeat the fit's preparation
    #[arg(long)]
    prepared: bool,
    /// Write the graph at this row, counted from 0, and not the mean graph of the fit
    #[arg(long, value_name = "ROW")]
    graph_at: Option<usize>,
    /// For weights that drift: the row of the fitted series at which these data start [default: after its end]
    #[arg(long, value_name = "ROW")]
    start: Option<usize>,
    /// Replace results in the folder that came from another input or other settings
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    data: Data,
}

pub(super) fn apply(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { model, out, prepared, graph_at, start, overwrite, data } = arguments;
    let (mut model, saved) = Saved::read(model, Model::from_bytes)?;
    if let Some(start) = start {
        model = model.starting_at(*start);
    }
    let as_given = model.recipe().for_prepared();
    let recipe = if *prepared { &as_given } else { model.recipe() };
    let task = Task::reusing(recipe, model.columns(), &data.input, data.origins())?;
    let settings = json!({ "prepared": prepared, "graph_at": graph_at, "start": start });
    let claim = task.claim_applied(out, &saved, settings, *overwrite)?;
    console.tell(&task.write_applied(claim, &model, *graph_at)?, &task.loaded.record.steps)?;
    let rows = task.loaded.data.steps();
    console.say(&format!("The drivers, noise terms and graphs of {rows} rows are in {}.", out.display()))
}
