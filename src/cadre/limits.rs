//! What a fit refuses: settings beyond their limits or at odds with each other, and too few rows.

use super::bootstrap::MAX_REPLICATES;
use super::paper::Orders;
use super::search::MAX_PARENTS;
use super::{Cadre, Estimator};
use crate::base::{Error, Result};
use crate::data::{Column, Constraints, Series};

/// The most variables, and the most variables times lags from 0 on, whose covariance matrix is held.
const MAX_VARIABLES: usize = 2000;
const MAX_LAGGED_COLUMNS: usize = 8000;
pub(super) const MAX_LATENTS: usize = 32;
const MAX_LATENT_LAGS: usize = 12;
const MAX_DELAY: usize = 12;

pub(super) fn check_settings(settings: &Cadre, variables: usize) -> Result<()> {
    Error::require(variables <= MAX_VARIABLES, || {
        format!("the data has {variables} usable columns and the limit is {MAX_VARIABLES}; is the table transposed?")
    })?;
    let limits = [
        ("latents", settings.latents, 0..=MAX_LATENTS.min(variables)),
        ("lags", settings.lags, 0..=most_lags(variables)),
        ("latent lags", settings.latent_lags, 1..=MAX_LATENT_LAGS),
        ("steps of delay", settings.driver_delay, 0..=MAX_DELAY),
        ("bootstrap replicates", Some(settings.bootstrap), 0..=MAX_REPLICATES),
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
    let needs_time = [settings.latents, settings.lags, settings.latent_lags, settings.driver_delay]
        .iter()
        .flatten()
        .any(|&value| value > 0);
    Error::require(!settings.independent_rows || !needs_time && settings.estimator == Estimator::Structured, || {
        "independent rows leave no drivers, no lags and nothing for the paper estimator to fit".into()
    })?;
    if settings.estimator == Estimator::Paper {
        Error::require(
            settings.driver_delay.unwrap_or(0) == 0 && !settings.linear_edges && !settings.constant_edges,
            || "the paper estimator has no delays of the drivers, and its edges are never linear or constant".into(),
        )?;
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
pub(super) fn constraints(settings: &Cadre, series: &Series, columns: &[Column]) -> Result<Constraints> {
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
pub(super) fn rows_needed(neighbours: usize, lags: usize) -> usize {
    (neighbours + 10).max(4 * lags).max(50)
}

pub(super) fn require_rows(usable: usize, needed: usize, variables: usize, rows: usize) -> Result<()> {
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
