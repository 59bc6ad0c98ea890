//! `simulate` and `score`.

use super::arguments::{Score, Simulate};
use super::console::{Console, to_stdout};
use crate::base::{Error, Result};
use crate::eval::{match_drivers, score_graph};
use crate::report::tables::{read_drivers, read_edges, read_names};
use crate::report::{self, Folder, Run, TABLES, TRUE};
use serde_json::json;

pub(super) fn simulate(arguments: &Simulate, seed: u64, console: &Console) -> Result<()> {
    let world = arguments.world();
    let truth = world.simulate(seed)?;
    let run = Run { command: "simulate", settings: json!({ "world": world, "seed": seed }), input: None };
    let mut folder = Folder::claim(&arguments.out, run, &report::truth_files(), arguments.overwrite)?;
    report::stage_truth(&mut folder, &truth)?;
    folder.commit(json!({ "warnings": [] }))?;
    console.say(&format!("The data and its truth are in {}.", arguments.out.display()))
}

pub(super) fn score(arguments: &Score) -> Result<()> {
    let [edges, latent_edges, latents, sources] =
        TABLES.map(|name| (arguments.results.join(name), arguments.truth.join(format!("{TRUE}{name}"))));
    let is_simulation = arguments.truth.is_dir();
    let (mut found, _) = read_edges(&edges.0)?;
    let (truth, has_lags) = read_edges(if is_simulation { &edges.1 } else { &arguments.truth })?;
    let columns = read_names(&sources.0)?;
    if let Some(name) = truth.names.iter().find(|name| !columns.contains(name)) {
        return Err(Error::Input(format!("the truth names {name:?}, which is not a column of the fitted data")));
    }
    if !has_lags {
        found.edges.iter_mut().for_each(|edge| edge.lag = 0);
    }
    let mut scores = json!({ "graph": score_graph(&found, &truth) });
    if is_simulation {
        let drivers = match_drivers(&read_drivers(&latents.0)?, &read_drivers(&latents.1)?)?;
        scores["latent_graph"] =
            json!(score_graph(&drivers.rename(&read_edges(&latent_edges.0)?.0), &read_edges(&latent_edges.1)?.0));
        scores["drivers"] = json!(drivers);
    }
    to_stdout(&scores.to_string())
}
