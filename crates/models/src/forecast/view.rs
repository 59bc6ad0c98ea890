//! New data in a model's terms, and forecasts in theirs.

use super::Model;
use super::angles::unrolled;
use super::block::Block;
use super::panel::Panel;
use super::peaks::without_peaks;
use super::predictor::{Ahead, Predictor};
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Cadence, Series, Warning};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::HashMap;

/// A series as a model sees it.
pub(super) struct View {
    /// As both paths read it.
    pub panel: Panel,
    untransformed: Option<Panel>,
    in_units: Panel,
    /// For each column of the series, and then for the sine of each circular one.
    roles: Vec<Role>,
    /// The position of each circular column.
    angles: Vec<usize>,
}

enum Role {
    Fitted(usize),
    /// With its forecast after each step, and its range.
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
        let series = unrolled(series, &model.angles)?;
        let in_units = Panel::in_units(&series, &model.columns, model.cadence, model.pause)?;
        let series = match &model.baseline {
            Some(baseline) => Cow::Owned(baseline.subtract(series.into_owned(), warnings)?),
            None => series,
        };
        let panel = Panel::new(&series, &model.columns, model.cadence, model.pause)?;
        let fitted = HashMap::<_, usize>::from_iter(panel.positions().iter().copied().zip(0..));
        let held = HashMap::<_, _>::from_iter(model.held.iter().map(|held| (&held.name, held)));
        let role = |(at, name): (usize, &String)| match (fitted.get(&at), held.get(name)) {
            (Some(&variable), _) => Ok(Role::Fitted(variable)),
            (None, Some(held)) => Ok(Role::Held(held.levels(series.column(at)), held.range)),
            (None, None) => Err(Error::Input(format!("the model has no column {name:?}"))),
        };
        let roles = series.names().iter().enumerate().map(role).collect::<Result<_>>()?;
        let angles = model.angles.iter().filter_map(|angle| series.names().iter().position(|name| *name == angle.name));
        let is_transformed =
            model.root_transforms.iter().any(Option::is_some) || model.peaks.iter().any(|peaks| !peaks.is_empty());
        let untransformed = is_transformed.then(|| panel.clone());
        let panel = without_peaks(panel.transformed(&model.root_transforms), &model.peaks);
        Ok(View { panel, untransformed, in_units, roles, angles: angles.collect() })
    }

    /// Only standardised, and less any baseline.
    pub fn untransformed(&self) -> &Panel {
        self.untransformed.as_ref().unwrap_or(&self.panel)
    }

    pub fn predictor<'a>(&'a self, model: &'a Model) -> Predictor<'a> {
        Predictor::new(model, &self.panel, &self.in_units)
    }

    /// The column of the series that a fitted variable belongs to.
    pub fn column_of(&self, variable: usize) -> usize {
        let position = self.panel.positions()[variable];
        position.checked_sub(self.roles.len() - self.angles.len()).map_or(position, |angle| self.angles[angle])
    }

    /// For each column, up to so many parts of its forecast: the means, the bounds and any quantiles. Each is steps by
    /// origins, in the data's units.
    pub fn forecasts(&self, model: &Model, ahead: &Ahead, parts: usize) -> Vec<Vec<Mat<f64>>> {
        let of_variable = |variable: usize| ahead.outcome(variable).parts.into_iter().take(parts).collect();
        self.by_column(model, (0..self.panel.variables()).into_par_iter().map(of_variable).collect(), ahead.block)
    }

    /// Those of each column, from those of the fitted variables.
    pub fn by_column(&self, model: &Model, mut fitted: Vec<Vec<Mat<f64>>>, block: Block) -> Vec<Vec<Mat<f64>>> {
        let (parts, levels) = (fitted[0].len(), model.levels());
        let of_column = |(column, role): (usize, &Role)| match *role {
            Role::Fitted(variable) => std::mem::take(&mut fitted[variable]),
            Role::Held(ref means, range) => {
                let value = |part: usize, mean: f64| match (part, range) {
                    (1, Some([low, _])) => low.min(mean),
                    (2, Some([_, high])) => high.max(mean),
                    _ => mean,
                };
                let part = |part: usize| {
                    Mat::from_fn(model.horizon(), block.origins.len(), |step, at| {
                        value(part, means[block.origins[at] - 1]) + block.offset(column, step, at)
                    })
                };
                (0..parts).map(part).collect()
            }
        };
        let mut all = Vec::from_iter(self.roles.iter().enumerate().map(of_column));
        let sines = all.split_off(self.roles.len() - self.angles.len());
        for ((angle, &column), sines) in model.angles.iter().zip(&self.angles).zip(sines) {
            all[column] = angle.joined(&all[column], &sines, &levels);
        }
        all
    }
}
