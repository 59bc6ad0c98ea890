//! The functions of time that a series can follow, and the time that they are functions of.

use faer::Mat;
use hindcause_series::calendar::DAY;
use hindcause_series::{Cadence, Date, Dates, Series};
use std::f64::consts::TAU;

/// Time in steps, from 0 at the start of the fitted series.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct TimeAxis {
    /// The length of a step and the first date, if the fitted series had dates.
    dated: Option<(Cadence, Date)>,
    /// The time of the last fitted step.
    pub last: f64,
}

impl TimeAxis {
    pub fn of(series: &Series) -> TimeAxis {
        let first = series.dates().and_then(|dates| dates.steps.iter().min().copied());
        let axis = TimeAxis { dated: Cadence::of(series).zip(first), last: 0.0 };
        TimeAxis { last: axis.times(series, &series.ages(), 0.0).into_iter().fold(1.0, f64::max), ..axis }
    }

    /// Whether the dates of this series say where it lies.
    pub fn can_place(&self, series: &Series) -> bool {
        self.dated.is_some() && series.dates().is_some()
    }

    /// From the dates if it can, and else from each step's age, for a series that begins at `start`.
    pub fn times(&self, series: &Series, ages: &[usize], start: f64) -> Vec<f64> {
        let Some(((cadence, first), Dates { calendar, steps })) = self.dated.zip(series.dates()) else {
            return ages.iter().map(|&age| start + age as f64).collect();
        };
        let time = |&date: &Date| match cadence {
            Cadence::Months(months) => (date.months() - first.months()) as f64 / months as f64,
            Cadence::Seconds(seconds) => (calendar.seconds(date) - calendar.seconds(first)) as f64 / seconds as f64,
        };
        steps.iter().map(time).collect()
    }

    /// The steps in a day, a week and a year, as far as those are longer than a step.
    pub fn calendar_periods(&self, series: &Series) -> Vec<f64> {
        let periods = match self.dated.zip(series.dates()) {
            None => Vec::new(),
            Some(((Cadence::Months(months), _), _)) => vec![12.0 / months as f64],
            Some(((Cadence::Seconds(seconds), _), dates)) => {
                // Leap years repeat every 400 years.
                let [start, end] = [2000, 2400].map(|year| dates.calendar.seconds(Date::new(year, 1, 1)));
                [DAY, 7 * DAY, (end - start) / 400].map(|length| length as f64 / seconds as f64).into()
            }
        };
        periods.into_iter().filter(|&period| period >= 2.0).collect()
    }

    /// Whether a fit could have it, which one from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn is_possible(&self) -> bool {
        self.dated.is_none_or(|(cadence, first)| cadence.is_possible() && (1..=12).contains(&first.month))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Term {
    /// A cubic, which keeps its end values outside the fitted period.
    Trend,
    /// A sine wave of this many steps, with any size and phase.
    Cycle(f64),
    /// A new level from this time on.
    Shift(f64),
}

impl Term {
    pub fn width(self) -> usize {
        self.at(0.0, 1.0).count()
    }

    /// Its regressors at a time, where the fitted period ends at `last`.
    pub fn at(self, time: f64, last: f64) -> impl Iterator<Item = f64> {
        let (values, width) = match self {
            Term::Trend => {
                // Legendre's polynomials, which are nearly uncorrelated.
                let x = (2.0 * time / last - 1.0).clamp(-1.0, 1.0);
                ([x, 1.5 * x * x - 0.5, (2.5 * x * x - 1.5) * x], 3)
            }
            Term::Cycle(period) => {
                let (sine, cosine) = (TAU * (time / period).fract()).sin_cos();
                ([cosine, sine, 0.0], if period > 2.0 { 2 } else { 1 })
            }
            Term::Shift(from) => ([f64::from(time >= from), 0.0, 0.0], 1),
        };
        values.into_iter().take(width)
    }
}

/// The regressors of some terms, with a row for each time.
pub(super) fn regressors(terms: &[Term], times: &[f64], last: f64) -> Mat<f64> {
    let mut all = Mat::zeros(times.len(), terms.iter().map(|term| term.width()).sum());
    for (row, &time) in all.row_iter_mut().zip(times) {
        row.iter_mut().zip(terms.iter().flat_map(|term| term.at(time, last))).for_each(|(entry, value)| *entry = value);
    }
    all
}
