//! A square root for positive variables that vary more where they are higher, such as counts that grow.
//!
//! After it their seasons and their errors are about as large at every level, so what was fitted still holds once they
//! have outgrown it.

use hindcause_series::Column;

/// A variable is transformed if its changes between steps, relative to their usual size, are smaller by this share on
/// the logarithmic scale.
const EVIDENCE: f64 = 0.15;
/// This share of the mean is added before the logarithm is taken.
const OFFSET: f64 = 0.05;
/// A variable is not transformed if more than one row in this many is zero, since its zeros are then a state of their
/// own, as dry days are.
const ZEROS: usize = 100;

/// It acts on standardised values, and near their mean it leaves them as they are.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct RootTransform {
    /// The variable's mean, in its deviations.
    mean: f64,
}

impl RootTransform {
    /// From the standardised values of the training rows, and the pairs of them that follow one another.
    pub fn of(column: &Column, values: &[f64], steps: impl Iterator<Item = [f64; 2]>) -> Option<RootTransform> {
        let mean = column.mean / column.sd;
        let (ratio, rounding) = (|value: f64| 1.0 + value / mean, 1e-9);
        let zeros = values.iter().filter(|&&value| ratio(value) < rounding).count();
        if mean <= 0.0 || zeros > values.len() / ZEROS || values.iter().any(|&value| ratio(value) < -rounding) {
            return None;
        }
        let log = |value: f64| (ratio(value) + OFFSET).ln();
        let (plain, logged) = steps.fold((0.0, 0.0), |(plain, logged), [from, to]| {
            (plain + (to - from).abs() / mean, logged + (log(to) - log(from)).abs())
        });
        let level = values.iter().map(|&value| log(value)).sum::<f64>() / values.len() as f64;
        ((plain / logged).ln() - level > EVIDENCE).then_some(RootTransform { mean })
    }

    pub fn apply(self, value: f64) -> f64 {
        let ratio = 1.0 + value / self.mean;
        2.0 * self.mean * (ratio.abs().sqrt().copysign(ratio) - 1.0)
    }

    /// The mean of values that, when transformed, have this mean and this variance. It is never below the variable's zero.
    pub fn undo(self, value: f64, variance: f64) -> f64 {
        let root = (1.0 + 0.5 * value / self.mean).max(0.0);
        self.mean * (root * root - 1.0) + 0.25 * variance / self.mean
    }

    /// Whether a fit could have it, which one from a damaged file may not.
    #[cfg(feature = "files")]
    pub fn is_possible(&self) -> bool {
        self.mean > 0.0
    }
}
