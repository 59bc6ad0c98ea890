//! Means over hours, days, months, seasons, years and blocks of rows.

use super::Season;
use crate::cadence::month_start;
use crate::calendar::DAY;
use crate::{Cadence, Calendar, Date, Dates, Series, Warning};
use hindcause_engine::base::{Error, Result};
use std::ops::Range;
use std::str::FromStr;

const HOUR: i64 = 3600;

/// What to take means over.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Average {
    /// Each hour.
    Hour,
    /// Each day.
    Day,
    /// Each calendar month.
    Month,
    /// The chosen [`Season`] of each year, or else DJF, MAM, JJA and SON.
    Season,
    /// Each calendar year, or the chosen [`Season`] of each year.
    Year,
    /// Each block of this many rows.
    Rows(usize),
}

impl FromStr for Average {
    type Err = Error;

    fn from_str(text: &str) -> Result<Average> {
        match text.to_lowercase().as_str() {
            "hour" | "hourly" => Ok(Average::Hour),
            "day" | "daily" => Ok(Average::Day),
            "month" | "monthly" => Ok(Average::Month),
            "season" | "seasonal" => Ok(Average::Season),
            "year" | "yearly" | "annual" => Ok(Average::Year),
            number => number
                .parse()
                .map(Average::Rows)
                .map_err(|_| Error::Input("expected hour, day, month, season, year or a number of rows".into())),
        }
    }
}

/// Rows that make one mean, and how many values that mean needs.
pub(super) struct Group {
    pub rows: Range<usize>,
    pub needed: usize,
}

/// Stretches of rows that have the same key and member.
pub(super) fn runs<K: PartialEq>(series: &Series, key: impl Fn(usize) -> K) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for member in series.member_ranges() {
        for step in member.clone() {
            match runs.last_mut().filter(|_| step > member.start && key(step - 1) == key(step)) {
                Some(run) => run.end += 1,
                None => runs.push(step..step + 1),
            }
        }
    }
    runs
}

/// One row for each group, labelled as its first. Equal values have exactly that value as their mean.
pub(super) fn means(series: &Series, groups: &[Group]) -> Series {
    let mut means = series.at(&Vec::from_iter(groups.iter().map(|group| group.rows.start)));
    let mut sums = vec![(0.0, 0); series.names().len()];
    for (firsts, Group { rows, needed }) in means.rows_mut().zip(groups) {
        sums.fill((0.0, 0));
        for step in rows.clone() {
            for ((first, (sum, count)), &value) in firsts.iter_mut().zip(&mut sums).zip(series.row(step)) {
                if first.is_nan() {
                    *first = value;
                }
                if !value.is_nan() {
                    (*sum, *count) = (*sum + (value - *first), *count + 1);
                }
            }
        }
        for (first, &(sum, count)) in firsts.iter_mut().zip(&sums) {
            *first = if count < *needed { f64::NAN } else { *first + sum / count as f64 };
        }
    }
    means
}

/// The means of the groups that are whole, with a seam before each that does not `follow` the one before.
fn whole_means(
    series: &Series,
    mut groups: Vec<Group>,
    follows: impl Fn(&Group, &Group) -> bool,
    warnings: &mut Vec<Warning>,
) -> Result<(Series, Vec<Group>)> {
    let short = Vec::from_iter(groups.extract_if(.., |group| group.rows.len() < group.needed));
    Error::require(!groups.is_empty(), || "the data hold no whole period to average over".into())?;
    if let Some(first) = short.first() {
        let (count, start) = (short.len(), series.time(first.rows.start));
        let message = format!("Periods that were left out as incomplete: {count}, first the one that holds {start:?}.");
        warnings.push(Warning::new("incomplete-periods", message));
    }
    let seams = (1..groups.len()).filter(|&at| !follows(&groups[at - 1], &groups[at])).collect();
    let means = means(series, &groups).with_seams(seams)?;
    let overflows = (0..means.steps()).any(|step| means.row(step).iter().any(|mean| mean.is_infinite()));
    Error::require(!overflows, || "some values are too large to add up".into())?;
    Ok((means, groups))
}

/// Blocks start afresh after each seam.
pub(super) fn over_rows(series: &Series, length: usize, warnings: &mut Vec<Warning>) -> Result<Series> {
    let stretches = runs(series, |step| series.seams().partition_point(|&seam| seam <= step));
    let block = |start: usize, end: usize| {
        let rows = start..start.saturating_add(length).min(end);
        Group { needed: if rows.len() < length { length } else { length - length / 10 }, rows }
    };
    let blocks = stretches.into_iter().flat_map(|rows| rows.clone().step_by(length).map(move |at| block(at, rows.end)));
    let follows = |before: &Group, block: &Group| series.follows_on(before.rows.end - 1, block.rows.start);
    Ok(whole_means(series, blocks.collect(), follows, warnings)?.0)
}

