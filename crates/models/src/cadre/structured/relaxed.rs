//! Lets every weight of the graph move while the networks train.
//!
//! Under a wrong graph the drivers absorb part of a missing edge, and a search that conditions on those drivers then
//! does not find the edge. Gradient descent on the drivers and the weights together escapes this local optimum. It
//! cannot reverse an edge, but the search that follows can.
//!
//! Weights are held as `b = B sd(u) / sd(s)`, where `s` is the effect's noise and `u` what the drivers leave of the
//! cause, so that one learning rate and one penalty suit them all. A change of `b` acts on `u` alone, so the decoder
//! need not change with it.

use super::descent::log_penalty;
use crate::cadre::constants::RELAXED_ACYCLICITY;
use crate::cadre::search::Rules;
use crate::cadre::structure::Structure;
use faer::{Mat, MatRef};
use hindcause_engine::base::Result;
use hindcause_engine::graph::Tensor;
use hindcause_engine::linalg::dense::{column_scales, regress};
use hindcause_engine::linalg::sequential::Times;
use hindcause_engine::nn::structure::polynomial_acyclicity;
use hindcause_engine::nn::{Array, Parameters, Weights};

const PREFIX: &str = "relaxed.";

pub(super) fn is_on(parameters: &Parameters) -> bool {
    parameters.has(&format!("{PREFIX}same_step"))
}

pub(super) fn remove(weights: &mut Weights) {
    weights.retain(|name, _| !name.starts_with(PREFIX));
}

/// Starts at the weights of `structure`. `past` has the lagged columns of the design, and `z` the drivers at the same steps.
pub(super) fn initial_weights(
    structure: &Structure,
    rules: Rules,
    share_of_penalty: f64,
    past: MatRef<f64>,
    z: MatRef<f64>,
) -> Result<Weights> {
    let (variables, lagged) = (structure.order.len(), past.ncols());
    let noise_sd: Vec<f64> = structure.equations.iter().map(|equation| equation.variance.sqrt()).collect();
    let (mut graph, mut mixing) =
        (Mat::<f64>::zeros(variables, variables + lagged), Mat::<f64>::zeros(variables, variables));
    for &effect in &structure.order {
        mixing[(effect, effect)] = noise_sd[effect];
        for (cause, negated) in structure.residual_terms(effect).skip(1).filter(|term| term.0 < variables + lagged) {
            graph[(effect, cause)] -= negated;
            if cause < variables {
                (0..variables).for_each(|source| mixing[(effect, source)] -= negated * mixing[(cause, source)]);
            }
        }
    }
    let slopes = regress(z, past, 1e-3)?;
    let past_sd = column_scales((past - z.times(&slopes)).as_ref()).into_iter().map(|(_, sd)| sd);
    let sd: Vec<f64> = mixing.row_iter().map(|row| row.norm_l2()).chain(past_sd).collect();

    let mut weights = Weights::new();
    let mut add = |name: &str, rows: usize, columns: usize, entry: &dyn Fn(usize, usize) -> f64| {
        weights.extend(
            (rows * columns > 0)
                .then(|| (format!("{PREFIX}{name}"), Array::from_fn([1, rows, columns], |[_, i, j]| entry(i, j)))),
        );
    };
    for (name, first, columns) in [("same_step", 0, variables), ("lagged", variables, lagged)] {
        for name in [name, &format!("{name}.start")] {
            add(name, variables, columns, &|i, j| graph[(i, first + j)] * sd[first + j] / noise_sd[i]);
        }
        add(&format!("{name}.allowed"), variables, columns, &|i, j| f64::from(rules.allows(first + j, i)));
    }
    add("share_of_penalty", 1, 1, &|_, _| share_of_penalty);
    add("mixing", variables, variables, &|i, j| mixing[(i, j)] / sd[i]);
    add("unit", variables, variables, &|i, j| noise_sd[i] / sd[j]);
    add("past.slopes", lagged, z.ncols(), &|i, k| slopes[(k, i)]);
    add("past.scale", lagged, 1, &|i, _| sd[variables + i].recip());
    Ok(weights)
}

/// From the noise under the starting weights: the noise under the present ones, the log determinant of the change
/// of variables, and the penalty.
pub(super) fn apply<'g>(
    parameters: &Parameters<'g>,
    noise: Tensor<'g>,
    past: Option<Tensor<'g>>,
    z: Tensor<'g>,
) -> [Tensor<'g>; 3] {
    let (free, fixed) = (
        |name: &str| parameters.get(&format!("{PREFIX}{name}")),
        |name: &str| parameters.fixed(&format!("{PREFIX}{name}")),
    );
    let b = free("same_step") * fixed("same_step.allowed");
    let log_det = (parameters.graph().identity(b.shape()[1]) - b * fixed("unit")).log_det();
    // The tanh keeps a very strong edge from making the polynomial overflow.
    let mut penalty =
        log_penalty(b.abs()) * fixed("share_of_penalty") + polynomial_acyclicity(b.tanh()) * RELAXED_ACYCLICITY;
    let mut noise = noise - (b - fixed("same_step.start")).matmul(fixed("mixing").matmul(noise));
    if let Some(past) = past {
        let unexplained = (past - fixed("past.slopes").matmul(z)) * fixed("past.scale");
        let lagged = free("lagged") * fixed("lagged.allowed");
        noise = noise - (lagged - fixed("lagged.start")).matmul(unexplained);
        penalty = penalty + log_penalty(lagged.abs()) * fixed("share_of_penalty");
    }
    [noise, log_det, penalty]
}
