//! The hidden process.

use super::functions::{edge, leaky, random_sign};
use super::settings::BURN_IN;
use super::{Generator, Regime, Violation, World};
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::linalg::dense::column_scales;
use hindcause_series::Edge;

/// Shocks are of about size 1, so a process that gets this far is explosive or nearly so.
const RUNAWAY: f64 = 40.0;
/// Dense drivers move as one long before that, so they are held closer.
const DENSE_RUNAWAY: f64 = 15.0;

/// The drivers, standardised over the world's steps and preceded by `delay` earlier ones, and the edges among them.
pub(super) fn simulate(world: &World, rng: &mut Rng) -> (Mat<f64>, Vec<Edge>) {
    let (z, edges) = if world.violation == Some(Violation::A2) { random_walks(world, rng) } else { stable(world, rng) };
    let scales = column_scales(z.subrows(BURN_IN, world.steps));
    let standardised = |t, k: usize| (z[(BURN_IN - world.delay + t, k)] - scales[k].0) / scales[k].1;
    let rescaled = |link: &Edge| {
        edge(link.cause, link.effect, link.lag, link.weight * scales[link.cause].1 / scales[link.effect].1)
    };
    (Mat::from_fn(world.delay + world.steps, world.latent, standardised), edges.iter().map(rescaled).collect())
}

/// The paper's steps are uniform from 0 to 1. Ours are centred, or every driver would be the same ramp.
fn random_walks(world: &World, rng: &mut Rng) -> (Mat<f64>, Vec<Edge>) {
    let mut z = Mat::zeros(BURN_IN + world.steps, world.latent);
    for t in 1..z.nrows() {
        (0..world.latent).for_each(|k| z[(t, k)] = z[(t - 1, k)] + rng.uniform(-0.5, 0.5));
    }
    (z, (0..world.latent).map(|k| edge(k, k, 1, 1.0)).collect())
}

/// Eigenvalues cannot tell whether a leaky process is stable, so it is run, and weakened until it stays in bounds.
fn stable(world: &World, rng: &mut Rng) -> (Mat<f64>, Vec<Edge>) {
    let mut edges = graph(world, rng);
    loop {
        if let Some(z) = run(world, &edges, rng) {
            return (z, edges);
        }
        edges.iter_mut().for_each(|edge| edge.weight *= 0.95);
    }
}

/// In order of effect. Each driver follows its own past and is damped by the next one's; the regime adds the rest.
fn graph(world: &World, rng: &mut Rng) -> Vec<Edge> {
    let (count, order, mut edges) = (world.latent, world.latent_order, Vec::new());
    // Many parents share the strength of two.
    let shared = |parents: usize| (2.0 / parents as f64).min(1.0);
    for k in 0..count {
        edges.push(edge(k, k, 1, rng.uniform(0.7, 0.9)));
        // At a higher order the last driver damps itself, so that every driver has that order.
        let damper = (k + 1).min(count - 1);
        edges.extend((damper != k || order > 1).then(|| edge(damper, k, order, -rng.uniform(0.25, 0.45))));
        match world.regime {
            Regime::Independent => {}
            Regime::Sparse => edges.extend((k % 2 == 1).then(|| edge(k - 1, k, 0, rng.uniform(0.3, 0.5)))),
            Regime::Dense => {
                edges.extend((0..k).map(|cause| edge(cause, k, 0, shared(k) * rng.uniform(0.3, 0.5))));
                for cause in (0..count).filter(|&cause| cause != k && cause != damper) {
                    edges.push(edge(cause, k, order, shared(count - 1) * rng.uniform(0.2, 0.35) * random_sign(rng)));
                }
            }
        }
    }
    edges
}

/// `None` if the process runs away.
fn run(world: &World, edges: &[Edge], rng: &mut Rng) -> Option<Mat<f64>> {
    let mut z = Mat::zeros(BURN_IN + world.steps, world.latent);
    let limit = if world.regime == Regime::Dense { DENSE_RUNAWAY } else { RUNAWAY };
    for t in world.latent_order..z.nrows() {
        for incoming in edges.chunk_by(|a, b| a.effect == b.effect) {
            let push = |lagged: bool| {
                let edges = incoming.iter().filter(|edge| (edge.lag > 0) == lagged);
                edges.map(|edge| edge.weight * z[(t - edge.lag, edge.cause)]).sum::<f64>()
            };
            let k = incoming[0].effect;
            let scale = match world.generator {
                Generator::Main => (0.5 * f64::tanh(0.5 * z[(t - 1, k)])).exp(),
                Generator::Appendix => 1.0,
            };
            let value = leaky(push(true)) + push(false) + scale * rng.normal();
            z[(t, k)] = (value.abs() < limit).then_some(value)?;
        }
    }
    Some(z)
}
