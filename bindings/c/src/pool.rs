//! The threads that work runs on, and how the calling thread watches them.

use super::pointers::create;
use super::status::{Outcome, bad_input, catch, guard, hc_status};
use hindcause::Error;
use hindcause::base::Progress;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::mem::MaybeUninit;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

/// As on the command line.
const MAX_THREADS: usize = 1024;
const REPORT_EVERY: Duration = Duration::from_millis(50);

/// Threads to work on. Results do not depend on their number.
///
/// A call that takes a pool also takes NULL. It then starts a thread for each core, and ends them before it returns.
pub struct hc_pool {
    threads: ThreadPool,
    /// Dropped second, when the threads have been told to end.
    _joined: Joined,
}

#[derive(Default)]
struct Joined(Vec<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl hc_pool {
    fn new(count: usize) -> Outcome<hc_pool> {
        if count > MAX_THREADS {
            return Err(bad_input(format!("a pool has at most {MAX_THREADS} threads, not {count}")));
        }
        let mut joined = Joined::default();
        let spawn = |thread: rayon::ThreadBuilder| {
            std::thread::Builder::new().name("hindcause".into()).spawn(|| thread.run()).map(|own| joined.0.push(own))
        };
        let threads = ThreadPoolBuilder::new().num_threads(count).spawn_handler(spawn).build();
        let threads = threads.map_err(|cause| bad_input(format!("cannot start the threads: {cause}")))?;
        Ok(hc_pool { threads, _joined: joined })
    }
}

fn with_threads<T>(pool: Option<&hc_pool>, job: impl FnOnce(&ThreadPool) -> Outcome<T>) -> Outcome<T> {
    match pool {
        Some(pool) => job(&pool.threads),
        None => job(&hc_pool::new(0)?.threads),
    }
}

/// Whatever may use rayon must run through here or `watch`, or it would start the global pool, which never ends.
pub(crate) fn run<T: Send>(pool: Option<&hc_pool>, job: impl FnOnce() -> hindcause::Result<T> + Send) -> Outcome<T> {
    with_threads(pool, |threads| Ok(threads.install(job)?))
}

/// What a job and the thread that waits for it tell each other.
struct Board<T> {
    activity: String,
    share: f64,
    verdict: ControlFlow<()>,
    outcome: Option<Outcome<T>>,
}

/// Runs a job, while this thread tells `observer` how far it has come. The job never waits for the observer.
pub(crate) fn watch<T: Send>(
    pool: Option<&hc_pool>,
    observer: impl Fn(&str, f64) -> ControlFlow<()>,
    job: impl FnOnce(Progress) -> hindcause::Result<T> + Send,
) -> Outcome<T> {
    if observer("", 0.0).is_break() {
        return Err(Error::Cancelled.into());
    }
    let board = Board { activity: String::new(), share: 0.0, verdict: ControlFlow::Continue(()), outcome: None };
    let (board, ended) = (Mutex::new(board), Condvar::new());
    let look = || -> MutexGuard<Board<T>> { board.lock().unwrap_or_else(PoisonError::into_inner) };
    let post = |activity: &str, share: f64| {
        let mut board = look();
        // Parts that run side by side report in any order.
        if share >= board.share && !activity.is_empty() {
            board.share = share.min(1.0);
            activity.clone_into(&mut board.activity);
        }
        board.verdict
    };
    let wait = || loop {
        let waited = ended.wait_timeout_while(look(), REPORT_EVERY, |board| board.outcome.is_none());
        let mut board = waited.unwrap_or_else(PoisonError::into_inner).0;
        let (activity, share, verdict, outcome) =
            (board.activity.clone(), board.share, board.verdict, board.outcome.take());
        drop(board);
        match outcome {
            Some(Ok(_)) if verdict.is_break() || observer(&activity, 1.0).is_break() => {
                return Err(Error::Cancelled.into());
            }
            Some(outcome) => return outcome,
            None if verdict.is_continue() && observer(&activity, share).is_break() => {
                look().verdict = ControlFlow::Break(());
            }
            None => (),
        }
    };
    with_threads(pool, |threads| {
        threads.in_place_scope(|scope| {
            scope.spawn(|_| {
                let outcome = catch(|| Ok(job(Progress::new(&post))?));
                look().outcome = Some(outcome);
                ended.notify_one();
            });
            wait()
        })
    })
}

/// Starts from 1 to 1024 threads, or with 0 one for each core. They sleep while no call uses them.
#[unsafe(no_mangle)]
pub extern "C" fn hc_pool_new(threads: usize, out: Option<&mut MaybeUninit<Option<Box<hc_pool>>>>) -> hc_status {
    create(out, || hc_pool::new(threads))
}

/// Returns once the threads have ended. Like every `_free`, it does nothing with NULL.
#[unsafe(no_mangle)]
pub extern "C" fn hc_pool_free(pool: Option<Box<hc_pool>>) {
    drop(pool);
}

/// Panics on a thread of the pool, as a bug in a fit would, so that you can test how your program takes
/// `HC_ERROR_PANIC`. Like any panic, it prints a line to standard error.
#[unsafe(no_mangle)]
pub extern "C" fn hc_pool_test_panic(pool: Option<&hc_pool>) -> hc_status {
    guard(|| run(pool, || panic!("this panic was asked for")))
}
