//! What the program says while it works.

use hindcause_engine::base::{Error, Progress, Result};
use hindcause_series::Warning;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;

pub(super) struct Console {
    pub quiet: bool,
}

/// `eprintln!` would panic when standard error is closed.
pub(super) fn to_stderr(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// A reader that has gone away, as after `| head`, is no failure.
pub(super) fn to_stdout(line: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{line}") {
        Err(source) if source.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Write { path: "standard output".into(), source })
        }
        _ => Ok(()),
    }
}

impl Console {
    pub fn warn(&self, warnings: &[Warning]) {
        warnings.iter().for_each(|warning| to_stderr(&format!("warning: {} [{}]", warning.message, warning.code)));
    }

    pub fn say(&self, line: &str) -> Result<()> {
        if self.quiet { Ok(()) } else { to_stdout(line) }
    }

    /// The warnings, and then how the data were prepared.
    pub fn tell(&self, warnings: &[Warning], steps: &[String]) -> Result<()> {
        self.warn(warnings);
        steps.iter().try_for_each(|step| self.say(step))
    }

    /// Runs a job under a progress bar, which shows only on a terminal.
    pub fn with_bar<T>(&self, job: impl FnOnce(Progress) -> T) -> T {
        self.with_watched_bar(|| ControlFlow::Continue(()), job)
    }

    /// The same, with `watch` called at each report of progress. It may cancel the job.
    pub fn with_watched_bar<T>(
        &self,
        watch: impl Fn() -> ControlFlow<()> + Sync,
        job: impl FnOnce(Progress) -> T,
    ) -> T {
        const LENGTH: u64 = 1000;
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new(LENGTH) };
        bar.set_style(
            ProgressStyle::with_template("{bar:30} {percent:>3}%  {msg} ({elapsed}, about {eta} left)")
                .expect("the template is valid"),
        );
        let outcome = job(Progress::new(&|activity, share| {
            let position = (share * LENGTH as f64) as u64;
            if position >= bar.position() {
                bar.set_position(position);
                if !activity.is_empty() && activity != bar.message() {
                    bar.set_message(activity.to_owned());
                }
            }
            watch()
        }));
        bar.finish_and_clear();
        outcome
    }
}
