//! The drivers and slopes at the last step of a short window, without allocating.

use super::network::{Posterior, Shapes};
use super::{axes, linear, modulation};
use crate::cadre::constants::GAP_ROUNDS;
use crate::cadre::estimate::Link;
use crate::cadre::structure::{Scene, Structure};
use faer::Mat;
use hindcause_engine::backend::{Backend, Cpu};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::graph::Graph;
use hindcause_engine::nn::{Adam, Noise, Parameters, ResidualMlp, Weights};
use hindcause_series::Standardised;

pub(in crate::cadre) struct Latest {
    structure: Structure,
    links: Vec<Link>,
    networks: Option<Cpu>,
    /// Whether they read the variables, and not their residuals.
    reads_values: bool,
    /// The steps whose residuals the posterior reads, and room for one variable's.
    steps: Vec<usize>,
    residuals: Vec<f64>,
    /// The residual that the drivers explain, for each variable.
    explained: Vec<f64>,
    /// Only the last step has them.
    bounded_drivers: Mat<f64>,
}

impl Latest {
    pub fn new(structure: &Structure, weights: &Weights, links: Vec<Link>) -> Result<Latest> {
        let (shapes, variables, lags) = (Shapes::of(weights), structure.variables(), structure.longest_lag());
        let steps = Vec::from_iter(lags..=lags + shapes.map_or(0, Shapes::context));
        Ok(Latest {
            structure: structure.clone(),
            links,
            networks: shapes.map(|shapes| networks(variables, shapes, weights)).transpose()?,
            reads_values: linear::reads_values(weights),
            residuals: vec![0.0; steps.len()],
            explained: vec![0.0; variables],
            bounded_drivers: Mat::zeros(lags + steps.len(), shapes.map_or(0, |shapes| shapes.latents)),
            steps,
        })
    }

    pub fn rows(&self) -> usize {
        self.bounded_drivers.nrows()
    }

    pub fn read(&mut self, window: &mut Standardised, drivers: &mut [f64], slopes: &mut [f64]) -> Result<()> {
        self.explained.fill(0.0);
        for _ in 0..if window.gaps.is_empty() || drivers.is_empty() { 1 } else { GAP_ROUNDS } {
            self.expect_gaps(window);
            self.infer(window, drivers)?;
        }
        let (scene, last) = (Scene { data: window, bounded_drivers: self.bounded_drivers.as_ref() }, [self.rows() - 1]);
        for (&(parent, effect), slope) in self.links.iter().zip(slopes.chunks_mut(1)) {
            self.structure.equations[effect].slopes_into(parent, scene, &last, slope);
        }
        Ok(())
    }

    /// Gives each gap the value that its parents and the drivers lead one to expect.
    fn expect_gaps(&self, window: &mut Standardised) {
        if window.gaps.is_empty() {
            return;
        }
        for &step in &self.steps {
            for &variable in &self.structure.order {
                if window.gaps.binary_search(&(step, variable)).is_ok() {
                    let mut residual = [0.0];
                    self.structure.residuals_into(variable, Scene::without_drivers(window), &[step], &mut residual);
                    let noise = self.structure.equations[variable].variance.sqrt();
                    window.values[(step, variable)] += (self.explained[variable] - residual[0]) * noise;
                }
            }
        }
    }

    fn infer(&mut self, window: &Standardised, drivers: &mut [f64]) -> Result<()> {
        let last = self.rows() - 1;
        let Some(networks) = &mut self.networks else { return Ok(()) };
        for (variable, y) in networks.values_mut("y")?.chunks_mut(2 * self.steps.len() - 1).enumerate() {
            if self.reads_values {
                self.residuals
                    .iter_mut()
                    .zip(window.lagged(variable, &self.steps))
                    .for_each(|(own, value)| *own = value);
            } else {
                self.structure.residuals_into(
                    variable,
                    Scene::without_drivers(window),
                    &self.steps,
                    &mut self.residuals,
                );
            }
            // As at the end of any series, the last step stands in for those after it.
            y.fill(self.residuals[self.steps.len() - 1] as f32);
            y.iter_mut().zip(&self.residuals).for_each(|(y, &residual)| *y = residual as f32);
        }
        networks.run(1)?;
        let copy = |name, into: &mut dyn Iterator<Item = &mut f64>| {
            networks.values(name).map(|values| into.zip(values).for_each(|(into, &value)| *into = f64::from(value)))
        };
        copy("drivers", &mut drivers.iter_mut())?;
        copy("bounded_drivers", &mut self.bounded_drivers.row_mut(last).iter_mut())?;
        copy("explained", &mut self.explained.iter_mut())
    }
}

fn networks(variables: usize, shapes: Shapes, weights: &Weights) -> Result<Cpu> {
    let graph = Graph::new();
    let (parameters, y) =
        (Parameters::new(&graph, weights), graph.variable("y", [1, variables, 2 * shapes.context() + 1]));
    let z = Posterior::new(&parameters, shapes, y, 1, &mut Noise::new(Adam::step(&graph), Rng::new(0))).mean;
    graph.output("drivers", axes::apply(&parameters, z, axes::Map::Bent));
    graph.output("bounded_drivers", modulation::bounded_drivers(z));
    // This only fills gaps, for which the present drivers can stand in for delayed ones.
    graph.output("explained", ResidualMlp::new(&parameters, "decoder", z.concat(1, &vec![z; shapes.delay])).direct);
    Ok(Cpu::on_one_thread(&graph.finish()?))
}
