use super::row::Row;
use faer::Mat;

/// SLCD's model: roots, and every other column as a combination of them. A column without parents is a root.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Layers {
    pub rows: Vec<Row>,
}

impl Layers {
    pub fn is_root(&self, column: usize) -> bool {
        self.rows[column].parents().is_empty()
    }

    pub fn roots(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rows.len()).filter(|&column| self.is_root(column))
    }

    pub fn dependents(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rows.len()).filter(|&column| !self.is_root(column))
    }

    /// The covariance of one column's residual with every column.
    pub fn residual_covariances(&self, correlation: &Mat<f64>, column: usize) -> Vec<f64> {
        let mut covariances = correlation.col_as_slice(column).to_vec();
        for (parent, weight) in self.rows[column].terms() {
            covariances
                .iter_mut()
                .zip(correlation.col_as_slice(parent))
                .for_each(|(value, shared)| *value -= weight * shared);
        }
        covariances
    }

    /// The covariance of a residual with that of `other`, from its covariances with the columns.
    pub fn with_residual(&self, covariances: &[f64], other: usize) -> f64 {
        covariances[other] - self.rows[other].terms().map(|(parent, weight)| weight * covariances[parent]).sum::<f64>()
    }
}
