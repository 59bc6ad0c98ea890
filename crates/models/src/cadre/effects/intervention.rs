//! Replaying stretches of the record with the same noise, while one variable is set from outside.

use super::UNSTABLE;
use super::readings::Impact;
use crate::cadre::structure::Structure;
use crate::cadre::system::{Held, Paths, System};
use faer::Mat;
use hindcause_engine::base::{Error, Result};

/// One way to set the cause along some paths.
struct Setting {
    /// Standardised, for each row. At a NaN the cause follows its equation.
    values: Vec<f64>,
    /// If the cause is a driver: what that adds to the inputs of the columns, and the bounded drivers that it gives.
    driven: Option<(Mat<f64>, Mat<f64>)>,
}

/// A setting of the cause, and what it is compared with.
pub(super) struct Intervention<'a> {
    system: &'a System<'a>,
    pub cause: usize,
    pub paths: Paths,
    setting: Setting,
    /// Without one, the comparison is with the record.
    against: Option<Setting>,
}

/// Whether a driver that changes also changes the size of the noise, as it does in any one history. That has no effect
/// on a mean over histories, to which it would only add scatter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Noise {
    Rescaled,
    Unchanged,
}

impl<'a> Intervention<'a> {
    /// `values` and `against` have the cause in the data's units at each row of the paths, and NaN where it is free.
    pub fn new(
        system: &'a System,
        cause: usize,
        paths: Paths,
        (values, against): (Vec<f64>, Option<Vec<f64>>),
        noise: Noise,
    ) -> Result<Intervention<'a>> {
        let setting = |values: Vec<f64>| {
            let standard = |(value, &step): (f64, &usize)| system.to_standard(step, cause, value);
            let mut setting =
                Setting { values: values.into_iter().zip(&paths.origins).map(standard).collect(), driven: None };
            if system.is_driver(cause) {
                // The drivers depend on no column, so a run with their linear terms alone already has their course.
                let changed = setting.run(&system.structure, &paths, cause, &Impact::default(), None);
                setting.driven = Some(change_of_inputs(system, &paths, &changed, noise)?);
            }
            Ok::<_, Error>(setting)
        };
        let (setting, against) = (setting(values)?, against.map(setting).transpose()?);
        Ok(Intervention { system, cause, paths, setting, against })
    }

    /// What the setting changes, in the data's units, as rows of the paths by variables. A variable that is `blocked`
    /// keeps the values that it has without the setting.
    pub fn difference(&self, structure: &Structure, impact: &Impact, blocked: Option<usize>) -> Mat<f64> {
        let Intervention { system, cause, paths, setting, against } = self;
        let against = against.as_ref().map(|against| against.run(structure, paths, *cause, impact, None));
        let before = &against.as_ref().unwrap_or(paths).data.values;
        let blocked = blocked.map(|variable| (variable, before.col_as_slice(variable)));
        let mut values = setting.run(structure, paths, *cause, impact, blocked).data.values;
        for variable in 0..values.ncols() {
            let pairs = values.col_as_slice_mut(variable).iter_mut().zip(before.col_as_slice(variable));
            for ((value, &before), &step) in pairs.zip(&paths.origins) {
                let in_units = |value: f64| system.to_units(step, variable, value);
                *value = if *value == before { 0.0 } else { in_units(*value) - in_units(before) };
            }
        }
        values
    }

    /// The [`Intervention::difference`] under the fitted equations, which is an error if it runs away.
    pub fn fitted_difference(&self) -> Result<Mat<f64>> {
        let Intervention { system, cause, paths, .. } = self;
        let difference = self.difference(&system.structure, &Impact::default(), None);
        let (noise, mut pushed) = (system.structure.equations[*cause].variance.sqrt(), 0.0);
        let before = self.against.as_ref().map_or(paths.data.values.col_as_slice(*cause), |against| &against.values);
        for step in 0..paths.length {
            let rows = paths.rows_at(step);
            let pushes = rows.iter().map(|&row| (self.setting.values[row] - before[row]).abs());
            pushed += pushes.fold(0.0, f64::max) / noise;
            // On the fitted scale, and as a mean over the stretches, since one may come upon a steep part of a curve.
            let is_bounded = |variable: usize| {
                let moved = |&row: &usize| {
                    let (step, value) = (paths.origins[row], paths.data.values[(row, variable)]);
                    let changed = system.to_units(step, variable, value) + difference[(row, variable)];
                    (system.to_standard(step, variable, changed) - value).abs()
                };
                let is_moved = |row: &&usize| difference[(**row, variable)] != 0.0;
                rows.iter().filter(is_moved).map(moved).sum::<f64>() <= (UNSTABLE * pushed + 1e-3) * rows.len() as f64
            };
            if let Some(variable) = (0..system.variables()).find(|&variable| !is_bounded(variable)) {
                return Err(Error::Input(format!(
                    "the model is unstable over the steps asked for: the response of {:?} runs away at step {step}; ask for fewer steps, or for a smaller change",
                    system.name(variable)
                )));
            }
        }
        Ok(difference)
    }
}

impl Setting {
    fn run(
        &self,
        structure: &Structure,
        record: &Paths,
        cause: usize,
        impact: &Impact,
        blocked: Option<Held>,
    ) -> Paths {
        let (mut paths, mut inputs) = (record.clone(), structure.inputs(record.scene()));
        if let Some((added, bounded_drivers)) = &self.driven {
            let mut of_columns = inputs.subcols_mut(0, added.ncols());
            of_columns += added;
            paths.bounded_drivers.copy_from(bounded_drivers);
        }
        let held = Vec::from_iter([(cause, &self.values[..])].into_iter().chain(blocked));
        for step in 0..paths.length {
            let rows = paths.rows_at(step);
            let set = Vec::from_iter(rows.iter().copied().filter(|&row| !self.values[row].is_nan()));
            if !impact.shifts.is_empty() && !set.is_empty() {
                // The push is how far the setting lies from what the cause's own equation would give.
                paths.advance(structure, &set, &inputs, &held[1..]);
                for &row in &set {
                    let push = self.values[row] - paths.data.values[(row, cause)];
                    impact.shifts.iter().for_each(|&(variable, shift)| inputs[(row, variable)] += shift * push);
                }
            }
            paths.advance(structure, &rows, &inputs, &held);
        }
        paths
    }
}

/// What the drivers of `changed` add to the inputs of the columns, beyond those of `record`, and their bounded drivers.
fn change_of_inputs(system: &System, record: &Paths, changed: &Paths, noise: Noise) -> Result<(Mat<f64>, Mat<f64>)> {
    let (before, after) = (system.driven(record)?, system.driven(changed)?);
    let mut added = &after.beyond_linear - &before.beyond_linear;
    if noise == Noise::Rescaled {
        added += Mat::from_fn(added.nrows(), added.ncols(), |row, variable| {
            let factor = (after.variances[(row, variable)] / before.variances[(row, variable)]).sqrt();
            (factor - 1.0) * system.noise[(record.origins[row], variable)]
        });
    }
    Ok((added, &record.bounded_drivers + after.bounded_drivers - before.bounded_drivers))
}
