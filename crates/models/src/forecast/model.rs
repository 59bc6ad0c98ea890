//! A fitted forecaster.

use super::angles::{Circular, unrolled};
use super::features::{Habits, Layout};
use super::held::Held;
use super::intervals::{self, COVERAGE, Spread};
use super::joint::JointPath;
use super::learned::Causes;
use super::limits::Limits;
use super::linear::Maps;
use super::panel::Panel;
use super::peaks::Peaks;
use super::root_transform::RootTransform;
use hindcause_engine::base::Result;
use hindcause_engine::nn::Weights;
use hindcause_series::prepare::Baseline;
use hindcause_series::{Cadence, Column, Series, Warning, list_names};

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
    /// That of the intervals, unless it is the default, and the probabilities of any further quantiles.
    #[serde(default)]
    pub(super) coverage: Option<f64>,
    #[serde(default)]
    pub(super) quantiles: Vec<f64>,
    /// For each fitted column, or for none in a model of format 3.
    #[serde(default)]
    pub(super) limits: Vec<Limits>,
    #[serde(default)]
    pub(super) peaks: Vec<Peaks>,
    #[serde(default)]
    pub(super) angles: Vec<Circular>,
    #[serde(default)]
    pub(super) joint: JointPath,
    /// What the network of a model of format 3 reads, and the weight of its correction.
    pub(super) causes: Causes,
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
        let all = self.columns.iter().map(|column| &column.name).chain(self.held.iter().map(|held| &held.name));
        all.filter(|&name| self.angles.iter().all(|angle| angle.sine() != *name)).map(String::as_str)
    }

    /// The share of values that its intervals should hold.
    pub fn coverage(&self) -> f64 {
        self.coverage.unwrap_or(COVERAGE)
    }

    /// The probabilities of the lower and the upper bound, and then those of any quantiles.
    pub(super) fn levels(&self) -> Vec<f64> {
        let all = intervals::levels(self.coverage(), &self.quantiles);
        all[all.len() - 2 - self.quantiles.len()..].to_vec()
    }

    /// The baseline at the times of a series that has the fitted columns.
    pub(super) fn offsets(&self, times: &Series) -> Result<Option<Series>> {
        self.baseline.as_ref().map(|baseline| baseline.at(&*unrolled(times, &self.angles)?)).transpose()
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
