//! How often a dated series has a step.

use crate::calendar::DAY;
use crate::{Date, Series};
use std::fmt;

/// The usual time from one step to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cadence {
    /// Whole months, on whatever day they are stamped.
    Months(i64),
    /// A fixed number of seconds.
    Seconds(i64),
}

impl Cadence {
    /// There is none without two different dates.
    pub fn of(series: &Series) -> Option<Cadence> {
        let dates = series.dates()?;
        let mut forward = Vec::from_iter((1..series.steps()).filter(|&at| dates.steps[at - 1] < dates.steps[at]));
        if forward.iter().any(|&step| series.follows_on(step - 1, step)) {
            forward.retain(|&step| series.follows_on(step - 1, step));
        }
        let gaps = |measure: &dyn Fn(Date) -> i64| {
            let gap = |&step: &usize| measure(dates.steps[step]) - measure(dates.steps[step - 1]);
            let mut gaps = Vec::from_iter(forward.iter().map(gap));
            gaps.sort_unstable();
            gaps
        };
        let seconds = *gaps(&|date| dates.calendar.seconds(date)).get(forward.len() / 2)?;
        if seconds >= 20 * DAY {
            let months = gaps(&Date::months);
            if months[0] > 0 && months[0] == months[months.len() * 9 / 10] {
                return Some(Cadence::Months(months[0]));
            }
        }
        (seconds > 0).then_some(Cadence::Seconds(seconds))
    }

    /// Whether they are the same but for the jitter of irregular stamps.
    pub fn is_like(self, other: Cadence) -> bool {
        match (self, other) {
            (Cadence::Seconds(own), Cadence::Seconds(other)) => 5 * (own - other).abs() < own.max(other),
            _ => self == other,
        }
    }

    /// About how long a step is.
    pub fn seconds(self) -> i64 {
        match self {
            Cadence::Months(months) => 30 * DAY * months,
            Cadence::Seconds(seconds) => seconds,
        }
    }

    /// Whether some data could have it, which one from a damaged file may not.
    pub fn is_possible(self) -> bool {
        let (Cadence::Months(step) | Cadence::Seconds(step)) = self;
        (1..1 << 40).contains(&step)
    }

    /// The start of the year, month or day that a stamp stands for; the stamp itself for steps of less than a day.
    pub fn period_of(self, date: Date) -> Date {
        match self {
            Cadence::Months(months) => month_start(date.months() - date.months().rem_euclid(months.min(12))),
            Cadence::Seconds(seconds) if seconds >= DAY => Date { second: 0, ..date },
            Cadence::Seconds(_) => date,
        }
    }
}

/// The first day of a month, which is counted as by [`Date::months`].
pub fn month_start(months: i64) -> Date {
    Date::new(months.div_euclid(12) as i32, months.rem_euclid(12) as u8 + 1, 1)
}

/// An adjective, such as `monthly` or `6-hourly`.
impl fmt::Display for Cadence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (length, units): (_, &[_]) = match *self {
            Cadence::Months(months) => (months, &[(12, "yearly"), (1, "monthly")]),
            Cadence::Seconds(seconds) => {
                (seconds, &[(7 * DAY, "weekly"), (DAY, "daily"), (3600, "hourly"), (60, "minute"), (1, "second")])
            }
        };
        let (unit, name) = units.iter().find(|(unit, _)| length % unit == 0).expect("the last unit is 1");
        if length == *unit && name.ends_with("ly") {
            write!(out, "{name}")
        } else {
            write!(out, "{}-{name}", length / unit)
        }
    }
}
