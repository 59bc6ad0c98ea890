//! The two solvers that descend on the paper's smoothed objective: ours, and Algorithm 1 as published.

mod lbfgs;
mod objective;
mod starts;

pub use objective::{Constraint, Evaluation, Objective, Terms};
pub(crate) use starts::Starts;
pub(super) use starts::best_start;

use super::exchange::{self, Clashes};
use super::fitter::{Fitter, Scoring};
use super::layers::Layers;
use super::row::{MAX_PARENTS, Row};
use faer::{Mat, MatRef};
use hindcause_engine::base::random::Rng;
use hindcause_engine::base::settings::{Settings, Value};
use hindcause_engine::base::{Error, Progress, Result};
use lbfgs::Lbfgs;

/// The stages of `smoothed-rank`: σ as a multiple of its last value, and the weight μ of the constraints.
const ANNEALING: [(f64, f64); 4] = [(10.0 / 3.0, 3.0), (7.0 / 3.0, 10.0), (5.0 / 3.0, 30.0), (1.0, 100.0)];
/// Each start holds about 25 matrices of this size.
const MAX_COLUMNS: usize = 2000;

/// The paper's settings. What is `None` has a default for each of the two solvers.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct Smoothing {
    /// σ of Eq. 12, the width of the smoothed count; smoothed-rank anneals down to it.
    #[setting]
    pub sigma: f64,
    /// λ of Eq. 13, the weight of the diagonal.
    #[setting(default = "1, or 5 as published")]
    pub lambda: Option<f64>,
    /// The most iterations of L-BFGS in each stage.
    #[setting]
    pub iterations: usize,
    /// M, the number of starts.
    #[setting(default = "4 up to 20 columns and else 1, or 10 as published")]
    pub restarts: Option<usize>,
    /// Keep the roots that smoothed-rank finds, without improving them by exchanges.
    ///
    /// That is the option `no-finish`, which sets this field to false.
    #[setting(name = "no-finish", kind = Kind::Switch, parse = |text| bool::parse(text.as_ref()).map(|on| !on))]
    pub finish: bool,
    /// As published: N, how often each start is solved and cut to τ entries a row.
    #[setting]
    pub rounds: usize,
    /// As published: ε₁ of Eq. 15, the tolerance on the reconstruction of each row of standardised columns.
    #[setting(name = "epsilon1", default = "0.001 n")]
    pub reconstruction_tolerance: Option<f64>,
    /// As published: ε₂ of Eq. 15, the tolerance on the induced correlations.
    #[setting(name = "epsilon2", default = "2 n² / m, twice the sampling error")]
    pub covariance_tolerance: Option<f64>,
}

impl Default for Smoothing {
    fn default() -> Smoothing {
        Smoothing {
            sigma: 0.3,
            lambda: None,
            iterations: 100,
            restarts: None,
            finish: true,
            rounds: 3,
            reconstruction_tolerance: None,
            covariance_tolerance: None,
        }
    }
}

/// Where a start ended.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Descent {
    #[serde(with = "hindcause_engine::linalg::dense::by_columns")]
    pub matrix: Mat<f64>,
    pub evaluation: Evaluation,
}

/// A start, with what was read from it.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Start {
    /// Lower is better.
    rank: f64,
    pub(super) layers: Layers,
    pub(super) descent: Descent,
}

impl Smoothing {
    pub(super) fn check(&self, columns: usize) -> Result<()> {
        Error::require(columns <= MAX_COLUMNS, || {
            format!("this solver takes at most {MAX_COLUMNS} columns, not {columns}")
        })?;
        Error::require((1e-3..=1e3).contains(&self.sigma), || {
            format!("sigma must be between 0.001 and 1000, not {}", self.sigma)
        })?;
        let weights = [self.lambda, self.reconstruction_tolerance, self.covariance_tolerance];
        Error::require(weights.iter().flatten().all(|value| (0.0..=1e9).contains(value)), || {
            "lambda and the tolerances must be between 0 and 1e9".into()
        })?;
        let counts = [self.iterations, self.rounds, self.restarts.unwrap_or(1)];
        Error::require(counts.iter().all(|count| (1..=100_000).contains(count)), || {
            "iterations, rounds and restarts must be from 1 to 100000".into()
        })
    }

    /// Anneals from the identity, or from a random change to it. Starts are ranked by the score of `exchange`.
    fn smoothed_rank(
        &self,
        scoring: Scoring,
        clashes: &Clashes,
        start: usize,
        rng: &mut Rng,
        progress: Progress,
    ) -> Result<Start> {
        let n = scoring.columns();
        let jitter = if start == 0 { 0.0 } else { 0.5 / (n as f64).sqrt() };
        let mut descender =
            Descender::new(scoring, self.iterations, |at| f64::from(at % (n + 1) == 0) + jitter * rng.normal());
        let mut terms =
            Terms { sigma: self.sigma, lambda: self.lambda.unwrap_or(1.0), beta: 1.0, constraints: Default::default() };
        for (stage, (widening, weight)) in ANNEALING.into_iter().enumerate() {
            progress.report(stage as f64 / ANNEALING.len() as f64)?;
            (terms.sigma, terms.constraints[0].multiplier, terms.constraints[1].multiplier) =
                (self.sigma * widening, weight / 2.0, weight / 4.0);
            descender.descend(&terms);
        }
        let descent = descender.here(&terms);
        let (layers, rank) = exchange::from_roots(scoring, clashes, &roots_of(descent.matrix.as_ref()), self.finish);
        Ok(Start { rank, layers, descent })
    }