/// The periods of the calendar that means are taken over.
#[derive(Clone, Copy)]
pub(super) enum Periods<'a> {
    Hours,
    Days,
    /// This many months at a time, with one period starting `early` months before the year does.
    Months {
        length: i64,
        early: i64,
    },
    Seasons(&'a Season),
}

impl Periods<'_> {
    /// Its months, counted as by [`Date::months`]; none for an hour or a day.
    fn months(self, date: Date) -> Vec<i64> {
        match self {
            Periods::Hours | Periods::Days => Vec::new(),
            Periods::Months { length, early } => {
                let first = date.months() - (date.months() + early).rem_euclid(length);
                (first..first + length).collect()
            }
            Periods::Seasons(season) => season.around(date),
        }
    }

    /// Rises by one from each period to the next.
    fn number(self, calendar: Calendar, date: Date) -> i64 {
        match self {
            Periods::Hours => calendar.seconds(date).div_euclid(HOUR),
            Periods::Days => calendar.seconds(date).div_euclid(DAY),
            Periods::Months { length, early } => (date.months() + early).div_euclid(length),
            Periods::Seasons(season) => season.around(date)[0].div_euclid(12),
        }
    }

    /// The start of the period. For a season that of its middle month, which puts DJF into January's year.
    fn stamp(self, date: Date) -> Date {
        let months = self.months(date);
        match self {
            Periods::Hours => Date { second: date.second - date.second % HOUR as u32, ..date },
            Periods::Days => Date { second: 0, ..date },
            Periods::Months { early: 0, .. } => month_start(months[0]),
            _ => month_start(months[months.len() / 2]),
        }
    }

    /// How many steps the period that holds `date` has, leaving out the days that the data never have.
    fn steps(self, date: Date, cadence: Cadence, calendar: Calendar, has_day: impl Fn(i64) -> bool) -> usize {
        let (months, day) = (self.months(date), |date| calendar.seconds(date).div_euclid(DAY));
        let days = months.iter().flat_map(|&month| day(month_start(month))..day(month_start(month + 1)));
        let steps = match cadence {
            Cadence::Months(length) => months.len() as i64 / length,
            Cadence::Seconds(length) if matches!(self, Periods::Hours) => HOUR / length,
            Cadence::Seconds(length) => DAY * days.filter(|&day| has_day(day)).count().max(1) as i64 / length,
        };
        steps.max(1) as usize
    }

    fn can_hold(self, cadence: Cadence) -> bool {
        match (self, cadence) {
            (Periods::Hours, cadence) => matches!(cadence, Cadence::Seconds(..=HOUR)),
            (Periods::Days, cadence) => matches!(cadence, Cadence::Seconds(..=DAY)),
            (Periods::Months { length, .. }, Cadence::Months(step)) => step <= length,
            (Periods::Months { length, .. }, Cadence::Seconds(step)) => step <= 31 * length * DAY,
            (Periods::Seasons(_), _) => true,
        }
    }
}

/// The cadence is that of the data before any rows were left out.
pub(super) fn over_periods(
    series: &Series,
    cadence: Cadence,
    periods: Periods,
    warnings: &mut Vec<Warning>,
) -> Result<Series> {
    Error::require(periods.can_hold(cadence), || {
        format!("the data are {cadence}, which is longer than the periods to average over")
    })?;
    let dates = series.dates().expect("only dated series have a cadence");
    let calendar = dates.calendar;
    let numbers = Vec::from_iter(dates.steps.iter().map(|&date| periods.number(calendar, date)));
    // Data from Monday to Friday lack nothing at a weekend.
    let mut weekdays = [false; 7];
    dates.steps.iter().for_each(|&date| weekdays[Periods::Days.number(calendar, date).rem_euclid(7) as usize] = true);
    let is_workweek = weekdays.iter().filter(|&&is_used| is_used).count() == 5 && Periods::Days.can_hold(cadence);
    let has_day = |day: i64| !is_workweek || weekdays[day.rem_euclid(7) as usize];

    let ends = Vec::from_iter(series.member_ranges().into_iter().map(|member| member.start).chain([series.steps()]));
    let group = |rows: Range<usize>| {
        let whole = periods.steps(dates.steps[rows.start], cadence, calendar, has_day);
        let is_outermost = [rows.start, rows.end].iter().any(|step| ends.binary_search(step).is_ok());
        let is_strict = matches!(cadence, Cadence::Months(_)) || is_outermost && rows.len() < whole;
        Group { rows, needed: if is_strict { whole } else { whole - whole / 10 } }
    };
    let groups = runs(series, |step| numbers[step]).into_iter().map(group).collect();
    let follows = |before: &Group, group: &Group| numbers[before.rows.start] + 1 == numbers[group.rows.start];
    let (means, groups) = whole_means(series, groups, follows, warnings)?;
    let steps = groups.iter().map(|group| periods.stamp(dates.steps[group.rows.start])).collect();
    Ok(means.redated(Dates { calendar, steps }))
}
