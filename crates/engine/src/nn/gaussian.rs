use crate::base::Shape;
use crate::base::random::{Distribution, Rng};
use crate::graph::{Tensor, Unary};

/// The log density of a standard normal, without its constant.
pub fn standard_log_density(x: Tensor) -> Tensor {
    x.square() * -0.5
}

/// A reparameterised draw from a Gaussian posterior with independent elements.
#[derive(Clone, Copy)]
pub struct Sample<'g> {
    /// The draw.
    pub value: Tensor<'g>,
    /// The log density of each element, without its constant.
    pub log_density: Tensor<'g>,
}

impl<'g> Sample<'g> {
    /// Moves and scales standard normal `noise`.
    pub fn new(mean: Tensor<'g>, log_sd: Tensor<'g>, noise: Tensor<'g>) -> Self {
        Sample { value: mean + log_sd.exp() * noise, log_density: standard_log_density(noise) - log_sd }
    }
}

/// Makes random tensors that are independent of each other and fresh at every step.
pub struct Noise<'g> {
    step: Tensor<'g>,
    keys: Rng,
}

impl<'g> Noise<'g> {
    /// `step` is a whole number that changes from step to step.
    pub fn new(step: Tensor<'g>, keys: Rng) -> Self {
        Noise { step, keys }
    }

    /// Any distribution that the graph can draw directly.
    pub fn draw(&mut self, distribution: Distribution, shape: Shape) -> Tensor<'g> {
        self.step.graph().random(self.keys.bits(), self.step, distribution, shape)
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn normal(&mut self, shape: Shape) -> Tensor<'g> {
        let radius = (self.draw(Distribution::Unit, shape).ln() * -2.0).sqrt();
        radius * self.draw(Distribution::Unit, shape).unary(Unary::CosTurns)
    }

    /// `count` columns of `table`, drawn with replacement.
    pub fn columns(&mut self, table: Tensor<'g>, count: usize) -> Tensor<'g> {
        table.gather(self.draw(Distribution::Below(table.shape()[2] as u32), [1, 1, count]))
    }
}
