//! One ridge regression, on one look-back.

use super::sums::Sums;
use crate::base::Result;
use crate::forecast::features::Layout;
use crate::linalg::dense::solve;
use faer::Mat;

/// The penalty on a feature that is no lag, over that on a lag, times the root of the look-back.
const LONE: f64 = 4.0;

/// What an expert reads beside its lags.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    Nothing,
    /// The window's deviation and the calendar.
    Seasons,
    /// Those and its level, so that it can return to the long-term mean.
    Level,
}

pub(super) struct Expert {
    pub rung: usize,
    /// Which features it reads, the first `lags` of them less the mean of those.
    features: Vec<usize>,
    lags: usize,
    shift: usize,
}

/// Its normal equations, for some of the steps.
pub(super) struct Equations {
    among: Mat<f64>,
    with_targets: Mat<f64>,
    /// The penalty on each weight, for a strength of 1.
    penalties: Vec<f64>,
}

impl Expert {
    pub fn new(layout: &Layout, rung: usize, reads: Reads) -> Expert {
        let (lags, seasonal) = (layout.lookbacks[rung], layout.seasonal().filter(|_| reads != Reads::Nothing));
        let level = [layout.level(rung), layout.one()].into_iter().filter(|_| reads == Reads::Level);
        Expert { rung, features: (0..lags).chain(seasonal).chain(level).collect(), lags, shift: layout.shift(rung) }
    }

    pub fn zeros(&self, steps: usize) -> Mat<f64> {
        Mat::zeros(self.features.len(), steps)
    }

    /// The sums are centred on the mean of the longest look-back. Moving that to its own is a change of rank one.
    pub fn equations(&self, sums: &Sums, steps: &[usize]) -> Equations {
        let (size, own) = (self.features.len(), sums.among(self.shift, self.shift));
        let moved = |at: usize| f64::from(at < self.lags);
        let with_shift = Vec::from_iter(self.features.iter().map(|&feature| sums.among(feature, self.shift)));
        let among = Mat::from_fn(size, size, |i, j| {
            sums.among(self.features[i], self.features[j])
                - moved(i) * with_shift[j]
                - moved(j) * (with_shift[i] - moved(i) * own)
        });
        let with_targets = Mat::from_fn(size, steps.len(), |i, at| {
            let with_target = |feature: usize| f64::from(sums.with_targets[(feature, steps[at])]);
            with_target(self.features[i]) - with_shift[i] - moved(i) * (with_target(self.shift) - own)
        });
        // A pattern in the lags can spread its weight over all of them, so the lone features are penalised less.
        let unit = (0..self.lags).map(|lag| among[(lag, lag)]).sum::<f64>() / self.lags as f64 + 1e-3;
        let lone = unit * LONE / (self.lags as f64).sqrt();
        let penalties = (0..size).map(|at| if at < self.lags { unit } else { lone }).collect();
        Equations { among, with_targets, penalties }
    }

    /// Its weights as weights of all the features.
    pub fn widen(&self, weights: &Mat<f64>, width: usize) -> Mat<f64> {
        let mut all = Mat::zeros(width, weights.ncols());
        for step in 0..weights.ncols() {
            let (all, own) = (all.col_as_slice_mut(step), weights.col_as_slice(step));
            self.features.iter().zip(own).for_each(|(&feature, &weight)| all[feature] = weight);
            all[self.shift] = 1.0 - own[..self.lags].iter().sum::<f64>();
        }
        all
    }
}

impl Equations {
    /// The weights under a penalty of this strength on their distance from `prior`.
    pub fn solve(&self, prior: &Mat<f64>, strength: f64) -> Result<Mat<f64>> {
        let (mut among, mut right) = (self.among.clone(), self.with_targets.clone());
        for (at, penalty) in self.penalties.iter().map(|penalty| strength * penalty).enumerate() {
            among[(at, at)] += penalty;
            (0..right.ncols()).for_each(|step| right[(at, step)] += penalty * prior[(at, step)]);
        }
        solve(among.as_ref(), right.as_ref())
    }
}
