//! A fitted forecaster, and what it makes of a series.

use super::bend::Bend;
use super::features::{Habits, Layout, Windows};
use super::future;
use super::intervals::{DEVIATIONS, Spread};
use super::learned::{self, Causes, Inputs};
use super::linear::{self, Maps};
use super::panel::Panel;
use crate::base::{Error, Result};
use crate::data::prepare::Baseline;
use crate::data::{Cadence, Column, Series, Warning, list_names};
use crate::nn::Weights;
use faer::{Mat, Scale};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// A column that was too nearly constant or empty to fit. Its forecast is its latest value, and its interval is the
/// range that it had.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Held {
    pub name: String,
    range: Option<[f64; 2]>,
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
    /// For each fitted column. Both paths and the intervals work on the bent values.
    #[serde(default)]
    pub(super) bends: Vec<Option<Bend>>,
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
    pub(super) recipe: crate::data::input::Recipe,
    #[serde(skip)]
    pub(super) maps: Maps,
    #[serde(skip)]
    pub(super) network: Weights,
}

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
        warnings.extend(self.doubts(view.straight(), &origins));
        Ok(Forecast { mean, lower, upper, warnings })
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

    fn doubts(&self, panel: &Panel, origins: &[usize]) -> impl Iterator<Item = Warning> {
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

/// A series as a model sees it.
pub(super) struct View {
    pub panel: Panel,
    straight: Option<Panel>,
    /// For each column of the series.
    roles: Vec<Role>,
}

enum Role {
    Fitted(usize),
    /// With its latest value at each step, and its range.
    Held(Vec<f64>, Option<[f64; 2]>),
}

impl View {
    /// The series must have no other columns than the model's.
    pub fn new(model: &Model, series: &Series, warnings: &mut Vec<Warning>) -> Result<View> {
        Error::require(series.dates().is_some() || model.cadence.is_none(), || {
            "the model was fitted to data with dates, and these have none".into()
        })?;
        if let Some((own, fitted)) =
            Cadence::of(series).zip(model.cadence).filter(|(own, fitted)| !own.is_like(*fitted))
        {
            return Err(Error::Input(format!("the model was fitted to {fitted} data, and these are {own}")));
        }
        let series = match &model.baseline {
            Some(baseline) => Cow::Owned(baseline.subtract(series.clone(), warnings)?),
            None => Cow::Borrowed(series),
        };
        let panel = Panel::new(&series, &model.columns, model.cadence, model.pause)?;
        let fitted = HashMap::<_, usize>::from_iter(panel.positions().iter().copied().zip(0..));
        let held = HashMap::<_, _>::from_iter(model.held.iter().map(|held| (&held.name, held.range)));
        let role = |(at, name): (usize, &String)| {
            fitted.get(&at).map(|&variable| Role::Fitted(variable)).unwrap_or_else(|| {
                let range = held.get(name).copied().flatten();
                let latest = series.column(at).scan(
                    range.map_or(f64::NAN, |[low, high]| 0.5 * (low + high)),
                    |latest, value| {
                        *latest = if value.is_nan() { *latest } else { value };
                        Some(*latest)
                    },
                );
                Role::Held(latest.collect(), range)
            })
        };
        let roles = series.names().iter().enumerate().map(role).collect();
        let straight = model.bends.iter().any(Option::is_some).then(|| panel.clone());
        Ok(View { panel: panel.bent(&model.bends), straight, roles })
    }

    /// Without the bends.
    pub fn straight(&self) -> &Panel {
        self.straight.as_ref().unwrap_or(&self.panel)
    }

    /// For each column, its forecasts and then any lower and upper bounds, each as steps by origins. They are in the
    /// data's units, less the baseline.
    pub fn forecasts(&self, predictor: &Predictor, origins: &[usize], with_bounds: bool) -> Vec<Vec<Mat<f64>>> {
        let of_variable = |variable: usize| {
            let parts = predictor.outcome(variable, origins).0.into_iter().take(if with_bounds { 3 } else { 1 });
            parts.map(|part| predictor.model.in_units(variable, part)).collect()
        };
        self.among_held((0..self.panel.variables()).into_par_iter().map(of_variable).collect(), origins)
    }

    /// Those of each column, from those of the fitted variables.
    pub fn among_held(&self, mut fitted: Vec<Vec<Mat<f64>>>, origins: &[usize]) -> Vec<Vec<Mat<f64>>> {
        let (parts, horizon) = (fitted[0].len(), fitted[0][0].nrows());
        let of_column = |role: &Role| match *role {
            Role::Fitted(variable) => std::mem::take(&mut fitted[variable]),
            Role::Held(ref latest, range) => {
                let bounds =
                    |value: f64| range.map_or([value; 3], |[low, high]| [value, low.min(value), high.max(value)]);
                let part =
                    |part: usize| Mat::from_fn(horizon, origins.len(), |_, at| bounds(latest[origins[at] - 1])[part]);
                (0..parts).map(part).collect()
            }
        };
        self.roles.iter().map(of_column).collect()
    }
}

/// Forecasts of the standardised and bent values, as steps by origins, and what they were made from.
pub(super) struct Predicted {
    pub linear: Mat<f64>,
    pub whole: Mat<f64>,
    pub windows: Windows,
}

pub(super) struct Predictor<'a> {
    model: &'a Model,
    panel: &'a Panel,
    inputs: Inputs<'a>,
}

impl<'a> Predictor<'a> {
    pub fn new(model: &'a Model, panel: &'a Panel) -> Self {
        Predictor { model, panel, inputs: Inputs::new(panel, &model.layout, &model.causes) }
    }

    /// The standardised forecasts with their lower and upper bounds, and those of the linear path alone.
    pub fn outcome(&self, variable: usize, origins: &[usize]) -> ([Mat<f64>; 3], Mat<f64>) {
        let (model, Predicted { linear, whole, windows }) = (self.model, self.predict(variable, origins));
        let [lower, upper] = model.spreads[variable].bounds(&model.habits[variable], &whole, &windows);
        let Some(&Some(bend)) = model.bends.get(variable) else { return ([whole, lower, upper], linear) };
        let bounds = [&lower, &upper].map(|bound| bound.map(|&value| bend.undo(value, 0.0)));
        let [whole, linear] = [whole, linear].map(|mean| {
            Mat::from_fn(mean.nrows(), mean.ncols(), |step, at| {
                let at = (step, at);
                bend.undo(mean[at], ((upper[at] - lower[at]) / DEVIATIONS).powi(2)).min(bounds[1][at])
            })
        });
        let [lower, upper] = bounds;
        ([whole, lower, upper], linear)
    }

    /// The origins must rise.
    pub fn predict(&self, variable: usize, origins: &[usize]) -> Predicted {
        let (model, habits) = (self.model, &self.model.habits[variable]);
        let windows = model.layout.windows(self.panel, variable, habits, origins);
        let linear = linear::forecast(&model.maps[variable], &windows);
        let mut whole = linear.clone();
        if model.weight > 0.0 {
            whole +=
                learned::corrections(&model.network, &self.inputs, (variable, habits), (origins, &windows), &linear)
                    * Scale(model.weight);
        }
        Predicted { linear: windows.limited(linear), whole: windows.limited(whole), windows }
    }
}
