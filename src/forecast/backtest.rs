//! Forecasts from every origin of the test rows, scored beside the usual baselines.

use super::features::Layout;
use super::linear::{self, Maps, Style};
use super::model::{Predicted, Predictor, View};
use super::plan::Plan;
use super::scores::{self, Scores};
use super::{Fit, Forecaster, Problem, Split};
use crate::base::{Progress, Result};
use crate::data::Series;
use crate::data::prepare::{Baseline, Preparation};
use faer::Mat;
use rayon::prelude::*;
use std::ops::Range;

/// The origins that are forecast together, and the most values that a block of [`Backtest::predictions`] has.
const CHUNK: usize = 256;
const BLOCK_VALUES: usize = 4_000_000;

/// A fit that has not seen the test rows, and how it does on them.
pub struct Backtest {
    /// Fitted to the rows before the test.
    pub fit: Fit,
    /// Of all test windows.
    pub overall: Scores,
    /// For each step of the horizon.
    pub by_step: Vec<Scores>,
    /// For each column. One that was too nearly constant or empty to fit has no values.
    pub by_variable: Vec<Scores>,
    /// The look-back that ridge regression had.
    pub ridge_lookback: usize,
    view: View,
    offsets: Option<Series>,
}

/// The forecasts from some origins, in the data's units: by origin, then step, then variable.
#[derive(Clone, Debug, Default)]
pub struct Predictions {
    /// The expected values.
    pub mean: Vec<f32>,
    /// The bounds of their intervals; empty unless asked for.
    pub lower: Vec<f32>,
    /// See `lower`.
    pub upper: Vec<f32>,
}

impl Forecaster {
    /// Fits a model to the training and validation rows, and scores it on every window of the test rows.
    pub fn backtest(&self, series: &Series, progress: Progress) -> Result<Backtest> {
        let split = self.split.unwrap_or(Split::for_backtest(series.steps()));
        split.check(series.steps(), self.horizon, true)?;
        let problem = self.pose(series, split)?;
        let fit = self.solve(&problem, progress.part(0.0, 0.8))?;
        let (layout, ridge, ridge_lookback) =
            self.ridge(&problem, progress.part(0.8, 0.9).doing("fitting the baselines"))?;
        let (series, model) = (series.at(&Vec::from_iter(0..split.test)), &fit.model);
        let climatology = self.climatology(&problem, &series);
        drop(problem);

        let (view, scoring) = (View::new(model, &series, &mut Vec::new())?, progress.part(0.9, 1.0).doing("scoring"));
        let (panel, origins) = (&view.panel, Vec::from_iter(split.validation..=split.test - self.horizon));
        let predictor = Predictor::new(model, panel);
        let of_variable = |variable: usize| {
            scoring.report(variable as f64 / panel.variables() as f64)?;
            let (column, habits, mut steps) =
                (&model.columns[variable], &model.habits[variable], vec![Scores::default(); self.horizon]);
            let usual =
                |row: usize| climatology.as_ref().map_or(f64::NAN, |usual| usual.row(row)[panel.positions()[variable]]);
            let usual = (0..panel.steps()).map(|row| (usual(row) - column.mean) / column.sd);
            let usual = Vec::from_iter(usual.map(|value| if value.is_nan() { 0.0 } else { value }));
            for origins in origins.chunks(CHUNK) {
                let Predicted { linear, whole, windows } = predictor.predict(variable, origins);
                let bounds = model.spreads[variable].bounds(habits, &whole, &windows);
                let latest = Vec::from_iter(origins.iter().map(|&origin| panel.latest(variable, origin - 1)));
                let forecasts = [
                    whole,
                    linear,
                    linear::forecast(&ridge[variable], &layout.windows(panel, variable, habits, origins)),
                    Mat::from_fn(self.horizon, origins.len(), |_, at| latest[at]),
                    Mat::from_fn(self.horizon, origins.len(), |step, at| usual[origins[at] + step]),
                ];
                scores::add(&mut steps, &panel.actual(variable, origins, self.horizon), &forecasts, &bounds, column.sd);
            }
            Ok(steps)
        };
        let all = (0..panel.variables()).into_par_iter().map(of_variable).collect::<Result<Vec<_>>>()?;

        let mut by_variable = vec![Scores::default(); series.names().len()];
        panel.positions().iter().zip(&all).for_each(|(&column, steps)| by_variable[column] = total(steps.iter()));
        let by_step = Vec::from_iter((0..self.horizon).map(|step| total(all.iter().map(|steps| &steps[step]))));
        let offsets = model.offsets(&series)?;
        drop(predictor);
        Ok(Backtest { overall: total(by_step.iter()), by_step, by_variable, ridge_lookback, view, offsets, fit })
    }

