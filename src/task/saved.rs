//! A model file that a task starts from.

use super::Task;
use hindcause_engine::base::{Error, Result};
use hindcause_io::table::Source;
use hindcause_report::Run;
use hindcause_report::cadre::MODEL;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Which model some results came from.
pub struct Saved {
    path: Option<PathBuf>,
    sha256: String,
}

impl Saved {
    /// Reads the model at `path`, or the one in that folder.
    pub fn read<T>(path: &Path, from_bytes: fn(&[u8]) -> Result<T>) -> Result<(T, Saved)> {
        let path = if path.is_dir() { path.join(MODEL) } else { path.to_owned() };
        let blame = |cause: &dyn std::fmt::Display| Error::Input(format!("{}: {cause}", path.display()));
        let bytes = std::fs::read(&path).map_err(|cause| blame(&cause))?;
        let model = from_bytes(&bytes).map_err(|cause| blame(&cause))?;
        Ok((model, Saved { path: Some(path), ..Saved::of(&bytes)? }))
    }

    /// A model whose file would have these bytes.
    pub fn of(bytes: &[u8]) -> Result<Saved> {
        Ok(Saved { path: None, sha256: Source::Bytes(bytes).sha256()? })
    }

    /// As [`Task::run`], with the model's hash among the settings and its file among the inputs.
    pub(super) fn run(&self, task: &Task<()>, command: &'static str, mut settings: Value) -> Run {
        settings["sha256"] = json!(self.sha256);
        let mut run = task.run(command, settings);
        run.input.iter_mut().for_each(|(files, _)| files.extend(self.path.clone()));
        run
    }
}
