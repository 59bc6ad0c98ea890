//! Fits the systems of the joint path to the training rows, and judges them on the validation rows.
//!
//! The two quick kinds come first. CaDRe costs far more, so it is fitted only where they show that the variables tell
//! something about each other, or where a scenario needs its directions.

use super::sample::{Cycles, Sample};
use super::shares::{Judged, Shares, bins};
use super::system::{Past, Residuals, Run, Scales, System};
use super::{JointPath, Kind, Member};
use crate::cadre::{Cadre, Equations};
use crate::forecast::block::Block;
use crate::forecast::features::Habits;
use crate::forecast::linear::{self, Maps};
use crate::forecast::panel::{Panel, spread};
use crate::forecast::plan::{FEW_TRIALS, Plan};
use faer::Mat;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_engine::train::Training;
use rayon::prelude::*;

/// The numbers of drivers, and of their lags, that are tried without equations and beside a sparse autoregression.
const PATTERNS: [(usize, usize); 4] = [(4, 3), (10, 2), (20, 1), (20, 3)];
const BESIDE_EQUATIONS: [(usize, usize); 2] = [(0, 0), (4, LAGS)];
/// The lags of the sparse autoregression, and those of drivers beside equations.
const LAGS: usize = 3;
/// A regression is tried only with this many rows for each of its weights.
const ROWS_PER_WEIGHT: usize = 5;
/// The sparse autoregression keeps the covariance of all variables at all lags, so it is tried up to this many.
const MOST_FOR_AUTOREGRESSION: usize = 600;
/// The systems are kept only if they save this share of the error, and more than its standard error.
const LEAST_GAIN: f64 = 0.005;
/// With this many validation windows that do not overlap, a system keeps half its share of a variable whose level wanders.
const TRIALS_FOR_HALF: f64 = 20.0;
/// CaDRe is tried where the quick systems save this share of the error, and there are at most this many variables.
const WORTH_A_CAUSAL_FIT: f64 = 0.04;
const MOST_FOR_A_CAUSAL_FIT: usize = 32;
/// It reads at most this many of the latest rows.
const CAUSAL_ROWS: usize = 4000;
/// The systems are judged on at most this many windows, which hold about this many values.
const JUDGED: [usize; 2] = [1000, 2_000_000];

pub(in crate::forecast) struct Fitter<'a> {
    pub panel: &'a Panel,
    pub plan: &'a Plan,
    pub habits: &'a [Habits],
    /// The linear path, as the training rows made it.
    pub maps: &'a Maps,
    pub cadre: Cadre,
    /// Whether the equations of CaDRe must be kept, whatever they gain.
    pub for_scenarios: bool,
}

#[derive(Default)]
pub(in crate::forecast) struct Fitted {
    /// From the training rows, and then from any refit.
    pub trained: JointPath,
    pub refitted: Option<JointPath>,
    /// The share of the validation rows' squared error that it saves, before its shares are shrunk.
    pub saved: f64,
    /// Of any fit of CaDRe.
    pub training: Training,
    /// Why CaDRe could not fit the rows, if it was tried and could not.
    pub refusal: Option<String>,
}

/// A system, and its forecasts in the validation windows.
struct Candidate {
    kind: Kind,
    system: System,
    /// Its drivers and their lags, and the scales of its equations.
    sizes: (usize, usize),
    scales: Scales,
    runs: Vec<Run>,
}

/// The validation windows.
struct Validation<'a> {
    past: Past<'a>,
    origins: Vec<usize>,
    judged: Vec<Judged>,
    rows: usize,
}

