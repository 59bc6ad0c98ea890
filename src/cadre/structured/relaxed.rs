//! Lets every same-step weight move while the networks train.
//!
//! Under a wrong graph the drivers take over part of a missing edge, and a search that is given those drivers then
//! finds no need for it. Gradient descent on drivers and weights together gets out of that trap, though it cannot
//! turn an edge round; the search that follows can.

use super::descent::log_penalty;
use crate::cadre::search::Structure;
use crate::graph::Tensor;
use crate::nn::structure::{off_diagonal, polynomial_acyclicity};
use crate::nn::{Array, Parameters, Weights};
use faer::Mat;

/// With more variables, so many of them pin the drivers down that the trap does not arise, and the cost is cubic.
pub(super) const MAX_VARIABLES: usize = 64;
const PREFIX: &str = "relaxed.";
const ACYCLICITY: f64 = 0.3;

pub(super) fn is_on(parameters: &Parameters) -> bool {
    parameters.has(&format!("{PREFIX}b"))
}

pub(super) fn remove(weights: &mut Weights) {
    weights.retain(|name, _| !name.starts_with(PREFIX));
}

/// Starts at the weights of `structure`. They are held as `b = B sd(u) / sd(s)`, where `s` is the effect's noise and
/// `u` what the drivers leave of the cause, so that one learning rate and one penalty suit them all.
pub(super) fn initial_weights(structure: &Structure) -> Weights {
    let variables = structure.order.len();
    let noise_sd: Vec<f64> = structure.equations.iter().map(|equation| equation.variance.sqrt()).collect();
    let (mut weights, mut mixing) = (Mat::zeros(variables, variables), Mat::<f64>::zeros(variables, variables));
    for &effect in &structure.order {
        mixing[(effect, effect)] = noise_sd[effect];
        for (cause, weight) in structure.residual_terms(effect).skip(1).filter(|&(column, _)| column < variables) {
            weights[(effect, cause)] = -weight;
            (0..variables).for_each(|source| mixing[(effect, source)] -= weight * mixing[(cause, source)]);
        }
    }
    let sd: Vec<f64> = mixing.row_iter().map(|row| row.norm_l2()).collect();
    let matrix =
        |entry: &dyn Fn(usize, usize) -> f64| Array::from_fn([1, variables, variables], |[_, i, j]| entry(i, j));
    let start = matrix(&|i, j| weights[(i, j)] * sd[j] / noise_sd[i]);
    let parts = [
        ("b", start.clone()),
        ("start", start),
        ("mixing", matrix(&|i, j| mixing[(i, j)] / sd[i])),
        ("unit", matrix(&|i, j| noise_sd[i] / sd[j])),
    ];
    parts.into_iter().map(|(name, array)| (format!("{PREFIX}{name}"), array)).collect()
}

/// From the noise under the starting weights: the noise under the present ones, the log determinant of the change
/// of variables, and the penalty.
pub(super) fn apply<'g>(parameters: &Parameters<'g>, noise: Tensor<'g>) -> [Tensor<'g>; 3] {
    let fixed = |name: &str| parameters.fixed(&format!("{PREFIX}{name}"));
    let b = off_diagonal(parameters.get(&format!("{PREFIX}b")));
    let log_det = (parameters.graph().identity(b.shape()[1]) - b * fixed("unit")).log_det();
    // The tanh keeps a very strong edge from making the polynomial overflow.
    let penalty = log_penalty(b.abs()) + polynomial_acyclicity(b.tanh()) * ACYCLICITY;
    [noise - (b - fixed("start")).matmul(fixed("mixing").matmul(noise)), log_det, penalty]
}
