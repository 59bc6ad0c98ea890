//! The linear Gaussian form of the model. Its likelihood is exact and cheap, so it chooses the number of drivers
//! and the lags, and gives the nonlinear fit its start.

mod design;
mod em;
mod smoother;

pub(super) use design::Design;
pub(super) use em::LinearFit;
pub(super) use smoother::Dynamics;

use crate::base::random::Rng;
use crate::base::{Progress, Result};
use em::Em;
use faer::MatRef;
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// The log likelihood that one more lag of the drivers must add, for each step and driver.
const MIN_LAG_GAIN: f64 = 0.01;

/// More drivers are tried until this many in a row have not raised the score.
const PATIENCE: usize = 3;

/// What the linear fits may choose among.
pub(super) struct Options {
    pub latents: RangeInclusive<usize>,
    /// The longest lag of an edge, or nothing to allow no edges.
    pub lags: Option<usize>,
    pub latent_lags: RangeInclusive<usize>,
}

/// The best fit for each number of drivers that was tried, fewest first.
pub(super) fn fit_each(
    design: &Design,
    options: &Options,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Vec<LinearFit>> {
    let em = Em { design, lags: options.lags, order: *options.latent_lags.end() };
    // Predictability suits drivers with memory and variance suits those without, so both are tried.
    let starts = [design.predictable_directions()?, design.principal_directions()?];
    let mut fits: Vec<LinearFit> = Vec::new();
    for latents in options.latents.clone() {
        progress.report(1.0 - 0.8f64.powi(fits.len() as i32))?;
        let starts = &starts[..if latents == 0 { 1 } else { starts.len() }];
        let jobs: Vec<_> = starts.iter().map(|start| (start.subrows(0, latents), rng.split())).collect();
        let mut tries = jobs.into_par_iter().map(|(start, rng)| em.fit(start, rng)).collect::<Result<Vec<_>>>()?;
        fits.push(tries.swap_remove(best(&tries)));
        if fits.len() > best(&fits) + PATIENCE {
            break;
        }
    }
    Ok(fits)
}

/// The position of the first fit with the highest score.
pub(super) fn best(fits: &[LinearFit]) -> usize {
    (0..fits.len()).fold(0, |best, next| if fits[next].score > fits[best].score { next } else { best })
}

/// The best order for the drivers' autoregression, from the second moments of `z(t), z(t - 1), …` over this many steps.
pub(super) fn latent_lags(
    moments: MatRef<f64>,
    latents: usize,
    steps: usize,
    allowed: RangeInclusive<usize>,
) -> Result<usize> {
    let steps = steps as f64;
    let cost_of_lag = latents as f64 * MIN_LAG_GAIN.max(latents as f64 * steps.ln() / steps);
    let mut best = (*allowed.start(), f64::NEG_INFINITY);
    for order in allowed {
        let merit = Dynamics::fit(moments, latents, order)?.sharpness() - order as f64 * cost_of_lag;
        if merit > best.1 {
            best = (order, merit);
        }
    }
    Ok(best.0)
}
