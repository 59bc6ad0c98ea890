//! The one course of time that the members of a series share, so that a split cuts them all at the same moment.

use super::written::Written;
use hindcause_series::{Cadence, Series};
use std::ops::Range;

/// For each row, how many of the times that any member has come before it. In a single series, that is its number.
#[derive(Clone)]
pub(super) struct Instants(pub Vec<usize>);

impl Instants {
    pub fn of(series: &Series) -> Instants {
        let members = series.member_ranges();
        if members.len() == 1 {
            return Instants((0..series.steps()).collect());
        }
        // A stamp that repeats or goes back still counts as a step on.
        let (times, mut keys) = (times(series), Vec::new());
        for rows in members {
            keys.extend(times[rows].iter().scan((f64::NEG_INFINITY, 0), |key, &time| {
                *key = if time > key.0 { (time, 0) } else { (key.0, key.1 + 1) };
                Some(*key)
            }));
        }
        let mut all = keys.clone();
        all.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        all.dedup();
        Instants(keys.iter().map(|key| all.partition_point(|earlier| earlier < key)).collect())
    }

    pub fn count(&self) -> usize {
        self.0.iter().max().map_or(0, |last| last + 1)
    }

    /// The rows at these instants.
    pub fn rows(&self, instants: Range<usize>) -> Vec<usize> {
        (0..self.0.len()).filter(|&row| instants.contains(&self.0[row])).collect()
    }

    /// Those of the rows before an instant.
    pub fn before(&self, end: usize) -> Instants {
        Instants(self.0.iter().copied().filter(|&instant| instant < end).collect())
    }

    /// Some rows in order of time.
    pub fn sorted(&self, rows: &[usize]) -> Vec<usize> {
        let mut rows = rows.to_vec();
        rows.sort_by_key(|&row| self.0[row]);
        rows
    }
}

/// By the dates, or else by labels that tell the time, or else by the rows of each member.
fn times(series: &Series) -> Vec<f64> {
    if let Some((dates, cadence)) = series.dates().zip(Cadence::of(series)) {
        return dates.steps.iter().map(|&date| dates.calendar.seconds(cadence.period_of(date)) as f64).collect();
    }
    let first = series.time(0);
    let start = Written::read(&first);
    let time = |label: String| match &start {
        Some(start) => Some(Written::read(&label)?.since(start)),
        None => label.parse().ok().filter(|number: &f64| number.is_finite()),
    };
    let labelled: Option<_> = (0..series.steps()).map(|row| time(series.time(row))).collect();
    labelled.unwrap_or_else(|| series.ages().into_iter().map(|age| age as f64).collect())
}
