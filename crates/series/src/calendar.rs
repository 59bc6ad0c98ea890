//! Dates in the calendars of the CF conventions, most of which no date library has.

use hindcause_engine::base::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// Seconds in a day.
pub const DAY: i64 = 86_400;
/// The first day of the Gregorian calendar, which followed the Julian 4 October.
const REFORM: Date = Date { year: 1582, month: 10, day: 15, second: 0 };
/// By how many days the Gregorian year 0 starts later than the Julian.
const REFORM_SHIFT: i64 = 2;

/// How days make up months and years. Years are numbered astronomically, with a year 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Calendar {
    /// Julian until 4 October 1582, and Gregorian from the next day, the 15th.
    Standard,
    /// Gregorian at all times, as in ISO 8601.
    #[default]
    ProlepticGregorian,
    /// Every fourth year is a leap year.
    Julian,
    /// Every year has 365 days.
    Noleap,
    /// Every year has 366 days.
    AllLeap,
    /// Every month has 30 days.
    #[serde(rename = "360_day")]
    Day360,
}

/// A moment in some [`Calendar`], without a time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Date {
    /// May be 0 or negative.
    pub year: i32,
    /// From 1.
    pub month: u8,
    /// From 1.
    pub day: u8,
    /// Since midnight.
    pub second: u32,
}

impl Date {
    /// At midnight.
    pub const fn new(year: i32, month: u8, day: u8) -> Date {
        Date { year, month, day, second: 0 }
    }

    /// Reads `Y-M-D`, `Y-M` or `Y`, with any number of digits and perhaps a minus sign, as midnight of that day.
    /// `absent` has the month and the day for text that leaves them out. The day may not exist in any calendar.
    #[doc(hidden)]
    pub fn parse_day(text: &str, absent: [u8; 2]) -> Option<Date> {
        let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |unsigned| (-1, unsigned));
        let mut parts = unsigned.split('-');
        let year: i32 = parts.next()?.parse().ok()?;
        let [month, day] = absent.map(|absent| parts.next().map_or(Some(absent), |part| part.parse().ok()));
        parts.next().is_none().then_some(Date::new(sign * year, month?, day?))
    }

    /// Whole months since the start of the year 0.
    pub fn months(self) -> i64 {
        12 * i64::from(self.year) + i64::from(self.month) - 1
    }
}

/// `2001-02-30`, or `2001-02-30T12:00:00` if it is not midnight or the format is `{:#}`.
impl fmt::Display for Date {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Date { year, month, day, second } = *self;
        write!(out, "{}{:04}-{month:02}-{day:02}", if year < 0 { "-" } else { "" }, year.unsigned_abs())?;
        if second > 0 || out.alternate() {
            write!(out, "T{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60)?;
        }
        Ok(())
    }
}

impl Calendar {
    /// Seconds since the start of the year 0.
    pub fn seconds(self, date: Date) -> i64 {
        (self.at(date).month_start(date.months()) + i64::from(date.day) - 1) * DAY + i64::from(date.second)
    }

    /// The inverse of [`Calendar::seconds`], for years that fit a [`Date`].
    pub fn date(self, seconds: i64) -> Date {
        let (days, second) = (seconds.div_euclid(DAY), seconds.rem_euclid(DAY) as u32);
        let calendar = match self {
            Calendar::Standard if seconds < self.seconds(REFORM) => Calendar::Julian,
            _ => self,
        };
        let mean_month = (calendar.month_start(4800) - calendar.month_start(0)) as f64 / 4800.0;
        let mut months = (days as f64 / mean_month) as i64 + 1;
        while calendar.month_start(months) > days {
            months -= 1;
        }
        let day = (days - calendar.month_start(months) + 1) as u8;
        Date { year: months.div_euclid(12) as i32, month: months.rem_euclid(12) as u8 + 1, day, second }
    }

    /// Whether the calendar has this date.
    pub fn has(self, date: Date) -> bool {
        self.date(self.seconds(date)) == date
    }

    /// The number of the last day in this date's month.
    pub fn last_day(self, date: Date) -> u8 {
        let calendar = self.at(date);
        (calendar.month_start(date.months() + 1) - calendar.month_start(date.months())) as u8
    }

    fn at(self, date: Date) -> Calendar {
        if self == Calendar::Standard && date < REFORM { Calendar::Julian } else { self }
    }

    /// Days before a month, which is counted as by [`Date::months`]. `Standard` stands for its Gregorian part.
    fn month_start(self, months: i64) -> i64 {
        const BEFORE: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) as usize);
        // How many of the years from 0 on, whose February is over, are multiples of `period`.
        let every = |period: i64| (year + i64::from(month > 1) + period - 1).div_euclid(period);
        let leap_days = match self {
            Calendar::Day360 => return 30 * months,
            Calendar::Noleap => 0,
            Calendar::AllLeap => every(1),
            Calendar::Julian => every(4),
            Calendar::ProlepticGregorian => every(4) - every(100) + every(400),
            Calendar::Standard => every(4) - every(100) + every(400) + REFORM_SHIFT,
        };
        365 * year + BEFORE[month] + leap_days
    }
}

/// The date of each step of a series.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Dates {
    /// Which calendar they are in.
    pub calendar: Calendar,
    /// One for each step.
    pub steps: Vec<Date>,
}

/// From the start of one year, month or day to the end of another, as in `1981:2010` or `1997-06:`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Span {
    /// Open if `None`.
    pub first: Option<Date>,
    /// Open if `None`.
    pub last: Option<Date>,
}

impl Span {
    /// Both ends belong to it.
    pub fn contains(&self, date: Date) -> bool {
        self.first.is_none_or(|first| first <= date) && self.last.is_none_or(|last| date <= last)
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Span> {
        let end = |text: &str, absent: [u8; 2], second: u32| {
            if text.is_empty() {
                return Some(None);
            }
            let date = Date::parse_day(text, absent)?;
            ((1..=12).contains(&date.month) && (1..=31).contains(&date.day)).then_some(Some(Date { second, ..date }))
        };
        let (first, last) = text.split_once(':').unwrap_or((text, text));
        let ends = end(first, [1, 1], 0).zip(end(last, [12, 31], DAY as u32 - 1));
        let (first, last) =
            ends.ok_or_else(|| Error::Input("expected two dates such as 1981:2010 or 1997-06:1998-05-31".into()))?;
        Error::require(last.is_none() || first <= last, || "it ends before it starts".into())?;
        Ok(Span { first, last })
    }
}
