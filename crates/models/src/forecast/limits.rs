//! The values that a variable can take, and the times at which it rests on a limit. All are in the data's units.

use super::panel::Panel;
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use std::ops::Range;
use std::str::FromStr;

/// An extreme is a limit if more than one row in so many has it. So is one that at least so many rows have, if that is
/// more than twice as many as have the next value.
const RESTING: usize = 100;
const LEAST_AT_LIMIT: usize = 5;
/// A variable is expected to rest at a time of day, or of another cycle, if it did so in up to this many latest cycles.
const CYCLES: usize = 7;
/// That must have applied to this many fitted rows, and failed in at most this share of them. It must also have failed
/// this many times less often than a guess that the variable always rests.
const LEAST_RESTS: usize = 20;
const FAILURES: f64 = 0.02;
const BETTER_THAN_ALWAYS: f64 = 10.0;
/// A variable has shut down once it has been on its floor for twice as long as ever before, and for this many rows.
const SHORTEST_SHUTDOWN: usize = 7;

/// The values that a user says a column stays between.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Bounds {
    /// The column's name.
    pub name: String,
    /// The least value that it can have, if there is one.
    pub lowest: Option<f64>,
    /// The greatest.
    pub highest: Option<f64>,
}

impl FromStr for Bounds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Bounds> {
        let end = |end: &str| if end.trim().is_empty() { Some(None) } else { end.trim().parse().ok().map(Some) };
        let read = || {
            let (name, range) = text.rsplit_once('=')?;
            let (lowest, highest) = range.split_once(':')?;
            Some(Bounds { name: name.into(), lowest: end(lowest)?, highest: end(highest)? })
        };
        read().ok_or_else(|| Error::Input("expected NAME=LOW:HIGH, such as humidity=0:100 or rain=0:".into()))
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Limit {
    value: f64,
    /// A limit that was only seen in the data lapses while the window has values beyond it.
    is_stated: bool,
    /// The cycles, in rows, at certain times of which the variable rests on it.
    periods: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Limits {
    /// The floor, and then the ceiling.
    sides: [Option<Limit>; 2],
    /// The rows on the floor after which the variable is expected to stay there.
    shutdown: usize,
}

/// One variable in the data's units, of which a forecast may read `lookback` rows.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub panel: &'a Panel,
    pub variable: usize,
    pub lookback: usize,
}

impl Record<'_> {
    fn value(&self, row: usize) -> Option<f64> {
        (!self.panel.is_missing(self.variable, row)).then(|| self.panel.bridged(self.variable)[row])
    }

    /// The rows that a forecast from this origin reads.
    fn window(&self, origin: usize) -> Range<usize> {
        origin - self.lookback.min(self.panel.known(origin))..origin
    }

    /// Whether it had this value at the same time of each of the latest cycles as at a step from an origin.
    fn rested(&self, value: f64, period: usize, origin: usize, step: usize) -> bool {
        let cycles = (self.lookback / period).min(CYCLES);
        cycles > 0
            && self.window(origin).len() >= cycles * period
            && (1..=cycles).all(|back| self.value(origin + step % period - back * period) == Some(value))
    }

    /// Whether those cycles have told when it has this value.
    fn rests_in_cycles(&self, value: f64, period: usize) -> bool {
        let rows = self.panel.origins(1, 1).filter_map(|row| Some((row, self.value(row)? != value)));
        let (mut all, mut expected) = ([0.0; 2], [0.0; 2]);
        for (row, has_left) in rows {
            all[usize::from(has_left)] += 1.0;
            expected[usize::from(has_left)] += f64::from(self.rested(value, period, row, 0));
        }
        let [failures, usual] = [expected, all].map(|[stayed, left]| left / (stayed + left));
        expected[0] >= LEAST_RESTS as f64 && failures <= FAILURES.min(usual / BETTER_THAN_ALWAYS)
    }
}

