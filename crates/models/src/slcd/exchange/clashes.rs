//! The penalty for roots that are correlated with each other.

use crate::slcd::fitter::Scoring;
use crate::slcd::layers::Layers;

/// The weight of the penalty on correlated roots, which applies once the search has converged without it.
pub(in crate::slcd) const CLASH_WEIGHT: f64 = 4.0;

/// For each column, the others that it is too correlated with for both to be roots, and what that would cost.
pub(in crate::slcd) struct Clashes(pub Vec<Vec<(usize, f64)>>);

impl Clashes {
    pub fn new(scoring: Scoring) -> Clashes {
        let (rows, allowance) = (scoring.rows as f64, 2.0 * (scoring.columns() as f64).ln() + 4.0);
        let least = -(-allowance / rows).exp_m1();
        let of_column = |column: usize| {
            let clashing =
                scoring.correlation.col_as_slice(column).iter().enumerate().filter(|&(other, value)| {
                    (value * value > least || scoring.persistence.is_some()) && other != column
                });
            let charged = clashing.map(|(other, _)| (other, scoring.evidence(other, column) - allowance));
            charged.filter(|&(_, charge)| charge > 0.0).collect()
        };
        Clashes((0..scoring.columns()).map(of_column).collect())
    }
}

/// A solution with its score, which is better when lower.
pub(in crate::slcd) type Scored = (Layers, f64);
