//! SLCD: sparse linear structure in a table. Some columns are uncorrelated roots, and each of the others is a
//! combination of a few of them.

mod exchange;
mod identities;
mod layers;
mod row;
pub mod smoothed;
mod solution;
pub mod study;
mod verdict;

pub use solution::{Descent, Identity, Solution};
pub use verdict::Verdict;

use crate::base::random::Rng;
use crate::base::{Error, Progress, Result};
use crate::data::Moments;
use exchange::Clashes;
use layers::Layers;
use row::{EXACT, MAX_PARENTS, Scoring};
use smoothed::Smoothing;
use std::borrow::Cow;
use verdict::{Judgement, judge};

/// The ways to find the structure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    /// A search over sets of roots, with nothing to tune
    #[default]
    Exchange,
    /// The paper's objective, annealed from the identity with an L1 term added
    SmoothedRank,
    /// The paper's Algorithm 1 as printed, for research: it often fails
    Published,
}

/// The settings of a solve.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Slcd {
    /// How to solve.
    pub solver: Solver,
    /// τ, the most parents of a column, up to 12: by default 12, or 2 as published, and at most a quarter of the rows.
    pub tau: Option<usize>,
    /// The same seed gives the same bits, on any number of threads.
    pub seed: u64,
    /// Not for [`Solver::Exchange`].
    pub smoothing: Smoothing,
}

impl Slcd {
    /// Finds the structure, and judges whether the model fits at all.
    pub fn solve(&self, moments: &Moments, progress: Progress) -> Result<Solution> {
        let varying = Vec::from_iter((0..moments.sd().len()).filter(|&column| moments.sd()[column] > 0.0));
        Error::require(!varying.is_empty(), || "there is nothing to fit: every column is constant".into())?;
        let correlation = match moments.correlation() {
            all if all.nrows() == varying.len() => Cow::Borrowed(all),
            all => Cow::Owned(faer::Mat::from_fn(varying.len(), varying.len(), |i, j| all[(varying[i], varying[j])])),
        };
        let scoring = Scoring {
            correlation: &correlation,
            rows: moments.rows(),
            floor: EXACT,
            tau: self.check(varying.len(), moments.rows())?,
        };

        let (rng, progress) = (&mut Rng::new(self.seed), progress.doing("solving"));
        let (layers, descent) = match self.solver {
            Solver::Exchange => (exchange::solve(scoring, rng).0, None),
            Solver::SmoothedRank => self
                .smoothing
                .smoothed_rank(scoring, rng, progress)
                .map(|((layers, _), descent)| (layers, Some(descent)))?,
            Solver::Published => {
                self.smoothing.published(scoring, rng, progress).map(|(layers, descent)| (layers, Some(descent)))?
            }
        };
        let first = (judge(scoring, &layers), layers);
        let (judgement, layers) =
            if self.solver == Solver::Published { first } else { self.allow_for_noise(scoring, first, rng) };
        let identities = if judgement.verdict == Verdict::Misfit {
            identities::search(scoring, &layers)
        } else {
            identities::of_solution(&layers)
        };
        progress.report(1.0)?;
        Ok(solution::Findings { moments, varying: &varying, scoring, layers, judgement, identities, descent }
            .into_solution())
    }

    /// Returns τ.
    fn check(&self, columns: usize, rows: usize) -> Result<usize> {
        match self.solver {
            Solver::Exchange => Error::require(self.smoothing == Smoothing::default(), || {
                "the exchange solver has none of the paper's settings but tau".into()
            })?,
            _ => self.smoothing.check(columns)?,
        }
        let most = MAX_PARENTS.min(rows / 4);
        let tau = self.tau.unwrap_or(if self.solver == Solver::Published { 2 } else { most });
        Error::require((1..=most).contains(&tau), || {
            format!("with {rows} rows tau must be from 1 to {most}, not {tau}")
        })?;
        Ok(tau)
    }

    /// With noise on the roots, a row gains by taking parents that only carry that noise, and wrong roots can win. A
    /// second search, in which nothing is gained below the level of the noise, is kept if it does better by that measure.
    fn allow_for_noise(
        &self,
        scoring: Scoring,
        (judgement, layers): (Judgement, Layers),
        rng: &mut Rng,
    ) -> (Judgement, Layers) {
        let mut variances = Vec::from_iter(layers.dependents().map(|column| layers.rows[column].variance));
        variances.sort_by(f64::total_cmp);
        let floor = variances.get(variances.len() * 9 / 10).map_or(0.0, |typical| (8.0 * typical).min(0.3));
        if !matches!(judgement.verdict, Verdict::MeasurementNoise | Verdict::Misfit)
            || floor <= EXACT
            || !self.smoothing.finish
        {
            return (judgement, layers);
        }
        let (coarse, clashes) = (Scoring { floor, ..scoring }, Clashes::new(scoring));
        let mut best = exchange::from_roots(coarse, &clashes, &Vec::from_iter(layers.roots()), true);
        if self.solver == Solver::Exchange {
            best = [best, exchange::solve(coarse, rng)]
                .into_iter()
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .expect("there are two");
        }
        let (refitted, _) = exchange::from_roots(scoring, &clashes, &Vec::from_iter(best.0.roots()), false);
        match judge(scoring, &refitted) {
            Judgement { verdict: Verdict::Misfit | Verdict::Empty, .. } => (judgement, layers),
            better => (better, refitted),
        }
    }
}
