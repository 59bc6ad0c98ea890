//! The learned path: one small network for all variables, which corrects the linear forecast in outline.

mod causes;
mod inputs;

pub(super) use causes::Causes;
pub(super) use inputs::Inputs;

use super::features::{Habits, Windows};
use super::linear::{self, Maps};
use super::panel::{Panel, spread};
use super::plan::Plan;
use faer::Mat;
use hindcause_engine::backend::Device;
use hindcause_engine::base::random::{Distribution, Rng};
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::graph::Graph;
use hindcause_engine::linalg::dense::column_scales;
use hindcause_engine::nn::{Activation, Adam, Array, Mlp, Noise, Parameters, Schedule, Weights};
use hindcause_engine::train::{Training, train};
use rayon::prelude::*;

const NETWORK: &str = "network";
/// Each variable's own inputs to the network.
const IDENTITIES: &str = "identities";
const IDENTITY: usize = 16;
const ACTIVATION: Activation = Activation::Leaky(0.0);
const WIDTH: usize = 128;
const BATCH: usize = 256;
/// Windows overlap so much that more passes over them only learn them by heart.
const EPOCHS: f64 = 1.5;
const MIN_STEPS: usize = 100;
/// The windows, of all variables together, that it is trained on and that it is judged on.
const MAX_SAMPLES: usize = 150_000;
/// The validation rows are cut into this many periods, to see how steady a gain is.
const PERIODS: usize = 8;

/// What a fit of the learned path works on.
pub(super) struct Trainer<'a> {
    pub panel: &'a Panel,
    pub plan: &'a Plan,
    pub habits: &'a [Habits],
    pub maps: &'a Maps,
    pub causes: &'a Causes,
}

/// The network's corrections to the `linear` forecasts of a variable, as steps by origins.
pub(super) fn corrections(
    weights: &Weights,
    inputs: &Inputs,
    (variable, habits): (usize, &Habits),
    (origins, windows): (&[usize], &Windows),
    linear: &Mat<f64>,
) -> Mat<f64> {
    let (own, identities) = (inputs.at(variable, origins, windows, linear), &weights[IDENTITIES]);
    let identity = Mat::from_fn(IDENTITY, origins.len(), |row, _| identities.at([0, row, variable]) as f32);
    let values = Mlp::evaluate(weights, NETWORK, ACTIVATION, faer::concat![[own], [identity]]);
    let between = inputs.steps.interpolation();
    Mat::from_fn(between.len(), origins.len(), |step, at| {
        let (bins, share) = between[step];
        let [first, second] = bins.map(|bin| f64::from(values[(bin, at)]));
        (first + share * (second - first)) * windows.scales[at].min(habits.wild)
    })
}

pub(super) fn initial_weights([inputs, outputs]: [usize; 2], variables: usize, rng: &mut Rng) -> Weights {
    let mut weights = Weights::new();
    Mlp::initialise(&mut weights, NETWORK, 1, &[inputs + IDENTITY, WIDTH, WIDTH, outputs], rng);
    // It starts by correcting nothing.
    for part in ["w2", "b2"] {
        weights.entry(format!("{NETWORK}.{part}")).and_modify(|array| array.values.fill(0.0));
    }
    weights.insert(IDENTITIES.into(), Array::from_fn([1, IDENTITY, variables], |_| 0.5 * rng.normal()));
    weights
}

