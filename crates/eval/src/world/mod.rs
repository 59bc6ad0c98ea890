//! A simulator of CaDRe's Eq. 1, and of its Eqs. A42 to A45: hidden drivers with dynamics of their own, a graph among
//! the observed variables, and noise that the drivers modulate.

mod drivers;
mod forcing;
mod functions;
mod observed;
mod ocean;
mod settings;

pub use ocean::Ocean;
pub use settings::{Generator, Noise, Regime, Violation, World};

use forcing::Forcing;
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_series::{CausalGraph, Series};
use observed::Observed;

/// Simulated data with everything that produced it.
#[derive(Clone, Debug)]
pub struct Truth {
    /// What would be observed. Neither the order of its columns nor their variances give the causal order away.
    pub data: Series,
    /// The hidden drivers, standardised.
    pub drivers: Series,
    /// The noise terms, in the data's units. They have no gaps.
    pub sources: Series,
    /// The graph among the observed variables. A weight that varies is the mean slope over all steps.
    pub graph: CausalGraph,
    /// The graph among the drivers. Lagged weights are slopes on the steep side of a leaky ReLU.
    pub latent_graph: CausalGraph,
}

impl World {
    /// Draws one world.
    pub fn simulate(&self, seed: u64) -> Result<Truth> {
        self.check()?;
        let rng = &mut Rng::new(seed);
        let (z, latent_edges) = drivers::simulate(self, rng);
        let Observed { values, sources, mut edges } =
            observed::simulate(self, &Forcing::new(self, z.as_ref(), rng), rng);

        let units: Vec<(f64, f64)> =
            (0..self.observed).map(|_| (rng.uniform(-5.0, 5.0), 10f64.powf(rng.uniform(-2.0, 2.0)))).collect();
        edges.iter_mut().for_each(|edge| edge.weight *= units[edge.effect].1 / units[edge.cause].1);
        let names: Vec<String> = (0..self.observed).map(|i| self.name(i)).collect();
        let latent_names: Vec<String> = (0..self.latent).map(|k| format!("z{k}")).collect();
        let data = Series::without_variables(self.steps).alongside(names.clone(), |t, i| {
            let is_missing = self.missing > 0.0 && rng.uniform(0.0, 1.0) < self.missing;
            if is_missing { f64::NAN } else { (values[(t, i)] + units[i].0) * units[i].1 }
        });
        Ok(Truth {
            drivers: data.alongside(latent_names.clone(), |t, k| z[(self.delay + t, k)]),
            sources: data.alongside(names.clone(), |t, i| sources[(t, i)] * units[i].1),
            graph: CausalGraph::new(names, edges),
            latent_graph: CausalGraph::new(latent_names, latent_edges),
            data,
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
}
