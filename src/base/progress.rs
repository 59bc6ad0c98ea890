use super::{Error, Result};
use std::ops::ControlFlow;

/// Told the current activity and the share of the whole job that is done, from 0 to 1.
/// Parts that run side by side report in any order. Returning `Break` cancels the job.
pub type Observer<'a> = &'a (dyn Fn(&str, f64) -> ControlFlow<()> + Sync);

/// One part of a job, which reports its own share to the job's observer.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    observer: Option<Observer<'a>>,
    activity: &'a str,
    start: f64,
    end: f64,
}

impl<'a> Progress<'a> {
    /// A whole job that nobody watches.
    pub const SILENT: Progress<'static> = Progress { observer: None, activity: "", start: 0.0, end: 1.0 };

    /// A whole job.
    pub fn new(observer: Observer<'a>) -> Self {
        Progress { observer: Some(observer), ..Progress::SILENT }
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
