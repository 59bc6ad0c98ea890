//! The published estimator: two encoders, a decoder and two flow priors, trained on the bound of Eq. 10.

mod edges;
mod objective;
mod readout;
mod start;
mod step;

pub use super::settings::PaperSettings;
pub use objective::{Batch, Forward, initial_weights};
pub(super) use readout::{Latest, apply, slopes};
#[doc(hidden)]
pub use step::well_conditioned_program;
pub use step::{benchmark_program, time_step};

use super::estimate::{Estimate, Form, Warm};
use super::problem::Problem;
use super::settings::Orders;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::nn::{Array, Weights};
use hindcause_engine::train::train_in;
use hindcause_series::Edge;
use objective::LAG_WEIGHTS;
use step::Task;

/// A bootstrap replicate starts from the fit, and trains this many times fewer steps.
const WARM_SPEED_UP: usize = 10;
/// Starts are compared by their loss in so many of the last runs of steps.
const JUDGED_RUNS: usize = 20;

impl Orders {
    /// As published, unless lags were given or an edge requires them.
    pub fn of(problem: &Problem, latents: usize) -> Orders {
        let lags = if problem.lags_are_given { problem.lags } else { problem.constraints.longest_required_lag() };
        Orders { latents, lags, latent_lags: *problem.latent_lags.start() }
    }

    /// How many earlier steps a sample needs.
    pub fn reach(self) -> usize {
        self.lags.max(self.latent_lags)
    }

    /// Whether these weights look back as far as it says.
    #[cfg(feature = "files")]
    pub fn agree_with(self, weights: &Weights, variables: usize) -> bool {
        let inputs = |name: &str| weights.get(name).map_or(0, |array| array.shape[2]);
        self.latents.min(self.latent_lags) > 0
            && self.lags.checked_mul(variables) == Some(inputs(LAG_WEIGHTS))
            && self.latent_lags.saturating_add(1).checked_mul(self.latents) == Some(inputs("z_prior.w0"))
    }
}

pub(super) fn fit(
    problem: &Problem,
    latents: usize,
    settings: &PaperSettings,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Estimate> {
    let orders = Orders::of(problem, latents);
    settings.check(problem.data.variables(), orders)?;
    let steps = problem.data.usable_steps(orders.reach());
    let weights = start::weights(problem, orders, &steps, settings, rng)?;
    let trainer = Trainer { problem, orders, settings, ramp: settings.steps / 2 };
    let estimate = trainer.train(weights, &steps, rng, progress)?;
    let warm = (problem.replicates > 0)
        .then(|| Warm::new(estimate.form.clone(), estimate.weights.clone(), orders.reach(), rng.clone()));
    Ok(Estimate { merit: -estimate.training.mean_loss(JUDGED_RUNS), warm, ..estimate })
}

/// The edges of a bootstrap replicate.
pub(super) fn refit(
    problem: &Problem,
    settings: &PaperSettings,
    (orders, weights): (Orders, &Weights),
    steps: &[usize],
    rng: &mut Rng,
    progress: Progress,
) -> Result<Vec<Edge>> {
    let settings = &PaperSettings { steps: settings.steps.div_ceil(WARM_SPEED_UP), ..settings.clone() };
    Ok(Trainer { problem, orders, settings, ramp: 0 }.train(weights.clone(), steps, rng, progress)?.edges)
}

/// Trains from any weights, on any of a problem's steps.
struct Trainer<'a> {
    problem: &'a Problem,
    orders: Orders,
    settings: &'a PaperSettings,
    /// The training steps over which the acyclicity penalty rises; 0 for weights that were trained under it.
    ramp: usize,
}

impl Trainer<'_> {
    /// Trains on `steps` and reads the graphs there. They may repeat, and must be usable at [`Orders::reach`].
    fn train(&self, mut weights: Weights, steps: &[usize], rng: &mut Rng, progress: Progress) -> Result<Estimate> {
        let Trainer { problem, orders, settings, ramp } = *self;
        let table = &Array::from_matrix(problem.data.values.as_ref());
        let task = Task { table, rows: steps, orders, constraints: &problem.constraints, ramp };
        let rng = rng.split();
        let (slot, program) = (progress.slot(&rng), task.program(&weights, settings, rng)?);
        let training = train_in(slot, &program, settings.steps, &mut weights, problem.device, progress)?;
        let (edges, latent_edges) = readout::graphs(problem, steps, orders, &weights, settings.threshold)?;
        let latent_lags = orders.latent_lags;
        Ok(Estimate { weights, edges, latent_edges, latent_lags, training, ..Estimate::new(Form::Paper(orders)) })
    }
}
