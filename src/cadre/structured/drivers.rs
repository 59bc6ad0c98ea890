//! Trains the networks for a given structure.

use super::descent::{optimiser, thinned};
use super::infer::{Inference, residuals};
use super::network::{self, Batch, CONTEXT, Sizes};
use super::relaxed;
use crate::backend::Device;
use crate::base::random::{Distribution, Rng};
use crate::base::{Progress, Result};
use crate::cadre::Problem;
use crate::cadre::linear::Dynamics;
use crate::cadre::search::Structure;
use crate::data::Standardised;
use crate::graph::{Graph, Program};
use crate::linalg::dense::{column_scales, lagged_rows, moments, regress, standardised, take_rows, with_ridge};
use crate::nn::{Adam, Array, Noise, Parameters, Weights};
use crate::train::{Training, train};
use faer::{Mat, MatRef};

const WINDOWS: usize = 16;
const WINDOW_LENGTH: usize = 16;

/// The networks, and the residuals that they are being fitted to.
pub(super) struct Drivers<'a> {
    data: &'a Standardised,
    device: Device,
    /// The steps at which the residuals count.
    pub steps: Vec<usize>,
    pub sizes: Sizes,
    pub weights: Weights,
    pub y: Mat<f64>,
    pub training: Training,
}

impl<'a> Drivers<'a> {
    /// Starts from the linear model, whose estimate of the drivers is `z`.
    pub fn new(
        problem: &'a Problem,
        steps: Vec<usize>,
        sizes: Sizes,
        structure: &Structure,
        z: MatRef<f64>,
        rng: &mut Rng,
    ) -> Result<Self> {
        let (data, device) = (&problem.data, problem.device);
        let (k, z, y) = (sizes.latents, standardised(z), residuals(data, structure));
        let mut drivers = Drivers {
            data,
            device,
            steps,
            sizes,
            weights: network::initial_weights(sizes, rng),
            y,
            training: Training::default(),
        };
        drivers.rescale_inputs();
        let scale = &drivers.weights["frame.scale"];
        let scaled = Mat::from_fn(data.steps(), sizes.observed, |t, i| drivers.y[(t, i)] * scale.at([0, i, 0]));
        let per_frame = regress(scaled.as_ref(), z.as_ref(), 1e-2)?;
        // The design has the latest step first, and the network the earliest.
        let inner = Vec::from_iter(2 * CONTEXT..data.steps());
        let smoothing = regress(
            lagged_rows((scaled * &per_frame).as_ref(), &inner, 2 * CONTEXT).as_ref(),
            z.subrows(CONTEXT, inner.len()),
            1e-3,
        )?;
        let loadings = regress(z.as_ref(), drivers.y.as_ref(), 1e-3)?;
        let history = lagged_rows(z.as_ref(), &Vec::from_iter(sizes.latent_lags..data.steps()), sizes.latent_lags);
        let slopes = regress(history.subcols(k, k * sizes.latent_lags), history.subcols(0, k), 1e-3)?;
        // Draws are noisier than these smoothed means.
        let noisier = with_ridge(moments(history.as_ref(), history.as_ref()), 0.02);
        let Dynamics(white) = Dynamics::fit(noisier.as_ref(), k, sizes.latent_lags)?;

        drivers.add("frame.linear", |i, j| per_frame[(j, i)]);
        drivers.add("posterior.linear", |i, j| {
            if j % (2 * k) < k { smoothing[((2 * CONTEXT - j / (2 * k)) * k + j % k, i)] } else { 0.0 }
        });
        drivers.add("decoder.linear", |i, j| loadings[(j, i)]);
        drivers.add("prior.linear", |i, j| slopes[(j, i)]);
        drivers.add("prior.mixing", |i, j| white[0][(i, j)] - f64::from(i == j));
        Ok(drivers)
    }

    /// Adds to each entry of a weight of one group.
    fn add(&mut self, name: &str, change: impl Fn(usize, usize) -> f64) {
        let old = &self.weights[name];
        let new = Array::from_fn(old.shape, |index| old.at(index) + change(index[1], index[2]));
        self.weights.insert(name.to_owned(), new);
    }

    fn rescale_inputs(&mut self) {
        let scales = column_scales(self.y.as_ref());
        self.weights.insert(
            "frame.scale".into(),
            Array::from_fn([1, scales.len(), 1], |[_, i, _]| scales[i].1.max(1.0).recip()),
        );
    }

