//! Writing simulated data with their truth, and rerunning the papers' experiments.

use hindcause_engine::base::{Progress, Result};
use hindcause_eval::experiments::Study;
use hindcause_eval::{TwoLayers, World, slcd_study};
use hindcause_report::{Folder, Run, cadre, experiments, slcd};
use serde_json::json;
use std::path::Path;

/// Fills a folder with a simulated time series and its truth.
pub fn simulate_world(world: &World, seed: u64, out: &Path, overwrite: bool) -> Result<()> {
    let run = Run { command: "simulate", settings: json!({ "world": world, "seed": seed }), input: None };
    let mut folder = Folder::claim(out, run, &cadre::truth_files(), overwrite)?;
    cadre::stage_truth(&mut folder, &world.simulate(seed)?)?;
    folder.commit(json!({ "warnings": [] }))
}

/// Fills a folder with one data set of the SLCD paper's Table 1, from 1 to 5, and its truth.
pub fn simulate_table(number: usize, rows: usize, seed: u64, out: &Path, overwrite: bool) -> Result<()> {
    let run =
        Run { command: "simulate", settings: json!({ "table": number, "rows": rows, "seed": seed }), input: None };
    let mut folder = Folder::claim(out, run, &slcd::truth_files(), overwrite)?;
    slcd::stage_truth(&mut folder, &TwoLayers::paper(number, rows, seed)?)?;
    folder.commit(json!({ "warnings": [] }))
}

/// Fills a folder with the CaDRe paper's experiments. Returns their tables and notes as lines of text.
pub fn reproduce_cadre(study: &Study, out: &Path, overwrite: bool, progress: Progress) -> Result<Vec<String>> {
    let run = Run { command: "reproduce cadre", settings: json!(study), input: None };
    let mut folder = Folder::claim(out, run, &experiments::files(), overwrite)?;
    let cells = study.run(progress)?;
    let notes = experiments::notes(study, &cells);
    experiments::stage(&mut folder, study, &cells)?;
    folder.commit(json!({ "notes": notes, "warnings": [] }))?;
    Ok([experiments::tables(&cells), notes].concat())
}

/// Fills a folder with the SLCD paper's experiments. Returns its Table 3 as lines of text.
pub fn reproduce_slcd(seed: u64, out: &Path, overwrite: bool) -> Result<Vec<String>> {
    let run = Run { command: "reproduce slcd", settings: json!({ "seed": seed }), input: None };
    let mut folder = Folder::claim(out, run, &slcd::study_files(), overwrite)?;
    let recoveries = slcd_study::recoveries(seed)?;
    slcd::stage_study(&mut folder, &recoveries, &slcd_study::sweep(seed)?)?;
    folder.commit(json!({ "warnings": [] }))?;
    let rows = slcd::table3(&recoveries).into_iter();
    Ok(rows.map(|row| row.map(|cell| format!("{cell:<16}")).concat().trim_end().to_owned()).collect())
}
