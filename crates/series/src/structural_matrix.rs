use crate::Moments;
use faer::Mat;

/// SLCD's D, for which `x = D x` up to constants. Row `i` gives column `i` in terms of the others, so a root's row
/// is that of the identity.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct StructuralMatrix {
    /// Its rows and columns.
    pub names: Vec<String>,
    /// For each effect, its causes and their weights in the data's units. The other entries are zero.
    pub rows: Vec<Vec<(usize, f64)>>,
}

/// SLCD's measures of error (Eqs. 16 and 18), in the data's units and about its means.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Errors {
    /// `‖X - D X‖² / (n m)`.
    pub reconstruction: f64,
    /// `‖Σ - D σ Dᵀ‖ / n²`, with σ the diagonal of Σ.
    pub covariance: f64,
}

impl StructuralMatrix {
    fn dense(&self) -> Mat<f64> {
        let mut matrix = Mat::zeros(self.names.len(), self.names.len());
        for (effect, row) in self.rows.iter().enumerate() {
            row.iter().for_each(|&(cause, weight)| matrix[(effect, cause)] = weight);
        }
        matrix
    }

    /// Eq. 17, `‖D - truth‖ / n²`; nothing unless both have the same columns in the same order.
    pub fn error_from(&self, truth: &StructuralMatrix) -> Option<f64> {
        (self.names == truth.names).then(|| (self.dense() - truth.dense()).norm_l2() / self.names.len().pow(2) as f64)
    }

    /// Its errors on a table; nothing unless that has the same columns in the same order.
    pub fn errors(&self, moments: &Moments) -> Option<Errors> {
        let (n, sd, rows) = (self.names.len(), moments.sd(), moments.rows() as f64);
        let covariance = |i: usize, j: usize| moments.correlation()[(i, j)] * sd[i] * sd[j];
        (self.names == moments.names()).then(|| {
            let (mut left, mut squares, mut scaled) = (0.0, 0.0, vec![0.0; n]);
            for (i, row) in self.rows.iter().enumerate() {
                let terms = row.iter().copied().chain([(i, -1.0)]);
                left += terms
                    .clone()
                    .flat_map(|(a, x)| terms.clone().map(move |(b, y)| x * y * covariance(a, b)))
                    .sum::<f64>()
                    .max(0.0);
                row.iter().for_each(|&(cause, weight)| scaled[cause] = weight * sd[cause] * sd[cause]);
                let induced =
                    |other: &[(usize, f64)]| other.iter().map(|&(cause, weight)| weight * scaled[cause]).sum::<f64>();
                squares += self
                    .rows
                    .iter()
                    .enumerate()
                    .map(|(j, other)| (covariance(j, i) - induced(other)).powi(2))
                    .sum::<f64>();
                row.iter().for_each(|&(cause, _)| scaled[cause] = 0.0);
            }
            Errors {
                reconstruction: left * (rows - 1.0) / rows / n as f64,
                covariance: squares.sqrt() / (n * n) as f64,
            }
        })
    }
}
