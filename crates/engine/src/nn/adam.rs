use crate::autodiff::grad;
use crate::base::shape::SCALAR;
use crate::graph::{AdamUpdate, Graph, Tensor, Unary};

/// A factor between 0 and 1 that changes with the step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Schedule {
    /// It rises linearly over this many steps.
    pub warm_up: usize,
    /// It falls linearly to zero between these two steps, if they differ.
    pub decay: (usize, usize),
}

impl Schedule {
    /// The factor at a step, counted from zero.
    pub fn at<'g>(&self, step: Tensor<'g>) -> Tensor<'g> {
        let rise = ((step + 1.0) / self.warm_up.max(1) as f64).at_most(1.0);
        match self.decay {
            (start, end) if start < end => {
                rise * ((end as f64 - step) / (end - start) as f64).at_most(1.0).at_least(0.0)
            }
            _ => rise,
        }
    }
}

/// The Adam optimiser, with clipping of the gradient's norm.
///
/// A step whose loss or gradient is not finite changes nothing, and is counted in [`Adam::SKIPPED`].
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    /// The learning rate, before the schedule.
    pub rate: f64,
    /// Scales the rate.
    pub schedule: Schedule,
    /// β₁ and β₂.
    pub decay: [f64; 2],
    /// Added to the root of the second moment.
    pub epsilon: f64,
    /// Longer gradients are shortened to this norm.
    pub max_norm: f64,
}

impl Default for Adam {
    fn default() -> Adam {
        Adam { rate: 1e-3, schedule: Schedule::default(), decay: [0.9, 0.999], epsilon: 1e-8, max_norm: f64::INFINITY }
    }
}

impl Adam {
    /// The variable that counts steps.
    pub const STEP: &str = "adam.step";
    /// The variable that counts skipped steps.
    pub const SKIPPED: &str = "adam.skipped";
    /// The variable that adds up the loss of the other steps. Reset it at will.
    pub const LOSS_SUM: &str = "adam.loss_sum";

    /// Whether a variable is part of the optimiser's state.
    pub fn owns(name: &str) -> bool {
        name.starts_with("adam.")
    }

    /// The number of steps before this one.
    pub fn step(graph: &Graph) -> Tensor<'_> {
        graph.variable(Adam::STEP, SCALAR)
    }

    /// Makes each step of the graph move `parameters`, which are variables, against the gradient of `loss`.
    pub fn minimise<'g>(&self, loss: Tensor<'g>, parameters: &[Tensor<'g>]) {
        let (graph, loss) = (loss.graph(), loss.sum());
        let (step, skipped, loss_sum) =
            (Adam::step(graph), graph.variable(Adam::SKIPPED, SCALAR), graph.variable(Adam::LOSS_SUM, SCALAR));
        let gradients = grad(loss, parameters);
        let squares: Vec<Tensor> = gradients.iter().map(|gradient| gradient.square().sum()).collect();
        let norm = graph.number(0.0).concat(2, &squares).sum().sqrt();
        let finite = (norm + loss).unary(Unary::IsFinite);

        let unbiasing = |decay: f64| 1.0 - ((step - skipped + 1.0) * decay.ln()).exp();
        let root = unbiasing(self.decay[1]).sqrt();
        let scale = finite.select((self.max_norm / norm).at_most(1.0), graph.number(0.0));
        let rate = self.schedule.at(step) * self.rate * root / unbiasing(self.decay[0]);
        let controls = scale.concat(2, &[rate, root * self.epsilon]);
        for (&parameter, gradient) in parameters.iter().zip(gradients) {
            let moment = |which: &str| {
                graph.variable(&format!("adam.{which}.{}", parameter.name().unwrap_or_default()), parameter.shape())
            };
            graph.adam(AdamUpdate {
                parameter,
                mean: moment("mean"),
                square: moment("square"),
                gradient,
                controls,
                decay: self.decay,
            });
        }
        graph.assign(step, step + 1.0);
        graph.assign(skipped, skipped + (1.0 - finite));
        graph.assign(loss_sum, finite.select(loss_sum + loss, loss_sum));
    }
}
