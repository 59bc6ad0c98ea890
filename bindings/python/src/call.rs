//! Runs work on threads of our own, while the calling thread waits without the GIL. That thread alone runs the user's
//! code (signal handlers, the progress callback, the executor), so their exceptions arrive where Python expects them.

use crate::error::{exception, refusal};
use hindcause::base::Progress;
use hindcause::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How often signals are looked for, and progress is passed on.
const TICK: Duration = Duration::from_millis(50);
/// Work that has not noticed its cancellation after this long is left to end by itself.
const GRACE: Duration = Duration::from_millis(300);

/// The pool of the latest call, after the process that started it and the number of threads that were asked for. It is
/// locked only under the GIL, so never during a fork.
static IDLE: Mutex<Option<((u32, usize), ThreadPool)>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How to run one call.
pub struct Call<'py> {
    pub py: Python<'py>,
    /// 0 for one to each core.
    threads: usize,
    progress: Option<Bound<'py, PyAny>>,
    /// Given some work and a count, it yields each job's number and result, in any order.
    share: Option<Bound<'py, PyAny>>,
    pub watch: Arc<Watch>,
}

/// From a `hindcause._call.Call`.
impl<'py> FromPyObject<'_, 'py> for Call<'py> {
    type Error = PyErr;

    fn extract(call: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (threads, progress, share) = call.extract()?;
        Ok(Call { py: call.py(), threads, progress, share, watch: Arc::default() })
    }
}

/// What the work and the waiting thread share.
#[derive(Default)]
pub struct Watch {
    is_stopped: AtomicBool,
    /// The activity, and the greatest share so far.
    latest: Mutex<(String, f64)>,
}

impl Watch {
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    fn note(&self, activity: &str, share: f64) -> ControlFlow<()> {
        let mut latest = lock(&self.latest);
        if share >= latest.1 {
            latest.1 = share;
            if !activity.is_empty() {
                activity.clone_into(&mut latest.0);
            }
        }
        if self.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

enum Message<T> {
    /// Some work, its number of jobs, and where their results go.
    Share(Vec<u8>, usize, Sender<(usize, Vec<u8>)>),
    Done(std::thread::Result<Result<T>>),
}

impl Call<'_> {
    /// Runs work that can be cancelled.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce(Progress) -> Result<T> + Send + 'static) -> PyResult<T> {
        let (sender, mut messages) = channel();
        let (watch, is_shared) = (self.watch.clone(), self.share.is_some());
        let whole = move || {
            let observer = |activity: &str, share| watch.note(activity, share);
            let executor = |work: &[u8], count, progress: Progress| gather(&sender, work, count, progress);
            let progress = Progress::new(&observer);
            let progress = if is_shared { progress.sharing(&executor) } else { progress };
            // Nobody listens after a cancellation.
            let _ = sender.send(Message::Done(catch_unwind(AssertUnwindSafe(|| work(progress)))));
        };
        let outcome = self.with_pool(|pool| {
            pool.spawn(whole);
            self.wait(&mut messages).inspect_err(|_| {
                self.watch.is_stopped.store(true, Ordering::Relaxed);
                self.receive(&mut messages, GRACE);
            })
        })?;
        outcome.map_err(exception)
    }

    /// Runs short work, which may borrow.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> PyResult<T> {
        self.with_pool(|pool| Ok(self.py.detach(|| pool.install(work))))
    }

    /// No two calls share a pool, since one may wait for the other. After a failure it may still be busy.
    fn with_pool<T>(&self, work: impl FnOnce(&ThreadPool) -> PyResult<T>) -> PyResult<T> {
        let (key, idle) = ((std::process::id(), self.threads), lock(&IDLE).take());
        let pool = match idle {
            Some((own, pool)) if own == key => pool,
            other => {
                // The threads of a pool from before a fork do not exist, and cannot be told to end.
                std::mem::forget(other.filter(|((process, _), _)| *process != key.0));
                let pool = ThreadPoolBuilder::new().num_threads(self.threads).build();
                pool.map_err(|cause| refusal(format!("cannot start the threads: {cause}")))?
            }
        };
        let outcome = work(&pool)?;
        *lock(&IDLE) = Some((key, pool));
        Ok(outcome)
    }

    fn receive<T: Send>(&self, messages: &mut Receiver<T>, patience: Duration) -> Option<T> {
        self.py.detach(move || Receiver::recv_timeout(&*{ messages }, patience).ok())
    }

    fn wait<T: Send>(&self, messages: &mut Receiver<Message<T>>) -> PyResult<Result<T>> {
        loop {
            match self.receive(messages, TICK) {
                Some(Message::Done(outcome)) => {
                    let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
                    if outcome.is_ok() {
                        self.tick()?;
                    }
                    return Ok(outcome);
                }
                Some(Message::Share(work, count, results)) => {
                    let share = self.share.as_ref().expect("only then is work shared");
                    let jobs = share.call1((PyBytes::new(self.py, &work), count))?;
                    let passed = jobs.try_iter()?.try_for_each(|job| {
                        // The work has failed if it no longer listens, and says so next.
                        let _ = results.send(job?.extract()?);
                        self.tick()
                    });
                    // This cancels the jobs that are left.
                    passed.and(jobs.call_method0("close"))?;
                }
                None => self.tick()?,
            }
        }
    }

    fn tick(&self) -> PyResult<()> {
        self.py.check_signals()?;
        if let Some(progress) = &self.progress {
            let latest = lock(&self.watch.latest).clone();
            progress.call1(latest)?;
        }
        Ok(())
    }
}

/// The library's executor, which has the waiting thread hand out the jobs.
fn gather<T>(caller: &Sender<Message<T>>, work: &[u8], count: usize, progress: Progress) -> Result<Vec<Vec<u8>>> {
    let ((sender, arrivals), mut results) = (channel(), vec![Vec::new(); count]);
    caller.send(Message::Share(work.to_vec(), count, sender)).map_err(|_| Error::Cancelled)?;
    for done in 0..count {
        progress.report(done as f64 / count as f64)?;
        let (number, result) = arrivals.recv().map_err(|_| Error::Cancelled)?;
        results[number] = result;
    }
    Ok(results)
}
