//! A fit from start to end: preparing the rows, both paths, and the intervals.

use super::angles::unrolled;
use super::block::Block;
use super::cycles::{Cycle, whole_periods};
use super::held::Held;
use super::hours::Hours;
use super::instants::Instants;
use super::intervals::{self, Errors, Spread};
use super::limits::{Limits, Record};
use super::panel::{Panel, spread};
use super::peaks::{Peaks, without_peaks};
use super::plan::{FEW_TRIALS, Plan};
use super::predictor::{Ahead, Predicted, Predictor};
use super::{COVERAGE, Forecaster, Learned, Model, Split, explain, joint, linear};
use crate::cadre::{Cadre, Choice};
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_engine::train::Training;
use hindcause_series::prepare::{self, Baseline, Preparation};
use hindcause_series::{Cadence, Series, Warning, usable_columns};
use rayon::prelude::*;

/// The windows of each part whose errors set a variable's intervals. The joint path holds the forecasts of all variables
/// at once, so with it they have about this many values.
const CALIBRATION_WINDOWS: usize = 1000;
const CALIBRATION_VALUES: usize = 4_000_000;
/// A start at which nothing changes is left out if it takes over one row in so many.
const IDLE_START: usize = 10;

/// The result of a fit.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Fit {
    /// What forecasts.
    pub model: Model,
    /// The rows that served each purpose.
    pub split: Split,
    /// The look-back, the drivers, the edges and the share of the joint path, each with its reason.
    pub choices: Vec<Choice>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
    /// The course of training in any fit of CaDRe.
    pub training: Training,
}

/// The training and validation rows, made ready.
pub(super) struct Problem {
    /// Less the baseline.
    pub series: Series,
    pub plan: Plan,
    split: Split,
    panel: Panel,
    in_units: Panel,
    /// All but its paths and intervals.
    model: Model,
    warnings: Vec<Warning>,
}

impl Forecaster {
    /// Fits a model, on the threads of the current rayon pool.
    pub fn fit(&self, series: &Series, progress: Progress) -> Result<Fit> {
        let started = self.start_of(series).map(|start| (start, series.at(&Vec::from_iter(start..series.steps()))));
        let rows = started.as_ref().map_or(series, |(_, rows)| rows);
        let instants = Instants::of(rows);
        let split = self.split.unwrap_or(Split::for_forecast(instants.count(), self.horizon));
        split.check((instants.count(), rows.member_ranges().len()), self.horizon, false)?;
        let mut fit = self.solve(&self.pose(rows, &instants, split)?, progress)?;
        if let Some((start, _)) = started {
            let message =
                format!("Nothing changes in the first {start} rows, so the fit begins at {}.", series.time(start));
            fit.warnings.insert(0, Warning::new("late-start", message));
        }
        Ok(fit)
    }

    /// The row at which a series starts, if it was idle for long before that and has enough rows after it.
    fn start_of(&self, series: &Series) -> Option<usize> {
        let is_same = |(a, b): (&f64, &f64)| a == b || a.is_nan() || b.is_nan();
        let start = (1..series.steps()).find(|&row| !series.row(row).iter().zip(series.row(0)).all(is_same))?;
        let (rows, is_whole) = (series.steps() - start, self.split.is_none() && series.member_ranges().len() == 1);
        let reach = self.horizon + self.lookback.unwrap_or(0);
        let has_room = Split::for_forecast(rows, self.horizon).check((rows, 1), reach, false).is_ok();
        (is_whole && start > (series.steps() / IDLE_START).max(IDLE_START) && has_room).then_some(start)
    }

    /// No later step sees the test rows, since this one cuts them off.
    pub(super) fn pose(&self, all: &Series, instants: &Instants, split: Split) -> Result<Problem> {
        self.check(all)?;
        let all = unrolled(all, &self.circular)?;
        let [training, given] = [split.training, split.validation].map(|end| all.at(&instants.rows(0..end)));
        let (baseline, mut warnings) = self.baseline(&training)?;
        let (training, series) = match &baseline {
            Some(baseline) => {
                (baseline.subtract(training, &mut Vec::new())?, baseline.subtract(given.clone(), &mut warnings)?)
            }
            None => (training, given.clone()),
        };
        let (columns, cadence) = (usable_columns(&training)?.0, Cadence::of(&training));
        let (pause, variables) = (Hours::longest_pause(&training, cadence), (0..columns.len()).into_par_iter());
        let (panel, in_units) =
            (Panel::new(&series, &columns, cadence, pause)?, Panel::in_units(&given, &columns, cadence, pause)?);
        let plan = Plan::new(self, &panel, instants.before(split.validation), split.training, cadence)?;
        let (lookback, periods) = (plan.layout.lookback(), whole_periods(cadence));

        let limits = variables.clone().map(|variable| {
            let stated = self.bounds.iter().rfind(|bounds| bounds.name == columns[variable].name);
            Limits::fit(Record { panel: &in_units, variable, lookback }, stated, &periods)
        });
        let root = |variable: usize| panel.root_transform(variable, &columns[variable], &plan.rows);
        let root_transforms: Vec<_> = variables.clone().map(root).collect();
        let panel = panel.transformed(&root_transforms);
        let week = cadence
            .map(|cadence| Cycle::Week.length(cadence) as usize)
            .filter(|week| *week >= 7 && periods.contains(week));
        let peaks = |variable| week.map(|week| Peaks::fit(&panel, variable, &plan.rows, week)).unwrap_or_default();
        let peaks: Vec<_> = variables.clone().map(peaks).collect();
        let panel = without_peaks(panel, &peaks);
        let [rows, origins] = [&plan.rows, &plan.training].map(|rows| plan.instants.sorted(rows));
        let model = Model {
            habits: variables
                .map(|variable| plan.layout.habits(&panel, variable, (&rows, &origins), cadence))
                .collect(),
            limits: limits.collect(),
            held: Held::all(&series, &columns, lookback),
            columns,
            root_transforms,
            peaks,
            cadence,
            pause,
            opening: panel.opening(),
            baseline,
            layout: plan.layout.clone(),
            coverage: (self.coverage != COVERAGE).then_some(self.coverage),
            quantiles: self.quantiles.clone(),
            angles: self.circular.clone(),
            ..Model::default()
        };
        warnings.extend(explain::warnings(&series, &panel, &plan, &model));
        Ok(Problem { series, split, panel, in_units, plan, model, warnings })
    }

