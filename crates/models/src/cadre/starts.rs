//! From a series to an estimate: once, or from several seeds of which the best is kept.

use super::estimate::Estimate;
use super::estimate::Origin;
use super::excerpt::Excerpt;
use super::problem::Problem;
use super::settings::{Cadre, Estimator};
use super::{field, linear, paper, structured};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::work::{self, Kind, Work};
use hindcause_engine::base::{Progress, Result};
use hindcause_series::Warning;
use std::ops::Range;

/// The problem as one start posed it.
pub(super) fn problem(origin: Origin, settings: &Cadre, excerpt: &Excerpt) -> Result<Problem> {
    let mut problem = Problem::new(excerpt, settings, &mut stream(settings, origin.start))?.0;
    problem.lags = origin.lags;
    Ok(problem)
}

/// The first start is the fit that there would be without others.
fn stream(settings: &Cadre, start: usize) -> Rng {
    if start == 0 { Rng::new(settings.seed) } else { Rng::new(!settings.seed).nth_split(start) }
}

/// The best start, and the merit of each if there are several.
pub(super) struct Best {
    pub problem: Problem,
    pub warnings: Vec<Warning>,
    pub estimate: Estimate,
    pub merits: Vec<f64>,
}

pub(super) fn best(settings: &Cadre, excerpt: &Excerpt, progress: Progress) -> Result<Best> {
    let rng = &mut stream(settings, 0);
    let (mut problem, warnings) = Problem::new(excerpt, settings, rng)?;
    let count = settings.restarts.unwrap_or(1);
    if count == 1 {
        let estimate = estimate(settings, &mut problem, 0, rng, progress)?;
        return Ok(Best { problem, warnings, estimate, merits: Vec::new() });
    }
    drop(problem);
    let describe = || Starts { settings: settings.clone(), excerpt: excerpt.to_owned() };
    let runs = work::share(count, progress.doing("fitting each start"), describe, |all| {
        estimates(settings, excerpt, all, progress)
    })?;
    let estimates = Vec::from_iter(runs.into_iter().flatten());
    let merits = Vec::from_iter(estimates.iter().map(|estimate| estimate.merit));
    let best = estimates.into_iter().reduce(|best, next| if next.merit > best.merit { next } else { best });
    let estimate = best.expect("there are several starts");
    Ok(Best { problem: self::problem(estimate.origin, settings, excerpt)?, warnings, estimate, merits })
}

fn estimates(settings: &Cadre, excerpt: &Excerpt, starts: Range<usize>, progress: Progress) -> Result<Vec<Estimate>> {
    progress.side_by_side(starts, |start, progress| {
        let rng = &mut stream(settings, start);
        estimate(settings, &mut Problem::new(excerpt, settings, rng)?.0, start, rng, progress)
    })
}

fn estimate(
    settings: &Cadre,
    problem: &mut Problem,
    start: usize,
    rng: &mut Rng,
    progress: Progress,
) -> Result<Estimate> {
    let choosing = |share| progress.part(0.0, share).doing("choosing drivers and lags");
    let (fits, estimate) = match (settings.estimator, settings.latents) {
        _ if let Some(mesh) = &problem.mesh => (Vec::new(), field::fit(problem, mesh, rng, progress)?),
        (Estimator::Structured, _) => {
            let fits = problem.choose_linear_fits(rng, choosing(0.25))?;
            let estimate = structured::fit(problem, &fits, rng, progress.part(0.25, 1.0))?;
            (fits, estimate)
        }
        (Estimator::Paper, given) => {
            let fits = if given.is_some() { Vec::new() } else { problem.linear_fits(rng, choosing(0.02))? };
            let latents = given.unwrap_or_else(|| fits[linear::best(&fits)].latents());
            (fits, paper::fit(problem, latents, &settings.paper, rng, progress.part(0.02, 1.0).doing("training"))?)
        }
    };
    let linear_scores = fits.iter().map(|fit| (fit.latents(), fit.score)).collect();
    Ok(Estimate { origin: Origin { start, lags: problem.lags }, linear_scores, ..estimate })
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Starts {
    settings: Cadre,
    excerpt: Excerpt<'static>,
}

impl Work for Starts {
    const KIND: Kind = Kind::CadreStarts;
    type Outcome = Vec<Estimate>;

    fn run(&self, starts: Range<usize>, progress: Progress) -> Result<Vec<Estimate>> {
        estimates(&self.settings, &self.excerpt, starts, progress)
    }
}