    /// Algorithm 1: a random start, no added terms, Eq. 15's tolerances enforced by an augmented Lagrangian, and τ entries
    /// kept in each row. Results are ranked by the paper's J alone.
    fn published(&self, scoring: Scoring, rng: &mut Rng, progress: Progress) -> Result<Start> {
        let n = scoring.columns();
        let tolerances = [
            self.reconstruction_tolerance.unwrap_or(1e-3 * n as f64),
            self.covariance_tolerance.unwrap_or(2.0 * (n * n) as f64 / scoring.rows as f64),
        ];
        let (mut descender, mut best) =
            (Descender::new(scoring, self.iterations, |_| rng.normal() / (n as f64).sqrt()), None::<Descent>);
        for round in 0..self.rounds {
            progress.report(round as f64 / self.rounds as f64)?;
            let constraints = tolerances.map(|tolerance| Constraint { multiplier: 1.0, stiffness: 10.0, tolerance });
            let terms = descender.enforce(Terms {
                sigma: self.sigma,
                lambda: self.lambda.unwrap_or(5.0),
                beta: 0.0,
                constraints,
            });
            descender.keep_largest(scoring.tau);
            let found = descender.here(&terms);
            best = Some(best.filter(|best| best.evaluation.objective <= found.evaluation.objective).unwrap_or(found));
        }
        let descent = best.expect("there is at least one round");

        let (roots, mut fitter) = (roots_of(descent.matrix.as_ref()), Fitter::new(scoring));
        let row = |column: usize| match roots.contains(&column) {
            true => Row::ROOT,
            false => fitter.choose(
                column,
                &Vec::from_iter(
                    roots.iter().copied().filter(|&root| descent.matrix[(column, root)] != 0.0).take(MAX_PARENTS),
                ),
            ),
        };
        let layers = Layers { rows: (0..n).map(row).collect() };
        Ok(Start { rank: descent.evaluation.objective, layers, descent })
    }
}

/// A projector's trace is its rank, so that many of the largest diagonal entries are the roots.
fn roots_of(matrix: MatRef<f64>) -> Vec<usize> {
    let mut columns = Vec::from_iter(0..matrix.nrows());
    columns.sort_by(|&a, &b| matrix[(b, b)].total_cmp(&matrix[(a, a)]));
    columns.truncate((matrix.diagonal().column_vector().sum().round() as usize).max(1));
    columns.sort_unstable();
    columns
}

/// One start on its way down.
struct Descender<'a> {
    objective: Objective<'a>,
    optimiser: Lbfgs,
    iterations: usize,
    n: usize,
    /// One column after another.
    d: Vec<f64>,
}

impl<'a> Descender<'a> {
    fn new(scoring: Scoring<'a>, iterations: usize, entry: impl FnMut(usize) -> f64) -> Self {
        let n = scoring.columns();
        Descender {
            objective: Objective::new(scoring.correlation.as_ref()),
            optimiser: Lbfgs::new(n * n),
            iterations,
            n,
            d: (0..n * n).map(entry).collect(),
        }
    }

    fn descend(&mut self, terms: &Terms) {
        self.optimiser
            .minimise(&mut self.d, self.iterations, |d, gradient| self.objective.evaluate(terms, d, gradient).total);
    }

    fn here(&mut self, terms: &Terms) -> Descent {
        let evaluation = self.objective.evaluate(terms, &self.d, &mut vec![0.0; self.d.len()]);
        Descent { matrix: MatRef::from_column_major_slice(&self.d, self.n, self.n).to_owned(), evaluation }
    }

    /// Raises the multipliers until both tolerances hold, or it is plain that they will not.
    fn enforce(&mut self, mut terms: Terms) -> Terms {
        for _ in 0..12 {
            self.descend(&terms);
            let residuals = self.here(&terms).evaluation.residuals;
            if terms
                .constraints
                .iter()
                .zip(residuals)
                .all(|(constraint, residual)| residual <= 1.01 * constraint.tolerance)
            {
                break;
            }
            for (constraint, residual) in terms.constraints.iter_mut().zip(residuals) {
                (constraint.multiplier, constraint.stiffness) =
                    (constraint.slope(residual), 4.0 * constraint.stiffness);
            }
        }
        terms
    }

    fn keep_largest(&mut self, count: usize) {
        for row in 0..self.n {
            let mut entries: Vec<&mut f64> = self.d[row..].iter_mut().step_by(self.n).collect();
            entries.sort_by(|a, b| b.abs().total_cmp(&a.abs()));
            entries.into_iter().skip(count).for_each(|entry| *entry = 0.0);
        }
    }
}
