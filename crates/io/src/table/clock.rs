//! Finds the columns that tell a table's time.

use super::column::Column;
use super::stamp::{epoch_unit, is_date, is_time_of_day, quarter_named};
use hindcause_series::calendar::DAY;
use hindcause_series::prepare::month_named;
use hindcause_series::{Calendar, Date};
use std::collections::BTreeMap;

const TIME_NAMES: [&str; 11] = [
    "time",
    "date",
    "datetime",
    "timestamp",
    "date time",
    "date_time",
    "valid_time",
    "yyyymm",
    "yyyymmdd",
    "yearmonth",
    "year_month",
];
const YEAR_NAMES: [&str; 5] = ["year", "yr", "yyyy", "yy", "#yy"];
const DECIMAL_YEAR_NAMES: [&str; 6] =
    ["decimal date", "decimal_date", "decimal year", "decimal_year", "decyear", "year_decimal"];
/// A column that counts seconds since 1970 has one of these among the words of its name.
const EPOCH_WORDS: [&str; 7] = ["t", "ts", "dt", "time", "timestamp", "epoch", "unixtime"];
const QUARTER_NAMES: [&str; 4] = ["quarter", "qtr", "quart", "q"];
const MONTH_NAMES: [&str; 5] = ["month", "mon", "mo", "mm", "mnth"];
/// What may follow the month, each with its names and its greatest value.
const LATER_PARTS: [(&[&str], f64); 3] =
    [(&["day", "dy", "dd"], 31.0), (&["hour", "hr", "hh"], 24.0), (&["minute", "mn", "mm"], 59.0)];
const DAY_OF_YEAR_NAMES: [&str; 3] = ["doy", "dayofyear", "day_of_year"];

fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether one of these is among the words of a name such as `time_ms` or `Station ID`.
pub(super) fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|letter: char| !letter.is_alphabetic()).any(|word| is_among(words, word))
}

pub(super) fn is_year_name(name: &str) -> bool {
    is_among(&YEAR_NAMES, name)
}

/// Whether the text of a column may be needed to tell the time, judged by its name and its first cell.
pub(super) fn may_tell_time(name: &str, cell: &str) -> bool {
    [&TIME_NAMES[..], &YEAR_NAMES, &DECIMAL_YEAR_NAMES, &QUARTER_NAMES, &MONTH_NAMES]
        .iter()
        .any(|names| is_among(names, name))
        || has_word(name, &EPOCH_WORDS) && cell.parse().ok().and_then(epoch_unit).is_some()
        || is_date(cell)
        || is_time_of_day(cell)
}

impl Column<'_> {
    /// Its claims to be the clock by itself, the strongest first.
    pub fn as_clock(&self) -> [bool; 4] {
        let profile = self.profile;
        let is_packed = profile.is_packed_date
            && profile.changes > 0
            && (self.is_first && profile.numbers > 5 || self.is_named(&MONTH_NAMES));
        let is_dense = profile.extent.high - profile.extent.low + 1.0 >= profile.numbers as f64;
        let is_decimal_year = (self.is_named(&YEAR_NAMES) || self.is_named(&DECIMAL_YEAR_NAMES))
            && !profile.is_whole
            && profile.extent.low >= 1000.0;
        let [earliest, latest] = [profile.extent.low, profile.extent.high].map(epoch_unit);
        let is_epoch = earliest.is_some() && earliest == latest && profile.words == 0;
        // Without a telling name, it must also keep the pace of a clock.
        let is_year_fraction = !profile.is_whole
            && profile.is_within(1000.0, 2500.0)
            && profile.extent.high - profile.extent.low < profile.numbers as f64 / 2.0;
        let keeps_time = is_epoch && profile.pace.is_regular() || is_year_fraction && profile.pace.is_steady();
        [
            self.holds(is_date) || is_packed,
            self.is_named(&TIME_NAMES) || is_epoch && has_word(self.name, &EPOCH_WORDS),
            self.is_year() && (profile.counts_steps() || is_dense) || is_decimal_year && !self.is_text(),
            self.is_first && (profile.counts_steps() || keeps_time),
        ]
    }

    fn is_year(&self) -> bool {
        let earliest = if self.is_named(&["year"]) { -99_999.0 } else { 1000.0 };
        self.is_named(&YEAR_NAMES) && self.profile.is_whole_within(earliest, 99_999.0)
    }
}

/// What follows the year among the parts of a date.
#[derive(Clone, Copy, Default, PartialEq)]
enum Second {
    #[default]
    Month,
    /// It stands for both month and day.
    DayOfYear,
    Quarter,
}

/// The columns that tell the time, by their positions.
#[derive(Default)]
pub(super) struct Clock {
    /// One column of stamps; or the year, the month, and any of day, hour and minute. Empty if there is no clock.
    pub parts: Vec<usize>,
    second: Second,
    /// A column such as `13:45`.
    time_of_day: Option<usize>,
}

