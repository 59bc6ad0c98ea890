//! Forecasts the steps after a series with a fitted model.

use super::block::Block;
use super::cycles::Phases;
use super::future;
use super::model::Model;
use super::scenario::Scenario;
use super::view::View;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning};
use std::collections::HashSet;

/// The steps after a series, or after each of its members, with their times and in its units.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The expected values.
    pub mean: Series,
    /// The bounds that should hold the share `coverage` of the values.
    pub lower: Series,
    /// See `lower`.
    pub upper: Series,
    /// By default [`COVERAGE`](super::COVERAGE).
    pub coverage: f64,
    /// Any quantiles that the fit was asked for, each with its probability.
    pub quantiles: Vec<(f64, Series)>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

impl Model {
    /// Forecasts from the end of a series that has the fitted columns, by name and in any order. Others are left out.
    pub fn forecast(&self, series: &Series) -> Result<Forecast> {
        self.forecast_given(series, None)
    }

    /// The same for any scenario, in which the columns of `given` are set to its values and all others follow through the
    /// causal equations. Rows with dates are matched by those, and others start at the first step. A missing value leaves
    /// its variable free. The model must have been fitted with [`Forecaster::scenarios`](super::Forecaster::scenarios).
    pub fn forecast_given(&self, series: &Series, given: Option<&Series>) -> Result<Forecast> {
        Error::require(series.steps() > 0, || "the series has no rows".into())?;
        let known = HashSet::<_>::from_iter(self.columns());
        let used = Vec::from_iter((0..series.names().len()).filter(|&at| known.contains(series.names()[at].as_str())));
        let (series, mut warnings) = (series.clone().select(&used), Vec::new());
        let view = View::new(self, &series, &mut warnings)?;
        let origins = Vec::from_iter(series.member_ranges().into_iter().map(|member| member.end));
        let future = future::after(&series, self.cadence, self.horizon())?;
        let (baseline, phases) = (self.offsets(&future)?, Phases::of(&future, self.cadence));
        let firsts = Vec::from_iter((0..origins.len()).map(|member| member * self.horizon()));
        let block = Block { origins: &origins, firsts: &firsts, phases: &phases, baseline: baseline.as_ref() };
        let predictor = view.predictor(self);
        let ahead = predictor.ahead(block);
        let parts = match given {
            Some(given) => {
                view.by_column(self, Scenario::new(&predictor, given, &future)?.forecasts(&predictor, &ahead)?, block)
            }
            None => view.forecasts(self, &ahead, usize::MAX),
        };
        let part = |part: usize| {
            let value = |row: usize, column: usize| parts[column][part][(row % self.horizon(), row / self.horizon())];
            future.alongside(series.names().to_vec(), value).placed_like(&series)
        };
        let [mean, lower, upper] = [0, 1, 2].map(part);
        let quantiles = self.quantiles.iter().zip(3..).map(|(&level, at)| (level, part(at))).collect();
        let is_finite = |&at: &usize| [&mean, &lower, &upper].iter().all(|part| part.column(at).all(f64::is_finite));
        if let Some(at) = (0..self.columns.len()).map(|variable| view.column_of(variable)).find(|at| !is_finite(at)) {
            return Err(Error::overflow(format!("the forecast of {:?}", series.names()[at])));
        }
        // Data that begin as the fit's did are numbered as those were.
        let is_same = |(own, fitted): (&f64, &f64)| (own - fitted).abs() < 1e-6;
        if self.opening.is_empty() || !view.panel.opening().iter().zip(&self.opening).all(is_same) {
            warnings.extend(self.baseline().and_then(|baseline| baseline.doubt_numbering(&series)));
        }
        warnings.extend(self.doubts(view.untransformed(), &origins));
        Ok(Forecast { mean, lower, upper, coverage: self.coverage(), quantiles, warnings })
    }
}