impl Limits {
    /// From all the rows of a record. `periods` are the calendar's cycles in rows.
    pub fn fit(record: Record, stated: Option<&Bounds>, periods: &[usize]) -> Limits {
        let in_time = Vec::from_iter((0..record.panel.steps()).filter_map(|row| record.value(row)));
        let mut sorted = in_time.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let counts = Vec::from_iter(sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())));
        let resting = |end: Option<&(f64, usize)>, next: Option<&(f64, usize)>| {
            let (&(value, count), &(_, beside)) = end.zip(next)?;
            (count >= LEAST_AT_LIMIT && (count > sorted.len() / RESTING || count > 2 * beside)).then_some(value)
        };
        let floor = resting(counts.first(), counts.get(1)).or((sorted[0] >= 0.0).then_some(0.0));
        let ceiling = resting(counts.last(), counts.iter().nth_back(1));
        let limit = |stated: Option<f64>, seen: Option<f64>| {
            let value = stated.or(seen)?;
            let is_met = [sorted[0], sorted[sorted.len() - 1]].contains(&value);
            let periods = periods.iter().copied().filter(|&period| is_met && record.rests_in_cycles(value, period));
            Some(Limit { value, is_stated: stated.is_some(), periods: periods.collect() })
        };
        let sides =
            [limit(stated.and_then(|own| own.lowest), floor), limit(stated.and_then(|own| own.highest), ceiling)];
        // The first run may have begun long before the data, and the last has not ended.
        let runs = Vec::from_iter(in_time.chunk_by(|a, b| a == b));
        let ended = runs.iter().skip(1).take(runs.len().saturating_sub(2));
        let on_floor = ended.filter(|run| sides[0].as_ref().is_some_and(|floor| floor.value == run[0]));
        let shutdown = (2 * on_floor.map(|run| run.len()).max().unwrap_or(0)).max(SHORTEST_SHUTDOWN);
        Limits { sides, shutdown }
    }

    /// For each step from each origin, the limit that the variable will rest on, or else NaN. Empty if it never rests.
    pub fn rests(&self, record: Record, origins: &[usize], horizon: usize) -> Mat<f64> {
        let mut rests = Mat::new();
        for Limit { value, periods, .. } in self.sides.iter().flatten() {
            for &period in periods {
                rests.resize_with(horizon, origins.len(), |_, _| f64::NAN);
                for (at, &origin) in origins.iter().enumerate() {
                    let steps = (0..horizon).filter(|&step| record.rested(*value, period, origin, step));
                    steps.for_each(|step| rests[(step, at)] = *value);
                }
            }
        }
        rests
    }

    /// Keeps forecasts to the values that are possible. Each part is steps by origins: first the means, then the lower
    /// and upper bounds, and then any quantiles.
    pub fn apply(&self, record: Record, origins: &[usize], parts: &mut [Mat<f64>]) {
        let rests = self.rests(record, origins, parts[0].nrows());
        let [floors, ceilings] = [0, 1].map(|side| self.in_force(side, record, origins));
        for (at, &origin) in origins.iter().enumerate() {
            let (floor, ceiling, window) = (floors[at], ceilings[at], record.window(origin));
            let has_shut_down = window.len() >= self.shutdown
                && window.rev().take(self.shutdown).all(|row| record.value(row) == Some(floor));
            for step in 0..parts[0].nrows() {
                // After a shutdown the interval keeps its reach, since the variable may start again.
                let shift = if has_shut_down { floor - parts[0][(step, at)] } else { 0.0 };
                let rest = (rests.nrows() > 0).then(|| rests[(step, at)]).filter(|rest| !rest.is_nan());
                for value in parts.iter_mut().map(|part| &mut part[(step, at)]).filter(|value| !value.is_nan()) {
                    *value = rest.unwrap_or((*value + shift).max(floor).min(ceiling));
                }
                if has_shut_down {
                    parts[0][(step, at)] = floor;
                }
            }
        }
    }

    /// The floor or the ceiling for each origin. It is infinite where there is none.
    fn in_force(&self, side: usize, record: Record, origins: &[usize]) -> Vec<f64> {
        let outward = [-1.0, 1.0][side];
        let Some(limit) = &self.sides[side] else { return vec![outward * f64::INFINITY; origins.len()] };
        let is_beyond = |&row: &usize| record.value(row).is_some_and(|value| outward * (value - limit.value) > 0.0);
        let rows = origins[0].saturating_sub(record.lookback)..origins[origins.len() - 1];
        let beyond = Vec::from_iter(rows.filter(|row| !limit.is_stated && is_beyond(row)));
        let of_origin = |&origin: &usize| {
            let latest = beyond[..beyond.partition_point(|&row| row < origin)].last();
            if latest.is_some_and(|row| record.window(origin).contains(row)) {
                outward * f64::INFINITY
            } else {
                limit.value
            }
        };
        origins.iter().map(of_origin).collect()
    }

    /// Whether a fit could have them, which those from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn are_possible(&self) -> bool {
        self.sides.iter().flatten().all(|limit| !limit.periods.contains(&0))
    }
}
