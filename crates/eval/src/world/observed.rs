//! The graph among the observed variables, and their values.

use super::forcing::Forcing;
use super::functions::{edge, random_sign};
use super::{Generator, World};
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::column_scales;
use hindcause_series::Edge;
use std::f64::consts::TAU;

/// Every variable has variance 1, and its noise terms and the weights of its edges are in those units.
pub(super) struct Observed {
    pub values: Mat<f64>,
    pub sources: Mat<f64>,
    pub edges: Vec<Edge>,
}

pub(super) fn simulate(world: &World, forcing: &Forcing, rng: &mut Rng) -> Observed {
    let order = rng.permutation(world.observed);
    let (drawn, mut edges) = (graph(world, &order, rng), Vec::new());
    let [mut x, mut sources] = [(); 2].map(|()| Mat::zeros(world.steps, world.observed));
    for &effect in &order {
        let incoming = drawn.iter().filter(|edge| edge.effect == effect);
        let mut links = Vec::from_iter(incoming.map(|&edge| Link::new(edge, world, forcing, rng)));
        let mut own_slopes = 0.0;
        for t in 0..world.steps {
            let input = forcing.input(t, effect, if t > 0 { x[(t - 1, effect)] } else { 0.0 });
            x[(t, effect)] = input.value + links.iter_mut().map(|link| link.push(&x, t)).sum::<f64>();
            sources[(t, effect)] = input.source;
            own_slopes += input.own_slope;
        }
        // Standardising as we go keeps variance from growing along the causal order.
        let (mean, sd) = column_scales(x.subcols(effect, 1))[0];
        x.col_as_slice_mut(effect).iter_mut().for_each(|value| *value = (*value - mean) / sd);
        sources.col_as_slice_mut(effect).iter_mut().for_each(|value| *value /= sd);
        for link in &links {
            let (Edge { cause, lag, .. }, slope) = (link.edge, link.mean_slope(world.steps));
            let weight = if cause == effect { slope + own_slopes / world.steps as f64 } else { slope / sd };
            edges.push(edge(cause, effect, lag, weight));
        }
    }
    Observed { values: x, sources, edges }
}

fn graph(world: &World, order: &[usize], rng: &mut Rng) -> Vec<Edge> {
    let forward = (0..order.len()).flat_map(|later| (0..later).map(move |earlier| (order[earlier], order[later])));
    let pairs: Vec<(usize, usize)> = forward.filter(|&(a, b)| world.are_neighbours(a, b)).collect();
    let mut edges = Vec::new();
    for (lag, per_node, weakest, strongest) in
        [(0, world.edges_per_node, 0.4, 0.9), (1, world.lagged_per_node, 0.3, 0.6)]
    {
        for pair in rng.permutation(pairs.len()).into_iter().take((per_node * world.observed as f64) as usize) {
            edges.push(edge(pairs[pair].0, pairs[pair].1, lag, rng.uniform(weakest, strongest) * random_sign(rng)));
        }
    }
    if world.lagged_per_node > 0.0 {
        edges.extend((0..world.observed).map(|own| edge(own, own, 1, rng.uniform(0.2, 0.5))));
    } else if world.generator == Generator::Appendix {
        // These act through the noise alone, which gives them their weight.
        edges.extend((0..world.observed).map(|own| edge(own, own, 1, 0.0)));
    }
    edges
}

/// An edge at work. It adds up its slopes, since their mean is the true weight.
struct Link {
    edge: Edge,
    saturates: bool,
    /// The factor on the weight at each step; none for a constant weight.
    gains: Vec<f64>,
    slopes: f64,
}

impl Link {
    fn new(edge: Edge, world: &World, forcing: &Forcing, rng: &mut Rng) -> Link {
        let mut gains = Vec::new();
        if edge.lag == 0 && (world.drift > 0.0 || world.weight_modulation > 0.0) {
            let level = (world.weight_modulation > 0.0).then(|| forcing.combination(edge.effect, rng));
            gains.extend((0..world.steps).map(|t| {
                let driven = level.as_ref().map_or(0.0, |level| world.weight_modulation * level[(t, 0)].tanh());
                (1.0 + world.drift * (TAU * t as f64 / world.steps as f64).cos()) * (1.0 + driven)
            }));
        }
        Link { edge, saturates: edge.lag == 0 && world.nonlinear, gains, slopes: 0.0 }
    }

    /// What the edge adds to its effect at step `t`.
    fn push(&mut self, x: &Mat<f64>, t: usize) -> f64 {
        let cause = t.checked_sub(self.edge.lag).map_or(0.0, |then| x[(then, self.edge.cause)]);
        let (response, slope) = if self.saturates {
            let bent = (1.5 * cause).tanh();
            (bent + 0.3 * cause, 1.5 * (1.0 - bent * bent) + 0.3)
        } else {
            (cause, 1.0)
        };
        let gain = self.gains.get(t).copied().unwrap_or(1.0);
        self.slopes += gain * slope;
        self.edge.weight * gain * response
    }

    fn mean_slope(&self, steps: usize) -> f64 {
        self.edge.weight * (self.slopes / steps as f64)
    }
}
