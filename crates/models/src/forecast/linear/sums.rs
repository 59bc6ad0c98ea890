//! Sums of products of features and targets, gathered a few windows at a time.

use crate::forecast::features::{Habits, swing};
use crate::forecast::panel::{Panel, spread};
use crate::forecast::plan::Plan;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, Par};

/// Neighbouring windows are nearly the same, so more than this many training windows of one variable add little.
const MAX_WINDOWS: usize = 16_000;
const CHUNK: usize = 256;

#[derive(Clone)]
pub(super) struct Sums {
    /// Only its lower triangle is filled.
    among: Mat<f32>,
    /// Features by steps.
    pub with_targets: Mat<f32>,
}

impl Sums {
    /// Without `weighs`, all windows have the same weight. With it, the weight is the inverse of the window's standard
    /// deviation, which is halfway to standardising each window. Outlying windows, and those that a rare change
    /// followed, get less still.
    pub fn new(
        panel: &Panel,
        Plan { layout, training, .. }: &Plan,
        (variable, habits): (usize, &Habits),
        origins: &[usize],
        weighs: bool,
    ) -> Sums {
        let (width, horizon) = (layout.width(), layout.horizon);
        let mut sums = Sums { among: Mat::zeros(width, width), with_targets: Mat::zeros(width, horizon) };
        let chosen = spread(origins, (origins.len() * MAX_WINDOWS).div_ceil(training.len()).min(MAX_WINDOWS));
        for chunk in chosen.chunks(CHUNK) {
            let (mut windows, mut targets) =
                (layout.windows(panel, variable, habits, chunk), Mat::zeros(horizon, chunk.len()));
            for (at, &origin) in chunk.iter().enumerate() {
                let (scale, steps) = (windows.scales[at], origin..origin + horizon);
                let present = 1.0
                    - steps.clone().filter(|&step| panel.is_missing(variable, step)).count() as f64 / horizon as f64;
                let (values, level) = (&panel.bridged(variable)[steps], windows.means[at]);
                let weight = match weighs {
                    _ if present < 0.5 => 0.0,
                    false => 1.0,
                    true => {
                        (habits.wild / scale).min(1.0) * habits.scale / scale
                            * (habits.swing / swing(values, level)).min(1.0)
                    }
                };
                let root = (weight * origins.len() as f64 / chosen.len() as f64).sqrt();
                windows.features.col_as_slice_mut(at).iter_mut().for_each(|feature| *feature *= root as f32);
                let targets = targets.col_as_slice_mut(at).iter_mut().zip(values);
                targets.for_each(|(target, value)| *target = (root * (value - level)) as f32);
            }
            let (features, whole) = (&windows.features, BlockStructure::Rectangular);
            let (lower, flipped) = (BlockStructure::TriangularLower, features.transpose());
            triangular::matmul(&mut sums.among, lower, Accum::Add, features, whole, flipped, whole, 1.0, Par::Seq);
            matmul(&mut sums.with_targets, Accum::Add, features, targets.transpose(), 1.0, Par::Seq);
        }
        sums
    }

    pub fn plus(mut self, other: &Sums) -> Sums {
        self.among += &other.among;
        self.with_targets += &other.with_targets;
        self
    }

    pub fn among(&self, a: usize, b: usize) -> f64 {
        f64::from(self.among[(a.max(b), a.min(b))])
    }
}
