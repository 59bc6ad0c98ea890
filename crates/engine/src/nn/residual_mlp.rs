use super::{Activation, Array, Mlp, Parameters, Weights};
use crate::base::random::Rng;
use crate::graph::Tensor;

/// A tanh network of one hidden layer, with a linear map `NAME.linear` added to its first outputs. It starts as zero,
/// so a model can begin as its linear form and become only as nonlinear as the data require.
#[derive(Clone, Copy)]
pub struct ResidualMlp<'g> {
    /// The first outputs, with the linear map added.
    pub direct: Tensor<'g>,
    /// The hidden units.
    pub hidden: Tensor<'g>,
    all: Tensor<'g>,
}

impl<'g> ResidualMlp<'g> {
    /// Adds the weights. `sizes` are the inputs, the hidden units and all outputs, of which the first `direct` get the linear map.
    pub fn initialise(
        weights: &mut Weights,
        name: &str,
        groups: usize,
        sizes: [usize; 3],
        direct: usize,
        rng: &mut Rng,
    ) {
        let [inputs, width, outputs] = sizes;
        Mlp::initialise(weights, name, groups, &sizes, rng);
        weights.insert(format!("{name}.b0"), Array::from_fn([groups, width, 1], |_| 0.5 * rng.normal()));
        for (part, shape) in
            [("w1", [groups, outputs, width]), ("b1", [groups, outputs, 1]), ("linear", [groups, direct, inputs])]
        {
            weights.insert(format!("{name}.{part}"), Array::from_fn(shape, |_| 0.0));
        }
    }

    /// Applies the network of this name.
    pub fn new(parameters: &Parameters<'g>, name: &str, input: Tensor<'g>) -> Self {
        let (mlp, linear) = (Mlp::new(parameters, name, Activation::Tanh), parameters.get(&format!("{name}.linear")));
        let hidden = mlp.features(input)[mlp.hidden.len()];
        let all = mlp.output.apply(hidden);
        ResidualMlp { direct: linear.matmul(input) + all.rows(0..linear.shape()[1]), hidden, all }
    }

    /// The other outputs. They are bounded, which suits the logarithm of a scale.
    pub fn rest(&self) -> Tensor<'g> {
        self.all.rows(self.direct.shape()[1]..self.all.shape()[1])
    }
}
