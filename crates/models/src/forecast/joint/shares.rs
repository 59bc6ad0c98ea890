//! How much of each forecast comes from each system, by the errors on the validation rows.

use super::system::Run;
use crate::forecast::bins::Bins;
use crate::forecast::blend;
use faer::{Col, Mat, Scale};
use hindcause_engine::linalg::dense::column_scales;
use hindcause_engine::linalg::sequential::Times;
use rayon::prelude::*;
use std::ops::Range;

/// The validation windows are cut into this many periods, to see how steady a gain is.
const PERIODS: usize = 8;

/// Steps share their shares in bins that double in width.
pub(super) fn bins(horizon: usize) -> Bins {
    Bins::new(horizon, 1.0)
}

/// The linear path's forecasts of one variable in the validation windows, as steps by origins.
pub(super) struct Judged {
    pub linear: Mat<f64>,
    /// NaN where it is missing.
    pub actual: Mat<f64>,
    /// The factor on each window's errors, which is below 1 for a wild one.
    pub factors: Vec<f64>,
}

/// The shares of some systems, and what they are worth.
pub(super) struct Shares {
    /// For each system, as variables by bins of steps.
    pub of_systems: Vec<Mat<f64>>,
    /// The share of the linear path's squared error that they save, and its standard error.
    pub saved: [f64; 2],
}

impl Judged {
    /// The sums of products of the errors of the linear path and of each run, over some steps and origins.
    fn products(&self, runs: &[&Run], steps: Range<usize>, origins: Range<usize>) -> Mat<f64> {
        let errors = Mat::from_fn(steps.len() * origins.len(), runs.len() + 1, |row, member| {
            let (step, at) = (steps.start + row % steps.len(), origins.start + row / steps.len());
            let (linear, run) = (self.linear[(step, at)], member.checked_sub(1).map(|run| runs[run]));
            let forecast = run.map_or(linear, |run| linear + run.trust[at] * (run.values[(step, at)] - linear));
            let error = (self.actual[(step, at)] - forecast) * self.factors[at];
            if error.is_nan() { 0.0 } else { error }
        });
        errors.transpose().times(&errors)
    }
}

/// The overall shares as a start for one variable. A system that does worse there than it usually does, against the linear
/// path, gives up some of its share to that path. So one that runs away with a variable cannot spoil its forecast.
fn suited(overall: &Col<f64>, pooled: &Mat<f64>, own: &Mat<f64>) -> Col<f64> {
    let skill = |errors: &Mat<f64>, member: usize| errors[(0, 0)] / errors[(member, member)];
    let kept = |member: usize| (skill(own, member) / skill(pooled, member).min(1.0)).min(1.0).powi(2);
    let mut shares = Col::from_fn(overall.nrows(), |member| overall[member] * kept(member));
    shares[0] += 1.0 - shares.sum();
    shares
}

impl Shares {
    /// `runs` has each system's run for each variable. The windows are in order of time, and stand for `rows` origins.
    /// Unless `by_variable`, all variables get the same shares, which is quicker.
    pub fn fit(judged: &[Judged], runs: &[&[Run]], rows: usize, by_variable: bool) -> Shares {
        let ((horizon, windows), members) = (judged[0].actual.shape(), runs.len() + 1);
        let (bins, periods) = (bins(horizon).0, PERIODS.min(windows));
        let mut of_systems = vec![Mat::zeros(judged.len(), bins.len()); runs.len()];
        // For each period, the squared error of the linear path and what the blend saves of it.
        let mut totals = Mat::<f64>::zeros(periods, 2);
        for (bin, steps) in bins.iter().enumerate() {
            let by_period = |(variable, own): (usize, &Judged)| {
                let runs = Vec::from_iter(runs.iter().map(|runs| &runs[variable]));
                let origins = (0..periods).map(|period| period * windows / periods..(period + 1) * windows / periods);
                let parts = Vec::from_iter(origins.map(|origins| own.products(&runs, steps.clone(), origins)));
                // So that a perfect forecast has an error to divide by.
                (parts.iter().fold(Mat::<f64>::identity(members, members) * Scale(1e-9), |sum, part| sum + part), parts)
            };
            let products: Vec<(Mat<f64>, _)> = judged.par_iter().enumerate().map(by_period).collect();
            let says = blend::says(products.iter().map(|(whole, _)| whole[(0, 0)]));
            let weighed = products.iter().zip(&says).map(|((whole, _), &say)| whole * Scale(say));
            let trials = (rows as f64 / steps.end as f64).min(windows as f64);
            let pooled = weighed.fold(Mat::<f64>::zeros(members, members), |sum, own| sum + own);
            let overall = blend::overall(&pooled, trials);
            let own = |(whole, _): &(Mat<f64>, _)| match by_variable {
                true => blend::own(&suited(&overall, &pooled, whole), whole, trials),
                false => overall.clone(),
            };
            for (variable, shares) in products.par_iter().map(own).collect::<Vec<_>>().iter().enumerate() {
                of_systems.iter_mut().zip(shares.iter().skip(1)).for_each(|(all, &share)| all[(variable, bin)] = share);
                for (period, part) in products[variable].1.iter().enumerate() {
                    let left: f64 = part.times(shares).iter().zip(shares.iter()).map(|(a, b)| a * b).sum();
                    totals[(period, 0)] += says[variable] * part[(0, 0)];
                    totals[(period, 1)] += says[variable] * (part[(0, 0)] - left);
                }
            }
        }
        let scales = column_scales(totals.as_ref());
        let (error, (saved, spread)) = (scales[0].0 + 1e-30, scales[1]);
        let independent = (rows as f64 / horizon as f64).clamp(1.0, periods as f64);
        Shares { of_systems, saved: [saved / error, spread / error / independent.sqrt()] }
    }
}
