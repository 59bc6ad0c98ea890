//! Reads one time stamp.

use hindcause_series::calendar::DAY;
use hindcause_series::{Calendar, Date};
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;
use std::ops::Range;

/// Ways to write a date, besides ISO 8601, once dots and slashes have become dashes. Two-digit years come first,
/// since `%Y` would read them as the first century.
const DATE_FORMATS: [&str; 19] = [
    "%d-%m-%y",
    "%m-%d-%y",
    "%d-%b-%y",
    "%b-%y",
    "%Y-%m-%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%Y-%b-%d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%Y-%m",
    "%m-%Y",
    "%b-%Y",
    "%b %Y",
    "%B %Y",
    "%Y %b",
];
const TIME_FORMATS: [&str; 4] = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"];

/// The seconds since 1970 that are taken for such, which run from 1989 to 2052.
const EPOCH_SECONDS: Range<f64> = 6e8..2.6e9;
pub(super) const EPOCH: Date = Date::new(1970, 1, 1);

/// A date, and the nanoseconds after its second.
pub(super) type Stamp = (Date, u32);

/// A way to write time stamps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// As [`Date`] is displayed, in any calendar; also quarters and months such as `2020Q3` and `2020M07`.
    Plain,
    /// ISO 8601, by the local clock.
    Local,
    /// ISO 8601 with an offset, as UTC.
    Universal,
    /// One of the [`DATE_FORMATS`], with or without a time of day.
    Pattern(&'static str),
}

impl Format {
    pub fn all() -> impl Iterator<Item = Format> {
        [Format::Plain, Format::Universal, Format::Local].into_iter().chain(DATE_FORMATS.map(Format::Pattern))
    }

    pub fn lacks_century(self) -> bool {
        matches!(self, Format::Pattern(pattern) if pattern.ends_with("%y"))
    }

    pub fn read(self, label: &str) -> Option<Stamp> {
        let civil = match self {
            Format::Plain => return plain(label).or_else(|| numbered(label)).map(|date| (date, 0)),
            Format::Local => label.parse().ok().or_else(|| Some(Offset::UTC.to_datetime(label.parse().ok()?)))?,
            Format::Universal => Offset::UTC.to_datetime(label.parse().ok()?),
            Format::Pattern(pattern) => {
                let label = label.replace(['/', '.'], "-");
                let (parts, length) = strtime::BrokenDownTime::parse_prefix(pattern, &label).ok()?;
                let year = parts.year().filter(|&year| year >= 100)?;
                let date = jiff::civil::Date::new(year, parts.month()?, parts.day().unwrap_or(1)).ok()?;
                match label.get(length..)? {
                    "" => date.into(),
                    rest => date.to_datetime(time_of_day(rest.strip_prefix(' ')?)?),
                }
            }
        };
        Some(from_civil(civil))
    }
}

fn from_civil(civil: DateTime) -> Stamp {
    let second = civil.time().duration_since(Time::midnight()).as_secs() as u32;
    let date = Date::new(civil.year().into(), civil.month() as u8, civil.day() as u8);
    (Date { second, ..date }, civil.subsec_nanosecond() as u32)
}

fn digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<u32> {
    text.parse().ok().filter(|_| lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit()))
}

fn plain(label: &str) -> Option<Date> {
    let (day, time) = label.split_once(['T', ' ']).unwrap_or((label, "00:00"));
    // Only the full form counts, since 12-10-05 could as well start with the day.
    let date = Date::parse_day(day, [0, 0]).filter(|date| date.year.abs() < 10_000_000 && date.to_string() == day)?;
    let mut time = time.splitn(3, ':').chain(["00"]);
    let mut part = |most| digits(time.next()?, 1..=2).filter(|&part| part <= most);
    let second = 3600 * part(24)? + 60 * part(59)? + part(59)?;
    let exists = (1..=12).contains(&date.month) && (1..=Calendar::AllLeap.last_day(date).max(30)).contains(&date.day);
    // Loggers end the day with 24:00.
    let at_end = || Some(Calendar::default().date(Calendar::default().seconds(date) + DAY));
    match i64::from(second) {
        _ if !exists || !label.contains(':') && label.contains(['T', ' ']) => None,
        DAY => at_end(),
        second => (second < DAY).then_some(Date { second: second as u32, ..date }),
    }
}

/// From `Q3`.
pub(super) fn quarter_named(word: &str) -> Option<u8> {
    digits(word.strip_prefix(['Q', 'q'])?, 1..=1).filter(|quarter| (1..=4).contains(quarter)).map(|own| own as u8)
}

/// From `2020Q3`, `2020:Q3`, `Q3 2020` or `2020M07`.
fn numbered(label: &str) -> Option<Date> {
    let (year, part) = match label.split_at_checked(2)? {
        (quarter, year) if quarter.starts_with(['Q', 'q']) => (year, quarter),
        _ => label.split_at_checked(4)?,
    };
    let [year, part] = [year, part].map(|text| text.trim_start_matches(['-', ' ', ':', '/']));
    let month = match part.strip_prefix(['M', 'm']) {
        Some(month) => digits(month, 1..=2).filter(|month| (1..=12).contains(month))? as u8,
        None => 3 * quarter_named(part)? - 2,
    };
    Some(Date::new(digits(year, 4..=4)? as i32, month, 1))
}

/// How many of its units make a second, if a number could count seconds or their thousandths, millionths or
/// billionths since 1970.
pub(super) fn epoch_unit(count: f64) -> Option<f64> {
    [1.0, 1e3, 1e6, 1e9].into_iter().find(|unit| EPOCH_SECONDS.contains(&(count / unit)))
}

/// Such a count as a time in UTC, to the microsecond.
pub(super) fn since_epoch(count: f64) -> Option<Stamp> {
    let microseconds = (count / epoch_unit(count)? * 1e6).round() as i64;
    let date = Calendar::default().date(Calendar::default().seconds(EPOCH) + microseconds / 1_000_000);
    Some((date, 1000 * (microseconds % 1_000_000) as u32))
}

/// A month written as 202401, or a day written as 20240131.
pub(super) fn packed(number: f64) -> Option<Date> {
    let digits = if (1e5..1e6).contains(&number) { 100.0 * number + 1.0 } else { number };
    if number.fract() != 0.0 || !(1e7..1e8).contains(&digits) {
        return None;
    }
    let digits = digits as i32;
    let date = Date::new(digits / 10_000, (digits / 100 % 100) as u8, (digits % 100) as u8);
    ((1..=12).contains(&date.month) && (1..=31).contains(&date.day)).then_some(date)
}

fn time_of_day(cell: &str) -> Option<Time> {
    TIME_FORMATS.iter().find_map(|format| Time::strptime(format, cell).ok())
}

pub(super) fn is_time_of_day(cell: &str) -> bool {
    time_of_day(cell).is_some()
}

pub(super) fn is_date(cell: &str) -> bool {
    let plausible =
        (6..=40).contains(&cell.len()) && cell.parse::<f64>().is_err() && cell.contains(|c: char| c.is_ascii_digit());
    plausible && Format::all().any(|format| format.read(cell).is_some())
}
