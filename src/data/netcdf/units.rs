//! The units and calendars of time, as CF defines them and as people write them.

use super::catalogue::is_among;
use crate::data::calendar::DAY;
use crate::data::{Calendar, Date};

/// No date lies more years than this from the year 0, so that all sums fit.
const MAX_YEARS: f64 = 1e8;

/// How numbers stand for dates.
pub(super) struct TimeUnit {
    pub calendar: Calendar,
    count: Count,
}

enum Count {
    /// So many seconds each, since so many after the start of the year 0.
    Seconds(f64, f64),
    /// So many calendar months each, since a date.
    Months(f64, Date),
    /// As 19970615.5.
    DayDigits,
    /// As 199706.5.
    MonthDigits,
}

/// Whether units claim to give dates, though they may not be readable.
pub(super) fn is_time_unit(units: &str) -> bool {
    let units = units.to_ascii_lowercase();
    [" since ", " as %y", "yyyymm"].iter().any(|sign| units.contains(sign))
}

/// By its CF name or a customary one. No name means the standard calendar.
pub(super) fn calendar(name: &str) -> Option<Calendar> {
    Some(match name.to_ascii_lowercase().replace(['_', '-', ' '], "").as_str() {
        "" | "standard" | "gregorian" | "mixed" | "utc" | "tai" => Calendar::Standard,
        "prolepticgregorian" | "proleptic" | "iso8601" => Calendar::ProlepticGregorian,
        "julian" => Calendar::Julian,
        "noleap" | "365day" | "365days" | "365" => Calendar::Noleap,
        "allleap" | "366day" | "366days" | "366" => Calendar::AllLeap,
        "360day" | "360days" | "360" | "uniform30day" | "thirtydaymonths" => Calendar::Day360,
        _ => return None,
    })
}

impl TimeUnit {
    pub fn parse(units: &str, mut calendar: Calendar) -> Option<TimeUnit> {
        let units = units.to_ascii_lowercase();
        let Some((unit, epoch)) = units.split_once(" since ") else {
            let count = match units.trim_end_matches(".%f") {
                "day as %y%m%d" | "yyyymmdd" => Count::DayDigits,
                "month as %y%m" | "yyyymm" => Count::MonthDigits,
                "year as %y" => Count::Months(12.0, Date::new(0, 1, 1)),
                _ => return None,
            };
            return Some(TimeUnit { calendar, count });
        };
        let (mut epoch, after_midnight) = moment(epoch)?;
        match calendar {
            // The standard calendar has no year 0. Those who count from it, as MATLAB does, mean the Gregorian one.
            Calendar::Standard if epoch.year == 0 => calendar = Calendar::ProlepticGregorian,
            // In these two, the year before 1 is written -1.
            Calendar::Standard | Calendar::Julian if epoch.year < 0 => epoch.year += 1,
            _ => {}
        }
        // MATLAB's day 1 is 1 January of the year 0, so its epoch is written as day 0.
        let is_day_zero = epoch.year == 0 && epoch.month <= 1 && epoch.day == 0;
        epoch.month = epoch.month.max(u8::from(is_day_zero));
        (is_day_zero || calendar.has(epoch)).then_some(())?;
        let seconds = |each: f64| Count::Seconds(each, calendar.seconds(epoch) as f64 + after_midnight);
        let months =
            |each: f64| Count::Months(each, Date { second: after_midnight.clamp(0.0, 86_399.0) as u32, ..epoch });
        let unit = unit.trim();
        let count = match if is_among(unit, &["s", "ms", "us", "ns"]) { unit } else { unit.trim_end_matches('s') } {
            "nanosecond" | "ns" => seconds(1e-9),
            "microsecond" | "microsec" | "us" => seconds(1e-6),
            "millisecond" | "millisec" | "msec" | "ms" => seconds(1e-3),
            "second" | "sec" | "s" => seconds(1.0),
            "minute" | "min" => seconds(60.0),
            "hour" | "hr" | "h" => seconds(3600.0),
            "day" | "d" => seconds(DAY as f64),
            "week" => seconds(7.0 * DAY as f64),
            "common_year" => seconds(365.0 * DAY as f64),
            "month" | "mon" | "calendar month" | "calendar_month" => months(1.0),
            "year" | "yr" | "calendar year" | "calendar_year" => months(12.0),
            _ => return None,
        };
        Some(TimeUnit { calendar, count })
    }

