//! A backtest in two halves: the fit of the model and of the usual baselines, and then one pass over the test rows.

use super::block::Block;
use super::fit::Problem;
use super::instants::Instants;
use super::linear::Ridge;
use super::panel::Panel;
use super::predictor::{Ahead, Outcome};
use super::scores::{self, Scores};
use super::view::View;
use super::{Backtest, Forecaster, Model, Predictions, Split};
use faer::Mat;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_series::prepare::{Baseline, Preparation};
use hindcause_series::{Column, Series};
use rayon::prelude::*;

/// An f32 must tell apart this share of a column's deviation, and have room for this many times its largest value.
const RESOLUTION: f64 = 0.01;
const HEADROOM: f64 = 1000.0;

/// A backtest that is fitted and not yet scored.
pub struct Trial {
    backtest: Backtest,
    ridge: Ridge,
    climatology: Option<Series>,
}

/// Takes each block of forecasts as it is scored.
pub type Sink<'a> = &'a mut dyn FnMut(Predictions<f64>) -> Result<()>;

impl Forecaster {
    /// Fits a model to the training and validation rows, and scores it on every window of the test rows.
    pub fn backtest(&self, series: &Series, progress: Progress) -> Result<Backtest> {
        self.trial(series, progress.part(0.0, 0.9))?.score(None, false, progress.part(0.9, 1.0))
    }

    /// The first half of [`Forecaster::backtest`], for a caller who wants the forecasts while they are scored.
    pub fn trial(&self, all: &Series, progress: Progress) -> Result<Trial> {
        let (instants, horizon, members) = (Instants::of(all), self.horizon, all.member_ranges());
        let split = self.split.unwrap_or(Split::for_backtest(instants.count()));
        split.check((instants.count(), members.len()), horizon, true)?;
        let is_tested = |row: usize| (split.validation..split.test).contains(&instants.0[row]);
        let rows = members.iter().flat_map(|rows| rows.start + 1..(rows.end + 1).saturating_sub(horizon));
        let rows = Vec::from_iter(rows.filter(|&row| is_tested(row) && is_tested(row + horizon - 1)));
        Error::require(!rows.is_empty(), || {
            format!(
                "no series has {horizon} test rows that follow another row; shorten the horizon, or give another split"
            )
        })?;

        let problem = self.pose(all, &instants, split)?;
        let fit = self.solve(&problem, progress.part(0.0, 0.75))?;
        let (model, kept) = (&fit.model, instants.rows(0..split.test));
        let series = all.at(&kept);
        let (view, in_time) = (View::new(model, &series, &mut Vec::new())?, instants.sorted(&rows));
        let starts = Vec::from_iter(rows.iter().map(|&row| kept.partition_point(|&own| own < row)));

        let untransformed = Panel::new(&problem.series, &model.columns, model.cadence, model.pause)?;
        let (past, fitting) = (
            (&untransformed, &problem.plan, &model.habits[..]),
            progress.part(0.75, 1.0).doing("fitting the baselines"),
        );
        let ridge = Ridge::fit(past, self.lookback.is_none(), (view.untransformed(), &starts), fitting)?;
        let climatology = self.climatology(&problem, &*super::angles::unrolled(&series, &self.circular)?);
        let backtest = Backtest {
            overall: Scores::default(),
            by_step: vec![Scores::default(); horizon],
            by_variable: vec![Scores::default(); series.names().len()],
            ridge_lookback: ridge.lookback,
            offsets: fit.model.offsets(&series)?,
            starts,
            span: [in_time[0], in_time[rows.len() - 1] + horizon - 1],
            rows,
            needs_f64: needs_f64(&series, &fit.model, &view),
            view,
            fit,
        };
        Ok(Trial { backtest, ridge, climatology })
    }

    /// The mean cycle of the training rows at the times of `series`, unless it has been taken out or cannot be known.
    fn climatology(&self, problem: &Problem, series: &Series) -> Option<Series> {
        let training = problem.series.at(&problem.plan.rows);
        let cycle = Preparation { anomalies: true, ..Preparation::default() };
        (!self.removal.anomalies).then(|| Baseline::fit(&training, &[], &cycle).ok()?.at(series).ok())?
    }
}

