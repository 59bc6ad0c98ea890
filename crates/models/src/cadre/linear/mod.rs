//! The linear Gaussian form of the model. Its likelihood is exact and cheap, so it chooses the number of drivers
//! and the lags, and gives the nonlinear fit its start.

mod design;
mod directions;
mod em;
mod reach;
mod smoother;

pub(super) use design::Design;
pub(super) use em::LinearFit;
pub(super) use reach::longest_lag;
pub(super) use smoother::Dynamics;

use super::constants::{MIN_LAG_GAIN, PATIENCE, PREDICTABLE};
use super::search::Rules;
use super::structure::Structure;
use directions::Directions;
use em::Em;
use faer::{Mat, MatRef};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::eigen;
use hindcause_engine::linalg::sequential::Times;
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// What the linear fits may choose among.
pub(super) struct Options<'a> {
    pub rules: Rules<'a>,
    /// The structure to keep, if none is to be searched for.
    pub fixed: Option<&'a Structure>,
    pub latents: RangeInclusive<usize>,
    pub latent_lags: usize,
    pub delays: RangeInclusive<usize>,
}

/// The best fit for each number of drivers that was tried, fewest first, all with the best delay.
pub(super) fn fit_each(
    design: &Design,
    options: &Options,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Vec<LinearFit>> {
    let directions = Directions::new(design);
    let em =
        Em { design, rules: options.rules, fixed: options.fixed, start: None, order: options.latent_lags, delay: 0 };
    let fit = |em: &Em, start: MatRef<f64>, rng: Rng, progress: Progress| {
        progress.slot(&rng).remember(|| em.fit(start, rng.clone(), progress))
    };
    // Principal components suit drivers without memory, canonical correlations those with memory, and the components of
    // the innovations those that act with delays.
    let timely = |delay: usize| if delay == 0 { directions.predictable() } else { directions.surprising() };
    let (&shortest, &longest, first) = (options.delays.start(), options.delays.end(), rng.split());
    let (first_timely, (principal, plain)) = rayon::join(
        || timely(shortest),
        || (directions.principal(), fit(&em, Mat::new().as_ref(), first, progress.part(0.0, 0.0))),
    );
    let (principal, plain) = (principal?, plain?);
    // If the drivers start without any lagged edge, they absorb the autocorrelation of persistent variables.
    let has_memory = options.fixed.is_none() && plain.structure.longest_lag() > 0 && *options.latents.end() > 0;
    let own_past = has_memory
        .then(|| directions.surprising().map(|start| (start, plain.structure.with_own_pasts(options.rules))))
        .transpose()?;
    let mut scan = |(delay, timely): (usize, Mat<f64>),
                    latents: RangeInclusive<usize>,
                    patience: usize,
                    progress: Progress|
     -> Result<_> {
        let em = Em { delay, ..em };
        let mut fits: Vec<LinearFit> = Vec::new();
        for latents in latents {
            if latents == 0 {
                fits.push(plain.clone());
                continue;
            }
            let progress = progress.part(1.0 - 0.8f64.powi(fits.len() as i32), 1.0);
            let mut jobs = Vec::from([&principal, &timely].map(|start| (start.subrows(0, latents), em, rng.split())));
            jobs.extend(
                own_past.as_ref().map(|(start, own_past)| {
                    (start.subrows(0, latents), Em { start: Some(own_past), ..em }, rng.split())
                }),
            );
            let tries =
                jobs.into_par_iter().map(|(start, em, rng)| Ok(fit(&em, start, rng, progress)?.discounted(&plain)));
            let mut tries = tries.collect::<Result<Vec<_>>>()?;
            fits.push(tries.swap_remove(best(&tries)));
            if fits.len() > best(&fits) + patience {
                break;
            }
        }
        Ok(fits)
    };
    let mut fits = scan((shortest, first_timely?), options.latents.clone(), PATIENCE, progress.part(0.0, 0.6))?;
    if shortest == longest || *options.latents.end() == 0 || !may_hide_delays(&fits[best(&fits)], options.latent_lags)?
    {
        return Ok(fits);
    }

    // Delays can only replace drivers, so there is no need to try more drivers, unless correlated innovations have
    // absorbed some.
    let leader = &fits[best(&fits)];
    let most = if shares_noise(leader) { *options.latents.end() } else { leader.latents() };
    let (latents, mut delay) = (*options.latents.start().max(&1)..=most, longest);
    while delay > shortest {
        let delayed = scan((delay, timely(delay)?), latents.clone(), 1, progress.part(0.6, 1.0))?;
        let leader = &delayed[best(&delayed)];
        let needed = Vec::from_iter((0..=delay).filter(|&delay| leader.needs_delay[delay]));
        let span = needed.last().map_or(0, |last| last - needed[0]);
        // A shorter delay is preferred even if it scores a little lower.
        let margin = if fits[0].delay() > shortest { -MIN_LAG_GAIN } else { MIN_LAG_GAIN };
        if span == 0 || leader.score < fits[best(&fits)].score + margin {
            break;
        }
        (fits, delay) = (delayed, if span < delay { span } else { shortest });
    }
    Ok(fits)
}

fn shares_noise(fit: &LinearFit) -> bool {
    fit.structure.shared_noise().next().is_some()
}

/// A driver that acts with a delay shows in a fit that has none as lagged edges, or as further drivers that only
/// repeat its past.
fn may_hide_delays(fit: &LinearFit, order: usize) -> Result<bool> {
    let (k, variables) = (fit.latents(), fit.structure.variables());
    let has_lagged_edge = fit
        .structure
        .links()
        .chain(fit.structure.innovation_links())
        .any(|(parent, effect)| parent >= variables && parent % variables != effect);
    if k == 0 || has_lagged_edge {
        return Ok(has_lagged_edge && (k > 0 || shares_noise(fit)));
    }
    let Dynamics(white) = Dynamics::fit(fit.lagged_moments.as_ref(), k, order)?;
    let in_innovations = white[0].times(fit.lagged_moments.submatrix(0, 0, k, k)).times(white[0].transpose());
    Ok(eigen(in_innovations.as_ref())?.0[0] * (1.0 - PREDICTABLE) > 1.0)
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
