//! The linear path: for each variable, a blend of ridge regressions that is itself one linear map.
//!
//! Each regression is drawn toward the one that suits all variables together. That one, and what is typical of the
//! penalties and the blend, come from a sample of the variables; the others are then fitted one at a time.

mod expert;
mod fitter;
mod judge;
mod ridge;
mod sums;

pub(super) use ridge::Ridge;

use super::features::{Habits, Windows};
use super::panel::{Panel, spread};
use super::plan::Plan;
use expert::STRENGTHS;
use faer::Mat;
use fitter::{Curves, Fitter, Style};
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::sequential::Times;
use rayon::prelude::*;

/// The sample has at most this many variables, and this many numbers in its sums.
const SAMPLE: [usize; 2] = [128, 130_000_000];

/// Weights of steps by features, for each variable.
pub(super) type Maps = Vec<Mat<f32>>;

/// Forecasts as steps by origins.
pub(super) fn forecast(map: &Mat<f32>, windows: &Windows) -> Mat<f64> {
    let departures = map.times(&windows.features);
    Mat::from_fn(map.nrows(), windows.means.len(), |step, at| windows.means[at] + f64::from(departures[(step, at)]))
}

pub(super) struct Linear {
    /// Fitted to the training rows, and then, if the plan says so, to the validation rows too.
    pub trained: Maps,
    pub refitted: Option<Maps>,
    /// The overall share of each look-back, and then of persistence and of the mean.
    pub shares: Vec<f64>,
    /// The penalty that suits the variables best together, for each look-back.
    pub strengths: Vec<f64>,
}

pub(super) fn fit(panel: &Panel, plan: &Plan, habits: &[Habits], progress: Progress) -> Result<Linear> {
    run(Fitter::new(panel, plan, habits, Style::Blend), progress)
}

fn run(mut fitter: Fitter, progress: Progress) -> Result<Linear> {
    let (layout, variables) = (&fitter.plan.layout, fitter.panel.variables());
    let room = SAMPLE[1] / ((fitter.plan.folds.len() + 1) * layout.width() * (layout.width() + layout.horizon));
    let mut sample = spread(&Vec::from_iter(0..variables), room.clamp(1, SAMPLE[0]));
    sample.dedup();
    let gather = |&variable: &usize| progress.report(0.0).map(|()| fitter.evidence(variable));
    let evidence = sample.par_iter().map(gather).collect::<Result<Vec<_>>>()?;
    fitter.share(&evidence)?;

    let curves = |own| progress.report(0.25 * sample.len() as f64 / variables as f64).map(|()| fitter.curves(own));
    let curves = evidence.par_iter().map(curves).collect::<Result<Vec<Curves>>>()?;
    let total = |rung: usize| fitter.typical(&Vec::from_iter(curves.iter().map(|own| own[rung])));
    let typical: Curves = (0..layout.lookbacks.len()).map(total).collect();
    let trials = evidence.par_iter().zip(&curves).map(|(own, curves)| fitter.trial(own, curves, &typical));
    let trials = trials.collect::<Result<Vec<_>>>()?;
    let overall = fitter.overall(&trials);

    let finish = |variable: usize| {
        progress.report(0.5 + 0.5 * variable as f64 / variables as f64)?;
        if let Ok(at) = sample.binary_search(&variable) {
            return fitter.finish(variable, &evidence[at], &trials[at], &overall);
        }
        let own = fitter.evidence(variable);
        fitter.finish(variable, &own, &fitter.trial(&own, &fitter.curves(&own), &typical)?, &overall)
    };
    let (trained, refitted): (_, Vec<_>) =
        (0..variables).into_par_iter().map(finish).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let shares = Vec::from_iter(overall.iter().copied());
    let (of_experts, simple) = shares.split_at(fitter.kinds * layout.lookbacks.len());
    Ok(Linear {
        trained,
        refitted: refitted.into_iter().collect(),
        shares: of_experts.chunks(fitter.kinds).map(|own| own.iter().sum()).chain(simple.iter().copied()).collect(),
        strengths: typical.iter().map(|errors| STRENGTHS[fitter.strength(*errors)]).collect(),
    })
}
