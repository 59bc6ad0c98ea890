//! `cadre`.

use super::console::{Console, to_stderr};
use super::input::Data;
use super::resumable;
use crate::task::{Output, Task};
use clap::Args;
use hindcause_engine::base::{Error, Result};
use hindcause_eval::Physics;
use hindcause_io::table::Source;
use hindcause_models::cadre::paper::PaperSettings;
use hindcause_models::cadre::{Cadre, Estimator, Fit};
use hindcause_report::CheckpointFile;
use hindcause_series::Knowledge;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present_any(["wind", "known"])))]
pub(super) struct Arguments {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The number of hidden drivers; may be 0 [default: chosen from the data]
    #[arg(long, value_name = "K")]
    latents: Option<usize>,
    /// The longest lag of an edge; may be 0 [default: chosen from the data]
    #[arg(long, value_name = "L")]
    lags: Option<usize>,
    /// How many earlier steps the drivers depend on [default: chosen from the data]
    #[arg(long, value_name = "L")]
    latent_lags: Option<usize>,
    /// For how many steps the drivers go on acting on the variables; may be 0 [default: chosen from the data]
    #[arg(long, value_name = "L")]
    driver_delay: Option<usize>,
    /// Let no weight depend on the effect's parents [default: chosen for each edge]
    #[arg(long)]
    linear_edges: bool,
    /// Let no weight depend on time or on the drivers [default: chosen for each edge]
    #[arg(long)]
    constant_edges: bool,
    /// Leave trends, cycles and level shifts in the data [default: those that the data show are taken out]
    #[arg(long)]
    keep_trends: bool,
    /// The rows are separate samples, not steps in time
    #[arg(long)]
    independent_rows: bool,
    /// Refit this many block-bootstrap replicates, for each edge's frequency and interval
    #[arg(long, value_name = "N", default_value_t = 0)]
    bootstrap: usize,
    /// Start the whole fit this many times, and keep the best [default: 1]
    #[arg(long, value_name = "N")]
    restarts: Option<usize>,
    /// Go on from the checkpoint that an interrupted run left in the folder, even with --overwrite
    #[arg(long)]
    resume: bool,
    /// How to fit
    #[arg(long, value_enum, default_value_t)]
    estimator: Estimator,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    data: Data,
    #[command(flatten, next_help_heading = "Background knowledge")]
    knowledge: KnowledgeArguments,
    #[command(flatten, next_help_heading = "Scores against physics")]
    physics: Physics,
    #[command(flatten, next_help_heading = "The paper estimator")]
    paper: PaperSettings,
}

#[derive(Args)]
struct KnowledgeArguments {
    /// A table of rule,cause,effect,lag; the rules are require, forbid and forbid-link
    #[arg(long, value_name = "FILE")]
    knowledge: Option<PathBuf>,
    /// One tier of variables; repeat it, earliest first. A later tier never causes an earlier one
    #[arg(long, value_name = "A,B,…")]
    tier: Vec<String>,
    /// Allow no edge between columns that are farther apart; `none` allows any [default: neighbours, on a grid]
    #[arg(long, value_name = "KM|none", allow_negative_numbers = true, value_parser = distance)]
    max_distance: Option<f64>,
}

fn distance(word: &str) -> std::result::Result<f64, &'static str> {
    if word == "none" { Ok(f64::INFINITY) } else { word.parse().map_err(|_| "expected a number of km, or none") }
}

impl KnowledgeArguments {
    fn read(&self) -> Result<Knowledge> {
        let rules = self.knowledge.as_deref().map(Source::Path);
        let names = |tier: &String| tier.split(',').map(|name| name.trim().to_owned()).collect();
        Ok(Knowledge {
            tiers: self.tier.iter().map(names).collect(),
            max_distance: self.max_distance,
            ..rules.map(hindcause_io::read_rules).transpose()?.unwrap_or_default()
        })
    }
}

impl Arguments {
    /// `--wind` and `--known` take all the files that follow them, so in `--known A DATA` one of them has the data.
    fn files(&self) -> Result<(Data, Physics)> {
        let (mut data, mut physics) = (self.data.clone(), self.physics.clone());
        match (data.paths.len(), physics.wind.paths.len(), physics.known.len()) {
            (1.., ..) => (),
            (0, 2, 0 | 1) => data.paths.extend(physics.wind.paths.pop()),
            (0, 0 | 1, 2) => data.paths.extend(physics.known.pop()),
            _ => {
                return Err(Error::Input("put the data before --wind and --known, which take all that follows".into()));
            }
        }
        Ok((data, physics))
    }

    fn settings(&self, common: Cadre) -> Result<Cadre> {
        Ok(Cadre {
            estimator: self.estimator,
            latents: self.latents,
            lags: self.lags,
            latent_lags: self.latent_lags,
            driver_delay: self.driver_delay,
            linear_edges: self.linear_edges,
            constant_edges: self.constant_edges,
            keep_trends: self.keep_trends,
            independent_rows: self.independent_rows,
            bootstrap: self.bootstrap,
            restarts: self.restarts,
            knowledge: self.knowledge.read()?,
            paper: self.paper.clone(),
            ..common
        })
    }
}

pub(super) fn fit(arguments: &Arguments, common: Cadre, console: &Console) -> Result<()> {
    let (Arguments { out, output, .. }, settings) = (arguments, arguments.settings(common)?);
    let (data, physics) = arguments.files()?;
    let task = Task::cadre(settings, &data.input, data.origins())?;
    let claim = task.claim(out, *output)?;
    claim.folder.spare(&physics.files())?;
    let references = physics.read(&task.loaded.data, data.input.preparation.season.as_ref())?;
    let (file, checkpoint) = CheckpointFile::open(out, claim.folder.run(), arguments.resume, output.overwrite)?;
    match (arguments.resume, &checkpoint) {
        (true, None) => to_stderr("There is no checkpoint to resume from, so the fit starts from the beginning."),
        (false, Some(_)) => {
            to_stderr("Going on from the checkpoint of an earlier run; --overwrite would start afresh.")
        }
        _ => (),
    }
    let fit = resumable::run(&file, &checkpoint.unwrap_or_default(), console, |progress| task.fit(progress))?;
    let (warnings, scores) = task.write(claim, &fit, references)?;
    file.remove()?;
    console.tell(&warnings, &[&task.loaded.record.steps[..], &scores].concat())?;
    console.say(&describe(&fit, out))
}

fn describe(fit: &Fit, folder: &Path) -> String {
    let (drivers, edges) = (fit.hidden.drivers.names().len(), fit.model.graph().cross_edges().count());
    format!(
        "Hidden drivers found: {drivers}. Edges between variables: {edges}. The results are in {}.",
        folder.display()
    )
}