    /// The baseline's features, its weights and its look-back.
    fn ridge(&self, Problem { panel, plan, model, .. }: &Problem, progress: Progress) -> Result<(Layout, Maps, usize)> {
        let plan = Plan { layout: Layout { harmonics: Vec::new(), ..plan.layout.clone() }, ..plan.clone() };
        let ridge =
            linear::fit(panel, &plan, &model.habits, Style::Ridge { chooses: self.lookback.is_none() }, progress)?;
        let lookback = plan.layout.lookbacks[ridge.shares.iter().take_while(|&&share| share == 0.0).count()];
        Ok((plan.layout, ridge.refitted.unwrap_or(ridge.trained), lookback))
    }

    /// The mean cycle of the training rows at the times of `series`, unless it has been taken out or cannot be known.
    fn climatology(&self, problem: &Problem, series: &Series) -> Option<Series> {
        let training = problem.series.at(&Vec::from_iter(0..problem.split.training));
        let cycle = Preparation { anomalies: true, ..Preparation::default() };
        (!self.removal.anomalies).then(|| Baseline::fit(&training, &[], &cycle).ok()?.at(series).ok())?
    }
}

fn total<'a>(parts: impl Iterator<Item = &'a Scores>) -> Scores {
    parts.fold(Scores::default(), Scores::plus)
}

impl Backtest {
    /// Each origin is the first row that one window forecasts.
    pub fn origins(&self) -> Range<usize> {
        self.fit.split.validation..self.fit.split.test + 1 - self.fit.model.horizon()
    }

    /// The forecasts from some of the [origins](Backtest::origins), a block of them at a time. They are computed as
    /// they are asked for, since all together may not fit into memory.
    pub fn predictions(&self, origins: Range<usize>, with_bounds: bool) -> impl Iterator<Item = Predictions> {
        let (predictor, all) = (Predictor::new(&self.fit.model, &self.view.panel), self.origins());
        let (horizon, columns) = (self.fit.model.horizon(), self.by_variable.len());
        let (end, block) = (origins.end.min(all.end), (BLOCK_VALUES / (horizon * columns)).clamp(1, CHUNK));
        (origins.start.max(all.start)..end).step_by(block).map(move |first| {
            let origins = Vec::from_iter(first..end.min(first + block));
            let forecasts = self.view.forecasts(&predictor, &origins, with_bounds);
            let [mean, lower, upper] = [0, 1, 2].map(|part| {
                let mut values =
                    vec![0.0; if part == 0 || with_bounds { origins.len() * horizon * columns } else { 0 }];
                values.par_chunks_mut(horizon * columns).enumerate().for_each(|(at, window)| {
                    for (column, forecasts) in forecasts.iter().enumerate() {
                        for (step, value) in forecasts[part].col_as_slice(at).iter().enumerate() {
                            let offset =
                                self.offsets.as_ref().map_or(0.0, |offsets| offsets.row(first + at + step)[column]);
                            window[step * columns + column] = (value + offset) as f32;
                        }
                    }
                });
                values
            });
            Predictions { mean, lower, upper }
        })
    }
}