impl Validation<'_> {
    fn shares(&self, candidates: &[&Candidate], by_variable: bool) -> Shares {
        let runs = Vec::from_iter(candidates.iter().map(|candidate| &candidate.runs[..]));
        Shares::fit(&self.judged, &runs, self.rows, by_variable)
    }

    /// The system of these equations that helps the linear path most, among those with some numbers of drivers and lags.
    fn best(
        &self,
        (kind, equations): (Kind, Equations),
        scales: Scales,
        sample: &Sample,
        sizes: &[(usize, usize)],
    ) -> Result<Option<Candidate>> {
        let rows = sample.standardised(&scales).usable_steps(equations.longest_lag() + LAGS).len();
        let mut sizes = Vec::from_iter(sizes.iter().map(|&(drivers, lags)| (drivers.min(scales.len()), lags)));
        sizes.sort_unstable();
        sizes.dedup();
        sizes.retain(|(drivers, lags)| rows >= ROWS_PER_WEIGHT * (drivers * lags).max(LAGS));
        let Some(&(most, _)) = sizes.last() else { return Ok(None) };
        let residuals = Residuals::new(equations, &scales, sample, most)?;
        let mut best: Option<(f64, Candidate)> = None;
        for sizes @ (drivers, lags) in sizes {
            let system = residuals.system(drivers, lags)?;
            let runs = system.run(self.past, Block::within(self.past.panel, &self.origins, None), &[]);
            let candidate = Candidate { kind, system, sizes, scales: scales.clone(), runs };
            let [saved, _] = self.shares(&[&candidate], false).saved;
            best = best.filter(|best| best.0 >= saved).or(Some((saved, candidate)));
        }
        Ok(best.map(|best| best.1))
    }
}

