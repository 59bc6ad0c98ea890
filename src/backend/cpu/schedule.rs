//! Hands out tiles to threads as their stages become ready.
//!
//! A step lasts as little as 100 µs and has dozens of stages, too fine for a rayon job each. So each thread takes
//! one job, and claims tiles through counters. A thread only ever waits for tiles that another is running, so a
//! busy pool slows a step but cannot block it.

use crate::plan::Stage;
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
        Schedule { stages: stages.iter().enumerate().map(counters).collect(), useful_threads }
    }

    pub fn useful_threads(&self) -> usize {
        self.useful_threads
    }

    /// Calls `job(worker, stage, tile)` for every tile, `steps` times over.
    pub fn run<W: Send>(&mut self, steps: usize, workers: &mut [W], job: Job<W>) {
        if let [worker] = workers {
            for _ in 0..steps {
                for (index, stage) in self.stages.iter().enumerate() {
                    (0..stage.tiles).for_each(|tile| job(worker, index, tile));
                }
            }
            return;
        }
        let all_steps = || {
            for _ in 0..steps {
                for stage in &mut self.stages {
                    (*stage.unfinished_needs.get_mut(), *stage.claimed.get_mut(), *stage.finished.get_mut()) =
                        (stage.needs, 0, 0);
                }
                self.spread(workers, job);
            }
        };
        // Enter the pool once, not once a step.
        rayon::join(all_steps, || ());
    }

    fn spread<W: Send>(&self, workers: &mut [W], job: Job<W>) {
        if let [worker] = workers {
            return self.work(worker, job);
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
            } else {
                std::thread::yield_now();
            }
            first_open += self.stages[first_open..].iter().take_while(|stage| exhausted(stage)).count();
        }
    }
}
