//! The distribution of each noise term: a monotone flow takes it, in units of its scale, to Student's t. Were it
//! Gaussian, drivers would be invented to explain outliers, skew and bounds.

use hindcause_engine::graph::Tensor;
use hindcause_engine::nn::{Array, Parameters, Weights};

/// The least variance of the noise at any step, as a share of its mean variance.
const MIN_VARIANCE: f64 = 0.003;

/// The tail weight `1 / ν` runs from practically Gaussian to ν = 1.5, down to which [`LOG_CONSTANT`] holds to 0.004.
const LIGHTEST: f64 = 0.004;
const HEAVIEST: f64 = 2.0 / 3.0;
/// `ln[Γ((ν + 1) / 2) / Γ(ν / 2) / √(ν / 2)]`, as the coefficients of its series in the tail weight and its cube.
const LOG_CONSTANT: [f64; 2] = [-1.0 / 4.0, 1.0 / 24.0];
/// How gradually the flow's slope changes at a knot.
const SOFTNESS: f64 = 0.05;

/// The flow starts as the identity and the tails start light, so that changes of scale are learnt as such.
pub(super) fn initial_weights(variables: usize) -> Weights {
    let starts = [("tails", -2.0), ("flow.knots", 0.0), ("flow.slopes", 0.0)];
    let groups = |name: &str| if name == "tails" { 1 } else { 2 };
    starts.map(|(name, start)| (name.to_owned(), Array::from_fn([groups(name), variables, 1], |_| start))).into()
}

pub(super) fn variance(log_scale: Tensor) -> Tensor {
    (log_scale * 2.0).exp() + MIN_VARIANCE
}

/// The negative log density of each error, without `ln √2π`. Variables are in rows.
pub(super) fn misfit<'g>(parameters: &Parameters<'g>, error: Tensor<'g>, log_scale: Tensor<'g>) -> Tensor<'g> {
    let precision = 1.0 / variance(log_scale).sqrt();
    let scaled = error * precision;
    // The slope is 1 in the middle, and changes beyond a knot on either side by anything above -1/2.
    let (mut value, mut slope) = (scaled, parameters.graph().number(1.0));
    for (group, side) in [-1.0, 1.0].into_iter().enumerate() {
        let of_side = |name: &str| parameters.get(name).slice(0, group..group + 1);
        let (beyond, change) =
            (scaled * side - (of_side("flow.knots") + 0.8), ((of_side("flow.slopes") * 3.0).exp() - 1.0) * 0.25);
        let distance = (beyond.square() + SOFTNESS).sqrt();
        (value, slope) = (value + (beyond + distance) * (change * side), slope + (beyond / distance + 1.0) * change);
    }
    let tail = (parameters.get("tails").tanh() + 1.0) * (0.5 * (HEAVIEST - LIGHTEST)) + LIGHTEST;
    let [linear, cubic] = LOG_CONSTANT;
    (value.square() * tail + 1.0).ln() * (0.5 / tail + 0.5)
        - (slope * precision).ln()
        - tail * (tail.square() * cubic + linear)
}

#[cfg(test)]
mod tests {
    use super::*;
    use hindcause_engine::backend::{Backend, Reference};
    use hindcause_engine::graph::Graph;

    #[test]
    fn the_density_integrates_to_one_whatever_the_flow() {
        let (graph, mut weights) = (Graph::new(), initial_weights(1));
        for (name, values) in [("tails", vec![-0.5]), ("flow.knots", vec![-0.4, 0.7]), ("flow.slopes", vec![0.8, -0.6])]
        {
            weights.get_mut(name).unwrap().values = values;
        }
        let errors =
            Array::from_fn([1, 1, 20_001], |[_, _, i]| (i as f64 - 10_000.0) * 0.01).variable(&graph, "errors");
        let density = (-misfit(&Parameters::new(&graph, &weights), errors, graph.number(0.3))).exp();
        graph.output("mass", density.sum() * (0.01 / std::f64::consts::TAU.sqrt()));
        let mut backend = Reference::new(&graph.finish().unwrap());
        backend.run(1).unwrap();
        approx::assert_abs_diff_eq!(backend.read("mass").unwrap()[0], 1.0, epsilon = 1e-3);
    }
}
