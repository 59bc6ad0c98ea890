//! Sums of products of features and targets, gathered a few windows at a time.

use crate::forecast::features::{Habits, Layout};
use crate::forecast::panel::{Panel, spread};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, Par, Scale};

/// Neighbouring windows are nearly the same, so more than this many of one variable add little.
const MAX_WINDOWS: usize = 12_000;
const CHUNK: usize = 256;

/// How much a window counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weighing {
    /// All alike.
    Even,
    /// Alike, except for wild ones, which would otherwise decide everything.
    Tame,
    /// Also inversely to its deviation: halfway to fitting windows that are scaled to unit variance.
    Scaled,
}

#[derive(Clone)]
pub(super) struct Sums {
    /// Only its lower triangle is filled.
    among: Mat<f32>,
    /// Features by steps.
    pub with_targets: Mat<f32>,
    /// For each step.
    pub squares: Vec<f64>,
}

impl Sums {
    pub fn new(
        panel: &Panel,
        layout: &Layout,
        (variable, habits): (usize, &Habits),
        origins: &[usize],
        weighing: Weighing,
    ) -> Sums {
        let (width, horizon) = (layout.width(), layout.horizon);
        let mut sums = Sums {
            among: Mat::zeros(width, width),
            with_targets: Mat::zeros(width, horizon),
            squares: vec![0.0; horizon],
        };
        let chosen = spread(origins, MAX_WINDOWS);
        for chunk in chosen.chunks(CHUNK) {
            let (mut windows, mut targets) =
                (layout.windows(panel, variable, habits, chunk), Mat::zeros(horizon, chunk.len()));
            for (at, &origin) in chunk.iter().enumerate() {
                let (scale, steps) = (windows.scales[at], origin..origin + horizon);
                let present = 1.0
                    - steps.clone().filter(|&step| panel.is_missing(variable, step)).count() as f64 / horizon as f64;
                let weight = match weighing {
                    _ if present < 0.5 => 0.0,
                    Weighing::Even => 1.0,
                    Weighing::Tame => (habits.wild / scale).min(1.0).powi(2),
                    Weighing::Scaled => (habits.wild / scale).min(1.0) * habits.scale / scale,
                };
                let root = (weight * origins.len() as f64 / chosen.len() as f64).sqrt();
                windows.features.col_as_slice_mut(at).iter_mut().for_each(|feature| *feature *= root as f32);
                let values = panel.bridged(variable)[steps].iter().map(|value| root * (value - windows.means[at]));
                for ((target, square), value) in
                    targets.col_as_slice_mut(at).iter_mut().zip(&mut sums.squares).zip(values)
                {
                    (*target, *square) = (value as f32, *square + value * value);
                }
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
        self.squares.iter_mut().zip(&other.squares).for_each(|(sum, square)| *sum += square);
        self
    }

    pub fn among(&self, a: usize, b: usize) -> f64 {
        f64::from(self.among[(a.max(b), a.min(b))])
    }

    /// For judging weights at some of the steps.
    pub fn judge(&self, steps: &[usize]) -> Judge {
        let width = self.among.nrows();
        Judge {
            among: Mat::from_fn(width, width, |a, b| self.among(a, b)),
            with_targets: Mat::from_fn(width, steps.len(), |row, at| f64::from(self.with_targets[(row, steps[at])])),
            squares: steps.iter().map(|&step| self.squares[step]).sum(),
        }
    }
}

pub(super) struct Judge {
    among: Mat<f64>,
    with_targets: Mat<f64>,
    squares: f64,
}

impl Judge {
    /// The sums of products of the errors of several forecasts, each given as weights of features by steps.
    pub fn errors(&self, weights: &[Mat<f64>]) -> Mat<f64> {
        let dot =
            |a: &Mat<f64>, b: &Mat<f64>| a.col_iter().zip(b.col_iter()).map(|(a, b)| a.transpose() * b).sum::<f64>();
        let pulls = Vec::from_iter(weights.iter().map(|weights| &self.among * weights));
        let hits = Vec::from_iter(weights.iter().map(|weights| dot(weights, &self.with_targets)));
        let errors = Mat::from_fn(weights.len(), weights.len(), |a, b| {
            self.squares - hits[a] - hits[b] + dot(&weights[a], &pulls[b])
        });
        // Rounding may take a perfect forecast's error below zero, which would rank it last.
        let shortfall = -errors.diagonal().column_vector().min().unwrap_or(0.0).min(0.0);
        errors + Mat::<f64>::identity(weights.len(), weights.len()) * Scale(shortfall + 1e-6 * self.squares + 1e-12)
    }
}
