//! Finds columns that are linear combinations of others.

use super::constants::NEGLIGIBLE;
use faer::Mat;
use hindcause_engine::base::Result;
use hindcause_engine::linalg::dense::{eigen, moments, standardised, take_rows, with_ridge};
use hindcause_engine::linalg::sequential::cholesky;
use hindcause_series::{Constraints, Standardised};

pub(super) struct Rank {
    pub rank: usize,
    /// For each variable, whether it takes part in a linear dependency.
    pub dependent: Vec<bool>,
}

fn complete_rows(data: &Standardised) -> Mat<f64> {
    standardised(take_rows(data.values.as_ref(), &data.usable_steps(0)).as_ref())
}

impl Rank {
    pub fn of(data: &Standardised) -> Result<Rank> {
        Rank::of_columns(&complete_rows(data))
    }

    /// With fewer rows than columns, every column is a combination of others. So only those dependencies count that an
    /// equation could use: among a variable and its neighbours.
    pub fn within_neighbourhoods(data: &Standardised, constraints: &Constraints) -> Result<Rank> {
        let (all, variables) = (complete_rows(data), data.variables());
        let (mut dependent, mut redundant) = (vec![false; variables], vec![false; variables]);
        for variable in 0..variables {
            let near = Vec::from_iter(constraints.neighbours(variable).filter(|&other| !redundant[other]));
            let local = Rank::of_columns(&Mat::from_fn(all.nrows(), near.len(), |step, at| all[(step, near[at])]))?;
            for (&other, takes_part) in near.iter().zip(local.dependent) {
                dependent[other] |= takes_part;
                redundant[variable] |= takes_part && other == variable;
            }
        }
        Ok(Rank { rank: redundant.iter().filter(|&&redundant| !redundant).count(), dependent })
    }

    fn of_columns(columns: &Mat<f64>) -> Result<Rank> {
        let correlation = moments(columns.as_ref(), columns.as_ref());
        // This shows that no eigenvalue is negligible, for a fraction of what finding them costs.
        if cholesky(with_ridge(correlation.clone(), -NEGLIGIBLE).as_mut()).is_ok() {
            return Ok(Rank { rank: columns.ncols(), dependent: vec![false; columns.ncols()] });
        }
        let (values, vectors) = eigen(correlation.as_ref())?;
        let rank = values.iter().filter(|&&value| value > NEGLIGIBLE).count();
        let dependent =
            vectors.subcols(rank, values.len() - rank).row_iter().map(|row| row.squared_norm_l2() > 1e-4).collect();
        Ok(Rank { rank, dependent })
    }

    pub fn is_full(&self) -> bool {
        self.rank == self.dependent.len()
    }

    /// Whether a large share of the dimensions is missing, as in a field rebuilt from a few patterns. Edges could then
    /// imitate any driver exactly.
    pub fn is_degenerate_field(&self) -> bool {
        self.dependent.len() - self.rank >= 5.max(self.dependent.len() / 4)
    }

    /// The variance of noise that every standardised column is taken to have at least, so that no likelihood is infinite.
    pub fn noise_floor(&self) -> f64 {
        match () {
            _ if self.is_full() => 1e-8,
            _ if self.is_degenerate_field() => 1e-2,
            _ => 1e-4,
        }
    }
}
