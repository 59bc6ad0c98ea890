//! `apply`.

use super::console::Console;
use super::input::{Data, commit};
use super::saved::Saved;
use crate::base::Result;
use crate::cadre::Model;
use crate::data::input::Recipe;
use crate::report::export::{self, Findings};
use crate::report::{Folder, cadre as files};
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
    let as_given = Recipe::default();
    let recipe = if *prepared { &as_given } else { model.recipe() };
    let loaded = recipe.read(&data.paths, model.columns().map(str::to_owned).collect(), &data.input)?;

    let settings = json!({ "prepared": prepared, "graph_at": graph_at, "start": start });
    let run = saved.run(data, "apply", settings, &loaded.sha256);
    let mut folder = Folder::claim(out, run, &[files::applied_files(), export::cadre_files()].concat(), *overwrite)?;
    let graph = graph_at.map_or(Ok(model.graph().clone()), |row| model.graph_at(&loaded.data, row))?;
    let hidden = model.apply(&loaded.data)?;
    files::stage_applied(&mut folder, &model, &loaded.data, &hidden, (&graph, &[]))?;
    let (series, latent_graph) = (&loaded.data, model.latent_graph());
    let findings = Findings { series, hidden: &hidden, graph: &graph, latent_graph, confidence: None };
    let exported = export::stage_cadre(&mut folder, findings)?;
    let warnings = [loaded.record.warnings.clone(), model.warnings_for(series)?, exported].concat();
    commit(folder, json!({ "warnings": warnings, "counts": { "rows": loaded.data.steps() } }), &loaded)?;
    console.warn(&warnings);
    loaded.record.steps.iter().try_for_each(|step| console.say(step))?;
    console.say(&format!(
        "The drivers, noise terms and graphs of {} rows are in {}.",
        loaded.data.steps(),
        out.display()
    ))
}
