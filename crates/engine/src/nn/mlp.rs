use super::{Array, Parameters, Weights};
use crate::base::random::Rng;
use crate::graph::Tensor;
use crate::linalg::sequential::Times;
use faer::{Mat, MatRef};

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

    /// What [`Mlp::apply`] gives for a trained network of one group, with a column for each sample. It needs no graph,
    /// whose shapes would be fixed, so it suits batches of any size.
    #[doc(hidden)]
    pub fn evaluate(weights: &Weights, name: &str, activation: Activation, mut values: Mat<f32>) -> Mat<f32> {
        let part = |part: char, layer: usize| weights.get(&format!("{name}.{part}{layer}"));
        let mut layers = (0..).map_while(|layer| part('w', layer).zip(part('b', layer))).peekable();
        while let Some((weight, bias)) = layers.next() {
            values = MatRef::from_row_major_slice(&weight.values, weight.shape[1], weight.shape[2]).times(values);
            let is_hidden = layers.peek().is_some();
            for sample in 0..values.ncols() {
                let sums = values.col_as_slice_mut(sample);
                sums.iter_mut().zip(&bias.values).for_each(|(sum, bias)| *sum += bias);
                match activation {
                    _ if !is_hidden => (),
                    Activation::Leaky(slope) => {
                        sums.iter_mut().for_each(|x| *x = x.max(0.0) + slope as f32 * x.min(0.0))
                    }
                    Activation::Tanh => sums.iter_mut().for_each(|x| *x = x.tanh()),
                }
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Backend, Reference};
    use crate::graph::Graph;

    #[test]
    fn evaluating_a_network_gives_what_its_graph_gives() {
        let (mut rng, mut weights) = (Rng::new(0), Weights::new());
        Mlp::initialise(&mut weights, "network", 1, &[3, 8, 8, 2], &mut rng);
        let input = Array::from_fn([1, 3, 5], |_| rng.normal());
        for activation in [Activation::Leaky(0.2), Activation::Tanh] {
            let graph = Graph::new();
            let network = Mlp::new(&Parameters::new(&graph, &weights), "network", activation);
            graph.output("output", network.apply(input.variable(&graph, "input")));
            let mut reference = Reference::new(&graph.finish().unwrap());
            reference.run(1).unwrap();
            let samples = MatRef::from_row_major_slice(&input.values, 3, 5).to_owned();
            let found = Mlp::evaluate(&weights, "network", activation, samples);
            for (at, expected) in reference.read("output").unwrap().into_iter().enumerate() {
                assert!((f64::from(found[(at / 5, at % 5)]) - expected).abs() < 1e-5);
            }
        }
    }
}
