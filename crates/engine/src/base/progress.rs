use super::random::Rng;
use super::{Checkpoint, Error, Result, Slot};
use rayon::prelude::*;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Told the current activity and the share of the whole job that is done, from 0 to 1.
/// Parts that run side by side report in any order. Returning `Break` cancels the job.
pub type Observer<'a> = &'a (dyn Fn(&str, f64) -> ControlFlow<()> + Sync);

/// One part of a job, which reports its own share to the job's observer.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    observer: Option<Observer<'a>>,
    checkpoint: Option<&'a Checkpoint>,
    executor: Option<Executor<'a>>,
    /// Tells apart jobs that share their random numbers.
    branch: u64,
    activity: &'a str,
    start: f64,
    end: f64,
}

impl<'a> Progress<'a> {
    /// A whole job that nobody watches.
    pub const SILENT: Progress<'static> =
        Progress { observer: None, checkpoint: None, executor: None, branch: 0, activity: "", start: 0.0, end: 1.0 };

    /// A whole job.
    pub fn new(observer: Observer<'a>) -> Self {
        Progress { observer: Some(observer), ..Progress::SILENT }
    }

    /// The same job, which records its work in a checkpoint, and skips what that holds already.
    pub fn keeping(self, checkpoint: &'a Checkpoint) -> Self {
        Progress { checkpoint: Some(checkpoint), ..self }
    }

    /// The same job, whose restarts and bootstrap replicates are run by an executor. They are then not checkpointed.
    pub fn sharing(self, executor: Executor<'a>) -> Self {
        Progress { executor: Some(executor), ..self }
    }

    pub(super) fn executor(self) -> Option<Executor<'a>> {
        self.executor
    }

    /// Runs pieces of equal size on the current pool, each as the next part of this job when it starts.
    #[doc(hidden)]
    pub fn side_by_side<T: Send>(
        self,
        pieces: Range<usize>,
        run: impl Fn(usize, Progress) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (count, started) = (pieces.len() as f64, AtomicUsize::new(0));
        let piece = |number| {
            let place = started.fetch_add(1, Ordering::Relaxed) as f64;
            run(number, self.part(place / count, (place + 1.0) / count))
        };
        pieces.into_par_iter().map(piece).collect()
    }

    /// For the inside of a piece of work that is recorded as a whole.
    #[doc(hidden)]
    pub fn keeping_nothing(self) -> Self {
        Progress { checkpoint: None, ..self }
    }

    /// One of several jobs that share their random numbers.
    #[doc(hidden)]
    pub fn branch(self, number: usize) -> Self {
        Progress { branch: Rng::new(self.branch ^ number as u64).bits(), ..self }
    }

    /// For the work that is about to use this stream of random numbers, which no other work shares.
    #[doc(hidden)]
    pub fn slot(self, rng: &Rng) -> Slot<'a> {
        Slot(self.checkpoint.map(|checkpoint| (checkpoint, rng.clone().bits() ^ self.branch)))
    }

    /// The part of this job between two of its shares.
    pub fn part(self, start: f64, end: f64) -> Self {
        Progress { start: self.at(start), end: self.at(end), ..self }
    }

    /// The same part, under another description.
    pub fn doing(self, activity: &'a str) -> Self {
        Progress { activity, ..self }
    }

    /// Reports the share of this part that is done.
    pub fn report(&self, share: f64) -> Result<()> {
        match self.observer.map(|observer| observer(self.activity, self.at(share))) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    fn at(&self, share: f64) -> f64 {
        self.start + share * (self.end - self.start)
    }
}

/// Given some work and a count, returns in order what [`jobs::run`](hindcause_models::jobs::run) gives for that work and each
/// number below the count, wherever that was computed. It should report its progress, which tells it of cancellation.
pub type Executor<'a> = &'a (dyn Fn(&[u8], usize, Progress) -> Result<Vec<Vec<u8>>> + Sync);
