//! Whole tasks, from the inputs to a folder of results. The command line and the Python package both go through these,
//! and so give the same bytes.

mod answers;
mod cadre;
mod experiments;
mod forecast;
mod held_out;
mod prepare;
mod saved;
mod score;
mod slcd;

pub use answers::Question;
pub use experiments::{reproduce_cadre, reproduce_slcd, simulate_table, simulate_world};
pub use prepare::prepare;
pub use saved::Saved;
pub use score::{Scored, score};

use hindcause_engine::base::Result;
use hindcause_engine::base::settings::Settings;
use hindcause_io::input::{Input, Loaded, Origin, Recipe};
use hindcause_report::{About, Folder, Run};
use hindcause_series::Series;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// How to fill a folder.
#[derive(Clone, Copy, Debug, Default, Settings)]
pub struct Output {
    /// Replace results in the folder that came from another input or other settings
    #[setting]
    pub overwrite: bool,
    /// Write no report.html and no figures
    #[setting]
    pub no_report: bool,
}

/// The settings of a model, and data that were read and prepared for it. `Task<()>` has new data for a fitted model.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Task<S, D = Series> {
    /// As they apply to these data.
    pub settings: S,
    /// The data.
    pub loaded: Loaded<D>,
    input: Input,
    files: Vec<PathBuf>,
    title: String,
}

impl<S, D> Task<S, D> {
    fn new(
        settings: S,
        input: &Input,
        origins: Vec<Origin>,
        load: impl FnOnce(Vec<Origin>) -> Result<Loaded<D>>,
    ) -> Result<Self> {
        let files = input.files(&Vec::from_iter(origins.iter().filter_map(Origin::path).cloned()));
        let first = origins.first().map_or(String::new(), |origin| match origin {
            Origin::File(path) => path.file_name().unwrap_or_default().display().to_string(),
            Origin::Memory(name, _) => name.clone(),
        });
        let title = if origins.len() > 1 { format!("{first} and {} more", origins.len() - 1) } else { first };
        Ok(Task { settings, loaded: load(origins)?, input: input.clone(), files, title })
    }

    /// The same data, for questions to a model that was fitted to them.
    pub fn without_settings(&self) -> Task<(), D>
    where
        D: Clone,
    {
        let Task { loaded, input, files, title, .. } = self;
        Task { settings: (), loaded: loaded.clone(), input: input.clone(), files: files.clone(), title: title.clone() }
    }

    /// What a command with these settings does to the data.
    fn run(&self, command: &'static str, model: Value) -> Run {
        let settings = json!({ "model": model, "input": self.input.without_folders() });
        Run { command, settings, input: Some((self.files.clone(), self.loaded.sha256.clone())) }
    }

    /// For a report, with any `further` step of preparation.
    fn about(&self, further: Option<String>) -> About {
        let preparation = self.loaded.record.steps.iter().cloned().chain(further).collect();
        About { title: self.title.clone(), preparation, ..About::default() }
    }
}

impl Task<()> {
    /// Reads new data for a model that has these columns, as by [`Recipe::load`].
    pub fn reusing<'a>(
        recipe: &Recipe,
        columns: impl Iterator<Item = &'a str>,
        changes: &Input,
        origins: Vec<Origin>,
    ) -> Result<Self> {
        Task::new((), changes, origins, |origins| recipe.load(origins, columns.map(str::to_owned).collect(), changes))
    }
}

/// A folder that has been claimed for the results of a task.
pub struct Claim {
    /// Not yet committed.
    pub folder: Folder,
    with_report: bool,
}

impl Claim {
    /// `files` names what may be written, with a report or without.
    fn new(path: &Path, run: Run, output: Output, files: impl FnOnce(bool) -> Vec<String>) -> Result<Claim> {
        let with_report = !output.no_report;
        Ok(Claim { folder: Folder::claim(path, run, &files(with_report), output.overwrite)?, with_report })
    }

    /// Lets `stage` write the files and give its part of the summary, to which it adds how the data were prepared.
    fn fill(mut self, about: &About, stage: impl FnOnce(&mut Folder, Option<&About>) -> Result<Value>) -> Result<()> {
        let mut details = stage(&mut self.folder, self.with_report.then_some(about))?;
        details["preparation"] = json!(about.preparation);
        self.folder.commit(details)
    }
}
