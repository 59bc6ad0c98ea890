//! A simulator of CaDRe's Eq. 1: hidden drivers with dynamics of their own, a graph among the observed variables,
//! and noise whose scale the drivers modulate.

use super::MAX_CELLS;
use crate::base::random::Rng;
use crate::base::{Error, Result};
use crate::data::{CausalGraph, Edge, Series};
use crate::linalg::dense::{column_scales, standardised};
use faer::Mat;

const BURN_IN: usize = 200;

/// What to simulate.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct World {
    /// Observed variables.
    pub observed: usize,
    /// Hidden drivers.
    pub latent: usize,
    /// Rows.
    pub steps: usize,
    /// Same-step edges for each observed variable.
    pub edges_per_node: f64,
    /// Lag-1 edges for each observed variable. Above zero, each also follows its own past.
    pub lagged_per_node: f64,
    /// How strongly the drivers change the scale of the noise; 0 leaves directions unknowable.
    pub modulation: f64,
    /// Lays the variables on a grid this many cells wide, with edges only between neighbours and smooth driver patterns.
    pub grid_width: Option<usize>,
}

/// Simulated data with everything that produced it.
#[derive(Clone, Debug)]
pub struct Truth {
    /// What would be observed. Neither the order of its columns nor their variances give the causal order away.
    pub data: Series,
    /// The hidden drivers, standardised.
    pub drivers: Series,
    /// The noise terms, in the data's units.
    pub sources: Series,
    /// The graph among the observed variables.
    pub graph: CausalGraph,
    /// The graph among the drivers. Lagged weights are slopes on the steep side of a leaky ReLU.
    pub latent_graph: CausalGraph,
}

impl Default for World {
    fn default() -> World {
        World {
            observed: 10,
            latent: 3,
            steps: 10_000,
            edges_per_node: 1.0,
            lagged_per_node: 0.0,
            modulation: 1.0,
            grid_width: None,
        }
    }
}

fn leaky(value: f64) -> f64 {
    if value > 0.0 { value } else { 0.5 * value }
}

fn edge(cause: usize, effect: usize, lag: usize, weight: f64) -> Edge {
    Edge { cause, effect, lag, weight, standardised_weight: weight, oriented: true }
}

impl World {
    /// A small ocean basin of 4 by 6 cells under three climate modes.
    pub fn ocean() -> World {
        World { observed: 24, grid_width: Some(6), ..World::default() }
    }

    /// Draws one world.
    pub fn simulate(&self, seed: u64) -> Result<Truth> {
        self.check()?;
        let rng = &mut Rng::new(seed);
        let (z, latent_edges) = self.drivers(rng);
        let mut random = |rows, columns| Mat::from_fn(rows, columns, |_, _| rng.normal());
        let (rotation, loadings, modulators) = (
            random(self.latent, self.latent).qr().compute_Q(),
            random(self.latent, self.observed),
            random(self.latent, self.observed),
        );
        let bent = &z * rotation;
        let driven = standardised(
            (Mat::from_fn(self.steps, self.latent, |t, k| leaky(bent[(t, k)])) * self.smoothed(loadings)).as_ref(),
        );
        let level = standardised((&z * modulators).as_ref());
        let noise = Mat::from_fn(self.steps, self.observed, |t, i| {
            (self.modulation * level[(t, i)].tanh()).exp() * rng.normal()
        });
        let mut sources = standardised(noise.as_ref()) * faer::Scale(0.5);

        let order = rng.permutation(self.observed);
        let mut edges = self.observed_edges(&order, rng);
        let mut x = driven + &sources;
        for &effect in &order {
            let mut incoming: Vec<&mut Edge> = edges.iter_mut().filter(|edge| edge.effect == effect).collect();
            for t in 0..self.steps {
                x[(t, effect)] += incoming
                    .iter()
                    .filter(|edge| edge.lag <= t)
                    .map(|edge| edge.weight * x[(t - edge.lag, edge.cause)])
                    .sum::<f64>();
            }
            // Standardising as we go keeps variance from growing along the causal order.
            let (mean, sd) = column_scales(x.subcols(effect, 1))[0];
            x.col_as_slice_mut(effect).iter_mut().for_each(|value| *value = (*value - mean) / sd);
            sources.col_as_slice_mut(effect).iter_mut().for_each(|value| *value /= sd);
            incoming
                .iter_mut()
                .filter(|edge| edge.cause != effect)
                .for_each(|link| **link = edge(link.cause, effect, link.lag, link.weight / sd));
        }

        let units: Vec<(f64, f64)> =
            (0..self.observed).map(|_| (rng.uniform(-5.0, 5.0), 10f64.powf(rng.uniform(-2.0, 2.0)))).collect();
        edges.iter_mut().for_each(|edge| edge.weight *= units[edge.effect].1 / units[edge.cause].1);
        let names: Vec<String> = (0..self.observed).map(|i| self.name(i)).collect();
        let latent_names: Vec<String> = (0..self.latent).map(|k| format!("z{k}")).collect();
        let values = x.row_iter().flat_map(|row| {
            row.iter().zip(&units).map(|(value, (offset, unit))| (value + offset) * unit).collect::<Vec<_>>()
        });
        let data = Series::new(names.clone(), values.collect())?;
        Ok(Truth {
            drivers: data.alongside(latent_names.clone(), |t, k| z[(t, k)]),
            sources: data.alongside(names.clone(), |t, i| sources[(t, i)] * units[i].1),
            graph: CausalGraph::new(names, edges),
            latent_graph: CausalGraph::new(latent_names, latent_edges),
            data,
        })
    }

