//! Notices a seasonal, weekly or daily cycle that was left in the data.

use super::average::{Group, means, runs};
use crate::calendar::DAY;
use crate::{Cadence, Series, Warning, list_names};
use std::f64::consts::TAU;

/// A cycle matters if it is this share of what a variable's last value leaves unexplained.
const LEAST_SHARE: f64 = 0.2;
/// Among the cells of grids, it must show in one of this many. Anomalies against a fixed period keep a trace in some.
const ONE_IN: usize = 5;
/// The cycles that are looked for without dates: those of quarters, weekdays, months and hours.
const PERIODS: [i64; 4] = [4, 7, 12, 24];

/// Sums over pairs of a value `y` and the one before it, `x`.
#[derive(Clone, Copy, Default)]
struct Pairs {
    count: f64,
    means: [f64; 2],
    /// Of `xx`, `xy` and `yy`, about the means.
    products: [f64; 3],
}

impl Pairs {
    fn add(&mut self, x: f64, y: f64) {
        self.count += 1.0;
        let (dx, dy, weight) = (x - self.means[0], y - self.means[1], 1.0 - 1.0 / self.count);
        self.means = [self.means[0] + dx / self.count, self.means[1] + dy / self.count];
        self.products.iter_mut().zip([dx * dx, dx * dy, dy * dy]).for_each(|(sum, product)| *sum += weight * product);
    }
}

/// A likelihood-ratio test of ever more harmonics of the cycle, in a regression of each value on the one before. That
/// regression takes up red noise and trends, and the thresholds are passed by chance about once in a million.
/// Gives how far one is passed at most, or 0.
fn evidence(all: &Pairs, phases: &[Pairs]) -> f64 {
    let unexplained = |[xx, xy, yy]: [f64; 3]| if xx > 1e-12 * all.products[0] { yy - xy * xy / xx } else { yy };
    let (without, mut left) = (unexplained(all.products), all.products);
    let dot =
        |a: &[f64], b: &[f64]| phases.iter().zip(a).zip(b).map(|((phase, a), b)| phase.count * a * b).sum::<f64>();
    let means = [0, 1].map(|at| Vec::from_iter(phases.iter().map(|phase| phase.means[at] - all.means[at])));
    // The constant and the harmonics so far, made orthonormal over the pairs.
    let mut basis = vec![vec![all.count.sqrt().recip(); phases.len()]];
    let mut most = 0.0f64;
    for harmonic in 1..=phases.len() / 2 {
        for wave in [f64::cos, f64::sin] {
            let angle = |phase: usize| TAU * (harmonic * phase) as f64 / phases.len() as f64;
            let mut wave = Vec::from_iter((0..phases.len()).map(angle).map(wave));
            for earlier in &basis {
                let overlap = dot(&wave, earlier);
                wave.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= overlap * earlier);
            }
            let length = dot(&wave, &wave).sqrt();
            if length > 1e-6 {
                wave.iter_mut().for_each(|value| *value /= length);
                let [x, y] = [0, 1].map(|at| dot(&wave, &means[at]));
                left = [left[0] - x * x, left[1] - x * y, left[2] - y * y];
                basis.push(wave);
            }
        }
        let (with, terms) = (unexplained(left).max(0.0), basis.len() as f64 - 1.0);
        let is_large = without > 1e-12 * all.products[2] && with < (1.0 - LEAST_SHARE) * without;
        if is_large && all.count >= terms + 10.0 {
            // A cycle that leaves nothing is still judged by its terms.
            let ratio = without / with.max(1e-12 * without);
            most = most.max((all.count - 3.0 - terms / 2.0) * ratio.ln() - 24.0 - 3.0 * terms);
        }
    }
    most
}