    /// Seconds since the start of the year 0, with their fraction.
    pub fn seconds(&self, value: f64) -> Option<f64> {
        let start = |date: Date| self.calendar.has(date).then(|| self.calendar.seconds(date) as f64);
        let seconds = match self.count {
            Count::Seconds(each, epoch) => epoch + value * each,
            Count::Months(each, epoch) => self.months_after(epoch, value * each)?,
            Count::DayDigits => start(from_digits(value.floor())?)? + value.fract() * DAY as f64,
            Count::MonthDigits => self.months_after(from_digits(100.0 * value.floor() + 1.0)?, value.fract())?,
        };
        (seconds.abs() < MAX_YEARS * 366.0 * DAY as f64).then_some(seconds)
    }

    /// Whole months keep the day, as far as the month has it. A fraction is one of the month that follows.
    fn months_after(&self, epoch: Date, months: f64) -> Option<f64> {
        (months.abs() < 12.0 * MAX_YEARS).then_some(())?;
        // A twelfth of a year is seldom written exactly, and must not fall into the month before.
        let months = if (months - months.round()).abs() < 0.01 { months.round() } else { months };
        let [from, to] = [0, 1].map(|more| {
            let month = epoch.months() + months.floor() as i64 + more;
            let date = Date { year: month.div_euclid(12) as i32, month: month.rem_euclid(12) as u8 + 1, ..epoch };
            self.calendar.seconds(Date { day: date.day.clamp(1, self.calendar.last_day(date)), ..date }) as f64
        });
        Some(from + (months - months.floor()) * (to - from))
    }
}

fn from_digits(number: f64) -> Option<Date> {
    let digits = (0.0..1e9).contains(&number).then_some(number as i32)?;
    let date = Date::new(digits / 10_000, (digits / 100 % 100) as u8, (digits % 100) as u8);
    ((1..=12).contains(&date.month) && date.day > 0).then_some(date)
}

/// Reads `1-1-1`, `1990-01`, `19900101`, `1990-01-01T06:30:00.5Z` or `1992-10-8 15:15:42 -6:00`. Gives the day, which
/// may not exist, and the seconds from its midnight in UTC.
pub(super) fn moment(text: &str) -> Option<(Date, f64)> {
    let text = text.trim().to_ascii_lowercase().replace("utc", " ").replace("gmt", " ");
    let (sign, text) = text.strip_prefix('-').map_or((1, text.as_str()), |rest| (-1, rest));
    let (day, time) = text.split_once([' ', 't', '_', 'z']).unwrap_or((text, ""));
    let date = match day.split(['-', '/']).map(|part| part.parse().ok()).collect::<Option<Vec<i32>>>()?[..] {
        [digits] if day.len() == 8 => from_digits(f64::from(digits))?,
        [year, ref rest @ ..] if rest.len() <= 2 && f64::from(year) < MAX_YEARS => {
            let part = |at: usize| u8::try_from(rest.get(at).copied().unwrap_or(1)).ok();
            Date::new(sign * year, part(0)?, part(1)?)
        }
        _ => return None,
    };
    let time = time.trim().trim_end_matches('z');
    let (clock, zone) = time.split_at(time.find(['+', '-', ' ']).unwrap_or(time.len()));
    let ahead = sixtieths(zone.trim().trim_start_matches(['+', '-']))? * if zone.contains('-') { -1.0 } else { 1.0 };
    Some((date, sixtieths(clock)? - ahead))
}

/// The seconds in `6`, `06:30`, `6:30:15.5`, `0630`, `063015` or nothing.
fn sixtieths(text: &str) -> Option<f64> {
    let parts = if text.len() > 2 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        Vec::from_iter(text.as_bytes().rchunks(2).rev().filter_map(|pair| str::from_utf8(pair).ok()))
    } else {
        text.split_terminator(':').collect()
    };
    let part =
        |(part, each): (&&str, f64)| Some(part.parse::<f64>().ok().filter(|part| (0.0..=60.0).contains(part))? * each);
    parts.iter().zip([3600.0, 60.0, 1.0]).map(part).sum::<Option<f64>>().filter(|_| parts.len() <= 3)
}
