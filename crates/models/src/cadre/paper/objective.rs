//! The published objective (Eqs. 5 to 10), as a loss to minimise.
//!
//! Where the paper slips, this reads it as follows: the log densities of Eqs. 7 and 8 are summed over time, not
//! multiplied; and the penalties of Eq. 10 are subtracted from the bound.
//!
//! With lags (E.2), the decoder adds a linear map A of the earlier x, and the encoder of s takes it away. Corollary 2.2
//! on the whole window then gives the lagged graph as (I - B) A, for the same-step graph B.

use super::PaperSettings;
use hindcause_engine::base::random::Rng;
use hindcause_engine::graph::Tensor;
use hindcause_engine::nn::structure::{
    causal_graph, layer_jacobian, markov_network, off_diagonal, polynomial_acyclicity,
};
use hindcause_engine::nn::{Activation, Array, Flow, Mlp, Parameters, Sample, Weights};
use hindcause_series::Constraints;

const SLOPE: f64 = 0.2;
const LEAKY: Activation = Activation::Leaky(SLOPE);
/// The name of A, which only a model with lags has.
pub(super) const LAG_WEIGHTS: &str = "decoder.lags";
/// The weight of the size of a forbidden entry: a hundred times the published weight of any other.
const FORBIDDEN: f64 = 1e-2;

/// Steps and those before them, with the noise that samples their posteriors. Each is `[1, variables, samples]`; the
/// past has all variables at lag 1, then all at lag 2, and so on.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names are the paper's")]
pub struct Batch<'g> {
    pub x_past: Tensor<'g>,
    pub x: Tensor<'g>,
    pub noise_z_past: Tensor<'g>,
    pub noise_z: Tensor<'g>,
    pub noise_s: Tensor<'g>,
}

/// What the networks make of a batch. Graphs are `[samples, effect, cause]`.
pub struct Forward<'g> {
    /// The drivers.
    pub z: Sample<'g>,
    /// The noise terms.
    pub s: Sample<'g>,
    /// The graph among the observed variables, from the decoder's Jacobian.
    pub graph: Tensor<'g>,
    /// The same for the causes at each lag from 1 on, side by side, if the model has lags.
    pub lagged_graph: Option<Tensor<'g>>,
    /// The Jacobian of the drivers' noise in the drivers of the same step.
    pub latent_same_step: Tensor<'g>,
    /// The same in the drivers of each earlier step, side by side.
    pub latent_lagged: Tensor<'g>,
    error: Tensor<'g>,
    log_prior_z: Tensor<'g>,
    log_prior_s: Tensor<'g>,
}

/// Random weights, with the path from x through s back to x near the identity. From any other start the decoder's
/// Jacobian passes through singular matrices on its way, and the graph penalties explode.
pub fn initial_weights(
    observed: usize,
    latent: usize,
    latent_lags: usize,
    settings: &PaperSettings,
    rng: &mut Rng,
) -> Weights {
    let hidden = settings.coder_width_for(observed);
    let prior = |inputs: usize| [vec![inputs], vec![settings.prior_width; settings.prior_depth], vec![1]].concat();
    let mut weights = Weights::new();
    Mlp::initialise(&mut weights, "z_encoder", 1, &[observed, hidden, 2 * latent], rng);
    Mlp::initialise(&mut weights, "s_encoder", 1, &[observed, hidden, 2 * observed], rng);
    Mlp::initialise(&mut weights, "decoder", 1, &[latent + observed, hidden, observed], rng);
    Mlp::initialise(&mut weights, "z_prior", latent, &prior((latent_lags + 1) * latent), rng);
    Mlp::initialise(&mut weights, "s_prior", observed, &prior(latent + 1), rng);
    let mut start_near = |name: &str, target: &dyn Fn(usize, usize) -> f64| {
        let random = &weights[name];
        let near = Array::from_fn(random.shape, |i| 0.05 * random.at(i) + target(i[1], i[2]));
        weights.insert(name.to_owned(), near);
    };
    // x = (leaky(x) - leaky(-x)) / (1 + slope), and 2 tanh(s / 2) is close to s.
    let both_signs =
        |unit: usize, variable: usize| f64::from(unit == variable) - f64::from(unit == variable + observed);
    start_near("s_encoder.w0", &both_signs);
    start_near("s_encoder.w1", &|variable, unit| {
        if variable < observed { both_signs(unit, variable) / (1.0 + SLOPE) } else { 0.0 }
    });
    start_near("decoder.w0", &|unit, input| 0.5 * f64::from(unit + latent == input));
    start_near("decoder.w1", &|variable, unit| 2.0 * f64::from(variable == unit));
    weights
}

