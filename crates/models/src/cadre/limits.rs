//! What a fit refuses: settings beyond their limits or at odds with each other, and too few rows.

use super::constants::{MAX_LATENTS, MAX_MOMENTS, MAX_PARENTS};
use super::field;
use super::settings::Orders;
use super::settings::{Cadre, Estimator};
use hindcause_engine::base::{Error, Result};
use hindcause_series::{Column, Constraints, Geography, Knowledge, Series};
use std::collections::HashMap;

/// The most variables that may all depend on each other, and the most in a field.
pub(super) const MAX_DENSE_VARIABLES: usize = 2000;
const MAX_VARIABLES: usize = 50_000;
/// The most values of the variables at all lags that a search reads.
const MAX_SEARCHED_VALUES: usize = 400_000_000;
const MAX_REPLICATES: usize = 10_000;
const MAX_STARTS: usize = 1000;
const MAX_LATENT_LAGS: usize = 12;
pub(super) const MAX_DELAY: usize = 12;

/// The longest lag that fits into memory. Only a field may have more variables than a dense fit takes.
pub(super) fn most_lags(variables: usize, steps: usize, is_field: bool) -> Result<usize> {
    Error::require(is_field || variables <= MAX_DENSE_VARIABLES, || {
        format!(
            "the data has {variables} usable columns and the limit is {MAX_DENSE_VARIABLES}, except for a time series that the default estimator fits within a maximum distance; is the table transposed?"
        )
    })?;
    let by_moments = if is_field { field::MAX_LAGS + 1 } else { (MAX_MOMENTS / (variables * variables)).isqrt() };
    Ok(by_moments.min(MAX_SEARCHED_VALUES / (variables * steps)).saturating_sub(1))
}

pub(super) fn check_settings(settings: &Cadre, variables: usize, most_lags: usize) -> Result<()> {
    let limits = [
        ("latents", settings.latents, 0..=MAX_LATENTS.min(variables)),
        ("lags", settings.lags, 0..=most_lags),
        ("latent lags", settings.latent_lags, 1..=MAX_LATENT_LAGS),
        ("steps of delay", settings.driver_delay, 0..=MAX_DELAY),
        ("bootstrap replicates", Some(settings.bootstrap), 0..=MAX_REPLICATES),
        ("starts", settings.restarts, 1..=MAX_STARTS),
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
    for edge in &settings.knowledge.required {
        let (lag, most) = (edge.lag.unwrap_or(0), settings.lags.unwrap_or(most_lags));
        edge.require(lag == 0 || !settings.independent_rows, || "independent rows have no lags".into())?;
        edge.require(lag <= most, || format!("the lags end at {most}"))?;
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

/// The knowledge in terms of `columns`, checked against the limits of the search.
pub(super) fn constraints(
    knowledge: &Knowledge,
    series: &Series,
    columns: &[Column],
) -> Result<(Constraints, Option<Geography>)> {
    Error::require(columns.len() <= MAX_VARIABLES, || {
        format!(
            "the data has {} usable columns and the limit is {MAX_VARIABLES}; choose a region, or coarsen it",
            columns.len()
        )
    })?;
    let names = Vec::from_iter(columns.iter().map(|column| column.name.clone()));
    let mut left = HashMap::<_, usize>::from_iter(series.names().iter().zip(0..));
    let positions = Vec::from_iter(names.iter().filter_map(|name| left.remove(name)));
    let geography = series.geography().map(|Geography { fields, sites }| Geography {
        fields: fields.clone(),
        sites: positions.iter().map(|&position| sites[position]).collect(),
    });
    // A series that was built in memory may have places only in its names.
    let geography = geography.or_else(|| knowledge.max_distance.and_then(|_| Geography::from_names(&names)));
    let knowledge = knowledge.for_indicators(series).without(&Vec::from_iter(left.into_keys().cloned()))?;
    let constraints = Constraints::new(&knowledge, &names, geography.as_ref())?;
    for (effect, name) in names.iter().enumerate() {
        let parents = constraints.required(effect).len();
        Error::require(parents <= MAX_PARENTS, || {
            format!("{name:?} has {parents} required parents, and the limit is {MAX_PARENTS}")
        })?;
    }
    Ok((constraints, geography))
}

/// A fit needs 30 rows, of which its lags may use up one, and four rows for each lag.
pub(super) fn rows_needed(lags: usize) -> usize {
    (4 * lags).max(30 - lags.min(1))
}

pub(super) fn require_rows(usable: usize, needed: usize, variables: usize, rows: usize) -> Result<()> {
    Error::require(usable >= needed, || {
        if variables > rows {
            format!(
                "at least {needed} rows are needed, and the data has {rows} rows of {variables} columns; is the table transposed?"
            )
        } else if usable == rows {
            format!("at least {needed} rows are needed, and the data has {rows}")
        } else {
            format!(
                "at least {needed} rows are needed, and only {usable} of the {rows} are left after lags, missing values and breaks in time; use a longer record, or drop the emptiest columns, or a table's time column if its rows are evenly spaced"
            )
        }
    })
}