/// The variables whose means over bins repeat every `period` bins. `bin` gives the number of a step's bin. Each
/// comes with its [`evidence`].
fn cycling(series: &Series, period: i64, bin: impl Fn(usize) -> i64) -> Vec<(usize, f64)> {
    let groups = Vec::from_iter(runs(series, &bin).into_iter().map(|rows| Group { rows, needed: 1 }));
    let binned = (groups.len() < series.steps()).then(|| means(series, &groups));
    let (binned, width) = (binned.as_ref().unwrap_or(series), period as usize + 1);
    let mut sums = vec![Pairs::default(); width * series.names().len()];
    for (row, pair) in groups.windows(2).enumerate() {
        let [before, number] = [0, 1].map(|at| bin(pair[at].rows.start));
        if before + 1 != number || binned.member(row) != binned.member(row + 1) {
            continue;
        }
        for ((sums, &x), &y) in sums.chunks_mut(width).zip(binned.row(row)).zip(binned.row(row + 1)) {
            if !x.is_nan() && !y.is_nan() {
                sums[0].add(x, y);
                sums[1 + number.rem_euclid(period) as usize].add(x, y);
            }
        }
    }
    let evidence = sums.chunks(width).map(|sums| evidence(&sums[0], &sums[1..]));
    let is_cell = |variable: usize| series.geography().and_then(|own| own.sites[variable]?.cell).is_some();
    let mut found = Vec::from_iter(evidence.enumerate().filter(|&(_, evidence)| evidence > 0.0));
    let cells = (0..series.names().len()).filter(|&variable| is_cell(variable)).count();
    if ONE_IN * found.iter().filter(|&&(variable, _)| is_cell(variable)).count() < cells {
        found.retain(|&(variable, _)| !is_cell(variable));
    }
    found
}

/// Warnings about a seasonal, weekly or daily cycle in a series, which a model would take for drivers and edges.
pub fn cycles_left(series: &Series) -> Vec<Warning> {
    let warning = |code, cycle: &str, options: &str, found: Vec<(usize, f64)>| {
        let names = Vec::from_iter(found.into_iter().map(|(variable, _)| &series.names()[variable]));
        let message = format!(
            "There is {cycle} in {} of the {} variables: {}. Variables that share it seem to be linked; {options} removes it.",
            names.len(),
            series.names().len(),
            list_names(&names)
        );
        (!names.is_empty()).then(|| Warning::new(code, message))
    };
    let Some((dates, cadence)) = series.dates().zip(Cadence::of(series)) else {
        let ages = series.ages();
        let tried = PERIODS.map(|period| (period, cycling(series, period, |step| ages[step] as i64)));
        let total = |found: &[(usize, f64)]| found.iter().map(|own| own.1).sum::<f64>();
        let (period, found) =
            tried.into_iter().max_by(|a, b| total(&a.1).total_cmp(&total(&b.1))).expect("there are periods");
        let (cycle, options) = (format!("a cycle of {period} rows"), format!("--anomalies --period {period}"));
        return Vec::from_iter(warning("seasonal-cycle", &cycle, &options, found));
    };
    let mut warnings = Vec::new();
    let months = if let Cadence::Months(months) = cadence { months } else { 1 };
    if months < 12 && 12 % months == 0 {
        let found = cycling(series, 12 / months, |step| dates.steps[step].months().div_euclid(months));
        warnings.extend(warning("seasonal-cycle", "a seasonal cycle", "--anomalies", found));
    }
    if cadence == Cadence::Seconds(DAY) {
        let found = cycling(series, 7, |step| dates.calendar.seconds(dates.steps[step]).div_euclid(DAY));
        warnings.extend(warning("weekly-cycle", "a weekly cycle", "--anomalies --period 7", found));
    }
    if let Cadence::Seconds(step @ ..DAY) = cadence {
        let length = if step > 3600 && DAY % step == 0 { step } else { 3600 };
        let found = cycling(series, DAY / length, |step| dates.calendar.seconds(dates.steps[step]).div_euclid(length));
        warnings.extend(warning("daily-cycle", "a daily cycle", "--anomalies", found));
    }
    warnings
}
