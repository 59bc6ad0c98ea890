//! Forecasts for given future values of some variables.
//!
//! The causal equations run twice: with those variables held at the given values, and held at their own forecasts. The
//! difference is added to the forecast of every variable, so giving a variable its own forecast changes nothing.

use super::predictor::{Ahead, Predictor};
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use hindcause_series::Series;
use rayon::prelude::*;

/// For each fitted variable, its given values in the data's units by step, with NaN where it is free. It is empty for a
/// variable that is not given.
pub(super) struct Scenario(Vec<Vec<f64>>);

impl Scenario {
    /// `future` has the times that are forecast. Rows with dates are matched by those, and others start at the first step.
    pub fn new(predictor: &Predictor, given: &Series, future: &Series) -> Result<Scenario> {
        let (model, horizon) = (predictor.model, predictor.model.horizon());
        let step_of = |row: usize| match (given.dates().zip(future.dates()), model.cadence) {
            (Some((own, all)), Some(cadence)) => all.steps[..horizon]
                .iter()
                .position(|&date| cadence.period_of(date) == cadence.period_of(own.steps[row])),
            _ => (row < horizon).then_some(row),
        };
        let outside = |row: usize| {
            let (first, last, time) = (future.time(0), future.time(horizon - 1), given.time(row));
            Error::Input(format!(
                "the forecast has {horizon} steps, from {first} to {last}, and the given row {time} is none of them"
            ))
        };
        let steps =
            (0..given.steps()).map(|row| step_of(row).ok_or_else(|| outside(row))).collect::<Result<Vec<_>>>()?;
        let mut all = vec![Vec::new(); model.columns.len()];
        for (column, name) in given.names().iter().enumerate() {
            let is_plain = !model.angles.iter().any(|angle| angle.name == *name);
            let variable = model.columns.iter().position(|own| is_plain && own.name == *name).ok_or_else(|| {
                Error::Input(format!("{name:?} cannot be given, since it is not among the model's columns, or is constant or circular there"))
            })?;
            all[variable] = vec![f64::NAN; horizon];
            steps.iter().zip(given.column(column)).for_each(|(&step, value)| all[variable][step] = value);
        }
        Ok(Scenario(all))
    }

    /// The parts of each variable's forecast, as in an [`Outcome`](super::predictor::Outcome).
    pub fn forecasts(&self, predictor: &Predictor, ahead: &Ahead) -> Result<Vec<Vec<Mat<f64>>>> {
        let system = predictor.model.joint.causal().ok_or_else(|| {
            Error::Input(
                "the model has no causal equations to run a scenario through; fit it with the setting `scenarios`"
                    .into(),
            )
        })?;
        let predicted: Vec<_> = (0..self.0.len()).into_par_iter().map(|variable| ahead.predict(variable)).collect();
        let run = |value: &dyn Fn(usize, (usize, usize), f64) -> f64| {
            let held = |(variable, given): (usize, &Vec<f64>)| {
                Mat::from_fn(given.len(), ahead.block.origins.len(), |step, at| {
                    if given[step].is_nan() { f64::NAN } else { value(variable, (step, at), given[step]) }
                })
            };
            system.run(predictor.past(), ahead.block, &Vec::from_iter(self.0.iter().enumerate().map(held)))
        };
        let as_given = run(&|variable, place, given| ahead.as_read(variable, place, given));
        let as_forecast = run(&|variable, place, _| predicted[variable].whole[place]);
        let parts = predicted.into_iter().enumerate().map(|(variable, mut own)| {
            own.whole += &as_given[variable].values - &as_forecast[variable].values;
            let mut parts = ahead.finish(variable, own).parts;
            for (step, &given) in self.0[variable].iter().enumerate().filter(|(_, given)| !given.is_nan()) {
                parts.iter_mut().for_each(|part| part.row_mut(step).fill(given));
            }
            parts
        });
        Ok(parts.collect())
    }
}
