//! `cadre` and `demo`.

use super::arguments;
use super::console::{Console, to_stdout};
use crate::base::Result;
use crate::cadre::{Cadre, Fit};
use crate::data::table;
use crate::eval::{World, match_drivers, score_graph};
use crate::report::{self, Folder, Run};
use serde_json::json;
use std::path::Path;

pub(super) fn cadre(arguments: &arguments::Fit, common: Cadre, console: &Console) -> Result<()> {
    let (options, settings, with_report) =
        (arguments.table_options(), arguments.settings(common), !arguments.output.no_report);
    let table = table::read(&arguments.data, &options)?;
    let run = Run {
        command: "cadre",
        settings: json!({ "model": settings, "table": options }),
        input: Some((arguments.data.clone(), table.sha256)),
    };
    let mut folder = Folder::claim(&arguments.out, run, &report::fit_files(with_report), arguments.output.overwrite)?;
    let fit = console.with_bar(|progress| settings.fit(&table.series, progress))?;

    let warnings = [&table.warnings[..], &fit.warnings].concat();
    let title = arguments.data.file_name().unwrap_or_default().to_string_lossy();
    let details = report::stage_fit(&mut folder, &fit, &warnings, with_report.then_some(&title))?;
    folder.commit(details)?;
    console.warn(&warnings);
    console.say(&describe(&fit, &arguments.out))
}

pub(super) fn demo(arguments: &arguments::Demo, settings: &Cadre, console: &Console) -> Result<()> {
    let (world, with_report) = (World::ocean(), !arguments.output.no_report);
    let run = Run { command: "demo", settings: json!({ "world": world, "model": settings }), input: None };
    let files = [report::fit_files(with_report), report::truth_files()].concat();
    let mut folder = Folder::claim(&arguments.out, run, &files, arguments.output.overwrite)?;
    let truth = world.simulate(settings.seed)?;
    console.say(&format!(
        "Simulated an ocean of {} cells over {} steps. Hidden drivers: {}. Edges: {}.",
        world.observed,
        world.steps,
        world.latent,
        truth.graph.edges.len()
    ))?;
    let fit = console.with_bar(|progress| settings.fit(&truth.data, progress))?;

    let (graph, drivers) =
        (score_graph(fit.model.graph(), &truth.graph), match_drivers(&fit.hidden.drivers, &truth.drivers)?);
    report::stage_truth(&mut folder, &truth)?;
    let mut details = report::stage_fit(&mut folder, &fit, &fit.warnings, with_report.then_some("a simulated ocean"))?;
    (details["scores"]["graph"], details["scores"]["drivers"]) = (json!(graph), json!(drivers));
    folder.commit(details)?;
    console.warn(&fit.warnings);
    console.say(&describe(&fit, &arguments.out))?;
    to_stdout(&format!(
        "Against the truth: graph F1 {:.2} (precision {:.2}, recall {:.2}), driver MCC {:.2}.",
        graph.f1, graph.precision, graph.recall, drivers.mcc
    ))
}

fn describe(fit: &Fit, folder: &Path) -> String {
    let (drivers, edges) = (fit.hidden.drivers.names().len(), fit.model.graph().cross_edges().count());
    format!(
        "Hidden drivers found: {drivers}. Edges between variables: {edges}. The results are in {}.",
        folder.display()
    )
}