impl<'g> Forward<'g> {
    /// Runs all five networks.
    pub fn new(parameters: &Parameters<'g>, batch: Batch<'g>) -> Self {
        let ([_, observed, samples], latent) = (batch.x.shape(), batch.noise_z.shape()[1]);
        let posterior = |name: &str, x: Tensor<'g>, noise: Tensor<'g>| {
            let (out, size) = (Mlp::new(parameters, name, LEAKY).apply(x), noise.shape()[1]);
            Sample::new(out.rows(0..size), out.rows(size..2 * size) * 0.1 - 2.0, noise)
        };
        let past = batch.noise_z_past.shape()[1];
        let z_past = Vec::from_iter((0..past / latent).map(|block| {
            let at_lag = |all: Tensor<'g>, size: usize| all.rows(block * size..(block + 1) * size);
            posterior("z_encoder", at_lag(batch.x_past, observed), at_lag(batch.noise_z_past, latent)).value
        }));
        let z = posterior("z_encoder", batch.x, batch.noise_z);
        let lags = parameters.has(LAG_WEIGHTS).then(|| parameters.get(LAG_WEIGHTS));
        let innovation = lags.map_or(batch.x, |lags| batch.x - lags.matmul(batch.x_past.rows(0..lags.shape()[2])));
        let s = posterior("s_encoder", innovation, batch.noise_s);

        let decoder = Mlp::new(parameters, "decoder", Activation::Tanh);
        let first = decoder.hidden.first().unwrap_or(&decoder.output);
        let hidden = first.apply(z.value.concat(1, &[s.value])).tanh();
        let mixing = layer_jacobian(
            decoder.output.weight,
            1.0 - hidden.square(),
            first.weight.columns(latent..latent + observed),
        );

        let z_prior = Mlp::new(parameters, "z_prior", LEAKY);
        let z_flow = Flow::new(&z_prior, z_past[0].concat(1, &[&z_past[1..], &[z.value]].concat()));
        let latent_jacobian = z_flow.slopes.permute([2, 0, 1]);
        let own_position = parameters.graph().identity(latent).reshape([latent, latent, 1]);
        let own_slope = (z_flow.slopes.rows(past..past + latent) * own_position).sum_along(1);

        let s_context =
            z.value.broadcast([observed, latent, samples]).concat(1, &[s.value.reshape([observed, 1, samples])]);
        let s_flow = Flow::new(&Mlp::new(parameters, "s_prior", LEAKY), s_context);
        let graph = causal_graph(mixing);
        Forward {
            z,
            s,
            graph,
            lagged_graph: lags.map(|lags| lags - graph.matmul(lags)),
            latent_same_step: latent_jacobian.columns(past..past + latent),
            latent_lagged: latent_jacobian.columns(0..past),
            error: decoder.output.apply(hidden) - innovation,
            log_prior_z: z_flow.log_density(own_slope),
            log_prior_s: s_flow.log_density(s_flow.slopes.rows(latent..latent + 1)),
        }
    }

    /// The mean loss of a sample. `ramp` scales the acyclicity term, which makes the loss explode if it starts large.
    pub fn loss(&self, settings: &PaperSettings, ramp: Tensor<'g>) -> Tensor<'g> {
        let latent_graph = off_diagonal(self.latent_same_step);
        let l1 = |matrices: Tensor<'g>| matrices.abs().sum();
        let [_, latent, past] = self.latent_lagged.shape();
        let at_each_lag = (0..past).step_by(latent).map(|start| self.latent_lagged.columns(start..start + latent));
        let latent_sparsity =
            at_each_lag.fold(l1(markov_network(latent_graph)), |sum, one| sum + l1(markov_network(one)));
        let sparsity = latent_sparsity + l1(self.graph_at_all_lags());
        let acyclicity = polynomial_acyclicity(self.graph).sum() + polynomial_acyclicity(latent_graph).sum();
        let total = self.error.square().sum()
            + (self.s.log_density.sum() - self.log_prior_s.sum()) * settings.kl_s
            + (self.z.log_density.sum() - self.log_prior_z.sum()) * settings.kl_z
            + sparsity * settings.sparsity
            + acyclicity * (ramp * settings.acyclicity);
        total * (1.0 / self.error.shape()[2] as f64)
    }

    /// The same-step graph, and then any lagged ones beside it.
    pub fn graph_at_all_lags(&self) -> Tensor<'g> {
        self.graph.concat(2, self.lagged_graph.as_slice())
    }

    /// What background knowledge adds to the loss: forbidden entries are dear, and required ones cost nothing.
    pub(super) fn constraint_loss(&self, constraints: &Constraints, settings: &PaperSettings) -> Tensor<'g> {
        let graph = self.graph_at_all_lags();
        let [samples, n, width] = graph.shape();
        let costs = Array::from_fn([1, n, width], |[_, effect, column]| match (column % n, column / n) {
            (cause, 0) if cause == effect => 0.0,
            (cause, lag) if !constraints.allows(cause, effect, lag) => FORBIDDEN,
            parent if constraints.required(effect).contains(&parent) => -settings.sparsity,
            _ => 0.0,
        });
        (graph.abs() * costs.variable(graph.graph(), "costs")).sum() * (1.0 / samples as f64)
    }
}
