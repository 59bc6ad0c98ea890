//! Work that can be done in another process: numbered pieces, and all that they need, as bytes.

use super::{Error, Progress, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Every job carries the data, so more pieces than this are sent several to a job.
const MAX_JOBS: usize = 128;
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Which work a job holds, so that the process that receives it can decode it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Kind {
    /// The restarts of a CaDRe fit.
    CadreStarts,
    /// The bootstrap replicates of a CaDRe fit.
    CadreReplicates,
    /// The starts of an SLCD descent.
    SlcdStarts,
}

/// Pieces whose results depend on nothing but this and their numbers.
pub trait Work: Serialize + DeserializeOwned {
    /// Identifies this work in a job's bytes.
    const KIND: Kind;
    /// What a range of pieces gives.
    type Outcome: Serialize + DeserializeOwned;

    /// Does the pieces that have these numbers.
    fn run(&self, pieces: Range<usize>, progress: Progress) -> Result<Self::Outcome>;
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("a job or its result is damaged: {cause}"))
}

/// The outcomes of runs of pieces that together are `0..pieces`, in order. With no executor there is one, from `here`.
pub fn share<W: Work>(
    pieces: usize,
    progress: Progress,
    describe: impl FnOnce() -> W,
    here: impl FnOnce(Range<usize>) -> Result<W::Outcome>,
) -> Result<Vec<W::Outcome>> {
    let Some(executor) = progress.executor() else { return Ok(vec![here(0..pieces)?]) };
    let work = postcard::to_vec(&(RELEASE, W::KIND, pieces as u32, describe())).map_err(damaged)?;
    let jobs = pieces.min(MAX_JOBS);
    let results = executor(&work, jobs, progress)?;
    Error::require(results.len() == jobs, || format!("the executor gave {} results for {jobs} jobs", results.len()))?;
    let outcome = |(place, result): (usize, &Vec<u8>)| {
        let (number, outcome): (usize, _) = postcard::from_bytes(result).map_err(damaged)?;
        Error::require(number == place, || format!("the executor gave the result of job {number} for job {place}"))?;
        Ok(outcome)
    };
    results.iter().enumerate().map(outcome).collect()
}

/// What an executor was asked to run.
pub struct Job<'a> {
    /// Which work it holds.
    pub kind: Kind,
    number: usize,
    pieces: Range<usize>,
    description: &'a [u8],
}

impl<'a> Job<'a> {
    /// Decodes job `number` of some work, which must come from this release.
    pub fn new(work: &'a [u8], number: usize) -> Result<Job<'a>> {
        let (release, rest): (&str, _) = postcard::take_from_bytes(work).map_err(damaged)?;
        Error::require(release == RELEASE, || format!("the job is from hindcause {release}, and this is {RELEASE}"))?;
        let ((kind, pieces), description): ((Kind, u32), _) = postcard::take_from_bytes(rest).map_err(damaged)?;
        let (pieces, jobs) = (pieces as usize, MAX_JOBS.min(pieces as usize));
        Error::require(number < jobs, || format!("there is no job {number} among {jobs}"))?;
        Ok(Job { kind, number, pieces: number * pieces / jobs..(number + 1) * pieces / jobs, description })
    }

    /// Does the job, and encodes its outcome.
    pub fn run<W: Work>(self, progress: Progress) -> Result<Vec<u8>> {
        let work: W = postcard::from_bytes(self.description).map_err(damaged)?;
        postcard::to_vec(&(self.number, work.run(self.pieces, progress)?)).map_err(damaged)
    }
}
