//! One training step: sampling, loss, gradients and Adam.

use super::{Batch, Forward, Orders, PaperSettings, initial_weights};
use hindcause_engine::backend::Backend;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Error, Result};
use hindcause_engine::graph::{Graph, Program};
use hindcause_engine::nn::{Adam, Array, Noise, Parameters, Schedule, Weights};
use hindcause_series::Constraints;
use std::time::{Duration, Instant};

/// What to train on.
pub(super) struct Task<'a> {
    /// `[1, steps, variables]`.
    pub table: &'a Array,
    /// The steps to draw from. Each has enough before it.
    pub rows: &'a [usize],
    pub orders: Orders,
    pub constraints: &'a Constraints,
    /// The training steps over which the acyclicity penalty rises.
    pub ramp: usize,
}

impl Task<'_> {
    pub fn program(&self, weights: &Weights, settings: &PaperSettings, rng: Rng) -> Result<Program> {
        let Task { table, rows, orders, constraints, ramp } = *self;
        let graph = Graph::new();
        let (parameters, step) = (Parameters::new(&graph, weights), Adam::step(&graph));
        let mut noise = Noise::new(step, rng);
        let rows = Array::from_fn([1, 1, rows.len()], |i| rows[i[2]] as f64).variable(&graph, "rows");
        let (now, series) = (noise.columns(rows, settings.batch), table.variable(&graph, "series").t());
        let past = Vec::from_iter((1..=orders.reach()).map(|lag| series.gather(now - lag as f64)));
        let batch = Batch {
            x_past: past[0].concat(1, &past[1..]),
            x: series.gather(now),
            noise_z_past: noise.normal([1, orders.latents * orders.latent_lags, settings.batch]),
            noise_z: noise.normal([1, orders.latents, settings.batch]),
            noise_s: noise.normal([1, table.shape[2], settings.batch]),
        };
        let forward = Forward::new(&parameters, batch);
        let mut loss = forward.loss(settings, Schedule { warm_up: ramp, decay: (0, 0) }.at(step));
        if !constraints.is_free() {
            loss = loss + forward.constraint_loss(constraints, settings);
        }
        let schedule = Schedule { warm_up: 100, decay: (settings.steps / 2, settings.steps) };
        Adam { rate: settings.rate, schedule, max_norm: 10.0, ..Adam::default() }.minimise(loss, &parameters.used());
        graph.finish()
    }
}

/// The program that a fit trains with, on a series of noise, for timing.
pub fn benchmark_program(observed: usize, latent: usize, settings: &PaperSettings, seed: u64) -> Result<Program> {
    on_noise(observed, latent, settings, seed, |_| ())
}

/// The same with flows that rise in every input, for checking a back end. In a random flow some slope is nearly zero,
/// and the gradient of its logarithm magnifies any rounding without bound.
pub fn well_conditioned_program(observed: usize, latent: usize, settings: &PaperSettings) -> Result<Program> {
    on_noise(observed, latent, settings, 0, |weights| {
        for (_, array) in weights.iter_mut().filter(|(name, _)| name.contains("prior.w")) {
            array.values.iter_mut().for_each(|weight| *weight = weight.abs() / (array.shape[2] as f32).sqrt());
        }
    })
}

fn on_noise(
    observed: usize,
    latent: usize,
    settings: &PaperSettings,
    seed: u64,
    adjust: fn(&mut Weights),
) -> Result<Program> {
    const STEPS: usize = 10_000;
    let orders = Orders { latents: latent, lags: 0, latent_lags: 1 };
    settings.check(observed, orders)?;
    let mut rng = Rng::new(seed);
    let table = Array::from_fn([1, STEPS, observed], |_| rng.normal());
    let mut weights = initial_weights(observed, latent, orders.latent_lags, settings, &mut rng);
    adjust(&mut weights);
    let (rows, constraints) = (&Vec::from_iter(1..STEPS), &Constraints::none(observed));
    Task { table: &table, rows, orders, constraints, ramp: settings.steps / 2 }.program(&weights, settings, rng)
}

/// The median time of a step over seven runs that together last about `total`.
pub fn time_step(backend: &mut dyn Backend<Scalar = f32>, total: Duration) -> Result<Duration> {
    let mut timed = |steps: u32| {
        let start = Instant::now();
        backend.run(steps as usize).map(|()| start.elapsed() / steps)
    };
    timed(3)?;
    let steps = (total.div_duration_f64(timed(3)?) / 7.0).max(1.0) as u32;
    let mut times = (0..7).map(|_| timed(steps)).collect::<Result<Vec<_>>>()?;
    times.sort();
    // A skipped step leaves Adam out, so it would flatter the figure.
    match backend.read(Adam::SKIPPED)?[0] {
        skipped if skipped > 0.01 * backend.read(Adam::STEP)?[0] => {
            Err(Error::Numerical(format!("{skipped} of the timed steps were skipped")))
        }
        _ => Ok(times[3]),
    }
}
