//! The file in which an unfinished fit waits, inside its output folder.

use crate::Run;
use crate::folder::writing;
use crate::staging::Staging;
use hindcause_engine::Isa;
use hindcause_engine::base::{Checkpoint, Error, Result};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const NAME: &str = "checkpoint.bin";
const MAGIC: &[u8] = b"hindcause checkpoint\n";

/// The file is the magic line, a hash of what the run's bits depend on, a hash of the contents, and the contents.
pub struct CheckpointFile {
    folder: PathBuf,
    identity: [u8; 32],
}

impl CheckpointFile {
    /// The file for this run, and any work that it holds. Only `overwrite` without `resume` discards that: going on gives
    /// the same bytes, so forgetting to ask for it should not cost hours.
    pub fn open(
        folder: &Path,
        run: &Run,
        resume: bool,
        overwrite: bool,
    ) -> Result<(CheckpointFile, Option<Checkpoint>)> {
        let input = run.input.as_ref().map(|(_, hash)| hash);
        let identity = json!([env!("CARGO_PKG_VERSION"), Isa::best().name(), run.command, run.settings, input]);
        let file = CheckpointFile { folder: folder.to_owned(), identity: Sha256::digest(identity.to_string()).into() };
        let (path, refusal) = (file.path(), |why: &str| Error::Input(format!("{} {why}", file.path().display())));
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok((file, None)),
            bytes => bytes.map_err(|cause| refusal(&format!("cannot be read: {cause}")))?,
        };
        let rest = bytes
            .strip_prefix(MAGIC)
            .ok_or_else(|| refusal("was not written by hindcause; move it, or choose another folder"))?;
        if overwrite && !resume {
            return Ok((file, None));
        }
        let afresh = "to start afresh, pass --overwrite and not --resume";
        let rest = rest.strip_prefix(&file.identity).ok_or_else(|| {
            refusal(&format!(
                "is from another input, other settings, another release or another kind of processor; {afresh}"
            ))
        })?;
        let whole = rest.split_first_chunk::<32>().filter(|(hash, contents)| Sha256::digest(contents)[..] == hash[..]);
        let checkpoint = Checkpoint::from_bytes(whole.ok_or_else(|| refusal(&format!("is damaged; {afresh}")))?.1)?;
        Ok((file, Some(checkpoint)))
    }

    /// Where it is.
    pub fn path(&self) -> PathBuf {
        self.folder.join(NAME)
    }

    /// Replaces it, whole or not at all.
    pub fn save(&self, checkpoint: &Checkpoint) -> Result<()> {
        let contents = checkpoint.to_bytes()?;
        let parts = [MAGIC, &self.identity, &Sha256::digest(&contents), &contents];
        let whole = || {
            let staging = Staging::within(&self.folder)?;
            let hidden = staging.write(NAME, |file| parts.iter().try_for_each(|part| file.write_all(part)))?;
            std::fs::rename(hidden, self.path())
        };
        whole().map_err(writing(&self.path()))
    }

    /// For when the results are in place.
    pub fn remove(self) -> Result<()> {
        match std::fs::remove_file(self.path()) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(writing(&self.path())(cause)),
            _ => Ok(()),
        }
    }
}
