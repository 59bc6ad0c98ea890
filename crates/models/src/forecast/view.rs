//! New data in a model's terms, and forecasts in theirs.

use super::Model;
use super::panel::Panel;
use super::predictor::Predictor;
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Cadence, Series, Warning};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::HashMap;

/// A series as a model sees it.
pub(super) struct View {
    pub panel: Panel,
    untransformed: Option<Panel>,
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
        let untransformed = model.root_transforms.iter().any(Option::is_some).then(|| panel.clone());
        Ok(View { panel: panel.transformed(&model.root_transforms), untransformed, roles })
    }

    /// Without the root transforms.
    pub fn untransformed(&self) -> &Panel {
        self.untransformed.as_ref().unwrap_or(&self.panel)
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
