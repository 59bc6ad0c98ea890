//! The training loop.

use crate::backend::Device;
use crate::base::random::MAX_EXACT;
use crate::base::{Error, Progress, Result};
use crate::graph::{Program, Variable};
use crate::nn::{Adam, Weights};

/// Steps between two reports of progress.
const REPORT_EVERY: usize = 50;

/// How a run of training went.
#[derive(Clone, Debug, Default, PartialEq)]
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
}

/// Runs a program that [`Adam::minimise`] completed, and copies the weights that it uses back into `weights`.
pub fn train(
    program: &Program,
    steps: usize,
    weights: &mut Weights,
    device: Device,
    progress: Progress,
) -> Result<Training> {
    Error::require(steps <= MAX_EXACT, || format!("at most {MAX_EXACT} steps can be run, not {steps}"))?;
    let mut backend = device.backend(program)?;
    let mut training = Training::default();
    while training.steps < steps {
        progress.report(training.steps as f64 / steps as f64)?;
        let run = REPORT_EVERY.min(steps - training.steps);
        backend.write(Adam::LOSS_SUM, &[0.0])?;
        backend.run(run)?;
        let skipped = backend.read(Adam::SKIPPED)?[0] as usize;
        let counted = run - (skipped - training.skipped);
        if counted > 0 {
            training.curve.push(f64::from(backend.read(Adam::LOSS_SUM)?[0]) / counted as f64);
        } else if run == REPORT_EVERY || training.curve.is_empty() {
            let cause = "a matrix was singular or the loss was not finite";
            return Err(Error::Numerical(format!(
                "training broke down at step {}: for {run} steps in a row {cause}",
                training.steps
            )));
        }
        (training.steps, training.skipped) = (training.steps + run, skipped);
    }
    for (name, array) in weights {
        if Variable::find(program.variables(), name).is_ok() {
            array.values = backend.read(name)?;
        }
    }
    Ok(training)
}