impl Clock {
    pub fn find(columns: &[&Column]) -> Clock {
        let single = columns.iter().rev().max_by_key(|column| column.as_clock());
        let single = single.filter(|column| column.as_clock().contains(&true));
        let time_of_day = columns.iter().find(|column| column.holds(is_time_of_day)).map(|column| column.position);
        match (single, Clock::from_parts(columns)) {
            (Some(column), _) if column.as_clock()[0] => {
                Clock { parts: vec![column.position], second: Second::Month, time_of_day }
            }
            (_, Some(clock)) => Clock { time_of_day: time_of_day.filter(|_| clock.units() == 3), ..clock },
            (single, None) => Clock { parts: Vec::from_iter(single.map(|column| column.position)), ..Clock::default() },
        }
    }

    /// For a table that may have several rows for each time, where any column of years will do.
    pub fn repeating(columns: &[&Column]) -> Clock {
        let (clock, year) = (Clock::find(columns), columns.iter().find(|column| column.is_year()));
        match year {
            Some(year) if clock.parts.is_empty() => Clock { parts: vec![year.position], ..clock },
            _ => clock,
        }
    }

    fn from_parts(columns: &[&Column]) -> Option<Clock> {
        let year = columns.iter().find(|column| column.is_year())?;
        let part = |names: &[&str], most: f64, taken: &[usize]| {
            let fits = |column: &Column| {
                column.profile.is_whole_within(0.0, most)
                    || most == 12.0 && column.holds(|word| month_named(word).is_some())
                    || most == 4.0 && column.holds(|word| quarter_named(word).is_some())
            };
            let is_it = |column: &&&Column| column.is_named(names) && fits(column) && !taken.contains(&column.position);
            columns.iter().find(is_it).map(|column| column.position)
        };
        let (month, day) = (part(&MONTH_NAMES, 12.0, &[]), part(&DAY_OF_YEAR_NAMES, 366.0, &[]));
        let quarters = columns.iter().filter(|column| column.profile.numbers == 0 || column.profile.extent.low >= 1.0);
        let quarter = part(&QUARTER_NAMES, 4.0, &[]).filter(|&at| quarters.clone().any(|own| own.position == at));
        if let (None, None, Some(quarter)) = (month, day, quarter) {
            return Some(Clock { parts: vec![year.position, quarter], second: Second::Quarter, time_of_day: None });
        }
        let counts_days = day.is_some() && (month.is_none() || part(LATER_PARTS[0].0, 31.0, &[]).is_none());
        let mut parts = vec![year.position, if counts_days { day } else { month }?];
        for (names, most) in &LATER_PARTS[usize::from(counts_days)..] {
            let Some(position) = part(names, *most, &parts) else { break };
            parts.push(position);
        }
        Some(Clock { parts, second: if counts_days { Second::DayOfYear } else { Second::Month }, time_of_day: None })
    }

    /// How many of year, month, day, hour and minute it has.
    fn units(&self) -> usize {
        self.parts.len() + usize::from(self.second == Second::DayOfYear)
    }

    pub fn uses(&self, position: usize) -> bool {
        self.parts.contains(&position) || self.time_of_day == Some(position)
    }

    /// The stamp of each row, from the values of all `rows` and the `texts` of the columns that may tell the time.
    pub fn stamps<'a>(
        &self,
        rows: impl Iterator<Item = &'a [f64]>,
        texts: &mut BTreeMap<usize, Vec<String>>,
    ) -> Option<Vec<String>> {
        let dates = match self.parts[..] {
            [] => return None,
            [only] => texts.remove(&only)?,
            [_, second, ..] => {
                let number = if self.second == Second::Quarter { quarter_named } else { month_named };
                let named = |row: usize| number(&texts.get(&second)?[row]).map(f64::from);
                rows.enumerate().map(|(row, values)| self.stamp(values, named(row))).collect()
            }
        };
        Some(match self.time_of_day.and_then(|position| texts.remove(&position)) {
            Some(times) => dates.iter().zip(times).map(|(date, time)| format!("{date} {time}")).collect(),
            None => dates,
        })
    }

    /// As in ISO 8601; empty if a part is missing.
    fn stamp(&self, row: &[f64], named: Option<f64>) -> String {
        let mut parts = Vec::from_iter(self.parts.iter().map(|&position| row[position]));
        parts[1] = named.unwrap_or(parts[1]);
        if parts.iter().any(|part| part.is_nan()) {
            return String::new();
        }
        let (year, calendar) = (parts[0] as i32, Calendar::default());
        let date = match self.second {
            Second::Month => Date::new(year, parts[1] as u8, parts.get(2).map_or(1, |&day| day as u8)),
            Second::DayOfYear => calendar.date(calendar.seconds(Date::new(year, 1, 1)) + DAY * (parts[1] as i64 - 1)),
            Second::Quarter => Date::new(year, (3.0 * parts[1] - 2.0) as u8, 1),
        };
        match parts.get(3 - usize::from(self.second == Second::DayOfYear)..).unwrap_or_default() {
            [] => date.to_string(),
            [hour, minute @ ..] => format!("{date}T{hour:02}:{:02}:00", minute.first().unwrap_or(&0.0)),
        }
    }
}
