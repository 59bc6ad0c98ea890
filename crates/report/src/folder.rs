//! An output folder. Files are first written whole into a hidden folder inside it, and only then renamed into place,
//! so a failure leaves earlier results as they were. `summary.json` lists which files are ours.

use crate::staging::Staging;
use hindcause_engine::base::{Error, Result};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const SUMMARY: &str = "summary.json";
const PROGRAM: &str = "hindcause";

/// What a folder's results came from. A run may replace those of an equal one without being told to.
#[derive(Clone, Debug)]
pub struct Run {
    /// Such as `cadre`.
    pub command: &'static str,
    /// Everything that changes the results, apart from the input.
    pub settings: Value,
    /// The input files and the hash of their contents.
    pub input: Option<(Vec<PathBuf>, String)>,
}

/// A folder that has been found safe to write results to. No other run can claim it while this lasts.
pub struct Folder {
    path: PathBuf,
    run: Run,
    /// Our files from the run before.
    earlier: Vec<String>,
    staging: Staging,
    staged: Vec<String>,
    /// Dropped after the staging folder, which lies in it.
    _made: Option<Made>,
}

/// A folder that this run made.
struct Made(PathBuf);

pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
    move |source| Error::Write { path: path.to_owned(), source }
}

/// Refuses inputs that are among the `earlier` results in a folder.
fn spare(folder: &Path, earlier: &[String], inputs: &[PathBuf]) -> Result<()> {
    let inputs = Vec::from_iter(inputs.iter().flat_map(|file| file.canonicalize()));
    let holds_input =
        earlier.iter().flat_map(|name| folder.join(name).canonicalize()).any(|ours| inputs.contains(&ours));
    Error::require(!holds_input, || {
        let shown = folder.display();
        format!("the input is one of the results in {shown}, and would be lost with them; choose another folder")
    })
}

impl Drop for Made {
    /// A run that fails leaves no empty folder behind. One that holds anything cannot be removed this way.
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

impl Folder {
    /// Checks, before any work is done, that `files` and a summary can be written without losing anything.
    pub fn claim(path: &Path, run: Run, files: &[String], overwrite: bool) -> Result<Folder> {
        let shown = path.display();
        Error::require(!path.exists() || path.is_dir(), || format!("{shown} is not a folder"))?;
        let made = (!path.exists()).then(|| Made(path.to_owned()));
        fs::create_dir_all(path).map_err(writing(path))?;
        let staging = Staging::claiming(path).map_err(writing(path))?.ok_or_else(|| {
            Error::Input(format!(
                "another run is writing its results to {shown}; wait for it, or choose another folder"
            ))
        })?;

        let summary = fs::read(path.join(SUMMARY)).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let mut earlier = Vec::new();
        if let Some(summary) = summary.filter(|summary| summary["program"] == PROGRAM) {
            let same_input = summary["input"]["sha256"].as_str() == run.input.as_ref().map(|(_, hash)| hash.as_str());
            let same = same_input && summary["command"] == run.command && summary["settings"] == run.settings;
            Error::require(same || overwrite, || {
                format!(
                    "{shown} holds results from another input or other settings; choose another folder, or pass --overwrite"
                )
            })?;
            // Only plain names, so that an edited summary cannot point outside the folder.
            let listed = summary["files"].as_array().into_iter().flatten().filter_map(Value::as_str);
            earlier = listed
                .filter(|name| Path::new(name).file_name() == Some(name.as_ref()))
                .chain([SUMMARY])
                .map(str::to_owned)
                .collect();
        }
        let is_foreign =
            |name: &&str| path.join(name).symlink_metadata().is_ok() && !earlier.iter().any(|ours| ours == name);
        if let Some(name) = files.iter().map(String::as_str).chain([SUMMARY]).find(is_foreign) {
            return Err(Error::Input(format!(
                "{} was not written by hindcause; move it, or choose another folder",
                path.join(name).display()
            )));
        }
        spare(path, &earlier, run.input.as_ref().map_or(&[], |(files, _)| files))?;
        Ok(Folder { path: path.to_owned(), run, earlier, staging, staged: Vec::new(), _made: made })
    }

    /// Checks that none of these further inputs, which do not make it another run, would be replaced.
    pub fn spare(&self, inputs: &[PathBuf]) -> Result<()> {
        spare(&self.path, &self.earlier, inputs)
    }

    /// The run that it was claimed for.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Writes one file, which appears when the folder is committed.
    pub fn stage(&mut self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.write_hidden(name, write)?;
        self.staged.push(name.to_owned());
        Ok(())
    }

    /// Writes several files side by side. `write` is given each with its final path, for its errors.
    pub(super) fn stage_together<T>(
        &mut self,
        names: &[&str],
        write: impl FnOnce(Vec<(&File, PathBuf)>) -> Result<T>,
    ) -> Result<T> {
        let paths = Vec::from_iter(names.iter().map(|name| self.path.join(name)));
        let create = |(name, path): (&&str, &PathBuf)| File::create(self.staging.path_of(name)).map_err(writing(path));
        let files = names.iter().zip(&paths).map(create).collect::<Result<Vec<_>>>()?;
        let outcome = write(files.iter().zip(paths.clone()).collect())?;
        files.iter().zip(&paths).try_for_each(|(file, path)| file.sync_all().map_err(writing(path)))?;
        self.staged.extend(names.iter().map(|&name| name.to_owned()));
        Ok(outcome)
    }

    pub(super) fn has_staged(&self, name: &str) -> bool {
        self.staged.iter().any(|staged| staged == name)
    }

    fn write_hidden(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<PathBuf> {
        self.staging.write(name, write).map_err(writing(&self.path.join(name)))
    }

    /// Replaces the earlier results with the staged files, and a summary that holds the fields of `details`.
    pub fn commit(self, details: Value) -> Result<()> {
        let Run { command, settings, input } = &self.run;
        let input = input.as_ref().map(|(paths, hash)| {
            match &Vec::from_iter(paths.iter().map(|path| path.file_name().map(|name| name.to_string_lossy())))[..] {
                [name] => json!({ "file": name, "sha256": hash }),
                names => json!({ "files": names, "sha256": hash }),
            }
        });
        let mut summary = json!({ "program": PROGRAM, "version": env!("CARGO_PKG_VERSION"), "command": command, "complete": false, "input": input, "settings": settings });

        // Should the process die among the renames, this summary says so, and still claims both sets of files.
        let stale: Vec<String> =
            self.earlier.iter().filter(|name| *name != SUMMARY && !self.staged.contains(name)).cloned().collect();
        summary["files"] = json!([&self.staged[..], &stale].concat());
        let interim = self.write_hidden("interim.json", |file| writeln!(file, "{summary:#}"))?;
        (summary["files"], summary["complete"]) = (json!(self.staged), json!(true));
        details.as_object().into_iter().flatten().for_each(|(key, value)| summary[key] = value.clone());
        let last = self.write_hidden(SUMMARY, |file| writeln!(file, "{summary:#}"))?;

        let place =
            |from: &Path, name: &str| fs::rename(from, self.path.join(name)).map_err(writing(&self.path.join(name)));
        place(&interim, SUMMARY)?;
        self.staged.iter().try_for_each(|name| place(&last.with_file_name(name), name))?;
        for path in stale.iter().map(|name| self.path.join(name)).filter(|path| path.is_file()) {
            fs::remove_file(&path).map_err(writing(&path))?;
        }
        place(&last, SUMMARY)
    }
}
