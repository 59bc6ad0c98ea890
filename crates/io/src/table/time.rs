//! Reads a column of time stamps: their order, their breaks and their dates.

use super::clock::is_year_name;
use super::number::Decimal;
use super::stamp::{self, Format, Stamp};
use crate::Timeline;
use hindcause_series::calendar::DAY;
use hindcause_series::month_start;
use hindcause_series::{Calendar, Date, Dates, Warning};

/// One way to understand the stamps.
pub(super) struct Reading {
    pub timeline: Timeline,
    /// In the order given.
    pub dates: Option<Dates>,
}

impl Reading {
    pub fn as_given(rows: usize) -> Reading {
        Reading { timeline: Timeline::as_given(rows), dates: None }
    }

    /// Where stamps can be read in several ways, the reading that runs most evenly is the one meant.
    fn disorder(&self) -> (usize, bool) {
        let Timeline { order, seams } = &self.timeline;
        // One missing 31st is no evidence of a year of 360 days.
        let doubt = self.dates.as_ref().is_some_and(|dates| dates.calendar == Calendar::Day360);
        (seams.len() + usize::from(doubt), !order.is_sorted() && !order.iter().rev().is_sorted())
    }
}

/// The rows that have these stamps in the column `name`.
pub(super) fn read(name: &str, labels: &[String], decimal: Decimal, warnings: &mut Vec<Warning>) -> Reading {
    let numbers: Option<Vec<f64>> =
        labels.iter().map(|label| decimal.parse(label).filter(|value| value.is_finite())).collect();
    let numeric_dates = numbers.as_ref().and_then(|numbers| dates_of_numbers(name, numbers));
    let stamps = numeric_dates.map_or_else(|| dates_of_text(labels), |dates| vec![dates]);
    let mut readings = Vec::from_iter(stamps.iter().filter_map(|stamps| in_best_calendar(stamps)));
    readings.extend(numbers.map(|numbers| Reading { timeline: Timeline::from_times(&numbers), dates: None }));
    readings.sort_by_cached_key(Reading::disorder);

    let mut readings = readings.into_iter();
    let Some(best) = readings.next() else {
        let unread = labels.iter().find(|label| !stamp::is_date(label) && decimal.parse(label).is_none_or(f64::is_nan));
        let message = format!(
            "Not every time stamp in {name:?} could be read{}, so the rows are taken as evenly spaced, in the order given.",
            unread.map_or(" in the same way".into(), |label| format!(", such as {label:?}"))
        );
        warnings.push(Warning::new("time-not-understood", message));
        return Reading::as_given(labels.len());
    };
    let rival = readings.next().filter(|rival| rival.disorder() == best.disorder()).and_then(|rival| rival.dates);
    if let Some((own, rival)) = best.dates.as_ref().zip(rival) {
        let differs = |&row: &usize| own.steps[row].month != rival.steps[row].month;
        if let Some(row) =
            (0..labels.len()).find(differs).filter(|&row| own.steps[row].second == rival.steps[row].second)
        {
            let message = format!(
                "{:?} in {name:?} was read as {}, and could be {}. Write dates year first to settle it.",
                labels[row], own.steps[row], rival.steps[row]
            );
            warnings.push(Warning::new("dates-ambiguous", message));
        }
    }
    best.timeline.warn(name, true, labels, warnings);
    best
}

/// Every way in which all the labels can be read as dates.
fn dates_of_text(labels: &[String]) -> Vec<Vec<Stamp>> {
    let mut readings = Vec::new();
    for format in Format::all() {
        let Some(stamps) = labels.iter().map(|label| format.read(label)).collect::<Option<Vec<_>>>() else { continue };
        match format {
            // Days and months are those of the local clock. Only shorter steps need UTC, to run on through summer time.
            Format::Universal if is_daily(labels) => continue,
            Format::Pattern(_) => (),
            _ => return vec![stamps],
        }
        let unwound = format.lacks_century().then(|| across_centuries(stamps.clone()));
        readings.extend([stamps].into_iter().chain(unwound));
        readings.dedup();
    }
    readings
}

fn is_daily(labels: &[String]) -> bool {
    let time_of_day = |label: &String| Format::Local.read(label).map(|(date, _)| date.second);
    let first = labels.first().and_then(time_of_day);
    labels.iter().all(|label| time_of_day(label) == first)
}

