//! A fitted forecaster, and what it makes of a series.

use super::features::{Habits, Layout};
use super::intervals::Spread;
use super::learned::Causes;
use super::linear::Maps;
use super::panel::Panel;
use super::root_transform::RootTransform;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::nn::Weights;
use hindcause_series::prepare::Baseline;
use hindcause_series::{Cadence, Column, Series, Warning, list_names};
use std::collections::HashSet;

/// A column that was too nearly constant or empty to fit. Its forecast is its latest value, and its interval is the
/// range that it had.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Held {
    pub name: String,
    pub range: Option<[f64; 2]>,
}

impl Held {
    pub fn all(series: &Series, fitted: &[Column]) -> Vec<Held> {
        let fitted = HashSet::<_>::from_iter(fitted.iter().map(|column| &column.name));
        let held = |(at, name): (usize, &String)| {
            let values = series.column(at).filter(|value| !value.is_nan()).map(|value| [value; 2]);
            Held { name: name.clone(), range: values.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) }
        };
        series.names().iter().enumerate().filter(|(_, name)| !fitted.contains(name)).map(held).collect()
    }
}

/// A fitted forecaster.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Model {
    pub(super) columns: Vec<Column>,
    pub(super) held: Vec<Held>,
    /// For each fitted column. Both paths and the intervals work on the transformed values.
    #[serde(default)]
    #[serde(rename = "bends")]
    pub(super) root_transforms: Vec<Option<RootTransform>>,
    pub(super) cadence: Option<Cadence>,
    /// The most steps of a usual break, such as a night, that it reads across.
    #[serde(default)]
    pub(super) pause: f64,
    /// How the fitted data began.
    #[serde(default)]
    pub(super) opening: Vec<f64>,
    pub(super) baseline: Option<Baseline>,
    pub(super) layout: Layout,
    pub(super) habits: Vec<Habits>,
    pub(super) spreads: Vec<Spread>,
    pub(super) causes: Causes,
    /// Of the learned path.
    pub(super) weight: f64,
    #[cfg(feature = "files")]
    pub(super) recipe: hindcause_io::input::Recipe,
    #[serde(skip)]
    pub(super) maps: Maps,
    #[serde(skip)]
    pub(super) network: Weights,
}

impl Model {
    /// How many steps it forecasts.
    pub fn horizon(&self) -> usize {
        self.layout.horizon
    }

    /// How many rows a forecast reads.
    pub fn lookback(&self) -> usize {
        self.layout.lookback()
    }

    /// The cycle and trend that it takes out of the data and puts back into its forecasts, if any.
    pub fn baseline(&self) -> Option<&Baseline> {
        self.baseline.as_ref()
    }

    /// The columns that it needs.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str()).chain(self.held.iter().map(|held| held.name.as_str()))
    }

    /// The baseline at the times of a series that has the fitted columns.
    pub(super) fn offsets(&self, times: &Series) -> Result<Option<Series>> {
        self.baseline.as_ref().map(|baseline| baseline.at(times)).transpose()
    }

    /// From standardised values of a fitted variable.
    pub(super) fn in_units(&self, variable: usize, mut values: Mat<f64>) -> Mat<f64> {
        let Column { mean, sd, .. } = self.columns[variable];
        faer::zip!(&mut values).for_each(|faer::unzip!(value)| *value = mean + sd * *value);
        values
    }

    pub(super) fn doubts(&self, panel: &Panel, origins: &[usize]) -> impl Iterator<Item = Warning> {
        const FAR: f64 = 10.0;
        let named = |applies: &dyn Fn(usize, usize) -> bool| {
            let all =
                (0..self.columns.len()).filter(|&variable| origins.iter().any(|&origin| applies(variable, origin)));
            let mut all = Vec::from_iter(all);
            all.sort_by_key(|&variable| panel.positions()[variable]);
            Some(Vec::from_iter(all.into_iter().map(|variable| &self.columns[variable].name)))
                .filter(|names| !names.is_empty())
        };
        let short = origins.iter().map(|&origin| panel.known(origin)).min().filter(|&known| known < self.lookback());
        let warnings = [
            ("short-history", short.map(|known| {
                format!("The model reads {} rows, and has only {known} since the last break. Their mean stands in for the rest, so the intervals may be too narrow.", self.lookback())
            })),
            ("stale-values", named(&|variable, origin| panel.is_missing(variable, origin - 1)).map(|names| {
                format!("The last row lacks {}. Their latest values stand in, so their intervals may be too narrow.", list_names(&names))
            })),
            ("outside-fitted-range", named(&|variable, origin| panel.latest(variable, origin - 1).abs() > FAR).map(|names| {
                format!("These columns end far outside the range that was fitted; are their units the same? {}.", list_names(&names))
            })),
        ];
        warnings.into_iter().filter_map(|(code, message)| Some(Warning::new(code, message?)))
    }
}
