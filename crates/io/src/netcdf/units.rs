//! The units and calendars of time, as CF defines them and as people write them.

use super::file::Variable;
use super::names::is_among;
use hindcause_series::calendar::DAY;
use hindcause_series::{Calendar, Date};

/// No date lies more years than this from the year 0, so that all sums fit.
const MAX_YEARS: f64 = 1e8;
const TIME_NAMES: [&str; 9] = ["t", "date", "dates", "datetime", "valid_time", "step", "day", "month", "year"];
/// Numbers without an epoch are taken as dates only within these years.
const LIKELY_YEARS: std::ops::Range<f64> = 1000.0..3000.0;

/// How numbers stand for dates.
pub(super) struct TimeUnit {
    pub calendar: Calendar,
    count: Count,
}

enum Count {
    /// So many seconds each, since so many after the start of the year 0.
    Seconds(f64, f64),
    /// Calendar months since a date.
    Months(Date),
    /// Calendar years since a date.
    Years(Date),
    /// As 1997061518.
    HourDigits,
    /// As 19970615.5.
    DayDigits,
    /// As 199706.5.
    MonthDigits,
}

pub(super) fn is_time_name(name: &str) -> bool {
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("time")) || is_among(name, &TIME_NAMES)
}

pub(super) fn holds_dates(variable: &Variable) -> bool {
    variable.is_numeric() && is_time_unit(variable.text("units")) || variable.is_text() && is_time_name(variable.name())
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

/// The known calendar that equals the one that a coordinate defines by `month_lengths`, `leap_year` and `leap_month`.
pub(super) fn explicit_calendar(clock: &Variable) -> Option<Calendar> {
    let [leap_year, leap_month] = ["leap_year", "leap_month"].map(|name| clock.numbers(name).first().copied());
    let lengths: [f64; 12] = clock.numbers("month_lengths").try_into().ok()?;
    let agrees = |calendar: &Calendar| {
        (0..4).flat_map(|year| (1..=12).zip(lengths).map(move |(month, days)| (year, month, days))).all(
            |(year, month, days)| {
                let is_leap = leap_year.is_some_and(|leap| leap.rem_euclid(4.0) == f64::from(year));
                let is_longer = is_leap && f64::from(month) == leap_month.unwrap_or(2.0);
                f64::from(calendar.last_day(Date::new(year, month, 1))) == days + f64::from(is_longer)
            },
        )
    };
    [Calendar::Noleap, Calendar::AllLeap, Calendar::Day360, Calendar::Julian].into_iter().find(agrees)
}

/// The length of a unit that is always as long, given in lower case.
pub(super) fn seconds_in(unit: &str) -> Option<f64> {
    Some(match if is_among(unit, &["s", "ms", "us", "ns"]) { unit } else { unit.trim_end_matches('s') } {
        "nanosecond" | "ns" => 1e-9,
        "microsecond" | "microsec" | "us" => 1e-6,
        "millisecond" | "millisec" | "msec" | "ms" => 1e-3,
        "second" | "sec" | "s" => 1.0,
        "minute" | "min" => 60.0,
        "hour" | "hr" | "h" => 3600.0,
        "day" | "d" => DAY as f64,
        "week" => 7.0 * DAY as f64,
        "common_year" => 365.0 * DAY as f64,
        _ => return None,
    })
}

impl TimeUnit {
    pub fn parse(units: &str, mut calendar: Calendar) -> Option<TimeUnit> {
        let units = units.to_ascii_lowercase();
        let Some((unit, epoch)) = units.split_once(" since ") else {
            let count = match units.trim_end_matches(".%f") {
                "yyyymmddhh" => Count::HourDigits,
                "day as %y%m%d" | "yyyymmdd" => Count::DayDigits,
                "month as %y%m" | "yyyymm" => Count::MonthDigits,
                "year as %y" => Count::Years(Date::new(0, 1, 1)),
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
        let (unit, start) = (unit.trim(), Date { second: after_midnight.clamp(0.0, 86_399.0) as u32, ..epoch });
        let count = match unit.trim_end_matches('s') {
            "month" | "mon" | "calendar month" | "calendar_month" => Count::Months(start),
            "year" | "yr" | "calendar year" | "calendar_year" => Count::Years(start),
            _ => Count::Seconds(seconds_in(unit)?, calendar.seconds(epoch) as f64 + after_midnight),
        };
        Some(TimeUnit { calendar, count })
    }

    /// For a coordinate whose units have no epoch: years such as 1997.458, or digits such as 199706 or 19970615, if
    /// every number is one. Whole years need a name or a unit that says so, since they could as well count steps.
    pub fn implied(name: &str, units: &str, calendar: Calendar, values: &[f64]) -> Option<TimeUnit> {
        let lower = units.to_ascii_lowercase();
        let has_word = |words: &[&str]| lower.split([' ', '_']).any(|word| words.contains(&word));
        let are_years =
            has_word(&["year", "years", "yr", "yrs", "yyyy"]) && !has_word(&["since", "before", "bp", "ago"]);
        (are_years || is_among(units, &["", "1", "none", "date"])).then_some(())?;
        let known = || values.iter().copied().filter(|value| !value.is_nan());
        let are_whole = known().all(|value| value.fract() == 0.0);
        let counts = [
            (are_years || !are_whole || is_among(name, &["year", "years"]))
                .then_some((Count::Years(Date::new(0, 1, 1)), 1.0)),
            are_whole.then_some((Count::MonthDigits, 1e2)),
            Some((Count::DayDigits, 1e4)),
            are_whole.then_some((Count::HourDigits, 1e6)),
        ];
        counts.into_iter().flatten().find_map(|(count, per_year)| {
            let unit = TimeUnit { calendar, count };
            let is_date = |value: f64| LIKELY_YEARS.contains(&(value / per_year)) && unit.moment(value).is_some();
            known().all(is_date).then_some(unit)
        })
    }

    /// Seconds since the start of the year 0, with their fraction. A number that is no date gives NaN.
    pub fn seconds(&self, values: &[f64]) -> Vec<f64> {
        let plain = Vec::from_iter(values.iter().map(|&value| self.moment(value).unwrap_or(f64::NAN)));
        let Count::Years(epoch) = self.count else { return plain };
        // Years are written with few decimals, but mostly stand for the starts or the middles of months or of days.
        let day = DAY as f64;
        if let Some(halves) = snapped(values, 1.0 / 24.0, 0.0, 0.125) {
            let in_months = TimeUnit { count: Count::Months(epoch), ..*self };
            return in_months.seconds(&Vec::from_iter(halves.iter().map(|years| 12.0 * years)));
        }
        [0.0, 0.5].into_iter().find_map(|offset| snapped(&plain, day, offset, 0.2)).unwrap_or(plain)
    }

    /// The seconds, if a date can hold them.
    pub fn within_reach(seconds: f64) -> Option<f64> {
        (seconds.abs() < MAX_YEARS * 366.0 * DAY as f64).then_some(seconds)
    }

    fn moment(&self, value: f64) -> Option<f64> {
        let start = |digits: f64| {
            from_digits(digits).filter(|&date| self.calendar.has(date)).map(|date| self.calendar.seconds(date) as f64)
        };
        TimeUnit::within_reach(match self.count {
            Count::Seconds(each, epoch) => epoch + value * each,
            Count::Months(epoch) => self.months_after(epoch, value)?,
            Count::Years(epoch) => {
                let [from, to] = [0.0, 1.0].map(|more| self.months_after(epoch, 12.0 * (value.floor() + more)));
                from? + (value - value.floor()) * (to? - from?)
            }
            Count::HourDigits => {
                start((value / 100.0).floor())? + 3600.0 * Some(value % 100.0).filter(|&hour| hour <= 24.0)?
            }
            Count::DayDigits => start(value.floor())? + value.fract() * DAY as f64,
            Count::MonthDigits => self.months_after(from_digits(100.0 * value.floor() + 1.0)?, value.fract())?,
        })
    }

    /// Whole months keep the day, as far as the month has it. A fraction is one of the month that follows.
    fn months_after(&self, epoch: Date, months: f64) -> Option<f64> {
        (months.abs() < 12.0 * MAX_YEARS).then_some(())?;
        // A rounding error must not move a stamp into the month before.
        let months = if (months - months.round()).abs() < 0.01 { months.round() } else { months };
        let [from, to] = [0, 1].map(|more| {
            let month = epoch.months() + months.floor() as i64 + more;
            let date = Date { year: month.div_euclid(12) as i32, month: month.rem_euclid(12) as u8 + 1, ..epoch };
            self.calendar.seconds(Date { day: date.day.clamp(1, self.calendar.last_day(date)), ..date }) as f64
        });
        Some(from + (months - months.floor()) * (to - from))
    }
}

/// Each value at the nearest point of a lattice, if all lie near one and no two neighbours meet. The `offset` of the
/// points and the `tolerance` are in steps of the lattice.
fn snapped(values: &[f64], step: f64, offset: f64, tolerance: f64) -> Option<Vec<f64>> {
    let points = Vec::from_iter(values.iter().map(|value| ((value / step - offset).round() + offset) * step));
    let are_far = values.iter().zip(&points).any(|(value, point)| (value - point).abs() > tolerance * step);
    let meet = (1..values.len()).any(|at| points[at - 1] == points[at] && values[at - 1] != values[at]);
    (!are_far && !meet).then_some(points)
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
    let (day, time) = text.split_once([' ', 't', '_', 'z']).unwrap_or((&text, ""));
    let date = match day.parse::<u32>() {
        Ok(digits) if day.len() == 8 => from_digits(f64::from(digits))?,
        _ => Date::parse_day(&day.replace('/', "-"), [1, 1]).filter(|date| f64::from(date.year).abs() < MAX_YEARS)?,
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
