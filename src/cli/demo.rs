//! `demo`.

use super::console::{Console, to_stdout};
use super::options::Options;
use crate::task::Output;
use hindcause_engine::base::Result;
use hindcause_eval::{Ocean, match_drivers, score_graph, score_transport, score_wind};
use hindcause_models::cadre::Cadre;
use hindcause_report::export::{self, Findings};
use hindcause_report::{About, Folder, Run, cadre as files};
use serde_json::json;
use std::path::PathBuf;

const INPUTS: [&str; 2] = ["ocean.nc", "current.nc"];

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder for the data, its truth and the results
    #[arg(long, value_name = "DIR", default_value = "hindcause-demo")]
    out: PathBuf,
    #[command(flatten)]
    output: Options<Output>,
}

pub(super) fn run(Arguments { out, output }: &Arguments, settings: &Cadre, console: &Console) -> Result<()> {
    let run = Run { command: "demo", settings: json!({ "world": "north-atlantic", "model": settings }), input: None };
    let inputs = INPUTS.map(str::to_owned).into();
    let names = [files::fit_files(!output.no_report), export::cadre_files(), files::truth_files(), inputs].concat();
    let mut folder = Folder::claim(out, run, &names, output.overwrite)?;
    let ocean = Ocean::simulate(settings.seed)?;
    let (truth, data) = (&ocean.truth, &ocean.truth.data);
    console.say(&format!(
        "Simulated {} cells of the North Atlantic over {} months, with {} hidden drivers and {} edges along a current.",
        data.names().len(),
        data.steps(),
        truth.drivers.names().len(),
        truth.graph.cross_edges().count()
    ))?;
    let fit = console.with_bar(|progress| settings.fit(data, progress))?;

    let (found, fitted) = (fit.model.graph(), fit.model.columns());
    let (graph, drivers) = (score_graph(found, &truth.graph), match_drivers(&fit.hidden.drivers, &truth.drivers)?);
    let wind = score_wind(found, data, fitted, &ocean.current)?;
    let mut scores = vec![format!(
        "Against the truth: graph F1 {:.2} (precision {:.2}, recall {:.2}), driver MCC {:.2}.",
        graph.f1, graph.precision, graph.recall, drivers.mcc
    )];
    let transport = score_transport(fit.model.transport(), &ocean.current);
    scores.extend(transport.map(|score| score.sentence("current")).into_iter().chain(wind.sentences("current")));

    for (name, series) in INPUTS.into_iter().zip([data, &ocean.current_as_series()?]) {
        folder.stage(name, |file| export::write_series(file, series))?;
    }
    files::stage_truth(&mut folder, truth)?;
    let warnings = [fit.warnings.clone(), export::stage_cadre(&mut folder, Findings::of(data, &fit))?].concat();
    let about =
        About { title: "a simulated ocean".into(), wind: Some(ocean.current.clone()), scores, ..About::default() };
    let mut details = files::stage_fit(&mut folder, data, &fit, &warnings, (!output.no_report).then_some(&about))?;
    for (name, score) in
        [("graph", json!(graph)), ("drivers", json!(drivers)), ("transport", json!(transport)), ("wind", json!(wind))]
    {
        details["scores"][name] = score;
    }
    folder.commit(details)?;
    console.warn(&warnings);
    let (drivers, edges) = (fit.hidden.drivers.names().len(), found.cross_edges().count());
    console.say(&format!("Hidden drivers found: {drivers}. Edges between variables: {edges}."))?;
    to_stdout(&about.scores.join("\n"))?;
    console.say(&format!(
        "The results are in {}.{} To do it again from the files:\n  hindcause cadre {} --wind {} --out again",
        out.display(),
        if output.no_report { "" } else { " Open report.html there to see the map." },
        out.join(INPUTS[0]).display(),
        out.join(INPUTS[1]).display()
    ))
}
