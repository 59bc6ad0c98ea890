//! Notices a seasonal or daily cycle that was left in the data.

use super::average::{Group, means, runs};
use crate::data::calendar::DAY;
use crate::data::{Cadence, Series, Warning, list_names};

/// A cycle matters if it is this share of what a variable's last value leaves unexplained.
const LEAST_SHARE: f64 = 0.1;
/// In a field, it must show in one of this many variables.
const ONE_IN: usize = 20;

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

/// An F test of a level for each phase, in a regression of each value on the one before. That regression takes up red
/// noise and trends, and the threshold is passed by chance about once in a million.
fn has_cycle(all: &Pairs, phases: &[Pairs]) -> bool {
    let unexplained = |[xx, xy, yy]: [f64; 3]| if xx > 0.0 { yy - xy * xy / xx } else { yy };
    let within = [0, 1, 2].map(|at| phases.iter().map(|phase| phase.products[at]).sum());
    let (without, with) = (unexplained(all.products), unexplained(within));
    let levels = phases.iter().filter(|phase| phase.count > 0.0).count() as f64;
    let freedom = all.count - levels - 1.0;
    freedom >= 8.0
        && without > 1e-12 * all.products[2]
        && without - with > LEAST_SHARE * without
        && (without - with) * freedom > with * (19.0 + 3.0 * levels) * (1.0 + 60.0 / freedom)
}

/// The variables whose means over bins repeat every `period` bins. `bin` gives the number of a step's bin.
fn cycling(series: &Series, period: i64, bin: impl Fn(usize) -> i64) -> Vec<&String> {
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
    let tested = series.names().iter().zip(sums.chunks(width));
    tested.filter_map(|(name, sums)| has_cycle(&sums[0], &sums[1..]).then_some(name)).collect()
}

/// Warnings about a seasonal or a daily cycle in a series, which a model would take for drivers and edges.
pub fn cycles_left(series: &Series) -> Vec<Warning> {
    let warning = |code, cycle: &str, options: &str, names: Vec<&String>| {
        let message = format!(
            "There is {cycle} in {} of the {} variables: {}. Variables that share it seem to be linked; {options} removes it.",
            names.len(),
            series.names().len(),
            list_names(&names)
        );
        (!names.is_empty() && ONE_IN * names.len() >= series.names().len()).then(|| Warning::new(code, message))
    };
    let Some((dates, cadence)) = series.dates().zip(Cadence::of(series)) else {
        let ages = series.ages();
        let names = cycling(series, 12, |step| ages[step] as i64);
        return Vec::from_iter(warning("seasonal-cycle", "a cycle of 12 rows", "--anomalies --period 12", names));
    };
    let mut warnings = Vec::new();
    let months = if let Cadence::Months(months) = cadence { months } else { 1 };
    if months < 12 && 12 % months == 0 {
        let names = cycling(series, 12 / months, |step| dates.steps[step].months().div_euclid(months));
        warnings.extend(warning("seasonal-cycle", "a seasonal cycle", "--anomalies", names));
    }
    if let Cadence::Seconds(step @ ..DAY) = cadence {
        let length = if step > 3600 && DAY % step == 0 { step } else { 3600 };
        let names = cycling(series, DAY / length, |step| dates.calendar.seconds(dates.steps[step]).div_euclid(length));
        warnings.extend(warning("daily-cycle", "a daily cycle", "--anomalies", names));
    }
    warnings
}
