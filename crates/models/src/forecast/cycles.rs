//! The day, the week and the year, as harmonics. Each variable has its own size and phase of each.

use faer::c64;
use hindcause_series::calendar::DAY;
use hindcause_series::{Cadence, Date, Series};
use std::f64::consts::TAU;

/// A cycle is used if the training rows go through it this often.
const MIN_REPEATS: f64 = 3.0;
const YEAR: f64 = 365.25 * DAY as f64;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cycle {
    Day,
    Week,
    Year,
}

impl Cycle {
    /// Each with its length in seconds, and its highest harmonic.
    const ALL: [(Cycle, f64, usize); 3] =
        [(Cycle::Day, DAY as f64, 12), (Cycle::Week, 7.0 * DAY as f64, 24), (Cycle::Year, YEAR, 6)];

    /// The steps that it takes.
    pub fn length(self, cadence: Cadence) -> f64 {
        let step = match cadence {
            Cadence::Months(months) => months as f64 * YEAR / 12.0,
            Cadence::Seconds(seconds) => seconds as f64,
        };
        Cycle::ALL[self as usize].1 / step
    }
}

/// A wave that repeats `order` times in a cycle.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Harmonic {
    pub cycle: Cycle,
    pub order: usize,
}

#[cfg(feature = "files")]
impl Harmonic {
    /// Whether a fit could have it, which one from a damaged file may not.
    pub fn is_known(&self) -> bool {
        self.order <= Cycle::ALL[self.cycle as usize].2
    }
}

/// The lengths of the cycles that take a whole number of steps.
pub(super) fn whole_periods(cadence: Option<Cadence>) -> Vec<usize> {
    let lengths = cadence.into_iter().flat_map(|cadence| Cycle::ALL.map(|(cycle, ..)| cycle.length(cadence)));
    lengths
        .filter(|length| *length >= 2.0 && (length - length.round()).abs() < 1e-9)
        .map(|length| length.round() as usize)
        .collect()
}

/// The harmonics that this many rows can show.
pub(super) fn harmonics(cadence: Option<Cadence>, rows: usize) -> Vec<Harmonic> {
    let Some(cadence) = cadence else { return Vec::new() };
    let all =
        Cycle::ALL.into_iter().flat_map(|(cycle, _, most)| (1..=most).map(move |order| Harmonic { cycle, order }));
    let is_seen = |&Harmonic { cycle, order }: &Harmonic| {
        let (length, is_daily) = (cycle.length(cadence), cycle == Cycle::Week && order % 7 == 0);
        length > 2.01 * order as f64 && rows as f64 >= MIN_REPEATS * length && !is_daily
    };
    all.filter(is_seen).collect()
}

/// For each step, how far through each cycle it is, as a point on the unit circle, and its day of the year. Empty
/// without dates.
#[derive(Clone)]
pub(super) struct Phases(Vec<([c64; 3], u16)>);

impl Phases {
    pub fn of(series: &Series, cadence: Option<Cadence>) -> Phases {
        let Some(dates) = series.dates() else { return Phases(Vec::new()) };
        let (seconds, is_monthly) = (|date| dates.calendar.seconds(date), matches!(cadence, Some(Cadence::Months(_))));
        let phases = |&date: &Date| {
            let [start, end] = [0, 1].map(|later| seconds(Date::new(date.year + later, 1, 1)));
            let share = |length: i64| seconds(date).rem_euclid(length) as f64 / length as f64;
            // A month counts as such, on whatever day it is stamped.
            let year = if is_monthly {
                f64::from(date.month) / 12.0
            } else {
                (seconds(date) - start) as f64 / (end - start) as f64
            };
            let turns = [share(DAY), share(7 * DAY), year].map(|share| c64::cis(TAU * share));
            (turns, 100 * u16::from(date.month) + u16::from(date.day))
        };
        Phases(dates.steps.iter().map(phases).collect())
    }

    /// The month times 100, plus the day.
    pub fn day(&self, step: usize) -> u16 {
        self.0.get(step).map_or(0, |own| own.1)
    }

    pub fn wave(&self, Harmonic { cycle, order }: Harmonic, step: usize) -> c64 {
        self.0[step].0[cycle as usize].powu(order as u32)
    }

    /// The harmonics at a step. They must be in the order of [`harmonics`].
    pub fn waves(&self, harmonics: &[Harmonic], step: usize) -> impl Iterator<Item = c64> {
        let mut powers = [(0, c64::ONE); 3];
        harmonics.iter().map(move |&Harmonic { cycle, order }| {
            let (reached, power) = &mut powers[cycle as usize];
            (*reached..order).for_each(|_| *power *= self.0[step].0[cycle as usize]);
            *reached = order;
            *power
        })
    }
}

/// The complex amplitude of each harmonic in some values, shrunk as far as their two halves disagree on it. Each value
/// comes with its step.
pub(super) fn amplitudes(phases: &Phases, harmonics: &[Harmonic], values: &[(usize, f64)]) -> Vec<c64> {
    let mut halves = vec![[c64::ZERO; 2]; harmonics.len()];
    for (at, &(step, value)) in values.iter().enumerate() {
        for (sums, wave) in halves.iter_mut().zip(phases.waves(harmonics, step)) {
            sums[2 * at / values.len()] += wave.conj() * value;
        }
    }
    let amplitude = |[first, second]: [c64; 2]| {
        let mean = 0.5 * (first + second);
        let agreement = ((first * second.conj()).re / (mean.norm_sqr() + 1e-30)).clamp(0.0, 1.0);
        mean * (4.0 * agreement / values.len().max(1) as f64)
    };
    halves.into_iter().map(amplitude).collect()
}
