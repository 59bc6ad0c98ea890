//! The networks of the structured estimator, and its variational bound.
//!
//! They work on `y`: each variable less its parents' effects, in units of its noise. So `y = m(z) + σ(z) ε`, and since
//! the graph is acyclic the change of variables from `x` has a constant determinant.
//!
//! A batch is several windows of consecutive steps. Column `step * windows + window` holds one step of one window, so
//! a shift in time is a range of columns.

use super::{axes, modulation, noise, relaxed};
use hindcause_engine::base::random::Rng;
use hindcause_engine::graph::Tensor;
use hindcause_engine::nn::{Array, Noise, Parameters, ResidualMlp, Weights, standard_log_density};

const WIDTH: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Shapes {
    pub latents: usize,
    /// How many steps the drivers go on acting for.
    pub delay: usize,
}

impl Shapes {
    /// Nothing if there are no drivers.
    pub fn of(weights: &Weights) -> Option<Shapes> {
        let (latents, delayed) = (weights.get("posterior.linear")?.shape[1], weights.get("decoder.linear")?.shape[2]);
        Some(Shapes { latents, delay: delayed.checked_div(latents)?.checked_sub(1)? })
    }

    /// The posterior of a step reads this many steps on either side: Theorem 1 needs the neighbours, and a driver may
    /// show only after its delay.
    pub fn context(self) -> usize {
        (self.delay + 1).max(2)
    }

    /// The drivers at all delays.
    pub fn delayed(self) -> usize {
        self.latents * (self.delay + 1)
    }

    /// The numbers that each step is reduced to: an estimate of the drivers at each delay, and as many others as drivers.
    pub fn summary(self) -> usize {
        self.delayed() + self.latents
    }
}

pub(super) fn initial_weights(observed: usize, shapes: Shapes, latent_lags: usize, rng: &mut Rng) -> Weights {
    let (k, mut weights) = (shapes.latents, noise::initial_weights(observed));
    let window = shapes.summary() * (2 * shapes.context() + 1);
    ResidualMlp::initialise(&mut weights, "frame", 1, [observed, WIDTH, shapes.summary()], shapes.delayed(), rng);
    ResidualMlp::initialise(&mut weights, "posterior", 1, [window, WIDTH, 2 * k + 2 * k * k], k, rng);
    ResidualMlp::initialise(&mut weights, "decoder", 1, [shapes.delayed(), WIDTH, 2 * observed], observed, rng);
    ResidualMlp::initialise(&mut weights, "prior", 1, [k * latent_lags, WIDTH, 2 * k], k, rng);
    weights.insert("prior.mixing".into(), Array::from_fn([1, k, k], |[_, i, j]| f64::from(i == j)));
    weights
}

/// Whether the networks that run on new data have the right shapes, which those from a damaged file may not.
#[cfg(feature = "files")]
pub(in crate::cadre) fn weights_fit(weights: &Weights, observed: usize, latents: usize) -> bool {
    use crate::cadre::{constants::MAX_LATENTS, limits::MAX_DELAY};
    let Some(shapes) = Shapes::of(weights) else { return weights.is_empty() && latents == 0 };
    if shapes.latents != latents || latents > MAX_LATENTS || shapes.delay > MAX_DELAY {
        return false;
    }
    let mut needed = initial_weights(observed, shapes, 1, &mut Rng::new(0));
    needed.retain(|name, _| ["frame.", "posterior.", "decoder."].iter().any(|network| name.starts_with(network)));
    axes::initialise_map(&mut needed, latents, &mut Rng::new(0));
    needed.iter().all(|(name, array)| weights.get(name).is_some_and(|own| own.shape == array.shape))
}

/// `length` steps of every window, from step `start` on.
fn steps(tensor: Tensor, windows: usize, start: usize, length: usize) -> Tensor {
    tensor.columns(start * windows..(start + length) * windows)
}

/// The last `length` steps of every window, then the same one step earlier, and so on.
pub(super) fn lagged(tensor: Tensor, windows: usize, lags: usize, length: usize) -> Vec<Tensor> {
    (0..=lags).map(|lag| steps(tensor, windows, tensor.shape()[2] / windows - length - lag, length)).collect()
}

