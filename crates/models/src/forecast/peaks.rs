//! Days of the year on which a variable always stands out, as sales do before a holiday. They are too sharp for the
//! harmonics of the year, and too far back for a window.

use super::panel::Panel;
use std::collections::BTreeMap;

/// A day is compared with the same weekday in this many weeks on either side.
const WEEKS: usize = 3;
/// The chance that a variable with no peak gets one.
const FALSE_ALARMS: f64 = 0.01;
/// A peak may fail to show in one year of so many.
const YEARS_PER_MISS: usize = 5;

/// What each such day adds to the standardised and transformed values. Days are numbered as [`Phases::day`] does.
///
/// [`Phases::day`]: super::cycles::Phases::day
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Peaks(BTreeMap<u16, f64>);

/// The panel with each variable's peaks taken out.
pub(super) fn without_peaks(mut panel: Panel, peaks: &[Peaks]) -> Panel {
    for (variable, peaks) in peaks.iter().enumerate().filter(|(_, peaks)| !peaks.is_empty()) {
        panel.subtract_by_day(variable, |day| peaks.on(day));
    }
    panel
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

impl Peaks {
    /// From some rising rows, of which a week has `week`.
    pub fn fit(panel: &Panel, variable: usize, rows: &[usize], week: usize) -> Peaks {
        let (values, reach) = (panel.bridged(variable), WEEKS * week);
        let has_neighbours = |&row: &usize| {
            panel.known(row + 1) > reach && panel.ahead(row + 1) >= reach && !panel.is_missing(variable, row)
        };
        let excess = |row: usize| {
            let mut around: [f64; 2 * WEEKS] =
                std::array::from_fn(|at| values[row - reach + (at + usize::from(at >= WEEKS)) * week]);
            values[row] - median(&mut around)
        };
        let rows = Vec::from_iter(rows.iter().copied().filter(has_neighbours));
        let mut by_day = BTreeMap::<u16, Vec<f64>>::new();
        for day in rows.chunk_by(|&a, &b| panel.phases.day(a) == panel.phases.day(b)) {
            let mean = day.iter().map(|&row| excess(row)).sum::<f64>() / day.len() as f64;
            by_day.entry(panel.phases.day(day[0])).or_default().push(mean);
        }
        let mut all = Vec::from_iter(by_day.values().flatten().copied());
        all.sort_unstable_by(f64::total_cmp);

        // The test goes by ranks, so that a variable with heavy tails gets no peak from one storm.
        let peak = |(day, mut years): (u16, Vec<f64>)| {
            let (size, misses) = (median(&mut years), years.len() / YEARS_PER_MISS);
            let as_far = match size > 0.0 {
                true => all.len() - all.partition_point(|&other| other < years[misses]),
                false => all.partition_point(|&other| other <= years[years.len() - 1 - misses]),
            };
            let ways = (years.len() as f64).powi(misses as i32);
            let chance = ways * (as_far as f64 / all.len() as f64).powi((years.len() - misses) as i32);
            (2.0 * 366.0 * chance < FALSE_ALARMS && years.len() > 1).then_some((day, size))
        };
        Peaks(by_day.into_iter().filter_map(peak).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn on(&self, day: u16) -> f64 {
        self.0.get(&day).copied().unwrap_or(0.0)
    }
}
