//! The networks of the structured estimator, and its variational bound.
//!
//! They work on `y`: each variable less its parents' effects, in units of its noise. So `y = m(z) + σ(z) ε`, and since
//! the graph is acyclic the change of variables from `x` has a constant determinant.
//!
//! A batch is several windows of consecutive steps. Column `step * windows + window` holds one step of one window, so
//! a shift in time is a range of columns.

use super::{axes, relaxed, tails};
use crate::base::random::Rng;
use crate::graph::Tensor;
use crate::nn::{Array, Noise, Parameters, Shortcut, Weights, standard_log_density};

/// The posterior of a step reads this many steps on either side (Theorem 1 needs the neighbours).
pub(super) const CONTEXT: usize = 2;
const WIDTH: usize = 32;
/// The least variance of the noise at any step, as a share of its mean variance.
pub(super) const MIN_VARIANCE: f64 = 0.003;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub observed: usize,
    pub latents: usize,
    /// Of the edges.
    pub lags: usize,
    pub latent_lags: usize,
}

pub(super) fn initial_weights(sizes: Sizes, rng: &mut Rng) -> Weights {
    let Sizes { observed, latents: k, latent_lags, .. } = sizes;
    let mut weights = Weights::new();
    Shortcut::initialise(&mut weights, "frame", 1, [observed, WIDTH, 2 * k], k, rng);
    Shortcut::initialise(&mut weights, "posterior", 1, [2 * k * (2 * CONTEXT + 1), WIDTH, 2 * k + 2 * k * k], k, rng);
    Shortcut::initialise(&mut weights, "decoder", 1, [k, WIDTH, 2 * observed], observed, rng);
    Shortcut::initialise(&mut weights, "prior", 1, [k * latent_lags, WIDTH, 2 * k], k, rng);
    weights.insert("tails".into(), Array::from_fn([1, observed, 1], |_| tails::START));
    weights.insert("prior.mixing".into(), Array::from_fn([1, k, k], |[_, i, j]| f64::from(i == j)));
    weights
}

/// `length` steps of every window, from step `start` on.
fn steps(tensor: Tensor, windows: usize, start: usize, length: usize) -> Tensor {
    tensor.columns(start * windows..(start + length) * windows)
}

/// A draw is `mean + L₀ ξ(t) + L₁ ξ(t - 1)` with `L₀` triangular, so it is correlated in time while its entropy is
/// just `ln det L₀`.
pub(super) struct Posterior<'g> {
    pub mean: Tensor<'g>,
    pub draw: Tensor<'g>,
    log_scale: Tensor<'g>,
}

impl<'g> Posterior<'g> {
    /// The result is [`CONTEXT`] steps shorter than `y` at either end.
    pub fn new(parameters: &Parameters<'g>, y: Tensor<'g>, windows: usize, noise: &mut Noise<'g>) -> Self {
        // Each step is first reduced to a few numbers, so that reading five steps costs little more than one.
        let frame = Shortcut::new(parameters, "frame", y * parameters.fixed("frame.scale"));
        let (k, length) = (frame.direct.shape()[1], y.shape()[2] / windows - 2 * CONTEXT);
        let summary = frame.direct.concat(1, &[frame.rest()]);
        let shifts: Vec<_> = (0..=2 * CONTEXT).map(|start| steps(summary, windows, start, length)).collect();
        let output = Shortcut::new(parameters, "posterior", shifts[0].concat(1, &shifts[1..]));

        let (xi, columns) = (noise.normal([1, k, (length + 1) * windows]), length * windows);
        let (earlier, now) = (steps(xi, windows, 0, length), steps(xi, windows, 1, length));
        let log_scale = output.rest().rows(0..k) - 1.5;
        let lower =
            Array::from_fn([k, 2 * k, 1], |[i, j, _]| 0.2 * f64::from(j < i || j >= k)).variable(y.graph(), "lower");
        let couplings = output.rest().rows(k..k + 2 * k * k).reshape([k, 2 * k, columns]);
        let coupled = (couplings * lower * now.concat(1, &[earlier])).sum_along(1).reshape([1, k, columns]);
        Posterior { mean: output.direct, draw: output.direct + log_scale.exp() * now + coupled, log_scale }
    }
}

/// Windows of a series.
pub(super) struct Batch<'g> {
    pub windows: usize,
    /// With its context at either end. The first `latent_lags` steps between those only serve as the past of the
    /// others, which are the ones that count.
    pub y: Tensor<'g>,
    /// For the steps that count: zero after a gap or a seam, and 1 on average. It weighs the whole bound, since an
    /// encoder that had to serve steps without a likelihood too would blur all of them.
    pub weights: Tensor<'g>,
    /// For the steps that count: the lagged columns of the design, if it has any.
    pub past: Option<Tensor<'g>>,
}

/// The negative bound on a step's log likelihood (without the constant `observed · ln √2π`), averaged over the
/// batch, plus any penalties.
pub(super) fn loss<'g>(
    parameters: &Parameters<'g>,
    sizes: Sizes,
    batch: Batch<'g>,
    noise: &mut Noise<'g>,
) -> Tensor<'g> {
    let Batch { windows, y, weights, past } = batch;
    let (lags, length) = (sizes.latent_lags, weights.shape()[2] / windows);
    let posterior = Posterior::new(parameters, y, windows, noise);
    let z: Vec<_> = (0..=lags).map(|lag| steps(posterior.draw, windows, lags - lag, length)).collect();

    let decoded = Shortcut::new(parameters, "decoder", z[0]);
    let variance = (decoded.rest() * 2.0).exp() + MIN_VARIANCE;
    let error = steps(y, windows, CONTEXT + lags, length) - decoded.direct;
    let zero = y.graph().number(0.0);
    let [error, log_det, edge_penalty] =
        if relaxed::is_on(parameters) { relaxed::apply(parameters, error, past, z[0]) } else { [error, zero, zero] };
    let misfit = tails::misfit(error.square(), variance, parameters.get("tails")).sum_along(1) - log_det;

    let (log_prior, penalty) = if axes::are_fitted(parameters) {
        axes::log_density(parameters, &z, axes::Map::Bent)
    } else {
        let (predicted, mixing) =
            (Shortcut::new(parameters, "prior", z[1].concat(1, &z[2..])), parameters.get("prior.mixing"));
        let innovation = mixing.matmul(z[0] - predicted.direct) * (-predicted.rest()).exp();
        ((standard_log_density(innovation) - predicted.rest()).sum_along(1) + mixing.log_det(), zero)
    };
    let entropy = steps(posterior.log_scale, windows, lags, length).sum_along(1) + 0.5 * sizes.latents as f64;
    ((misfit - log_prior - entropy) * weights).mean() + penalty + edge_penalty
}
