//! The errors of weights on windows that they were not fitted to.

use crate::forecast::features::{Habits, Layout};
use crate::forecast::panel::{Panel, spread};
use faer::Mat;
use hindcause_engine::linalg::sequential::Times;

/// About so many values of one variable are judged in one fold, in at most so many windows.
const VALUES: usize = 16_000;
const MAX_WINDOWS: usize = 4000;

/// Some windows of one variable.
pub(super) struct Judge {
    /// Features by windows.
    features: Mat<f32>,
    /// Judged steps by windows: the departures from the window's mean, and the root of how much each counts.
    targets: Mat<f32>,
    roots: Mat<f32>,
}

impl Judge {
    /// All windows count alike, except for wild ones, which would otherwise decide everything.
    pub fn new(
        panel: &Panel,
        layout: &Layout,
        (variable, habits): (usize, &Habits),
        origins: &[usize],
        steps: &[usize],
    ) -> Judge {
        let chosen = spread(origins, MAX_WINDOWS.min(VALUES / steps.len()));
        let (windows, stands_for) =
            (layout.windows(panel, variable, habits, &chosen), origins.len() as f64 / chosen.len() as f64);
        let targets = Mat::from_fn(steps.len(), chosen.len(), |step, at| {
            (panel.bridged(variable)[chosen[at] + steps[step]] - windows.means[at]) as f32
        });
        let roots = Mat::from_fn(steps.len(), chosen.len(), |step, at| {
            let is_there = !panel.is_missing(variable, chosen[at] + steps[step]);
            (f64::from(is_there) * (habits.wild / windows.scales[at]).min(1.0) * stands_for.sqrt()) as f32
        });
        Judge { features: windows.features, targets, roots }
    }

    /// The sums of products of the errors of several forecasts, each given as weights of features by steps.
    pub fn errors(&self, weights: &[Mat<f32>]) -> Mat<f64> {
        let mut errors = Mat::<f64>::zeros(self.targets.nrows() * self.targets.ncols(), weights.len());
        for (at, weights) in weights.iter().enumerate() {
            let mut misses = weights.transpose().times(&self.features) - &self.targets;
            faer::zip!(&mut misses, &self.roots).for_each(|faer::unzip!(miss, root)| *miss *= root);
            let misses = (0..misses.ncols()).flat_map(|window| misses.col_as_slice(window));
            errors.col_as_slice_mut(at).iter_mut().zip(misses).for_each(|(error, &miss)| *error = f64::from(miss));
        }
        // So that a perfect forecast has an error to divide by.
        errors.transpose().times(&errors) + Mat::<f64>::identity(weights.len(), weights.len()) * faer::Scale(1e-9)
    }
}