/// A draw is `mean + L₀ ξ(t) + L₁ ξ(t - 1)` with `L₀` triangular, so it is correlated in time while its entropy is
/// just `ln det L₀`.
pub(super) struct Posterior<'g> {
    pub mean: Tensor<'g>,
    pub draw: Tensor<'g>,
    log_scale: Tensor<'g>,
}

impl<'g> Posterior<'g> {
    /// The result is [`Shapes::context`] steps shorter than `y` at either end.
    pub fn new(
        parameters: &Parameters<'g>,
        shapes: Shapes,
        y: Tensor<'g>,
        windows: usize,
        noise: &mut Noise<'g>,
    ) -> Self {
        // Each step is first reduced to a few numbers, so that reading five steps costs little more than one.
        let frame = ResidualMlp::new(parameters, "frame", y * parameters.fixed("frame.scale"));
        let (k, length) = (shapes.latents, y.shape()[2] / windows - 2 * shapes.context());
        let summary = frame.direct.concat(1, &[frame.rest()]);
        let shifts: Vec<_> = (0..=2 * shapes.context()).map(|start| steps(summary, windows, start, length)).collect();
        let output = ResidualMlp::new(parameters, "posterior", shifts[0].concat(1, &shifts[1..]));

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
    /// With its context at either end. The first few steps between those only serve as the past of the others,
    /// which are the ones that count.
    pub y: Tensor<'g>,
    /// For the steps that count: zero after a gap or a seam, and 1 on average. It weighs the whole bound, since an
    /// encoder that had to serve steps without a likelihood too would blur all of them.
    pub weights: Tensor<'g>,
    /// For the steps that count: the lagged columns of the design, if it has any.
    pub past: Option<Tensor<'g>>,
    /// If any edge is modulated: its cause at the steps that count, and [`modulation::targets`].
    pub modulated: Option<[Tensor<'g>; 2]>,
}

/// The negative bound on a step's log likelihood (without the constant `observed · ln √2π`), averaged over the
/// batch, plus any penalties.
pub(super) fn loss<'g>(
    parameters: &Parameters<'g>,
    shapes: Shapes,
    latent_lags: usize,
    batch: Batch<'g>,
    noise: &mut Noise<'g>,
) -> Tensor<'g> {
    let Batch { windows, y, weights, past, modulated } = batch;
    let (reach, length) = (latent_lags.max(shapes.delay), weights.shape()[2] / windows);
    let posterior = Posterior::new(parameters, shapes, y, windows, noise);
    let z = lagged(posterior.draw, windows, reach, length);

    let delayed = z[0].concat(1, &z[1..=shapes.delay]);
    let decoded = ResidualMlp::new(parameters, "decoder", delayed);
    let mut error = steps(y, windows, shapes.context() + reach, length) - decoded.direct;
    if let Some([causes, targets]) = modulated {
        let effects = causes * parameters.get(modulation::WEIGHTS).matmul(modulation::bounded_drivers(z[0]));
        error = error - effects.t().scatter_add(targets, error.shape()[1]).t();
    }
    let zero = y.graph().number(0.0);
    let [error, log_det, edge_penalty] =
        if relaxed::is_on(parameters) { relaxed::apply(parameters, error, past, delayed) } else { [error, zero, zero] };
    let misfit = noise::misfit(parameters, error, decoded.rest()).sum_along(1) - log_det;

    let (log_prior, penalty) = if axes::are_fitted(parameters) {
        axes::log_density(parameters, &z[..=latent_lags], axes::Map::Bent)
    } else {
        let predicted = ResidualMlp::new(parameters, "prior", z[1].concat(1, &z[2..=latent_lags]));
        let mixing = parameters.get("prior.mixing");
        let innovation = mixing.matmul(z[0] - predicted.direct) * (-predicted.rest()).exp();
        ((standard_log_density(innovation) - predicted.rest()).sum_along(1) + mixing.log_det(), zero)
    };
    let entropy = steps(posterior.log_scale, windows, reach, length).sum_along(1) + 0.5 * shapes.latents as f64;
    ((misfit - log_prior - entropy) * weights).mean() + penalty + edge_penalty
}
