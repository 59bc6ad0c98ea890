//! The training loop.

use crate::backend::{AnyBackend, Device};
use crate::base::random::MAX_EXACT;
use crate::base::{Error, Progress, Result, Slot};
use crate::graph::{Program, Variable};
use crate::nn::{Adam, Weights};
use std::time::{Duration, Instant};

/// Steps between two reports of progress.
const REPORT_EVERY: usize = 50;
const CHECKPOINT_EVERY: Duration = Duration::from_secs(10);

/// How a run of training went.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Training {
    /// The mean loss of each run of 50 steps in which some step counted.
    pub curve: Vec<f64>,
    /// All steps.
    pub steps: usize,
    /// The steps that changed nothing, because a matrix was singular or the loss was not finite.
    pub skipped: usize,
}

impl Training {
    /// The mean of the last `runs` points of the curve.
    pub fn mean_loss(&self, runs: usize) -> f64 {
        self.curve.iter().rev().take(runs).sum::<f64>() / runs.min(self.curve.len()) as f64
    }

    /// Continues this record with a later one.
    pub fn extend(&mut self, later: Training) {
        self.curve.extend(later.curve);
        self.steps += later.steps;
        self.skipped += later.skipped;
    }

    /// Takes some steps.
    fn run(&mut self, backend: &mut AnyBackend, steps: usize) -> Result<()> {
        backend.write(Adam::LOSS_SUM, &[0.0])?;
        backend.run(steps)?;
        let skipped = backend.read(Adam::SKIPPED)?[0] as usize;
        let counted = steps - (skipped - self.skipped);
        if counted > 0 {
            self.curve.push(f64::from(backend.read(Adam::LOSS_SUM)?[0]) / counted as f64);
        } else if steps == REPORT_EVERY || self.curve.is_empty() {
            let cause = "a matrix was singular or the loss was not finite";
            return Err(Error::Numerical(format!(
                "training broke down at step {}: for {steps} steps in a row {cause}",
                self.steps
            )));
        }
        (self.steps, self.skipped) = (self.steps + steps, skipped);
        Ok(())
    }
}

/// Runs a program that [`Adam::minimise`] completed, and copies the weights that it uses back into `weights`.
pub fn train(
    program: &Program,
    steps: usize,
    weights: &mut Weights,
    device: Device,
    progress: Progress,
) -> Result<Training> {
    train_in(Slot::default(), program, steps, weights, device, progress)
}

/// The same, going on from what the slot holds, and leaving there how far it came.
#[doc(hidden)]
pub fn train_in(
    slot: Slot,
    program: &Program,
    steps: usize,
    weights: &mut Weights,
    device: Device,
    progress: Progress,
) -> Result<Training> {
    Error::require(steps <= MAX_EXACT, || format!("at most {MAX_EXACT} steps can be run, not {steps}"))?;
    let mut backend = device.backend(program)?;
    let (mut training, state): (Training, Vec<(String, Vec<f32>)>) = slot.load()?.unwrap_or_default();
    state.iter().try_for_each(|(name, values)| backend.write(name, values))?;
    let save = |training: &Training, backend: &AnyBackend| {
        let is_needed = |name: &&String| weights.contains_key(*name) || training.steps < steps && Adam::owns(name);
        let names =
            program.variables().iter().map(|variable| &variable.name).filter(|_| slot.is_kept()).filter(is_needed);
        slot.store(&(training, names.map(|name| Ok((name, backend.read(name)?))).collect::<Result<Vec<_>>>()?))
    };
    let mut saved = Instant::now();
    while training.steps < steps {
        let verdict = progress.report(training.steps as f64 / steps as f64);
        if verdict.is_err() || saved.elapsed() > CHECKPOINT_EVERY {
            save(&training, &backend)?;
            saved = Instant::now();
        }
        verdict?;
        training.run(&mut backend, REPORT_EVERY.min(steps - training.steps))?;
    }
    save(&training, &backend)?;
    for (name, array) in weights {
        if Variable::find(program.variables(), name).is_ok() {
            array.values = backend.read(name)?;
        }
    }
    Ok(training)
}
