//! Hands out tiles to threads as their stages become ready.
//!
//! A step lasts as little as 100 µs and has dozens of stages, too fine for a rayon job each. So each thread takes
//! one job, and claims tiles through counters. A thread only ever waits for tiles that another is running, so a
//! busy pool slows a step but cannot block it. A tile that panics never finishes, so waiting threads also watch for that.

use crate::base::{Error, Result};
use crate::plan::Stage;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A further thread must save this much work in a step, in rough cycles, to repay waking it.
const WORTH_A_THREAD: usize = 150_000;

/// Kept a cache line apart, so that threads in different stages do not disturb each other.
#[repr(align(64))]
struct Counters {
    tiles: usize,
    needs: usize,
    followers: Vec<usize>,
    unfinished_needs: AtomicUsize,
    claimed: AtomicUsize,
    finished: AtomicUsize,
}

pub(super) struct Schedule {
    stages: Vec<Counters>,
    useful_threads: usize,
    /// The message of the first tile that panicked.
    panic: OnceLock<String>,
}

type Job<'a, W> = &'a (dyn Fn(&mut W, usize, usize) + Sync);

impl Schedule {
    pub fn new(stages: &[Stage]) -> Schedule {
        let mut longest_chain: Vec<usize> = Vec::new();
        for stage in stages {
            longest_chain.push(
                stage.work / stage.tiles + stage.after.iter().map(|&earlier| longest_chain[earlier]).max().unwrap_or(0),
            );
        }
        let (serial, total) =
            (longest_chain.into_iter().max().unwrap_or(1), stages.iter().map(|stage| stage.work).sum::<usize>());
        let useful_threads =
            (1 + total.saturating_sub(serial) / WORTH_A_THREAD).min(total.div_ceil(serial.max(1))).max(1);
        let counters = |(index, stage): (usize, &Stage)| Counters {
            tiles: stage.tiles,
            needs: stage.after.len(),
            followers: (0..stages.len()).filter(|&later| stages[later].after.contains(&index)).collect(),
            unfinished_needs: AtomicUsize::new(0),
            claimed: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
        };
        Schedule { stages: stages.iter().enumerate().map(counters).collect(), useful_threads, panic: OnceLock::new() }
    }

    pub fn useful_threads(&self) -> usize {
        self.useful_threads
    }

    /// Calls `job(worker, stage, tile)` for every tile, `steps` times over. Once a job has panicked, no further step
    /// starts, in this call or in a later one.
    pub fn run<W: Send>(&mut self, steps: usize, workers: &mut [W], job: Job<W>) -> Result<()> {
        if let [worker] = workers {
            return self.repeat(steps, |schedule| schedule.catch_panic(|| schedule.work_alone(worker, job)));
        }
        let step = |schedule: &mut Schedule| {
            for stage in &mut schedule.stages {
                (*stage.unfinished_needs.get_mut(), *stage.claimed.get_mut(), *stage.finished.get_mut()) =
                    (stage.needs, 0, 0);
            }
            schedule.spread(workers, job);
        };
        // Enter the pool once, not once a step.
        rayon::join(|| self.repeat(steps, step), || ()).0
    }

    fn repeat(&mut self, steps: usize, mut step: impl FnMut(&mut Schedule)) -> Result<()> {
        for _ in 0..steps {
            self.outcome()?;
            step(self);
        }
        self.outcome()
    }

    fn outcome(&self) -> Result<()> {
        self.panic.get().map_or(Ok(()), |message| Err(bug(message)))
    }

    fn catch_panic(&self, tiles: impl FnOnce()) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(tiles)) {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            self.panic.get_or_init(|| message.unwrap_or("a tile panicked").to_owned());
        }
    }

    fn work_alone<W>(&self, worker: &mut W, job: Job<W>) {
        for (index, stage) in self.stages.iter().enumerate() {
            (0..stage.tiles).for_each(|tile| job(worker, index, tile));
        }
    }

    fn spread<W: Send>(&self, workers: &mut [W], job: Job<W>) {
        if let [worker] = workers {
            return self.catch_panic(|| self.work(worker, job));
        }
        let (left, right) = workers.split_at_mut(workers.len() / 2);
        rayon::join(|| self.spread(left, job), || self.spread(right, job));
    }

    fn work<W>(&self, worker: &mut W, job: Job<W>) {
        let exhausted = |stage: &Counters| stage.claimed.load(Ordering::Relaxed) >= stage.tiles;
        let (mut first_open, mut idle_rounds) = (0, 0u32);
        while first_open < self.stages.len() {
            let ready = |&index: &usize| {
                self.stages[index].unfinished_needs.load(Ordering::Acquire) == 0 && !exhausted(&self.stages[index])
            };
            if let Some(index) = (first_open..self.stages.len()).find(ready) {
                let stage = &self.stages[index];
                let tile = stage.claimed.fetch_add(1, Ordering::Relaxed);
                if tile < stage.tiles {
                    job(worker, index, tile);
                    if stage.finished.fetch_add(1, Ordering::AcqRel) + 1 == stage.tiles {
                        stage
                            .followers
                            .iter()
                            .for_each(|&later| _ = self.stages[later].unfinished_needs.fetch_sub(1, Ordering::AcqRel));
                    }
                }
                idle_rounds = 0;
            } else if idle_rounds < 200 {
                idle_rounds += 1;
                (0..4).for_each(|_| std::hint::spin_loop());
            } else if self.panic.get().is_some() {
                return;
            } else {
                std::thread::yield_now();
            }
            first_open += self.stages[first_open..].iter().take_while(|stage| exhausted(stage)).count();
        }
    }
}

pub(super) fn bug(cause: impl Display) -> Error {
    Error::Device(format!("a bug in hindcause stopped the CPU back end: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    #[test]
    fn a_panic_in_a_tile_is_an_error_and_releases_the_other_threads() {
        for threads in [1, 2, 4] {
            let stage = |after| Stage { tiles: threads, groups: 1, kernels: Vec::new(), last: None, after, work: 1 };
            let mut schedule = Schedule::new(&[stage(vec![]), stage(vec![0])]);
            // Every thread takes a tile of the first stage, so all but one are left waiting for the second.
            let all_started = Barrier::new(threads);
            let job = |tiles_run: &mut usize, stage: usize, tile: usize| {
                *tiles_run += 1;
                all_started.wait();
                assert!(tile > 0, "tile {tile} of stage {stage} broke");
            };
            let (pool, mut tiles_run) =
                (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), vec![0; threads]);
            for _ in 0..2 {
                let error = pool.install(|| schedule.run(3, &mut tiles_run, &job)).unwrap_err();
                assert!(error.to_string().ends_with("tile 0 of stage 0 broke"), "{error}");
                assert_eq!(tiles_run, vec![1; threads]);
            }
        }
    }
}
