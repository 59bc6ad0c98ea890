//! Finds rows in which the recording failed for all variables at once. A fit leaves them out, because variables that
//! jump or freeze together seem to be linked, and a few such rows can outweigh all the others.

use super::constants::{MEDIAN_SAMPLE, MOST_FAULTY, RARELY, WILD};
use hindcause_series::{Series, Warning, list_names};
use rayon::prelude::*;

/// The standard deviation of a normal distribution, over its median absolute deviation.
const MAD_TO_SD: f64 = 1.4826;

/// The rows that have more than half their values wild, and those that only repeat the row before.
#[derive(Default)]
pub(super) struct Faults {
    wild: Vec<usize>,
    stuck: Vec<usize>,
}

fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() { f64::NAN } else { *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1 }
}

impl Faults {
    pub fn find(series: &Series, in_time: bool) -> Faults {
        let if_rare =
            |rows: Vec<usize>| if rows.len() as f64 <= MOST_FAULTY * series.steps() as f64 { rows } else { Vec::new() };
        Faults {
            wild: if_rare(wild_rows(series)),
            stuck: if in_time { if_rare(stuck_rows(series)) } else { Vec::new() },
        }
    }

    pub fn is_empty(&self) -> bool {
        self.wild.is_empty() && self.stuck.is_empty()
    }

    pub fn has(&self, step: usize) -> bool {
        [&self.wild, &self.stuck].iter().any(|rows| rows.binary_search(&step).is_ok())
    }

    /// Marks their values as missing.
    pub fn blank(&self, series: &mut Series) {
        series.rows_mut().enumerate().filter(|(step, _)| self.has(*step)).for_each(|(_, row)| row.fill(f64::NAN));
    }

    pub fn warnings(&self, series: &Series) -> Vec<Warning> {
        let warning = |code, rows: &[usize], what: &str| {
            let stretch = |run: &[usize]| match run {
                [first, .., last] => format!("{} to {}", series.time(*first), series.time(*last)),
                _ => series.time(run[0]),
            };
            let stretches = Vec::from_iter(rows.chunk_by(|a, b| a + 1 == *b).map(stretch));
            let message = format!("The fit leaves out rows {what}, {} in all: {}.", rows.len(), list_names(&stretches));
            (!rows.is_empty()).then(|| Warning::new(code, message))
        };
        let wild = warning("wild-rows", &self.wild, "in which most variables lie far outside their usual range");
        wild.into_iter().chain(warning("stuck-rows", &self.stuck, "that only repeat the row before")).collect()
    }
}

fn wild_rows(series: &Series) -> Vec<usize> {
    // A variable that mostly has one value, such as rain, has no usual range and no say.
    let usual = |variable: usize| {
        let sampled = series.column(variable).step_by(series.steps().div_ceil(MEDIAN_SAMPLE).max(1));
        let mut values = Vec::from_iter(sampled.filter(|value| !value.is_nan()));
        let centre = median(&mut values);
        values.iter_mut().for_each(|value| *value = (*value - centre).abs());
        Some((variable, centre, MAD_TO_SD * median(&mut values))).filter(|usual| usual.2 > 0.0)
    };
    let ranges: Vec<_> = (0..series.names().len()).into_par_iter().filter_map(usual).collect();
    let beyond = |deviations: f64| {
        let is_beyond = |&step: &usize| {
            let is_far = |&&(variable, centre, sd): &&(usize, f64, f64)| {
                (series.row(step)[variable] - centre).abs() > deviations * sd
            };
            let far = ranges.iter().filter(is_far).count();
            far >= 2 && 2 * far > ranges.len()
        };
        Vec::from_iter((0..series.steps()).filter(is_beyond))
    };
    // A flood or a crash comes with more rows that are half as extreme. It is no fault, and tells much about the system.
    let wild = beyond(WILD);
    if wild.is_empty() || beyond(0.5 * WILD).len() >= 2 * wild.len() { Vec::new() } else { wild }
}

fn stuck_rows(series: &Series) -> Vec<usize> {
    let pairs = |step: usize| {
        series.row(step - 1).iter().zip(series.row(step)).enumerate().filter(|(_, (a, b))| !a.is_nan() && !b.is_nan())
    };
    let following = (1..series.steps()).filter(|&step| series.follows_on(step - 1, step));
    let (mut repeated, moving): (Vec<_>, Vec<_>) = following.partition(|&step| pairs(step).all(|(_, (a, b))| a == b));
    if repeated.is_empty() {
        return repeated;
    }
    let mut repeats = vec![0.0; series.names().len()];
    moving.iter().flat_map(|&step| pairs(step)).for_each(|(variable, (a, b))| repeats[variable] += f64::from(a == b));
    let is_telling = |variable: usize| repeats[variable] < RARELY * moving.len() as f64;
    repeated.retain(|&step| pairs(step).filter(|&(variable, _)| is_telling(variable)).count() >= 2);
    repeated
}
