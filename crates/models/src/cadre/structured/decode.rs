//! What the drivers put into each equation, at values that a caller chooses.

use super::axes::{self, Map};
use super::network::Shapes;
use super::{modulation, noise};
use faer::Mat;
use hindcause_engine::backend::{Backend, Cpu};
use hindcause_engine::base::Result;
use hindcause_engine::graph::{Graph, Tensor};
use hindcause_engine::nn::{Array, Parameters, ResidualMlp, Weights};
use hindcause_series::Standardised;

/// The map from the networks' own drivers to their axes is a matrix plus a bounded network. It is inverted by so many
/// damped fixed-point iterations, each of which closes about half of the remaining gap.
const INVERSION_STEPS: usize = 40;

/// Each as steps by variables or by drivers.
pub(in crate::cadre) struct Decoded {
    /// The mean and the variance of each residual of the structure, in units of its noise.
    pub explained: Mat<f64>,
    pub variances: Mat<f64>,
    pub bounded_drivers: Mat<f64>,
}

/// For how many steps the drivers go on acting on the variables.
pub(in crate::cadre) fn delay(weights: &Weights) -> usize {
    Shapes::of(weights).map_or(0, |shapes| shapes.delay)
}

/// `drivers` are on their axes, and there must be at least one.
pub(in crate::cadre) fn decode(weights: &Weights, drivers: &Standardised) -> Result<Decoded> {
    let steps = Vec::from_iter(0..drivers.steps());
    let own = drivers.alongside(off_axes(weights, &drivers.values)?);
    let delayed = Vec::from_iter((0..own.variables() * (delay(weights) + 1)).flat_map(|at| own.lagged(at, &steps)));

    let graph = Graph::new();
    let delayed = graph.variable_from("drivers", [1, delayed.len() / steps.len(), steps.len()], delayed);
    let decoded = ResidualMlp::new(&Parameters::new(&graph, weights), "decoder", delayed);
    let bounded_drivers = modulation::bounded_drivers(delayed.rows(0..own.variables()));
    let [explained, variances, bounded_drivers] =
        evaluate(&graph, [decoded.direct, noise::variance(decoded.rest()), bounded_drivers], 1)?;
    Ok(Decoded { explained, variances, bounded_drivers })
}

/// The networks' own drivers that have these values on the axes.
fn off_axes(weights: &Weights, on_axes: &Mat<f64>) -> Result<Mat<f64>> {
    let graph = Graph::new();
    let parameters = Parameters::new(&graph, weights);
    let wanted = Array::from_matrix(on_axes.transpose()).variable(&graph, "wanted");
    let own = graph.variable("own", wanted.shape());
    let gap = wanted - axes::apply(&parameters, own, Map::Bent);
    let closer = own + parameters.get("axes.linear").inverse().matmul(gap) * 0.5;
    graph.assign(own, closer);
    evaluate(&graph, [closer], INVERSION_STEPS).map(|[own]| own)
}

/// Tensors that have samples in their columns, after so many runs of their graph, as matrices with samples in rows.
fn evaluate<const N: usize>(graph: &Graph, outputs: [Tensor; N], runs: usize) -> Result<[Mat<f64>; N]> {
    outputs.iter().enumerate().for_each(|(index, &value)| graph.output(&index.to_string(), value));
    let mut backend = Cpu::new(&graph.finish()?);
    backend.run(runs)?;
    let values = (0..N).map(|index| backend.read(&index.to_string())).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|index| {
        let [_, features, samples] = outputs[index].shape();
        Mat::from_fn(samples, features, |sample, feature| f64::from(values[index][feature * samples + sample]))
    }))
}