    fn baseline(&self, training: &Series) -> Result<(Option<Baseline>, Vec<Warning>)> {
        let Preparation { anomalies, base, period, detrend, .. } = self.removal;
        let removal = Preparation { anomalies, base, period, detrend, ..Preparation::default() };
        let mut record = prepare::Record::default();
        let blame = |cause| Error::Input(format!("in the {} training rows: {cause}", training.steps()));
        let (_, baseline) = removal.apply(training.clone(), &mut record).map_err(blame)?;
        // The rows that follow are warned about together with these.
        record.warnings.retain(|warning| warning.code != "no-baseline");
        Ok((baseline, record.warnings))
    }

    pub(super) fn solve(&self, problem: &Problem, progress: Progress) -> Result<Fit> {
        let Problem { split, panel, plan, .. } = problem;
        let (mut model, mut warnings) = (problem.model.clone(), problem.warnings.clone());
        let mut linear =
            linear::fit(panel, plan, &model.habits, progress.part(0.0, 0.4).doing("fitting the linear path"))?;
        model.maps = std::mem::take(&mut linear.trained);

        let mut joint = joint::Fitted::default();
        if self.learned == Learned::Causal && (panel.variables() > 1 && plan.trials >= FEW_TRIALS || self.scenarios) {
            let cadre = Cadre { seed: self.seed, device: self.device, ..Cadre::default() };
            let fitter = joint::Fitter {
                panel,
                plan,
                habits: &model.habits,
                maps: &model.maps,
                cadre,
                for_scenarios: self.scenarios,
            };
            joint = fitter.fit(progress.part(0.4, 0.95).doing("fitting the joint path"))?;
        }
        warnings.extend(joint.refusal.as_ref().map(|cause| {
            let message =
                format!("The forecast uses no causal equations, since CaDRe cannot fit the training rows: {cause}.");
            Warning::new("no-causal-model", message)
        }));
        model.joint = std::mem::take(&mut joint.trained);
        model.spreads = calibrate(&model, problem);
        model.joint = joint.refitted.take().unwrap_or(model.joint);
        let choices = explain::choices(self, &linear, &model, &joint);
        model.maps = linear.refitted.unwrap_or(model.maps);
        progress.report(1.0)?;
        Ok(Fit { model, split: *split, choices, warnings, training: joint.training })
    }
}

/// The validation errors are out of sample, and the training errors cover far more conditions. Both count alike.
fn calibrate(model: &Model, Problem { panel, in_units, plan, .. }: &Problem) -> Vec<Spread> {
    let (predictor, horizon) = (Predictor::new(model, panel, in_units), model.horizon());
    let room = if model.joint.0.is_empty() { usize::MAX } else { CALIBRATION_VALUES / (panel.variables() * horizon) };
    let all = [&plan.training, &plan.validation];
    let origins = all.map(|origins| spread(origins, room.clamp(CALIBRATION_WINDOWS / 10, CALIBRATION_WINDOWS)));
    let parts = [0, 1].map(|part| (predictor.ahead(Block::within(panel, &origins[part], None)), all[part].len()));
    let levels = intervals::levels(model.coverage(), &model.quantiles);
    let of_variable = |variable: usize| {
        let errors = parts.each_ref().map(|&(ref ahead @ Ahead { block, .. }, rows)| {
            let Predicted { whole, windows, .. } = ahead.predict(variable);
            let mut errors = panel.actual(variable, block.origins, horizon) - whole;
            // Where the variable is sure to rest, it has no interval to learn.
            let rests = model.limits[variable].rests(predictor.record(variable), block.origins, horizon);
            if rests.nrows() > 0 {
                faer::zip!(&mut errors, &rests)
                    .for_each(|faer::unzip!(error, rest)| *error = if rest.is_nan() { *error } else { f64::NAN });
            }
            Errors { errors, windows, block, rows }
        });
        Spread::fit(&errors, &model.habits[variable], &model.layout.harmonics, &levels)
    };
    (0..panel.variables()).into_par_iter().map(of_variable).collect()
}
