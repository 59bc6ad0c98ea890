//! The files of a CaDRe fit, and of a simulated world.

use super::figures::{self, Figure};
use super::page::{self, Page};
use super::tables::{Digits, Extra};
use super::{About, DATA, Folder, PAGE, TABLES, TRUE, tables};
use crate::base::Result;
use crate::cadre::{Confidence, Fit, Hidden, Model, Variation};
use crate::data::{CausalGraph, Edge, Series, Warning};
use crate::eval::Truth;
use serde_json::{Value, json};

/// The name of a fit's model file.
pub const MODEL: &str = "model.safetensors";
const OVER_TIME: &str = "edges_over_time.csv";
const BOOTSTRAP: &str = "bootstrap.csv";
/// Beyond this many weights, only every so many rows of them are written.
const MAX_WEIGHTS: usize = 5_000_000;

/// The names of the files that [`stage_applied`] may write.
pub fn applied_files() -> Vec<String> {
    TABLES.into_iter().chain([OVER_TIME]).map(str::to_owned).collect()
}

/// The names of the files that [`stage_fit`] may write.
pub fn fit_files(with_report: bool) -> Vec<String> {
    let report = [PAGE].into_iter().chain(figures::NAMES).filter(|_| with_report);
    applied_files().into_iter().chain([MODEL, BOOTSTRAP].into_iter().chain(report).map(str::to_owned)).collect()
}

/// The names of the files that [`stage_truth`] writes.
pub fn truth_files() -> Vec<String> {
    TABLES.iter().map(|name| format!("{TRUE}{name}")).chain([DATA.to_owned()]).collect()
}

/// Writes what a model finds in a series. `graph` has the model's edges, with any further columns for them.
pub fn stage_applied(
    folder: &mut Folder,
    model: &Model,
    series: &Series,
    hidden: &Hidden,
    (graph, extras): (&CausalGraph, &[Extra]),
) -> Result<()> {
    let variations = Vec::from_iter(graph.edges.iter().map(|edge| describe(model.variation(edge))));
    let varying = variations.iter().filter(|words| !words.is_empty()).count();
    let extras = [&[("varies_with", variations)], extras].concat();
    tables::stage_all(folder, "", [(graph, &extras), (model.latent_graph(), &[])], [&hidden.drivers, &hidden.sources])?;
    if varying > 0 {
        let steps = Vec::from_iter((0..series.steps()).step_by((series.steps() * varying).div_ceil(MAX_WEIGHTS)));
        let weights = model.varying_weights(series, &steps)?;
        folder.stage(OVER_TIME, |file| tables::write_series(file, &weights, Digits::Single))?;
    }
    Ok(())
}

fn describe(Variation { parents, time, drivers }: Variation) -> String {
    let words = [("parents", parents), ("time", time), ("drivers", drivers)];
    Vec::from_iter(words.into_iter().filter_map(|(word, applies)| applies.then_some(word))).join(" ")
}

/// Writes the files of a fit to `series`, and returns its part of the summary. `warnings` are all that the user should see.
pub fn stage_fit(
    folder: &mut Folder,
    series: &Series,
    fit: &Fit,
    warnings: &[Warning],
    about: Option<&About>,
) -> Result<Value> {
    let (graph, latent_graph, mut extras) = (fit.model.graph(), fit.model.latent_graph(), Vec::new());
    if let Some(confidence) = &fit.confidence {
        let column =
            |value: fn(&Confidence) -> f64| confidence.iter().map(|edge| Digits::Single.text(value(edge))).collect();
        extras = vec![
            ("frequency", column(|edge| edge.frequency)),
            ("weight_low", column(|edge| edge.interval[0])),
            ("weight_high", column(|edge| edge.interval[1])),
        ];
        let all =
            CausalGraph { names: graph.names.clone(), edges: confidence.iter().map(|found| found.edge).collect() };
        folder.stage(BOOTSTRAP, |file| tables::write_edges(file, &all, &extras))?;
    }
    stage_applied(folder, &fit.model, series, &fit.hidden, (graph, &extras))?;
    let model = fit.model.to_bytes()?;
    folder.stage(MODEL, |file| file.write_all(&model))?;
    if let Some(About { title, .. }) = about {
        let figures = figures::of(fit);
        for figure in &figures {
            folder.stage(figure.file, |file| file.write_all(figure.svg.as_bytes()))?;
        }
        folder.stage(PAGE, |file| file.write_all(render(title, fit, warnings, &figures).as_bytes()))?;
    }
    let term = |edge: &Edge| json!({ "cause": graph.names[edge.cause], "effect": graph.names[edge.effect], "lag": edge.lag, "weight": edge.weight });
    let final_loss = fit.training.curve.last();
    Ok(json!({
        "choices": fit.choices,
        "warnings": warnings,
        "cancelling_terms": Vec::from_iter(fit.corrections.iter().map(term)),
        "scores": { "final_loss": final_loss, "training_steps": fit.training.steps, "skipped_steps": fit.training.skipped },
        "counts": { "rows": fit.hidden.sources.steps(), "columns": graph.names.len(), "edges": graph.edges.len(), "latent_edges": latent_graph.edges.len() },
    }))
}

/// Writes simulated data and its truth.
pub fn stage_truth(folder: &mut Folder, truth: &Truth) -> Result<()> {
    folder.stage(DATA, |file| tables::write_series(file, &truth.data, Digits::All))?;
    tables::stage_all(folder, TRUE, [(&truth.graph, &[]), (&truth.latent_graph, &[])], [&truth.drivers, &truth.sources])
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
