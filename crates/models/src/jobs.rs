//! The far end of an [`Executor`](hindcause_engine::base::Executor): restarts and bootstrap replicates, run in any process.

use crate::{cadre, slcd};
use hindcause_engine::base::work::{Job, Kind};
use hindcause_engine::base::{Progress, Result};

/// Runs one job of some work, on the threads of the current rayon pool. A job holds its data, settings and seed and
/// changes nothing else, so one that was lost can be run again. It must come from the same release.
pub fn run(work: &[u8], number: usize, progress: Progress) -> Result<Vec<u8>> {
    let job = Job::new(work, number)?;
    match job.kind {
        Kind::CadreStarts => job.run::<cadre::Starts>(progress),
        Kind::CadreReplicates => job.run::<cadre::Replicates>(progress),
        Kind::SlcdStarts => job.run::<slcd::smoothed::Starts>(progress),
    }
}
