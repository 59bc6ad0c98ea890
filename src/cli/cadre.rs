//! `cadre`.

use super::console::{Console, to_stderr};
use super::input::Data;
use super::options::Options;
use super::resumable;
use crate::task::{Output, Task};
use clap::Args;
use hindcause_engine::base::{Error, Result};
use hindcause_eval::Physics;
use hindcause_io::table::Source;
use hindcause_models::cadre::{Cadre, Fit};
use hindcause_report::CheckpointFile;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present_any(["wind", "known"])))]
pub(super) struct Arguments {
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    settings: FitOptions,
    /// Go on from the checkpoint that an interrupted run left in the folder, even with --overwrite
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    output: Options<Output>,
    #[command(flatten)]
    data: Data,
    #[command(flatten, next_help_heading = "Scores against physics")]
    physics: Options<Physics>,
}

impl Arguments {
    /// `--wind` and `--known` take all the files that follow them, so in `--known A DATA` one of them has the data.
    fn files(&self) -> Result<(Data, Physics)> {
        let (mut data, mut physics) = (self.data.clone(), Physics::clone(&self.physics));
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
}

/// The options that say which model is fitted.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(super) struct FitOptions {
    /// A table of rule,cause,effect,lag; the rules are require, forbid and forbid-link
    #[arg(long, value_name = "FILE", help_heading = "Background knowledge")]
    knowledge: Option<PathBuf>,
    #[command(flatten)]
    settings: Options<Cadre>,
}

impl FitOptions {
    pub fn over(&self, common: Cadre) -> Result<Cadre> {
        let mut settings = self.settings.over(common);
        if let Some(path) = &self.knowledge {
            settings.knowledge.add_rules(hindcause_io::read_rules(Source::Path(path))?);
        }
        Ok(settings)
    }
}

pub(super) fn fit(arguments: &Arguments, common: Cadre, console: &Console) -> Result<()> {
    let (Arguments { out, output, .. }, settings) = (arguments, arguments.settings.over(common)?);
    let (data, physics) = arguments.files()?;
    let task = Task::cadre(settings, &data.input, data.origins())?;
    let claim = task.claim(out, **output)?;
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
