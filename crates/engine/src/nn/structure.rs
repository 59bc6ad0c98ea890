//! Causal structure from Jacobians. Each function takes one matrix a group, as `[effect, cause]`.

use crate::graph::Tensor;
use crate::linalg::{power, prefers_lanes};

/// The Jacobian `after · diag(slopes) · before` of a network with one hidden layer, at every sample.
///
/// `after` is `[1, outputs, hidden]`, `slopes` is `[1, hidden, samples]`, `before` is `[1, hidden, inputs]`, and the
/// result `[samples, outputs, inputs]`. All samples share the outer product of each hidden unit's weights, so this
/// is one large product, not a small one for each sample.
pub fn layer_jacobian<'g>(after: Tensor<'g>, slopes: Tensor<'g>, before: Tensor<'g>) -> Tensor<'g> {
    let (outputs, [_, hidden, samples], inputs) = (after.shape()[1], slopes.shape(), before.shape()[2]);
    let outer = (after.permute([2, 1, 0]) * before.permute([1, 0, 2])).reshape([1, hidden, outputs * inputs]);
    if prefers_lanes(outputs.max(inputs)) {
        outer.t().matmul(slopes).reshape([outputs, inputs, samples]).permute([2, 0, 1])
    } else {
        slopes.t().matmul(outer).reshape([samples, outputs, inputs])
    }
}

/// The graph `I - diag(J) J⁻¹` that a mixing Jacobian implies (CaDRe's Corollary 2.2).
pub fn causal_graph(mixing: Tensor) -> Tensor {
    identity_like(mixing) - mixing.diagonal() * mixing.inverse()
}

/// The Markov network `(I + J)ᵀ (I + J) - I` of a Jacobian.
pub fn markov_network(jacobian: Tensor) -> Tensor {
    let shifted = identity_like(jacobian) + jacobian;
    shifted.t().matmul(shifted) - identity_like(jacobian)
}

/// `tr[(I + A∘A / n)ⁿ] - n` for each group, which is zero exactly when the graph has no cycle.
pub fn polynomial_acyclicity(weights: Tensor) -> Tensor {
    let [groups, n, _] = weights.shape();
    let base = identity_like(weights) + weights.square() * (1.0 / n as f64);
    // The gradient of tr(Mⁿ) is n (Mⁿ⁻¹)ᵀ, so the chain of products needs no backward pass.
    let mut powers = vec![base];
    let mut transposed = if n == 1 { weights.graph().fill(1.0, weights.shape()) } else { base.t() };
    for (i, j) in power::chain((n - 1).max(1)) {
        transposed = powers[j].t().matmul(powers[i].t());
        powers.push(powers[i].matmul(powers[j]));
    }
    let value = (transposed * base).sum_to([groups, 1, 1]) - n as f64;
    value.with_gradient(weights, transposed * weights * 2.0)
}

/// `-ln det(sI - A∘A) + n ln s` for each group. It measures cycles only while the spectral radius of `A∘A` is below `s`.
pub fn log_det_acyclicity(weights: Tensor, s: f64) -> Tensor {
    -(identity_like(weights) - weights.square() * (1.0 / s)).log_det()
}

/// The matrices with zeros on their diagonals.
pub fn off_diagonal(matrices: Tensor) -> Tensor {
    matrices * (1.0 - identity_like(matrices))
}

fn identity_like(matrices: Tensor) -> Tensor {
    matrices.graph().identity(matrices.shape()[1])
}
