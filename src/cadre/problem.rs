//! A series made ready for either estimator: checked against the limits, scaled, and with the ranges to choose from.

use super::linear::{self, Design, LinearFit, Options};
use super::rank::Rank;
use super::{Cadre, Estimator};
use crate::backend::Device;
use crate::base::random::{MAX_EXACT, Rng};
use crate::base::{Error, Progress, Result};
use crate::data::{Column, Series, Standardised, Warning, usable_columns};
use std::ops::RangeInclusive;

/// The most variables, and the most variables times lags from 0 on, whose covariance matrix is held.
const MAX_VARIABLES: usize = 2000;
const MAX_LAGGED_COLUMNS: usize = 8000;
const MAX_LATENTS: usize = 32;
const MAX_LATENT_LAGS: usize = 12;
/// How far the choices go when they are left to the data.
pub(super) const MAX_CHOSEN_LATENTS: usize = 10;
const MAX_CHOSEN_LAGS: usize = 3;
const MAX_CHOSEN_LATENT_LAGS: usize = 2;

pub(super) struct Problem {
    pub columns: Vec<Column>,
    pub data: Standardised,
    pub rank: Rank,
    pub device: Device,
    pub latents: RangeInclusive<usize>,
    /// The longest lag that an edge may have.
    pub lags: usize,
    pub lags_are_given: bool,
    pub latent_lags: RangeInclusive<usize>,
}

impl Problem {
    pub fn new(series: &Series, settings: &Cadre) -> Result<(Problem, Vec<Warning>)> {
        Error::require(series.steps() <= MAX_EXACT, || {
            format!("the data has {} rows; the limit is {MAX_EXACT}", series.steps())
        })?;
        require_rows(series.steps(), rows_needed(1, 0), series.names().len(), series.steps())?;
        let (columns, warnings) = usable_columns(series)?;
        let variables = columns.len();
        check_settings(settings, variables)?;

        let mut data = Standardised::new(series, &columns)?;
        let (mut latents, mut lags) = (settings.latents, settings.lags);
        if settings.independent_rows {
            (latents, lags, data) = (Some(0), Some(0), data.into_complete_rows());
        }
        let lags_are_given = lags.is_some();
        let usable = |lags: usize| data.usable_steps(lags).len();
        // Each further lag loses the steps after every gap and seam.
        let affordable = |&lags: &usize| usable(lags) >= rows_needed(variables, lags).max(usable(0) / 2);
        let lags = lags.unwrap_or_else(|| (1..=MAX_CHOSEN_LAGS).take_while(affordable).count());
        let latent_lags = match (settings.estimator, settings.latent_lags) {
            (Estimator::Paper, _) => 1..=1,
            (_, Some(lags)) => lags..=lags,
            (_, None) => 1..=MAX_CHOSEN_LATENT_LAGS,
        };
        let reach = lags.max(*latent_lags.start());
        require_rows(usable(reach), rows_needed(variables, reach), variables, series.steps())?;

        let fewest = usize::from(settings.estimator == Estimator::Paper);
        let latents =
            latents.map_or(fewest..=MAX_CHOSEN_LATENTS.min(variables - 1).max(fewest), |latents| latents..=latents);
        let rank = Rank::of(&data)?;
        Ok((
            Problem { columns, data, rank, device: settings.device, latents, lags, lags_are_given, latent_lags },
            warnings,
        ))
    }

    pub fn linear_fits(&self, rng: &mut Rng, progress: Progress) -> Result<Vec<LinearFit>> {
        // Even without lagged edges, the step before shows which directions are predictable.
        let reach = self.lags.max(1);
        let design = Design::new(&self.data, reach, self.data.usable_steps(reach), self.rank.noise_floor());
        let lags = (!self.rank.is_degenerate_field()).then_some(self.lags);
        linear::fit_each(
            &design,
            &Options { latents: self.latents.clone(), lags, latent_lags: self.latent_lags.clone() },
            rng,
            progress,
        )
    }
}

fn check_settings(settings: &Cadre, variables: usize) -> Result<()> {
    Error::require(variables <= MAX_VARIABLES, || {
        format!("the data has {variables} usable columns and the limit is {MAX_VARIABLES}; is the table transposed?")
    })?;
    let limits = [
        ("latents", settings.latents, 0..=MAX_LATENTS.min(variables)),
        ("lags", settings.lags, 0..=MAX_LAGGED_COLUMNS / variables - 1),
        ("latent lags", settings.latent_lags, 1..=MAX_LATENT_LAGS),
    ];
    for (what, value, range) in limits {
        if let Some(value) = value.filter(|value| !range.contains(value)) {
            return Err(Error::Input(format!(
                "with {variables} variables the number of {what} must be from {} to {}, not {value}",
                range.start(),
                range.end()
            )));
        }
    }
    let needs_time = [settings.latents, settings.lags, settings.latent_lags].iter().flatten().any(|&value| value > 0);
    Error::require(!settings.independent_rows || !needs_time && settings.estimator == Estimator::Structured, || {
        "independent rows leave no drivers, no lags and nothing for the paper estimator to fit".into()
    })?;
    if settings.estimator == Estimator::Paper {
        let first_order = settings.lags.unwrap_or(0) == 0 && settings.latent_lags.unwrap_or(1) == 1;
        Error::require(first_order, || "the paper estimator has no lagged edges, and one lag of the drivers".into())?;
        return settings.paper.check(variables, settings.latents.unwrap_or(1));
    }
    Error::require(settings.paper == Default::default(), || {
        "the paper estimator's settings were changed, but another estimator was chosen".into()
    })
}

/// Any variable may be a parent of any other, so there must be more rows than variables.
fn rows_needed(variables: usize, lags: usize) -> usize {
    (variables + 10).max(4 * lags).max(50)
}

fn require_rows(usable: usize, needed: usize, variables: usize, rows: usize) -> Result<()> {
    Error::require(usable >= needed, || {
        if variables > rows {
            format!(
                "{variables} columns need at least {} rows, and the data has {rows}; is the table transposed?",
                rows_needed(variables, 0)
            )
        } else if usable == rows {
            format!("at least {needed} rows are needed, and the data has {rows}")
        } else {
            format!(
                "at least {needed} rows are needed, and only {usable} of the {rows} are left after lags, missing values and breaks in time; drop the emptiest columns, or the time column if the rows are evenly spaced"
            )
        }
    })
}
