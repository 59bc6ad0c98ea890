//! The options that the commands share.

use crate::base::Result;
use crate::data::input::{Input, Loaded};
use crate::report::{About, Folder, Run};
use clap::Args;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub(super) struct Output {
    /// Replace results in the folder that came from another input or other settings
    #[arg(long)]
    pub overwrite: bool,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

/// Files, and how to read them. It brings its own headings, so it comes after a command's other options.
#[derive(Args, Clone)]
pub(super) struct Data {
    /// NetCDF, CSV, TSV, Parquet, .npy or monthly index files; several are joined on time
    #[arg(required = true, value_name = "DATA")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub input: Input,
}

impl Data {
    /// What a command with these settings does to the data, whose hash is `sha256`.
    pub fn run(&self, command: &'static str, model: Value, sha256: &str) -> Run {
        let settings = json!({ "model": model, "input": self.input.without_folders() });
        Run { command, settings, input: Some((self.input.files(&self.paths), sha256.to_owned())) }
    }

    /// For the report on them, if there is to be one.
    pub fn about<T>(&self, loaded: &Loaded<T>, output: &Output) -> Option<About> {
        let first = self.paths.first().filter(|_| !output.no_report).map(Path::new)?.file_name().unwrap_or_default();
        let title = match self.paths.len() - 1 {
            0 => first.display().to_string(),
            more => format!("{} and {more} more", first.display()),
        };
        Some(About { title, preparation: loaded.record.steps.clone(), ..About::default() })
    }
}

/// Commits a folder, with how its data were read and prepared among the `details` of its summary.
pub(super) fn commit<T>(folder: Folder, mut details: Value, loaded: &Loaded<T>) -> Result<()> {
    details["preparation"] = json!(loaded.record.steps);
    folder.commit(details)
}
