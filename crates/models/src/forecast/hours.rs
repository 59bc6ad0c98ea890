//! The times of the day and of the week at which a series has rows, as a shop has opening hours.

use hindcause_series::calendar::DAY;
use hindcause_series::{Cadence, Series};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

const WEEK: i64 = 7 * DAY;
/// Hours change over the years, so only this many of the latest days count.
const LATEST_DAYS: usize = 56;
/// A day or a week shows its pattern once the data go through it this often.
const REPEATS: i64 = 3;
/// A time is closed unless it has more than one row for so many that a busy time has.
const STRAY: usize = 4;

/// A day or a week in slots of one step. All times are in seconds.
pub(super) struct Hours {
    step: i64,
    period: i64,
    /// Where the first slot begins.
    start: i64,
    /// The slots that are open, each with the latest time that it had.
    open: BTreeMap<i64, i64>,
}

impl Hours {
    /// There are none in too few days, or at steps of more than a day.
    pub fn of(times: &[i64], step: i64) -> Option<Hours> {
        let (last, mut days) = (*times.last()?, HashSet::new());
        let latest = times.iter().rev().take_while(|time| {
            days.insert(time.div_euclid(DAY));
            days.len() <= LATEST_DAYS
        });
        let latest = Vec::from_iter(latest.copied());
        let span = latest.iter().max()? - latest.iter().min()?;
        let period = [WEEK, DAY].into_iter().find(|period| step <= DAY && span >= REPEATS * period)?;

        let (hours, mut seen) =
            (Hours { step, period, start: last - step / 2, open: BTreeMap::new() }, BTreeMap::new());
        latest.iter().for_each(|&time| seen.entry(hours.slot(time)).or_insert((0, time)).0 += 1);
        let mut counts = Vec::from_iter(seen.values().map(|&(count, _)| count));
        counts.sort_unstable();
        let busy = counts[counts.len() * 3 / 4];
        let open = seen.into_iter().filter(|(_, (count, _))| STRAY * count > busy);
        Some(Hours { open: open.map(|(slot, (_, time))| (slot, time)).collect(), ..hours })
    }

    fn slot(&self, time: i64) -> i64 {
        ((time - self.start).rem_euclid(self.period) / self.step).min(self.period / self.step - 1)
    }

    /// One step on, or else when it next opens.
    pub fn after(&self, time: i64) -> i64 {
        let (next, slot) = (time + self.step, self.slot(time + self.step));
        match self.open.range(slot..).chain(&self.open).next() {
            Some((&open, opened)) if open != slot => next + (opened - next).rem_euclid(self.period),
            _ => next,
        }
    }

    /// The most steps that a series with several rows a day stays closed for, with a day's holiday on top. It is 0 if
    /// the series never closes.
    pub fn longest_pause(series: &Series, cadence: Option<Cadence>) -> f64 {
        let Some((dates, Cadence::Seconds(step @ ..DAY))) = series.dates().zip(cadence) else { return 0.0 };
        let rows = series.member_ranges().into_iter().max_by_key(Range::len).unwrap_or_default();
        let hours =
            Hours::of(&Vec::from_iter(dates.steps[rows].iter().map(|&date| dates.calendar.seconds(date))), step);
        let pause = hours.and_then(|hours| hours.open.values().map(|&time| hours.after(time) - time - step).max());
        pause.filter(|&pause| pause > 0).map_or(0.0, |pause| (pause + DAY) as f64 / step as f64)
    }
}
