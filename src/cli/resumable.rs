//! Runs a fit so that Ctrl-C, a request to terminate or a crash loses little of it.

use super::console::{Console, to_stderr};
use hindcause_engine::base::{Checkpoint, Error, Progress, Result};
use hindcause_report::CheckpointFile;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const SAVE_EVERY: Duration = Duration::from_secs(30);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) fn run<T>(
    file: &CheckpointFile,
    checkpoint: &Checkpoint,
    console: &Console,
    job: impl FnOnce(Progress) -> Result<T>,
) -> Result<T> {
    // This fails only if a handler is in place already, and the saves on the clock still happen then.
    let _ = ctrlc::set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
    });
    let saved = Mutex::new(Instant::now());
    let watch = || {
        if let Some(mut saved) = saved.try_lock().ok().filter(|saved| saved.elapsed() > SAVE_EVERY) {
            // The fit itself can still succeed.
            file.save(checkpoint).unwrap_or_else(|cause| to_stderr(&format!("warning: {cause}")));
            *saved = Instant::now();
        }
        if IS_INTERRUPTED.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let outcome = console.with_watched_bar(watch, |progress| job(progress.keeping(checkpoint)));
    if matches!(outcome, Err(Error::Cancelled)) {
        file.save(checkpoint)?;
        to_stderr(&format!(
            "The work so far is in {}. Add --resume to the same command to go on.",
            file.path().display()
        ));
    }
    outcome
}
