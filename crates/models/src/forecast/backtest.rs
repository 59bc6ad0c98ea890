//! Forecasts from every origin of the test rows, and how they did.

use super::block::Block;
use super::view::View;
use super::{Fit, Scores};
use faer::Mat;
use hindcause_series::Series;
use rayon::prelude::*;
use std::ops::Range;

/// The most origins and the most values that a block of forecasts has.
const BLOCK: [usize; 2] = [256, 4_000_000];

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
    /// Of the rows up to the end of the test.
    pub(super) view: View,
    pub(super) offsets: Option<Series>,
    /// The first row of each window: in the view, and in the whole series.
    pub(super) starts: Vec<usize>,
    pub(super) rows: Vec<usize>,
    pub(super) span: [usize; 2],
    pub(super) needs_f64: bool,
}

/// The forecasts from some origins, in the data's units: by origin, then step, then variable.
#[derive(Clone, Debug, Default)]
pub struct Predictions<T = f32> {
    /// The expected values.
    pub mean: Vec<T>,
    /// The bounds of their intervals; empty unless asked for.
    pub lower: Vec<T>,
    /// See `lower`.
    pub upper: Vec<T>,
}

impl Backtest {
    /// The numbers of the windows. In a single series, each is the first row that its window forecasts. The windows of
    /// several members are numbered on, one member after another, and [`Backtest::row`] tells where they are.
    pub fn origins(&self) -> Range<usize> {
        self.fit.split.validation..self.fit.split.validation + self.rows.len()
    }

    /// The first row that the window of one of the [origins](Backtest::origins) forecasts.
    pub fn row(&self, origin: usize) -> usize {
        self.rows[origin - self.fit.split.validation]
    }

    /// The rows that have the earliest and the latest time that is forecast.
    pub fn span(&self) -> [usize; 2] {
        self.span
    }

    /// Whether some column is too large or too small for f32, or varies too little for its size. Its forecasts are
    /// then to be taken from [`Backtest::predictions_f64`].
    pub fn needs_f64(&self) -> bool {
        self.needs_f64
    }

    /// The forecasts from some of the [origins](Backtest::origins), a block of them at a time. They are computed as
    /// they are asked for, since all together may not fit into memory.
    pub fn predictions_f64(&self, origins: Range<usize>, with_bounds: bool) -> impl Iterator<Item = Predictions<f64>> {
        let (model, parts) = (&self.fit.model, if with_bounds { 3 } else { 1 });
        let predictor = self.view.predictor(model);
        self.blocks(origins).map(move |block| self.gather(&self.view.forecasts(model, &predictor.ahead(block), parts)))
    }

    /// The same, rounded to f32. See [`Backtest::needs_f64`].
    pub fn predictions(&self, origins: Range<usize>, with_bounds: bool) -> impl Iterator<Item = Predictions> {
        self.predictions_f64(origins, with_bounds).map(|Predictions { mean, lower, upper }| {
            let [mean, lower, upper] = [mean, lower, upper].map(|all| all.iter().map(|&value| value as f32).collect());
            Predictions { mean, lower, upper }
        })
    }

    /// These windows, as rows of the view.
    pub(super) fn blocks(&self, origins: Range<usize>) -> impl Iterator<Item = Block<'_>> {
        let all = self.origins();
        let [first, end] = [origins.start, origins.end].map(|origin| origin.clamp(all.start, all.end) - all.start);
        let size = BLOCK[1] / (self.by_step.len() * self.by_variable.len());
        let chunks = self.starts[first..end.max(first)].chunks(size.clamp(1, BLOCK[0]));
        chunks.map(|starts| Block::within(&self.view.panel, starts, self.offsets.as_ref()))
    }

    /// From the parts of each column, as [`View::forecasts`] gives them.
    pub(super) fn gather(&self, forecasts: &[Vec<Mat<f64>>]) -> Predictions<f64> {
        let ((horizon, origins), columns) = (forecasts[0][0].shape(), forecasts.len());
        let [mean, lower, upper] = [0, 1, 2].map(|part| {
            let mut values = vec![0.0; if part < forecasts[0].len() { origins * horizon * columns } else { 0 }];
            values.par_chunks_mut(horizon * columns).enumerate().for_each(|(at, window)| {
                for (column, forecasts) in forecasts.iter().enumerate() {
                    for (step, value) in forecasts[part].col_as_slice(at).iter().enumerate() {
                        window[step * columns + column] = *value;
                    }
                }
            });
            values
        });
        Predictions { mean, lower, upper }
    }
}
