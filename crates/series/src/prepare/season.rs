//! Some of the months of the year.

use crate::{Date, Series};
use hindcause_engine::base::{Error, Result};
use std::fmt;
use std::str::FromStr;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const INITIALS: &str = "JFMAMJJASONDJFMAMJJASON";

/// The number, from 1, of a month's English name, or of at least its first three letters.
pub fn month_named(word: &str) -> Option<u8> {
    let is_named = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    MONTHS.iter().position(is_named).filter(|_| word.len() >= 3).map(|month| month as u8 + 1)
}

/// Months such as `DJF`, `6,7,8` or `nov-mar`. A season starts after the longest stretch of months that it lacks, so
/// December belongs with the January after it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Season {
    /// From 1, in the order in which they come. Never empty.
    months: Vec<u8>,
}

impl Season {
    /// For each step of a series, whether it lies in these months. It is an error if none does.
    pub fn within(&self, series: &Series) -> Result<Vec<bool>> {
        let dates = series.dates().ok_or_else(|| Error::Input("--season needs dates, and there are none".into()))?;
        let within = Vec::from_iter(dates.steps.iter().map(|&date| self.contains(date)));
        Error::require(within.contains(&true), || "no step lies in the months of --season".into())?;
        Ok(within)
    }

    pub(super) fn contains(&self, date: Date) -> bool {
        self.months.contains(&date.month)
    }

    /// The months of the one that a date is in, counted as by [`Date::months`].
    pub(super) fn around(&self, date: Date) -> Vec<i64> {
        let since_start = |month: u8| (i64::from(month) - i64::from(self.months[0])).rem_euclid(12);
        self.months.iter().map(|&month| date.months() - since_start(date.month) + since_start(month)).collect()
    }

    pub(super) fn is_one_month(&self) -> bool {
        self.months.len() == 1
    }
}

/// From one month on to another, through the new year if need be.
fn run(first: u8, last: u8) -> impl Iterator<Item = u8> {
    (0..=(last + 12 - first) % 12).map(move |later| (first + later - 1) % 12 + 1)
}

fn listed(word: &str) -> Option<Vec<u8>> {
    let month = |word: &str| word.parse().ok().filter(|month| (1..=12).contains(month)).or_else(|| month_named(word));
    let (first, last) = word.split_once(['-', ':']).unwrap_or((word, word));
    let ends = month(first).zip(month(last)).or_else(|| {
        let first = INITIALS.find(&word.to_uppercase()).filter(|_| (2..=12).contains(&word.len()))?;
        Some((first as u8 + 1, ((first + word.len() - 1) % 12) as u8 + 1))
    });
    ends.map(|(first, last)| run(first, last).collect())
}

impl FromStr for Season {
    type Err = Error;

    fn from_str(text: &str) -> Result<Season> {
        let given = text.split(',').map(|word| listed(word.trim())).collect::<Option<Vec<_>>>();
        let given = given.ok_or_else(|| Error::Input("expected months such as DJF, 6,7,8 or nov-mar".into()))?.concat();
        let since_last = |&month: &u8| (1..=12).find(|back| given.contains(&((month + 23 - back) % 12 + 1)));
        let first = given.iter().rev().copied().max_by_key(since_last).expect("a word names a month");
        let months = run(first, (first + 10) % 12 + 1).filter(|month| given.contains(month)).collect();
        Ok(Season { months })
    }
}

/// `Dec,Jan,Feb`.
impl fmt::Display for Season {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&Vec::from_iter(self.months.iter().map(|&month| &month_name(month)[..3])).join(","))
    }
}

pub(super) fn month_name(month: u8) -> &'static str {
    MONTHS[usize::from(month) - 1]
}

impl From<Season> for String {
    fn from(season: Season) -> String {
        season.to_string()
    }
}

impl TryFrom<String> for Season {
    type Error = Error;

    fn try_from(text: String) -> Result<Season> {
        text.parse()
    }
}
