//! Reads the time stamps of a table.

use super::number::Decimal;
use crate::data::{Timeline, Warning};
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;

/// Ways to write a date, besides ISO 8601, once dots and slashes have become dashes. Two-digit years come first,
/// since `%Y` would read them as the first century.
const DATE_FORMATS: [&str; 12] = [
    "%d-%m-%y",
    "%m-%d-%y",
    "%d-%b-%y",
    "%Y-%m-%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%Y-%m",
];
const TIME_FORMATS: [&str; 5] = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];
const DAY: f64 = 86_400.0;

/// Seconds since 1970. No format means ISO 8601.
fn seconds(label: &str, format: Option<&str>) -> Option<f64> {
    let civil = match format {
        // Civil parsing would drop an offset, so an instant is tried first.
        None => label
            .parse::<jiff::Timestamp>()
            .map(|instant| Offset::UTC.to_datetime(instant))
            .or_else(|_| label.parse::<DateTime>())
            .ok()?,
        Some(format) => {
            let parts = strtime::parse(format, label.replace(['/', '.'], "-")).ok()?;
            let date =
                Date::new(parts.year().filter(|&year| year >= 100)?, parts.month()?, parts.day().unwrap_or(1)).ok()?;
            date.to_datetime(parts.to_time().unwrap_or(Time::midnight()))
        }
    };
    Some(civil.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64())
}

fn formats() -> impl Iterator<Item = Option<String>> {
    [None]
        .into_iter()
        .chain(DATE_FORMATS.iter().flat_map(|date| TIME_FORMATS.iter().map(move |time| Some(format!("{date}{time}")))))
}

pub(super) fn is_time_name(name: &str) -> bool {
    ["time", "date", "datetime", "timestamp", "date time", "date_time"]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name))
}

pub(super) fn is_date(cell: &str) -> bool {
    let plausible =
        (6..=40).contains(&cell.len()) && cell.parse::<f64>().is_err() && cell.contains(|c: char| c.is_ascii_digit());
    plausible && formats().any(|format| seconds(cell, format.as_deref()).is_some())
}

pub(super) fn is_time_of_day(cell: &str) -> bool {
    TIME_FORMATS[1..].iter().any(|format| Time::strptime(format.trim_start(), cell).is_ok())
}

/// The order of the rows that have these stamps in the column `name`.
pub(super) fn timeline(name: &str, labels: &[String], decimal: Decimal, warnings: &mut Vec<Warning>) -> Timeline {
    // Where 01/02/2024 can be read in two ways, the reading that runs most evenly is the one meant.
    let disorder = |timeline: &Timeline| {
        (timeline.seams.len(), !timeline.order.is_sorted() && !timeline.order.iter().rev().is_sorted())
    };
    let Some(timeline) = readings(labels, decimal).map(|times| Timeline::from_times(&times)).min_by_key(disorder)
    else {
        let message = format!(
            "Not every time stamp in {name:?} could be read, so the rows are taken as evenly spaced, in the order given."
        );
        warnings.push(Warning::new("time-not-understood", message));
        return Timeline::as_given(labels.len());
    };
    timeline.warn(name, labels, warnings);
    timeline
}

/// Every way in which all the labels can be read as times.
fn readings(labels: &[String], decimal: Decimal) -> impl Iterator<Item = Vec<f64>> {
    let all = |read: &dyn Fn(&str) -> Option<f64>| labels.iter().map(|label| read(label)).collect::<Option<Vec<f64>>>();
    let dates: Vec<Vec<f64>> = formats().filter_map(|format| all(&|label| seconds(label, format.as_deref()))).collect();
    let weekdays: Vec<Vec<f64>> =
        dates.iter().filter_map(|times| times.iter().map(|&time| count_weekdays(time)).collect()).collect();
    let numbers = all(&|label| decimal.parse(label).filter(|value| value.is_finite()));
    let months = numbers
        .iter()
        .filter_map(|numbers| numbers.iter().map(|&number| count_months(number)).collect())
        .collect::<Vec<_>>();
    dates.into_iter().chain(weekdays).chain(numbers).chain(months)
}

/// For data that only exists from Monday to Friday, where a weekend is no break.
fn count_weekdays(seconds: f64) -> Option<f64> {
    // 1970 began on a Thursday.
    let days = seconds / DAY + 3.0;
    (days.rem_euclid(7.0) < 5.0).then(|| 5.0 * days.div_euclid(7.0) + days.rem_euclid(7.0))
}

/// For months written as 202401.
fn count_months(number: f64) -> Option<f64> {
    ((1e5..1e6).contains(&number) && (1.0..=12.0).contains(&(number % 100.0)))
        .then(|| 12.0 * number.div_euclid(100.0) + number % 100.0)
}
