//! Results as files: tables, figures, the report page, and the folder that holds them.

mod figures;
mod folder;
mod page;
pub mod tables;

pub use folder::{Folder, Run};

use crate::base::Result;
use crate::cadre::Fit;
use crate::data::Warning;
use crate::eval::Truth;
use serde_json::{Value, json};

/// The names of the tables of a fit. A simulation's truth has the same ones, after [`TRUE`].
pub const TABLES: [&str; 4] = ["edges.csv", "latent_edges.csv", "latents.csv", "sources.csv"];
/// What the names of a simulation's truth start with.
pub const TRUE: &str = "true_";
const DATA: &str = "data.csv";
const MODEL: &str = "model.safetensors";
const PAGE: &str = "report.html";

/// The names of the files that [`stage_fit`] may write.
pub fn fit_files(with_report: bool) -> Vec<String> {
    let report = [PAGE].into_iter().chain(figures::NAMES).filter(|_| with_report);
    TABLES.into_iter().chain([MODEL]).chain(report).map(str::to_owned).collect()
}

/// The names of the files that [`stage_truth`] writes.
pub fn truth_files() -> Vec<String> {
    TABLES.iter().map(|name| format!("{TRUE}{name}")).chain([DATA.to_owned()]).collect()
}

/// Writes a fit's files, and returns its part of the summary. `warnings` are all that the user should see.
pub fn stage_fit(folder: &mut Folder, fit: &Fit, warnings: &[Warning], title: Option<&str>) -> Result<Value> {
    let (graph, latent_graph) = (fit.model.graph(), fit.model.latent_graph());
    tables::stage_all(folder, "", [graph, latent_graph], [&fit.hidden.drivers, &fit.hidden.sources])?;
    let model = fit.model.to_bytes()?;
    folder.stage(MODEL, |file| file.write_all(&model))?;
    if let Some(title) = title {
        let figures = figures::of(fit);
        for figure in &figures {
            folder.stage(figure.file, |file| file.write_all(figure.svg.as_bytes()))?;
        }
        folder.stage(PAGE, |file| file.write_all(page::render(title, fit, warnings, &figures).as_bytes()))?;
    }
    let final_loss = fit.training.curve.last();
    Ok(json!({
        "choices": fit.choices,
        "warnings": warnings,
        "scores": { "final_loss": final_loss, "training_steps": fit.training.steps, "skipped_steps": fit.training.skipped },
        "counts": { "rows": fit.hidden.sources.steps(), "columns": graph.names.len(), "edges": graph.edges.len(), "latent_edges": latent_graph.edges.len() },
    }))
}

/// Writes simulated data and its truth.
pub fn stage_truth(folder: &mut Folder, truth: &Truth) -> Result<()> {
    folder.stage(DATA, |file| tables::write_series(file, &truth.data, tables::Digits::All))?;
    tables::stage_all(folder, TRUE, [&truth.graph, &truth.latent_graph], [&truth.drivers, &truth.sources])
}
