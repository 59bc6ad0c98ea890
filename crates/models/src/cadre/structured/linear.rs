//! Networks that are exactly linear, for the drivers of a field.

use super::axes;
use super::network::{self, Shapes};
use faer::{Mat, MatRef};
use hindcause_engine::base::random::Rng;
use hindcause_engine::nn::{Array, Weights};

/// Networks that have a weight of this name read the variables themselves. All others read their residuals.
const READS_VALUES: &str = "frame.reads_values";
/// The logarithm of the posterior's scale. Such drivers follow from the data, so their draws should hardly vary.
const LOG_SCALE: f64 = -10.0;

pub(super) fn reads_values(weights: &Weights) -> bool {
    weights.contains_key(READS_VALUES)
}

/// `filter` is drivers by variables, and gives the drivers of a step from its values. `loadings` is variables by drivers
/// at each delay, in units of each variable's noise.
pub(in crate::cadre) fn linear_weights(filter: MatRef<f64>, loadings: MatRef<f64>) -> Weights {
    let ((k, variables), rng) = (filter.shape(), &mut Rng::new(0));
    let shapes = Shapes { latents: k, delay: loadings.ncols() / k - 1 };
    let mut weights = network::initial_weights(variables, shapes, 1, rng);
    axes::initialise_map(&mut weights, k, rng);
    weights.retain(|name, _| ["frame.", "posterior.", "decoder.", "axes."].iter().any(|own| name.starts_with(own)));
    weights.values_mut().for_each(|array| array.values.fill(0.0));
    let mut set = |name: &str, entry: &dyn Fn(usize, usize) -> f64| {
        let array = Array::from_fn(weights[name].shape, |[_, row, column]| entry(row, column));
        weights.insert(name.to_owned(), array);
    };
    set("frame.linear", &|row, variable| if row < k { filter[(row, variable)] } else { 0.0 });
    set("posterior.linear", &|driver, input| f64::from(input == shapes.context() * shapes.summary() + driver));
    set("posterior.b1", &|output, _| if (k..2 * k).contains(&output) { LOG_SCALE } else { 0.0 });
    set("decoder.linear", &|variable, input| loadings[(variable, input)]);
    set("axes.linear", &|row, column| f64::from(row == column));
    for (name, rows) in [("frame.scale", variables), (READS_VALUES, 1)] {
        weights.insert(name.to_owned(), Array::from_matrix(Mat::full(rows, 1, 1.0).as_ref()));
    }
    weights
}
