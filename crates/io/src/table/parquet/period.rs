//! The periods of pandas, which a file stores as their numbers.

use crate::table::stamp::EPOCH;
use hindcause_series::Calendar;
use hindcause_series::calendar::DAY;
use hindcause_series::month_start;
use hindcause_series::prepare::month_named;

const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
pub(super) const SECOND: i128 = 1_000_000_000;

/// How periods are numbered. Each has its length, and where period 0 starts from the start of 1970.
#[derive(Clone, Copy)]
pub(super) enum Period {
    Months {
        length: i64,
        start: i64,
    },
    Nanoseconds {
        length: i128,
        start: i128,
    },
    /// Monday to Friday.
    Workdays,
}

impl Period {
    /// From a frequency such as `M`, `15min` or `Q-MAR`, whose anchor is the period's last month or day. A multiple
    /// is numbered in its unit.
    pub fn of(frequency: &str) -> Option<Period> {
        let frequency = frequency.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let (unit, anchor) = frequency.split_once('-').map_or((frequency, None), |(unit, end)| (unit, Some(end)));
        let months =
            |length| Some(Period::Months { length, start: i64::from(anchor.map_or(Some(12), month_named)?) - 12 });
        let (day, every) = (SECOND * i128::from(DAY), |length| Some(Period::Nanoseconds { length, start: 0 }));
        match unit {
            "Y" | "A" => months(12),
            "Q" => months(3),
            "M" => months(1),
            "W" => {
                let last = WEEKDAYS.iter().position(|&name| name == anchor.unwrap_or("SUN"))?;
                // Week 1 ends on Sunday, 4 January 1970, or on one of the six days after it.
                Some(Period::Nanoseconds { length: 7 * day, start: (last as i128 - 10) * day })
            }
            "B" => Some(Period::Workdays),
            "D" => every(day),
            "h" | "H" => every(3600 * SECOND),
            "min" | "T" => every(60 * SECOND),
            "s" | "S" => every(SECOND),
            "ms" | "L" => every(1_000_000),
            "us" | "U" => every(1000),
            "ns" | "N" => every(1),
            _ => None,
        }
    }

    /// In nanoseconds since 1970.
    pub fn start(self, number: i128) -> i128 {
        match self {
            Period::Nanoseconds { length, start } => number.saturating_mul(length).saturating_add(start),
            Period::Months { length, start } => {
                let first = month_start(EPOCH.months() + length * i64::from(number as i32) + start);
                SECOND * i128::from(Calendar::default().seconds(first) - Calendar::default().seconds(EPOCH))
            }
            // Day 0 is a Thursday.
            Period::Workdays => {
                (7 * (number + 3).div_euclid(5) + (number + 3).rem_euclid(5) - 3) * SECOND * i128::from(DAY)
            }
        }
    }
}
