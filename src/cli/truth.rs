//! `simulate` and `score`.

use super::console::{Console, to_stdout};
use crate::base::{Error, Result};
use crate::eval::{TwoLayers, World, match_drivers, score_classes, score_graph};
use crate::report::slcd::STRUCTURE;
use crate::report::tables::{read_drivers, read_edges, read_matrix, read_names};
use crate::report::{Folder, Run, TABLES, TRUE, cadre, slcd};
use clap::Args;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Simulate {
    /// The folder for data.csv and the truth
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Observed variables
    #[arg(long, default_value_t = World::default().observed)]
    observed: usize,
    /// Hidden drivers
    #[arg(long, alias = "latent", default_value_t = World::default().latent)]
    latents: usize,
    /// Rows [default: 10000, or 1000 with --table]
    #[arg(long, alias = "rows")]
    steps: Option<usize>,
    /// Write this data set of the SLCD paper's Table 1, from 1 to 5, in place of a world of time series
    #[arg(long, conflicts_with_all = ["observed", "latents", "edges_per_node", "lagged_per_node", "modulation"])]
    table: Option<usize>,
    /// Same-step edges for each variable
    #[arg(long, default_value_t = World::default().edges_per_node)]
    edges_per_node: f64,
    /// Lag-1 edges for each variable; above 0, each also follows its own past
    #[arg(long, default_value_t = World::default().lagged_per_node)]
    lagged_per_node: f64,
    /// How strongly the drivers change the scale of the noise
    #[arg(long, default_value_t = World::default().modulation)]
    modulation: f64,
    /// Replace results in the folder that came from other settings
    #[arg(long)]
    overwrite: bool,
}

impl Simulate {
    fn world(&self) -> World {
        let Simulate { observed, latents: latent, steps, edges_per_node, lagged_per_node, modulation, .. } = *self;
        World {
            observed,
            latent,
            steps: steps.unwrap_or(World::default().steps),
            edges_per_node,
            lagged_per_node,
            modulation,
            grid_width: None,
        }
    }
}

#[derive(Args)]
pub(super) struct Score {
    /// A folder that `cadre` or `slcd` wrote
    results: PathBuf,
    /// A folder that `simulate` wrote, or a CSV file with the columns cause, effect and optionally lag
    #[arg(long)]
    truth: PathBuf,
}

pub(super) fn simulate(arguments: &Simulate, seed: u64, console: &Console) -> Result<()> {
    let claim = |settings, files: Vec<String>| {
        Folder::claim(&arguments.out, Run { command: "simulate", settings, input: None }, &files, arguments.overwrite)
    };
    let mut folder;
    if let Some(number) = arguments.table {
        let rows = arguments.steps.unwrap_or(TwoLayers::PAPER_ROWS);
        folder = claim(json!({ "table": number, "rows": rows, "seed": seed }), slcd::truth_files())?;
        slcd::stage_truth(&mut folder, &TwoLayers::paper(number, rows, seed)?)?;
    } else {
        folder = claim(json!({ "world": arguments.world(), "seed": seed }), cadre::truth_files())?;
        cadre::stage_truth(&mut folder, &arguments.world().simulate(seed)?)?;
    }
    folder.commit(json!({ "warnings": [] }))?;
    console.say(&format!("The data and its truth are in {}.", arguments.out.display()))
}

/// Scores whatever both sides have.
pub(super) fn score(arguments: &Score) -> Result<()> {
    let pair = |name: &str| (arguments.results.join(name), arguments.truth.join(format!("{TRUE}{name}")));
    let ([edges, latent_edges, latents, sources], structure) = (TABLES.map(pair), pair(STRUCTURE));
    let (mut found, _) = read_edges(&edges.0)?;
    let (truth, has_lags) = read_edges(if arguments.truth.is_dir() { &edges.1 } else { &arguments.truth })?;
    let columns =
        [&sources.0, &structure.0].into_iter().find(|path| path.exists()).map(|path| read_names(path)).transpose()?;
    if let Some(name) = truth.names.iter().find(|name| columns.as_ref().is_some_and(|columns| !columns.contains(name)))
    {
        return Err(Error::Input(format!("the truth names {name:?}, which is not a column of the fitted data")));
    }
    if !has_lags {
        found.edges.iter_mut().for_each(|edge| edge.lag = 0);
    }
    let mut scores = json!({ "graph": score_graph(&found, &truth) });
    if latents.0.exists() && latents.1.exists() {
        let drivers = match_drivers(&read_drivers(&latents.0)?, &read_drivers(&latents.1)?)?;
        scores["latent_graph"] =
            json!(score_graph(&drivers.rename(&read_edges(&latent_edges.0)?.0), &read_edges(&latent_edges.1)?.0));
        scores["drivers"] = json!(drivers);
    }
    if structure.0.exists() {
        scores["by_class"] = json!(score_classes(&found, &truth));
        if structure.1.exists() {
            scores["structure_error"] = json!(read_matrix(&structure.0)?.error_from(&read_matrix(&structure.1)?));
        }
    }
    to_stdout(&scores.to_string())
}
