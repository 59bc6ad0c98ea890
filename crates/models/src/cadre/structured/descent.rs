//! What all the stages share: their penalty, their optimiser and how much work they do.

use crate::cadre::problem::Problem;
use hindcause_engine::graph::Tensor;
use hindcause_engine::nn::{Adam, Schedule};

/// A sparsity penalty on sizes in units of noise. It is linear for small ones, and hardly shrinks large ones.
pub(super) fn log_penalty(sizes: Tensor) -> Tensor {
    const SLOPE: f64 = 0.05;
    const KNEE: f64 = 0.3;
    (sizes * (1.0 / KNEE) + 1.0).ln().sum() * (SLOPE * KNEE)
}

pub(super) fn optimiser(rate: f64, steps: usize) -> Adam {
    let schedule = Schedule { warm_up: steps / 20, decay: (steps / 2, steps) };
    Adam { rate, schedule, decay: [0.9, 0.99], max_norm: 10.0, ..Adam::default() }
}

/// The steps of one stage of training. A short series gets fewer, or the networks would learn it by heart.
pub(super) fn stage_length(problem: &Problem) -> usize {
    problem.data.steps().clamp(200, 1000)
}
