//! Checkpoints. A fit is deterministic, so it resumes by running again and looking up each costly piece of work that it
//! has already done. That is also why it ends with the same bits as an unbroken run.

use super::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The work that a fit has done so far; see [`Progress::keeping`](super::Progress::keeping). It is valid only for the
/// same data, settings, release and model of processor.
#[derive(Debug, Default)]
pub struct Checkpoint(Mutex<BTreeMap<u64, Vec<u8>>>);

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("the checkpoint is damaged: {cause}"))
}

impl Checkpoint {
    /// Its contents at this moment. The fit may still be running.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        postcard::to_vec(&*self.entries()).map_err(damaged)
    }

    /// Reads what [`Checkpoint::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Checkpoint> {
        postcard::from_bytes(bytes).map(|entries| Checkpoint(Mutex::new(entries))).map_err(damaged)
    }

    /// An entry is inserted whole or not at all, so a panic elsewhere leaves them valid.
    fn entries(&self) -> MutexGuard<'_, BTreeMap<u64, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The place of one piece of work in a checkpoint, if there is a checkpoint.
#[derive(Clone, Copy, Default)]
pub struct Slot<'a>(pub(super) Option<(&'a Checkpoint, u64)>);

impl Slot<'_> {
    pub fn is_kept(self) -> bool {
        self.0.is_some()
    }

    pub fn load<T: DeserializeOwned>(self) -> Result<Option<T>> {
        let Some((checkpoint, key)) = self.0 else { return Ok(None) };
        checkpoint.entries().get(&key).map(|bytes| postcard::from_bytes(bytes).map_err(damaged)).transpose()
    }

    pub fn store(self, value: &impl Serialize) -> Result<()> {
        if let Some((checkpoint, key)) = self.0 {
            let bytes = postcard::to_vec(value).map_err(damaged)?;
            checkpoint.entries().insert(key, bytes);
        }
        Ok(())
    }

    /// The result of `work`, which runs only if it has not run before.
    pub fn remember<T: Serialize + DeserializeOwned>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(done) = self.load()? {
            return Ok(done);
        }
        let done = work()?;
        self.store(&done)?;
        Ok(done)
    }
}
