//! Seeded starts, of which the first with the least rank is kept.

use super::Start;
use crate::slcd::exchange::Clashes;
use crate::slcd::fitter::Scoring;
use crate::slcd::persistence::Persistence;
use crate::slcd::row::EXACT;
use crate::slcd::{Slcd, Solver};
use faer::Mat;
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::work::{self, Kind, Work};
use hindcause_engine::base::{Progress, Result};
use hindcause_engine::linalg::dense::by_columns;
use rayon::prelude::*;
use std::ops::Range;

pub(in crate::slcd) fn best_start(
    settings: &Slcd,
    scoring: Scoring,
    clashes: &Clashes,
    progress: Progress,
) -> Result<Start> {
    let count = settings.smoothing.restarts.unwrap_or(match settings.solver {
        Solver::Published => 10,
        _ if scoring.columns() <= 20 => 4,
        _ => 1,
    });
    let Scoring { correlation, rows, persistence, tau, .. } = scoring;
    let describe = || Starts {
        settings: settings.clone(),
        correlation: correlation.clone(),
        rows,
        persistence: persistence.cloned(),
        tau,
    };
    let bests = work::share(count, progress, describe, |all| best_of(settings, scoring, clashes, all, progress))?;
    Ok(bests.into_iter().reduce(better).expect("there is at least one start"))
}

fn better(first: Start, second: Start) -> Start {
    if second.rank.total_cmp(&first.rank).is_lt() { second } else { first }
}

fn best_of(
    settings: &Slcd,
    scoring: Scoring,
    clashes: &Clashes,
    starts: Range<usize>,
    progress: Progress,
) -> Result<Start> {
    let run = |start: usize| {
        let rng = &mut Rng::new(settings.seed).nth_split(start);
        match settings.solver {
            Solver::Published => settings.smoothing.published(scoring, rng, progress),
            _ => settings.smoothing.smoothed_rank(scoring, clashes, start, rng, progress),
        }
    };
    let best = starts.into_par_iter().map(run).try_reduce_with(|first, second| Ok(better(first, second)));
    best.expect("there is at least one start")
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Starts {
    settings: Slcd,
    #[serde(with = "by_columns")]
    correlation: Mat<f64>,
    rows: usize,
    persistence: Option<Persistence>,
    tau: usize,
}

impl Work for Starts {
    const KIND: Kind = Kind::SlcdStarts;
    type Outcome = Start;

    fn run(&self, starts: Range<usize>, progress: Progress) -> Result<Start> {
        let scoring = Scoring {
            correlation: &self.correlation,
            rows: self.rows,
            persistence: self.persistence.as_ref(),
            floor: EXACT,
            tau: self.tau,
        };
        best_of(&self.settings, scoring, &Clashes::new(scoring), starts, progress)
    }
}
