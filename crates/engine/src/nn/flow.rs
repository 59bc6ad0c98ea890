use super::{Activation, Mlp, standard_log_density};
use crate::autodiff::grad;
use crate::graph::Tensor;

/// Keeps the logarithm finite where a slope passes through zero.
const MIN_SLOPE: f64 = 1e-6;

/// A conditional flow: in each group, a network with one output maps a variable and its context to standard noise.
#[derive(Clone, Copy)]
pub struct Flow<'g> {
    /// `[groups, 1, samples]`.
    pub noise: Tensor<'g>,
    /// The gradient of the noise in the inputs, `[groups, inputs, samples]`.
    pub slopes: Tensor<'g>,
}

impl<'g> Flow<'g> {
    /// Applies `network` to an input that has one group, or one for each of its own.
    pub fn new(network: &Mlp<'g>, input: Tensor<'g>) -> Self {
        let ([groups, ..], [_, inputs, samples]) = (network.output.weight.shape(), input.shape());
        let Activation::Leaky(slope) = network.activation else {
            let input = input.broadcast([groups, inputs, samples]).watch();
            let noise = network.apply(input);
            return Flow { noise, slopes: grad(noise, &[input])[0] };
        };

        // A leaky network is affine around each sample, so its output is its slopes times its inputs and biases.
        // Written that way, the forward pass only supplies signs and is never differentiated: a training step
        // takes four large products a layer, not six.
        let signs = network.features(input);
        let (mut slopes, mut noise) = (network.output.weight.t(), network.output.bias);
        for (layer, &sign) in network.hidden.iter().zip(&signs[1..]).rev() {
            let gated = slopes.gate(sign, slope);
            noise = noise + layer.bias.t().matmul(gated);
            slopes = layer.weight.t().matmul(gated);
        }
        Flow { noise: noise + (slopes * input).sum_along(1), slopes: slopes.broadcast([groups, inputs, samples]) }
    }

    /// The log density of each group's variable, up to a constant, given the slope of the noise in that variable.
    pub fn log_density(&self, own_slope: Tensor<'g>) -> Tensor<'g> {
        standard_log_density(self.noise) + (own_slope.abs() + MIN_SLOPE).ln()
    }
}
