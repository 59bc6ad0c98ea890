//! One ridge regression, on one look-back.

use super::sums::Sums;
use crate::forecast::features::{Layout, mean};
use faer::Mat;
use hindcause_engine::base::{Error, Result};
use hindcause_engine::linalg::dense::solve_in_place;
use std::ops::Range;

pub(super) const STRENGTHS: [f64; 10] = [1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 5.0, 100.0];
/// Distant lags are less informative than recent ones, so the ridge penalty grows with this power of the lag.
const AGEING: f64 = 0.75;
/// The penalty on a feature that is no lag, over that on a lag, times the root of the look-back.
const LONE: f64 = 4.0;

/// What an expert reads beside its lags.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    /// The baseline's three, which penalise all lags alike and the rest not at all.
    Nothing,
    Deviation,
    DeviationAndConstant,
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
    width: usize,
    /// The penalty on each weight, over that on a typical lag.
    penalties: Vec<f64>,
}

/// Its normal equations, for some of the steps.
pub(super) struct Equations {
    /// Only its lower triangle is filled.
    among: Mat<f64>,
    with_targets: Mat<f64>,
    /// The penalty on each weight, for a strength of 1.
    penalties: Vec<f64>,
}

impl Expert {
    pub fn new(layout: &Layout, rung: usize, reads: Reads) -> Expert {
        let (rows, is_plain) = (layout.lookbacks[rung], !matches!(reads, Reads::Seasons | Reads::Level));
        let groups = Vec::from_iter(layout.lag_groups().take_while(|lags| lags.end <= rows));
        let others = match reads {
            Reads::Nothing => Vec::new(),
            Reads::Deviation => vec![layout.seasonal().start],
            Reads::DeviationAndConstant => vec![layout.seasonal().start, layout.one()],
            Reads::Seasons => layout.seasonal().collect(),
            Reads::Level => layout.seasonal().chain([layout.level(rung), layout.one()]).collect(),
        };
        // A pattern in the lags can spread its weight over all of them, so the lone features are penalised less.
        let (power, lone) = if is_plain { (0.0, 0.0) } else { (AGEING, LONE / (rows as f64).sqrt()) };
        let ages = Vec::from_iter((1..=rows).map(|age| power * (age as f64).ln()));
        let typical = mean(&ages);
        // The weight on the mean of several lags is shared out among them.
        let of_group = |lags: &Range<usize>| (mean(&ages[lags.clone()]) - typical).exp() / lags.len() as f64;
        let (lags, penalties) =
            (groups.len(), groups.iter().map(of_group).chain(others.iter().map(|_| lone)).collect());
        let (features, shift, width) = ((0..lags).chain(others).collect(), layout.shift(rung), layout.width());
        Expert { rung, features, lags, shift, width, penalties }
    }

    pub fn zeros(&self, steps: usize) -> Mat<f64> {
        Mat::zeros(self.features.len(), steps)
    }

    /// The sums are centred on the mean of the longest look-back. Moving that to its own is a change of rank one.
    pub fn equations(&self, sums: &Sums, steps: &[usize]) -> Equations {
        let (size, own) = (self.features.len(), sums.among(self.shift, self.shift));
        let moved = |at: usize| f64::from(at < self.lags);
        let with_shift = Vec::from_iter(self.features.iter().map(|&feature| sums.among(feature, self.shift)));
        let mut among = Mat::zeros(size, size);
        for (j, &feature) in self.features.iter().enumerate() {
            for (i, entry) in among.col_as_slice_mut(j).iter_mut().enumerate().skip(j) {
                *entry = sums.among(self.features[i], feature)
                    - moved(i) * with_shift[j]
                    - moved(j) * (with_shift[i] - moved(i) * own);
            }
        }
        let with_targets = Mat::from_fn(size, steps.len(), |i, at| {
            let with_target = |feature: usize| f64::from(sums.with_targets[(feature, steps[at])]);
            with_target(self.features[i]) - with_shift[i] - moved(i) * (with_target(self.shift) - own)
        });
        let unit = (0..self.lags).map(|lag| among[(lag, lag)]).sum::<f64>() / self.lags as f64 + 1e-3;
        // Unpenalised features can be collinear, as a constant and the standard deviation of a steady wave are.
        let penalty =
            |(at, &share): (usize, &f64)| if share > 0.0 { unit * share } else { 1e-4 * among[(at, at)] + 1e-9 };
        let penalties = self.penalties.iter().enumerate().map(penalty).collect();
        Equations { among, with_targets, penalties }
    }

    /// Its weights as weights of all the features.
    pub fn widen(&self, weights: &Mat<f64>) -> Mat<f32> {
        let mut all = Mat::zeros(self.width, weights.ncols());
        for step in 0..weights.ncols() {
            let (all, own) = (all.col_as_slice_mut(step), weights.col_as_slice(step));
            self.features.iter().zip(own).for_each(|(&feature, &weight)| all[feature] = weight as f32);
            all[self.shift] = (1.0 - own[..self.lags].iter().sum::<f64>()) as f32;
        }
        all
    }
}

impl Equations {
    /// The weights under a penalty of this strength on their distance from `prior`.
    pub fn solve(&self, prior: &Mat<f64>, strength: f64) -> Result<Mat<f64>> {
        let (size, mut right) = (self.penalties.len(), self.with_targets.clone());
        let mut among = Mat::zeros(size, size);
        (0..size).for_each(|at| among.col_as_slice_mut(at)[at..].copy_from_slice(&self.among.col_as_slice(at)[at..]));
        for (at, penalty) in self.penalties.iter().map(|penalty| strength * penalty).enumerate() {
            among[(at, at)] += penalty;
            (0..right.ncols()).for_each(|step| right[(at, step)] += penalty * prior[(at, step)]);
        }
        solve_in_place(among, right)
    }

    /// Solves with the weakest penalty, from this one on, for which the Cholesky factorisation succeeds.
    pub fn solve_from(&self, prior: &Mat<f64>, first: usize) -> Result<Mat<f64>> {
        let solved = STRENGTHS[first..].iter().find_map(|&strength| self.solve(prior, strength).ok());
        solved.ok_or_else(|| Error::Numerical("a regression of the linear path could not be solved".into()))
    }
}