    fn check(&self) -> Result<()> {
        Error::require((1..=5000).contains(&self.observed) && self.latent <= 100, || {
            "a world has 1 to 5000 observed variables and at most 100 drivers".into()
        })?;
        Error::require(self.steps >= 3 && self.steps.saturating_mul(self.observed + self.latent) <= MAX_CELLS, || {
            format!("a world has at least 3 steps, and at most {MAX_CELLS} values")
        })?;
        let sensible = [self.edges_per_node, self.lagged_per_node, self.modulation]
            .iter()
            .all(|value| (0.0..=20.0).contains(value));
        Error::require(sensible && self.grid_width != Some(0), || {
            "edges per node and modulation must be between 0 and 20, and a grid needs a width".into()
        })
    }

    fn name(&self, variable: usize) -> String {
        match self.grid_width {
            Some(width) => format!("lat{}_lon{}", 5.0 * (variable / width) as f64 - 7.5, 180 + 10 * (variable % width)),
            None => format!("x{variable}"),
        }
    }

    fn are_neighbours(&self, a: usize, b: usize) -> bool {
        self.grid_width.is_none_or(|width| (a / width).abs_diff(b / width) <= 1 && (a % width).abs_diff(b % width) <= 1)
    }

    /// On a grid, mixes each cell's loadings with its neighbours'.
    fn smoothed(&self, loadings: Mat<f64>) -> Mat<f64> {
        let blur = |a, b| if a == b { 1.0 } else { 0.3 * f64::from(self.are_neighbours(a, b)) };
        if self.grid_width.is_some() { loadings * Mat::from_fn(self.observed, self.observed, blur) } else { loadings }
    }

    fn observed_edges(&self, order: &[usize], rng: &mut Rng) -> Vec<Edge> {
        let forward = (0..order.len()).flat_map(|later| (0..later).map(move |earlier| (order[earlier], order[later])));
        let pairs: Vec<(usize, usize)> = forward.filter(|&(a, b)| self.are_neighbours(a, b)).collect();
        let mut edges = Vec::new();
        for (lag, per_node, weakest, strongest) in
            [(0, self.edges_per_node, 0.4, 0.9), (1, self.lagged_per_node, 0.3, 0.6)]
        {
            for pair in rng.permutation(pairs.len()).into_iter().take((per_node * self.observed as f64) as usize) {
                edges.push(edge(
                    pairs[pair].0,
                    pairs[pair].1,
                    lag,
                    rng.uniform(weakest, strongest) * [1.0, -1.0][rng.below(2)],
                ));
            }
        }
        if self.lagged_per_node > 0.0 {
            edges.extend((0..self.observed).map(|own| edge(own, own, 1, rng.uniform(0.2, 0.5))));
        }
        edges
    }

    /// Each driver follows its own past and is damped by the next one's; every second one also follows its neighbour at once.
    fn drivers(&self, rng: &mut Rng) -> (Mat<f64>, Vec<Edge>) {
        let mut edges = Vec::new();
        for k in 0..self.latent {
            edges.push(edge(k, k, 1, rng.uniform(0.7, 0.9)));
            edges.extend((k + 1 < self.latent).then(|| edge(k + 1, k, 1, -rng.uniform(0.25, 0.45))));
            edges.extend((k % 2 == 1).then(|| edge(k - 1, k, 0, rng.uniform(0.3, 0.5))));
        }
        let mut z = Mat::zeros(BURN_IN + self.steps, self.latent);
        for t in 1..z.nrows() {
            for incoming in edges.chunk_by(|a, b| a.effect == b.effect) {
                let push = |lag: usize| {
                    incoming
                        .iter()
                        .filter(|edge| edge.lag == lag)
                        .map(|edge| edge.weight * z[(t - lag, edge.cause)])
                        .sum::<f64>()
                };
                let k = incoming[0].effect;
                z[(t, k)] = leaky(push(1)) + push(0) + (0.5 * f64::tanh(0.5 * z[(t - 1, k)])).exp() * rng.normal();
            }
        }
        let kept = z.subrows(BURN_IN, self.steps);
        let scales = column_scales(kept);
        let rescaled = |link: &Edge| {
            edge(link.cause, link.effect, link.lag, link.weight * scales[link.cause].1 / scales[link.effect].1)
        };
        (standardised(kept), edges.iter().map(rescaled).collect())
    }
}
