//! Forecasts the steps after a series with a fitted model.

use super::future;
use super::model::Model;
use super::predictor::Predictor;
use super::view::View;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Series, Warning};
use std::collections::HashSet;

/// The steps after a series, or after each of its members, with their times and in its units.
#[derive(Clone, Debug)]
pub struct Forecast {
    /// The expected values.
    pub mean: Series,
    /// The bounds that should hold the share [`COVERAGE`](super::COVERAGE) of the values.
    pub lower: Series,
    /// See `lower`.
    pub upper: Series,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

impl Model {
    /// Forecasts from the end of a series that has the fitted columns, by name and in any order. Others are left out.
    pub fn forecast(&self, series: &Series) -> Result<Forecast> {
        Error::require(series.steps() > 0, || "the series has no rows".into())?;
        let known = HashSet::<_>::from_iter(self.columns());
        let used = Vec::from_iter((0..series.names().len()).filter(|&at| known.contains(series.names()[at].as_str())));
        let (series, mut warnings) = (series.clone().select(&used), Vec::new());
        let view = View::new(self, &series, &mut warnings)?;
        let origins = Vec::from_iter(series.member_ranges().into_iter().map(|member| member.end));
        let future = future::after(&series, self.cadence, self.horizon())?;
        let offsets = self.offsets(&future)?;
        let parts = view.forecasts(&Predictor::new(self, &view.panel), &origins, true);
        let [mean, lower, upper] = [0, 1, 2].map(|part| {
            let value = |row: usize, column: usize| {
                let offset = offsets.as_ref().map_or(0.0, |offsets| offsets.row(row)[column]);
                parts[column][part][(row % self.horizon(), row / self.horizon())] + offset
            };
            future.alongside(series.names().to_vec(), value).placed_like(&series)
        });
        let is_finite = |&at: &usize| [&mean, &lower, &upper].iter().all(|part| part.column(at).all(f64::is_finite));
        if let Some(&at) = view.panel.positions().iter().find(|at| !is_finite(at)) {
            return Err(Error::overflow(format!("the forecast of {:?}", series.names()[at])));
        }
        // Data that begin as the fit's did are numbered as those were.
        let is_same = |(own, fitted): (&f64, &f64)| (own - fitted).abs() < 1e-6;
        if self.opening.is_empty() || !view.panel.opening().iter().zip(&self.opening).all(is_same) {
            warnings.extend(self.baseline().and_then(|baseline| baseline.doubt_numbering(&series)));
        }
        warnings.extend(self.doubts(view.untransformed(), &origins));
        Ok(Forecast { mean, lower, upper, warnings })
    }
}