impl Fitter<'_> {
    pub fn fit(&self, progress: Progress) -> Result<Fitted> {
        let (panel, plan, variables) = (self.panel, self.plan, self.panel.variables());
        let cycles = Cycles::new(&plan.layout.harmonics, self.habits);
        let (validation, mut fitted) = (self.validation(&cycles), Fitted::default());
        let sample = Sample::new(panel, &cycles, &plan.instants.sorted(&plan.rows));
        let (scales, mut candidates) = (sample.scales(), Vec::new());
        candidates.extend(validation.best(
            (Kind::Patterns, Equations::empty(variables)),
            scales.clone(),
            &sample,
            &PATTERNS,
        )?);
        progress.report(0.1)?;
        if variables <= MOST_FOR_AUTOREGRESSION {
            let equations = (Kind::Autoregression, self.autoregression(&sample, &scales)?);
            candidates.extend(validation.best(equations, scales, &sample, &BESIDE_EQUATIONS)?);
        }
        let mut shares = validation.shares(&Vec::from_iter(&candidates), true);
        if self.for_scenarios || variables <= MOST_FOR_A_CAUSAL_FIT && shares.saved[0] >= WORTH_A_CAUSAL_FIT {
            match self.causal(&validation, &sample, progress.part(0.2, 1.0)) {
                Ok((candidate, training)) => {
                    candidates.push(candidate);
                    (shares, fitted.training) = (validation.shares(&Vec::from_iter(&candidates), true), training);
                }
                Err(Error::Input(cause)) if !self.for_scenarios => fitted.refusal = Some(cause),
                Err(other) => return Err(other),
            }
        }

        // The shares shrink as far as the gain comes and goes. One in too few windows to show that counts for nothing.
        let Shares { of_systems, saved: [saved, error] } = shares;
        let is_steady = saved > error.max(LEAST_GAIN) && plan.trials >= FEW_TRIALS;
        let mut kept = Vec::from_iter(candidates.into_iter().zip(of_systems));
        kept.retain(|(candidate, _)| is_steady || self.for_scenarios && candidate.kind == Kind::Causal);
        let shrinkage = if is_steady { 1.0 - error / saved } else { 0.0 };
        kept.iter_mut().for_each(|(_, shares)| self.shrink(shares, shrinkage));
        let member = |(candidate, shares): &(Candidate, Mat<f64>), system| Member {
            kind: candidate.kind,
            system,
            shares: shares.clone(),
        };
        fitted.trained = JointPath(kept.iter().map(|own| member(own, own.0.system.clone())).collect());
        if plan.later.is_some() && !kept.is_empty() {
            let sample = Sample::new(panel, &cycles, &plan.instants.sorted(&Vec::from_iter(0..panel.steps())));
            let refitted = kept.iter().map(|own| Ok(member(own, self.refitted(&own.0, &sample)?)));
            fitted.refitted = Some(JointPath(refitted.collect::<Result<_>>()?));
        }
        Ok(Fitted { saved: if is_steady { saved } else { 0.0 }, ..fitted })
    }

    /// A system returns to the mean that it was fitted with. Where a variable's level wanders, that can seem to help for a
    /// whole stretch of rows by chance, so the share also shrinks at steps that have few validation windows without overlap.
    fn shrink(&self, shares: &mut Mat<f64>, factor: f64) {
        for (bin, steps) in bins(self.plan.layout.horizon).0.into_iter().enumerate() {
            let doubt = (TRIALS_FOR_HALF * steps.end as f64 / self.plan.validation.len() as f64).powi(2);
            for (share, habits) in shares.col_as_slice_mut(bin).iter_mut().zip(self.habits) {
                *share *= factor / (1.0 + (1.0 - habits.steadiness[0]) * doubt);
            }
        }
    }

    fn validation<'a>(&'a self, cycles: &'a Cycles) -> Validation<'a> {
        let (panel, plan, layout) = (self.panel, self.plan, &self.plan.layout);
        let most = (JUDGED[1] / (panel.variables() * layout.horizon)).clamp(32, JUDGED[0]);
        let origins = spread(&plan.instants.sorted(&plan.validation), most);
        let judged = |(variable, habits): (usize, &Habits)| {
            let windows = layout.windows(panel, variable, habits, &origins);
            Judged {
                linear: linear::forecast(&self.maps[variable], &windows),
                actual: panel.actual(variable, &origins, layout.horizon),
                factors: windows.scales.iter().map(|scale| (habits.wild / scale).min(1.0)).collect(),
            }
        };
        let past = Past { panel, cycles, lookback: layout.lookback(), horizon: layout.horizon };
        let judged = self.habits.par_iter().enumerate().map(judged).collect();
        Validation { past, judged, origins, rows: plan.validation.len() }
    }

    fn autoregression(&self, sample: &Sample, scales: &Scales) -> Result<Equations> {
        Equations::autoregression(&sample.standardised(scales), LAGS.min(self.plan.layout.lookback()))
    }

    fn causal(&self, validation: &Validation, sample: &Sample, progress: Progress) -> Result<(Candidate, Training)> {
        // The cycles are out already. A trend or a drifting weight would say nothing about the steps after the fit.
        let settings = Cadre { constant_edges: true, keep_trends: true, ..self.cadre.clone() };
        let fit = settings.fit(&sample.as_series(CAUSAL_ROWS)?, progress)?;
        let too_few = || Error::Input("there are too few rows in which every variable varies".into());
        let (equations, columns) = fit.model.equations().ok_or_else(too_few)?;
        let scales: Scales =
            columns.iter().filter_map(|own| Some((own.name.parse().ok()?, (own.mean, own.sd)))).collect();
        if scales.len() < self.panel.variables() {
            return Err(too_few());
        }
        let sizes = [(fit.model.latent_graph().names.len(), LAGS)];
        let candidate = validation.best((Kind::Causal, equations), scales, sample, &sizes)?;
        Ok((candidate.ok_or_else(too_few)?, fit.training))
    }

    /// CaDRe is not fitted again, but its drivers are.
    fn refitted(&self, candidate: &Candidate, sample: &Sample) -> Result<System> {
        let (equations, scales) = match candidate.kind {
            Kind::Autoregression => (self.autoregression(sample, &sample.scales())?, sample.scales()),
            _ => (candidate.system.equations.clone(), candidate.scales.clone()),
        };
        let (drivers, lags) = candidate.sizes;
        Residuals::new(equations, &scales, sample, drivers)?.system(drivers, lags)
    }
}
