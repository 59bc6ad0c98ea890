//! The subset mean correlation coefficient: how well some of the drivers follow series that are known.

use super::correlation::{Pair, best_pairs, pearson, total, without_gaps};
use crate::base::{Error, Result};
use crate::data::Series;
use std::collections::HashMap;

/// A different driver for each known series.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct KnownMatch {
    /// The mean absolute Pearson correlation over the known series. Surplus drivers cost nothing, and a series that
    /// is left without one counts as zero.
    pub smcc: f64,
    /// The name of the driver, the name of the known series, and their correlation.
    pub pairs: Vec<Pair>,
    /// The rows that the two tables share.
    pub rows: usize,
}

/// Rows are matched by their time labels, or by position where a side has none. Each series keeps all the rows that it has.
pub fn match_known(found: &Series, known: &Series) -> Result<KnownMatch> {
    Error::require(!known.names().is_empty(), || "there are no known series".into())?;
    if found.names().is_empty() {
        return Ok(KnownMatch { smcc: 0.0, pairs: Vec::new(), rows: 0 });
    }
    match_rows(found, known, &shared_rows(found, known)?)
}

/// `rows` pairs a row of the drivers with one of the known series.
pub(super) fn match_rows(found: &Series, known: &Series, rows: &[(usize, usize)]) -> Result<KnownMatch> {
    for (j, name) in known.names().iter().enumerate() {
        let values = rows.iter().filter(|row| !known.row(row.1)[j].is_nan()).count();
        Error::require(values > 2, || format!("{name:?} has {values} values at the drivers' times, and needs 3"))?;
    }
    let pairs = best_pairs(found, known, |i, j| {
        let (a, b) = without_gaps(rows.iter().map(|row| (found.row(row.0)[i], known.row(row.1)[j])));
        pearson(&a, &b)
    })?;
    Ok(KnownMatch { smcc: total(&pairs) / known.names().len() as f64, pairs, rows: rows.len() })
}

fn shared_rows(found: &Series, known: &Series) -> Result<Vec<(usize, usize)>> {
    let [ours, theirs] = [found, known].map(|series| Vec::from_iter((0..series.steps()).map(|step| series.time(step))));
    // Step numbers are what stands in for labels where a table has none.
    let is_numbered = |labels: &[String]| labels.iter().enumerate().all(|(step, label)| *label == step.to_string());
    if ours == theirs || ours.len() == theirs.len() && (is_numbered(&ours) || is_numbered(&theirs)) {
        return Ok((0..ours.len()).map(|step| (step, step)).collect());
    }
    Error::require(!is_numbered(&theirs), || {
        format!(
            "without time labels the known series need the drivers' {} rows, and they have {}",
            ours.len(),
            theirs.len()
        )
    })?;
    positions(&ours)?;
    let positions = positions(&theirs)?;
    let rows = Vec::from_iter(ours.iter().enumerate().filter_map(|(step, label)| Some((step, *positions.get(label)?))));
    Error::require(!rows.is_empty(), || {
        let [ours, theirs] = [found.time(0), known.time(0)];
        format!("no time label is shared: the drivers start at {ours:?} and the known series at {theirs:?}")
    })?;
    Ok(rows)
}

fn positions(labels: &[String]) -> Result<HashMap<&String, usize>> {
    let mut positions = HashMap::new();
    for (step, label) in labels.iter().enumerate() {
        Error::require(positions.insert(label, step).is_none(), || {
            format!("the time {label:?} repeats, so rows cannot be matched by it")
        })?;
    }
    Ok(positions)
}
