//! The files of a CaDRe fit, and of a simulated world.

use crate::tables::{Digits, Extra};
use crate::{About, DATA, Folder, PAGE, Page, Run, TABLES, TRUE, figures, tables, transport};
use hindcause_engine::base::Result;
use hindcause_eval::Truth;
use hindcause_models::cadre::{Confidence, Fit, Hidden, Model, Variation};
use hindcause_series::{CausalGraph, Edge, Series, Warning};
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
    let report = figures::fit_files().into_iter().chain([PAGE.to_owned()]).filter(|_| with_report);
    applied_files().into_iter().chain([MODEL, BOOTSTRAP, transport::FILE].map(str::to_owned)).chain(report).collect()
}

/// The names of the files that [`stage_truth`] writes.
pub fn truth_files() -> Vec<String> {
    TABLES.iter().map(|name| format!("{TRUE}{name}")).chain([DATA.to_owned()]).collect()
}

/// Writes what a model finds in a series. `graph` has the model's edges, with any further columns for them.
/// Returns the weights over time that it wrote, if any vary.
pub fn stage_applied(
    folder: &mut Folder,
    model: &Model,
    series: &Series,
    hidden: &Hidden,
    (graph, extras): (&CausalGraph, &[Extra]),
) -> Result<Option<Series>> {
    let variations = variations(model);
    let probabilities =
        model.probabilities().map(|all| ("probability", all.iter().map(|&own| Digits::Single.text(own)).collect()));
    let innovation_weight = |edge| Digits::All.text(model.innovation_weight(edge).unwrap_or(0.0));
    let innovations = probabilities
        .iter()
        .map(|_| ("innovation_weight", model.graph().edges.iter().map(innovation_weight).collect()));
    let extras =
        [&[("varies_with", variations)], extras, probabilities.as_slice(), &Vec::from_iter(innovations)].concat();
    let (graph, extras) = tables::by_column(graph, &extras, series);
    tables::stage_all(
        folder,
        "",
        [(&graph, &extras), (model.latent_graph(), &[])],
        [&hidden.drivers, &hidden.sources],
    )?;
    let weights = weights_over_time(model, series)?;
    if let Some(weights) = &weights {
        folder.stage(OVER_TIME, |file| tables::write_series(file, weights, Digits::Single))?;
    }
    Ok(weights)
}

/// The column `varies_with` of a model's edges.
pub fn variations(model: &Model) -> Vec<String> {
    model.graph().edges.iter().map(|edge| describe(model.variation(edge), " ")).collect()
}

/// The weights that vary, if any do: at every step of a series or, where those would be too many, every so many steps.
pub fn weights_over_time(model: &Model, series: &Series) -> Result<Option<Series>> {
    let varying = model.graph().edges.iter().filter(|edge| model.variation(edge) != Variation::default()).count();
    if varying == 0 {
        return Ok(None);
    }
    let stride = (series.steps() * varying).div_ceil(MAX_WEIGHTS);
    let steps = Vec::from_iter((0..series.steps()).step_by(stride));
    let seams = series.seams().iter().map(|seam| seam.div_ceil(stride)).filter(|&seam| seam < steps.len());
    model.varying_weights(series, &steps)?.with_seams(seams.collect()).map(Some)
}

/// The report on a fit to `series`, given its [`weights_over_time`].
pub fn page(
    run: &Run,
    series: &Series,
    fit: &Fit,
    weights: Option<&Series>,
    notes: (&About, &[Warning]),
) -> Result<Page> {
    let (model, graph) = (&fit.model, fit.model.graph());
    let varying =
        graph.edges.iter().map(|edge| (*edge, model.variation(edge))).filter(|own| own.1 != Variation::default());
    // A weight that only depends on the parents is shown as a curve.
    let in_time = varying.enumerate().filter(|(_, (_, variation))| variation.time || variation.drivers);
    let (columns, varying): (Vec<_>, Vec<_>) =
        in_time.map(|(at, (edge, own))| (at, (edge, describe(own, ", ")))).unzip();
    let over_time = weights.and_then(|all| figures::of_varying_weights(graph, &varying, &all.clone().select(&columns)));
    let curves = figures::of_curves(graph, &model.curves(series)?);
    Ok(super::page::cadre::of_fit(run, series, fit, [curves, over_time], notes))
}

fn describe(Variation { parents, time, drivers }: Variation, separator: &str) -> String {
    let words = [("parents", parents), ("time", time), ("drivers", drivers)];
    Vec::from_iter(words.into_iter().filter_map(|(word, applies)| applies.then_some(word))).join(separator)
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
        let (all, extras) = tables::by_column(&all, &extras, series);
        folder.stage(BOOTSTRAP, |file| tables::write_edges(file, &all, &extras))?;
    }
    let weights = stage_applied(folder, &fit.model, series, &fit.hidden, (graph, &extras))?;
    if !fit.model.transport().is_empty() {
        folder.stage(transport::FILE, |file| transport::write(file, fit.model.transport(), series))?;
    }
    let model = fit.model.to_bytes()?;
    folder.stage(MODEL, |file| file.write_all(&model))?;
    if let Some(about) = about {
        page(folder.run(), series, fit, weights.as_ref(), (about, warnings))?.stage(folder)?;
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
