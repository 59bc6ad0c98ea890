//! Finds columns that are linear combinations of others.

use crate::base::Result;
use crate::data::Standardised;
use crate::linalg::dense::{eigen, moments, standardised, take_rows};

/// Eigenvalues of the correlation matrix below this are rounding: a column is then explained to 0.3% of its deviation.
const NEGLIGIBLE: f64 = 1e-5;

pub(super) struct Rank {
    pub rank: usize,
    /// For each variable, whether it takes part in a linear dependency.
    pub dependent: Vec<bool>,
}

impl Rank {
    pub fn of(data: &Standardised) -> Result<Rank> {
        let complete = standardised(take_rows(data.values.as_ref(), &data.usable_steps(0)).as_ref());
        let (values, vectors) = eigen(moments(complete.as_ref(), complete.as_ref()).as_ref())?;
        let rank = values.iter().filter(|&&value| value > NEGLIGIBLE).count();
        let dependent =
            vectors.subcols(rank, values.len() - rank).row_iter().map(|row| row.squared_norm_l2() > 1e-4).collect();
        Ok(Rank { rank, dependent })
    }

    pub fn is_full(&self) -> bool {
        self.rank == self.dependent.len()
    }

    /// Whether the dependencies are no accident of a few columns, as in a field rebuilt from a few patterns.
    /// Edges could then imitate any driver exactly.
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
