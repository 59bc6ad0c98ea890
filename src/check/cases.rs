//! One table of small graphs, which drives the parity and the derivative checks.

use super::Inputs;
use hindcause_engine::autodiff::{grad, jacobian, jvp};
use hindcause_engine::base::Shape;
use hindcause_engine::base::random::{Distribution, Rng};
use hindcause_engine::graph::{Tensor, Unary};
use hindcause_engine::nn::structure::{
    causal_graph, layer_jacobian, log_det_acyclicity, markov_network, polynomial_acyclicity,
};
use hindcause_engine::nn::{Activation, Dense, Flow, Mlp, Noise};

/// Builds a graph at about the given sizes.
pub type Case = for<'g> fn(&Inputs<'g>, Shape) -> Tensor<'g>;

/// Well conditioned, but with the large entries off the diagonal, so that every column needs a pivot.
fn invertible<'g>(inputs: &Inputs<'g>, [groups, n, _]: Shape) -> Tensor<'g> {
    let shifted = (0..n * n).map(|at| f64::from((at / n + 1) % n == at % n)).collect();
    inputs.normal([groups, n, n]).tanh() * (0.3 / (n as f64).sqrt())
        + inputs.graph.variable_from("shifted", [1, n, n], shifted)
}

/// With the groups innermost in memory.
fn in_lanes<'g>(inputs: &Inputs<'g>, [groups, rows, columns]: Shape) -> Tensor<'g> {
    inputs.normal([rows, columns, groups]).permute([2, 0, 1])
}

/// A network with random weights. `sizes` runs from the inputs to the outputs.
pub fn network<'g>(inputs: &Inputs<'g>, groups: usize, sizes: &[usize], activation: Activation) -> Mlp<'g> {
    let dense = |pair: &[usize]| Dense {
        weight: inputs.normal([groups, pair[1], pair[0]]) / (pair[0] as f64).sqrt(),
        bias: inputs.normal([groups, pair[1], 1]) * 0.3,
    };
    let mut hidden: Vec<_> = sizes.windows(2).map(dense).collect();
    Mlp { output: hidden.pop().expect("there are inputs and outputs"), hidden, activation }
}

fn flow<'g>(inputs: &Inputs<'g>, [groups, width, samples]: Shape, activation: Activation) -> Tensor<'g> {
    let flow = Flow::new(&network(inputs, groups, &[3, width, width, 1], activation), inputs.normal([1, 3, samples]));
    flow.noise.concat(1, &[flow.slopes])
}