impl Trainer<'_> {
    /// The origins of one variable. Each gets others, if there are too many for all to get every one.
    fn origins(&self, all: &[usize], variable: usize) -> Vec<usize> {
        let most = MAX_SAMPLES.div_ceil(self.panel.variables());
        spread(&all[variable % all.len().div_ceil(most)..], most)
    }

    /// The windows of a variable, their linear forecasts, and what those miss. Missing values miss nothing.
    fn misses(&self, variable: usize, origins: &[usize]) -> (Windows, Mat<f64>, Mat<f64>) {
        let windows = self.plan.layout.windows(self.panel, variable, &self.habits[variable], origins);
        let linear = linear::forecast(&self.maps[variable], &windows);
        let mut misses = self.panel.actual(variable, origins, linear.nrows()) - &linear;
        faer::zip!(&mut misses).for_each(|faer::unzip!(miss)| *miss = if miss.is_nan() { 0.0 } else { *miss });
        (windows, linear, misses)
    }

    pub fn train(&self, device: Device, rng: &mut Rng, progress: Progress) -> Result<(Weights, Training)> {
        let inputs = Inputs::new(self.panel, &self.plan.layout, self.causes);
        let sizes @ [width, outputs] = Inputs::sizes(&self.plan.layout, self.causes);
        // A row for each window: its inputs, its targets, its scale and its variable.
        let rows = |variable: usize| {
            let mut rows = Vec::new();
            for origins in self.origins(&self.plan.training, variable).chunks(1024) {
                let (windows, linear, misses) = self.misses(variable, origins);
                let own = inputs.at(variable, origins, &windows, &linear);
                for at in (0..origins.len()).filter(|&at| windows.scales[at] <= self.habits[variable].wild) {
                    let rest = inputs.steps.means(misses.col_as_slice(at)).chain([windows.scales[at], variable as f64]);
                    rows.extend(own.col_as_slice(at).iter().copied().chain(rest.map(|value| value as f32)));
                }
            }
            rows
        };
        let values = (0..self.panel.variables()).into_par_iter().map(rows).collect::<Vec<_>>().concat();
        let samples = values.len() / (width + outputs + 2);
        let table = Array { shape: [1, samples, width + outputs + 2], values };

        let mut weights = initial_weights(sizes, self.panel.variables(), rng);
        let steps = ((samples as f64 * EPOCHS) as usize / BATCH).max(MIN_STEPS);
        let program = {
            let graph = Graph::new();
            let parameters = Parameters::new(&graph, &weights);
            let chosen =
                Noise::new(Adam::step(&graph), rng.split()).draw(Distribution::Below(samples as u32), [1, 1, BATCH]);
            let batch = table.variable(&graph, "table").t().gather(chosen);
            let row = |at: usize| batch.rows(width + outputs + at..width + outputs + at + 1);
            let input = batch.rows(0..width).concat(1, &[parameters.get(IDENTITIES).gather(row(1))]);
            let output = Mlp::new(&parameters, NETWORK, ACTIVATION).apply(input);
            let error = output * row(0) - batch.rows(width..width + outputs);
            let widths = Array::from_fn([1, outputs, 1], |[_, bin, _]| {
                inputs.steps.0[bin].len() as f64 / self.plan.layout.horizon as f64
            });
            // Squared near zero and linear far off, so that it does not chase single storms.
            let loss = ((error.square() + 0.25).sqrt() * widths.variable(&graph, "widths")).sum_along(1).mean();
            let schedule = Schedule { warm_up: steps / 20, decay: (steps / 2, steps) };
            Adam { rate: 0.002, schedule, max_norm: 1.0, ..Adam::default() }.minimise(loss, &parameters.used());
            graph.finish()?
        };
        drop(table);
        let training = train(&program, steps, &mut weights, device, progress)?;
        Ok((weights, training))
    }

    /// The weight that the validation rows give the network, and the share of their squared error that it then saves.
    /// It is the least-squares weight less half a standard error, so a gain that comes and goes counts for nothing.
    pub fn judge(&self, weights: &Weights) -> [f64; 2] {
        let (inputs, all) = (Inputs::new(self.panel, &self.plan.layout, self.causes), &self.plan.validation);
        let instant = |origin: usize| self.plan.instants.0[origin];
        let times = Vec::from_iter(self.plan.instants.sorted(all).into_iter().map(instant));
        let sums = |variable: usize| {
            let (habits, mut sums) = (&self.habits[variable], Mat::<f64>::zeros(PERIODS, 3));
            for origins in self.origins(all, variable).chunks(1024) {
                let (windows, linear, misses) = self.misses(variable, origins);
                let offered = corrections(weights, &inputs, (variable, habits), (origins, &windows), &linear);
                for at in (0..origins.len()).filter(|&at| windows.scales[at] <= habits.wild) {
                    let period = times.partition_point(|&time| time < instant(origins[at])) * PERIODS / all.len();
                    let pairs =
                        offered.col_as_slice(at).iter().zip(misses.col_as_slice(at)).filter(|pair| *pair.1 != 0.0);
                    for (offer, miss) in pairs {
                        [offer * miss, offer * offer, miss * miss]
                            .iter()
                            .enumerate()
                            .for_each(|(at, term)| sums[(period, at)] += term);
                    }
                }
            }
            sums
        };
        let sums: Vec<_> = (0..self.panel.variables()).into_par_iter().map(sums).collect();
        let sums = sums.into_iter().fold(Mat::zeros(PERIODS, 3), |total, sums| total + sums);
        let [(hit, spread), (size, _), (missed, _)] = column_scales(sums.as_ref())[..] else {
            unreachable!("there are three sums")
        };
        let error = 0.5 * spread / self.plan.trials.min(PERIODS as f64).sqrt();
        let weight = ((hit - error) / (size + 1e-30)).clamp(0.0, 1.0) * self.plan.trials / (self.plan.trials + 2.0);
        [weight, (2.0 * weight * hit - weight * weight * size) / (missed + 1e-30)]
    }
}
