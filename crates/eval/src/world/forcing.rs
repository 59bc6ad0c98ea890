//! What reaches each variable from outside the observed graph: the drivers' part, and its noise.

use super::functions::{leaky, leaky_slope, random_sign};
use super::{Generator, Noise, Violation, World};
use faer::{Mat, MatRef};
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::standardised;
use hindcause_engine::linalg::sequential::{Times, thin_q};

/// The weight of tanh x(t-1) in the appendix's noise.
const MEMORY: f64 = 0.2;

/// The matrices of patterns and noise have a row for each step and a column for each variable.
pub(super) struct Forcing<'a> {
    world: &'a World,
    z: MatRef<'a, f64>,
    delays: Vec<usize>,
    driven: Mat<f64>,
    /// What the drivers add in the appendix's second layer.
    second_layer: Option<Mat<f64>>,
    noise: Mat<f64>,
}

/// One variable at one step, before its edges act.
pub(super) struct Input {
    pub value: f64,
    pub source: f64,
    /// The derivative of the value by the variable's own last one.
    pub own_slope: f64,
}

impl<'a> Forcing<'a> {
    /// `z` starts `delay` steps early.
    pub fn new(world: &'a World, z: MatRef<'a, f64>, rng: &mut Rng) -> Forcing<'a> {
        let (latent, observed) = (world.latent, world.observed);
        let rotation = thin_q(random(latent, latent, rng).as_ref());
        let (loadings, modulators) = (random(latent, observed, rng), random(latent, observed, rng));
        let delays =
            Vec::from_iter((0..observed).map(|_| if world.delay > 0 { rng.below(world.delay + 1) } else { 0 }));
        let felt = |all: Mat<f64>| Mat::from_fn(world.steps, observed, |t, i| all[(t + world.delay - delays[i], i)]);
        let pattern = |all: Mat<f64>| standardised(felt(all).as_ref());

        let driven = if world.violation == Some(Violation::A3) {
            // Scaling each variable would undo the orthogonality, so only the mean variance is set to about 1.
            let orthogonal = thin_q(loadings.transpose());
            felt(z.times(orthogonal.transpose())) * faer::Scale((observed as f64 / latent as f64).sqrt())
        } else {
            let bent = z.times(rotation);
            pattern(Mat::from_fn(z.nrows(), latent, |t, k| leaky(bent[(t, k)])).times(smoothed(world, loadings)))
        };
        let level = pattern(z.times(modulators));
        let noise = Mat::from_fn(world.steps, observed, |t, i| match world.violation {
            Some(Violation::A5) => level[(t, i)] + shock(world.noise, rng),
            _ => (world.modulation * level[(t, i)].tanh()).exp() * shock(world.noise, rng),
        });
        let noise = standardised(noise.as_ref()) * faer::Scale(0.5);
        let second_layer =
            (world.generator == Generator::Appendix).then(|| pattern(z.times(random(latent, observed, rng))));
        Forcing { world, z, delays, driven, second_layer, noise }
    }

    /// Eq. A44 mixes each variable with its own noise and its own past alone: anything more would be an edge that the
    /// graph does not state.
    pub fn input(&self, t: usize, variable: usize, last: f64) -> Input {
        let (driven, noise) = (self.driven[(t, variable)], self.noise[(t, variable)]);
        let Some(second_layer) = &self.second_layer else {
            return Input { value: driven + noise, source: noise, own_slope: 0.0 };
        };
        let source = noise + MEMORY * last.tanh();
        let first = driven + source;
        let second = leaky(first) + second_layer[(t, variable)];
        let gain = leaky_slope(second) * leaky_slope(first) + 1.0;
        Input { value: leaky(second) + source, source, own_slope: gain * MEMORY * (1.0 - last.tanh().powi(2)) }
    }

    /// A new standardised combination of the drivers, as late as this variable feels them.
    pub fn combination(&self, variable: usize, rng: &mut Rng) -> Mat<f64> {
        let felt = self.z.subrows(self.world.delay - self.delays[variable], self.world.steps);
        standardised(felt.times(random(self.world.latent, 1, rng)).as_ref())
    }
}

fn random(rows: usize, columns: usize, rng: &mut Rng) -> Mat<f64> {
    Mat::from_fn(rows, columns, |_, _| rng.normal())
}

/// On a grid, mixes each cell's loadings with its neighbours'.
fn smoothed(world: &World, loadings: Mat<f64>) -> Mat<f64> {
    let blur = |a, b| if a == b { 1.0 } else { 0.3 * f64::from(world.are_neighbours(a, b)) };
    if world.grid_width.is_some() {
        loadings.times(Mat::from_fn(world.observed, world.observed, blur))
    } else {
        loadings
    }
}

/// A draw with mean 0 and variance 1.
fn shock(noise: Noise, rng: &mut Rng) -> f64 {
    let exponential = |rng: &mut Rng| -rng.uniform(0.0, 1.0).ln();
    match noise {
        Noise::Gaussian => rng.normal(),
        Noise::Uniform => rng.uniform(-1.0, 1.0) * 3f64.sqrt(),
        Noise::Laplace => exponential(rng) * random_sign(rng) / 2f64.sqrt(),
        Noise::Student => rng.normal() * (3.0 / (0..5).map(|_| rng.normal().powi(2)).sum::<f64>()).sqrt(),
        Noise::Skewed => exponential(rng) - 1.0,
    }
}
