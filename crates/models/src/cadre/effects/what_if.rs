//! The record as it would have been, had one variable been different for a time.

use super::intervals::{MOST_VALUES, Uncertainty};
use super::intervention::{Intervention, Noise};
use super::period::{steps_in, stretches};
use super::require_finite;
use crate::cadre::model::Model;
use crate::cadre::system::{Paths, System};
use faer::Mat;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_series::{Series, Warning};

/// By default the replay goes on after the period for as long again, and for at least so many steps.
const AFTERMATH: usize = 24;

/// A question about what would have happened. The cause is kept at its normal, unless `by` or `to` is given: that is
/// its mean, with any trend and cycles.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct WhatIf {
    /// The variable or the driver that is changed; without --by or --to it is kept at its normal.
    #[setting(value = "NAME", required)]
    pub cause: String,
    /// When it is changed: dates such as 1997-03:1998-06, or the labels of rows.
    #[setting(value = "A:B", signed, required)]
    pub during: String,
    /// Add this to its recorded values.
    #[setting(value = "AMOUNT", signed)]
    pub by: Option<f64>,
    /// Set it to this value.
    #[setting(value = "VALUE", signed)]
    pub to: Option<f64>,
    /// Go on for this many steps after the period.
    #[setting(value = "H", default = "as many as it has, and at least 24")]
    pub steps: Option<usize>,
    /// Of several series, replay only the one with this label.
    #[setting(value = "LABEL")]
    pub in_series: Option<String>,
    /// The same seed gives the same intervals.
    #[setting]
    pub seed: u64,
}

/// The answer to a [`WhatIf`]. Each series runs from the start of the period, and has a column in the data's units for
/// each variable that the model has. If the cause is a driver, the drivers follow.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The column of the cause.
    pub cause: usize,
    /// For each row, whether the cause is set there.
    pub is_set: Vec<bool>,
    /// What happened.
    pub observed: Series,
    /// What would have happened with the same noise. It is missing where the observation is.
    pub replayed: Series,
    /// The second less the first.
    pub difference: Series,
    /// The bounds of its interval, which has the coverage [`COVERAGE`](super::COVERAGE). A very large replay has none.
    pub interval: Option<[Series; 2]>,
    /// For each variable, its standard deviation in the fitted data, without trends and cycles.
    pub sd: Vec<f64>,
    /// What to be wary of.
    pub warnings: Vec<Warning>,
}

impl WhatIf {
    /// With `cause` kept at its normal during a period.
    pub fn new(cause: &str, during: &str) -> WhatIf {
        WhatIf { cause: cause.to_owned(), during: during.to_owned(), ..WhatIf::default() }
    }

    /// `series` should be the one that the model was fitted to, since the intervals take their width from it.
    pub fn replay(&self, model: &Model, series: &Series, progress: Progress) -> Result<Replay> {
        require_finite("by", self.by).and(require_finite("to", self.to))?;
        Error::require(self.by.is_none() || self.to.is_none(), || "give `by` or `to`, not both".into())?;
        let period = steps_in(series, &self.during, self.in_series.as_deref())?;
        let system = &System::for_effects(model, series, None)?;
        let cause = system.named(&self.cause)?;
        let shown = Vec::from_iter(
            system.in_given_order().into_iter().filter(|&own| system.is_driver(cause) || !system.is_driver(own)),
        );
        let longest =
            |after| stretches(series, &period, [0, after]).iter().map(ExactSizeIterator::len).max().unwrap_or(0);
        let after = self.steps.unwrap_or_else(|| longest(0).max(AFTERMATH));
        let stretches = stretches(series, &period, [0, after]);
        let paths = Paths::new(system, &Vec::from_iter(stretches.iter().map(|own| own.start)), longest(after));
        let rows = stretches.iter().zip(paths.rows_at(0)).flat_map(|(stretch, first)| first..first + stretch.len());
        let (rows, steps) = (Vec::from_iter(rows), Vec::from_iter(stretches.into_iter().flatten()));
        let is_set = Vec::from_iter(steps.iter().map(|step| period.binary_search(step).is_ok()));

        let mut values = vec![f64::NAN; paths.origins.len()];
        for at in (0..rows.len()).filter(|&at| is_set[at]) {
            let in_units = |value: f64| system.to_units(steps[at], cause, value);
            let shifted = self.by.map(|by| in_units(system.record.values[(steps[at], cause)]) + by);
            values[rows[at]] = self.to.or(shifted).unwrap_or_else(|| in_units(0.0));
        }
        let intervention = Intervention::new(system, cause, paths, (values, None), Noise::Rescaled)?;
        let outcome = |difference: Mat<f64>| {
            Vec::from_iter(
                (0..rows.len() * shown.len()).map(|at| difference[(rows[at / shown.len()], shown[at % shown.len()])]),
            )
        };
        let (difference, mut warnings) = (outcome(intervention.fitted_difference()?), system.warnings(longest(after))?);

        let (times, names) = (series.at(&steps), Vec::from_iter(shown.iter().map(|&own| system.name(own).clone())));
        let table = |value: &dyn Fn(usize, usize) -> f64| times.alongside(names.clone(), value).placed_by_name(series);
        let change = |row: usize, at: usize| difference[row * shown.len() + at];
        let observed = table(&|row, at| match system.record.positions.get(shown[at]) {
            Some(&position) => series.row(steps[row])[position],
            None => system.record.values[(steps[row], shown[at])],
        });
        let mut interval = None;
        if difference.len() <= MOST_VALUES {
            let uncertainty = Uncertainty::of(system, &intervention, outcome, self.seed, progress)?;
            let margins = uncertainty.margins();
            interval =
                Some([0, 1].map(|side| table(&|row, at| change(row, at) + margins[row * shown.len() + at][side])));
            warnings.extend(uncertainty.warnings(system));
        } else {
            let message = format!("The replay has more than {MOST_VALUES} values, so it gets no intervals.");
            warnings.push(Warning::new("no-intervals", message));
        }
        Ok(Replay {
            cause: shown.iter().take_while(|&&own| own != cause).count(),
            replayed: table(&|row, at| observed.row(row)[at] + change(row, at)),
            difference: table(&change),
            sd: shown.iter().map(|&variable| system.sd(variable)).collect(),
            is_set,
            observed,
            interval,
            warnings,
        })
    }
}