/// Every operation, and every way in which the planner fuses or lays them out.
pub const CASES: &[(&str, Case)] = &[
    ("exp", |x, shape| x.normal(shape).exp()),
    ("ln", |x, shape| (x.normal(shape).square() + 1.5).ln()),
    ("tanh", |x, shape| x.normal(shape).tanh()),
    ("sqrt", |x, shape| (x.normal(shape).square() + 0.5).sqrt()),
    ("abs", |x, shape| x.normal(shape).abs()),
    ("cosine", |x, shape| (x.normal(shape) * 0.125).unary(Unary::CosTurns)),
    ("leaky", |x, shape| x.normal(shape).leaky(0.2)),
    ("gate", |x, shape| x.normal(shape).gate(x.normal(shape), -0.5)),
    ("select", |x, [g, r, c]| x.normal([g, 1, c]).select(x.normal([g, r, c]).tanh(), x.normal([1, r, 1]))),
    ("broadcasts", |x, [g, r, c]| {
        (x.normal([g, 1, 1]) * x.normal([1, r, c]) - x.normal([g, r, 1])) / x.normal([1, 1, c]).exp()
    }),
    ("a long expression", |x, shape| {
        (0..30).fold(x.normal(shape), |sum, _| (sum * 0.5 + x.normal(shape) * 0.25).tanh())
    }),
    ("mixed layouts", |x, [g, r, c]| in_lanes(x, [g, r, c]) * x.normal([g, c, r]).t() + x.normal([g, r, c])),
    ("permute and reshape", |x, [g, r, c]| {
        x.normal([g, r, c]).permute([1, 2, 0]).reshape([c, g, r]).tanh().reshape([1, r * c, g])
    }),
    ("slices", |x, [g, r, c]| {
        x.normal([g + 2, r + 1, c + 3]).exp().slice(0, 1..g + 1).rows(1..r + 1).columns(2..c + 2)
    }),
    ("concat groups", |x, shape| x.normal(shape).concat(0, &[x.normal(shape).tanh()]).square()),
    ("concat rows", |x, shape| {
        in_lanes(x, shape).concat(1, &[x.graph.fill(2.0, shape), in_lanes(x, shape).tanh()]).square()
    }),
    ("concat columns", |x, [g, r, c]| x.normal([g, r, 1]).concat(2, &[x.normal([g, r, c]).tanh()]).square()),
    ("sum of groups", |x, shape| x.normal(shape).exp().sum_along(0)),
    ("sum of rows", |x, shape| x.normal(shape).exp().sum_along(1)),
    ("sum of columns", |x, shape| x.normal(shape).exp().sum_along(2)),
    ("sum in lanes", |x, shape| in_lanes(x, shape).exp().sum_to([shape[0], 1, 1])),
    ("mean", |x, shape| x.normal(shape).exp().mean() + x.normal([1, shape[1], 1]).exp().broadcast(shape).mean()),
    ("product", |x, [g, r, c]| x.normal([g, r, c]).matmul(x.normal([g, c, r + 1]))),
    ("product of transposes", |x, [g, r, c]| x.normal([g, 7, r]).t().matmul(x.normal([g, c, 7]).t())),
    ("dot products", |x, [g, r, c]| x.normal([g, r, c]).matmul(x.normal([1, 3, c]).t()) + x.normal([g, r, 3])),
    ("product in lanes", |x, [g, r, c]| in_lanes(x, [g, r, c]).matmul(x.normal([1, c, r])) + x.normal([g, r, 1])),
    ("dense layer", |x, [g, r, c]| (x.normal([g, r, c]).matmul(x.normal([1, c, c])) + x.normal([g, r, 1])).leaky(0.2)),
    ("gated product", |x, [g, r, c]| {
        (x.normal([g, r, 1]) * x.normal([g, 1, c]) + x.normal([1, r, 5]).matmul(x.normal([g, 5, c])))
            .gate(x.normal([g, c, r]).t(), 0.2)
    }),
    ("gather", |x, [g, r, c]| x.normal([g, c, r]).t().gather(x.index(c + 2, c)).square()),
    ("scatter", |x, [g, r, c]| x.normal([g, r, c]).exp().scatter_add(x.index(c, c / 2 + 1), c / 2 + 1).square()),
    ("random", |x, shape| {
        let mut noise = Noise::new(x.graph.number(7.0), Rng::new(1));
        x.normal(shape) * (noise.normal(shape) + noise.draw(Distribution::Below(1000), shape) * 0.01)
    }),
    ("inverse", |x, shape| invertible(x, shape).inverse()),
    ("inverse in lanes", |x, [g, n, _]| {
        (in_lanes(x, [g, n, n]).tanh() * (0.3 / n as f64) + x.graph.identity(n)).inverse()
    }),
    ("log det", |x, shape| (invertible(x, shape) * 3.0).log_det()),
    ("causal graph", |x, [g, n, _]| causal_graph(invertible(x, [g, n + 1, 0]) + x.graph.identity(n + 1) * 2.0)),
    ("markov network", |x, [g, n, _]| markov_network(x.normal([g, n, n]))),
    ("polynomial", |x, shape| polynomial_acyclicity(invertible(x, shape) * 0.5 + x.graph.identity(shape[1]))),
    ("log det cycles", |x, shape| log_det_acyclicity(invertible(x, shape) * 0.3 + x.graph.identity(shape[1]), 2.5)),
    ("layer jacobian", |x, [g, r, c]| {
        layer_jacobian(x.normal([1, r, g + 1]), x.normal([1, g + 1, c]), x.normal([1, g + 1, r]))
    }),
    ("smooth flow", |x, shape| flow(x, shape, Activation::Tanh)),
    ("leaky flow", |x, shape| flow(x, shape, Activation::Leaky(0.2))),
    ("gradient", |x, shape| {
        let point = x.normal(shape).watch();
        grad((point.tanh() * x.normal(shape)).exp(), &[point])[0]
    }),
    ("tangent", |x, [g, r, c]| {
        let point = x.normal([g, r, c]).watch();
        jvp(network(x, g, &[r, 4, 2], Activation::Tanh).apply(point), &[(point, x.normal([g, r, c]))])
    }),
    ("inverse of a jacobian", |x, [_, r, c]| {
        let point = x.normal([1, 3, c]).watch();
        jacobian(point + network(x, 1, &[3, r, 3], Activation::Tanh).apply(point) * 0.1, point).inverse()
    }),
];
