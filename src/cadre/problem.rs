//! A series made ready for either estimator: checked against the limits, scaled, and with the ranges to choose from.

use super::linear::{self, Design, LinearFit, Options};
use super::paper::Orders;
use super::rank::Rank;
use super::search::MAX_PARENTS;
use super::{Cadre, Estimator};
use crate::backend::Device;
use crate::base::random::{MAX_EXACT, Rng};
use crate::base::{Error, Progress, Result};
use crate::data::{Column, Constraints, Series, Standardised, Warning, usable_columns};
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
    pub constraints: Constraints,
    /// Whether the constraints include a distance mask.
    pub is_spatial: bool,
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
        // Under a distance mask, more columns than rows are no sign of a transposed table.
        let is_spatial = settings.knowledge.max_distance.is_some();
        let suspect = |columns: usize| if is_spatial { 1 } else { columns };
        require_rows(series.steps(), rows_needed(1, 0), suspect(series.names().len()), series.steps())?;
        let (columns, warnings) = usable_columns(series)?;
        let variables = columns.len();
        check_settings(settings, variables)?;
        let constraints = constraints(settings, series, &columns)?;
        let neighbours = constraints.most_neighbours();

        let mut data = Standardised::new(series, &columns)?;
        let (mut latents, mut lags) = (settings.latents, settings.lags);
        if settings.independent_rows {
            (latents, lags, data) = (Some(0), Some(0), data.into_complete_rows());
        }
        let lags_are_given = lags.is_some();
        let usable = |lags: usize| data.usable_steps(lags).len();
        // Each further lag loses the steps after every gap and seam.
        let affordable = |&lags: &usize| usable(lags) >= rows_needed(neighbours, lags).max(usable(0) / 2);
        let lags = lags.unwrap_or_else(|| (1..=MAX_CHOSEN_LAGS).take_while(affordable).count());
        let lags = lags.max(constraints.longest_required_lag());
        let latent_lags = match (settings.estimator, settings.latent_lags) {
            (_, Some(lags)) => lags..=lags,
            (Estimator::Paper, None) => 1..=1,
            (Estimator::Structured, None) => 1..=MAX_CHOSEN_LATENT_LAGS,
        };
        let reach = lags.max(*latent_lags.start());
        Error::require(neighbours == variables || series.steps() >= rows_needed(neighbours, 0), || {
            format!(
                "a variable may depend on {neighbours} columns, which needs {} rows, and the data has {}; allow fewer, as with a shorter maximum distance",
                rows_needed(neighbours, 0),
                series.steps()
            )
        })?;
        require_rows(usable(reach), rows_needed(neighbours, reach), suspect(neighbours), series.steps())?;

        let fewest = usize::from(settings.estimator == Estimator::Paper);
        let latents =
            latents.map_or(fewest..=MAX_CHOSEN_LATENTS.min(variables - 1).max(fewest), |latents| latents..=latents);
        let rank = if usable(0) >= rows_needed(variables, 0) {
            Rank::of(&data)?
        } else {
            Rank::within_neighbourhoods(&data, &constraints)?
        };
        Ok((
            Problem {
                columns,
                data,
                constraints,
                is_spatial,
                rank,
                device: settings.device,
                latents,
                lags,
                lags_are_given,
                latent_lags,
            },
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
        ("lags", settings.lags, 0..=most_lags(variables)),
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
        let Cadre { latents, lags, latent_lags, .. } = *settings;
        let least =
            Orders { latents: latents.unwrap_or(1), lags: lags.unwrap_or(0), latent_lags: latent_lags.unwrap_or(1) };
        return settings.paper.check(variables, least);
    }
    Error::require(settings.paper == Default::default(), || {
        "the paper estimator's settings were changed, but another estimator was chosen".into()
    })
}

fn most_lags(variables: usize) -> usize {
    MAX_LAGGED_COLUMNS / variables - 1
}

/// The knowledge in terms of `columns`, checked against the other settings and the limits of the search.
fn constraints(settings: &Cadre, series: &Series, columns: &[Column]) -> Result<Constraints> {
    let names = Vec::from_iter(columns.iter().map(|column| column.name.as_str()));
    let set_aside = Vec::from_iter(series.names().iter().filter(|name| !names.contains(&name.as_str())).cloned());
    let constraints = Constraints::new(&settings.knowledge.without(&set_aside)?, &names)?;
    for edge in &settings.knowledge.required {
        let (lag, most) = (edge.lag.unwrap_or(0), settings.lags.unwrap_or(most_lags(names.len())));
        edge.require(lag == 0 || !settings.independent_rows, || "independent rows have no lags".into())?;
        edge.require(lag <= most, || format!("the lags end at {most}"))?;
    }
    for (effect, name) in names.iter().enumerate() {
        let parents = constraints.required(effect).len();
        Error::require(parents <= MAX_PARENTS, || {
            format!("{name:?} has {parents} required parents, and the limit is {MAX_PARENTS}")
        })?;
    }
    Ok(constraints)
}

/// There must be more rows than variables that may be parents of the same one.
fn rows_needed(neighbours: usize, lags: usize) -> usize {
    (neighbours + 10).max(4 * lags).max(50)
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
