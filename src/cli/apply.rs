//! `apply`.

use super::console::Console;
use super::input::{Output, SeriesInput};
use crate::base::{Error, Result};
use crate::cadre::Model;
use crate::data::table;
use crate::report::cadre as files;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A model.safetensors, or the folder that holds it
    model: PathBuf,
    #[command(flatten)]
    tables: SeriesInput,
    /// Write the graph at this row, counted from 0, and not the mean graph of the fit
    #[arg(long, value_name = "ROW")]
    graph_at: Option<usize>,
    /// For weights that drift: the row of the fitted series at which these data start [default: after its end]
    #[arg(long, value_name = "ROW")]
    start: Option<usize>,
    /// Replace results in the folder that came from another input or other settings
    #[arg(long)]
    overwrite: bool,
}

pub(super) fn apply(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { model, tables: SeriesInput { data, input, .. }, graph_at, start, overwrite } = arguments;
    let path = if model.is_dir() { model.join(files::MODEL) } else { model.clone() };
    let blame = |cause: &dyn std::fmt::Display| Error::Input(format!("{}: {cause}", path.display()));
    let bytes = std::fs::read(&path).map_err(|cause| blame(&cause))?;
    let mut model = Model::from_bytes(&bytes).map_err(|cause| blame(&cause))?;
    if let Some(start) = start {
        model = model.starting_at(*start);
    }
    // Naming them keeps a fitted column that looks like a counter in these data.
    let mut options = arguments.tables.options();
    if options.columns.is_empty() {
        options.columns = model.columns().map(str::to_owned).collect();
    }
    let table = table::read_several(data, &options)?;

    let hash: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    let (settings, inputs) = (
        json!({ "sha256": hash, "graph_at": graph_at, "start": start }),
        [&data[..], std::slice::from_ref(&path)].concat(),
    );
    let output = Output { overwrite: *overwrite, no_report: true };
    let mut folder =
        input.claim("apply", &settings, (&inputs, &options, table.sha256), &files::applied_files(), &output)?;
    let graph = graph_at.map_or(Ok(model.graph().clone()), |row| model.graph_at(&table.data, row))?;
    let hidden = model.apply(&table.data)?;
    files::stage_applied(&mut folder, &model, &table.data, &hidden, (&graph, &[]))?;
    let warnings = [table.warnings, model.warnings_for(&table.data)?].concat();
    folder.commit(json!({ "warnings": warnings, "counts": { "rows": table.data.steps() } }))?;
    console.warn(&warnings);
    console.say(&format!(
        "The drivers, noise terms and graphs of {} rows are in {}.",
        table.data.steps(),
        input.out.display()
    ))
}
