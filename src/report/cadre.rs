//! The files of a CaDRe fit, and of a simulated world.

use super::figures::{self, Figure};
use super::page::{self, Page};
use super::{DATA, Folder, PAGE, TABLES, TRUE, tables};
use crate::base::Result;
use crate::cadre::Fit;
use crate::data::Warning;
use crate::eval::Truth;
use serde_json::{Value, json};

const MODEL: &str = "model.safetensors";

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
        folder.stage(PAGE, |file| file.write_all(render(title, fit, warnings, &figures).as_bytes()))?;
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

fn render(title: &str, fit: &Fit, warnings: &[Warning], figures: &[Figure]) -> String {
    let (graph, rows, drivers) = (fit.model.graph(), fit.hidden.sources.steps(), fit.hidden.drivers.names().len());
    let lead = format!(
        "Rows: {rows}. Columns: {}. Hidden drivers: {drivers}. Edges between variables: {}.",
        graph.names.len(),
        graph.cross_edges().count()
    );
    let mut page = Page::new(&format!("CaDRe: {title}"), &lead, warnings);
    figures.iter().for_each(|figure| page.figure(figure));
    page::strongest_edges(&mut page, graph);
    let choices =
        fit.choices.iter().map(|choice| [choice.setting.to_owned(), choice.value.to_string(), choice.reason.clone()]);
    page.table("Choices", ["Setting", "Value", "Why"], choices);
    page.finish()
}
