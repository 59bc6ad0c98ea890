//! A model file that a command starts from.

use super::input::Data;
use crate::base::{Error, Result};
use crate::data::table::Source;
use crate::report::{Run, cadre::MODEL};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub(super) struct Saved {
    path: PathBuf,
    sha256: String,
}

impl Saved {
    /// Reads the model at `path`, or the one in that folder.
    pub fn read<T>(path: &Path, from_bytes: fn(&[u8]) -> Result<T>) -> Result<(T, Saved)> {
        let path = if path.is_dir() { path.join(MODEL) } else { path.to_owned() };
        let blame = |cause: &dyn std::fmt::Display| Error::Input(format!("{}: {cause}", path.display()));
        let bytes = std::fs::read(&path).map_err(|cause| blame(&cause))?;
        let model = from_bytes(&bytes).map_err(|cause| blame(&cause))?;
        Ok((model, Saved { sha256: Source::Bytes(&bytes).sha256()?, path }))
    }

    /// As [`Data::run`], with the model's hash among the settings and its file among the inputs.
    pub fn run(&self, data: &Data, command: &'static str, mut settings: Value, sha256: &str) -> Run {
        settings["sha256"] = json!(self.sha256);
        let mut run = data.run(command, settings, sha256);
        run.input.iter_mut().for_each(|(files, _)| files.push(self.path.clone()));
        run
    }
}
