use super::{Array, Parameters, Weights};
use crate::base::random::Rng;
use crate::graph::Tensor;

/// What follows each hidden layer.
#[derive(Clone, Copy, Debug)]
pub enum Activation {
    /// The leaky ReLU with this slope.
    Leaky(f64),
    /// The hyperbolic tangent.
    Tanh,
}

/// One affine map for each group.
#[derive(Clone, Copy)]
pub struct Dense<'g> {
    /// `[groups, outputs, inputs]`.
    pub weight: Tensor<'g>,
    /// `[groups, outputs, 1]`.
    pub bias: Tensor<'g>,
}

impl<'g> Dense<'g> {
    /// An input with one group is shared by all.
    pub fn apply(&self, input: Tensor<'g>) -> Tensor<'g> {
        self.weight.matmul(input) + self.bias
    }
}

/// One multilayer perceptron for each group, all of the same sizes. Its weights are `NAME.w0`, `NAME.b0`, `NAME.w1`, …
#[derive(Clone)]
pub struct Mlp<'g> {
    /// The layers that an activation follows.
    pub hidden: Vec<Dense<'g>>,
    /// The last layer.
    pub output: Dense<'g>,
    /// The activation.
    pub activation: Activation,
}

impl<'g> Mlp<'g> {
    /// Adds random weights that keep the variance of the input. `sizes` runs from the inputs to the outputs.
    pub fn initialise(weights: &mut Weights, name: &str, groups: usize, sizes: &[usize], rng: &mut Rng) {
        for (layer, pair) in sizes.windows(2).enumerate() {
            let weight = Array::from_fn([groups, pair[1], pair[0]], |_| rng.normal() / (pair[0] as f64).sqrt());
            weights.insert(format!("{name}.w{layer}"), weight);
            weights.insert(format!("{name}.b{layer}"), Array::from_fn([groups, pair[1], 1], |_| 0.1 * rng.normal()));
        }
    }

    /// The network of this name.
    pub fn new(parameters: &Parameters<'g>, name: &str, activation: Activation) -> Self {
        let dense = |layer| Dense {
            weight: parameters.get(&format!("{name}.w{layer}")),
            bias: parameters.get(&format!("{name}.b{layer}")),
        };
        let last = (1..usize::MAX).take_while(|layer| parameters.has(&format!("{name}.w{layer}"))).count();
        Mlp { hidden: (0..last).map(dense).collect(), output: dense(last), activation }
    }

    /// The input, and then what each hidden layer makes of it.
    pub fn features(&self, input: Tensor<'g>) -> Vec<Tensor<'g>> {
        let mut features = vec![input];
        for layer in &self.hidden {
            let sum = layer.apply(features[features.len() - 1]);
            features.push(match self.activation {
                Activation::Leaky(slope) => sum.leaky(slope),
                Activation::Tanh => sum.tanh(),
            });
        }
        features
    }

    /// The output.
    pub fn apply(&self, input: Tensor<'g>) -> Tensor<'g> {
        self.output.apply(self.features(input)[self.hidden.len()])
    }
}