fn needs_f64(series: &Series, model: &Model, view: &View) -> bool {
    let mut sizes = vec![0.0f64; series.names().len()];
    for row in 0..series.steps() {
        sizes.iter_mut().zip(series.row(row)).for_each(|(size, value)| *size = size.max(value.abs()));
    }
    let range = f64::from(f32::MIN_POSITIVE) * HEADROOM..f64::from(f32::MAX) / HEADROOM;
    let is_blurred = |(variable, column): (usize, &Column)| {
        let first = series.column(view.column_of(variable)).find(|value| !value.is_nan());
        first.is_some_and(|value| value.abs() * f64::from(f32::EPSILON) > RESOLUTION * column.sd)
    };
    sizes.iter().any(|size| *size > 0.0 && !range.contains(size)) || model.columns.iter().enumerate().any(is_blurred)
}

impl Trial {
    /// The backtest that it will be, with no value scored yet.
    pub fn unscored(&self) -> &Backtest {
        &self.backtest
    }

    /// Forecasts from every origin. Any sink gets the forecasts in order, if wanted with their bounds.
    pub fn score(self, mut sink: Option<Sink>, with_bounds: bool, progress: Progress) -> Result<Backtest> {
        let (backtest, progress) = (&self.backtest, progress.doing("scoring"));
        let (model, panel) = (&backtest.fit.model, &backtest.view.panel);
        let (predictor, mut all) = (backtest.view.predictor(model), vec![backtest.by_step.clone(); panel.variables()]);
        let (parts, mut done) = (sink.as_ref().map_or(0, |_| if with_bounds { 3 } else { 1 }), 0);
        for block in backtest.blocks(backtest.origins()) {
            progress.report(done as f64 / backtest.starts.len() as f64)?;
            let ahead = predictor.ahead(block);
            let of_variable = |(variable, steps): (usize, &mut Vec<Scores>)| {
                let forecasts = self.add(steps, &ahead, variable);
                forecasts.into_iter().take(parts).collect()
            };
            let fitted = all.par_iter_mut().enumerate().map(of_variable).collect();
            if let Some(sink) = &mut sink {
                sink(backtest.gather(&backtest.view.by_column(model, fitted, block)))?;
            }
            done += block.origins.len();
        }

        let mut by_variable = backtest.by_variable.clone();
        for (variable, steps) in all.iter().enumerate() {
            let scores = &mut by_variable[backtest.view.column_of(variable)];
            *scores = scores.plus(&total(steps.iter()));
        }
        let by_step = Vec::from_iter((0..model.horizon()).map(|step| total(all.iter().map(|steps| &steps[step]))));
        drop(predictor);
        Ok(Backtest { overall: total(by_step.iter()), by_step, by_variable, ..self.backtest })
    }

    /// Adds a variable's errors to the scores of each step, and returns the parts of its forecast in the data's units.
    fn add(&self, steps: &mut [Scores], ahead: &Ahead, variable: usize) -> Vec<Mat<f64>> {
        let block @ Block { origins, .. } = ahead.block;
        let (model, panel) = (&self.backtest.fit.model, self.backtest.view.untransformed());
        let (column, habits, horizon) = (&model.columns[variable], &model.habits[variable], model.horizon());
        let usual = |row: usize| {
            let value = self.climatology.as_ref().map_or(f64::NAN, |all| all.row(row)[panel.positions()[variable]]);
            if value.is_nan() { 0.0 } else { (value - column.mean) / column.sd }
        };
        let Outcome { parts, linear } = ahead.outcome(variable);
        let [whole, lower, upper, linear] = [&parts[0], &parts[1], &parts[2], &linear].map(|part| {
            let departure = |step, at| part[(step, at)] - block.offset(panel.positions()[variable], step, at);
            Mat::from_fn(horizon, origins.len(), |step, at| column.standardise(departure(step, at)))
        });
        let latest = Vec::from_iter(origins.iter().map(|&origin| panel.latest(variable, origin - 1)));
        let forecasts = [
            whole,
            linear,
            self.ridge.forecast(panel, (variable, habits), origins),
            Mat::from_fn(horizon, origins.len(), |_, at| latest[at]),
            Mat::from_fn(horizon, origins.len(), |step, at| usual(origins[at] + step)),
        ];
        scores::add(steps, &panel.actual(variable, origins, horizon), &forecasts, &[lower, upper], column.sd);
        parts
    }
}

fn total<'a>(parts: impl Iterator<Item = &'a Scores>) -> Scores {
    parts.fold(Scores::default(), Scores::plus)
}
