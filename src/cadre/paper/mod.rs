//! The published estimator: two encoders, a decoder and two flow priors, trained on the bound of Eq. 10.

mod objective;
mod readout;
mod settings;
mod step;

pub use objective::{Batch, Forward, initial_weights};
pub(super) use readout::apply;
pub use settings::PaperSettings;
pub(crate) use step::well_conditioned_program;
pub use step::{benchmark_program, time_step};

use super::{Estimate, Form};
use crate::backend::Device;
use crate::base::random::Rng;
use crate::base::{Progress, Result};
use crate::data::Standardised;
use crate::nn::Array;
use crate::train::train;

pub(super) fn fit(
    data: &Standardised,
    latents: usize,
    settings: &PaperSettings,
    device: Device,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Estimate> {
    settings.check(data.variables(), latents)?;
    let (table, rows) = (Array::from_matrix(data.values.as_ref()), data.usable_steps(1));
    let mut weights = initial_weights(data.variables(), latents, settings, rng);
    let program = step::program(&table, &rows, latents, &weights, settings, rng.split())?;
    let training = train(&program, settings.steps, &mut weights, device, progress)?;
    let (edges, latent_edges) = readout::graphs(data, &rows, latents, &weights, settings.threshold)?;
    Ok(Estimate { weights, edges, latent_edges, latent_lags: 1, training, ..Estimate::new(Form::Paper { latents }) })
}
