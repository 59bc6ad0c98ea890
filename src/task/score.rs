//! Scoring a folder of results against a truth, a wind and known indices.

use hindcause_engine::base::{Error, Result};
use hindcause_eval::{Physics, SizedScore, WindFiles};
use hindcause_report::slcd::STRUCTURE;
use hindcause_report::tables::{read_drivers, read_edges, read_matrix, read_names};
use hindcause_report::{TABLES, TRUE, export};
use hindcause_series::prepare::Season;
use hindcause_series::{CausalGraph, Series, Warning, level_in};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

/// What [`score`] finds.
pub struct Scored {
    /// The scores, as `hindcause score` prints them.
    pub scores: Value,
    /// The scores against the wind and the indices, in words.
    pub sentences: Vec<String>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

/// Scores the folder of a fit. `truth` is the folder of a simulation, or a table of edges.
pub fn score(results: &Path, truth: Option<&Path>, physics: &Physics) -> Result<Scored> {
    let mut scores = truth.map_or(Ok(json!({})), |truth| against_truth(results, truth))?;
    let (season, mut warnings, mut sentences) = (season(results), Vec::new(), Vec::new());
    // The wind needs the places of the variables, and the known series need the steps of the drivers.
    let mut add = |physics: Physics, data: &Series, graph: &CausalGraph| {
        let references = physics.read(data, season.as_ref())?;
        let found = references.score(graph, data.names().iter().map(String::as_str), &[], data)?;
        found.json.into_iter().for_each(|(name, score)| scores[name] = score);
        warnings.extend(references.warnings);
        sentences.extend(found.sentences);
        Ok::<_, Error>(())
    };
    let [edges, _, latents, sources] = TABLES.map(|name| results.join(name));
    if !physics.wind.paths.is_empty() {
        let places = match results.join(export::RESULTS) {
            file if file.exists() => export::read_places(&file, &read_names(&sources)?)?,
            _ => read_drivers(&sources)?.located_by_names(),
        };
        add(Physics { known: Vec::new(), ..physics.clone() }, &places, &read_edges(&edges)?.0)?;
    }
    if !physics.known.is_empty() {
        add(
            Physics { wind: WindFiles::default(), ..physics.clone() },
            &read_drivers(&latents)?,
            &CausalGraph::default(),
        )?;
    }
    Ok(Scored { scores, sentences, warnings })
}

/// The months that the fitted data were cut to, if the folder's summary names any.
fn season(results: &Path) -> Option<Season> {
    let mut summary: Value = serde_json::from_slice(&std::fs::read(results.join("summary.json")).ok()?).ok()?;
    serde_json::from_value(summary.pointer_mut("/settings/input/preparation/season")?.take()).ok()
}

/// Scores whatever both sides have.
fn against_truth(results: &Path, truth: &Path) -> Result<Value> {
    let pair = |name: &str| (results.join(name), truth.join(format!("{TRUE}{name}")));
    let ([edges, latent_edges, latents, sources], structure) = (TABLES.map(pair), pair(STRUCTURE));
    let (mut found, _) = read_edges(&edges.0)?;
    let (truth, has_lags) = read_edges(if truth.is_dir() { &edges.1 } else { truth })?;
    let columns =
        [&sources.0, &structure.0].into_iter().find(|path| path.exists()).map(|path| read_names(path)).transpose()?;
    let lacks =
        |columns: &[String], name: &String| columns.iter().all(|own| own != name && level_in(own, name).is_none());
    if let Some(name) = truth.names.iter().find(|name| columns.as_ref().is_some_and(|columns| lacks(columns, name))) {
        return Err(Error::Input(format!("the truth names {name:?}, which is not a column of the fitted data")));
    }
    if !has_lags {
        found.edges.iter_mut().for_each(|edge| edge.lag = 0);
    }
    let named = || BTreeSet::from_iter(found.names.iter().chain(&truth.names)).len();
    let variables = columns.map_or_else(named, |columns| columns.len());
    let mut scores = json!({});
    add_graph(&mut scores, "graph", hindcause_eval::score_sized(&found, &truth, variables, 0..=usize::MAX));
    if latents.0.exists() && latents.1.exists() {
        let latent = hindcause_eval::score_latents(
            (&read_drivers(&latents.0)?, &read_edges(&latent_edges.0)?.0),
            (&read_drivers(&latents.1)?, &read_edges(&latent_edges.1)?.0),
        )?;
        add_graph(&mut scores, "latent_graph", latent.graph);
        add_graph(&mut scores, "latent_same_step", latent.same_step);
        add_graph(&mut scores, "latent_lagged", latent.lagged);
        scores["drivers"] = json!(latent.drivers);
        (scores["drivers"]["kernel_r2"], scores["drivers"]["smcc"]) = (json!(latent.kernel_r2), json!(latent.smcc));
    }
    if sources.0.exists() && sources.1.exists() {
        scores["sources"]["mcc"] =
            json!(hindcause_eval::source_mcc(&read_drivers(&sources.0)?, &read_drivers(&sources.1)?)?);
    }
    if structure.0.exists() {
        scores["by_class"] = json!(hindcause_eval::score_classes(&found, &truth));
        if structure.1.exists() {
            scores["structure_error"] = json!(read_matrix(&structure.0)?.error_from(&read_matrix(&structure.1)?));
        }
    }
    Ok(scores)
}

fn add_graph(scores: &mut Value, name: &str, graph: SizedScore) {
    scores[name] = json!(graph.score);
    scores["normalised_shd"][name] = json!(graph.normalised_shd);
}
