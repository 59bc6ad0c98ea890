//! What a baseline is a function of: the time of a step, and its place in a cycle.

use super::season::month_name;
use crate::calendar::DAY;
use crate::{Cadence, Calendar, Date, Series};
use hindcause_engine::base::{Error, Result};
use std::f64::consts::TAU;

/// Enough for a monsoon's onset, and too few to follow the weather.
const HARMONICS: usize = 4;
/// The daily cycle is resolved to no less than this many seconds.
const FINEST_SLOT: i64 = 600;

/// Measures time in steps since the start of the fitted data.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Clock {
    Dates {
        cadence: Cadence,
        calendar: Calendar,
        origin: Date,
    },
    /// For data without dates.
    Numbers {
        origin: f64,
        step: f64,
    },
}

/// The labels of the steps if they are numbers, and else their count within each member.
fn numbers(series: &Series) -> Vec<f64> {
    let label = |step| series.time(step).parse().ok().filter(|number: &f64| number.is_finite());
    let labels: Option<_> = (0..series.steps()).map(label).collect();
    labels.unwrap_or_else(|| series.ages().into_iter().map(|age| age as f64).collect())
}

impl Clock {
    pub fn of(series: &Series) -> Clock {
        if let Some((dates, cadence)) = series.dates().zip(Cadence::of(series)) {
            return Clock::Dates { cadence, calendar: dates.calendar, origin: dates.steps[0] };
        }
        let numbers = numbers(series);
        let mut gaps = Vec::from_iter(numbers.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0));
        gaps.sort_by(f64::total_cmp);
        Clock::Numbers { origin: numbers[0], step: gaps.get(gaps.len() / 2).copied().unwrap_or(1.0) }
    }

    pub fn times(self, series: &Series) -> Result<Vec<f64>> {
        let (cadence, calendar, origin) = match self {
            Clock::Numbers { origin, step } => {
                return Ok(numbers(series).into_iter().map(|number| (number - origin) / step).collect());
            }
            Clock::Dates { cadence, calendar, origin } => (cadence, calendar, origin),
        };
        let dates = series.dates().ok_or_else(|| {
            Error::Input("the cycle and trend were fitted against dates, and these data have none".into())
        })?;
        if let Some(own) = Cadence::of(series).filter(|own| !own.is_like(cadence)) {
            return Err(Error::Input(format!("the cycle and trend are those of {cadence} data, and these are {own}")));
        }
        let time = |&date: &Date| match cadence {
            Cadence::Months(step) => (date.months() - origin.months()) as f64 / step as f64,
            Cadence::Seconds(step) => (calendar.seconds(date) - calendar.seconds(origin)) as f64 / step as f64,
        };
        Ok(dates.steps.iter().map(time).collect())
    }
}

/// Sorts steps into slots, each of which has a level of its own and perhaps a smooth cycle over the year.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cycle {
    /// One level for all steps.
    Flat,
    /// A slot for each calendar month.
    Months,
    /// A slot for each of this many steps in turn.
    Steps(u32),
    /// Slots for the times of day, each with this many harmonics of the year.
    Days { slots: u32, harmonics: u8 },
}

impl Cycle {
    /// The cycle of data that cover the times of `series`.
    pub fn of(series: &Series, clock: Clock) -> Result<Cycle> {
        let (Clock::Dates { cadence, calendar, .. }, Some(dates)) = (clock, series.dates()) else {
            return Err(Error::Input(
                "anomalies need dates, and the data have none; give the rows in a cycle, as in --period 12 for months or --period 24 for hours".into(),
            ));
        };
        let seconds = || dates.steps.iter().map(|&date| calendar.seconds(date));
        match cadence {
            Cadence::Months(12..) => Ok(Cycle::Flat),
            Cadence::Months(_) => Ok(Cycle::Months),
            Cadence::Seconds(step) => {
                let days = (seconds().max().unwrap_or(0) - seconds().min().unwrap_or(0) + step) / DAY;
                let slots = match step {
                    DAY.. => 1,
                    _ if step < FINEST_SLOT => DAY / FINEST_SLOT,
                    _ if DAY % step == 0 => DAY / step,
                    _ => 24,
                };
                let harmonics = if days >= 360 { HARMONICS } else { 0 };
                Error::require(harmonics > 0 || slots > 1, || {
                    let advice = if step == DAY { "; --period 7 removes a weekly cycle instead" } else { "" };
                    format!("anomalies of {cadence} data need a year of them, and there are {days} days{advice}")
                })?;
                Ok(Cycle::Days { slots: slots as u32, harmonics: harmonics as u8 })
            }
        }
    }

    pub fn slots(self) -> usize {
        match self {
            Cycle::Flat => 1,
            Cycle::Months => 12,
            Cycle::Steps(slots) | Cycle::Days { slots, .. } => slots.max(1) as usize,
        }
    }

    /// How many numbers describe one slot.
    pub fn terms(self) -> usize {
        if let Cycle::Days { harmonics, .. } = self { 1 + 2 * usize::from(harmonics) } else { 1 }
    }

    /// The slot of a step, whose time on the clock is given. Writes what each term is multiplied by there.
    pub fn place(self, series: &Series, step: usize, time: f64, factors: &mut [f64]) -> usize {
        factors[0] = 1.0;
        match (self, series.dates()) {
            (Cycle::Steps(_), _) => time.round().rem_euclid(self.slots() as f64) as usize,
            (Cycle::Months, Some(dates)) => usize::from(dates.steps[step].month) - 1,
            (Cycle::Days { .. }, Some(dates)) => {
                // As a share of its own year, so that leap years and all calendars have one cycle.
                let date = dates.steps[step];
                let [start, now, end] =
                    [Date::new(date.year, 1, 1), Date { second: 0, ..date }, Date::new(date.year + 1, 1, 1)]
                        .map(|date| dates.calendar.seconds(date) as f64);
                for (harmonic, pair) in factors[1..self.terms()].chunks_mut(2).enumerate() {
                    (pair[0], pair[1]) = (TAU * (harmonic + 1) as f64 * (now - start) / (end - start)).sin_cos();
                }
                // A stamp may have been rounded to just before its hour.
                (f64::from(date.second) / DAY as f64 * self.slots() as f64 + 0.05) as usize % self.slots()
            }
            _ => 0,
        }
    }

    /// Refuses a base period that lacks a part of the year that the data have.
    pub fn require_covered(self, series: &Series, base: &Series) -> Result<()> {
        let months = |series: &Series| {
            series.dates().iter().flat_map(|dates| &dates.steps).fold(0u16, |months, date| months | 1 << date.month)
        };
        let lacking = months(series) & !months(base);
        Error::require(lacking == 0 || self != Cycle::Months && self.terms() == 1, || {
            format!("the base period holds no {}; choose a longer one", month_name(lacking.trailing_zeros() as u8))
        })
    }

    /// What is taken away, to follow "less".
    pub fn describe(self) -> String {
        match self {
            Cycle::Flat => "its mean".into(),
            Cycle::Months => "the mean of each calendar month".into(),
            Cycle::Steps(period) => format!("its mean cycle of {period} steps"),
            Cycle::Days { harmonics: 0, .. } => "its mean daily cycle, as the data cover less than a year".into(),
            Cycle::Days { slots, harmonics } => format!(
                "a smooth seasonal cycle of {harmonics} harmonics{}",
                if slots > 1 { " for each time of day" } else { "" }
            ),
        }
    }
}
