//! The rows that the systems of the joint path are fitted to, less each variable's calendar cycles.

use crate::forecast::cycles::{Harmonic, Phases};
use crate::forecast::features::Habits;
use crate::forecast::panel::Panel;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::sequential::Times;
use hindcause_series::Series;

/// A system has few weights, so it reads only the latest rows: at most this many, and about this many values.
const MAX_ROWS: usize = 8000;
const MAX_VALUES: usize = 4_000_000;
/// However many variables there are, it reads this many rows if it has them.
const MIN_ROWS: usize = 500;

/// The usual cycles of all variables.
pub(in crate::forecast) struct Cycles<'a> {
    harmonics: &'a [Harmonic],
    /// The weights of each harmonic's cosine and sine, by variables.
    weights: Mat<f64>,
}

impl<'a> Cycles<'a> {
    pub fn new(harmonics: &'a [Harmonic], habits: &[Habits]) -> Self {
        let weight = |part: usize, variable: usize| habits[variable].sizes[part / 2][part % 2] * [1.0, -1.0][part % 2];
        Cycles { harmonics, weights: Mat::from_fn(2 * harmonics.len(), habits.len(), weight) }
    }

    /// As rows by variables.
    pub fn at(&self, phases: &Phases, rows: &[usize]) -> Mat<f64> {
        let mut waves = Mat::<f64>::zeros(self.weights.nrows(), rows.len());
        for (at, &row) in rows.iter().enumerate() {
            let parts = phases.waves(self.harmonics, row).flat_map(|wave| [wave.re, wave.im]);
            waves.col_as_slice_mut(at).iter_mut().zip(parts).for_each(|(entry, part)| *entry = part);
        }
        waves.transpose().times(&self.weights)
    }
}

pub(super) struct Sample {
    /// Rows by variables, with NaN for a missing value.
    pub values: Mat<f64>,
    /// The rows that do not follow on from the one before.
    pub seams: Vec<usize>,
}

impl Sample {
    /// From the latest of these rows, which are in order of time.
    pub fn new(panel: &Panel, cycles: &Cycles, rows: &[usize]) -> Sample {
        let most = (MAX_VALUES / panel.variables()).clamp(MIN_ROWS, MAX_ROWS);
        let mut rows = rows[rows.len().saturating_sub(most)..].to_vec();
        rows.sort_unstable();
        let usual = cycles.at(&panel.phases, &rows);
        let departure = |at: usize, variable: usize| match panel.is_missing(variable, rows[at]) {
            true => f64::NAN,
            false => panel.bridged(variable)[rows[at]] - usual[(at, variable)],
        };
        let is_seam = |&at: &usize| rows[at] != rows[at - 1] + 1 || panel.ahead(rows[at]) == 0;
        Sample {
            values: Mat::from_fn(rows.len(), panel.variables(), departure),
            seams: (1..rows.len()).filter(is_seam).collect(),
        }
    }

    /// Its last rows, with the variables' numbers as their names.
    pub fn as_series(&self, rows: usize) -> Result<Series> {
        let first = self.values.nrows().saturating_sub(rows);
        let values = self.values.row_iter().skip(first).flat_map(|row| row.iter().copied()).collect();
        let names = (0..self.values.ncols()).map(|variable| variable.to_string()).collect();
        let seams = self.seams.iter().filter(|&&seam| seam > first).map(|seam| seam - first).collect();
        Series::new(names, values)?.with_seams(seams)
    }
}