    /// Changes to the residuals of another structure, and moves the decoder by what the drivers explain of the change.
    pub fn restructure(&mut self, structure: &Structure, inference: &Inference) -> Result<()> {
        let (y, Sizes { observed, latents: k, .. }) = (residuals(self.data, structure), self.sizes);
        let change = take_rows((&y - &self.y).as_ref(), &self.steps);
        let shift = regress(take_rows(inference.features.as_ref(), &self.steps).as_ref(), change.as_ref(), 1e-3)?;
        self.add("decoder.linear", |i, j| shift[(j, i)]);
        self.add("decoder.w1", |i, j| if i < observed { shift[(k + j, i)] } else { 0.0 });
        self.add("decoder.b1", |i, _| if i < observed { shift[(shift.nrows() - 1, i)] } else { 0.0 });
        self.y = y;
        self.rescale_inputs();
        Ok(())
    }

    /// Lets the weights of `structure` move too, until [`relaxed::remove`]. `z` is the latest estimate of the drivers.
    pub fn relax(&mut self, structure: &Structure, z: MatRef<f64>) -> Result<()> {
        let steps = thinned(&self.steps);
        let design = lagged_rows(self.data.values.as_ref(), &steps, self.sizes.lags);
        self.weights.extend(relaxed::initial_weights(
            structure,
            design.get(.., self.sizes.observed..),
            take_rows(z, &steps).as_ref(),
        )?);
        Ok(())
    }

    pub fn train(&mut self, steps: usize, rate: f64, rng: Rng, progress: Progress) -> Result<()> {
        let program = self.program(optimiser(rate, steps), None, rng)?;
        self.training.extend(train(&program, steps, &mut self.weights, self.device, progress)?);
        Ok(())
    }

    /// The loss on windows that cover the series evenly. Random ones would meet an outlier too often or too seldom.
    pub fn loss(&mut self, rng: Rng) -> Result<f64> {
        const STEPS: usize = 300;
        let program = self.program(optimiser(0.0, STEPS), Some(STEPS), rng)?;
        Ok(train(&program, STEPS, &mut self.weights, self.device, Progress::SILENT)?.mean_loss(STEPS))
    }

    /// Windows are random, or else cross the series once in `sweep` steps.
    pub fn program(&self, adam: Adam, sweep: Option<usize>, rng: Rng) -> Result<Program> {
        let (rows, lags) = (self.data.steps(), self.sizes.latent_lags);
        let length = WINDOW_LENGTH.min(rows - lags);
        let (mut weights, counting) =
            (Array::from_fn([1, 1, rows], |_| 0.0), self.steps.iter().filter(|&&step| self.data.history[step] >= lags));
        let weight = rows as f32 / counting.clone().count() as f32;
        counting.for_each(|&step| weights.values[step] = weight);
        let table = Array::from_matrix(self.y.as_ref());

        let graph = Graph::new();
        let (parameters, mut noise) = (Parameters::new(&graph, &self.weights), Noise::new(Adam::step(&graph), rng));
        let places = rows - lags - length + 1;
        let starts = match sweep {
            None => noise.draw(Distribution::Below(places as u32), [1, 1, WINDOWS]),
            Some(steps) => {
                let all = Array::from_fn([1, WINDOWS, steps], |[_, window, step]| {
                    ((window * steps + step) * places / (WINDOWS * steps)) as f64
                });
                all.variable(&graph, "starts").gather(Adam::step(&graph)).t()
            }
        };
        let frames = length + lags + 2 * CONTEXT;
        // The context of the first and last steps lies outside the series, where gathering repeats the nearest step.
        let offsets =
            Array::from_fn([1, frames, 1], |[_, frame, _]| frame as f64 - CONTEXT as f64).variable(&graph, "offsets");
        let index = (starts + offsets).reshape([1, 1, frames * WINDOWS]);
        let counted = index.columns((CONTEXT + lags) * WINDOWS..(CONTEXT + lags + length) * WINDOWS);
        let (y, weights) =
            (table.variable(&graph, "y").t().gather(index), weights.variable(&graph, "weights").gather(counted));
        let past = (relaxed::is_on(&parameters) && self.sizes.lags > 0).then(|| {
            let series = Array::from_matrix(self.data.values.as_ref()).variable(&graph, "x").t();
            let lagged: Vec<_> = (1..=self.sizes.lags).map(|lag| series.gather(counted - lag as f64)).collect();
            lagged[0].concat(1, &lagged[1..])
        });
        let loss = network::loss(&parameters, self.sizes, Batch { windows: WINDOWS, y, weights, past }, &mut noise);
        adam.minimise(loss, &parameters.used());
        graph.finish()
    }
}
