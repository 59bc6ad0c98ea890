//! What a fit says about rows that it has not seen, for choosing among settings.

use super::Task;
use hindcause_engine::base::{Error, Result};
use hindcause_models::forecast::{Forecast, Forecaster};
use hindcause_models::slcd::{Slcd, Solution};
use hindcause_series::{Cadence, Moments, Series, usable_columns};
use std::collections::HashMap;

/// Where each of these variables is in a series.
fn positions<'a>(names: impl IntoIterator<Item = &'a String>, series: &Series) -> Result<Vec<usize>> {
    let all = HashMap::<_, usize>::from_iter(series.names().iter().zip(0..));
    let find = |name| all.get(name).copied().ok_or_else(|| Error::Input(format!("there is no column {name:?}")));
    names.into_iter().map(find).collect()
}

impl Task<Slcd, Moments> {
    /// The fitted columns of a table, where each that has parents is computed from them.
    pub fn reconstruct(&self, solution: &Solution, table: &Series) -> Result<Series> {
        let (names, means) = (self.loaded.data.names(), self.loaded.data.means());
        let (at, mut parents) = (positions(names, table)?, vec![Vec::new(); names.len()]);
        solution.graph.edges.iter().for_each(|edge| parents[edge.effect].push((edge.cause, edge.weight)));
        Ok(table.alongside(names.to_vec(), |row, column| {
            let term = |&(cause, weight): &(usize, f64)| weight * (table.row(row)[at[cause]] - means[cause]);
            match &parents[column][..] {
                [] => table.row(row)[at[column]],
                terms => means[column] + terms.iter().map(term).sum::<f64>(),
            }
        }))
    }

    /// The mean over the fitted columns of the share of their variance that their parents explain in a table. A column
    /// without parents counts as 0, or else a graph without edges would be the best.
    pub fn explained(&self, solution: &Solution, table: &Series) -> Result<f64> {
        let (moments, computed) = (&self.loaded.data, self.reconstruct(solution, table)?);
        let at = positions(moments.names(), table)?;
        let mut effects = Vec::from_iter(solution.graph.edges.iter().map(|edge| edge.effect));
        effects.sort_unstable();
        effects.dedup();
        let share = |column: usize| {
            let errors = computed.column(column).zip(table.column(at[column])).map(|(own, actual)| own - actual);
            Ok(1.0 - mean_square(errors.map(|error| error / moments.sd()[column]))?)
        };
        Ok(effects.into_iter().map(share).sum::<Result<f64>>()? / at.len() as f64 + 0.0)
    }
}

impl Task<Forecaster> {
    /// The mean squared error of a forecast from the end of these data, in their deviations. Each member of `actual`
    /// must start where the forecast does, and may be shorter or longer.
    pub fn error(&self, Forecast { mean, .. }: &Forecast, actual: &Series) -> Result<f64> {
        let columns = usable_columns(&self.loaded.data)?.0;
        let [own, theirs] = [mean, actual].map(|series| positions(columns.iter().map(|column| &column.name), series));
        let (own, theirs, cadence) = (own?, theirs?, Cadence::of(&self.loaded.data));
        let period = |series: &Series, step: usize| Some(cadence?.period_of(series.dates()?.steps[step]));
        let members =
            HashMap::<_, _>::from_iter(mean.member_ranges().into_iter().map(|rows| (mean.member(rows.start), rows)));
        let mut pairs = Vec::new();
        for rows in actual.member_ranges() {
            let ahead = members.get(&actual.member(rows.start)).cloned();
            let ahead =
                ahead.ok_or_else(|| Error::Input("the data to score have other members than the fit".into()))?;
            Error::require(period(mean, ahead.start) == period(actual, rows.start), || {
                let (start, given) = (mean.time(ahead.start), actual.time(rows.start));
                format!("the rows to score must follow the fitted ones, from {start} on, but they start at {given}")
            })?;
            pairs.extend(ahead.zip(rows).take_while(|&(step, row)| period(mean, step) == period(actual, row)));
        }
        let error = |(step, row): (usize, usize), at: usize| {
            (mean.row(step)[own[at]] - actual.row(row)[theirs[at]]) / columns[at].sd
        };
        mean_square(pairs.into_iter().flat_map(|pair| (0..columns.len()).map(move |at| error(pair, at))))
    }
}

/// Of the errors that are not missing.
fn mean_square(errors: impl Iterator<Item = f64>) -> Result<f64> {
    let known = errors.filter(|error| !error.is_nan());
    let (sum, count) = known.fold((0.0, 0), |(sum, count), error| (sum + error * error, count + 1usize));
    Error::require(count > 0, || "the data to score have no values".into())?;
    Ok(sum / count as f64)
}