/// Two-digit years are read as 1969 to 2068, which would put 68 a century after 69.
fn across_centuries(mut stamps: Vec<Stamp>) -> Vec<Stamp> {
    for row in 1..stamps.len() {
        stamps[row].0.year -= 100 * (stamps[row].0.year - stamps[row - 1].0.year + 50).div_euclid(100);
    }
    let last = stamps.iter().map(|stamp| stamp.0.year).max().unwrap_or(0);
    stamps.iter_mut().for_each(|stamp| stamp.0.year -= 100 * (last - 1969).div_euclid(100));
    stamps
}

/// From 202401, from whole years under a heading that says so, from fractions of a year, or from a count since 1970.
fn dates_of_numbers(name: &str, numbers: &[f64]) -> Option<Vec<Stamp>> {
    let all = |read: &dyn Fn(f64) -> Option<Date>| {
        numbers.iter().map(|&number| Some((read(number)?, 0))).collect::<Option<_>>()
    };
    let year = |year: f64| {
        let is_named = is_year_name(name) || name.eq_ignore_ascii_case("date") && (1000.0..3000.0).contains(&year);
        (is_named && year.fract() == 0.0 && year.abs() < 1e5).then(|| Date::new(year as i32, 1, 1))
    };
    // Fractions are years only if most of their steps are those of the calendar.
    let goes_by = |per_year: f64| {
        let is_step = |pair: &&[f64]| (per_year * (pair[1] - pair[0]).abs() - 1.0).abs() < 0.15;
        2 * numbers.windows(2).filter(is_step).count() > numbers.len()
    };
    let [has_months, has_quarters, has_days] = [12.0, 4.0, 365.25].map(goes_by);
    let month = |year: f64| {
        // Many other clocks go by quarters.
        let is_month =
            has_months && (1000.0..3000.0).contains(&year) || has_quarters && (1700.0..2200.0).contains(&year);
        is_month.then(|| month_start((12.0 * year + 0.1) as i64))
    };
    let day = |year: f64| {
        (has_days && (1000.0..3000.0).contains(&year)).then(|| {
            let [start, end] = [0, 1].map(|later| Calendar::default().seconds(Date::new(year as i32 + later, 1, 1)));
            // The fraction is that of the day's start or of its middle, and has been rounded.
            let days = (year.fract() * ((end - start) / DAY) as f64 + 0.25) as i64;
            Calendar::default().date(start + DAY * days)
        })
    };
    let dates = all(&stamp::packed).or_else(|| all(&year)).or_else(|| all(&month)).or_else(|| all(&day));
    dates.or_else(|| numbers.iter().map(|&count| stamp::since_epoch(count)).collect())
}

/// Text does not name its calendar, so it is the first that has all the dates and leaves the fewest breaks.
fn in_best_calendar(stamps: &[Stamp]) -> Option<Reading> {
    use Calendar::*;
    let is_whole = stamps.iter().all(|stamp| stamp.1 == 0);
    let (mut best, steps) = (None::<Reading>, Vec::from_iter(stamps.iter().map(|stamp| stamp.0)));
    let weekdays = [(ProlepticGregorian, false), (ProlepticGregorian, true)];
    for (calendar, skips_weekends) in
        weekdays.into_iter().chain([Noleap, AllLeap, Day360, Standard, Julian].map(|own| (own, false)))
    {
        if best.as_ref().is_some_and(|best| best.timeline.seams.is_empty()) {
            break;
        }
        let time = |&(date, nanoseconds): &Stamp| {
            let seconds = (date.day <= 28 || calendar.has(date)).then(|| calendar.seconds(date))?;
            let seconds = if skips_weekends { without_weekends(seconds)? } else { seconds };
            Some((seconds - calendar.seconds(steps[0])) as f64 + 1e-9 * f64::from(nanoseconds))
        };
        let Some(times) = stamps.iter().map(time).collect::<Option<Vec<_>>>() else { continue };
        let dates = is_whole.then(|| Dates { calendar, steps: steps.clone() });
        let reading = Reading { timeline: Timeline::from_times(&times), dates };
        best = best.into_iter().chain([reading]).min_by_key(Reading::disorder);
    }
    best
}

/// For data that only exist from Monday to Friday, where a weekend is no break.
fn without_weekends(seconds: i64) -> Option<i64> {
    // The year 0 began on a Saturday.
    let (week, since_monday) = ((seconds - 2 * DAY).div_euclid(7 * DAY), (seconds - 2 * DAY).rem_euclid(7 * DAY));
    (since_monday < 5 * DAY).then_some(5 * DAY * week + since_monday)
}
