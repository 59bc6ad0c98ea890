//! SLCD: sparse linear structure in a table. Some columns are uncorrelated roots, and each of the others is a
//! combination of a few of them.

mod exchange;
mod fitter;
mod identities;
mod layers;
mod persistence;
mod refine;
mod row;
mod settings;
pub mod smoothed;
mod solution;
mod verdict;

pub use settings::Slcd;
pub use settings::Solver;
pub use solution::{Descent, Identity, Solution};
pub use verdict::Verdict;

use exchange::Clashes;
use fitter::Scoring;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::{Error, Progress, Result};
use hindcause_series::Moments;
use persistence::Persistence;
use refine::refine;
use row::{EXACT, MAX_PARENTS};
use smoothed::Smoothing;
use std::borrow::Cow;
use verdict::judge;

impl Slcd {
    /// Finds the structure, and judges whether the model fits at all.
    pub fn solve(&self, moments: &Moments, progress: Progress) -> Result<Solution> {
        let varying = Vec::from_iter((0..moments.sd().len()).filter(|&column| moments.sd()[column] > 0.0));
        Error::require(!varying.is_empty(), || "there is nothing to fit: every column is constant".into())?;
        let correlation = match moments.correlation() {
            all if all.nrows() == varying.len() => Cow::Borrowed(all),
            all => Cow::Owned(faer::Mat::from_fn(varying.len(), varying.len(), |i, j| all[(varying[i], varying[j])])),
        };
        let persistence = Persistence::of(moments, &varying);
        let scoring = Scoring {
            correlation: &correlation,
            rows: moments.rows(),
            persistence: persistence.as_ref(),
            floor: EXACT,
            tau: self.check(varying.len(), moments.rows())?,
        };

        let (rng, progress, clashes) = (&mut Rng::new(self.seed), progress.doing("solving"), &Clashes::new(scoring));
        let (layers, descent) = match self.solver {
            Solver::Exchange => (exchange::solve(scoring, clashes, rng).0, None),
            Solver::SmoothedRank | Solver::Published => {
                let best = smoothed::best_start(self, scoring, clashes, progress)?;
                (best.layers, Some(best.descent))
            }
        };
        let (judgement, layers) = match self.solver {
            Solver::Exchange => refine(scoring, clashes, layers, Some(rng)),
            Solver::SmoothedRank if self.smoothing.finish => refine(scoring, clashes, layers, None),
            _ => (judge(scoring, &layers), layers),
        };
        let identities = if judgement.verdict == Verdict::Exact {
            identities::of_solution(&layers)
        } else {
            identities::search(scoring, &layers)
        };
        let judgement = judgement.given_identities(&layers, &identities);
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
}
